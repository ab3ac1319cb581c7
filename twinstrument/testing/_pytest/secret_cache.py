"""Keep a parameter that has proved secret out of `.pytest_cache`.

The cache gets the number of the case in its place. `--last-failed`, `--new-first` and `--stepwise`
have read the cache before any test is collected, so each gets the real id back as that is found.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from functools import cached_property
from typing import Any

import pytest

_STAND_IN = "[•••"  # and then the number of the case
_KEYS = ("cache/lastfailed", "cache/nodeids", "cache/stepwise")
_LAST_STEP = ("last_failed", "lastfailed")  # the second is its name before pytest 8.4


def case_number(item: Any) -> str:
    """Return what tells a case from the others of its function, without its parameters."""
    return ".".join(map(str, item.callspec.indices.values()))


class CachedIds:
    """The plugin that does so. Under xdist only reports reach the process that writes the cache."""

    def __init__(self, config: pytest.Config, may_launch: Callable[[pytest.Item], bool]) -> None:
        self._config, self._may_launch = config, may_launch
        self._stand_ins: dict[str, str] = {}  # by the real id
        self._secret_functions: set[str] = set()

    @pytest.hookimpl(hookwrapper=True, trylast=True)  # before `--last-failed` filters the result
    def pytest_make_collect_report(self) -> Generator[None, Any, None]:
        for each in (yield).get_result().result:
            if hasattr(each, "callspec") and self._may_launch(each):
                self._recognize(each, case_number(each))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        if hasattr(report, "case_number"):
            self._recognize(report, report.case_number)
        if hasattr(report, "shown_name"):
            self._secret_functions.add(_function_of(report.nodeid))

    @pytest.hookimpl(trylast=True)  # once the cache is written
    def pytest_sessionfinish(self) -> None:
        if not self._secret_functions or hasattr(self._config, "workerinput"):
            return
        cache = self._config.cache
        for key in _KEYS:
            if (hidden := self._hidden(stored := cache.get(key, None))) != stored:
                cache.set(key, hidden)

    def _hidden(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._hidden(key): self._hidden(each) for key, each in value.items()}
        if isinstance(value, list):
            return sorted(set(map(self._hidden, value)))
        is_secret = isinstance(value, str) and _function_of(value) in self._secret_functions
        return self._stand_ins.get(value, value) if is_secret else value

    def _recognize(self, node: Any, number: str) -> None:
        function, real = _function_of(node.nodeid), getattr(node, "id", node.nodeid)
        stand_in = self._stand_ins[node.nodeid] = f"{function}{_STAND_IN}{number}]"
        if (stored := self._stored.pop(stand_in, None)) is None:
            return
        self._secret_functions.add(function)
        failed, known, steps = self._readers()
        if failed.pop(stored, False):
            failed[real] = True
        if stored in known:
            known.add(real)
        for name in _LAST_STEP:
            if getattr(steps, name, None) == stored:
                setattr(steps, name, real)

    @cached_property
    def _stored(self) -> dict[str, Any]:
        """The stand-ins that were in the cache. In a recent pytest an id is an object."""
        failed, known, steps = self._readers()
        ids = (*failed, *known, *(getattr(steps, name, None) for name in _LAST_STEP))
        return {str(each): each for each in ids if _STAND_IN in str(each)}

    def _readers(self) -> tuple[dict[Any, bool], set[Any], object]:
        plugin = self._config.pluginmanager.get_plugin
        steps = plugin("stepwiseplugin")
        return (
            getattr(plugin("lfplugin"), "lastfailed", {}),
            getattr(plugin("nfplugin"), "cached_nodeids", set()),
            getattr(steps, "cached_info", steps),
        )


def _function_of(nodeid: str) -> str:
    path, separator, name = nodeid.partition("::")
    return path + separator + name.partition("[")[0]
