"""Hide secrets in all that pytest reports, at the hooks through which every report leaves.

Every pytest run loads this module, so it does nothing until a test has imported the driver.
"""

from __future__ import annotations

import logging
import os
import sys
import traceback
from collections.abc import Callable, Generator, Iterator
from functools import cache
from typing import Any

import pytest

from twinstrument.testing import _current
from twinstrument.testing._pytest import secret_cache, secret_ids, stash

_SECRETS_MODULE = "twinstrument.testing._secrets.secrets"
_FIXTURES = {"terminal", "terminal_factory"}
_COLLECTED = pytest.StashKey[object]()  # the test function, if it has one of our fixtures
_OF_LAST_TEST = pytest.StashKey[Any]()  # the secrets of a test that has ended the run
_STREAMS = pytest.StashKey[Any]()  # returns the filters, which it makes when first called


def _is_in_use() -> bool:
    return _SECRETS_MODULE in sys.modules


def _may_launch(item: pytest.Item) -> bool:
    return _is_in_use() or not _FIXTURES.isdisjoint(getattr(item, "fixturenames", ()))


def _secrets() -> Any:
    # Any thread may ask, also in the middle of that module's import.
    module = sys.modules.get(_SECRETS_MODULE)
    is_loaded = hasattr(module, "secrets_for_launch")
    return _current.test.shared(module.Secrets) if module and is_loaded else None


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any) -> Iterator[None]:
    test = _current.test
    outer, test.is_in_wide_fixture = test.is_in_wide_fixture, fixturedef.scope != "function"
    yield
    test.is_in_wide_fixture = outer


@pytest.hookimpl(hookwrapper=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> Iterator[None]:
    is_ours = not _FIXTURES.isdisjoint(metafunc.fixturenames)
    metafunc.config.stash[_COLLECTED] = metafunc.function if is_ours else None
    yield
    metafunc.config.stash[_COLLECTED] = None


def pytest_make_parametrize_id(config: pytest.Config, val: object, argname: str) -> str | None:
    """Name a parameter after its argument, if it is known to be secret before its test runs."""
    function = config.stash.get(_COLLECTED, None)
    if not (function or _is_in_use()):
        return None
    from twinstrument.testing._pytest.secret_variables import is_secret_parameter

    return argname if is_secret_parameter(argname, val, function) else None


def pytest_sessionstart(session: pytest.Session) -> None:
    """Hide secrets in what passes through no report: ids, prints, live logs and `--log-file`."""
    config = session.config
    config.pluginmanager.register(secret_ids.ShownNames(config))
    if getattr(config, "cache", None) is not None:
        config.pluginmanager.register(secret_cache.CachedIds(config, _may_launch))

    def hidden_in(text: str) -> str:
        if _secrets() is not None and (item := config.stash.get(stash.ITEM, None)):
            from twinstrument.testing._pytest.secret_variables import withhold_variables

            withhold_variables(item, traceback.walk_stack(sys._getframe()))
        secrets = config.stash.get(_OF_LAST_TEST, None) or _secrets()
        return secrets.hidden_in_output(text) if secrets else text

    # pytest captures nothing just now, so these are the streams that reach the user.
    streams = {sys.stdout, sys.stderr}

    @cache
    def filters() -> list[Any]:
        from twinstrument.testing._secrets.streams import HidingStream

        return [HidingStream(each, hidden_in) for each in streams]

    config.stash[_STREAMS] = filters
    plugin = session.config.pluginmanager.get_plugin("logging-plugin")
    for handler in (plugin.log_cli_handler, plugin.log_file_handler) if plugin else ():
        is_on = getattr(handler, "baseFilename", None) != os.devnull
        if is_on and handler.formatter is not None:
            handler.setFormatter(_HidingFormatter(handler.formatter, hidden_in))


class _HidingFormatter(logging.Formatter):
    def __init__(self, inner: logging.Formatter, hidden_in: Callable[[str], str]) -> None:
        super().__init__()
        self._inner, self._hidden_in = inner, hidden_in

    def format(self, record: logging.LogRecord) -> str:
        return self._hidden_in(self._inner.format(record))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)  # such as `add_color_level`, which plugins call


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, Any, None]:
    if hasattr(item, "callspec") and _may_launch(item):
        secret_ids.hold_back(item)
    if (ended := (yield).excinfo) and _is_in_use():  # as by Ctrl+C, which no report tells of
        from twinstrument.testing._pytest.secret_variables import withhold_after

        withhold_after(item, ended[1])
        item.config.stash[_OF_LAST_TEST] = _secrets()
        for each in item.config.stash.get(_STREAMS, list)():
            each.start()
            item.config.add_cleanup(each.stop)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Iterator[None]:
    streams: list[Any] = item.config.stash.get(_STREAMS, list)() if _may_launch(item) else []
    for each in streams:
        each.start()
    yield
    for each in streams:
        each.stop()


pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call


def pytest_enter_pdb(config: pytest.Config) -> None:
    """Whoever debugs a test has to see its values."""
    for each in config.stash.get(_STREAMS, list)():
        each.stop()


@pytest.hookimpl(hookwrapper=True, trylast=True)  # some plugins copy a failure in this hook
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if _is_in_use():
        from twinstrument.testing._pytest import secret_reports, secret_variables

        secret_variables.withhold_after(item, call.excinfo.value if call.excinfo else None)
        if hasattr(item, "callspec"):
            secret_ids.set_shown_name(report, item, secret_reports.name_to_show(item))
            report.case_number = secret_cache.case_number(item)
        if report.failed:
            secret_reports.hide_in_report(report)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)  # before the terminal, JUnit and xdist
def pytest_runtest_logreport(report: pytest.TestReport) -> Iterator[None]:
    if _is_in_use():
        from twinstrument.testing._pytest import secret_reports

        secret_reports.hide_in_report(report)
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collectreport(report: pytest.CollectReport) -> Iterator[None]:
    if _is_in_use():
        from twinstrument.testing._pytest import secret_reports

        secret_reports.hide_in_report(report)
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_warning_recorded(warning_message: Any) -> None:
    if _is_in_use():
        from twinstrument.testing._pytest import secret_reports

        secret_reports.hide_in_warning(warning_message)
