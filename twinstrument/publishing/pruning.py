"""Choose what to leave out of a tree that is over the negotiated limits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from enum import IntEnum
from typing import NamedTuple

from twinstrument.model import roles
from twinstrument.publishing.entries import Entry
from twinstrument.publishing.hitgrid import RUN_SIZE
from twinstrument.publishing.outline import outline_of
from twinstrument.publishing.placement import DROPPED, KEPT, KEPT_WITHOUT_CELLS


class Budget(NamedTuple):
    size: int
    nodes: int  # and hit runs
    depth: int


class _Priority(IntEnum):
    """The least goes first; among equals, the last in the document."""

    LAYOUT = 0
    OUT_OF_SIGHT = 1
    TEXT = 2
    CONTROL = 3
    AROUND_FOCUS = 4
    FOCUSED = 5
    ROOT = 6


def pruning_decisions(
    entries: list[Entry], runs: Counter[str], budget: Budget, labels: Collection[int]
) -> bytes:
    """Return what becomes of each of `entries`, the whole tree. `labels` are relation targets."""
    position = {entry.id: index for index, entry in enumerate(entries)}
    parents = [position.get(entry.parent_id or "", -1) for entry in entries]
    priorities = _priorities(entries, parents, labels)
    decisions = bytearray([KEPT]) * len(entries)
    _limit_depth(entries, parents, priorities, decisions, budget.depth)

    order = sorted(range(len(entries)), key=lambda index: (priorities[index], -index))
    owned = [runs[entry.id] for entry in entries]
    sizes = [entry.size() + RUN_SIZE * runs[entry.id] for entry in entries]
    kept = [index for index in order if decisions[index] == KEPT]
    count, size = len(kept), sum(sizes[index] for index in kept)
    for index in kept[:-1]:  # the root stays
        if count <= budget.nodes and size <= budget.size:
            break
        decisions[index] = DROPPED
        count -= 1
        size -= sizes[index]

    kept = [index for index in kept if decisions[index] == KEPT]
    kept.sort(key=lambda index: not entries[index].node.meaning.anonymous)  # few tests click those
    run_count = sum(owned[index] for index in kept)
    for index in kept:
        if owned[index] and (run_count > budget.nodes or size > budget.size):
            decisions[index] = KEPT_WITHOUT_CELLS
            run_count -= owned[index]
            size -= RUN_SIZE * owned[index]
    return bytes(decisions)


def is_focused(entry: Entry) -> bool:
    return ("focused", True) in entry.node.meaning.states


def _priorities(
    entries: list[Entry], parents: list[int], labels: Collection[int]
) -> list[_Priority]:
    priorities = []
    for entry in entries:
        node, meaning = entry.node, entry.node.meaning
        if meaning.anonymous and node.identity not in labels:
            priorities.append(_Priority.LAYOUT)
        elif entry.fields.hidden:
            priorities.append(_Priority.OUT_OF_SIGHT)
        elif meaning.role in roles.PASSIVE and not meaning.test_id and node.identity not in labels:
            priorities.append(_Priority.TEXT)
        else:
            priorities.append(_Priority.CONTROL)
    for index, entry in enumerate(entries):
        if is_focused(entry):
            priorities[index] = _Priority.FOCUSED
            above = parents[index]
            while above >= 0:
                priorities[above] = _Priority.AROUND_FOCUS
                above = parents[above]
    priorities[0] = _Priority.ROOT
    return priorities


def _limit_depth(
    entries: list[Entry],
    parents: list[int],
    priorities: list[_Priority],
    decisions: bytearray,
    most: int,
) -> None:
    """Take links out of each chain that is too long, so that what hangs at its end stays."""
    depths = [1] * len(entries)
    for index in range(1, len(entries)):
        node = entries[index].node
        depth = depths[parents[index]] + 1
        too_long = depth + outline_of(node).depth - 1 > most
        must_go = depth >= most and (priorities[index] != _Priority.FOCUSED or depth > most)
        if too_long and (node.meaning.anonymous or must_go):
            decisions[index] = DROPPED
            depth -= 1
        depths[index] = depth
