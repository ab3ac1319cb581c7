"""Attach the apps' logs and traces to pytest's report of a test."""

from __future__ import annotations

from collections.abc import Sequence

import pytest

from twinstrument.testing._steps.failure import failure_of
from twinstrument.testing._steps.report import LOGS, last_logs
from twinstrument.testing._trace.traced_test import TracedTest
from twinstrument.testing.app import App


def add_logs(apps: Sequence[App], report: pytest.TestReport, call: pytest.CallInfo[None]) -> None:
    """Add each app's last log records to a failed report, unless a step's failure has them."""
    failure = failure_of(call.excinfo.value if call.excinfo else None)
    if failure and failure.has_section(LOGS):
        return
    for driver in (app._driver for app in apps):
        with driver.session.lock:
            driver.session.drain()
            if text := driver.secrets.hidden_in(last_logs(driver.session)):
                report.sections.append((f"Captured log of {driver.name}", text))


def add_traces(traced: TracedTest, report: pytest.TestReport, call: pytest.CallInfo[None]) -> None:
    """Tell the traces how a phase ended, name them in its report, and write them at the end."""
    is_xfail = report.skipped and hasattr(report, "wasxfail")
    if report.when == "call" or not report.passed:
        error = call.excinfo.value if call.excinfo and (report.failed or is_xfail) else None
        if report.failed and error is None:  # as a strict xfail that has passed
            error = AssertionError(str(report.longrepr))
        traced.conclude(call.when, "xfailed" if is_xfail else report.outcome, error)
    lines = [f"Trace: {file}" for file in traced.files]
    if report.when == "teardown":  # any fixture's teardown may fail the test, so this is last
        try:
            traced.write()
        except OSError as error:
            lines = [f"The trace could not be written: {error}. Check --terminal-output."]
            report.outcome, report.longrepr = "failed", report.longrepr or lines[0]
    if report.failed and hasattr(report.longrepr, "addsection"):
        report.longrepr.addsection("terminal trace", "\n".join(lines))  # type: ignore[union-attr]
    elif report.failed:
        report.sections.append(("terminal trace", "\n".join(lines)))
