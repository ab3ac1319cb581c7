"""Answer our driver's question of what a list holds in the rows that it has not drawn."""

from __future__ import annotations

from functools import cache, partial
from importlib import import_module
from typing import Any

from twinstrument.model import roles
from twinstrument.model.ir import Frame, Object, id_for_key
from twinstrument.probes import outlet
from twinstrument.recognizers.rules import RoleMap, rule_for


def answer(node_id: str) -> list[Any] | None:
    """Return the roles, classes and texts of each row of a node, or None if they are not known."""
    frame = outlet.frame
    if frame is None or (subject := _object_with(node_id, frame)) is None:
        return None
    rows = import_module(f"twinstrument.probes.{frame.framework}.held_rows").rows_of(subject)
    role_map = import_module(f"twinstrument.recognizers.maps.{frame.framework}").ROLES
    if rows is None:
        return None
    describe = cache(partial(_roles_and_classes, role_map))  # most rows are alike
    return [[*(describe(*row.objects) if row.objects else (None, None)), *row[1:]] for row in rows]


def _object_with(node_id: str, frame: Frame) -> Object | None:
    waiting = [root.object for root in frame.roots]
    for each in waiting:
        key = getattr(frame.annotations.get(each.identity), "key", None)
        if node_id == (id_for_key(key) if key else f"n{each.identity}"):
            return each
        waiting += [child.object for child in each.children]
    return None


def _roles_and_classes(role_map: RoleMap, *objects: Object) -> tuple[list[str], list[str]]:
    rules = [(rule_for(each, role_map), each) for each in objects]
    found = [rule.role for rule, each in rules if not (rule.folds and each.kind.stock)]
    if found and found[0] in roles.PLAIN and any(each.facts.focusable for each in objects):
        found.append("listitem")
    return [*{*found}], [*{each.kind.name for each in objects}]
