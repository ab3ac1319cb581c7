"""Read a command's output from the pane of a multiplexer, which draws on the alternate screen."""

from __future__ import annotations

from typing import NamedTuple
from unicodedata import combining, east_asian_width

from twinstrument.testing._terminal.transcript import Transcript

_BORDER = "│"


class PaneText(NamedTuple):
    """The text below a command. The two differ if a full row may or may not have wrapped."""

    broken: str
    joined: str


class Pane:
    """The pane as it stood when a command was entered.

    tmux skips what would scroll out of sight. So an output is known only while the command's own
    row is on the screen, below the rows that were above it before.
    """

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._status = "".join(row.text for row in transcript.rows_from_cursor()[1:][-1:]).split()
        rows = [row.text.rstrip() for row in transcript.rows_to_cursor()]
        # After a command that fills its row, one editor leaves the next blank and another does not.
        self._has_spare_row = not rows[-1] and len(rows) > 1
        *self._above, self._echo = rows[: len(rows) - self._has_spare_row]

    @staticmethod
    def can_read(transcript: Transcript) -> bool:
        """Tell that the window is not split, and is blank from the prompt to the status line."""
        row, *below = (each.text for each in transcript.rows_from_cursor())
        return _BORDER not in row and not any(map(str.strip, below[:-1]))

    def printed(self) -> PaneText | None:
        """Return the text from the row after the command's to the cursor, if that is known."""
        rows = self._transcript.rows_to_cursor()
        if (start := self._start([row.text.rstrip() for row in rows])) is None:
            return None
        if self._has_spare_row and not "".join(row.text for row in rows[start:][:1]).strip():
            return None
        broken, joined = "", ""
        for row, following in zip(rows[start:], rows[start + 1 :], strict=False):
            # A wide character that does not fit leaves the last cell empty.
            is_full = _width(row.text + following.text[:1]) > self._transcript.columns
            may_be_padded = row.text.endswith(" ") and _width(following.text[:1]) > 1
            ended = f"{row.text.rstrip()}\n"
            broken += row.text if is_full and row.wraps and not may_be_padded else ended
            joined += row.text if is_full else ended
        last = rows[-1].text if start < len(rows) else ""
        return PaneText(broken + last, joined + last)

    @property
    def is_redrawn_in_place(self) -> bool:
        """Whether the pane has a full-screen app, by a first row that has not scrolled away."""
        return [self._transcript.rows_to_cursor()[0].text.rstrip()] == self._above[:1]

    def news(self, text: str) -> str:
        """Return what was drawn, less the status line, and the old rows if all was redrawn."""
        lines = text.split("\n")
        old = {*self._above, self._echo} if self._echo in map(str.rstrip, lines) else ()
        return "\n".join(each for each in lines if not (each in old or self._is_status(each)))

    def _start(self, rows: list[str]) -> int | None:
        """Return the row after the command's, by the least scrolling that explains the screen."""
        for kept in range(min(len(self._above), len(rows) - 1), -1, -1):
            above = self._above[len(self._above) - kept :]
            if above == rows[:kept] and rows[kept].startswith(self._echo):
                return kept + 1 if self._echo or any(above) else None
        return None

    def _is_status(self, line: str) -> bool:
        words, status = line.split(), self._status
        return bool(words and status) and (words[0], words[-1]) == (status[0], status[-1])


def _width(text: str) -> int:
    return sum(1 + (east_asian_width(each) in "WF") for each in text if not combining(each))
