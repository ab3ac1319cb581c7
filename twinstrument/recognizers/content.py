"""Text as it stands on the screen: where there is a gap in it, and how much of it was drawn."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from twinstrument.model.ir import Child, Run, Status, clipped

Cell = tuple[int, int]
Ends = tuple[Cell | None, Cell | None]
"""The cell of a text's first character, and the one after its last. None: not drawn, or unknown."""

UNKNOWN_ENDS: Ends = (None, None)


class Piece(NamedTuple):
    """A text, and what was drawn for it."""

    text: str
    runs: tuple[Run, ...] | None = None

    def through(self, child: Child) -> Piece:
        """Restate a piece of `child`'s object in the coordinates of `child`'s parent."""
        if self.runs is None or child.status is not Status.KNOWN:
            return Piece(self.text)
        rows, columns, runs = child.row, child.column, self.runs
        if rows or columns:
            runs = tuple([Run(r.row + rows, r.column + columns, r.width, r.text) for r in runs])
        return Piece(self.text, tuple(clipped(runs, child.clip)) if child.clip else runs)

    def ends(self) -> Ends:
        """A mark, such as a button's bracket, or a clipped end sets a text apart as a gap does."""
        if not self.runs:
            return UNKNOWN_ENDS
        first, last = self.runs[0], self.runs[-1]
        return (
            (first.row, first.column) if first.text[0] == self.text[0] else None,
            (last.row, last.column + last.width) if last.text[-1] == self.text[-1] else None,
        )


def joined(pieces: Sequence[Piece]) -> Piece:
    """Return one piece, with a space wherever the screen is not known to have no gap."""
    if len(pieces) == 1:
        return pieces[0]
    parts: list[str] = []
    runs: list[Run] = []
    are_known, end = True, None
    for piece in pieces:
        start, next_end = piece.ends()
        if parts and (start is None or start != end):
            parts.append(" ")
        parts.append(piece.text)
        end = next_end
        are_known &= piece.runs is not None
        runs += piece.runs or ()
    return Piece("".join(parts), tuple(runs) if are_known else None)


def drawn_part(text: str, runs: Iterable[Run]) -> str | None:
    """Return the runs, one on each line, or None if they show all of `text`."""
    drawn = "\n".join([run.text for run in runs])
    if text in drawn or "".join(text.split()) in "".join(drawn.split()):  # a wrap may drop a space
        return None
    return drawn
