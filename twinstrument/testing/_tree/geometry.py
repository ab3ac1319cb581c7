"""Rectangles as the protocol gives them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from twinstrument.model.ir import Rect
from twinstrument.testing._terminal.mouse import Position
from twinstrument.testing._tree.snapshot import Json


class InViewport(NamedTuple):
    rect: Rect
    ratio: float  # of the whole rectangle's area

    @property
    def fully_inside(self) -> bool:
        return self.ratio == 1


def known_rect(observation: Json) -> Rect | None:
    return Rect(**observation["value"]) if observation["status"] == "known" else None


def area(rect: Rect) -> int:
    return rect.width * rect.height


def in_viewport(rect: Rect, columns: int, rows: int) -> InViewport:
    inside = rect.cut(Rect(0, 0, columns, rows))
    return InViewport(inside, area(inside) / area(rect) if area(rect) else 0)


def cells_of(rect: Rect) -> list[Position]:
    return [
        (row, column)
        for row in range(rect.row, rect.row + rect.height)
        for column in range(rect.column, rect.column + rect.width)
    ]


def nearest_to_centre(cells: Iterable[Position], rect: Rect) -> Position:
    """Choose as Termwright's driver does: on a tie, the upper cell, then the left one."""
    row, column = rect.row + (rect.height - 1) / 2, rect.column + (rect.width - 1) / 2
    return min(cells, key=lambda cell: ((cell[0] - row) ** 2 + (cell[1] - column) ** 2, cell))
