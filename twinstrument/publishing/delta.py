"""The `semantic-delta` that leads from one snapshot to the next."""

from __future__ import annotations

from itertools import compress
from operator import is_not, itemgetter

from twinstrument.publishing.composer import Snapshot
from twinstrument.publishing.entries import Entry, entry_text, geometry_text

_id_of = itemgetter(0)


def delta_members(base: Snapshot, new: Snapshot) -> str | None:
    """Return the delta's operations as JSON members, each after a comma.

    Return None if no delta can give the new document order: the driver keeps survivors where they
    are and appends additions.
    """
    survivors, removed = base.entries, []
    if base.order != new.order:
        old_ids, new_ids = list(map(_id_of, survivors)), list(map(_id_of, new.entries))
        if old_ids != new_ids:
            remaining = set(new_ids)
            survivors = [entry for entry in survivors if entry[0] in remaining]
            if list(map(_id_of, survivors)) != new_ids[: len(survivors)]:
                return None
            removed = [identifier for identifier in old_ids if identifier not in remaining]

    pairs = compress(zip(survivors, new.entries, strict=False), map(is_not, survivors, new.entries))
    operations = {
        "addNodes": list(map(entry_text, new.entries[len(survivors) :])),
        "updateNodes": [update for old, now in pairs if (update := _update(old, now))],
        "removeNodeIds": removed,
    }
    members = [f',"{name}":[{",".join(items)}]' for name, items in operations.items() if items]
    changed, cleared = _difference(base.members, new.members)
    if cleared:
        changed.append(f'"clear":[{",".join(cleared)}]')
    if changed:
        members.append(f',"snapshot":{{{",".join(changed)}}}')
    return "".join(members)


def _update(old: Entry, new: Entry) -> str | None:
    identifier, parent, fields, _, row, visible_row, (before, between, after) = new
    if fields is old[2] and parent == old[1] and row != old[4] and between:  # as all do in a scroll
        return (
            f'{{"id":{identifier},"set":{{"geometry":{before}{row}{between}{visible_row}{after}}}}}'
        )
    if fields is old[2] and parent == old[1] and new[4:] == old[4:]:
        return None
    changed, cleared = _difference(_members(old), _members(new))
    if not (changed or cleared):
        return None
    setting = f',"set":{{{",".join(changed)}}}' if changed else ""
    clearing = f',"clear":[{",".join(cleared)}]' if cleared else ""
    return f'{{"id":{identifier}{setting}{clearing}}}'


def _members(entry: Entry) -> dict[str, str]:
    _, parent, fields = entry[:3]
    members = {**fields.by_name, "geometry": geometry_text(entry)}
    if parent is not None:
        members["parentId"] = parent
    return members


def _difference(old: dict[str, str], new: dict[str, str]) -> tuple[list[str], list[str]]:
    changed = [f'"{name}":{text}' for name, text in new.items() if old.get(name) != text]
    return changed, [f'"{name}"' for name in old if name not in new]
