"""Launch an app for either fixture, with the defaults that pytest's options give."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import cast

import pytest

from twinstrument.testing._process.environment import StrPath
from twinstrument.testing._pytest import stash
from twinstrument.testing._steps.driver import Runner
from twinstrument.testing._trace.traced_test import TracedTest
from twinstrument.testing.app import App
from twinstrument.testing.launching import Command, LaunchOptions, launch_for

__tracebackhide__ = True

_LONGEST_FILE_NAME = 100


def launch_in(
    item: pytest.Item, folders: pytest.TempPathFactory, command: Command, given: LaunchOptions
) -> App:
    """Launch an app during a test. `enlist` then makes it one of the test's."""
    config, options = item.config, with_settings(item, given)
    if options.get("home") is None:
        options["home"] = folders.mktemp("home")
    if own := config.getini("pythonpath"):  # the app imports what its tests can
        paths = filter(None, [*map(str, own), os.environ.get("PYTHONPATH")])
        options["env"] = {"PYTHONPATH": os.pathsep.join(paths), **(options.get("env") or {})}
    if options.get("warm") is None:
        options["warm"] = config.getoption("terminal_warm")
    if options.get("trace", ...) is ...:
        options["trace"] = None if config.getoption("terminal_trace") == "off" else new_trace(item)
    reports_warnings = config.getoption("terminal_warnings")
    run_folder = folders.getbasetemp()
    if hasattr(config, "workerinput"):  # xdist gives each worker a subfolder
        run_folder = run_folder.parent
    certify = partial(_certify, item, run_folder, options["search"])
    return launch_for(
        runner_for(item, run_folder, has_own_trace=given.get("trace", ...) is not ...),
        command,
        options,
        before_start=certify if config.getoption("terminal_certify") else None,
        # A module that the template imports would give its warnings there, to nobody.
        warm_modules=() if reports_warnings else config.getini("terminal_warm_modules"),
        reports_warnings=reports_warnings,
        on_cold=lambda text: item.user_properties.append((stash.COLD_PROPERTY, text)),
    )


def with_settings(item: pytest.Item, given: LaunchOptions) -> LaunchOptions:
    """Fill in the options that pytest decides, where the test gave none or None."""
    defaults = item.config.stash[stash.LAUNCH_OPTIONS].copy()
    defaults["search"] = [item.path.parent, item.config.rootpath]
    unset = {name: value for name, value in defaults.items() if given.get(name) is None}
    options = given | cast("LaunchOptions", unset)
    names = given.get("background")
    if names and isinstance(names, str | list | tuple | set) and "background" in defaults:
        names = [names] if isinstance(names, str) else names
        options["background"] = [*defaults["background"], *names]
    return options


def runner_for(item: pytest.Item, run_folder: Path | None, *, has_own_trace: bool) -> Runner:
    """Return what pytest decides for an app during this test."""
    return Runner(
        snapshot_folder=item.path.parent,
        updates_snapshots=item.config.getoption("terminal_update_snapshots"),
        run_folder=run_folder,
        reports_traces=True,
        writes_trace_on_close=has_own_trace or item.config.getoption("terminal_trace") == "on",
    )


def enlist(item: pytest.Item, app: App, *, with_trace: bool = True) -> None:
    """Have the test's end check the app, and its report show the app's logs and trace."""
    attempt = stash.attempt_of(item)
    attempt.apps.append(app)
    if with_trace and app._tracer is not None:
        attempt.traces = attempt.traces or TracedTest(item.nodeid, item.config.rootpath)
        attempt.traces.add(app._driver, app._tracer)


def trace_file(item: pytest.Item) -> Path:
    """Return the file for the trace of the test's next app."""
    config, attempt = item.config, stash.attempt_of(item)
    # A parameter may be a PIN, which even its checksum would give away. So its index counts.
    case = getattr(item, "callspec", None)
    test = item.nodeid.replace(f"[{case.id}]", str(case.indices)) if case else item.nodeid
    name = re.sub(r"\W+", "-", item.nodeid.partition("[")[0])[-_LONGEST_FILE_NAME:].strip("-")
    name += f"-{zlib.crc32(test.encode()):08x}"
    name += f"-retry{attempt.number}" if attempt.number else ""
    name += f"-{len(attempt.apps) + 1}" if attempt.apps else ""
    folder: Path = config.invocation_params.dir / config.getoption("terminal_output")
    return folder / f"{name}.html"


def new_trace(item: pytest.Item) -> Path:
    """Return `trace_file`, having removed an earlier run's traces, which would mislead."""
    file = trace_file(item)
    for old in [file, *file.parent.glob(f"{file.stem}-*.html")]:
        old.unlink(missing_ok=True)
    return file


def _certify(
    item: pytest.Item, run_folder: Path, search: Sequence[StrPath], python: str, import_path: str
) -> None:
    from twinstrument.testing._pytest.certifying import certify_unknown

    projects = [Path(folder).absolute() for folder in search] or [Path.cwd()]
    for outcome in certify_unknown(python, import_path, projects, run_folder):
        item.user_properties.append((stash.CERTIFY_PROPERTY, outcome))
