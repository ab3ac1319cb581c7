"""The `semantic-delta` that leads from one snapshot to the next."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from itertools import compress
from operator import attrgetter, is_not, ne, or_

from twinstrument.publishing.composer import Snapshot
from twinstrument.publishing.entries import Entry

_id_of = attrgetter("id")
_digits = lru_cache(1024)(str)


def delta_members(base: Snapshot, new: Snapshot) -> list[str] | None:
    """Return the delta's operations as the pieces of JSON members, each member after a comma.

    Return None if no delta can give the new document order: the driver keeps survivors where they
    are and appends additions.
    """
    survivors, shifts, removed = base.entries, base.shifts, []
    if base.order != new.order:
        old_ids, new_ids = list(map(_id_of, survivors)), list(map(_id_of, new.entries))
        if old_ids != new_ids:
            remaining = set(new_ids)
            survives = [identifier in remaining for identifier in old_ids]
            survivors, shifts = [*compress(survivors, survives)], [*compress(shifts, survives)]
            if list(map(_id_of, survivors)) != new_ids[: len(survivors)]:
                return None
            removed = [identifier for identifier in old_ids if identifier not in remaining]

    differs = map(or_, map(is_not, survivors, new.entries), map(ne, shifts, new.shifts))
    pairs = compress(zip(survivors, shifts, new.entries, new.shifts, strict=False), differs)
    kept = len(survivors)
    added = map(Entry.text, new.entries[kept:], new.shifts[kept:])
    operations = {
        "addNodes": [piece for text in added for piece in (",", text)],
        "updateNodes": _updates(pairs),
        "removeNodeIds": [piece for text in removed for piece in (",", text)],
    }
    members: list[str] = []  # joined once, as a scroll's updates are too long to copy about
    for name, pieces in operations.items():
        if pieces:
            pieces[0] = f',"{name}":['  # in place of the first item's comma
            members += pieces
            members.append("]")
    changed, cleared = _difference(base.members, new.members)
    if cleared:
        changed.append(f'"clear":[{",".join(cleared)}]')
    if changed:
        members.append(f',"snapshot":{{{",".join(changed)}}}')
    return members


def _updates(pairs: Iterable[tuple[Entry, int, Entry, int]]) -> list[str]:
    """Return the pieces of each node's update, after a comma."""
    pieces: list[str] = []
    for old, old_shift, new, shift in pairs:
        before, between, after = new.shape
        row, visible_row = new.row + shift, new.visible_row + shift
        is_alike = old is new or (new.fields is old.fields and new.parent_id == old.parent_id)
        if is_alike and row != old.row + old_shift and between:  # as all are in a scroll
            pieces += (
                ",", '{"id":', new.id, ',"set":{"geometry":',
                before, _digits(row), between, _digits(visible_row), after, "}}",
            )  # fmt: skip
            continue
        is_in_place = (row, visible_row) == (old.row + old_shift, old.visible_row + old_shift)
        if is_alike and is_in_place and new.shape == old.shape:
            continue
        if update := _update(old, old_shift, new, shift):
            pieces += (",", update)
    return pieces


def _update(old: Entry, old_shift: int, new: Entry, shift: int) -> str | None:
    changed, cleared = _difference(_members(old, old_shift), _members(new, shift))
    if not (changed or cleared):
        return None
    setting = f',"set":{{{",".join(changed)}}}' if changed else ""
    clearing = f',"clear":[{",".join(cleared)}]' if cleared else ""
    return f'{{"id":{new.id}{setting}{clearing}}}'


def _members(entry: Entry, shift: int) -> dict[str, str]:
    members = {**entry.fields.by_name, "geometry": entry.geometry_text(shift)}
    if entry.parent_id is not None:
        members["parentId"] = entry.parent_id
    return members


def _difference(old: dict[str, str], new: dict[str, str]) -> tuple[list[str], list[str]]:
    changed = [f'"{name}":{text}' for name, text in new.items() if old.get(name) != text]
    return changed, [f'"{name}"' for name in old if name not in new]
