"""Follow an app's own `mouse_event` or `keypress` by reading it, since we may not run it.

The method's source is evaluated for one event, up to the first call that passes the event on.
Plain attributes are read and nothing is called. A condition that cannot be decided is followed
both ways, and a comparison with `col` or `row` divides the widget's area.

What this cannot prove is that a call made on the way leaves the layout alone.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from twinstrument.ir import EVERYWHERE, Rect
from twinstrument.probes.urwid.methods import Method
from twinstrument.probes.urwid.overrides.statements import run
from twinstrument.probes.urwid.overrides.trial import (
    UNKNOWN,
    Call,
    Coordinate,
    Divided,
    Forwarded,
    Trial,
    Unreadable,
)
from twinstrument.probes.urwid.views import View

_MOST_TRIALS = 64
_MOST_AREAS = 32


def follow_press(view: View, method: Method) -> list[tuple[Rect, Call | None]]:
    """Return the areas from which a left press is passed on. None: it may or may not be."""
    event = (view.size, "mouse press", 1, Coordinate("column"), Coordinate("row"), UNKNOWN)
    found: list[tuple[Rect, Call | None]] = []
    pending = [EVERYWHERE]
    for _ in range(_MOST_AREAS):
        if not pending:
            break
        area = pending.pop()
        try:
            calls = _outcomes(view, method, "mouse_event", event, area, watched=True)
        except Divided as division:
            pending += division.areas
            continue
        if calls is None or len(calls) > 1:
            found.append((area, None))
        elif calls[0] is not None:
            found.append((area, calls[0]))
    return found + [(area, None) for area in pending]


def follow_key(
    view: View, method: Method, key: str | None, *, watched: bool = False
) -> list[Call | None] | None:
    """Return each thing that may become of a key (None: it is kept), or None if we cannot tell."""
    event = (view.size, UNKNOWN if key is None else key)
    return _outcomes(view, method, "keypress", event, EVERYWHERE, watched)


def _outcomes(
    view: View, method: Method, name: str, event: tuple[Any, ...], area: Rect, watched: bool
) -> list[Call | None] | None:
    assert method.function is not None
    outcomes: list[Call | None] = []
    pending: list[list[bool]] = [[]]
    for _ in range(_MOST_TRIALS):
        guesses = pending.pop()
        given = len(guesses)
        trial = Trial(name, area, guesses, run)
        outcome = None
        try:
            run(trial, method.function, [view.widget, *event], {})
        except Forwarded as forwarded:
            outcome = forwarded.call
        except Unreadable:
            return None
        finally:
            if watched:
                view.watches += [(_is_unchanged, seen, True) for seen in trial.observed]
        if not any(_is_same(outcome, other) for other in outcomes):
            outcomes.append(outcome)
        pending += [[*guesses[:index], False] for index in range(given, len(guesses))]
        if not pending:
            return outcomes
    return None


def _is_same(one: Call | None, other: Call | None) -> bool:
    if one is None or other is None:
        return one is other
    return one.widget is other.widget and one[1:] == other[1:]


def _is_unchanged(observation: tuple[Callable[[], object], object]) -> bool:
    read, seen = observation
    now = read()
    return now is seen or (type(now) is type(seen) is int and now == seen)
