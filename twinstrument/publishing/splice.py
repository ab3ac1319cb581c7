"""A tree as runs of the last one's nodes, for our own driver, which asks for it in its hello-ack.

A `semantic-delta` has to resend every rectangle that scrolls, and cannot insert a node before
another. A splice's `nodes` lists the new tree in order: a whole node, or `[start, end, rows]` for
that slice of the last tree's nodes, moved down by so many rows.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from itertools import compress, count
from operator import attrgetter, is_not, ne, or_
from zlib import crc32

from twinstrument.publishing.composer import Snapshot
from twinstrument.publishing.entries import Entry

_NO_RUN = [-1, -1, 0]


def splice_message(base: Snapshot, new: Snapshot, revision: int, checksum: int | None) -> str:
    changed = [
        f'"{name}":{text}' for name, text in new.members.items() if base.members.get(name) != text
    ]
    changed += [f'"{name}":null' for name in base.members if name not in new.members]
    nodes = ",".join(_pieces(base, new))
    proof = "" if checksum is None else f',"checksum":{checksum}'
    return (
        f'{{"type":"twinstrument-splice","revision":{revision},"baseRevision":{revision - 1}'
        f'{proof},"snapshot":{{{",".join(changed)}}},"nodes":[{nodes}]}}'
    )


def checksum_of(tree: object) -> int:
    """In strict mode this proves that the driver has the tree that the probe validated."""
    return crc32(json.dumps(tree, sort_keys=True).encode())


def _pieces(base: Snapshot, snapshot: Snapshot) -> list[str]:
    old, old_shifts, new, shifts = base.entries, base.shifts, snapshot.entries, snapshot.shifts
    places = None
    changed: Iterable[int] = range(len(new))
    if base.order != snapshot.order:
        places = dict(zip(map(attrgetter("id"), old), count()))
    elif old_shifts == shifts:
        changed = compress(count(), map(is_not, old, new))
    else:
        changed = compress(count(), map(or_, map(is_not, old, new), map(ne, old_shifts, shifts)))
    pieces: list[str | list[int]] = []
    run, done = _NO_RUN, 0  # the last piece, if that is a run
    for index in changed:
        if index > done:
            pieces.append(run := [done, index, 0])
        done, entry = index + 1, new[index]
        place = index if places is None else places.get(entry.id)
        if place is None or not ((was := old[place]) is entry or _is_moved(entry, was)):
            pieces.append(entry.text(shifts[index]))
            run = _NO_RUN
            continue
        # Without rectangles there is nothing to move.
        rows = entry.row + shifts[index] - was.row - old_shifts[place] if entry.shape[1] else 0
        if place == run[1] and rows == run[2]:
            run[1] += 1
        else:
            pieces.append(run := [place, place + 1, rows])
    if len(new) > done:
        pieces.append([done, len(new), 0])
    return [str(piece) for piece in pieces]


def _is_moved(entry: Entry, was: Entry) -> bool:
    """Tell whether two entries of a node differ at most by their row."""
    return (
        entry.fields.text == was.fields.text
        and entry.shape == was.shape
        and entry.parent_id == was.parent_id
        and entry.visible_row - entry.row == was.visible_row - was.row
    )
