"""Show an app's screen in the user's terminal, and keep it up to date from a thread."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Self

from twinstrument.testing._live.console import INPUT_MODES, Console
from twinstrument.testing._session.session import Session
from twinstrument.testing._terminal.emulator import Emulator
from twinstrument.testing._terminal.screen import Cell, Row, Screen, Style

_FRAME_SECONDS = 1 / 60
_BAR = Style(flags=("inverse",))


class Mirror:
    """Set the attributes at any time. Like a multiplexer, it paints from the emulator's cells."""

    def __init__(self, session: Session, console: Console, *, sets_input_modes: bool) -> None:
        self.session = session
        self.status = ""  # shown below the app, where the terminal has a row to spare
        self.insists = False  # otherwise the status may then cover the terminal's last row
        self.page: Sequence[str] | None = None  # lines to show instead of the app
        self.extra_modes: Sequence[int] = ()  # input modes to set, besides the app's
        self.top = 0  # the app's first row in view: one that is too tall follows its cursor
        self._console, self._sets_input_modes = console, sets_input_modes
        self._painted: object = None
        self._bells = (session, session.screen().bells)
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="twinstrument-mirror", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._thread.join()

    def _run(self) -> None:
        self._paint()
        while not self._stopped.wait(_FRAME_SECONDS):
            self._paint()

    def _paint(self) -> None:
        session, console = self.session, self._console
        status, insists, page, extra = self.status, self.insists, self.page, self.extra_modes
        columns, height = size = console.size
        # Whoever holds the lock may be waiting for this thread to end.
        if not session.lock.acquire(timeout=_FRAME_SECONDS):
            return
        try:
            app = session, session.output_length, session.last_input.time
            if (state := (app, size, status, insists, page, extra)) == self._painted:
                return
            screen = session.screen(cells=True)
            modes = [mode for mode in INPUT_MODES if session.emulator.mode(mode)]
        finally:
            session.lock.release()
        self._painted = state
        if self._sets_input_modes:
            console.set_input_modes([*modes, *extra])
        if self._bells[0] is session and screen.bells > self._bells[1]:
            console.ring()
        self._bells = session, screen.bells
        if page is not None:
            rows, cursor = [_row(line, columns) for line in page[: height - 1]], None
        else:
            rows, cursor = self._view(screen, columns, height)
        if status and (insists or len(rows) < height):
            rows = (rows + [()] * height)[: height - 1]
            rows.append(tuple(Cell(cell.text, _BAR) for cell in _row(status, columns)))
        console.paint(rows, cursor)

    def _view(
        self, screen: Screen, columns: int, height: int
    ) -> tuple[list[Row], tuple[int, int] | None]:
        row, column = screen.cursor
        top = min(max(self.top, row - height + 1), row) if screen.cursor_visible else self.top
        self.top = top = max(min(top, screen.rows - height), 0)
        has_cursor = screen.cursor_visible and column < columns
        return list(screen.cells[top : top + height]), (row - top, column) if has_cursor else None


def _row(text: str, columns: int) -> Row:
    """An emulator knows how wide each character is."""
    emulator = Emulator((columns + 2, 1), lambda reply: None)
    plain = "".join(character if character.isprintable() else " " for character in text)
    emulator.feed(b"\x1b[?7l" + plain.encode())
    return emulator.screen(cells=True).cells[0][:columns]
