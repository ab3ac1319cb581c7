"""Random layouts whose every painted cell says which window painted it, and at which offset."""

from __future__ import annotations

import random
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from prompt_toolkit.application import Application
from prompt_toolkit.layout import (
    ConditionalContainer,
    Container,
    Dimension,
    DynamicContainer,
    Float,
    FloatContainer,
    HorizontalAlign,
    HSplit,
    Layout,
    Margin,
    ScrollablePane,
    UIContent,
    UIControl,
    VerticalAlign,
    VSplit,
    Window,
)
from prompt_toolkit.layout.screen import Char, WritePosition

_FIRST_CHARACTER = 0x100  # a block of letters, each one cell wide
_MARK = re.compile(r"class:w(\d+)r(\d+)")


def read_mark(cell: Char) -> tuple[int, int, int] | None:
    """Return the number of the painter, and the row and column of the cell within its body."""
    if (mark := _MARK.search(cell.style)) is None or len(cell.char) != 1:
        return None
    column = ord(cell.char) - _FIRST_CHARACTER
    return (int(mark[1]), int(mark[2]), column) if column >= 0 else None


class Leaf:
    """A painter of marks. It knows the size that it was given, and tells of each press."""

    container: Container
    left = right = 0  # margins

    def __init__(self, number: int, presses: list[Leaf]) -> None:
        self.number = number
        self.size = (0, 0)
        self._presses = presses

    def line(self, row: int) -> list[Any]:
        text = "".join(map(chr, range(_FIRST_CHARACTER, _FIRST_CHARACTER + self.size[0])))
        return [(f"class:w{self.number}r{row}", text)]

    def mouse_handler(self, mouse_event: object) -> None:
        self._presses.append(self)


class MarkedControl(Leaf, UIControl):
    def create_content(self, width: int, height: int) -> UIContent:
        self.size = (width, height)
        return UIContent(self.line, line_count=height)

    def preferred_width(self, max_available_width: int) -> int:
        return 3 + self.number % 5

    def preferred_height(self, *arguments: Any) -> int:
        return 1 + self.number % 4

    def is_focusable(self) -> bool:
        return True


class BlankMargin(Margin):
    def __init__(self, width: int) -> None:
        self.width = width

    def get_width(self, get_ui_content: object) -> int:
        return self.width

    def create_margin(self, *arguments: Any) -> list[Any]:
        return []


class ThirdParty(Container):
    """What an app's own containers have in common."""

    children: tuple[Container, ...] = ()

    def reset(self) -> None:
        pass

    def preferred_width(self, max_available_width: int) -> Dimension:
        return Dimension(preferred=6)

    def preferred_height(self, width: int, max_available_height: int) -> Dimension:
        return Dimension(preferred=4)

    def get_children(self) -> list[Container]:
        return list(self.children)


class Inset(ThirdParty):
    """Draws its child one cell further in, at once or deferred."""

    def __init__(self, child: Container, deferred: bool) -> None:
        self.children, self.deferred = (child,), deferred

    def write_to_screen(  # type: ignore[override]
        self, screen: Any, handlers: Any, at: Any, *rest: Any, **named: Any
    ) -> None:
        if at.width > 1 and at.height > 1:
            inside = WritePosition(at.xpos + 1, at.ypos + 1, at.width - 1, at.height - 1)
            draw = partial(
                self.children[0].write_to_screen, screen, handlers, inside, *rest, **named
            )
            if self.deferred:
                screen.draw_with_z_index(1, draw)
            else:
                draw()


class Canvas(Leaf, ThirdParty):
    """Paints and takes presses by itself, with no Window."""

    def write_to_screen(  # type: ignore[override]
        self, screen: Any, handlers: Any, at: Any, *rest: Any, **named: Any
    ) -> None:
        self.size = (at.width, at.height)
        for row in range(at.height):
            ((style, text),) = self.line(row)
            for column, character in enumerate(text):
                screen.data_buffer[at.ypos + row][at.xpos + column] = Char(character, style)
        right, bottom = at.xpos + at.width, at.ypos + at.height
        handlers.set_mouse_handler_for_range(at.xpos, right, at.ypos, bottom, self.mouse_handler)


class OverridingSplit(HSplit):
    def write_to_screen(  # type: ignore[override]
        self, screen: Any, handlers: Any, at: Any, *rest: Any, **named: Any
    ) -> None:
        super().write_to_screen(screen, handlers, at, *rest, **named)


class OverridingWindow(Window):
    def write_to_screen(  # type: ignore[override]
        self, screen: Any, handlers: Any, at: Any, *rest: Any, **named: Any
    ) -> None:
        super().write_to_screen(screen, handlers, at, *rest, **named)


class RandomLayout:
    """One seeded layout."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.leaves: list[Leaf] = []
        self.windows: list[Window] = []
        self.panes: list[ScrollablePane] = []
        self.presses: list[Leaf] = []
        self.judged = 0  # cells of a leaf that an oracle has compared
        self.parents: dict[Container, Container] = {}  # the nearest one that has a node
        self.root = HSplit([self._window(), self._any(3)])
        self._adopt(self.root, self.root.children)

    def app(self, *, full_screen: bool = True, mouse: bool = True) -> Application[None]:
        layout = Layout(self.root, self.random.choice(self.windows))
        return Application(layout, full_screen=full_screen, mouse_support=mouse)

    def stir(self, app: Application[Any]) -> None:
        """Move the focus, and scroll every pane."""
        app.layout.current_window = self.random.choice(self.windows)
        for pane in self.panes:
            pane.vertical_scroll = self.random.randrange(5)

    def describe(self, container: Container | None = None) -> str:
        container = container or self.root
        inside = ", ".join(map(self.describe, container.get_children()))
        return type(container).__name__ + (f"({inside})" if inside else "")

    def _adopt(self, parent: Container, children: list[Container]) -> Container:
        for child in children:
            while isinstance(child, ConditionalContainer | DynamicContainer):
                child = child.get_children()[0]
            self.parents[child] = parent
        return parent

    def _any(self, depth: int) -> Container:
        if depth == 0:
            return self._canvas() if self.random.random() < 0.12 else self._window()
        makers: list[Callable[[int], Container]] = [
            *(self._split, self._split, self._split, self._floats, self._floats),
            *(self._pane, self._pane, self._switch, self._inset),
        ]
        return self.random.choice(makers)(depth - 1)

    def _window(self) -> Window:
        choice = self.random.choice
        control = MarkedControl(len(self.leaves), self.presses)
        control.left, control.right = choice([(0, 0), (0, 0), (0, 0), (1, 0), (2, 1), (0, 1)])
        # Margins that are wider than their window are drawn outside it.
        narrowest = control.left + control.right + 1
        control.container = window = choice([Window, Window, OverridingWindow])(
            control,
            width=Dimension(min=narrowest),
            height=choice([None, None, 1, 3, Dimension(min=2)]),
            dont_extend_width=choice([False, False, True]),
            dont_extend_height=choice([False, False, True]),
            left_margins=[BlankMargin(control.left)],
            right_margins=[BlankMargin(control.right)],
            z_index=choice([None, None, None, 2]),
        )
        self.leaves.append(control)
        self.windows.append(window)
        return window

    def _canvas(self) -> Container:
        canvas = Canvas(len(self.leaves), self.presses)
        canvas.container = canvas
        self.leaves.append(canvas)
        return canvas

    def _split(self, depth: int) -> Container:
        choice = self.random.choice
        children = [self._any(depth) for _ in range(self.random.randint(1, 3))]
        options: dict[str, Any] = {"padding": choice([0, 0, 1]), "modal": choice([0, 0, 0, 1])}
        split: Container
        if choice([False, True]):
            split = VSplit(children, align=choice(list(HorizontalAlign)), **options)
        else:
            cls = choice([HSplit, HSplit, OverridingSplit])
            split = cls(children, align=choice(list(VerticalAlign)), **options)
        return self._adopt(split, children)

    def _floats(self, depth: int) -> Container:
        number = self.random.randint
        floats = []
        for _ in range(number(1, 2)):
            inner = self._any(min(depth, 1))
            places: list[dict[str, Any]] = [
                {"left": number(-3, 20), "top": number(-2, 8), "width": 12, "height": 4},
                {"right": number(-3, 4), "bottom": number(-2, 3), "width": 9, "height": 3},
                {"xcursor": True, "ycursor": True},
                {},
            ]
            content = self._adopt(HSplit([inner]), [inner])
            floats.append(Float(content, z_index=number(1, 3), **self.random.choice(places)))
        container = FloatContainer(self._any(depth), floats)
        return self._adopt(container, container.get_children())

    def _pane(self, depth: int) -> Container:
        children = [self._any(depth), self._any(0), self._any(0)]
        content = self._adopt(HSplit(children), children)
        scrollbar = self.random.choice([False, True])
        pane = ScrollablePane(content, show_scrollbar=scrollbar, display_arrows=False)
        self.panes.append(pane)
        inset = Inset(pane, deferred=False)  # which never hands it a width of 0: that would raise
        self._adopt(pane, [content])
        return self._adopt(inset, [pane])

    def _switch(self, depth: int) -> Container:
        child = self._any(depth)
        if self.random.choice([False, True]):
            return DynamicContainer(lambda: child)
        return ConditionalContainer(child, self.random.choice([True, True, False]))

    def _inset(self, depth: int) -> Container:
        child = self._any(depth)
        return self._adopt(Inset(child, self.random.choice([False, True])), [child])
