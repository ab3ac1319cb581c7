"""Which binding a key would reach, as proof for input recipes.

The framework's default bindings are pinned with its source. Everything here is about the
bindings that outrank them: those of the app, and those of the containers around a window.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from twinstrument.model.ir import Recipe

if TYPE_CHECKING:
    from prompt_toolkit.application import Application
    from prompt_toolkit.key_binding.key_bindings import Binding
    from prompt_toolkit.layout import Container, Window

ANY = "<any>"
FRAMEWORK_NAMES = {
    "ArrowDown": "down",
    "ArrowUp": "up",
    "Backspace": "c-h",
    "Control+End": "c-end",
    "Control+g": "c-g",
    "Control+u": "c-u",
    "Delete": "delete",
    "End": "end",
    "Enter": "c-m",
    "Shift+Tab": "s-tab",
    "Space": " ",
    "Tab": "c-i",
    "i": "i",
}
_WATCHED = frozenset({ANY, *FRAMEWORK_NAMES.values()})


def _watched(bindings: Iterable[Binding]) -> list[Binding]:
    return [binding for binding in bindings if binding.keys[0] in _WATCHED]


def _never(condition: object) -> bool:
    return type(condition).__name__ == "Never"


def _holds(condition: Any, window: Window) -> bool:
    """A filter speaks of the present, so only a few say anything of a later focus."""
    from prompt_toolkit.filters import has_completions

    if type(condition).__name__ == "_Invert" and condition.filter is has_completions:
        buffer = getattr(window.content, "buffer", None)
        return buffer is None or buffer.complete_state is None
    return type(condition).__name__ == "Always"


def handler_name(binding: Binding) -> str:
    """Return "module:qualified name" of the function that a binding runs."""
    handler = binding.handler
    return f"{getattr(handler, '__module__', '')}:{getattr(handler, '__qualname__', '')}"


class Keymap:
    """The key routing of one frame."""

    def __init__(self, app: Application[Any]) -> None:
        self.app = app
        self._parents = app.layout._child_to_parent
        self.recipes: dict[object, tuple[Recipe, ...]] = {}
        self._around: dict[Container, list[Binding]] = {}

    @cached_property
    def is_idle(self) -> bool:
        """Whether the next key starts afresh, instead of finishing a sequence or a command."""
        app, vi = self.app, self.app.vi_state
        return not (
            app.key_processor.key_buffer
            or app.key_processor.arg is not None
            or app.quoted_insert
            or vi.operator_func
            or vi.waiting_for_digraph
            or vi.temporary_navigation_mode
        )

    @cached_property
    def _everywhere(self) -> list[Binding]:
        app = self.app
        bindings = _watched(app.key_bindings.bindings) if app.key_bindings else []
        for container in (app.layout.container, *self._parents):
            if (registry := container.get_key_bindings()) is not None:
                bindings += [each for each in _watched(registry.bindings) if each.is_global()]
        return bindings

    def around(self, container: Container) -> list[Binding]:
        """Return the bindings that outrank the defaults while it has the focus, weakest first."""
        bindings = self._around.get(container)
        if bindings is None:
            parent = None if container.is_modal() else self._parents.get(container)
            bindings = self._everywhere if parent is None else self.around(parent)
            if (registry := container.get_key_bindings()) and (own := _watched(registry.bindings)):
                bindings = bindings + own
            self._around[container] = bindings
        return bindings

    @cached_property
    def modal_root(self) -> Container:
        return self.modal_root_of(self.app.layout.current_window)

    def modal_root_of(self, window: Window) -> Container:
        root: Container = window
        while not root.is_modal() and root in self._parents:
            root = self._parents[root]
        return root

    def will_reach(self, window: Window, key: str, handler: str) -> bool:
        """Whether a key would at once run this handler, if the window had the focus by then."""
        name = FRAMEWORK_NAMES[key]
        around = self.around(window)
        rivals = [
            each for each in around if each.keys[0] in (name, ANY) and not _never(each.filter)
        ]
        exact = [each for each in rivals if each.keys == (name,)]
        if not (self.is_idle and exact) or handler_name(strongest := exact[-1]) != handler:
            return False
        if strongest.is_global():  # these rank by their place in the layout, and stop at a modal
            is_whole = self.modal_root is self.app.layout.container
            if not is_whole or any(handler_name(each) != handler for each in exact):
                return False
        others = (each for each in rivals if each is not strongest)
        return _holds(strongest.filter, window) and all(
            len(each.keys) == 1 and _never(each.eager) for each in others
        )

    def on(self, key: str) -> list[Binding]:
        """Return the active bindings that could take a key now, weakest first."""
        name = FRAMEWORK_NAMES[key]
        around = self.around(self.app.layout.current_window)
        ranked = [each for each in around if each.keys[0] == ANY]
        ranked += [each for each in around if each.keys[0] == name]
        return [each for each in ranked if each.filter()]

    def reaches(self, key: str, handler: str) -> bool:
        """Whether a key, pressed now, would at once run the handler of this name."""
        if not self.is_idle:
            return False
        active = self.on(key)
        matches = [each for each in active if len(each.keys) == 1]
        if eager := [each for each in matches if each.eager()]:
            return handler_name(eager[-1]) == handler
        return bool(matches) and matches == active and handler_name(matches[-1]) == handler
