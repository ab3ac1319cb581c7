"""One way through a method, and the values that occur on it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType
from typing import Any, Literal, NamedTuple

from twinstrument.ir import Rect
from twinstrument.probes.urwid.methods import Method

UNKNOWN: Any = object()


@dataclass(frozen=True)
class Coordinate:
    """The event's `col` or `row`, plus a constant."""

    axis: Literal["row", "column"]
    offset: int = 0


@dataclass(frozen=True)
class Super:
    instance: Any
    after: type


@dataclass(frozen=True)
class Bound:
    instance: Any
    attribute: Any  # what the class has under that name


class Call(NamedTuple):
    """The passing on of an event, to another widget or to a base class of the same one."""

    widget: Any
    method: Method
    size: Any
    row: int = 0  # where the callee's origin is
    column: int = 0
    key: str | None = None


class Forwarded(Exception):
    def __init__(self, call: Call) -> None:
        self.call = call


class Divided(Exception):
    """The way depends on where in the area the press is."""

    def __init__(self, *areas: Rect) -> None:
        self.areas = areas


class Unreadable(Exception):
    """The method does something that we do not follow."""


class Trial:
    def __init__(
        self,
        name: str,
        area: Rect,
        guesses: list[bool],
        run: Callable[[Trial, FunctionType, list[Any], dict[str, Any]], Any],
    ) -> None:
        self.name = name  # of the method that passes the event on
        self.area = area
        self.run = run
        self.depth = 0
        self.observed: list[tuple[Callable[[], object], object]] = []
        self.assigned: dict[tuple[int, str], Any] = {}  # attributes that the method has set
        self._guesses = guesses
        self._used = 0

    def guess(self) -> bool:
        """Decide an unknown condition: as told for this trial, and True beyond that."""
        if self._used == len(self._guesses):
            self._guesses.append(True)
        self._used += 1
        return self._guesses[self._used - 1]

    def observe(self, read: Callable[[], Any]) -> Any:
        """Read the app's state, remembering that the outcome holds only while that stays."""
        value = read()
        self.observed.append((read, value))
        return value

    def is_below(self, coordinate: Coordinate, limit: int) -> bool:
        limit -= coordinate.offset
        row, column, width, height = self.area
        first, span = (row, height) if coordinate.axis == "row" else (column, width)
        if not first < limit < first + span:
            return limit > first
        before, after = limit - first, first + span - limit
        if coordinate.axis == "row":
            raise Divided(Rect(row, column, width, before), Rect(limit, column, width, after))
        raise Divided(Rect(row, column, before, height), Rect(row, limit, after, height))
