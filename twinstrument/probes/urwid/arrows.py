"""Where the arrow keys are sure to take the focus, by the rules of urwid's own containers.

No key is dispatched. Up and Down keep a preferred column, which decides where the focus lands in a
Columns. That is followed as a range, so a key may have several possible results. A way counts only
if it ends in one, and if every key on it is used up: a spare one would go on to the app.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from math import inf, isinf
from typing import Any, NamedTuple

from twinstrument.model.ir import Rect, Slot
from twinstrument.probes.urwid import handlers, keys, methods, recipes
from twinstrument.probes.urwid.handlers import handler
from twinstrument.probes.urwid.members import Member, row_count
from twinstrument.probes.urwid.methods import fields, is_selectable
from twinstrument.probes.urwid.objects import view_of
from twinstrument.probes.urwid.views import View

MOST_STEPS = 256  # keys tried in one frame, which reach about 60 controls

Way = tuple[Member, ...]  # from the root down to a widget
Span = tuple[float, float]  # the least and the most that the preferred column may be

_NAMES = {"down": "ArrowDown", "up": "ArrowUp", "right": "ArrowRight", "left": "ArrowLeft"}
_VERTICAL, _BACKWARD = ("up", "down"), ("up", "left")
_IGNORING_ARROWS = ("Button", "CheckBox", "SelectableIcon")
_PLACE = "move_cursor_to_coords"
_ANYWHERE: Span = (-inf, inf)
_EDGES: dict[str, Span] = {"left": (-inf, -inf), "right": (inf, inf)}


class _Unproven(Exception):
    """The key may do something else."""


class _Focus(NamedTuple):
    way: Way
    column: Span


def ways_from(start: Way, cursor: int | None) -> Iterator[tuple[Way, tuple[str, ...]]]:
    """Yield each widget that can be reached, with the keys, nearest first."""
    first = _Focus(start, _kept_column(start, cursor))
    waiting = deque([([first], tuple[str, ...](), frozenset(start))])
    seen, steps = {frozenset([start])}, 0
    while waiting:
        possible, pressed, touched = waiting.popleft()
        for key, name in _NAMES.items():
            if (steps := steps + len(possible)) > MOST_STEPS:
                return
            try:
                results = {new for old in possible for new in _Move(key, touched).leave(old)}
            except (_Unproven, keys.Unpainted, keys.Untraceable):
                continue
            if (ways := frozenset(result.way for result in results)) in seen:
                continue
            seen.add(ways)
            waiting.append((list(results), (*pressed, name), touched.union(*ways)))
            if len(ways) == 1:
                yield next(iter(ways)), (*pressed, name)


class _Move:
    """One key. `touched` holds the widgets whose state the keys before it may have changed."""

    def __init__(self, key: str, touched: frozenset[Member]) -> None:
        self._key, self._touched = key, touched
        self._is_vertical, self._is_backward = key in _VERTICAL, key in _BACKWARD

    def leave(self, focus: _Focus) -> list[_Focus]:
        key, way = self._key, focus.way
        *above, leaf = views = [view_of(member.box) for member in way]
        *outer, own = found = [handler(view, "keypress", key) for view in views]
        _require(own.stock in _IGNORING_ARROWS or self._leaves_edit(leaf, own.stock))
        _require(self._is_arrow(leaf) and all(each.stock in handlers.CONTAINERS for each in outer))
        for depth in reversed(range(len(above))):
            _require(found[depth + 1].is_returned)
            view, stock = above[depth], outer[depth].stock
            if stock in handlers.WRAPPERS:
                continue
            _require(self._is_arrow(view) and view.renderer is not None)
            if self._is_vertical == (stock == "Columns"):
                continue
            if (member := self._neighbour(view, way[depth + 1], stock)) is not None:
                column = focus.column if _tells_column(views[depth + 1 :]) else _ANYWHERE
                return self._enter(
                    (*way[: depth + 1], member), column if self._is_vertical else None
                )
        raise _Unproven

    def _is_arrow(self, view: View) -> bool:
        return bool(view.widget._command_map[self._key] == f"cursor {self._key}")

    def _leaves_edit(self, view: View, stock: str | None) -> bool:
        if stock not in recipes.EDITS:
            return False
        return recipes.is_on_one_row(view) if self._is_vertical else not view.widget._edit_text

    def _neighbour(self, view: View, current: Member, stock: str | None) -> Member | None:
        """Return the member that gets the focus, or None if the key is given back."""
        is_list = stock in handlers.LISTS
        members = [m for m in view.members if m.slot is Slot.ROW] if is_list else _contents(view)
        _require(current in members)
        index = members.index(current)
        onward = reversed(members[:index]) if self._is_backward else members[index + 1 :]
        found = next((member for member in onward if is_selectable(member.box.widget)), None)
        if is_list:  # past what it shows it scrolls, by rules that differ between releases
            is_plain = methods.resolve(view.widget, "change_focus").stock and row_count(view.widget)
            _require(is_plain and found and _is_whole(found) and _is_whole(current))
        return found

    def _enter(self, way: Way, column: Span | None, *, must_accept: bool = False) -> list[_Focus]:
        """With a column, the container moves a cursor in. Without, each keeps the focus it had.

        `must_accept`: if the widget refuses the cursor, the focus goes to some other one.
        """
        member = way[-1]
        view = view_of(member.box)
        _require(member.keys_end_at is None and view.width and view.height)
        if column is not None and methods.class_attribute(type(view.widget), _PLACE) is None:
            column = None
        if column is None:
            _require(member not in self._touched)
        else:
            column = _clamped(column, _left_of(way), view.width)
            _require(methods.resolve(view.widget, _PLACE).stock)

        stock = handler(view, "keypress", self._key).stock
        onward = keys.onward(view) if view.members else []
        if not onward or not is_selectable(onward[-1].box.widget):
            _require(stock not in handlers.CONTAINERS - {methods.DELEGATE})
            _require(column is None or not must_accept or not view.members)
            if column is None:
                return [_Focus(way, _kept_column(way, None))]
            return [_Focus(way, column if _keeps_column(view) else _ANYWHERE)]
        _require(stock in handlers.CONTAINERS and len(onward) == 1 and view.renderer is not None)
        if column is not None and stock in ("Columns", "Pile"):
            onward, must_accept = self._chosen(way, column, stock), True
        _require(onward and (column is None or all(map(_is_whole, onward))))
        return [
            focus
            for inner in onward
            for focus in self._enter((*way, inner), column, must_accept=must_accept)
        ]

    def _chosen(self, way: Way, column: Span, stock: str) -> list[Member]:
        """Return the members into which `move_cursor_to_coords` may go."""
        members = [m for m in _contents(view_of(way[-1].box)) if is_selectable(m.box.widget)]
        if stock == "Pile":
            return members[-1:] if self._is_backward else members[:1]
        least, most = (edge - _left_of(way) for edge in column)
        # From a gap it goes to either side.
        first = max((n for n, m in enumerate(members) if m.column <= least), default=0)
        ends = (n for n, m in enumerate(members) if most < m.column + m.box.width)
        return members[first : min(ends, default=len(members)) + 1]


def _require(condition: object) -> None:
    if not condition:
        raise _Unproven


def _contents(view: View) -> list[Member]:
    """Releases differ on whether the focus goes to a member for which there was no room."""
    _require(len(view.members) == len(view.widget._contents))
    return list(view.members)


def _is_whole(member: Member) -> bool:
    area = Rect(member.row, member.column, member.box.width, member.box.height)
    return member.clip is None or area.cut(member.clip) == area


def _left_of(way: Way) -> int:
    return sum(member.column for member in way)


def _clamped(column: Span, left: int, width: int) -> Span:
    least, most = (x if isinf(x) else min(max(x, left), left + width - 1) for x in column)
    return least, most


def _tells_column(views: list[View]) -> bool:
    return all(methods.resolve(view.widget, "get_pref_col").stock for view in views)


def _stock_face(view: View) -> Any:
    """Return the Columns in which a Button or CheckBox keeps its preferred column."""
    face = fields(view.widget).get("_wrapped_widget")
    is_stock = methods.kind_of(type(view.widget)).stock and not view.members
    return face if is_stock and "urwid.Columns" in methods.kind_of(type(face)).ancestry else None


def _keeps_column(view: View) -> bool:
    return "urwid.Edit" in methods.kind_of(type(view.widget)).ancestry or bool(_stock_face(view))


def _kept_column(way: Way, cursor: int | None) -> Span:
    """Return the preferred column of a widget into which no key has moved a cursor."""
    view, left = view_of(way[-1].box), _left_of(way)
    ancestry = methods.kind_of(type(view.widget)).ancestry
    usual = (left, left + view.width - 1)
    if "urwid.Edit" in ancestry:
        column, width = view.widget.pref_col_maxcol
        column = column if width == view.width else None
        usual = usual if cursor is None else (cursor, cursor)
    elif (face := _stock_face(view)) is not None:
        column = face.pref_col
        if "urwid.CheckBox" in ancestry:  # the middle of its box
            usual = (left, left + 3)
        elif "urwid.Button" in ancestry:  # the middle of its label
            usual = (left + view.width // 2,) * 2
    else:
        return _ANYWHERE
    if column is None:
        return usual
    return (left + column,) * 2 if type(column) is int else _EDGES.get(column, _ANYWHERE)
