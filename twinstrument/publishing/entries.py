"""A node on the screen, as the pieces of JSON that make it up.

An entry outlasts a scroll. Beside each list of entries goes one of shifts: by how many rows each
has moved since it was made. So the row numbers are kept apart from the text around them.
"""

from __future__ import annotations

from dataclasses import dataclass

from twinstrument.publishing.fields import Fields
from twinstrument.recognizers.tree import SemanticNode

Shape = tuple[str, str, str]  # `geometry`: before, between and after its two row numbers

_AFTER_ROW = ',"column":%d,"width":%d,"height":%d}'
_FRAME_SIZE = len('{"id":,"parentId":,,"geometry":},') + 2 * len("-123456789")


@dataclass(slots=True, eq=False)
class Entry:
    """Snapshots share it, so never change one. It is not frozen, as that is slow to make."""

    id: str  # a JSON string, like `parent_id`
    parent_id: str | None
    fields: Fields
    node: SemanticNode
    row: int
    visible_row: int
    shape: Shape

    def geometry_text(self, shift: int) -> str:
        before, between, after = self.shape
        if not between:
            return before
        return f"{before}{self.row + shift}{between}{self.visible_row + shift}{after}"

    def text(self, shift: int) -> str:
        parent = "" if self.parent_id is None else f'"parentId":{self.parent_id},'
        geometry = self.geometry_text(shift)
        return f'{{"id":{self.id},{parent}{self.fields.text},"geometry":{geometry}}}'

    def size(self) -> int:
        """Return a bound that holds on any row."""
        before, between, after = self.shape
        ids = len(self.id) + len(self.parent_id or "")
        return _FRAME_SIZE + ids + len(self.fields.text) + len(before) + len(between) + len(after)


def shifted(entries: list[Entry], shifts: list[int]) -> list[Entry]:
    """Return entries that have their present rows."""
    return [
        Entry(e.id, e.parent_id, e.fields, e.node, e.row + by, e.visible_row + by, e.shape)
        if by
        else e
        for e, by in zip(entries, shifts, strict=True)
    ]


class Shapes:
    """Writes `geometry` fields with one provider's evidence."""

    def __init__(self, proof: str) -> None:
        self._proof = proof
        self._before = (
            f'{self._displayed("true")},"intendedRect":{{"status":"known","value":{{"row":'
        )
        self._between = f',{proof}}},"visibleRect":{{"status":"known","value":{{"row":'
        self._after = f",{proof}}}}}"

    def known(self, intended: tuple[int, int, int], visible: tuple[int, int, int]) -> Shape:
        """Each rectangle is given as its column, width and height."""
        first = _AFTER_ROW % intended
        second = first if visible is intended else _AFTER_ROW % visible
        return self._before, first + self._between, second + self._after

    def absent(self, reason: str) -> Shape:
        displayed = self._displayed("false" if reason == "not-displayed" else "true")
        absent = f'{{"status":"absent","reason":"{reason}",{self._proof}}}'
        return f'{displayed},"intendedRect":{absent},"visibleRect":{absent}}}', "", ""

    def _displayed(self, value: str) -> str:
        return f'{{"displayed":{{"status":"known","value":{value},{self._proof}}}'
