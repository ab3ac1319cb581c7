"""`expect.poll`: assertions on what a function returns."""

from __future__ import annotations

import textwrap
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from twinstrument.testing._secrets import secrets
from twinstrument.testing._steps import defaults, driver, report
from twinstrument.testing._steps.driver import Driver, checked_timeout
from twinstrument.testing._steps.wait_log import WaitLog

__tracebackhide__ = True

_LOOK_AGAIN_SECONDS = 0.01  # a file or a database may change without a frame

Timeout = float | None


class Poll:
    """Calls the function again after each frame. A call that raises passes nothing."""

    def __init__(
        self, read: Callable[[], object], timeout: Timeout, message: str | None = None
    ) -> None:
        if not callable(read):
            raise TypeError("expect.poll() takes a function, such as `path.exists`, not its result")
        self._read, self._timeout, self._message = read, timeout, message

    def to_be(self, expected: object, *, timeout: Timeout = None) -> None:
        """Compare with `==`."""
        self._hold(f"to_be({expected!r})", lambda value: value == expected, timeout)

    def not_to_be(self, expected: object, *, timeout: Timeout = None) -> None:
        """Compare with `!=`."""
        self._hold(f"not_to_be({expected!r})", lambda value: value != expected, timeout)

    def to_contain(self, member: object, *, timeout: Timeout = None) -> None:
        """Test with `in`."""
        self._hold(f"to_contain({member!r})", lambda value: member in value, timeout)

    def not_to_contain(self, member: object, *, timeout: Timeout = None) -> None:
        """Test with `not in`."""
        self._hold(f"not_to_contain({member!r})", lambda value: member not in value, timeout)

    def to_be_truthy(self, *, timeout: Timeout = None) -> None:
        """Test with `bool`."""
        self._hold("to_be_truthy()", bool, timeout)

    def not_to_be_truthy(self, *, timeout: Timeout = None) -> None:
        """Test with `not`."""
        self._hold("not_to_be_truthy()", lambda value: not value, timeout)

    def _hold(self, matcher: str, holds: Callable[[Any], object], timeout: Timeout) -> None:
        label, drivers = f"expect.poll(…).{matcher}", driver.open_drivers()
        with ExitStack() as traced:
            for each in drivers:
                if each.tracer:
                    traced.enter_context(each.tracer.polling(label))
            self._wait(label, drivers, holds, timeout, is_evidence=_is_evidence(matcher))

    def _wait(
        self,
        label: str,
        drivers: list[Driver],
        holds: Callable[[Any], object],
        timeout: Timeout,
        *,
        is_evidence: bool,
    ) -> None:
        """What held from the start may be about to change, so it waits for the apps to settle."""
        choices = [timeout, self._timeout, *(each.timeout for each in drivers[-1:])]
        timeout = checked_timeout(next((t for t in choices if t is not None), defaults.timeout))
        deadline, has_changed = time.monotonic() + timeout / 1000, False
        hidden_in = (drivers[-1].secrets if drivers else secrets.of_this_test()).hidden_in
        log = WaitLog(_frame_count(drivers))
        while True:
            cause, is_last = None, time.monotonic() >= deadline
            busy = [reason for each in drivers if (reason := _why_busy(each, label))]
            try:
                is_true = holds(value := self._read())
                seen = f"it returned {hidden_in(repr(value))}"
            except Exception as error:
                is_true, cause, seen = False, error, f"it raised {type(error).__name__}"
            if is_true and (has_changed or not busy):
                return
            log.add("; ".join([*busy[:1], seen]), is_idle=False)
            if is_last:
                if is_true and is_evidence:
                    return
                seen += f", but {busy[0]}" if is_true else ""
                text = f"{hidden_in(self._message)}\n" if self._message else ""
                text += f"{label} timed out after {timeout:g} ms: {seen}"
                waited = textwrap.indent(log.text(_frame_count(drivers)), "  ")
                text += f"\n\nWhile waiting:\n{waited}"
                raise AssertionError(_with_screens(text, drivers)) from cause
            has_changed |= not is_true
            with driver.any_frame:
                driver.any_frame.wait(_LOOK_AGAIN_SECONDS)


def _is_evidence(matcher: str) -> bool:
    """What a busy app has already done can be found. That it will not do something cannot."""
    return matcher.startswith(("to_contain", "to_be_truthy", "to_be(True)"))


def _why_busy(app: Driver, label: str) -> str | None:
    """Raises AssertionError if the app has crashed."""
    if app.session.closed:
        return None
    with app.step("", label, None) as step:
        is_done = step.until(step.is_settled) or app.answered_input is app.session.last_input
        return None if is_done or not app.has_had_input else app.settling.reason


def _with_screens(headline: str, drivers: list[Driver]) -> str:
    text = headline
    for each in drivers:
        if not each.session.closed:
            text += f"\n\nScreen of {each.name}:\n{report.framed(each.session, each.secrets)}"
    for known in {secrets.of_this_test(), *(each.secrets for each in drivers)}:
        text = known.hidden_in_report(text)
    return text


def _frame_count(drivers: list[Driver]) -> int:
    return sum(each.session.frame_count for each in drivers)
