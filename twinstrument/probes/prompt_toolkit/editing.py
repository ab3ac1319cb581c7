"""The keys that empty a text field, where the stock editing bindings are sure to get them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from twinstrument.model.ir import Recipe
from twinstrument.probes.prompt_toolkit.keys import ANY, FRAMEWORK_NAMES, Keymap, handler_name
from twinstrument.probes.prompt_toolkit.pointer import has_own_control

if TYPE_CHECKING:
    from prompt_toolkit.buffer import Buffer
    from prompt_toolkit.key_binding.key_bindings import Binding
    from prompt_toolkit.layout import Window

MOST_PRESSES = 1000

_COMMANDS = "prompt_toolkit.key_binding.bindings.named_commands:"
# An app may bind a key to the very command that it has by default.
_DEFAULT_HANDLERS = {
    ANY: _COMMANDS + "self_insert",
    "end": _COMMANDS + "end_of_line",
    "c-end": _COMMANDS + "end_of_buffer",
    "c-u": _COMMANDS + "unix_line_discard",
    "c-h": _COMMANDS + "backward_delete_char",
    "delete": _COMMANDS + "delete_char",
}
# The ready-made dialogs, and many apps, merge all the default bindings into their own.
_STOCK_LOADER = re.compile(r"prompt_toolkit\.key_binding\.bindings\.(basic|emacs|vi):")

_Presses = list[tuple[str, int]]


def set_value(
    keymap: Keymap, window: Window, buffer: Buffer, lines: int, *, masked: bool, searches: bool
) -> tuple[Recipe, ...]:
    if not keymap.is_idle or (opening := _into_insert_mode(keymap, buffer, searches)) is None:
        return ()
    focused = keymap.app.layout.current_window is window
    around = keymap.around(window)
    # Most fields of a form are alike, and their recipe does not depend on their text.
    after_click = not focused and _focuses_on_click(window)
    likeness = (id(around), focused, after_click, lines, masked, *opening)
    if (known := keymap.recipes.get(likeness)) is not None:
        return known
    taken = {binding.keys[0] for binding in around if _is_rival(binding, focused=focused)}
    if ANY in taken:  # the new value could not be typed
        return ()
    for way in _ways_to_empty(keymap, buffer, lines, masked=masked):
        if way[0][0] == "Backspace" and not focused and ("i", 1) in opening:
            break  # vi takes the cursor off the end of a line when the focus arrives
        presses = [(key, times) for key, times in opening + way if times]
        if not any(FRAMEWORK_NAMES[key] in taken for key, _ in presses):
            steps = tuple(" ".join([key] * times) for key, times in presses)
            recipes = (Recipe("setValue", steps, after_click=after_click),)
            if way[0][0] != "Backspace":
                keymap.recipes[likeness] = recipes
            return recipes
    return ()


def _focuses_on_click(window: Any) -> bool:
    return not has_own_control(window) and bool(window.content.focus_on_click())


def _is_rival(binding: Binding, *, focused: bool) -> bool:
    handler = handler_name(binding)
    is_default = len(binding.keys) == 1 and handler == _DEFAULT_HANDLERS.get(binding.keys[0])
    if is_default or _STOCK_LOADER.match(handler):
        return False
    # A filter speaks of the present, so it says nothing of a field that has yet to be focused.
    return not focused or binding.filter()


def _into_insert_mode(keymap: Keymap, buffer: Buffer, searches: bool) -> _Presses | None:
    app = keymap.app
    if app.editing_mode.name == "EMACS":
        if buffer.selection_state is None:
            return []
        return None if searches else [("Control+g", 1)]
    if buffer.selection_state is not None:
        return None
    return {"INSERT": [], "NAVIGATION": [("i", 1)]}.get(app.vi_state.input_mode.name)


def _ways_to_empty(
    keymap: Keymap, buffer: Buffer, lines: int, *, masked: bool
) -> Iterator[_Presses]:
    """Yield the shortest way first. For a masked field, none may depend on its text."""
    emacs = keymap.app.editing_mode.name == "EMACS"
    # In vi mode, page navigation takes Control+u.
    if lines == 1 and (emacs or not keymap.app.enable_page_navigation_bindings()):
        yield [("End", 1), ("Control+u", 1)]
    # One press takes a line's text, and the next its break.
    if emacs and (lines == 1 or not masked) and 2 * lines <= MOST_PRESSES:
        yield [("Control+End", 1), ("Control+u", 2 * lines - 1)]
    if not masked and (length := len(buffer.text)) <= MOST_PRESSES:
        before = buffer.cursor_position
        yield [("Backspace", before), ("Delete", length - before)]
