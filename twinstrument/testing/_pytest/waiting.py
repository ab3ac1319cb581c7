"""Name, in pytest's summary, the work that the run has long waited for, or has not waited for."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Generator
from typing import Any

import pytest

from twinstrument.testing import _current

_COSTLY_SECONDS = 3
_MOST_LINES = 10
_ATTRIBUTE = "terminal_waiting"  # of a report, which carries it from an xdist worker


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    report = (yield).get_result()
    module = sys.modules.get("twinstrument.testing._session.settling.costs")
    if module is not None and call.when == "teardown":
        costs = _current.test.shared(module.WaitingCosts)
        if costs.seconds or costs.let_go:
            setattr(report, _ATTRIBUTE, [dict(costs.seconds), costs.let_go])


def pytest_terminal_summary(terminalreporter: Any) -> None:
    seconds, let_go = Counter[str](), dict[str, str]()
    for report in (each for reports in terminalreporter.stats.values() for each in reports):
        waited, skipped = getattr(report, _ATTRIBUTE, ({}, {}))
        seconds.update(waited)
        let_go = skipped | let_go
    lines = [
        f"the tests waited {total:.0f} s for {name}; if it goes on, name it in background="
        for name, total in seconds.most_common(_MOST_LINES)
        if total > _COSTLY_SECONDS
    ]
    lines += [f"no test waited for {name}, as {why}" for name, why in sorted(let_go.items())]
    if len(lines) > 2 * _MOST_LINES:
        lines[2 * _MOST_LINES :] = [f"… and {len(lines) - 2 * _MOST_LINES} more"]
    for line in lines:
        terminalreporter.write_line(f"twinstrument: {line}")
