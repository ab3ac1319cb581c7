"""`expect.soft`: keep an assertion's failure for the end of the test."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import wraps
from types import FrameType, TracebackType
from typing import Any

from twinstrument.testing import _current
from twinstrument.testing._steps.failure import failure_of

__tracebackhide__ = True


class Soft:
    """Stands for an object of assertions. A bad argument still raises at once."""

    def __init__(self, assertions: object) -> None:
        self._assertions = assertions

    def __getattr__(self, name: str) -> Callable[..., Any]:
        assertion = getattr(self._assertions, name)

        @wraps(assertion)
        def softly(*arguments: object, **options: object) -> Any:
            try:
                return assertion(*arguments, **options)
            except AssertionError as error:
                if (kept := _current.test.soft_failures) is None or failure_of(error) is None:
                    raise
                kept.append(error.with_traceback(_traceback_to(sys._getframe(1))))

        return softly


def _traceback_to(frame: FrameType | None) -> TracebackType | None:
    """Return the traceback that an exception from this frame would have when the runner gets it."""
    traceback = None
    while frame is not None and not str(frame.f_globals.get("__name__")).startswith("pluggy."):
        traceback = TracebackType(traceback, frame, frame.f_lasti, frame.f_lineno)
        frame = frame.f_back
    return traceback
