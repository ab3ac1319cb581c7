"""Keys that operate a stock control, as far as its `keypress` and its command map prove them."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, Literal

from twinstrument.model.ir import Recipe
from twinstrument.probes.urwid.keys import stock_handler
from twinstrument.probes.urwid.views import View

KEY_NAMES = {
    "Enter": "enter",
    "Space": " ",
    "Home": "home",
    "End": "end",
    "Delete": "delete",
    "Backspace": "backspace",
}
"""urwid's name for each of Termwright's keys that a recipe may hold."""

EDITS = ("Edit", "_EditKeys", "IntEdit", "NumEdit")
_LONGEST = 4000  # characters that a recipe may delete, one key each
_KEYS_A_STEP = 200


def _commands(widget: Any) -> tuple[object, ...]:
    commands = widget._command_map
    return commands["enter"], commands[" "], commands["home"]


def activation(
    view: View, action: Literal["activate", "toggle"], handlers: Collection[str]
) -> tuple[Recipe, ...]:
    """Return the recipe of a widget whose `keypress`, from one of `handlers`, obeys "activate"."""
    enter, space, _ = view.watch(_commands, view.widget)
    candidates = [("Enter", enter), ("Space", space)]
    for name, command in candidates if action == "activate" else reversed(candidates):
        if command == "activate" and stock_handler(view, KEY_NAMES[name]) in handlers:
            return (Recipe(action, (name,)),)
    return ()


def emptying(view: View) -> tuple[Recipe, ...]:
    """Return the keys that empty an Edit.

    Each key must be one that the field consumes, since a spare one would go on to the app. And a
    driver may first click an unfocused field, which moves its cursor.
    """
    edit = view.widget
    text = edit._edit_text
    if len(text) > _LONGEST or (text and edit._mask == ""):  # the count would betray a length
        return ()
    home = view.watch(_commands, edit)[2] == "cursor max left"
    after_click = True
    if not text:
        keys = ["Home"] if home else []
    elif home and is_on_one_row(view):
        keys = ["Home", *["Delete"] * _characters(text, 0, len(text))]
    elif view.focus and not edit.highlight and not _drops_zeros(edit):
        after_click = False
        keys = ["Backspace"] * _characters(text, 0, edit._edit_pos)
        keys += ["Delete"] * _characters(text, edit._edit_pos, len(text))
    else:
        return ()
    # "a" stands for the characters of the new value.
    needed = {"a", *(KEY_NAMES[key] for key in keys)}
    if any(stock_handler(view, key) not in EDITS for key in needed):
        return ()
    steps = (keys[start : start + _KEYS_A_STEP] for start in range(0, len(keys), _KEYS_A_STEP))
    return (Recipe("setValue", tuple(map(" ".join, steps)), after_click=after_click),)


def is_on_one_row(view: View) -> bool:
    """Tell whether Home reaches the start of the text from anywhere in it."""
    edit = view.widget
    newline = "\n" if isinstance(edit._caption, str) else b"\n"
    if edit._mask is not None and len(edit._mask) != 1:
        return False
    return bool((view.core or view).height == edit._caption.count(newline) + 1)


def _drops_zeros(edit: Any) -> bool:
    """A numeric field deletes leading zeros by itself, which would leave keys to spare."""
    return bool(edit._edit_text[:1] in ("0", "-") and hasattr(edit, "value"))


def _characters(text: Any, start: int, end: int) -> int:
    """Count as urwid's cursor does: by bytes, code points or graphemes, release by release."""
    if text.isascii() and text[start:end].count("\r" if isinstance(text, str) else b"\r") == 0:
        return end - start
    from urwid.str_util import move_next_char

    count = 0
    while start < end:
        start = move_next_char(text, start, end)
        count += 1
    return count
