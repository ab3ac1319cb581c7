"""The empty trees that a driver needs while the app is outside a framework's loop.

Termwright's driver waits for a first revision, and for a new one after each resize. No hook runs
then, and a handler for SIGWINCH would be the app's to see, so the socket's thread looks instead.
"""

from __future__ import annotations

import os
import sys
import threading
import traceback
from types import FrameType

from twinstrument.model.ir import Frame
from twinstrument.probes import outlet
from twinstrument.probes.outlet import Writer

INTERVAL_MS = 100
_LOOKS = 3  # at an app that has not moved, before it counts as waiting
_STANDARD_STREAMS = (1, 2, 0)


class Outside:
    def __init__(self, framework: str) -> None:
        self._framework = framework
        self._place: object = None
        self._looks = 0

    def due(self, last: Frame | None) -> tuple[Frame, Writer] | None:
        """Return an empty frame, if the driver has none of the terminal's size."""
        try:
            fileno = next(filter(outlet.is_our_terminal, _STANDARD_STREAMS))
            columns, rows = os.get_terminal_size(fileno)
        except (OSError, StopIteration):
            return None
        if last is not None and (last.columns, last.rows) == (columns, rows):
            self._place = None
            return None
        if not self._is_waiting():
            return None
        return Frame(self._framework, columns, rows, focus=()), Writer(None, fileno)

    def _is_waiting(self) -> bool:
        """One that still runs may be about to draw, or be halfway through an escape sequence."""
        innermost = sys._current_frames().get(threading.main_thread().ident or 0)
        calls = [call for call, _ in traceback.walk_stack(innermost)] if innermost else []
        place = [(id(call.f_code), call.f_lasti) for call in calls]
        self._looks = self._looks + 1 if place == self._place else 1
        self._place = place
        return self._looks >= _LOOKS and not any(map(_is_ours, calls))


def _is_ours(call: FrameType) -> bool:
    """It is we who hold the app up while its framework is built or imported."""
    return str(call.f_globals.get("__name__")).startswith("twinstrument.loader.")
