"""The plugin's fixtures, and its hooks around each test.

Every pytest run loads this module, so it imports the driver only once a test has used that.
"""

from __future__ import annotations

import sys
from collections.abc import Generator, Iterator
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Any

import pytest

from twinstrument.testing import _current
from twinstrument.testing._pytest import stash

if TYPE_CHECKING:
    from twinstrument.testing._pytest.factory import TerminalFactory
    from twinstrument.testing._pytest.terminal import Terminal

__tracebackhide__ = True

_FACTORY: pytest.StashKey[TerminalFactory] = pytest.StashKey()  # once a test has asked for it

pytest_plugins = [
    "twinstrument.testing._pytest.secret_hooks",
    "twinstrument.testing._pytest.options",
    "twinstrument.testing._pytest.waiting",
]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    outer, config = _current.test, item.config
    _current.test = _current.RunningTest(config.stash[stash.SETTINGS], outer)
    _current.test.soft_failures = []
    config.stash[stash.ITEM] = item
    try:
        yield
    finally:
        _stop_watching()
        _current.test = outer
        config.stash[stash.ITEM] = None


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
    yield launcher
    launcher._close()


@pytest.fixture(scope="session")
def terminal_factory(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> TerminalFactory:
    """Launch an app that several tests share, with `terminal_factory.launch(["app.py"])`."""
    from twinstrument.testing._pytest.factory import TerminalFactory

    factory = request.config.stash[_FACTORY] = TerminalFactory(request, tmp_path_factory)
    return factory


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(request: pytest.FixtureRequest) -> Iterator[None]:
    outer = request.config.stash.get(stash.FIXTURE, None)
    request.config.stash[stash.FIXTURE] = request
    try:
        yield
    finally:
        request.config.stash[stash.FIXTURE] = outer


@pytest.hookimpl(tryfirst=True, specname="pytest_runtest_call")
def pytest_runtest_call_begins(item: pytest.Item) -> None:
    if factory := item.config.stash.get(_FACTORY, None):
        factory._begin_call(item)


@pytest.hookimpl(trylast=True)  # after the test's own body, and only if that has passed
def pytest_runtest_call(item: pytest.Item) -> None:
    for app in stash.attempt_of(item).apps:
        app._end_test()
    _issue_warnings(item, may_fail=True)
    if factory := item.config.stash.get(_FACTORY, None):
        factory._end_call()


@pytest.hookimpl(trylast=True)  # after the fixtures, which leave only shared apps open
def pytest_runtest_teardown(item: pytest.Item) -> None:
    attempt = stash.attempt_of(item)
    for app in attempt.apps:
        with suppress(AssertionError) if attempt.has_failed or app._is_judged else nullcontext():
            app._finish()
    _issue_warnings(item, may_fail=not attempt.has_failed)


def _issue_warnings(item: pytest.Item, *, may_fail: bool) -> None:
    apps = stash.attempt_of(item).apps
    if apps and item.config.getoption("terminal_warnings"):
        from twinstrument.testing._pytest.app_warnings import issue_warnings

        issue_warnings(apps, may_fail=may_fail)


@pytest.hookimpl(hookwrapper=True)  # the older form: any pytest that is installed loads this
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, None]:
    attempt, soft = stash.attempt_of(item), []
    if attempt.traces and call.excinfo:
        attempt.traces.notice(call.excinfo.value)  # now, as a report takes time to make
    _stop_watching(lingers=call.when == "call")
    if _current.test.soft_failures:
        from twinstrument.testing._pytest.attachments import take_soft_failures

        soft = take_soft_failures(call)
    error = call.excinfo.value if call.excinfo else None
    if error is not None and "twinstrument.testing._steps.driver" in sys.modules:
        from twinstrument.testing._pytest.reports import FailedPhase

        failure = FailedPhase(error, cuts_frames=not item.config.getoption("fulltrace"))
    else:
        failure = None
    report: pytest.TestReport = (yield).get_result()
    if failure and report.failed:
        failure.tidy(report, call)
    if soft or attempt.apps or attempt.traces:
        from twinstrument.testing._pytest.attachments import attach

        attach(item, report, call, soft)
    attempt.has_failed |= report.failed
    if failure and report.failed:
        failure.offer_apps()
    if report.when == "teardown":
        item.stash[stash.ATTEMPT] = stash.Attempt(attempt.number + 1)
        if factory := item.config.stash.get(_FACTORY, None):
            factory._end_test()


def pytest_terminal_summary(terminalreporter: Any) -> None:
    reports = (report for some in terminalreporter.stats.values() for report in some)
    properties = (each for report in reports for each in getattr(report, "user_properties", ()))
    ours = (
        text for name, text in properties if name in (stash.CERTIFY_PROPERTY, stash.COLD_PROPERTY)
    )
    for outcome in dict.fromkeys(ours):
        terminalreporter.write_line(f"twinstrument: {outcome}")
