"""The plugin's command-line options and settings."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import pytest

from twinstrument.testing import _current
from twinstrument.testing._pytest import stash
from twinstrument.testing._pytest.settings import launch_options

_WATCH, _WATCH_MS = "--terminal-watch", 300
_NUMBER: Any = "float" if pytest.version_tuple >= (8, 4) else "string"  # as a setting's type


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
        metavar="MS",
        help="timeout of each action and assertion (default: terminal_timeout, or 5000)",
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
        "--terminal-warnings",
        action="store_true",
        help="report the apps' Python warnings, hidden ones too, under pytest's filters",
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
    parser.addini("terminal_size", help="columns and rows of each launch (default: 80x24)")
    parser.addini(
        "terminal_timeout",
        type=_NUMBER,
        default=None,
        help="timeout of each action and assertion, in milliseconds (default: 5000)",
    )
    parser.addini(
        "terminal_background",
        type="args",
        help="functions, threads and programs whose work goes on, and is not waited for",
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
        early_config.stash[stash.STDIN] = os.dup(0)
        early_config.add_cleanup(partial(os.close, early_config.stash[stash.STDIN]))
    yield


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    watch, pauses = map(config.getoption, ("terminal_watch", "terminal_pause_on_failure"))
    if watch is not None and not re.fullmatch(r"[0-9]{1,7}", watch):
        raise pytest.UsageError(f"{_WATCH} takes whole milliseconds, as in {_WATCH}=500: {watch!r}")
    options = config.stash[stash.LAUNCH_OPTIONS] = launch_options(config)
    settings = config.stash[stash.SETTINGS] = _current.RunSettings(
        timeout=options.get("timeout", _current.RunSettings().timeout),
        user_terminal=config.stash.get(stash.STDIN, 0),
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
