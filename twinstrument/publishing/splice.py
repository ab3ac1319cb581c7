"""A tree as runs of the last one's nodes, for our own driver, which asks for it in its hello-ack.

A `semantic-delta` has to resend every rectangle that scrolls, and cannot insert a node before
another. A splice's `nodes` lists the new tree in order: a whole node, or `[start, end, rows]` for
that slice of the last tree's nodes, moved down by so many rows.
"""

from __future__ import annotations

import json
from itertools import chain, compress, count, repeat
from operator import is_not
from zlib import crc32

from twinstrument.publishing.composer import Snapshot
from twinstrument.publishing.entries import Entry


def splice_message(base: Snapshot, new: Snapshot, revision: int, checksum: int | None) -> str:
    changed = [
        f'"{name}":{text}' for name, text in new.members.items() if base.members.get(name) != text
    ]
    changed += [f'"{name}":null' for name in base.members if name not in new.members]
    nodes = ",".join(_pieces(base.entries, new.entries, same_ids=base.order == new.order))
    proof = "" if checksum is None else f',"checksum":{checksum}'
    return (
        f'{{"type":"twinstrument-splice","revision":{revision},"baseRevision":{revision - 1}'
        f'{proof},"snapshot":{{{",".join(changed)}}},"nodes":[{nodes}]}}'
    )


def checksum_of(tree: object) -> int:
    """In strict mode this proves that the driver has the tree that the probe validated."""
    return crc32(json.dumps(tree, sort_keys=True).encode())


def _pieces(old: list[Entry], new: list[Entry], *, same_ids: bool) -> list[str]:
    places = None if same_ids else {entry.id: index for index, entry in enumerate(old)}
    pieces: list[str | list[int]] = []
    run, done = [-1, -1, 0], 0  # the last piece, if that is a run
    for index in compress(count(), map(is_not, new, chain(old, repeat(None)))):
        if index > done:
            pieces.append(run := [done, index, 0])
        done, entry = index + 1, new[index]
        place = index if places is None else places.get(entry.id)
        if place is not None:
            was = old[place]
            rows = entry.row - was.row
            if (
                entry.fields.text == was.fields.text
                and entry.shape == was.shape
                and entry.parent_id == was.parent_id
                and entry.visible_row - was.visible_row == rows
            ):
                if not entry.shape[1]:  # it has no rectangles
                    rows = 0
                if place == run[1] and rows == run[2]:
                    run[1] += 1
                else:
                    pieces.append(run := [place, place + 1, rows])
                continue
        pieces.append(entry.text())
        run = [-1, -1, 0]
    if len(new) > done:
        pieces.append([done, len(new), 0])
    return [str(piece) for piece in pieces]
