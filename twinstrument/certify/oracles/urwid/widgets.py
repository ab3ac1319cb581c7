"""Widgets of the kinds that apps write, made so that each painted cell says who painted it."""

from __future__ import annotations

from typing import Any

import urwid

from twinstrument.probes.subjects import identity_of

# urwid's own annotations vary from release to release.
Widget: Any = urwid.Widget
WidgetWrap: Any = urwid.WidgetWrap
Decoration: Any = urwid.WidgetDecoration
AttrMap: Any = urwid.AttrMap
Pile: Any = urwid.Pile
Launcher: Any = urwid.PopUpLauncher


class Painter:
    """Gives each cell the attribute (identity, column, row). It is no urwid Widget."""

    def __init__(self, width: int, height: int, selectable: bool, wide: bool, cursor: bool) -> None:
        self.natural = width, height
        self.is_selectable, self.wide = selectable, wide
        self.cursor_row = height - 1 if cursor and selectable else None

    def selectable(self) -> bool:
        return self.is_selectable

    def sizing(self) -> frozenset[str]:
        return frozenset(("box", "flow"))

    def rows(self, size: tuple[int, ...], focus: bool = False) -> int:
        return self.natural[1]

    def pack(self, size: tuple[int, ...] = (), focus: bool = False) -> tuple[int, ...]:
        return (*size, *self.natural[len(size) :])

    def get_cursor_coords(self, size: tuple[int, ...]) -> tuple[int, int] | None:
        return None if self.cursor_row is None or len(size) == 2 else (0, self.cursor_row)

    def keypress(self, size: tuple[int, ...], key: str) -> str:
        return key

    def mouse_event(
        self, size: Any, event: str, button: int, col: int, row: int, focus: bool
    ) -> bool:
        return False

    def render(self, size: tuple[int, ...], focus: bool = False) -> Any:
        width, height = self.pack(size)
        glyphs = ["日"] * (width // 2) + ["x"] * (width % 2) if self.wide else ["x"] * width
        step, identity = 2 if self.wide else 1, identity_of(self)
        attributes = [
            [((identity, i * step, row), len(glyph.encode())) for i, glyph in enumerate(glyphs)]
            for row in range(height)
        ]
        cursor = self.get_cursor_coords(size) if focus else None
        lines = ["".join(glyphs).encode()] * height
        return urwid.TextCanvas(lines, attributes, cursor=cursor, maxcol=width)  # type: ignore[arg-type, unused-ignore]


class MixedIn(Painter, Widget):  # type: ignore[misc]
    """Its `render` comes from a plain mixin, so urwid does not wrap it."""


class Tile(Painter, Widget):  # type: ignore[misc]
    def render(self, size: tuple[int, ...], focus: bool = False) -> Any:
        return Painter.render(self, size, focus)


class FixedTile(Tile):
    def sizing(self) -> frozenset[str]:
        return frozenset(("fixed",))


class Tint(AttrMap):  # type: ignore[misc]
    """Gives the attribute (identity,) to each of its cells that has none."""

    def __init__(self, widget: Any) -> None:
        super().__init__(widget, None)
        self.set_attr_map({None: (identity_of(self),)})


class Lender(WidgetWrap):  # type: ignore[misc]
    """Returns its child's own canvas, and passes presses on in a plain shape."""

    def render(self, size: tuple[int, ...], focus: bool = False) -> Any:
        return self._w.render(size, focus)

    def mouse_event(
        self, size: Any, event: str, button: int, col: int, row: int, focus: bool
    ) -> Any:
        if event != "mouse press" or button in (4, 5):
            return False
        return self._w.mouse_event(size, event, button, col, row, focus)


class Sliding(WidgetWrap):  # type: ignore[misc]
    """Shows its child one column to the right, and routes presses to match."""

    def render(self, size: tuple[int, ...], focus: bool = False) -> Any:
        canvas = urwid.CompositeCanvas(self._w.render(size, focus))
        if canvas.cols() > 1 and canvas.rows():
            canvas.pad_trim_left_right(1, -1)
        return canvas

    def mouse_event(
        self, size: Any, event: str, button: int, col: int, row: int, focus: bool
    ) -> Any:
        if col < 1:
            return False
        return self._w.mouse_event(size, event, button, col - 1, row, focus)


class Guarded(Pile):  # type: ignore[misc]
    """Overrides all three methods, and keeps the presses on its first row while it is locked."""

    locked = False

    def render(self, size: tuple[int, ...], focus: bool = False) -> Any:
        return super().render(size, focus)

    def mouse_event(
        self, size: Any, event: str, button: int, col: int, row: int, focus: bool
    ) -> Any:
        if button in (4, 5) or (self.locked and row == 0):
            return True
        return super().mouse_event(size, event, button, col, row, focus)

    def keypress(self, size: tuple[int, ...], key: str) -> Any:
        return None if key == "f1" else super().keypress(size, key)


class Absorbing(WidgetWrap):  # type: ignore[misc]
    def mouse_event(self, size: Any, *event: Any, **keywords: Any) -> bool:
        return True

    def keypress(self, size: tuple[int, ...], key: str) -> str:
        return key


class Popping(Launcher):  # type: ignore[misc]
    def __init__(self, widget: Any, pop_up: Any) -> None:
        super().__init__(widget)
        self.pop_up = pop_up
        self.open_pop_up()

    def create_pop_up(self) -> Any:
        return self.pop_up

    def get_pop_up_parameters(self) -> dict[str, int]:
        return {"left": 1, "top": 1, "overlay_width": 7, "overlay_height": 3}
