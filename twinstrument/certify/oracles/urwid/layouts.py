"""Seeded random layouts. Each container takes its turn at the top, so every one is exercised."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import urwid as _urwid

from twinstrument.certify.oracles.urwid import widgets

urwid: Any = _urwid

Builder = Callable[["Layout", int], Any]
"""Makes a widget with at most so many levels of containers under it."""


class Layout:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.made: dict[int, Any] = {}  # by id: the widgets that an app's author would know of
        self.steps: list[str] = []
        self._leaves: list[Any] = []
        self.size = (self.random.randint(14, 22), self.random.randint(5, 8))
        builders = [*BOX, *FLOW]
        first = builders[seed % len(builders)]
        root = self._build(first, 1 + seed // len(builders) % 3)
        if first not in BOX:
            root = self.keep(urwid.Filler(root, "top"))
        self.root = self.keep(urwid.PopUpTarget(root))

    def __str__(self) -> str:
        return f"{self.size[0]}x{self.size[1]} {''.join(self.steps)}"

    def keep(self, widget: Any) -> Any:
        self.made[id(widget)] = widget
        return widget

    def number(self, low: int, high: int) -> int:
        return self.random.randint(low, high)

    def pick(self, *options: Any) -> Any:
        return self.random.choice(options)

    def box(self, depth: int) -> Any:
        return self._some(BOX, depth) or self.tile()

    def flow(self, depth: int) -> Any:
        if (widget := self._some(FLOW, depth)) is not None:
            return widget
        chance = self.random.random()
        if chance < 0.1 and self._leaves:
            return self.pick(*self._leaves)  # shown twice
        if chance < 0.3:
            control = self.pick(urwid.Button, urwid.CheckBox, urwid.Edit, urwid.Text)
            return self.keep(widgets.Tint(self.keep(control("ab"))))
        self._leaves.append(self.tile())
        return self._leaves[-1]

    def flows(self, depth: int, most: int) -> list[Any]:
        return [self.flow(depth) for _ in range(self.number(2, most))]

    def tile(self, cls: type = widgets.Tile) -> Any:
        selectable, wide, cursor = (self.random.random() < odds for odds in (0.75, 0.2, 0.3))
        return self.keep(cls(self.number(2, 12), self.number(1, 4), selectable, wide, cursor))

    def focused(self, container: Any, count: int) -> Any:
        container.focus_position = self.random.randrange(count)
        return container

    def _some(self, builders: Sequence[Builder], depth: int) -> Any:
        if depth <= 1 or self.random.random() < 0.25:
            return None
        return self._build(self.pick(*builders), depth - 1)

    def _build(self, builder: Builder, depth: int) -> Any:
        self.steps.append(f"{builder.__name__.strip('_')}(")
        widget = self.keep(builder(self, depth))
        self.steps.append(")")
        # An empty container is false, and a Tint never is.
        return self.keep(widgets.Tint(widget)) if self.number(0, 1) or not widget else widget


def _pile(layout: Layout, depth: int) -> Any:
    contents = layout.flows(depth, 4)
    return layout.focused(urwid.Pile(contents), len(contents))


def _box_pile(layout: Layout, depth: int) -> Any:
    contents = [layout.box(depth), ("pack", layout.flow(depth)), (2, layout.box(depth))]
    layout.random.shuffle(contents)
    return layout.focused(urwid.Pile(contents), 3)


def _columns_of(layout: Layout, children: list[Any]) -> Any:
    widths = [
        layout.pick(("weight", 1), ("weight", 2), ("given", 5), ("given", 9)) for _ in children
    ]
    contents = [(*width, child) for width, child in zip(widths, children, strict=True)]
    return layout.focused(urwid.Columns(contents, layout.number(0, 2), min_width=3), len(contents))


def _columns(layout: Layout, depth: int) -> Any:
    return _columns_of(layout, layout.flows(depth, 4))


def _box_columns(layout: Layout, depth: int) -> Any:
    return _columns_of(layout, [layout.box(depth) for _ in range(layout.number(2, 4))])


def _crowded_columns(layout: Layout, depth: int) -> Any:
    return urwid.Columns([(7, layout.flow(depth)) for _ in range(4)], 1, focus_column=3)


def _padding(layout: Layout, depth: int) -> Any:
    width = layout.pick(("relative", 100), ("relative", 70))
    margins = {"left": layout.number(1, 2), "right": layout.number(1, 2)}
    return urwid.Padding(
        layout.flow(depth), layout.pick("left", "center", "right"), width, **margins
    )


def _clipping(layout: Layout, depth: int) -> Any:
    tile = layout.keep(widgets.FixedTile(layout.number(4, 30), 2, True, False, False))
    return urwid.Padding(tile, layout.pick("left", "center", "right"), "clip")


def _filler(layout: Layout, depth: int) -> Any:
    return urwid.Filler(layout.flow(depth), layout.pick("top", "middle", "bottom"))


def _box_filler(layout: Layout, depth: int) -> Any:
    return urwid.Filler(layout.box(depth), "middle", ("relative", 60), top=1)


def _scrolled_filler(layout: Layout, depth: int) -> Any:
    last = layout.keep(widgets.Tile(4, 9, True, False, True))
    return urwid.Filler(layout.keep(urwid.Pile([layout.flow(depth), last], 1)), "top")


def _frame(layout: Layout, depth: int) -> Any:
    part = layout.pick("body", "body", "header", "footer")
    return urwid.Frame(layout.box(depth), layout.flow(depth), layout.flow(depth), part)


def _list(layout: Layout, depth: int) -> Any:
    rows = layout.flows(depth, 6)
    box = layout.focused(urwid.ListBox(urwid.SimpleFocusListWalker(rows)), len(rows))
    box.set_focus_valign(layout.pick("top", "middle", "bottom"))
    return box


def _scrollable(layout: Layout, depth: int) -> Any:
    scrollable = urwid.Scrollable(layout.keep(urwid.Pile(layout.flows(depth, 6))))
    scrollable.set_scrollpos(layout.number(0, 4))
    return scrollable


def _scroll_bar(layout: Layout, depth: int, inside: Builder = _scrollable) -> Any:
    side, width = layout.pick("left", "right"), layout.number(1, 2)
    return urwid.ScrollBar(layout.keep(inside(layout, depth)), side=side, width=width)


def _list_scroll_bar(layout: Layout, depth: int) -> Any:
    return _scroll_bar(layout, depth, _list)


def _overlay(layout: Layout, depth: int) -> Any:
    height = layout.pick("pack", ("relative", 60))
    top = layout.flow(depth) if height == "pack" else layout.box(depth)
    align, valign = layout.pick("left", "center", "right"), layout.pick("top", "middle", "bottom")
    return urwid.Overlay(top, layout.box(depth), align, ("relative", 60), valign, height)


def _pop_up(layout: Layout, depth: int) -> Any:
    return widgets.Popping(layout.flow(depth), layout.box(depth))


def _line_box(layout: Layout, depth: int) -> Any:
    return urwid.LineBox(layout.flow(depth), layout.pick("", "T"))


def _box_line_box(layout: Layout, depth: int) -> Any:
    return urwid.LineBox(layout.box(depth), layout.pick("", "T"))


def _grid_flow(layout: Layout, depth: int) -> Any:
    cells = [layout.tile() for _ in range(layout.number(2, 5))]
    grid = urwid.GridFlow(cells, 5, 1, layout.number(0, 1), layout.pick("left", "center"))
    return layout.focused(grid, len(cells))


def _box_adapter(layout: Layout, depth: int) -> Any:
    return urwid.BoxAdapter(layout.box(depth), layout.number(3, 5))


def _disabled(layout: Layout, depth: int) -> Any:
    return urwid.WidgetDisable(layout.flow(depth))


def _wrapper(layout: Layout, depth: int) -> Any:
    wrappers = (urwid.WidgetPlaceholder, widgets.Lender, widgets.Absorbing)
    return layout.pick(*wrappers)(layout.flow(depth))


def _sliding(layout: Layout, depth: int) -> Any:
    return widgets.Sliding(layout.flow(depth))


def _guarded(layout: Layout, depth: int) -> Any:
    pile = widgets.Guarded(layout.flows(depth, 3))
    pile.locked = layout.pick(False, True)
    return pile


def _unlabelled(layout: Layout, depth: int) -> Any:
    tiles = [layout.tile(widgets.Painter), layout.tile(widgets.MixedIn)]
    return urwid.Pile([("pack", tiles[0]), layout.keep(urwid.Padding(tiles[1], left=2))])


BOX: list[Builder] = [
    _box_pile, _box_columns, _filler, _box_filler, _scrolled_filler, _frame, _list, _scrollable,
    _scroll_bar, _list_scroll_bar, _overlay, _box_line_box,
]  # fmt: skip
FLOW: list[Builder] = [
    _pile, _columns, _crowded_columns, _padding, _clipping, _pop_up, _line_box, _grid_flow,
    _box_adapter, _disabled, _wrapper, _sliding, _guarded, _unlabelled,
]  # fmt: skip
