"""`expect.poll`: assertions on what a function returns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

from twinstrument.testing import _current
from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._secrets.secrets import Secrets
from twinstrument.testing._session.settling.claims import Claim
from twinstrument.testing._session.settling.descriptions import listing
from twinstrument.testing._steps import driver, report
from twinstrument.testing._steps.driver import Driver, checked_timeout
from twinstrument.testing._steps.failure import Failure, Section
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

    def to_be(self, expected: object, *, timeout: Timeout = None, force: bool = False) -> None:
        """Compare with `==`."""
        self._hold(
            f"to_be({expected!r})",
            lambda value: value == expected,
            timeout,
            force,
            is_evidence=expected is True,
        )

    def not_to_be(self, expected: object, *, timeout: Timeout = None, force: bool = False) -> None:
        """Compare with `!=`."""
        self._hold(f"not_to_be({expected!r})", lambda value: value != expected, timeout, force)

    def to_contain(self, member: object, *, timeout: Timeout = None, force: bool = False) -> None:
        """Test with `in`."""
        self._hold(
            f"to_contain({member!r})",
            lambda value: member in value,
            timeout,
            force,
            is_evidence=True,
        )

    def not_to_contain(
        self, member: object, *, timeout: Timeout = None, force: bool = False
    ) -> None:
        """Test with `not in`."""
        self._hold(f"not_to_contain({member!r})", lambda value: member not in value, timeout, force)

    def to_be_truthy(self, *, timeout: Timeout = None, force: bool = False) -> None:
        """Test with `bool`."""
        self._hold("to_be_truthy()", bool, timeout, force, is_evidence=True)

    def not_to_be_truthy(self, *, timeout: Timeout = None, force: bool = False) -> None:
        """Test with `not`."""
        self._hold("not_to_be_truthy()", lambda value: not value, timeout, force)

    def _hold(
        self,
        matcher: str,
        holds: Callable[[Any], object],
        timeout: Timeout,
        force: bool,
        *,
        is_evidence: bool = False,
    ) -> None:
        """`is_evidence`: it finds what a busy app has done, and not that it will do no more."""
        label, drivers = f"expect.poll(…).{matcher}", driver.open_drivers()
        with ExitStack() as traced:
            for each in drivers:
                for listener in each.listeners:
                    traced.enter_context(listener.around_poll(label))
            self._wait(label, drivers, holds, timeout, force, is_evidence=is_evidence)

    def _wait(
        self,
        label: str,
        drivers: list[Driver],
        holds: Callable[[Any], object],
        timeout: Timeout,
        force: bool,
        *,
        is_evidence: bool,
    ) -> None:
        """What held from the start may be about to change, so it waits for the apps."""
        choices = [timeout, self._timeout, *(each.timeout for each in drivers[-1:])]
        timeout = checked_timeout(
            next((t for t in choices if t is not None), _current.test.settings.timeout)
        )
        began, has_changed = monotonic(), False
        deadline = began + timeout / 1000
        secrets = drivers[-1].secrets if drivers else _current.test.shared(Secrets)
        log = WaitLog(_frame_count(drivers))
        while True:
            cause, is_last = None, monotonic() >= deadline
            rest_since = None if is_evidence or has_changed or force else began
            busy = [why for each in drivers if (why := _why_busy(each, label, timeout, rest_since))]
            crashes = _crashes_reported(drivers)
            try:
                is_true = holds(value := self._read())
                seen = f"it returned {secrets.hidden_in(repr(value))}"
            except Exception as error:
                if _crashes_reported(drivers) != crashes:  # no later step would tell of it again
                    raise
                is_true, cause, seen = False, error, f"it raised {type(error).__name__}"
            if is_true and (has_changed or force or not busy):
                for each in drivers:
                    each.session.last_input.has_passed_assertion = True
                return
            log.add("; ".join([*busy[:1], seen]), is_idle=False)
            if is_last:
                if is_true and is_evidence:
                    return
                seen += f", but {busy[0]}" if is_true else ""
                headline = f"{label} timed out after {timeout:g} ms: {seen}"
                waited = Section("While waiting", log.text(_frame_count(drivers)), is_ours=True)
                failure = Failure(
                    headline,
                    [*_work(drivers, label, timeout), waited, *_screens(drivers)],
                    self._message,
                )
                raise failure.error(secrets) from cause
            has_changed |= not is_true
            with driver.any_frame:
                driver.any_frame.wait(_LOOK_AGAIN_SECONDS)


def _crashes_reported(drivers: list[Driver]) -> int:
    return sum(each.state.crashes.reported for each in drivers)


def _why_busy(app: Driver, label: str, timeout: float, rest_since: float | None) -> str | None:
    """Say why the app is not ready, or has not been at rest since a time if that is given.

    Raises AssertionError if it has crashed.
    """
    if app.session.closed:
        return None
    with app.step("", label, timeout, claim=Claim.ABSENCE) as step:
        if rest_since is not None:  # the polled function may itself have waited for rest
            is_done = step.until(step.is_at_rest) or app.session.last_input.rested_at > rest_since
        else:
            is_done = step.until(step.is_ready) or app.session.last_input.is_answered
            is_done |= not app.session.has_had_input
        return None if is_done else step.verdict.reason


def _work(drivers: list[Driver], label: str, timeout: float) -> Iterator[Section]:
    for each in drivers:
        if not each.session.closed and each.session.exit_status is None:
            with each.step("", label, timeout) as step:
                if work := step.unfinished_work():
                    yield Section(f"Still at work in {each.name}", listing(work), is_ours=True)


def _screens(drivers: list[Driver]) -> list[Section]:
    return [
        Section(f"Screen of {each.name}", report.framed(each.session, each.secrets), is_state=True)
        for each in drivers
        if not each.session.closed
    ]


def _frame_count(drivers: list[Driver]) -> int:
    return sum(each.session.frame_count for each in drivers)
