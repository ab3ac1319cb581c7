"""See the records that the app's loggers accept, with no handler of ours and no level changed."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any

from twinstrument.channel import detaching

Observer = Callable[[logging.LogRecord], object]

_observers: dict[str, Observer] = {}
_this_thread = threading.local()


def observe(name: str, observer: Observer) -> None:
    """An observer replaces an earlier one of its name. What it raises is dropped."""
    _observers[name] = observer
    _install()


@cache
def _install() -> None:
    # `filter` has returned by the time the handlers run. A frame of ours below them would mislead
    # those that walk the stack for the caller, as loguru's bridge does.
    accepts = logging.Logger.filter

    @wraps(accepts)
    def observed_filter(logger: logging.Logger, record: logging.LogRecord) -> Any:
        verdict = accepts(logger, record)
        if verdict and not getattr(_this_thread, "is_observing", False):
            _tell(verdict if isinstance(verdict, logging.LogRecord) else record)
        return verdict

    detaching.replace(logging.Logger, "filter", observed_filter)


def _tell(record: logging.LogRecord) -> None:
    _this_thread.is_observing = True  # formatting an argument may log
    try:
        for observer in list(_observers.values()):
            with suppress(Exception):
                observer(record)
    finally:
        _this_thread.is_observing = False
