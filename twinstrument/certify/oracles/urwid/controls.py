"""Each stock widget has its role, name and states, and each recipe does what it says."""

from __future__ import annotations

from itertools import product
from typing import Any

import urwid as _urwid

from twinstrument.certify.oracles.urwid.scenes import expect, observing
from twinstrument.probes.subjects import identity_of
from twinstrument.probes.urwid.frames import frame_of
from twinstrument.publishing import snapshot_of

urwid: Any = _urwid

_SIZE = (20, 12)
_TEXTS = ("", "Ada", "x" * 13, "x" * 14, "  two words  ", "日本e\u0301👍🏽", "a\nb\n", "long " * 9)


def check() -> None:
    with observing():
        _check_meanings()
        _check_activation()
        _check_emptying()


def node_of(widget: Any, root: Any) -> dict[str, Any]:
    snapshot = snapshot_of(frame_of(root.render(_SIZE, focus=True), _SIZE))
    found = [node for node in snapshot["nodes"] if node["id"] == f"n{identity_of(widget)}"]
    expect(found, lambda: f"{type(widget).__name__} has no node")
    return found[0]  # type: ignore[no-any-return]


def perform(
    node: dict[str, Any], action: str, root: Any, value: str = "", size: tuple[int, int] = _SIZE
) -> list[str]:
    """Send a recipe's keys as a terminal would name them. Return those that nothing handled."""
    recipes = [recipe for recipe in node.get("inputRecipes", ()) if recipe["action"] == action]
    expect(recipes, lambda: f"{node['frameworkType']} {node['name']!r} has no {action} recipe")
    keys: list[str] = []
    for step in recipes[0]["steps"]:
        if step["kind"] == "press":
            names = step["key"].replace("Arrow", "").split()
            keys += [" " if name == "Space" else name.lower() for name in names]
        else:
            keys += value
    return [key for key in keys if root.keypress(size, key) is not None]


class _Folder(urwid.ParentNode):  # type: ignore[misc]
    def load_child_keys(self) -> list[str]:
        return ["leaf"]

    def load_child_node(self, key: str) -> Any:
        return urwid.TreeNode("file", parent=self, key=key, depth=self.get_depth() + 1)


def _check_meanings() -> None:
    row, off = urwid.SelectableIcon("Row"), urwid.Button("Off")
    folder = _Folder("folder", key="top")
    cases: list[tuple[Any, str, str, dict[str, object]]] = [
        (urwid.Button("Save"), "button", "Save", {"disabled": False}),
        (urwid.CheckBox("All", "mixed", True), "checkbox", "All", {"checked": "mixed"}),
        (urwid.RadioButton([], "One"), "radio", "One", {"checked": True}),
        (urwid.Edit("Name", "Ada", True), "textbox", "Name", {"multiline": True}),
        (urwid.Text(["a ", ("bold", "b")]), "text", "a b", {}),
        (urwid.ProgressBar(None, None, 40), "progressbar", "", {}),
        (urwid.Divider(), "separator", "", {}),
        (urwid.LineBox(urwid.Text("in"), "Title"), "region", "Title", {}),
    ]
    roots = [urwid.Filler(case[0]) for case in cases]
    cases += [
        (row, "listitem", "Row", {"selected": True, "focused": True}),
        (off, "button", "Off", {"disabled": True}),
        (folder.get_widget(), "listitem", "top: folder", {"expanded": True, "level": 1}),
    ]
    roots += [
        urwid.ListBox([row]),
        urwid.Filler(urwid.WidgetDisable(off)),
        # 2.6.2 and 2.6.3 cannot draw a tree that is shorter than its box.
        urwid.Filler(urwid.BoxAdapter(urwid.TreeListBox(urwid.TreeWalker(folder)), 2)),
    ]
    for (widget, role, name, states), root in zip(cases, roots, strict=True):
        node = node_of(widget, root)
        found = (node["role"], node["name"], {key: node["state"].get(key) for key in states})
        if found != (role, name, states):
            raise AssertionError(f"{type(widget).__name__} is {found}, not {(role, name, states)}")


def _check_activation() -> None:
    pressed: list[object] = []
    button, box = urwid.Button("Save", pressed.append), urwid.CheckBox("All")
    for widget, action in ((button, "activate"), (box, "toggle")):
        root = urwid.Filler(widget)
        perform(node_of(widget, root), action, root)
    expect(pressed == [button], lambda: "the activate recipe did not press the button once")
    expect(box.state is True, lambda: "the toggle recipe did not tick the box")


def _check_emptying() -> None:
    for text, wrap, mask, place in product(_TEXTS, ("space", "clip"), (None, "*"), (0, 0.5, 1)):
        if place == 0.5 and not text.isascii():
            continue  # that could be inside a grapheme, where no key would put the cursor
        edit = urwid.Edit(
            "Name: ", text, True, wrap=wrap, mask=mask, edit_pos=int(place * len(text))
        )
        root = urwid.Filler(edit, "top")
        spare = perform(node_of(edit, root), "setValue", root, "new")
        if spare or edit.edit_text != "new":
            raise AssertionError(
                f"the setValue recipe made {text!r} (wrap {wrap}, mask {mask}, cursor at {place})"
                f" into {edit.edit_text!r} and left {spare} unhandled"
            )
