"""The plugin's fixtures, and its hooks around each test.

Every pytest run loads this module, so it imports the driver only once a test has used that.
"""

from __future__ import annotations

import sys
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

from twinstrument.testing import _current
from twinstrument.testing._pytest import stash

if TYPE_CHECKING:
    from twinstrument.testing._pytest.terminal import Terminal

__tracebackhide__ = True

pytest_plugins = ["twinstrument.testing._pytest.options", "twinstrument.testing._pytest.waiting"]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    outer = _current.test
    _current.test = item.stash[stash.TEST] = _current.RunningTest(
        item.config.stash[stash.SETTINGS], outer
    )
    try:
        yield
    finally:
        _stop_watching()
        _current.test = outer
        del item.stash[stash.TEST]  # pytest keeps its items until it exits


def _stop_watching(*, lingers: bool = False) -> None:
    if _current.test.settings.watch_ms is not None:
        from twinstrument.testing._live import live

        live.stop_watching(lingers=lingers)


def pytest_enter_pdb() -> None:
    _stop_watching()


@pytest.fixture
def terminal(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Terminal]:
    """Launch terminal apps with `terminal.launch(["app.py"])`, and test them by role and name."""
    from twinstrument.testing._pytest.terminal import Terminal

    launcher = Terminal(request, tmp_path_factory)
    request.node.stash[stash.APPS] = launcher._apps
    yield launcher
    launcher._close()


@pytest.hookimpl(trylast=True)  # after the test's own body, and only if that has passed
def pytest_runtest_call(item: pytest.Item) -> None:
    for app in item.stash.get(stash.APPS, []):
        app._finish()


@pytest.hookimpl(hookwrapper=True)  # the older form: any pytest that is installed loads this
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, None]:
    _stop_watching(lingers=call.when == "call")
    error = call.excinfo.value if call.excinfo else None
    if error is not None and "twinstrument.testing._steps.driver" in sys.modules:
        from twinstrument.testing._pytest.reports import FailedPhase

        failure = FailedPhase(error, cuts_frames=not item.config.getoption("fulltrace"))
    else:
        failure = None
    report: pytest.TestReport = (yield).get_result()
    if failure and report.failed:
        failure.tidy(report, call)
    if report.failed and report.when != "teardown":
        item.stash[stash.FAILED] = True
    if report.failed and (apps := item.stash.get(stash.APPS, [])):
        from twinstrument.testing._pytest.attachments import add_logs

        add_logs(apps, report, call)
    if (traced := item.stash.get(stash.TRACES, None)) is not None:
        from twinstrument.testing._pytest.attachments import add_traces

        add_traces(traced, report, call)
        if report.when == "teardown":  # a plugin may run the test again
            del item.stash[stash.TRACES]
    if failure and report.failed:
        failure.offer_apps()


def pytest_terminal_summary(terminalreporter: Any) -> None:
    reports = (report for some in terminalreporter.stats.values() for report in some)
    properties = (each for report in reports for each in getattr(report, "user_properties", ()))
    ours = (
        text for name, text in properties if name in (stash.CERTIFY_PROPERTY, stash.COLD_PROPERTY)
    )
    for outcome in dict.fromkeys(ours):
        terminalreporter.write_line(f"twinstrument: {outcome}")
