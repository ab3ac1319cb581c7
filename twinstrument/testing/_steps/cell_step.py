"""A step that looks at the terminal's cells. No other step pays for reading them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from twinstrument.testing._query.cells import ScreenTree
from twinstrument.testing._session import exits
from twinstrument.testing._session.app_state import AppState
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.screen import Screen
from twinstrument.testing._tree.snapshot import NO_NODES
from twinstrument.testing._tree.tree import Tree

__tracebackhide__ = True

T = TypeVar("T")

_NO_TREE = Tree(NO_NODES)


class CellStep(Step):
    """Each tree that it hands to a check is a `ScreenTree`, which is empty unless it is needed."""

    def __init__(self, state: AppState, timeout: float, *, needs_tree: bool) -> None:
        super().__init__(state, timeout)
        self._needs_tree = needs_tree
        self._last: ScreenTree | None = None
        self.session.reads_cells = True  # from now on, so that later steps can judge old frames

    def until_tree(self, check: Callable[[Tree], object]) -> None:
        before = self.session.last_input
        self._until_it_counts(
            check,
            before=lambda: self._join(before.frame.tree if before.frame else None, before.screen),
            of_frame=lambda frame: self._join(frame.tree, frame.screen),
            ready=self.current_tree,
            busy=self._busy_tree,
        )

    def current_tree(self) -> Tree:
        tree = super().current_tree() if self._needs_tree else None
        has_crashed = self.state.crashes.ended_the_app()
        doubt = exits.ending(self.session.exit_status or 0) if has_crashed else None
        return self._join(tree, self.finished_screen(), doubt)

    def _busy_tree(self) -> ScreenTree | None:
        session = self.session
        has_drawn = (session.has_drawn_since_input or self.is_forced) and session.has_tree
        if self._needs_tree and not has_drawn:
            return None
        is_finished = has_drawn and session.output_length == session.output_length_at_marker
        is_finished |= self.is_forced and not session.has_tree
        doubt = None if is_finished else "the app may be in the middle of drawing"
        return self._join(session.last.tree if has_drawn else None, session.screen(), doubt)

    def _join(self, tree: Tree | None, screen: Screen, doubt: str | None = None) -> ScreenTree:
        """The same object comes back while nothing changes, so that it is judged only once."""
        tree, last = tree if tree and self._needs_tree else _NO_TREE, self._last
        if last is None or (last.source, last.doubt, last.screen) != (tree, doubt, screen):
            self._last = last = ScreenTree(tree, screen, doubt)
            if tree is _NO_TREE:
                last.layout = lambda: frame.tree if (frame := self.session.frame) else _NO_TREE
        return last
