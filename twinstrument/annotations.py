"""What an app's author declares about a widget: its meaning, never a physical fact.

Safe to ship in the app. It imports only the standard library, and without a driver `annotate`
returns at once.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # importing `typing` would cost a dormant app several milliseconds
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, TypeAlias, TypeVar

    _T = TypeVar("_T")
    _Class = TypeVar("_Class", bound=type)
    _Live: TypeAlias = _T | Callable[[], _T | None] | Callable[[Any], _T | None] | None
    _Declaration: TypeAlias = dict[str, tuple[object, str]]  # field -> value, "file:line"

__all__ = ["annotate", "semantic"]

_CLASS_ATTRIBUTE = "__twinstrument_semantic__"
_observer: Callable[[object, _Declaration], None] | None = None  # set once a probe runs


def annotate(
    widget: _T,
    *,
    key: _Live[str] = None,
    role: _Live[str] = None,
    name: _Live[str] = None,
    description: _Live[str] = None,
    test_id: _Live[str] = None,
    labelled_by: object = None,
    described_by: object = None,
    actions: _Live[Sequence[str]] = None,
    state: _Live[Mapping[str, object]] = None,
) -> _T:
    """Declare what one widget means, and return the widget.

    Each value is a constant, or a callable that takes the widget or nothing and is called for
    every frame that shows the widget. A later call adds to an earlier one, and both override
    `semantic`. A bad value never raises: it is left out, and reported to the test.

    key: keeps the node's id when the widget is rebuilt. Unique on the screen.
    role, name, description, test_id: what locators match.
    labelled_by, described_by: another widget, or a list of them.
    actions: names of Termwright's actions, such as "activate".
    state: a JSON object of the app's own facts, published as `extended`.
    """
    if _observer is not None:
        _observer(widget, _declaration(locals()))
    return widget


def semantic(
    *,
    key: _Live[str] = None,
    role: _Live[str] = None,
    name: _Live[str] = None,
    description: _Live[str] = None,
    test_id: _Live[str] = None,
    labelled_by: object = None,
    described_by: object = None,
    actions: _Live[Sequence[str]] = None,
    state: _Live[Mapping[str, object]] = None,
) -> Callable[[_Class], _Class]:
    """Decorate a widget class: `annotate` for its instances, and for those of its subclasses."""
    declaration = _declaration(locals())

    def decorate(cls: _Class) -> _Class:
        setattr(cls, _CLASS_ATTRIBUTE, vars(cls).get(_CLASS_ATTRIBUTE, {}) | declaration)
        return cls

    return decorate


def _declaration(arguments: Mapping[str, object]) -> _Declaration:
    caller = sys._getframe(2)
    place = f"{caller.f_code.co_filename.rpartition('/')[2]}:{caller.f_lineno}"
    return {
        field: (value, place)
        for field, value in arguments.items()
        if value is not None and field != "widget"
    }
