"""The `semantic-delta` that leads from one snapshot to the next."""

from __future__ import annotations

from itertools import compress
from operator import attrgetter, is_not

from twinstrument.publishing.composer import Snapshot
from twinstrument.publishing.entries import Entry

_id_of = attrgetter("id")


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
            survivors = [entry for entry in survivors if entry.id in remaining]
            if list(map(_id_of, survivors)) != new_ids[: len(survivors)]:
                return None
            removed = [identifier for identifier in old_ids if identifier not in remaining]

    pairs = compress(zip(survivors, new.entries, strict=False), map(is_not, survivors, new.entries))
    operations = {
        "addNodes": list(map(Entry.text, new.entries[len(survivors) :])),
        "updateNodes": [update for old, now in pairs if (update := _update(old, now))],
        "removeNodeIds": removed,
    }
    members: list[str] = []  # joined once, as a scroll's updates are too long to copy about
    for name, items in operations.items():
        if items:
            separated = [","] * (2 * len(items) - 1)
            separated[::2] = items
            members += [f',"{name}":[', *separated, "]"]
    changed, cleared = _difference(base.members, new.members)
    if cleared:
        changed.append(f'"clear":[{",".join(cleared)}]')
    if changed:
        members.append(f',"snapshot":{{{",".join(changed)}}}')
    return "".join(members)


def _update(old: Entry, new: Entry) -> str | None:
    if new.fields is old.fields and new.parent_id == old.parent_id:
        before, between, after = new.shape
        if new.row != old.row and between:  # as all do in a scroll
            return (
                f'{{"id":{new.id},"set":{{"geometry":'
                f"{before}{new.row}{between}{new.visible_row}{after}}}}}"
            )
        if (new.row, new.visible_row, new.shape) == (old.row, old.visible_row, old.shape):
            return None
    changed, cleared = _difference(_members(old), _members(new))
    if not (changed or cleared):
        return None
    setting = f',"set":{{{",".join(changed)}}}' if changed else ""
    clearing = f',"clear":[{",".join(cleared)}]' if cleared else ""
    return f'{{"id":{new.id}{setting}{clearing}}}'


def _members(entry: Entry) -> dict[str, str]:
    members = {**entry.fields.by_name, "geometry": entry.geometry_text()}
    if entry.parent_id is not None:
        members["parentId"] = entry.parent_id
    return members


def _difference(old: dict[str, str], new: dict[str, str]) -> tuple[list[str], list[str]]:
    changed = [f'"{name}":{text}' for name, text in new.items() if old.get(name) != text]
    return changed, [f'"{name}"' for name in old if name not in new]
