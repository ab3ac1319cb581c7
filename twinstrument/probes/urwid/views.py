"""What is worked out once for each canvas, and kept for as long as urwid keeps that canvas."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from twinstrument.model.ir import Object
from twinstrument.probes.urwid import methods
from twinstrument.probes.urwid.members import (
    ARRANGERS,
    Member,
    cover,
    flattened,
    is_anonymous,
    painted,
    within,
)
from twinstrument.probes.urwid.records import OVERLAID, WRAPPED, Box, Placement

Watch = tuple[Callable[[Any], object], Any, object]
"""A reader, what it reads, and what it last gave."""


class View:
    """A widget as one render left it. It does not refer to its box, which would be a cycle."""

    __slots__ = (
        "core",
        "face",
        "focus",
        "height",
        "lines",
        "members",
        "note",
        "object",
        "opaque",
        "origin",
        "renderer",
        "shown",
        "size",
        "unfollowed",
        "watches",
        "widget",
        "width",
    )

    def __init__(self, box: Box, sealed: bool) -> None:
        self.widget = box.widget
        self.size, self.focus = box.size, box.focus
        self.width, self.height = box.width, box.height
        self.note, self.lines = box.note, box.lines
        self.face = box.lines  # of a sealed widget, the lines of the first canvas in it
        self.core: Box | None = None  # what `super().render()` drew, if the widget called it
        self.origin = (0, 0)  # where in the widget's own canvas that ended up
        self.renderer: str | None = None  # the urwid class that laid the members out at `size`
        self.members: Sequence[Member] = ()
        self.opaque = box.placements is None
        self.unfollowed = False  # a press may go further than the members' routes say
        self.shown: Sequence[Member] = ()  # the member behind each of the object's children
        self.object: Object | None = None
        self.watches: list[Watch] = []
        if box.placements:
            self._arrange(box, sealed)
        elif not sealed and box.lines is not None and box.note is None:
            self._arrange_core(box, box)  # it may have handed on a duck-typed child's canvas

    def watch(self, read: Callable[[Any], Any], subject: Any) -> Any:
        """Read state that can change without a new render. A change then renews this view."""
        value = read(subject)
        self.watches.append((read, subject, value))
        return value

    def member(self, widget: Any) -> Member | None:
        for member in self.members:
            if member.box.widget is widget:
                return member
        return None

    def drawn_grid(self) -> Any:
        """A GridFlow lays itself out anew whenever it is measured, and again for each event."""
        return self.members[0].box.widget if len(self.members) == 1 else self.widget._w

    def _arrange(self, box: Box, sealed: bool) -> None:
        path = _path_to_core(box)
        core = box if path is None else path[0]
        self.note = core.note
        if path is not None:
            self.core, self.origin = core, (path[1], path[2])
            self.opaque = core.placements is None
        if sealed:
            if path is not None:  # what a subclass has joined to it is no scaffolding
                self._surround(box, core, path)
            if self.note is None and core.placements:  # the text of the one Text that it drew
                self.note = core.placements[0][0].note
            while core.placements:
                core = core.placements[0][0]
            self.face = core.lines
            return
        self._arrange_core(box, core)
        if path is not None:
            self._surround(box, core, path)
        if self.renderer is None or path is not None:
            self._read_canvases(box)

    def _arrange_core(self, box: Box, core: Box) -> None:
        if core is box:
            renderer = methods.resolve(box.widget, "render").stock
        else:
            renderer = methods.inherited(type(box.widget), "render").stock
        arrange = ARRANGERS.get(renderer)
        if arrange is None or core.placements is None:
            self.members = painted(core)
            return
        self.members = arrange(core)
        if core.size == box.size:
            self.renderer = renderer

    def _surround(self, box: Box, core: Box, path: Placement) -> None:
        """Add what a subclass drew around its `super().render()`."""
        for member in self.members:
            inner = (member.box, member.row, member.column, member.clip, member.position)
            _, member.row, member.column, member.clip, _ = within(path, inner)
        members: list[Member] = []
        own = self.members
        for found in flattened(box, lambda inner: inner is not core and self._is_own(inner)):
            if found[4] is OVERLAID:
                cover(members, found)
            if found[0] is core:
                members += own
                own = ()
            elif not self._is_own(found[0]):
                members.append(Member(*found[:4], WRAPPED))
        self.members = members

    def _read_canvases(self, box: Box) -> None:
        """Collect the text that the widget put on canvases of its own, in reading order."""
        pieces: dict[int, list[tuple[int, bytes]]] = {}
        for inner, row, column, _, _ in flattened(box, self._is_own):
            if self._is_own(inner):
                self.opaque |= inner.placements is None
                for offset, line in enumerate(inner.lines or ()):
                    pieces.setdefault(row + offset, []).append((column, line))
        if pieces:
            rows = (sorted(pieces[row]) for row in sorted(pieces))
            self.lines = [b"".join(line for _, line in row) for row in rows]

    def _is_own(self, box: Box) -> bool:
        return box.widget is None or box.widget is self.widget


def _path_to_core(box: Box) -> Placement | None:
    """Find the innermost box that the same widget labelled."""
    placements = box.placements or ()
    for placement in placements:
        if placement[0].widget is None or placement[0].widget is box.widget:
            break
    else:
        return None
    for placement in flattened(box, is_anonymous):
        if placement[0].widget is box.widget:
            deeper = _path_to_core(placement[0])
            return placement if deeper is None else within(placement, deeper)
    return None
