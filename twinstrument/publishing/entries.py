"""A node on the screen, as the pieces of JSON that make it up.

These are plain tuples, and the row numbers are kept apart from the text around them, because a
scroll makes a new entry for every node.
"""

from __future__ import annotations

from twinstrument.publishing.fields import Fields
from twinstrument.recognizers.tree import Node

Shape = tuple[str, str, str]  # `geometry`: before, between and after its two row numbers
Entry = tuple[str, str | None, Fields, Node, int, int, Shape]
"""Id and parent's id as JSON strings, fields, source, intended row, visible row, shape."""

_AFTER_ROW = ',"column":%d,"width":%d,"height":%d}'
_FRAME_SIZE = len('{"id":,"parentId":,,"geometry":},') + 2 * len("-123456789")


def geometry_text(entry: Entry) -> str:
    before, between, after = entry[6]
    return f"{before}{entry[4]}{between}{entry[5]}{after}" if between else before


def entry_text(entry: Entry) -> str:
    identifier, parent, fields = entry[:3]
    lineage = "" if parent is None else f'"parentId":{parent},'
    return f'{{"id":{identifier},{lineage}{fields.text},"geometry":{geometry_text(entry)}}}'


def entry_size(entry: Entry) -> int:
    """Return a bound that holds on any row."""
    identifier, parent, fields, _, _, _, (before, between, after) = entry
    shape = len(before) + len(between) + len(after)
    return _FRAME_SIZE + len(identifier) + len(parent or "") + len(fields.text) + shape


def moved(entries: list[Entry], rows: int) -> list[Entry]:
    return [
        (identifier, parent, fields, node, row + rows, visible_row + rows, shape)
        for identifier, parent, fields, node, row, visible_row, shape in entries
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
