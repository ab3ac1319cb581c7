"""Read the app's log records."""

from __future__ import annotations

from twinstrument.testing._protocol.logs import LogRecord
from twinstrument.testing._query.errors import Never
from twinstrument.testing._steps import report
from twinstrument.testing._steps.driver import Driver

__tracebackhide__ = True


def read(driver: Driver) -> list[LogRecord]:
    """An empty list must mean that nothing was logged, and not that nothing was heard."""
    session = driver.session
    if session.closed:
        if reason := _why_not_known(driver):
            raise AssertionError(f"app.logs failed: {reason}")
    else:
        with driver.step("", "app.logs", None) as step:
            step.fails_on_crash = False  # the logs may be what explains one
            step.until(step.require_rest)
            session.drain()
            if reason := _why_not_known(driver):
                raise Never(reason)
    with session.lock:
        # A test may assert that a token is not logged, so the records keep what was not typed.
        return session.channels.logs.records(driver.secrets.hiding_masked())


def _why_not_known(driver: Driver) -> str | None:
    session = driver.session
    if failures := session.channels.failures():
        return f"the logs are incomplete, as the session has failed: {failures[0]}"
    if session.server.hello is None:
        reasons = report.statuses(session, "uninstrumented")
        return ": ".join(["the logs are not known, as no probe has connected", *reasons[:1]])
    return None
