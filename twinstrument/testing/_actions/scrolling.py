"""`scroll_into_view`: move a list until it draws a row, by keys or by the wheel."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from twinstrument.model import roles
from twinstrument.testing._actions import clicks
from twinstrument.testing._actions import keyboard as actions
from twinstrument.testing._query import checks
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._query.queries import Found, Match, Query, Selector, at_most_one
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.keys import parse_keys
from twinstrument.testing._tree.facts import named, scrolls
from twinstrument.testing._tree.outline import describe
from twinstrument.testing._tree.tree import Node, Tree
from twinstrument.testing._tree.undrawn import has_undrawn_rows

__tracebackhide__ = True

# How far to go each way from the start, as a list may have no end.
MOST_ROWS, MOST_STEPS = 10_000, 2_000

_DOWN, _UP = 1, -1


class _ScrollInput(NamedTuple):
    """A way to scroll. Without keys it is the wheel."""

    down: str = ""
    up: str = ""

    def key(self, direction: int) -> str:
        return self.down if direction == _DOWN else self.up


_PAGES, _ARROWS = _ScrollInput("PageDown", "PageUp"), _ScrollInput("ArrowDown", "ArrowUp")
_TABS, _WHEEL = _ScrollInput("Tab", "Shift+Tab"), _ScrollInput()


class _Arrived(Exception):
    """The target is on the screen."""


def scroll_into_view(step: Step, query: Query) -> None:
    def start(tree: Tree) -> tuple[Tree, list[Node]]:
        _stop_if_shown(query, tree)
        scrollers = _scrollers(query, tree)
        if movable := [each for each in scrollers if _scroll_inputs(step, tree, each)]:
            return tree, movable
        if scrollers:
            raise NotYet(
                f"neither keys nor the wheel reach {named(scrollers[0])}; move the focus into it, "
                "or use press_until_selected() with the app's own key"
            )
        seen = checks.visible(query, tree).seen
        raise NotYet(f"{seen}, and nothing that could hold it has more to scroll to")

    try:
        tree, scrollers = step.ready_tree(start)
        endings = []
        for scroller in scrollers:
            search = _Search(step, query, tree, scroller)
            endings.append(f"{named(scroller)} {search.run()}")
            tree = search.tree
    except _Arrived:
        return
    raise Never(f"it did not come into view: {'; '.join(endings)}")


def _stop_if_shown(query: Query, tree: Tree) -> None:
    if checks.visible(query, tree).answer is True:
        raise _Arrived


def _scrollers(query: Query, tree: Tree) -> list[Node]:
    """Return what could be scrolled to show the target, the likeliest first."""
    if target := at_most_one(query, tree)[0]:
        around = [target, *target.ancestors()]
        if declared := [node for node in around if node.visible and scrolls(node)]:
            return [*_own_scroller(target, around[: around.index(declared[0])]), *declared]
        return _own_scroller(target, around)
    nodes = tree.nodes
    for length, selector in enumerate(query.selectors):
        if selector.descends and (parents := Query(query.selectors[:length]).find(tree).nodes):
            inside = [each for parent in parents for each in parent.walk() if _has_more(each)]
            nodes = inside or [each for parent in parents for each in parent.ancestors()]
    found = [node for node in dict.fromkeys(nodes) if _has_more(node)]
    return sorted(found, key=lambda node: not _has_focus(node))


def _own_scroller(target: Node, around: list[Node]) -> list[Node]:
    """Return the nearest focused pane that clips the target. It may scroll without saying so."""
    if (place := target.intended_rect) is None:
        return []
    for pane in around:
        if pane.visible and (rect := pane.intended_rect) and _has_focus(pane):
            is_cut = place.row < rect.row or place.row + place.height > rect.row + rect.height
            if is_cut:
                return [pane]
    return []


def _has_more(node: Node) -> bool:
    """Tell what may show new nodes or text as it scrolls. A pager may load more only then."""
    is_pager = node.state.get("readonly") and "scroll" in node.wire
    return bool(node.visible and (has_undrawn_rows(node) or is_pager))


def _has_focus(scroller: Node) -> bool:
    return any(node.state.get("focused") for node in scroller.walk())


def _scroll_inputs(step: Step, tree: Tree, scroller: Node) -> list[_ScrollInput]:
    """Return the ways to try. Keys come first, as a row may take any mouse button for a click."""
    means = [_PAGES, _ARROWS] if _has_focus(scroller) else []
    inside = {node.id for node in scroller.walk()}
    if step.mouse.is_on and any(owner in inside for _, owner in tree.hit_runs()):
        means.append(_WHEEL)
    if _has_focus(scroller) and scroller.role in roles.PLAIN:
        means.append(_TABS)  # a pane that only follows the focus
    return means


class _Search:
    """Scroll one node to both of its ends. `_Arrived` ends the search."""

    def __init__(self, step: Step, query: Query, tree: Tree, scroller: Node) -> None:
        self._step, self._query, self.tree, self._scroller = step, query, tree, scroller
        self._steps = 0  # from the start, downwards
        self._was_cut_short = False
        self._replacement = ""  # says so if a step has put another node in the scroller's place

    def run(self) -> str:
        """Search in both directions, and return how that ended."""
        first = _UP if self._is_above() else _DOWN
        self._scroller = self._again(self.tree)
        for means in _scroll_inputs(self._step, self.tree, self._scroller):
            self._steps = 0
            has_scrolled = [self._go(means, direction) for direction in (first, -first)]
            if self._was_cut_short:
                return (
                    f"went on for {MOST_ROWS:,} rows or {MOST_STEPS:,} steps; "
                    "get nearer with the app's own search"
                )
            if any(has_scrolled):
                return self._replacement or "was scrolled to both ends"
        return "does not scroll with PageDown, ArrowDown or the wheel"

    def _is_above(self) -> bool:
        target = at_most_one(self._query, self.tree)[0]
        place, window = target and target.intended_rect, self._scroller.visible_rect
        return bool(place and window and place.row < window.row)

    def _go(self, means: _ScrollInput, direction: int) -> bool:
        """Step until nothing new shows. Tell whether the content moved, and not just the focus."""
        window = self._scroller.visible_rect
        stride = max(window.height, 1) if window and means is _PAGES else 1
        most = min(MOST_STEPS, MOST_ROWS // stride)
        views, places = {_view(self._scroller)}, {self._place()}
        while not _is_at_end(self._scroller, direction):
            if self._steps * direction >= most:
                self._was_cut_short = True
                break
            self._scroll(means, direction)
            if means is not _WHEEL and not _has_focus(self._scroller):
                self._scroll(means, -direction)  # it went past the end, so bring the focus back
                break
            if (place := self._place()) in places:  # the end, or round again from the start
                break
            places.add(place)
            views.add(_view(self._scroller))
            self._steps += direction
        return len(views) > 1

    def _place(self) -> Hashable:
        cursor = self.tree.snapshot.get("cursor", {})
        states = (node.state for node in self._scroller.walk())
        marks = tuple((state.get("focused"), state.get("selected")) for state in states)
        return _view(self._scroller), marks, cursor.get("row"), cursor.get("column")

    def _scroll(self, means: _ScrollInput, direction: int) -> None:
        step, before, focused = self._step, self._scroller, self.tree.focused
        had_target = bool(self._query.find(self.tree).nodes)
        sent = means.key(direction) or "the wheel"
        if means is _WHEEL:
            itself = Selector("", lambda tree, _: Found([Match(self._again(tree))]))
            clicks.wheel(step, Query((itself,)), direction)
        else:
            actions.press(step, parse_keys(means.key(direction)))
        step.restart_timer()
        self.tree, self._scroller = step.ready_tree(lambda tree: (tree, self._again(tree)))
        for node in [*before.walk(), *filter(None, [focused])]:
            now = self.tree.by_id.get(node.id)
            if now is not None and _was_operated(node, now):
                raise Never(
                    f"{sent} changed {describe(node)} to "
                    f"{describe(now)}, so it was not sent again; if that is fine, use "
                    "press_until_selected() or wheel()"
                )
        _stop_if_shown(self._query, self.tree)
        if self._scroller.id != before.id and not self._replacement:
            self._replacement = f"was replaced by another on {sent}, which may have closed it"
            if had_target and not self._query.find(self.tree).nodes:
                raise Never(
                    f"{named(before)} {self._replacement}; if it cannot be scrolled, launch the "
                    "app with a larger size="
                )

    def _again(self, tree: Tree) -> Node:
        """Find the scroller in a later frame. An app may have rebuilt it."""
        old = self._scroller
        twins = (node for node in tree.find(old.role) if node.intended_rect == old.intended_rect)
        if (node := tree.by_id.get(old.id) or next(twins, None)) is None:
            raise Never(f"{named(old)} went away while it was scrolled")
        return node


def _was_operated(before: Node, now: Node) -> bool:
    if before.name != now.name:  # a widget that is used again for another row
        return False
    is_edited = (
        now.role == "textbox" and not now.state.get("readonly") and now.value != before.value
    )
    return is_edited or now.state.get("checked") != before.state.get("checked")


def _view(scroller: Node) -> Hashable:
    """Return what a scroller shows, without ids, since a lazy list makes its rows anew."""
    nodes = (
        (node.name, node.value, node.intended_rect, node.state.get("positionInSet"))
        for node in scroller.walk()
    )
    return str(scroller.wire.get("scroll")), *nodes


def _is_at_end(scroller: Node, direction: int) -> bool:
    """Tell whether the tree shows the end, past which a key could leave the list or wrap."""
    if scroll := scroller.wire.get("scroll", {}).get("value"):
        last = scroll["extent"] - scroll["viewport"]
        if scroll["axis"] == "vertical":
            return bool(scroll["offset"] == (last if direction == _DOWN else 0))
    if not scroller.children:
        return False
    row = scroller.children[-1 if direction == _DOWN else 0]
    if not all(_is_at_end(inner, direction) for inner in row.walk() if _has_more(inner)):
        return False  # a list in that row takes the keys in its turn
    end = row.state.get("setSize", 0) if direction == _DOWN else 1
    return row.state.get("positionInSet") == end and row.visible_rect == row.intended_rect
