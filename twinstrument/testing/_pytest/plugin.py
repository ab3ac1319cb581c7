"""The pytest plugin. Every pytest run loads it, so it imports the driver only for its fixture."""

from __future__ import annotations

import os
import re
import sys
import zlib
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from twinstrument.testing import _current

if TYPE_CHECKING:
    from types import EllipsisType

    from twinstrument.testing._process.environment import StrPath
    from twinstrument.testing._process.setup import Now, Setup
    from twinstrument.testing._process.streams import Stdin
    from twinstrument.testing._trace.traced_test import TracedTest
    from twinstrument.testing._tree.texts import TextMatch
    from twinstrument.testing.app import App
    from twinstrument.testing.launching import Command

__tracebackhide__ = True

_SETTINGS = pytest.StashKey[_current.RunSettings]()
_TEST = pytest.StashKey[_current.RunningTest]()
_FAILED = pytest.StashKey[bool]()
_TRACES = pytest.StashKey["TracedTest"]()
_TERMINAL = pytest.StashKey["Terminal"]()
# A report carries these from an xdist worker to the summary.
_CERTIFY_PROPERTY, _COLD_PROPERTY = "terminal-certify", "terminal-cold"
_LONGEST_FILE_NAME = 100
_STDIN = pytest.StashKey[int]()  # the user's terminal, from before pytest captured it
_WATCH, _WATCH_MS = "--terminal-watch", 300


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("twinstrument", "terminal apps (twinstrument)")
    group.addoption(
        "--terminal-trace",
        choices=("on", "off", "retain-on-failure"),
        default="off",
        help="write an HTML trace of each app that a test launches (default: off)",
    )
    group.addoption(
        "--terminal-output",
        default="test-results",
        metavar="DIR",
        help="where traces go (default: test-results)",
    )
    group.addoption(
        "--terminal-certify",
        action="store_true",
        help="certify a framework release that has no target, before the first launch with it",
    )
    group.addoption(
        "--terminal-timeout",
        type=float,
        default=5000,
        metavar="MS",
        help="timeout of each action and assertion (default: 5000)",
    )
    group.addoption(
        "--terminal-update-snapshots",
        action="store_true",
        help="write the files of screens and exact outlines that are missing or differ",
    )
    group.addoption(
        "--terminal-warm",
        action="store_true",
        help="fork each app from a process that has imported its framework",
    )
    group.addoption(
        "--terminal-pause-on-failure",
        action="store_true",
        help="hand the app to your terminal where a test fails",
    )
    group.addoption(
        _WATCH,
        nargs="?",
        const=str(_WATCH_MS),
        metavar="MS",
        help=f"show the app in your terminal, and wait before each action (=MS, or {_WATCH_MS})",
    )
    parser.addini(
        "terminal_warm_modules",
        type="args",
        help="modules to import once for all warm launches, besides the framework",
    )


@pytest.hookimpl(hookwrapper=True, tryfirst=True)  # around pytest's own, which starts capturing
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> Iterator[None]:
    args[:] = [
        f"{each}={_WATCH_MS}" if each == _WATCH else each for each in args
    ]  # a path may follow
    if os.isatty(0):
        early_config.stash[_STDIN] = os.dup(0)
        early_config.add_cleanup(partial(os.close, early_config.stash[_STDIN]))
    yield


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    watch, pauses = map(config.getoption, ("terminal_watch", "terminal_pause_on_failure"))
    if watch is not None and not re.fullmatch(r"[0-9]{1,7}", watch):
        raise pytest.UsageError(f"{_WATCH} takes whole milliseconds, as in {_WATCH}=500: {watch!r}")
    settings = config.stash[_SETTINGS] = _current.RunSettings(
        timeout=config.getoption("terminal_timeout"),
        user_terminal=config.stash.get(_STDIN, 0),
        watch_ms=None if watch is None else int(watch),
        pauses_on_failure=pauses,
    )
    if watch is None and not pauses:
        return
    from twinstrument.testing._live.console import NoTerminal, require_terminal

    option = "--terminal-pause-on-failure" if pauses else _WATCH
    if config.getoption("numprocesses", None):
        raise pytest.UsageError(f"{option} needs your terminal, which -n's workers lack; pass -n 0")
    try:
        require_terminal(settings.user_terminal)
    except NoTerminal as reason:
        raise pytest.UsageError(f"{option} needs your terminal, but {reason}") from None


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    outer = _current.test
    _current.test = item.stash[_TEST] = _current.RunningTest(item.config.stash[_SETTINGS], outer)
    try:
        yield
    finally:
        _stop_watching()
        _current.test = outer
        del item.stash[_TEST]  # pytest keeps its items until it exits


def _stop_watching(*, lingers: bool = False) -> None:
    if _current.test.settings.watch_ms is not None:
        from twinstrument.testing._live import live

        live.stop_watching(lingers=lingers)


def pytest_enter_pdb() -> None:
    _stop_watching()


class Terminal:
    """The `terminal` fixture. Every app that it launches is closed after the test."""

    def __init__(self, request: pytest.FixtureRequest, folders: pytest.TempPathFactory) -> None:
        self._request, self._folders = request, folders
        self._apps: list[App] = []

    def launch(
        self,
        command: Command,
        *,
        size: tuple[int, int] = (80, 24),
        env: Mapping[str, StrPath | None] | None = None,
        cwd: StrPath | None = None,
        home: StrPath | None = None,
        files: Mapping[str, str | bytes] | None = None,
        locale: str = "C.UTF-8",
        python: StrPath | None = None,
        timeout: float | None = None,
        trace: StrPath | EllipsisType | None = ...,
        search: Sequence[StrPath] | None = None,
        children: bool = False,
        stdin: Stdin | None = None,
        stdout: StrPath | None = None,
        setup: Setup | None = None,
        now: Now | None = None,
        grapheme_clusters: bool | None = None,
        warm: bool | None = None,
    ) -> App:
        """Like `twinstrument.testing.launch`, with defaults from pytest.

        `timeout` follows `--terminal-timeout`, and `trace` follows `--terminal-trace` unless it is
        a file or None. `search` is the test's folder and pytest's root. `warm` follows
        `--terminal-warm`.
        """
        from twinstrument.testing._steps.driver import Runner
        from twinstrument.testing._trace.traced_test import TracedTest
        from twinstrument.testing.launching import launch_for

        config, test_folder = self._request.config, self._request.path.parent
        if folders := config.getini("pythonpath"):  # the app imports what its tests can
            paths = filter(None, [*map(str, folders), os.environ.get("PYTHONPATH")])
            env = {"PYTHONPATH": os.pathsep.join(paths), **(env or {})}
        search = [test_folder, config.rootpath] if search is None else search
        certifies = config.getoption("terminal_certify")
        mode = config.getoption("terminal_trace") if trace is ... else "on"
        if trace is ...:
            trace = None if mode == "off" else self._trace_file()
            if trace is not None:
                trace.unlink(missing_ok=True)  # an earlier run's would mislead
        runner = Runner(
            snapshot_folder=test_folder,
            updates_snapshots=config.getoption("terminal_update_snapshots"),
            reports_traces=True,
            writes_trace_on_close=mode != "retain-on-failure",
        )
        app = launch_for(
            runner,
            command,
            size=size,
            env=env,
            cwd=cwd,
            home=self._folders.mktemp("home") if home is None else home,
            files=files,
            locale=locale,
            python=python,
            timeout=config.getoption("terminal_timeout") if timeout is None else timeout,
            trace=trace,
            search=search,
            children=children,
            stdin=stdin,
            stdout=stdout,
            setup=setup,
            now=now,
            grapheme_clusters=grapheme_clusters,
            before_start=partial(self._certify, search) if certifies else None,
            warm=config.getoption("terminal_warm") if warm is None else warm,
            warm_modules=config.getini("terminal_warm_modules"),
            on_cold=lambda text: self._request.node.user_properties.append((_COLD_PROPERTY, text)),
        )
        self._apps.append(app)
        if app._tracer is not None:
            first = TracedTest(self._request.node.nodeid, config.rootpath)
            self._request.node.stash.setdefault(_TRACES, first).add(app._driver, app._tracer)
        return app

    def explore(
        self,
        command: Command,
        *,
        seconds: float = 60,
        moves: int | None = None,
        first: bool = False,
        seed: int | None = None,
        avoid: Sequence[TextMatch] = (),
        keys: Sequence[str] = (),
        lines: Sequence[str] = (),
        **options: Any,
    ) -> str:
        """Press the app's real buttons, and fail on a crash or a hang. Return what was covered.

        It stops after `seconds`, after `moves`, or with `first` at a finding. `avoid` names what
        to leave alone, `keys` more keys to press, and `lines` what may be submitted at a prompt.
        `options` are those of `launch`.
        """
        from twinstrument.testing._generate.exploring import in_pytest
        from twinstrument.testing._generate.exploring.explorer import Explorer
        from twinstrument.testing._generate.exploring.moves import Limits
        from twinstrument.testing._generate.scratch import Scratch

        def launch(**each: Any) -> App:
            self.launch(command, **each)
            return self._apps.pop()  # the explorer closes it, and expects its crash

        if options.get("search") is None:
            options["search"] = [self._request.path.parent, self._request.config.rootpath]
        limits = Limits(in_pytest.listed(avoid), in_pytest.listed(keys), in_pytest.listed(lines))
        scratch = Scratch(command, options)
        explorer = Explorer(in_pytest.starter(launch, scratch), limits, seconds, seed, moves, first)
        file = self._trace_file()
        output = file.with_name(f"found_{file.stem.replace('-', '_')}.py")
        return in_pytest.explore(explorer, scratch, output)

    def _certify(self, search: Sequence[StrPath], python: str, import_path: str) -> None:
        from twinstrument.testing._pytest.certifying import certify_unknown

        shared = self._folders.getbasetemp()
        if hasattr(self._request.config, "workerinput"):  # xdist gives each worker a subfolder
            shared = shared.parent
        projects = [Path(folder).absolute() for folder in search] or [Path.cwd()]
        for outcome in certify_unknown(python, import_path, projects, shared):
            self._request.node.user_properties.append((_CERTIFY_PROPERTY, outcome))

    def _trace_file(self) -> Path:
        config, test = self._request.config, self._request.node.nodeid
        # A parameter may be a password, so only its checksum goes into the name.
        name = re.sub(r"\W+", "-", test.partition("[")[0])[-_LONGEST_FILE_NAME:].strip("-")
        name += f"-{zlib.crc32(test.encode()):08x}"
        name += f"-{len(self._apps) + 1}" if self._apps else ""
        folder: Path = config.invocation_params.dir / config.getoption("terminal_output")
        return folder / f"{name}.html"

    def _close(self) -> None:
        stash = self._request.node.stash
        with ExitStack() as stack:  # each is closed, whatever the others raise
            for app in self._apps:
                stack.callback(app._close, fails_on_crash=not stash.get(_FAILED, False))


@pytest.fixture
def terminal(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Terminal]:
    """Launch terminal apps with `terminal.launch(["app.py"])`, and test them by role and name."""
    launcher = request.node.stash[_TERMINAL] = Terminal(request, tmp_path_factory)
    yield launcher
    launcher._close()


@pytest.hookimpl(trylast=True)  # after the test's own body, and only if that has passed
def pytest_runtest_call(item: pytest.Item) -> None:
    if (launcher := item.stash.get(_TERMINAL, None)) is not None:
        for app in launcher._apps:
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
        item.stash[_FAILED] = True
    if report.failed and (launcher := item.stash.get(_TERMINAL, None)) is not None:
        _report_logs(launcher, report, call)
    if (traced := item.stash.get(_TRACES, None)) is not None:
        _report_traces(traced, report, call)
        if report.when == "teardown":  # a plugin may run the test again
            del item.stash[_TRACES]
    if failure and report.failed:
        failure.offer_apps()


def _report_logs(
    launcher: Terminal, report: pytest.TestReport, call: pytest.CallInfo[None]
) -> None:
    """A step's own report has them. A plain `assert` on a file that the app wrote has not."""
    from twinstrument.testing._steps.failure import failure_of
    from twinstrument.testing._steps.report import LOGS, last_logs

    failure = failure_of(call.excinfo.value if call.excinfo else None)
    if failure and failure.has_section(LOGS):
        return
    for driver in (app._driver for app in launcher._apps):
        with driver.session.lock:
            driver.session.drain()
            if text := driver.secrets.hidden_in(last_logs(driver.session)):
                report.sections.append((f"Captured log of {driver.name}", text))


def _report_traces(
    traced: TracedTest, report: pytest.TestReport, call: pytest.CallInfo[None]
) -> None:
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


def pytest_terminal_summary(terminalreporter: Any) -> None:
    reports = (report for some in terminalreporter.stats.values() for report in some)
    properties = (each for report in reports for each in getattr(report, "user_properties", ()))
    ours = (text for name, text in properties if name in (_CERTIFY_PROPERTY, _COLD_PROPERTY))
    for outcome in dict.fromkeys(ours):
        terminalreporter.write_line(f"twinstrument: {outcome}")
