"""The widgets that came with urwid 5. Their entries are by name, so older releases ignore them."""

from __future__ import annotations

from twinstrument.probes.urwid import facts, keys, members, objects, pointer, scaffolding
from twinstrument.probes.urwid.modern import menus, panels, tables


def register() -> None:
    for module in (menus, panels, tables):
        facts.READERS.update(module.READERS)
        keys.RULES.update(module.KEY_RULES)
        members.ARRANGERS.update(module.ARRANGERS)
        objects.FINISHERS.update(module.FINISHERS)
        pointer.RULES.update(module.POINTER_RULES)
        scaffolding.SORTERS.update(module.SORTERS)
