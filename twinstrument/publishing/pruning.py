"""Choose what to leave out of a tree that is over the negotiated limits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from enum import IntEnum
from typing import NamedTuple

from twinstrument.publishing.entries import Entry, entry_size
from twinstrument.publishing.hitgrid import RUN_SIZE
from twinstrument.publishing.outline import outline_of
from twinstrument.publishing.placement import DROPPED, KEPT, KEPT_WITHOUT_CELLS
from twinstrument.recognizers.tree import PASSIVE_ROLES


class Budget(NamedTuple):
    size: int
    nodes: int  # and hit runs
    depth: int


class _Worth(IntEnum):
    """The least goes first; among equals, the last in the document."""

    LAYOUT = 0
    OUT_OF_SIGHT = 1
    TEXT = 2
    CONTROL = 3
    AROUND_FOCUS = 4
    FOCUSED = 5
    ROOT = 6


def choose_fates(
    entries: list[Entry], runs: Counter[str], budget: Budget, labels: Collection[int]
) -> bytes:
    """Return what becomes of each of `entries`, the whole tree. `labels` are relation targets."""
    position = {entry[0]: index for index, entry in enumerate(entries)}
    parents = [position.get(entry[1] or "", -1) for entry in entries]
    worths = _worths(entries, parents, labels)
    fates = bytearray([KEPT]) * len(entries)
    _limit_depth(entries, parents, worths, fates, budget.depth)

    order = sorted(range(len(entries)), key=lambda index: (worths[index], -index))
    owned = [runs[entry[0]] for entry in entries]
    sizes = [entry_size(entry) + RUN_SIZE * runs[entry[0]] for entry in entries]
    kept = [index for index in order if fates[index] == KEPT]
    count, size = len(kept), sum(sizes[index] for index in kept)
    for index in kept[:-1]:  # the root stays
        if count <= budget.nodes and size <= budget.size:
            break
        fates[index] = DROPPED
        count -= 1
        size -= sizes[index]

    kept = [index for index in kept if fates[index] == KEPT]
    kept.sort(key=lambda index: not entries[index][3].meaning.anonymous)  # few tests click those
    run_count = sum(owned[index] for index in kept)
    for index in kept:
        if owned[index] and (run_count > budget.nodes or size > budget.size):
            fates[index] = KEPT_WITHOUT_CELLS
            run_count -= owned[index]
            size -= RUN_SIZE * owned[index]
    return bytes(fates)


def is_focused(entry: Entry) -> bool:
    return ("focused", True) in entry[3].meaning.states


def _worths(entries: list[Entry], parents: list[int], labels: Collection[int]) -> list[_Worth]:
    worths = []
    for _, _, fields, node, *_ in entries:
        meaning = node.meaning
        if meaning.anonymous and node.identity not in labels:
            worths.append(_Worth.LAYOUT)
        elif '"hidden":true' in fields.by_name.get("state", ""):
            worths.append(_Worth.OUT_OF_SIGHT)
        elif meaning.role in PASSIVE_ROLES and not meaning.test_id and node.identity not in labels:
            worths.append(_Worth.TEXT)
        else:
            worths.append(_Worth.CONTROL)
    for index, entry in enumerate(entries):
        if is_focused(entry):
            worths[index] = _Worth.FOCUSED
            above = parents[index]
            while above >= 0:
                worths[above] = _Worth.AROUND_FOCUS
                above = parents[above]
    worths[0] = _Worth.ROOT
    return worths


def _limit_depth(
    entries: list[Entry], parents: list[int], worths: list[_Worth], fates: bytearray, most: int
) -> None:
    """Take links out of each chain that is too long, so that what hangs at its end stays."""
    depths = [1] * len(entries)
    for index in range(1, len(entries)):
        node = entries[index][3]
        depth = depths[parents[index]] + 1
        too_long = depth + outline_of(node).depth - 1 > most
        must_go = depth >= most and (worths[index] != _Worth.FOCUSED or depth > most)
        if too_long and (node.meaning.anonymous or must_go):
            fates[index] = DROPPED
            depth -= 1
        depths[index] = depth
