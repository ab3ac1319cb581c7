"""urwid 5's own widgets: each item is painted in its rectangle, and its cells act on that item."""

from __future__ import annotations

import inspect
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import urwid as _urwid

from twinstrument.certify.oracles.deliveries import deliveries
from twinstrument.certify.oracles.urwid.scenes import expect, observing
from twinstrument.model.ir import Rect
from twinstrument.probes.urwid import presses
from twinstrument.probes.urwid.frames import frame_of
from twinstrument.publishing import snapshot_of
from twinstrument.testing._tree.geometry import cells_of
from twinstrument.testing._tree.tree import Node, Tree

urwid: Any = _urwid

_SIZE = (24, 8)
_NAMED = ("button", "cell", "menuitem", "tab")


class Mounted:
    """A widget on a screen, and what it last did, as the name of the item that it did it to."""

    def __init__(self, widget: Any, effect: Callable[[], object] = lambda: None) -> None:
        is_box = "box" in widget.sizing()
        self.root = urwid.PopUpTarget(widget if is_box else urwid.Filler(widget, "top"))
        self.effect = effect
        self.draw()

    def draw(self) -> None:
        self.canvas = self.root.render(_SIZE, focus=True)
        self.frame = frame_of(self.canvas, _SIZE)
        self.tree = Tree(snapshot_of(self.frame))

    def press(self, *keys: str) -> Mounted:
        for key in keys:
            self.root.keypress(_SIZE, key)
            self.draw()
        return self

    def click(self, row: int, column: int) -> None:
        (aimed,) = (node for node in self.tree.nodes if (row, column) in self.tree.cells(node))
        with deliveries(self.frame) as paths:
            presses.watch()
            self.root.mouse_event(_SIZE, "mouse press", 1, column, row, True)
        said = {f"n{identity}" for path in paths for identity in path}
        expect(aimed.id in said, lambda: f"a click is not seen to reach {aimed}")

    def text_in(self, rect: Rect) -> str:
        lines = [line.decode() for line in self.canvas.text[rect.row : rect.row + rect.height]]
        return "".join(line[rect.column : rect.column + rect.width] for line in lines)

    def shows(self, role: str, *expected: str, state: str | None = None) -> None:
        nodes = [node for node in self.tree.find(role) if node.visible]
        found = tuple(node.name for node in nodes if state is None or node.state.get(state))
        expect(found == expected, lambda: f"the {state or 'visible'} {role}s are {found}")


def check() -> None:
    cases = {
        "ActionMenu": _menus,
        "Collapsible": _collapsible,
        "DropDown": _drop_downs,
        "FileChooser": _file_chooser,
        "HorizontalScrollBar": _horizontal_bar,
        "Notifications": _notices,
        "OverlayStack": _stack,
        "Table": _tables,
        "Tabs": _tabs,
    }
    with observing():
        for name, case in cases.items():
            try:
                if hasattr(urwid, name):
                    case()
            except AssertionError as error:
                raise AssertionError(f"{name}: {error}") from None


def _takes(cls: Any, parameter: str) -> bool:
    return parameter in inspect.signature(cls).parameters


def _compare(build: Callable[[], Mounted], meant: Callable[[Node], object]) -> Mounted:
    """`meant` gives the effect that a click on a node should have, or None to leave it alone."""
    mounted, clicks = build(), 0
    for node in mounted.tree.nodes:
        if node.role in _NAMED and node.visible_rect and node.visible_rect == node.intended_rect:
            painted = mounted.text_in(node.visible_rect)
            expect(node.name in painted, partial("{} is painted as {!r}".format, node, painted))
        if (wanted := meant(node)) is None or node.visible_rect is None:
            continue
        cells = [cell for cell in mounted.tree.cells(node) if cell in cells_of(node.visible_rect)]
        expect(cells or not node.visible, partial("{} owns no cell".format, node))
        for cell in dict.fromkeys(cells[:1] + cells[-1:]):
            fresh = build()
            fresh.click(*cell)
            clicks += 1
            if (effect := fresh.effect()) != wanted:
                raise AssertionError(f"a click on {node} at {cell} acts on {effect!r}")
    expect(clicks, lambda: "nothing could be clicked")
    return mounted


def _named(role: str) -> Callable[[Node], str | None]:
    return lambda node: node.name if node.role == role and not node.state.get("disabled") else None


def _tabs() -> None:
    def build(count: int, **options: Any) -> Mounted:
        pages = [(f"tab{n}", urwid.Button(f"in{n}")) for n in range(count)]
        tabs = urwid.Tabs(pages, selected=count // 2, bar_selectable=True, **options)
        return Mounted(tabs, lambda: f"tab{tabs.focus_position}")

    for options in ({"bar_position": "bottom", "underline": ("-", "=")}, {"dividechars": 0}):
        _compare(partial(build, 9, **options), _named("tab"))
    mounted = _compare(partial(build, 3), _named("tab"))
    mounted.shows("button", "in1", state="focused")
    mounted.press("up", "right").shows("tab", "tab2", state="focused")
    mounted.shows("tab", "tab1", state="selected")
    mounted.press("enter").shows("tab", "tab2", state="selected")


def _collapsible() -> None:
    def build() -> Mounted:
        acted: list[str] = []
        body = urwid.Pile([urwid.Button(name, lambda b: acted.append(b.label)) for name in "ab"])
        section = urwid.Collapsible("More", body, expanded=True)
        return Mounted(section, lambda: acted[0] if acted else section.expanded or "More")

    mounted = _compare(build, _named("button"))
    mounted.shows("button", "More", state="expanded")
    mounted.press("down", "down").shows("button", "b", state="focused")
    mounted.press("up", "up", "enter").shows("button", "More")
    mounted.shows("button", state="expanded")


def _drop_downs() -> None:
    def build(count: int, **options: Any) -> Mounted:
        names = [f"op{n}" for n in range(count)]
        drop_down = urwid.DropDown(names, selected=1, **options)
        return Mounted(drop_down, lambda: names[drop_down.selected]).press("enter")

    _compare(partial(build, 12, max_visible_items=4), _named("menuitem"))
    options = {"border": True, "disabled": [2]} if _takes(urwid.DropDown, "border") else {}
    mounted = _compare(partial(build, 3, **options), _named("menuitem"))
    mounted.shows("menuitem", "op0", "op1", "op2")
    mounted.shows("menuitem", *["op2"] * bool(options), state="disabled")
    mounted.shows("button", "op1", state="expanded")
    mounted.press("up").shows("menuitem", "op0", state="focused")
    mounted.shows("menuitem", "op0", state="selected")
    mounted.press("enter").shows("button", "op0", state="focused")
    mounted.shows("menu")


def _menus() -> None:
    def build(*keys: str) -> Mounted:
        item, chosen = urwid.MenuItem, ["More"]  # a click on a submenu's row chooses nothing
        items = [
            item("New", key="n"),
            None,
            item("Off", enabled=False),
            item("More", submenu=["A"]),
        ]
        menu = urwid.ActionMenu("File", items, show_keys=True)
        urwid.connect_signal(menu, "action", lambda _, entry: chosen.append(entry.label))
        return Mounted(menu, lambda: chosen[-1]).press("enter", *keys)

    mounted = _compare(build, _named("menuitem"))
    mounted.shows("button", "File", state="expanded")
    mounted.shows("menuitem", "New", "Off", "More")
    mounted.shows("menuitem", "Off", state="disabled")
    mounted.shows("text")
    mounted = _compare(partial(build, "down", "enter"), lambda n: "A" if n.name == "A" else None)
    mounted.shows("menuitem", "A", state="focused")
    mounted.shows("menuitem", "More", state="expanded")


def _tables() -> None:
    def build(columns: int, keys: tuple[str, ...] = (), **options: Any) -> Mounted:
        acted: list[str] = []

        def cell(row: int, column: int) -> Any:
            text = urwid.Text(f"r{row}c{column}")
            text.mouse_event = lambda *event: acted.append(text.text)
            return text

        layout = [urwid.TableColumn(f"h{column}", 5) for column in range(columns)]
        rows = [[cell(row, column) for column in range(columns)] for row in range(9)]
        table = urwid.Table(layout, rows, **options)
        return Mounted(table, lambda: acted[0] if acted else None).press(*keys)

    def body_cell(node: Node) -> str | None:
        return node.name if node.role == "cell" and node.name[:2] in ("r2", "r3") else None

    mounted = _compare(partial(build, 3, ("down",)), body_cell)
    mounted.shows("row", "r1c0 r1c1 r1c2", state="selected")
    mounted.shows("row", "r1c0 r1c1 r1c2", state="focused")
    mounted.shows("list")
    if _takes(urwid.Table, "sortable"):
        build(3, ("up", "right"), sortable=True).shows("cell", "h1", state="focused")
    if _takes(urwid.Table, "frozen_columns"):
        for options in (
            {},
            {"frozen_columns": 1},
            {"frozen_columns": 1, "overflow_scrollbar": True},
        ):
            wide = partial(build, 7, ("right", "right"), overflow="scroll", **options)
            mounted = _compare(wide, body_cell)
            names = [node.name for node in mounted.tree.find("cell")]
            expect(len(set(names)) == len(names), lambda: "a cell is published twice")
            painted = {name for name in names if name in mounted.text_in(Rect(0, 0, *_SIZE))}
            hidden = painted - {node.name for node in mounted.tree.find("cell") if node.visible}
            expect(not hidden, partial("{} are painted, and said to be hidden".format, hidden))


def _file_chooser() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("a.txt", "b.txt"):
            Path(folder, name).touch()

        def build() -> Mounted:
            chooser = urwid.FileChooser(folder, columns=("name",))
            return Mounted(chooser, lambda: chooser.table.focus.data.name)

        shown = _compare(build, lambda n: n.name if n.role == "cell" and "txt" in n.name else None)
        shown.press("down", "end").shows("row", "b.txt", state="focused")


def _horizontal_bar() -> None:
    def build() -> Mounted:
        acted: list[str] = []
        buttons = [urwid.Button(f"b{n}", lambda b: acted.append(b.label)) for n in range(8)]
        scrollable = urwid.Scrollable(
            urwid.Columns([("pack", each) for each in buttons]), natural_width=True
        )
        bar = urwid.HorizontalScrollBar(scrollable)
        return Mounted(bar, lambda: acted[0])

    mounted = _compare(build, _named("button"))
    bars = [node.visible_rect for node in mounted.tree.find("scrollbar")]
    expect(bars == [Rect(_SIZE[1] - 1, 0, _SIZE[0], 1)], lambda: f"the bar is at {bars}")
    _compare(lambda: build().press(*["right"] * 6), _named("button"))


def _stack() -> None:
    def build() -> Mounted:
        acted: list[str] = []
        stack = urwid.OverlayStack(urwid.Filler(urwid.Button("Under"), "top"))
        stack.open(urwid.LineBox(urwid.Button("Yes", lambda _: acted.append("Yes")), "Sure"))
        return Mounted(stack, lambda: acted[0])

    mounted = _compare(build, lambda node: "Yes" if node.name == "Yes" else None)
    mounted.shows("dialog", "Sure", state="modal")
    mounted.shows("button", "Yes", state="focused")


def _notices() -> None:
    notices = urwid.Notifications(timeout=None)
    notices.notify("Saved")
    mounted = Mounted(urwid.Pile([("pack", notices), ("pack", urwid.Spinner(idle="Done"))]))
    texts = [node.name for status in mounted.tree.find("status") for node in status.walk()]
    expect("Saved" in texts, lambda: f"the status holds {texts}")
    mounted.shows("progressbar", "Done")
