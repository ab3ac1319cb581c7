"""The user's own terminal."""

from __future__ import annotations

import os
import re
import termios
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from typing import Any, Self

from twinstrument.testing._live.restoring import restored
from twinstrument.testing._process.process import readable
from twinstrument.testing._terminal.mouse import Position
from twinstrument.testing._terminal.screen import Colour, Row, Style

INPUT_MODES = (1, 9, 1000, 1002, 1003, 1004, 2004)
"""The DEC private modes that decide what a terminal sends: cursor keys, mouse, focus and paste."""

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_SGR_MOUSE = 1006
_SGR = {
    "bold": 1, "faint": 2, "italic": 3, "underline": 4, "blink": 5, "inverse": 7, "invisible": 8,
    "strikethrough": 9, "overline": 53,
}  # fmt: skip


class NoTerminal(RuntimeError):
    """There is no terminal that this process may use."""


def require_terminal(descriptor: int) -> None:
    if not os.isatty(descriptor):
        raise NoTerminal("standard input is not a terminal")
    with suppress(OSError):  # job control applies only to the controlling terminal
        if os.tcgetpgrp(descriptor) != os.getpgrp():
            raise NoTerminal("this process is not in the terminal's foreground")


class Console:
    """By default, that of standard input. Inside `with`, it is raw and shows only what is painted.

    It never gets an app's own bytes, so no app can query it or leave it in a mode of its own.
    """

    def __init__(self, descriptor: int = 0, *, takes_input: bool = True) -> None:
        """Raises NoTerminal. Without `takes_input`, Control+c still interrupts this process."""
        require_terminal(descriptor)
        self._takes_input = takes_input
        # A test runner may redirect the standard descriptors again at any time.
        self._input = open(os.dup(descriptor), "rb", buffering=0)  # noqa: SIM115
        self._output = open(os.dup(descriptor), "wb")  # noqa: SIM115
        self._resources = ExitStack()
        self._shown: list[Row] = []
        self._size, self._cursor = (0, 0), ""
        self._modes: set[int] = set()

    def __enter__(self) -> Self:
        with ExitStack() as resources:
            resources.callback(self._close_files)
            resources.enter_context(restored(self._output.fileno(), self._raw_modes()))
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @property
    def size(self) -> tuple[int, int]:
        """Columns and rows."""
        rows = columns = 0
        with suppress(termios.error):
            rows, columns = termios.tcgetwinsize(self._output)
        return columns or 80, rows or 24

    def read(self, timeout: float) -> bytes:
        """Return what the user sends within this many seconds. Raises EOFError after a hang-up."""
        if not readable([self._input.fileno()], timeout):
            return b""
        with suppress(OSError):
            if data := self._input.read(1 << 16):
                return data
        raise EOFError

    def set_input_modes(self, modes: Collection[int]) -> None:
        """Turn on these of `INPUT_MODES`, and no others. Mouse reports always come as SGR."""
        if (wanted := {*modes, _SGR_MOUSE}) != self._modes:
            # Turning one mouse mode off turns them all off, so each that is wanted is set again.
            off = "".join(f"\x1b[?{mode}l" for mode in sorted(self._modes - wanted))
            self._write(off + "".join(f"\x1b[?{mode}h" for mode in sorted(wanted)))
            self._modes = wanted

    def paint(self, rows: Sequence[Row], cursor: Position | None) -> None:
        """Show these rows from the top, as far as they fit. Only those that changed are sent."""
        columns, height = size = self.size
        text = ""
        if size != self._size:
            text, self._size, self._shown = "\x1b[0m\x1b[2J", size, [()] * height
        for index in range(height):
            if (row := rows[index] if index < len(rows) else ()) != self._shown[index]:
                text += f"\x1b[{index + 1}H\x1b[0m\x1b[2K{_encoded(row, columns)}"
                self._shown[index] = row
        place = f"\x1b[{cursor[0] + 1};{cursor[1] + 1}H\x1b[?25h" if cursor else ""
        if text or place != self._cursor:
            self._write(f"\x1b[?25l{text}\x1b[0m{place}")
            self._cursor = place

    def ring(self) -> None:
        self._write("\a")

    def _write(self, text: str) -> None:
        with suppress(OSError):  # `read` reports a hang-up
            self._output.write(text.encode(errors="replace"))
            self._output.flush()

    def _close_files(self) -> None:
        for file in (self._input, self._output):
            with suppress(OSError):
                file.close()

    def _raw_modes(self) -> list[Any]:
        modes = termios.tcgetattr(self._output)
        modes[0] &= ~(termios.ICRNL | termios.INLCR | termios.IGNCR | termios.IXON | termios.ISTRIP)
        modes[3] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN)
        if self._takes_input:
            modes[3] &= ~termios.ISIG
        keys = modes[6]
        keys[termios.VMIN], keys[termios.VTIME] = 1, 0
        keys[termios.VSUSP] = os.fpathconf(self._output.fileno(), "PC_VDISABLE")
        return modes


def _encoded(row: Row, columns: int) -> str:
    text, style = "", Style()
    for column, cell in enumerate(row[:columns]):
        if cell.style != style:
            style = cell.style
            codes = [0, *(_SGR[flag] for flag in style.flags)]
            codes += [*_colour(style.foreground, 30), *_colour(style.background, 40)]
            text += f"\x1b[{';'.join(map(str, codes))}m"
        is_cut = column == columns - 1 and len(row) > columns and not row[columns].text
        text += " " if is_cut or _CONTROL.search(cell.text) else cell.text
        if not cell.text.isascii() or not cell.text:  # terminals differ on widths
            text += f"\x1b[{column + 2}G"
    return text


def _colour(colour: Colour, base: int) -> tuple[int, ...]:
    if colour is None:
        return ()
    if isinstance(colour, tuple):
        return base + 8, 2, *colour
    if colour < 16:
        return (base + colour if colour < 8 else base + 60 + colour - 8,)
    return base + 8, 5, colour
