"""The one audit hook that we add. Python calls it for every event, so it only looks a name up."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from twinstrument.channel import detaching

Listener = Callable[[tuple[Any, ...]], object]

_listeners: dict[str, Listener] = {}


def listen(event: str, listener: Listener) -> None:
    """Call `listener` with the arguments of each such event. The event's frame is two above it."""
    _add_hook()
    _listeners[event] = listener


def ignore(event: str) -> None:
    del _listeners[event]


@cache
def _add_hook() -> None:
    sys.addaudithook(detaching.revocable(_dispatch))


def _dispatch(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _listeners:
        _listeners[event](arguments)
