"""Hooks in urwid's canvas primitives, which record where every canvas ends up in the next.

urwid's own `canvas.children` cannot serve: trimming and padding leave its offsets behind.

A record never refers to a canvas. urwid's canvas cache is weak, so keeping one alive would change
what the app renders. These functions run for every canvas operation and do the least possible.
"""

from __future__ import annotations

from typing import Any

from twinstrument.model.ir import Rect

WRAPPED = object()
"""The position of a canvas that was wrapped, not combined or joined with others."""

OVERLAID = object()
"""The position of a canvas that was laid over another."""

Placement = tuple["Box", int, int, Rect | None, Any]
"""A box, its row and column, the clip that applies to it, and the position urwid gave it."""


class Box:
    """What a canvas was made of, at the moment that it was finalized or put into another."""

    __slots__ = (
        "focus",
        "height",
        "lines",
        "note",
        "placements",
        "size",
        "view",
        "widget",
        "width",
    )

    def __init__(
        self, canvas: Any, widget: Any = None, size: Any = None, focus: bool = False
    ) -> None:
        self.widget = widget  # None unless a widget's `render` returned the canvas
        self.size = size
        self.focus = focus
        self.width: int = canvas.cols()
        self.height: int = canvas.rows()
        self.view: Any = None  # a later stage keeps its result here, as on `ir.Object.memo`
        recorded = canvas.__dict__
        self.note: Any = recorded.get("_tw_note")
        self.lines: list[bytes] | None = None
        # None: the shards were assigned behind the primitives' backs, so nothing can be placed.
        self.placements: tuple[Placement, ...] | None = ()
        if "_tw_shards" not in recorded:
            lines = getattr(canvas, "_text", None)
            self.lines = lines if type(lines) is list else None  # a SolidCanvas has one character
        elif recorded["_tw_shards"] is canvas.shards:
            self.placements = recorded["_tw_placements"]
        else:
            self.placements = None

    @classmethod
    def empty(cls, widget: Any) -> Box:
        """Return the box of a widget that was not rendered."""
        box = cls.__new__(cls)
        box.widget, box.size, box.focus, box.width, box.height = widget, (), False, 0, 0
        box.view, box.note, box.lines, box.placements = None, None, None, ()
        return box

    def attributed_to(self, widget: Any, size: Any) -> Box:
        """Return the box of a widget whose `render` returned this canvas without finalizing it."""
        box = Box.empty(widget)
        box.size, box.focus, box.width, box.height = size, self.focus, self.width, self.height
        if self.widget is None:
            box.note, box.lines, box.placements = self.note, self.lines, self.placements
        else:
            box.placements = ((self, 0, 0, None, WRAPPED),)
        return box


def box_of(canvas: Any) -> Box:
    return canvas.__dict__.get("_tw_box") or Box(canvas)


def finalized(canvas: Any, widget: Any, size: Any, focus: bool) -> None:
    canvas._tw_box = Box(canvas, widget, size, focus)


def note(canvas: Any, value: Any) -> None:
    """Keep what a stock `render` worked out, on the canvas that it is about to return."""
    if canvas._widget_info is None:
        canvas._tw_note = value


def created(canvas: Any, source: Any) -> None:
    canvas._tw_shards = canvas.shards
    if source is None:
        canvas._tw_placements = ()
    else:
        box = source.__dict__.get("_tw_box") or Box(source)
        canvas._tw_placements = ((box, 0, 0, None, WRAPPED),)


def changing(canvas: Any) -> None:
    """Give the record up if someone else has replaced the shards since the last primitive."""
    if getattr(canvas, "_tw_shards", None) is not canvas.shards:
        canvas._tw_placements = None


def changed(canvas: Any) -> None:
    canvas._tw_shards = canvas.shards


def moved(canvas: Any, rows: int, columns: int, trimmed: bool) -> None:
    canvas._tw_shards = canvas.shards
    placements = canvas._tw_placements
    if not placements or not (rows or columns or trimmed):
        return
    bounds = Rect(0, 0, canvas.cols(), canvas.rows()) if trimmed else None
    shifted = []
    for box, row, column, clip, position in placements:
        row += rows
        column += columns
        if clip is not None:
            clip = clip.moved(rows, columns)
        if bounds is not None and (
            row < 0 or column < 0 or column + box.width > bounds[2] or row + box.height > bounds[3]
        ):
            clip = bounds if clip is None else clip.cut(bounds)
        shifted.append((box, row, column, clip, position))
    canvas._tw_placements = tuple(shifted)


def overlaid(canvas: Any, other: Any, left: int, top: int) -> None:
    canvas._tw_shards = canvas.shards
    if canvas._tw_placements is None:
        return
    left = max(left, 0)  # urwid starts the row with `other`, however far left it was asked to go
    layer = box_of(other)
    placement: Placement = (layer, 0, 0, None, WRAPPED)
    if layer.widget is None and layer.placements and len(layer.placements) == 1:
        placement = layer.placements[0]
    box, row, column, clip, _ = placement
    if clip is not None:
        clip = clip.moved(top, left)
    canvas._tw_placements += ((box, row + top, column + left, clip, OVERLAID),)


def grouped(canvas: Any, focus_index: int) -> None:
    """Record a `CanvasCombine` or `CanvasJoin`, whose `children` are right only at this moment."""
    children = canvas.children
    if focus_index:  # urwid has moved the focused child to the front
        children = children[1:]
        children.insert(focus_index, canvas.children[0])
    placements = []
    for column, row, wrapper, position in children:
        box, _, _, clip, _ = wrapper._tw_placements[0]
        placements.append((box, row, column, clip and clip.moved(row, column), position))
    canvas._tw_shards = canvas.shards
    canvas._tw_placements = tuple(placements)
