"""Hide secrets in all that pytest reports, at the hooks through which every report leaves.

Every pytest run loads this module, so it does nothing until a test has imported the driver.
"""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from twinstrument.testing import _current

_SECRETS_MODULE = "twinstrument.testing._secrets.secrets"
_IS_OURS = pytest.StashKey[bool]()  # the test that is being collected has one of our fixtures


def _is_in_use() -> bool:
    return _SECRETS_MODULE in sys.modules


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any) -> Iterator[None]:
    test = _current.test
    outer, test.is_in_wide_fixture = test.is_in_wide_fixture, fixturedef.scope != "function"
    yield
    test.is_in_wide_fixture = outer


@pytest.hookimpl(hookwrapper=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> Iterator[None]:
    stash = metafunc.config.stash
    stash[_IS_OURS] = not {"terminal", "terminal_factory"}.isdisjoint(metafunc.fixturenames)
    yield
    stash[_IS_OURS] = False


def pytest_make_parametrize_id(config: pytest.Config, val: object, argname: str) -> str | None:
    """Name a secret parameter after its argument, since an id is printed and cannot be masked."""
    is_ours = config.stash.get(_IS_OURS, False)
    if not (is_ours or _is_in_use()):
        return None
    from twinstrument.testing._pytest import secret_reports

    return argname if secret_reports.is_secret_parameter(argname, val, is_ours=is_ours) else None


def pytest_sessionstart(session: pytest.Session) -> None:
    """Hide secrets in live logs and in `--log-file`, which pass through no report."""
    plugin = session.config.pluginmanager.get_plugin("logging-plugin")
    for handler in (plugin.log_cli_handler, plugin.log_file_handler) if plugin else ():
        is_on = getattr(handler, "baseFilename", None) != os.devnull
        if is_on and handler.formatter is not None:
            handler.setFormatter(_HidingFormatter(handler.formatter))


class _HidingFormatter(logging.Formatter):
    def __init__(self, inner: logging.Formatter) -> None:
        super().__init__()
        self._inner = inner

    def format(self, record: logging.LogRecord) -> str:
        text = self._inner.format(record)
        # A log record may come from any thread, also in the middle of that module's import.
        kind = getattr(sys.modules.get(_SECRETS_MODULE), "Secrets", None)
        secrets = _current.test.shared(kind) if kind else None
        return secrets.hidden_in_output(text) if secrets else text

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)  # such as `add_color_level`, which plugins call


@pytest.hookimpl(hookwrapper=True, trylast=True)  # some plugins copy a failure in this hook
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if _is_in_use():
        from twinstrument.testing._pytest import secret_reports

        secret_reports.withhold_variables(item, call.excinfo.value if call.excinfo else None)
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
