"""Hide secrets in all that pytest reports, at the hooks through which every report leaves.

Every pytest run loads this module, so it does nothing until a test has imported the driver.
"""

from __future__ import annotations

import sys
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from twinstrument.testing import _current


def _is_in_use() -> bool:
    return "twinstrument.testing._secrets.secrets" in sys.modules


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any) -> Iterator[None]:
    test = _current.test
    outer, test.is_in_wide_fixture = test.is_in_wide_fixture, fixturedef.scope != "function"
    yield
    test.is_in_wide_fixture = outer


def pytest_make_parametrize_id(val: object, argname: str) -> str | None:
    """Name a parameter that `secret` has marked after its argument."""
    if not (_is_in_use() and isinstance(val, str)):
        return None
    from twinstrument.testing._secrets.secrets import is_marked_for_all

    return argname if is_marked_for_all(val) else None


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
