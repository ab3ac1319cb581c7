"""Start an app for a test: its command, its folders and its environment."""

from __future__ import annotations

import atexit
import logging
import os
import re
import weakref
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypedDict, cast

from twinstrument.catalog.settings import TARGETS_VARIABLE, target_folders
from twinstrument.errors import UserError
from twinstrument.testing._actions.prompts import checked_end
from twinstrument.testing._live.live import Watcher
from twinstrument.testing._process import commands, homes, injection, locales, streams, templates
from twinstrument.testing._process import setup as launch_setup
from twinstrument.testing._process.environment import StrPath, clean_environment
from twinstrument.testing._process.process import Job
from twinstrument.testing._process.sandbox.options import SandboxOptions, checked_sandbox
from twinstrument.testing._process.sandbox.supervisor import Sandbox
from twinstrument.testing._secrets import other_runners
from twinstrument.testing._secrets.secrets import secrets_for_launch
from twinstrument.testing._session.crashes import checked_known_crashes
from twinstrument.testing._session.session import Session
from twinstrument.testing._steps import lifetime, report
from twinstrument.testing._steps.driver import Driver, Runner, checked_timeout
from twinstrument.testing._terminal.themes import Theme, checked_theme
from twinstrument.testing._trace.tracing import Tracer
from twinstrument.testing._tree.texts import TextMatch
from twinstrument.testing.app import App, checked_size

__tracebackhide__ = True

Command = commands.Command

_logger = logging.getLogger("twinstrument")

# What Python itself says, in place of a traceback, when it cannot run what follows -m.
_NO_MODULE = re.compile(
    r"^.*(?:python|pypy)[\w.]*: ((?:No module named|Error while finding module) .*)\s*\Z", re.M
)


class LaunchOptions(TypedDict, total=False):
    """The keyword arguments of `launch`, which has their defaults and says what each means."""

    size: tuple[int, int]
    env: Mapping[str, StrPath | None] | None
    cwd: StrPath | None
    home: StrPath | None
    files: Mapping[str, str | bytes] | None
    locale: str
    theme: Theme
    python: StrPath | None
    timeout: float
    trace: StrPath | None
    search: Sequence[StrPath]
    children: bool
    stdin: streams.Stdin | None
    stdout: StrPath | None
    setup: launch_setup.Setup | None
    now: launch_setup.Now | None
    grapheme_clusters: bool | None
    warm: bool
    background: Sequence[str]
    known_crashes: Sequence[TextMatch]
    sandbox: bool | SandboxOptions
    prompt: TextMatch | None


def launch(
    command: Command,
    *,
    size: tuple[int, int] = (80, 24),
    env: Mapping[str, StrPath | None] | None = None,
    cwd: StrPath | None = None,
    home: StrPath | None = None,
    files: Mapping[str, str | bytes] | None = None,
    locale: str = locales.DEFAULT,
    theme: Theme = "dark",
    python: StrPath | None = None,
    timeout: float = 5000,
    trace: StrPath | None = None,
    search: Sequence[StrPath] = (),
    children: bool = False,
    stdin: streams.Stdin | None = None,
    stdout: StrPath | None = None,
    setup: launch_setup.Setup | None = None,
    now: launch_setup.Now | None = None,
    grapheme_clusters: bool | None = None,
    warm: bool = False,
    background: Sequence[str] = (),
    known_crashes: Sequence[TextMatch] = (),
    sandbox: bool | SandboxOptions = False,
    prompt: TextMatch | None = None,
) -> App:
    """Run an app in a pseudo-terminal, and return once it is up. Close it, or use `with`.

    command: a script, "-m" and a module, or any program, with its arguments.
    size: columns and rows.
    env: laid over a clean environment. None removes a variable.
    cwd: the working directory; by default HOME.
    home: HOME; by default a new folder, which is removed when Python exits.
    files: written before the start, by their paths in HOME.
    locale: the app's LANG. The terminal has its encoding.
    theme: "dark" or "light": the terminal's colours, which an app may ask for.
    python: the interpreter that has the app; by default our own. It needs nothing of ours.
    timeout: of each action and assertion, in milliseconds.
    trace: an HTML file to write when the app is closed.
    search: where to look for the script or module, after `cwd` and before our own directory.
    children: give roles to a Python app's descendants too, as any other command's have.
    stdin: text or bytes for a pipe, or the Path of a file, in place of the terminal.
    stdout: a file in `cwd`, in place of the terminal.
    setup: Python source, or a Path, that runs in the app before its first line.
    now: the date and time at which the app starts; without a zone, in the app's own.
    grapheme_clusters: whether a joined emoji is one character; by default as in the framework.
    warm: fork a process that has imported the framework, unless that would change the app.
    background: names of functions, threads or programs whose work goes on, and is not waited for.
    known_crashes: texts or patterns in the tracebacks of crashes to let pass if the app goes on.
    sandbox: let the app change only its HOME. A dict may add `allow_write` and `allow_network`.
    prompt: the text or pattern with which the app's prompt ends. An output runs until it is back.
    """
    options = dict(locals())
    return launch_for(Runner(), options.pop("command"), cast("LaunchOptions", options))


def launch_for(
    runner: Runner,
    command: Command,
    given: LaunchOptions,
    *,
    before_start: Callable[[str, str], object] | None = None,
    warm_modules: Sequence[str] = (),
    reports_warnings: bool = False,
    on_cold: Callable[[str], object] = _logger.info,
) -> App:
    """`launch`, on behalf of a test runner.

    `before_start` gets the app's Python and its path. `on_cold` hears why a launch is not warm.
    """
    options, arguments = _checked(given), commands.split(command)
    other_runners.watch()
    secrets_for_launch().add_given(options["env"] or {}, arguments)
    home, cwd, setup, now = options["home"], options["cwd"], options["setup"], options["now"]
    access, temporary = checked_sandbox(options["sandbox"]), []
    if home is None:
        temporary.append(home := homes.new_home())
    home = Path(home).absolute()
    _seed(home, options["files"] or {})
    cwd = Path(cwd).absolute() if cwd else home
    if not cwd.is_dir():
        raise FileNotFoundError(f"cwd {str(cwd)!r} is not a folder")

    folders = [cwd, *(Path(folder).absolute() for folder in options["search"]), Path.cwd()]
    variables: dict[str, str | None] = {"LANG": locales.available(options["locale"])}
    variables |= {name: None if v is None else str(v) for name, v in (options["env"] or {}).items()}
    variables |= launch_setup.variables(setup, now, folders, warnings=reports_warnings)
    path = variables.get("PATH", os.environ.get("PATH")) or os.defpath
    resolver = commands.Resolver(folders, options["python"], path)
    resolved = resolver.resolve(arguments)
    if not (resolved.is_python or "PATH" in variables):  # so that a wrapper's `python` is this one
        variables["PATH"] = os.pathsep.join([os.path.dirname(resolver.python), path])
    prepares = setup is not None or now is not None
    if prepares and (flag := commands.barring_flag(resolved.flags)):
        raise ValueError(f"setup= and now= cannot get into a Python that is started with {flag}")
    module_folder = resolver.module_folder(resolved.module) if resolved.module else None
    python_path = [] if resolved.ignores_python_path else _python_path(variables, module_folder)
    if before_start is not None:
        before_start(resolver.interpreter(resolved), os.pathsep.join(python_path))
    with suppress(UserError):  # the app's own probe reports a bad setting, if it comes to matter
        if targets := target_folders(*folders):
            variables.setdefault(TARGETS_VARIABLE, os.pathsep.join(map(str, targets)))
    variables |= injection.variables(
        python_path,
        is_python=resolved.is_python,
        children=options["children"],
        prepares=prepares,
        warns=reports_warnings,
    )

    job = Job(
        resolved.argv,
        {**clean_environment(home), **variables},
        options["size"],
        cwd,
        temporary=temporary,
        encoding=locales.encoding_of(variables),
    )
    if options["warm"]:  # the app's own modules must wait for its mocks, its date and its sandbox
        modules = () if prepares or access is not None else warm_modules
        job = job._replace(fork=partial(templates.fork, modules, on_cold))
    if (sandbox := None if access is None else Sandbox(access, home)) is not None:
        job = sandbox.confined(job)
    with streams.opened(options["stdin"], options["stdout"], folders) as (reader, writer):
        session = Session(
            job._replace(stdin=reader, stdout=writer),
            grapheme_clusters=options["grapheme_clusters"],
            theme=options["theme"],
        )
    session.emulator.transcript.prompts.named = options["prompt"]
    driver = Driver(resolved.name, session, options["timeout"], runner, options["background"])
    driver.state.crashes.known = options["known_crashes"]
    trace = options["trace"]
    tracer = None if trace is None else Tracer(driver, Path(trace).absolute())
    driver.listeners += filter(None, [Watcher(), tracer])
    is_measured = any(name.startswith("COVERAGE_PROCESS") for name in os.environ)
    app = App(driver, home, tracer, is_measured=is_measured)
    session.start()
    atexit.register(_discard, weakref.ref(driver))  # the session's threads keep a live one alive
    try:
        if sandbox is not None:
            session.denials = sandbox.denials
            sandbox.admit(session.process.pid, session.server.endpoint)
        lifetime.wait_for_start(driver)
        _require_started(session, resolved)
        if failures := report.statuses(session, "setup"):
            raise RuntimeError(driver.secrets.hidden_in(failures[0].rstrip()))
    except BaseException:
        session.close()
        raise
    return app


def _checked(given: LaunchOptions) -> LaunchOptions:
    """Return every option, with the defaults of `launch`, or raise for a bad one."""
    defaults = launch.__kwdefaults__ or {}
    if unknown := [name for name in given if name not in defaults]:
        raise TypeError(f"launch() has no option {unknown[0]!r}; it has {', '.join(defaults)}")
    options = cast("LaunchOptions", {**defaults, **given})
    options["size"] = checked_size(options["size"])
    checked_timeout(options["timeout"])
    checked_end("prompt", options["prompt"])
    checked_theme(options["theme"])
    if not isinstance(options["locale"], str):
        raise TypeError(f'locale is a name such as "de_DE.UTF-8", not {options["locale"]!r}')
    if not isinstance(clusters := options["grapheme_clusters"], bool | None):
        raise TypeError(f"grapheme_clusters is True, False or None, not {clusters!r}")
    if not isinstance(options["warm"], bool):
        raise TypeError(f"warm is True or False, not {options['warm']!r}")
    options["known_crashes"] = checked_known_crashes(options["known_crashes"])
    names = options["background"]
    options["background"] = names = [names] if isinstance(names, str) else names
    if not isinstance(names, Collection) or not all(isinstance(name, str) for name in names):
        raise TypeError(f'background is a list of names, such as ["poll_server"], not {names!r}')
    return options


def _discard(reference: weakref.ref[Driver]) -> None:
    if (driver := reference()) is not None:
        driver.session.close()


def _require_started(session: Session, resolved: commands.Resolved) -> None:
    if (error := session.process.start_error) is not None:
        if isinstance(error, FileNotFoundError):
            error.strerror = "Its #! line names a program that does not exist"
        raise error
    if resolved.module and session.exit_status == 1:
        with session.lock:
            missing = _NO_MODULE.search(session.emulator.contents())
        if missing:
            raise FileNotFoundError(missing[1])


def _seed(home: Path, files: Mapping[str, str | bytes]) -> None:
    home.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = Path(os.path.normpath(home / str(name).removeprefix("~/")))
        if not path.is_relative_to(home):
            raise ValueError(f"the seed file {name!r} is outside HOME; give a relative path")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def _python_path(variables: Mapping[str, str | None], module_folder: Path | None) -> list[str]:
    """A module must be found where the test would find it, though the app runs elsewhere."""
    given = variables.get("PYTHONPATH", os.environ.get("PYTHONPATH"))
    paths = given.split(os.pathsep) if given else []
    if module_folder is None and "PYTHONPATH" in variables:
        return paths
    return [os.path.abspath(path) for path in filter(None, [module_folder, *paths])]
