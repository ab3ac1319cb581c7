"""Attach the soft failures, and the apps' logs and traces, to pytest's report of a test."""

from __future__ import annotations

import os
from collections.abc import Sequence

import pytest

from twinstrument.testing import _current
from twinstrument.testing._pytest import stash
from twinstrument.testing._secrets.secrets import Secrets
from twinstrument.testing._steps.failure import failure_of
from twinstrument.testing._steps.report import LOGS, last_logs
from twinstrument.testing._trace import sources
from twinstrument.testing._trace.traced_test import TracedTest
from twinstrument.testing.app import App


def take_soft_failures(call: pytest.CallInfo[None]) -> list[AssertionError]:
    """Make the first soft failure end the phase, unless another error has. Return them all.

    Those of the fixtures wait for the test's body, which is to run in spite of them.
    """
    if call.when == "setup" and call.excinfo is None:
        return []
    soft, _current.test.soft_failures = _current.test.soft_failures or [], []
    if call.excinfo is None or call.excinfo.errisinstance(pytest.skip.Exception):
        call.excinfo = pytest.ExceptionInfo.from_exception(soft[0])
    return soft


def attach(
    item: pytest.Item,
    report: pytest.TestReport,
    call: pytest.CallInfo[None],
    soft: Sequence[AssertionError],
) -> None:
    """Add what we know to the report of one phase."""
    attempt = stash.attempt_of(item)
    others = [each for each in soft if not (call.excinfo and each is call.excinfo.value)]
    if others and report.skipped and not hasattr(report, "wasxfail"):  # by unittest, after them
        report.outcome, report.longrepr = "failed", "A soft assertion has failed."
    if report.failed:
        _add_soft_failures(others, report, item)
        _add_logs(attempt.apps, report, call)
    if attempt.traces:
        _conclude(attempt.traces, report, call, others)
        _add_traces(attempt.traces, report, item)


def _add_soft_failures(
    errors: Sequence[AssertionError], report: pytest.TestReport, item: pytest.Item
) -> None:
    secrets = _current.test.shared(Secrets)
    for error in errors:
        places = [
            f"{os.path.relpath(at.file, item.config.invocation_params.dir)}:{at.line}: "
            f"in {at.function}"
            for at in reversed(sources.stack_of(error))
        ]
        failure = failure_of(error)
        assert failure is not None
        _add_section(report, "soft assertion", "\n".join([*places, failure.text(secrets)]))


def _add_logs(apps: Sequence[App], report: pytest.TestReport, call: pytest.CallInfo[None]) -> None:
    """Add each app's last log records to a failed report, unless a step's failure has them."""
    failure = failure_of(call.excinfo.value if call.excinfo else None)
    if failure and failure.has_section(LOGS):
        return
    for driver in (app._driver for app in apps):
        with driver.session.lock:
            driver.session.drain()
            if text := driver.secrets.hidden_in(last_logs(driver.session)):
                report.sections.append((f"Captured log of {driver.name}", text))


def _conclude(
    traced: TracedTest,
    report: pytest.TestReport,
    call: pytest.CallInfo[None],
    soft: Sequence[AssertionError],
) -> None:
    """Tell the traces how a phase ended."""
    is_xfail = report.skipped and hasattr(report, "wasxfail")
    errors: list[BaseException] = [*soft]
    if call.excinfo and (report.failed or is_xfail):
        errors.append(call.excinfo.value)
    elif report.failed:  # as a strict xfail that has passed
        errors.append(AssertionError(str(report.longrepr)))
    if report.when == "call" or not report.passed:
        traced.conclude(call.when, "xfailed" if is_xfail else report.outcome, errors)


def _add_traces(traced: TracedTest, report: pytest.TestReport, item: pytest.Item) -> None:
    """Name the traces in the report and among its properties, and write them at the end."""
    files = traced.wanted_files
    lines = [f"Trace: {file}" for file in files]
    if report.when == "teardown":  # any fixture's teardown may fail the test, so this is last
        try:
            traced.write()
        except OSError as error:
            files = []
            lines = [f"The trace could not be written: {error}. Check --terminal-output."]
            report.outcome, report.longrepr = "failed", report.longrepr or lines[0]
    for each in ((stash.TRACE_PROPERTY, str(file)) for file in files):
        if each not in item.user_properties:
            item.user_properties.append(each)
            report.user_properties.append(each)
    if report.failed:
        _add_section(report, "terminal trace", "\n".join(lines))


def _add_section(report: pytest.TestReport, title: str, text: str) -> None:
    """A section of the failure itself is shown under any `--show-capture`, and in JUnit's file."""
    if hasattr(report.longrepr, "addsection"):
        report.longrepr.addsection(title, text)  # type: ignore[union-attr]
    else:
        report.sections.append((title, text))
