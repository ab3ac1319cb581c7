"""Start an app for a test: its command, its folders and its environment."""

from __future__ import annotations

import atexit
import os
import shlex
import shutil
import sys
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path

from twinstrument.catalog.settings import TARGETS_VARIABLE, target_folders
from twinstrument.errors import Refusal
from twinstrument.testing._engine import report, world
from twinstrument.testing._engine.driver import Driver, Runner
from twinstrument.testing._engine.session import Session
from twinstrument.testing._terminal.environment import StrPath, launcher
from twinstrument.testing.app import App, checked_size
from twinstrument.testing.trace import Trace

__tracebackhide__ = True

Command = StrPath | Sequence[StrPath]


def launch(
    command: Command,
    *,
    size: tuple[int, int] = (80, 24),
    env: Mapping[str, StrPath | None] | None = None,
    cwd: StrPath | None = None,
    home: StrPath | None = None,
    files: Mapping[str, str | bytes] | None = None,
    locale: str = "C.UTF-8",
    python: StrPath = sys.executable,
    timeout: float = 5000,
    trace: StrPath | None = None,
    search: Sequence[StrPath] = (),
    setup: world.Setup | None = None,
    now: world.Now | None = None,
) -> App:
    """Run an app in a pseudo-terminal, and return once it is up. Close it, or use `with`.

    command: a script, "-m" and a module, or a console script, with its arguments.
    size: columns and rows.
    env: laid over a clean environment. None removes a variable.
    cwd: the working directory; by default HOME.
    home: HOME; by default a new folder, which is removed when Python exits.
    files: written before the start, by their paths in HOME.
    python: the interpreter that has the app and twinstrument.
    timeout: of each action and assertion, in milliseconds.
    trace: an HTML file to write when the app is closed.
    search: where to look for the script or module, after `cwd` and before our own directory.
    setup: Python source, or a Path, that runs in the app before its first line.
    now: the date and time at which the app starts; without a zone, in the app's own.
    """
    return launch_for(Runner(), **locals())


def launch_for(
    runner: Runner,
    command: Command,
    *,
    size: tuple[int, int],
    env: Mapping[str, StrPath | None] | None,
    cwd: StrPath | None,
    home: StrPath | None,
    files: Mapping[str, str | bytes] | None,
    locale: str,
    python: StrPath,
    timeout: float,
    trace: StrPath | None,
    search: Sequence[StrPath],
    setup: world.Setup | None,
    now: world.Now | None,
) -> App:
    """`launch`, on behalf of a test runner."""
    size, arguments = checked_size(size), _arguments(command)
    if home is None:
        home = tempfile.mkdtemp(prefix="twinstrument-")
        atexit.register(shutil.rmtree, home, ignore_errors=True)
    home = Path(home).absolute()
    _seed(home, files or {})
    cwd = Path(cwd).absolute() if cwd else home
    if not cwd.is_dir():
        raise FileNotFoundError(f"cwd {str(cwd)!r} is not a folder")

    folders = [cwd, *(Path(folder).absolute() for folder in search), Path.cwd()]
    variables: dict[str, str | None] = {"LANG": locale}
    with suppress(Refusal):  # the app's own probe reports a bad setting, if it comes to matter
        if targets := target_folders(*folders):
            variables[TARGETS_VARIABLE] = os.pathsep.join(map(str, targets))
    variables |= {name: None if v is None else str(v) for name, v in (env or {}).items()}
    variables |= world.variables(setup, now, folders)
    arguments = _located(arguments, folders, variables)

    start = partial(
        Session, launcher(*arguments, python=python), size=size, env=variables, cwd=cwd, home=home
    )
    name = Path(arguments[arguments[0] == "-m"]).name
    recording = None if trace is None else Trace(name)
    trace_file = None if trace is None else Path(trace).absolute()
    driver = Driver(name, start, timeout, recording, trace_file, runner)
    app = App(driver, is_measured=any(name.startswith("COVERAGE_PROCESS") for name in os.environ))
    atexit.register(_discard, weakref.ref(driver))  # the session's threads keep a live one alive
    try:
        driver.wait_for_start()
        if failures := report.statuses(driver.session, "world"):
            raise RuntimeError(failures[0].rstrip())
    except BaseException:
        driver.session.close()
        raise
    return app


def _discard(reference: weakref.ref[Driver]) -> None:
    if (driver := reference()) is not None:
        driver.session.close()


def _arguments(command: Command) -> list[str]:
    if isinstance(command, str) and not (command.endswith(".py") and os.path.isfile(command)):
        command = shlex.split(command)
    elif isinstance(command, str | os.PathLike):
        command = [command]
    arguments = [str(argument) for argument in command]
    if len(arguments) > 1 and arguments[0] in ("python", "python3", sys.executable):
        del arguments[0]
    if arguments in ([], ["-m"]):
        raise ValueError('name the app, as in ["app.py"], ["-m", "package"] or ["script", "-v"]')
    return arguments


def _seed(home: Path, files: Mapping[str, str | bytes]) -> None:
    home.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = Path(os.path.normpath(home / str(name).removeprefix("~/")))
        if not path.is_relative_to(home):
            raise ValueError(f"the seed file {name!r} is outside HOME; give a relative path")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def _located(
    arguments: list[str], folders: list[Path], variables: dict[str, str | None]
) -> list[str]:
    """The app runs in a folder of its own, and must still be found where the test would find it."""
    first, *rest = arguments
    if first == "-m":
        package = rest[0].partition(".")[0]
        for folder in folders:
            spec = PathFinder.find_spec(package, [str(folder)])
            if spec is not None:
                inherited = variables.get("PYTHONPATH", os.environ.get("PYTHONPATH")) or ""
                paths = [folder, *map(os.path.abspath, filter(None, inherited.split(os.pathsep)))]
                variables["PYTHONPATH"] = os.pathsep.join(map(str, paths))
                break
        return arguments
    for folder in folders:
        if (folder / first).is_file():
            return arguments if folder is folders[0] else [str(folder / first), *rest]
    if first.endswith(".py"):
        places = ", ".join(dict.fromkeys(map(str, folders)))
        raise FileNotFoundError(f"there is no {first!r} in {places}")
    return arguments
