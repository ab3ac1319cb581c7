"""Make pytest's report of a failure end at the test's own line, and hold no secret."""

from __future__ import annotations

from types import TracebackType
from typing import Any

from twinstrument.testing import _current
from twinstrument.testing._live import live
from twinstrument.testing._live.console import NoTerminal
from twinstrument.testing._secrets.secrets import Secrets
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
        self._is_step = is_explained and isinstance(error, AssertionError)
        # `__tracebackhide__` cannot do this: contextlib lacks it, and pdb looks only in locals.
        if is_explained and cuts_frames:
            while len(modules) > 1 and (_is_ours(modules[-1]) or modules[-1] == "contextlib"):
                modules.pop()
            entries[len(modules) - 1].tb_next = None
            self._is_outside_the_test = modules[-1].startswith(("_pytest.", "pluggy."))

    def tidy(self, report: Any, call: Any) -> None:
        if self._is_outside_the_test:  # as a crash that is noticed when the test has returned
            report.longrepr = call.excinfo.getrepr(style="value")
        for known in {_current.test.shared(Secrets), *(each.secrets for each in open_drivers())}:
            if known:
                _hide_secrets(report, known, is_step=self._is_step)

    def offer_apps(self) -> None:
        """Pause on the app whose step failed, or else on each that still runs, newest first."""
        drivers = open_drivers()[::-1]
        for driver in [each for each in drivers if each.last_failure is self._error] or drivers:
            live.after_failure(driver, self._error)


def _hide_secrets(report: Any, secrets: Secrets, *, is_step: bool) -> None:
    """pytest prints the test's source, its arguments and locals, and what an `assert` compared."""
    hidden_in, in_code = secrets.hidden_in, secrets.hidden_in_report
    report.sections = [(title, hidden_in(text)) for title, text in report.sections]
    if isinstance(report.longrepr, str):
        report.longrepr = hidden_in(report.longrepr)
    chain = getattr(report.longrepr, "chain", [])
    for link, (traceback, crash, _) in enumerate(chain, 1):
        in_message = str if is_step and link == len(chain) else hidden_in
        if crash is not None:
            crash.message = in_message(crash.message)
        for entry in traceback.reprentries:
            lines = list(entry.lines)
            is_long = entry.style in ("long", "short", "no")
            count = next((n for n, line in enumerate(lines) if line[:2] == "E "), len(lines))
            code, message = (lines[:count], lines[count:]) if is_long else ([], lines)
            if entry.style == "native":  # its lines end in line breaks, and mix both
                entry.lines = [in_message(in_code(line)) for line in lines]
                continue
            entry.lines = in_code("\n".join(code)).splitlines()
            entry.lines += in_message("\n".join(message)).splitlines()
            if arguments := entry.reprfuncargs:
                arguments.args = [(name, hidden_in(str(value))) for name, value in arguments.args]
            if variables := entry.reprlocals:
                pairs = (line.partition(" = ") for line in variables.lines)
                variables.lines = [name + is_ + hidden_in(value) for name, is_, value in pairs]


def _is_ours(module: str) -> bool:
    return module.startswith("twinstrument.testing.")
