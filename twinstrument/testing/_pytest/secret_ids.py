"""Keep a parameter out of the terminal and JUnit's file, once its test has shown it to be secret.

The test's real id stays, since pytest, xdist and editors find a test by it. Under xdist the test
runs in another process, so all that `ShownNames` needs travels in the arguments of its hooks.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pytest

_UNDECIDED = "[…]"
_LOCATION = pytest.StashKey[Any]()


def hold_back(item: pytest.Item) -> None:
    """Have the start of this test announced without its parameters."""
    file, line, name = item.stash[_LOCATION] = item.location
    if "[" in name:
        item.location = file, line, name.partition("[")[0] + _UNDECIDED


def set_shown_name(report: Any, item: pytest.Item, shown: str) -> None:
    if shown != item.name:
        file, line, name = report.location
        report.location, report.shown_name = (file, line, name.replace(item.name, shown)), shown


class ShownNames:
    """The plugin that replaces the names of tests in what pytest's own reporters write."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._reporter: Any = config.pluginmanager.get_plugin("terminalreporter")
        self._undecided: set[str] = set()
        self._shown: dict[str, str] = {}  # by the real name
        self._is_filtering = False
        self._item: pytest.Item | None = None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        self._item = item
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logstart(self, nodeid: str, location: tuple[str, int | None, str]) -> None:
        if self._item is not None and _LOCATION in self._item.stash:
            self._item.location = self._item.stash[_LOCATION]
        if location[2].endswith(_UNDECIDED):
            self._undecided.add(_name_in(nodeid))
            self._filter()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        name = _name_in(report.nodeid)
        if shown := getattr(report, "shown_name", None):
            self._shown[name] = shown
            self._filter()
        is_subtest = hasattr(report, "context")
        if shown or not (is_subtest or (report.when == "setup" and report.passed)):
            self._undecided.discard(name)

    @pytest.hookimpl(trylast=True)  # once the file is written
    def pytest_sessionfinish(self) -> None:
        for plugin in self._config.pluginmanager.get_plugins() if self._shown else ():
            if type(plugin).__name__ == "LogXML":
                self._rename_in(plugin.logfile)

    def _rename_in(self, junit_file: str) -> None:
        from xml.etree import ElementTree

        tree = ElementTree.parse(junit_file)
        for case in tree.iter("testcase"):
            if "name" in case.attrib:
                case.set("name", self._renamed(case.attrib["name"]))
        tree.write(junit_file, encoding="utf-8", xml_declaration=True)

    def _renamed(self, text: str) -> str:
        if "[" in text:
            for name in list(self._undecided):
                text = text.replace(name, name.partition("[")[0] + _UNDECIDED)
            for name, shown in self._shown.items():
                text = text.replace(name, shown)
        return text

    def _filter(self) -> None:
        if self._reporter is None or self._is_filtering:
            return
        self._is_filtering, reporter, writer = True, self._reporter, self._reporter._tw
        write, write_line = writer.write, reporter.write_ensure_prefix
        prints_meanwhile = self._config.getoption("capture", "no") in ("no", "tee-sys")

        def write_result(line: str, result: str = "", **markup: bool) -> None:
            """Under `-v`, begin a test's line at its start, and add the parameters at its end."""
            start, _, rest = line.partition("::")
            start += "::" + rest.partition("[")[0]
            if not result and any(name in line for name in self._undecided):
                line = f"{start}{_UNDECIDED} " if prints_meanwhile else start
            elif reporter.currentfspath == start and writer.width_of_current_line:
                writer.write(self._renamed(line).removeprefix(start))
                reporter.currentfspath = line
            write_line(line, result, **markup)

        writer.write = lambda text, **options: write(self._renamed(text), **options)
        reporter.write_ensure_prefix = write_result


def _name_in(nodeid: str) -> str:
    """Return the function's name with its parameters, and without xdist's `@group`."""
    path, bracket, parameters = nodeid.partition("::")[2].partition("[")
    return path.rpartition("::")[2] + bracket + parameters[: parameters.rfind("]") + 1]
