"""Reach a control by pressing one key, again and again."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial

from twinstrument.testing._actions.keyboard import press
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._query.queries import Query, at_most_one
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.keys import Chord
from twinstrument.testing._tree.facts import has_state
from twinstrument.testing._tree.outline import describe
from twinstrument.testing._tree.tree import Node, Tree

__tracebackhide__ = True

_LATE_MOVE_SECONDS = 1.0  # an app may move the focus from a timer or a thread
_MOST_NAMED = 12
_MOST_PRESSES = 2000  # a list may have no end


def press_until(step: Step, query: Query, chords: Sequence[Chord], state: str) -> None:
    """Never press again before the last press is seen to have moved something."""
    tree = step.ready_tree(_shown)
    seen: set[Hashable] = set()
    passed: dict[str, None] = {}
    while not _has_arrived(query, tree, state):
        place, focused = _place(tree), tree.focused
        passed |= {describe(node): None for node in tree.nodes if node.state.get(state)}
        trail = f"It passed: {', '.join(list(passed)[-_MOST_NAMED:]) or 'nothing'}"
        if place in seen:
            raise Never(f"the key goes round in a circle that does not include it. {trail}")
        if len(seen) == _MOST_PRESSES:
            raise Never(f"it was not reached in {_MOST_PRESSES:,} presses. {trail}")
        seen.add(place)
        press(step, chords)
        step.restart_timer()
        step.until(step.require_ready)
        try:
            tree = step.ready_tree(partial(_moved, place), at_most=_LATE_MOVE_SECONDS)
        except NotYet:
            advice = _way_back(query, tree, state)
            raise Never(f"the key moves no further; {advice}. {trail}") from None
        if state == "focused" and focused and _was_edited(focused, tree):
            raise Never(f"the key edits {describe(focused)} instead of leaving it; try another")


def _way_back(query: Query, tree: Tree, state: str) -> str:
    """Say where the node lies, since `scroll_into_view` may have left the focus past it."""
    node = at_most_one(query, tree)[0]
    current = next((each for each in tree.nodes if each.state.get(state)), None)
    there, here = node and node.intended_rect, current and current.intended_rect
    if there and here and there.row + there.height <= here.row:
        return "the node lies above, so try another"
    if there and here and here.row + here.height <= there.row:
        return "the node lies below, so try another"
    return "try another"


def _shown(tree: Tree) -> Tree:
    if not tree.nodes:
        raise NotYet("the app shows no frame")
    return tree


def _moved(place: Hashable, tree: Tree) -> Tree:
    if _place(_shown(tree)) == place:
        raise NotYet
    return tree


def _has_arrived(query: Query, tree: Tree, state: str) -> bool:
    node, _ = at_most_one(query, tree)
    return node is not None and has_state(node, state) is True


def _was_edited(field: Node, tree: Tree) -> bool:
    now = tree.by_id.get(field.id)
    return now is not None and now is tree.focused and now.value != field.value


def _place(tree: Tree) -> Hashable:
    """Where the keys are. Ids are no part of it, since an app may rebuild its widgets."""
    cursor = tree.snapshot.get("cursor", {})
    marked = tuple(
        (node.role, node.name, node.intended_rect, bool(node.state.get("focused")))
        for node in tree.nodes
        if node.state.get("focused") or node.state.get("selected")
    )
    # Scrolling past text that takes no focus is a move too.
    scrolled = tuple(
        (str(node.wire.get("scroll")), *((c.name, c.intended_rect) for c in node.children))
        for node in tree.nodes
        if node.role == "list" or "scroll" in node.wire
    )
    return cursor.get("row"), cursor.get("column"), marked, scrolled
