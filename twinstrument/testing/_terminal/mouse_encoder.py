"""Mouse reports, encoded by Ghostty for the modes that the app has set."""

from __future__ import annotations

from collections.abc import Mapping

from twinstrument.testing._terminal.bindings import Terminal, ffi, lib
from twinstrument.testing._terminal.ghostty import encoded, new_handle
from twinstrument.testing._terminal.mouse import Button, Direction, Position
from twinstrument.testing._terminal.screen import CELL_HEIGHT, CELL_WIDTH

_BUTTONS = {"left": "LEFT", "right": "RIGHT", "middle": "MIDDLE"}
_WHEEL = {"up": "FOUR", "down": "FIVE", "left": "SIX", "right": "SEVEN"}
_ALTERNATE_SCROLL, _APPLICATION_CURSOR_KEYS = 1007, 1


class MouseEncoder:
    """Each method returns no bytes if the app has not asked for that kind of event."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._encoder = new_handle("GhosttyMouseEncoder", "ghostty_mouse_encoder")
        self._event = new_handle("GhosttyMouseEvent", "ghostty_mouse_event")

    @property
    def is_on(self) -> bool:
        return bool(self.press((0, 0)))

    @property
    def wheel_sends_arrows(self) -> bool:
        """Whether the app has asked for arrow keys in place of wheel reports."""
        is_covered = (
            self._terminal.get("active_screen", "int") != lib.GHOSTTY_TERMINAL_SCREEN_PRIMARY
        )
        return bool(is_covered and self._terminal.mode(_ALTERNATE_SCROLL) and not self.is_on)

    def press(self, cell: Position, button: Button = "left", modifiers: int = 0) -> bytes:
        return self._report("PRESS", cell, _named(button, _BUTTONS), modifiers)

    def release(self, cell: Position, button: Button = "left", modifiers: int = 0) -> bytes:
        return self._report("RELEASE", cell, _named(button, _BUTTONS), modifiers)

    def click(self, cell: Position, button: Button = "left", modifiers: int = 0) -> bytes:
        return self.press(cell, button, modifiers) + self.release(cell, button, modifiers)

    def move(self, cell: Position, held: Button | None = None, modifiers: int = 0) -> bytes:
        button = None if held is None else _named(held, _BUTTONS)
        return self._report("MOTION", cell, button, modifiers)

    def wheel(self, cell: Position, direction: Direction, modifiers: int = 0) -> bytes:
        report = self._report("PRESS", cell, _named(direction, _WHEEL), modifiers)
        if report or direction not in ("up", "down") or not self.wheel_sends_arrows:
            return report
        start = b"\x1bO" if self._terminal.mode(_APPLICATION_CURSOR_KEYS) else b"\x1b["
        return start + (b"A" if direction == "up" else b"B")

    def _report(self, action: str, cell: Position, button: str | None, modifiers: int) -> bytes:
        columns, rows = self._terminal.size
        if not (0 <= cell[0] < rows and 0 <= cell[1] < columns):
            raise ValueError(
                f"row {cell[0]}, column {cell[1]} is off the screen, "
                f"which has {rows} rows and {columns} columns, counted from 0"
            )
        self._configure(columns, rows)
        event = self._event
        lib.ghostty_mouse_event_set_action(event, getattr(lib, f"GHOSTTY_MOUSE_ACTION_{action}"))
        lib.ghostty_mouse_event_set_mods(event, modifiers)
        if button is None:
            lib.ghostty_mouse_event_clear_button(event)
        else:
            code = getattr(lib, f"GHOSTTY_MOUSE_BUTTON_{button}")
            lib.ghostty_mouse_event_set_button(event, code)
        data = self._at(cell)
        if not data and self._at((0, 0)):
            raise ValueError(
                "the app's mouse encoding ends at cell 223; launch it at a smaller size"
            )
        return data

    def _configure(self, columns: int, rows: int) -> None:
        lib.ghostty_mouse_encoder_setopt_from_terminal(self._encoder, self._terminal._t[0])
        size = ffi.new("GhosttyMouseEncoderSize*")
        size.size = ffi.sizeof(size[0])
        size.cell_width, size.cell_height = CELL_WIDTH, CELL_HEIGHT
        size.screen_width, size.screen_height = columns * CELL_WIDTH, rows * CELL_HEIGHT
        lib.ghostty_mouse_encoder_setopt(self._encoder, lib.GHOSTTY_MOUSE_ENCODER_OPT_SIZE, size)

    def _at(self, cell: Position) -> bytes:
        centre = {"x": (cell[1] + 0.5) * CELL_WIDTH, "y": (cell[0] + 0.5) * CELL_HEIGHT}
        lib.ghostty_mouse_event_set_position(self._event, centre)
        return encoded(lib.ghostty_mouse_encoder_encode, self._encoder, self._event)


def _named(name: str, choices: Mapping[str, str]) -> str:
    if name not in choices:
        raise ValueError(f"{name!r} is not one of {', '.join(map(repr, choices))}")
    return choices[name]
