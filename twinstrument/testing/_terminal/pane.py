"""Read a command's output from the pane of a multiplexer, which draws on the alternate screen."""

from __future__ import annotations

from unicodedata import combining, east_asian_width

from twinstrument.testing._terminal.transcript import Transcript

_BORDER = "│"


class Pane:
    """The pane as it stood when a command was entered.

    tmux skips what would scroll out of sight. So an output is known only while the command's own
    line is on the screen, below the lines that were above it before.
    """

    def __init__(self, transcript: Transcript, status: str) -> None:
        self._transcript, self._status = transcript, status.split()
        *self._above, self._echo = transcript.covering_lines()

    @classmethod
    def of(cls, transcript: Transcript) -> Pane | None:
        """Return None if the window is split, or the cursor is not at the end of its text."""
        count = len(transcript.covering_lines())
        line, *below = transcript.shown_from(None).split("\n")[count - 1 :] or [""]
        if _BORDER in line or any(map(str.strip, below[:-1])):
            return None
        return cls(transcript, "".join(below[-1:]))

    def printed(self) -> str | None:
        """Return the text from the line after the command's to the cursor, if that is known."""
        lines = self._transcript.covering_lines()
        for kept in range(min(len(self._above), len(lines) - 1), -1, -1):
            above = self._above[len(self._above) - kept :]
            # The first line may have wrapped, and lost its start.
            is_same = not above or (above[0].endswith(lines[0]) and above[1:] == lines[1:kept])
            if is_same and lines[kept].startswith(self._echo):
                after = lines[kept + 1 :]
                return None if any(map(self._may_go_on, after[:-1])) else "\n".join(after)
        return None

    @property
    def is_redrawn_in_place(self) -> bool:
        """Whether the pane has a full-screen app, by a first line that has not scrolled away."""
        return self._transcript.covering_lines()[0] == [*self._above, None][0]

    def news(self, text: str) -> str:
        """Return what was drawn, less the status line, and the old lines if all was redrawn."""
        lines = text.split("\n")
        old = {*self._above, self._echo} if self._echo in map(str.rstrip, lines) else ()
        return "\n".join(each for each in lines if not (each in old or self._is_status(each)))

    def _is_status(self, line: str) -> bool:
        words = line.split()
        return bool(words and self._status) and (
            (words[0], words[-1]) == (self._status[0], self._status[-1])
        )

    def _may_go_on(self, line: str) -> bool:
        """A multiplexer may draw a wrapped line as two, so a full row may be either."""
        width = sum(1 + (east_asian_width(each) in "WF") for each in line if not combining(each))
        return width > 0 and width % self._transcript.columns == 0
