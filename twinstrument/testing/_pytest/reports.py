"""Make pytest's report of a failure end at the test's own line."""

from __future__ import annotations

from types import TracebackType
from typing import Any

from twinstrument.testing._live import live
from twinstrument.testing._live.console import NoTerminal
from twinstrument.testing._steps.driver import open_drivers

# What we raise on purpose. Anything else is a fault of ours, and keeps its frames.
_EXPLAINED = (AssertionError, ValueError, TypeError, FileNotFoundError, NoTerminal)


class FailedPhase:
    """The exception that ended a phase of a test, and what its report needs from us.

    Make one before pytest reads the exception's traceback, which it shortens.
    """

    def __init__(self, error: BaseException, *, cuts_frames: bool) -> None:
        self._error, self._is_outside_the_test = error, False
        entries: list[TracebackType] = []
        entry = error.__traceback__
        while entry is not None:
            entries.append(entry)
            entry = entry.tb_next
        modules = [str(each.tb_frame.f_globals.get("__name__")) for each in entries]
        is_explained = isinstance(error, _EXPLAINED) and bool(modules) and _is_ours(modules[-1])
        # `__tracebackhide__` cannot do this: contextlib lacks it, and pdb looks only in locals.
        if is_explained and cuts_frames:
            while len(modules) > 1 and (_is_ours(modules[-1]) or modules[-1] == "contextlib"):
                modules.pop()
            entries[len(modules) - 1].tb_next = None
            self._is_outside_the_test = modules[-1].startswith(("_pytest.", "pluggy."))

    def tidy(self, report: Any, call: Any) -> None:
        if self._is_outside_the_test:  # as a crash that is noticed when the test has returned
            report.longrepr = call.excinfo.getrepr(style="value")

    def offer_apps(self) -> None:
        """Pause on the app whose step failed, or else on each that still runs, newest first."""
        drivers = open_drivers()[::-1]
        for driver in [each for each in drivers if each.last_failure is self._error] or drivers:
            live.after_failure(driver, self._error)


def _is_ours(module: str) -> bool:
    return module.startswith("twinstrument.testing.")
