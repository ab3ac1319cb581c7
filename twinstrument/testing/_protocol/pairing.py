"""Join each committed tree with the screen as it stood at that revision's marker."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._terminal.screen import Screen
from twinstrument.testing._tree.snapshot import Json
from twinstrument.testing._tree.tree import Tree

_MOST_WAITING = 4096


@dataclass(frozen=True)
class PairedFrame:
    """One paired revision."""

    snapshot: Json
    screen: Screen
    time: float  # monotonic

    @property
    def revision(self) -> int:
        return int(self.snapshot["revision"])

    @property
    def is_displaced(self) -> bool:
        """Tell whether other output has moved an inline layout behind the framework's back."""
        cursor = self.snapshot.get("cursor", {})
        is_on_another_row = cursor.get("visible") and cursor["row"] != self.screen.cursor[0]
        return bool(self.screen.has_moved_layout or is_on_another_row)

    @cached_property
    def tree(self) -> Tree:
        snapshot = self.snapshot
        if self.is_displaced:
            space = snapshot["coordinateSpace"] | {"value": "framework-local-cells"}
            snapshot = snapshot | {"coordinateSpace": space}
        tree = Tree(snapshot, self.screen.text)
        tree.is_displaced = self.is_displaced
        return tree


class Pairing:
    """Either half may come first. A pair discards every older half."""

    def __init__(self) -> None:
        self._trees: dict[int, Json] = {}
        self._screens: dict[int, Screen] = {}
        self._paired = 0

    @property
    def waiting(self) -> bool:
        """Whether half of a revision newer than the last pair has arrived."""
        return bool(self._trees or self._screens)

    def add_tree(self, snapshot: Json) -> PairedFrame | None:
        self._trees[snapshot["revision"]] = snapshot
        return self._pair(snapshot["revision"])

    def add_marker(self, revision: int, screen: Screen) -> PairedFrame | None:
        self._screens[revision] = screen
        return self._pair(revision)

    def _pair(self, revision: int) -> PairedFrame | None:
        frame = None
        if revision > self._paired and revision in self._trees and revision in self._screens:
            self._paired = revision
            frame = PairedFrame(self._trees[revision], self._screens[revision], monotonic())
        for halves in (self._trees, self._screens):
            if revision <= self._paired:
                for older in [key for key in halves if key <= self._paired]:
                    del halves[older]
            if len(halves) > _MOST_WAITING:
                del halves[next(iter(halves))]
        return frame
