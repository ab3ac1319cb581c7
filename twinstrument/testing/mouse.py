"""The mouse itself, for a cell that no node stands for."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import get_args

from twinstrument.testing._actions import clicks
from twinstrument.testing._query import arguments
from twinstrument.testing._query.source import call
from twinstrument.testing._steps.driver import Driver
from twinstrument.testing._terminal.keys import parse_modifiers
from twinstrument.testing._terminal.mouse import Button, Position
from twinstrument.testing._terminal.mouse_encoder import MouseEncoder as Encoder

__tracebackhide__ = True

Offset = tuple[int, int] | Mapping[str, int]
"""`(row, column)` from a node's top left cell, or Playwright's `{"x": column, "y": row}`."""


def gesture(
    button: Button = "left",
    modifiers: Sequence[str] = (),
    position: Offset | None = None,
    force: bool = False,
) -> clicks.Gesture:
    """Check a test's arguments before anything is sent."""
    if button not in get_args(Button):
        raise ValueError(f'a button is "left", "right" or "middle", not {button!r}')
    cell = None if position is None else _cell(position)
    return clicks.Gesture(button, parse_modifiers(modifiers), cell, arguments.flag("force", force))


def _cell(position: Offset) -> Position:
    match position:
        case (int(row), int(column)) | {"y": int(row), "x": int(column)} if min(row, column) >= 0:
            return row, column
    raise ValueError(f"a position is (row, column), each counted from 0, not {position!r}")


class Mouse:
    """`app.mouse`. Rows and columns count from 0, and nothing checks what lies there.

    Each method waits until the app has finished with the last input.
    """

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._cell: Position = (0, 0)
        self._held: Button | None = None

    def click(
        self,
        row: int,
        column: int,
        *,
        button: Button = "left",
        modifiers: Sequence[str] = (),
        timeout: float | None = None,
    ) -> None:
        """Press and release a button on a cell."""
        cell, how = _cell((row, column)), gesture(button, modifiers)
        shown = call("click", row, column, button=button, modifiers=modifiers)
        self._send(shown, timeout, lambda mouse: mouse.click(cell, button, how.modifiers))
        self._cell = cell

    def dblclick(
        self,
        row: int,
        column: int,
        *,
        button: Button = "left",
        modifiers: Sequence[str] = (),
        timeout: float | None = None,
    ) -> None:
        """Click a cell twice."""
        for _ in range(2):
            self.click(row, column, button=button, modifiers=modifiers, timeout=timeout)

    def move(self, row: int, column: int, *, timeout: float | None = None) -> None:
        """Move to a cell. As in a terminal, the app hears of it only if it has asked to."""
        cell = _cell((row, column))

        def report(mouse: Encoder) -> bytes:
            mouse.move(cell)  # refuses a cell off the screen by its own name
            way = clicks.line(self._cell, cell) if self._held else [cell]
            return b"".join(mouse.move(each, self._held) for each in way)

        self._send(call("move", row, column), timeout, report)
        self._cell = cell

    def down(
        self,
        *,
        button: Button = "left",
        modifiers: Sequence[str] = (),
        timeout: float | None = None,
    ) -> None:
        """Press a button where this mouse last moved or clicked, and keep it down."""
        how, shown = gesture(button, modifiers), call("down", button=button, modifiers=modifiers)
        self._send(shown, timeout, lambda mouse: mouse.press(self._cell, button, how.modifiers))
        self._held = button

    def up(
        self,
        *,
        button: Button = "left",
        modifiers: Sequence[str] = (),
        timeout: float | None = None,
    ) -> None:
        """Release a button."""
        how, shown = gesture(button, modifiers), call("up", button=button, modifiers=modifiers)
        self._send(shown, timeout, lambda mouse: mouse.release(self._cell, button, how.modifiers))
        self._held = None

    def wheel(self, notches: int, *, timeout: float | None = None) -> None:
        """Turn the wheel where this mouse is: down, or up for a negative number."""
        for _ in range(abs(arguments.integer("notches", notches))):
            self._send(
                call("wheel", notches),
                timeout,
                lambda mouse: mouse.wheel(self._cell, "down" if notches > 0 else "up"),
                is_wheel=True,
            )

    def _send(
        self,
        shown: str,
        timeout: float | None,
        report: Callable[[Encoder], bytes],
        *,
        is_wheel: bool = False,
    ) -> None:
        with self._driver.step("action", f"app.mouse.{shown}", timeout) as step:
            step.wait_until_ready()
            sends_arrows = is_wheel and step.mouse.wheel_sends_arrows
            if data := report(step.mouse if sends_arrows else clicks.mouse_of(step)):
                step.send(data)
