"""The windows that Tab and Shift+Tab are sure to reach, where `focus_next` is bound to them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from twinstrument.probes.prompt_toolkit.keys import Keymap
from twinstrument.probes.prompt_toolkit.notes import kind_for

if TYPE_CHECKING:
    from prompt_toolkit.layout import Container, Window

MOST_STEPS = 32  # in each direction

_FOCUS = "prompt_toolkit.key_binding.bindings.focus:"
_MOVES = (("Tab", _FOCUS + "focus_next", 1), ("Shift+Tab", _FOCUS + "focus_previous", -1))


class _Unproven(Exception):
    """The order of the windows cannot be had without running the app's code."""


def ways_from_focus(keymap: Keymap) -> dict[Window, tuple[str, ...]]:
    """Return the keys that move the focus to each window."""
    layout = keymap.app.layout
    start = layout.current_window
    moves = [move for move in _MOVES if keymap.will_reach(start, *move[:2])]
    if not moves:
        return {}
    try:
        order = list(_Windows(keymap).in_order())
    except _Unproven:
        return {}
    windows = [window for window, _ in order]
    if start not in windows or len(set(windows)) < len(windows):
        return {}
    visible, first = set(layout.visible_windows), windows.index(start)
    ways: dict[Window, tuple[str, ...]] = {}
    for key, handler, direction in moves:
        keys: tuple[str, ...] = ()
        for distance in range(1, len(order)):
            window, is_conditional = order[(first + direction * distance) % len(order)]
            # The focus may show or hide it, and a frame may be drawn between two keys.
            if (is_conditional and keys) or len(keys) == MOST_STEPS:
                break
            if window in visible:
                keys += (key,)
                if window not in ways or len(keys) < len(ways[window]):
                    ways[window] = keys
                is_trapped = keymap.modal_root_of(window) is not keymap.modal_root
                if is_trapped or not keymap.will_reach(window, key, handler):
                    break
    return ways


class _Windows:
    """Restates `get_focusable_windows`, which would call each DynamicContainer's callback."""

    def __init__(self, keymap: Keymap) -> None:
        self._root = keymap.modal_root
        layout = keymap.app.layout
        self._children: dict[Container, list[Container]] = {}
        for child, parent in layout._child_to_parent.items():
            self._children.setdefault(parent, []).append(child)
        self._around_focus: set[Container] = set()
        container: Container | None = layout.current_window
        while container is not None:
            self._around_focus.add(container)
            container = layout._child_to_parent.get(container)

    def in_order(self) -> Iterator[tuple[Window, bool]]:
        """Yield each focusable window, and whether it has a condition that the focus has not."""
        waiting: list[tuple[Any, bool]] = [(self._root, False)]
        while waiting:
            container, is_conditional = waiting.pop()
            kind = kind_for(type(container))
            if "prompt_toolkit.Window" in kind.ancestry and container not in self._children:
                if container.content.is_focusable():
                    yield container, is_conditional
                continue
            if "prompt_toolkit.ConditionalContainer" in kind.ancestry:
                is_conditional |= container not in self._around_focus
            if kind.stock and "prompt_toolkit.DynamicContainer" not in kind.ancestry:
                children = container.get_children()
            elif not (children := self._children.get(container)):
                raise _Unproven  # what is in it is also somewhere else
            waiting += [(child, is_conditional) for child in reversed(children)]
