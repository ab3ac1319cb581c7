"""A model of how Termwright's driver plans its actions, which knows nothing but the wire.

It decides from the last paired tree, and sends all the input of an action at once.
"""

import re

from twinstrument.testing._terminal.keys import parse_keys


class Refused(Exception):
    """The driver would fail, or time out, without having sent anything."""


class Planner:
    """Each method returns an action's bytes. `by_click` says whether it pressed the mouse."""

    def __init__(self, tree, emulator):
        self._tree, self._emulator = tree, emulator
        self.by_click = False

    def click(self, node):
        self._require_operable(node)
        visible, intended = node.visible_rect, node.intended_rect
        if visible is None or intended is None or not self._emulator.mouse.is_on:
            raise Refused("no geometry, or no mouse")
        cells = [
            (row, column)
            for row, column in self._tree.cells(node)
            if 0 <= row - visible.row < visible.height
            and 0 <= column - visible.column < visible.width
        ]
        if not cells:
            raise Refused("covered")
        row = intended.row + (intended.height - 1) / 2
        column = intended.column + (intended.width - 1) / 2
        self.by_click = True
        nearest = min(
            cells, key=lambda cell: ((cell[0] - row) ** 2 + (cell[1] - column) ** 2, cell)
        )
        return self._emulator.mouse.click(nearest, "left", 0)

    def focus(self, node):
        self._require_operable(node)
        if node.state.get("focused"):
            return b""
        recipe = _recipe(node, "focus")
        return self.click(node) if recipe is None else self._keys(recipe)

    def fill(self, node, text):
        if (recipe := _recipe(node, "setValue")) is None:
            raise Refused("no setValue recipe")
        return self.focus(node) + self._keys(recipe, text)

    def activate(self, node):
        return self._by_recipe_or_click(node, "activate")

    def check(self, node, wanted):
        if node.role not in ("checkbox", "radio") or node.state.get("checked") not in (True, False):
            raise Refused("not checkable")
        return b"" if node.state["checked"] == wanted else self._by_recipe_or_click(node, "toggle")

    def _by_recipe_or_click(self, node, action):
        if (recipe := _recipe(node, action)) is None:
            return self.click(node)
        self._require_operable(node)
        if not recipe["requiresFocus"] or node.state.get("focused"):
            return self._keys(recipe)
        # The driver fails here, although a click might have worked.
        assert _recipe(node, "focus"), f"{node} has a recipe that needs the focus, and no way there"
        return self.focus(node) + self._keys(recipe)

    def _require_operable(self, node):
        assert re.fullmatch(r"[^@\s\ufeff]+", node.id), f"the driver cannot parse {node.id!r}"
        if not node.displayed or node.state.get("disabled"):
            raise Refused("hidden or disabled")

    def _keys(self, recipe, value=""):
        keyboard = self._emulator.keyboard
        return b"".join(
            b"".join(map(keyboard.press, parse_keys(step["key"])))
            if step["kind"] == "press"
            else value.replace("\n", "\r").encode()
            for step in recipe["steps"]
        )


def _recipe(node, action):
    return next((r for r in node.wire.get("inputRecipes", ()) if r["action"] == action), None)
