"""Warm launches: keep template processes, and have one fork in place of starting Python.

`loader/warm/template.py` is the other side.
"""

from __future__ import annotations

import atexit
import json
import os
import socket
import subprocess
import sys
import termios
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from importlib.machinery import PathFinder
from typing import Any, NamedTuple

from twinstrument.catalog.files import PACKAGE
from twinstrument.testing._process import commands, leader
from twinstrument.testing._process.leaders import Start, inherited
from twinstrument.testing._process.process import readable

_SCRIPT = str(PACKAGE / "loader" / "warm" / "template_main.py")
_MOST_TEMPLATES = 4
_PATIENCE_SECONDS = 60  # a first build is among the imports
_TO_FINISH_PRINTING_SECONDS = 1
_SIZE = "=size"
# The interpreter, the C library or our loader reads these before a template can watch for it.
_READ_AT_START = (
    "PYTHON", "LANG", "LC_", "LOCPATH", "TZ", "LD_", "GLIBC_", "MALLOC_", "OPENSSL_", "SETUPTOOLS_",
    "PYENV_", "TWINSTRUMENT_CACHE_DIR", "TWINSTRUMENT_TARGETS", "TWINSTRUMENT_DRIVER",
)  # fmt: skip
_PROBE = ("TERMWRIGHT_ENDPOINT", "TERMWRIGHT_TOKEN")
_PER_LAUNCH = ("TERMWRIGHT_", "TWINSTRUMENT_SETUP", "TWINSTRUMENT_PREPARE", leader.SANDBOX_VARIABLE)


class _Cold(Exception):
    """Says why a fork would not be true to a cold start."""


class _Recipe(NamedTuple):
    """Launches can share a template only if they agree on this."""

    interpreter: list[str]  # with its options
    modules: list[str]
    folder: str | None  # the app's, if some of the modules are there
    variables: dict[str, str]
    inherited: list[object]  # from our own process


def fork(modules: Sequence[str], on_cold: Callable[[str], object], start: Start) -> bool:
    """Start the leader of a warm app. Or call `on_cold` with the reason, and return False."""
    try:
        recipe, arguments = _recipe(start, modules)
        _pool(os.getpid()).fork(recipe, arguments, start)
    except _Cold as reason:
        printable = "".join(each if each.isprintable() else " " for each in str(reason))
        on_cold(f"a warm launch started cold: {printable}")
        return False
    return True


def _recipe(start: Start, modules: Sequence[str]) -> tuple[_Recipe, list[str]]:
    """Return a launch's recipe, and what follows the interpreter's options. Or raise _Cold."""
    (python, *words), env = start.command, start.env
    flags, target, module = commands.parse_python(words)
    first = target - bool(module)
    if sys.platform != "linux":
        raise _Cold("a fork without an exec is safe on Linux only")
    if not commands.is_python(python):
        raise _Cold("the command does not start with a Python interpreter")
    if unfit := [flag for flag in flags if flag in "IEScix"]:
        raise _Cold(f"Python is started with -{unfit[0]}")
    if words[target:][:1] in ([], ["-"]) or (module and words[first:target] != ["-m"]):
        raise _Cold("the command names neither a script nor, after a separate -m, a module")
    if start.is_redirected:
        raise _Cold("it has stdin= or stdout=")
    if any(name.startswith(("COVERAGE_PROCESS_", "COV_CORE_")) for name in env):
        raise _Cold("coverage measures it")
    if env.get("PYTHONINSPECT") or not all(name in env for name in _PROBE):
        raise _Cold("its environment turns the probe off, or Python's prompt on")
    if not all(map(os.path.isabs, env["PYTHONPATH"].split(os.pathsep))):
        raise _Cold("its PYTHONPATH has a relative folder")
    script = os.path.realpath(os.path.join(start.cwd, words[target]))
    folder = start.cwd if module else script if os.path.isdir(script) else os.path.dirname(script)
    is_needed = "P" not in flags and not env.get("PYTHONSAFEPATH")
    is_needed &= any(PathFinder.find_spec(name.partition(".")[0], [folder]) for name in modules)
    recipe = _Recipe(
        [python, *(word for word in words[:first] if word != "--")],
        list(modules),
        folder if is_needed else None,
        {name: value for name, value in env.items() if name.startswith(_READ_AT_START)},
        inherited(),
    )
    return recipe, words[first:]


class _Template:
    def __init__(self, recipe: _Recipe, start: Start) -> None:
        self.recipe, self._reads = recipe, dict[str, object]()
        self.refusal: str | None = None
        env = {name: value for name, value in start.env.items() if not name.startswith(_PER_LAUNCH)}
        env |= {"HOME": os.devnull, "TWINSTRUMENT_CONTROL": ""}
        with ExitStack() as resources:
            # Python sets its streams up for a terminal only if it starts in one.
            self._master, slave = os.openpty()
            resources.callback(os.close, self._master)
            self._socket, theirs = socket.socketpair()
            resources.enter_context(self._socket).settimeout(_PATIENCE_SECONDS)
            self._answers = resources.enter_context(self._socket.makefile("rb"))
            resources.callback(os.close, slave)
            termios.tcsetwinsize(slave, termios.tcgetwinsize(start.terminal))
            with theirs:
                os.set_blocking(theirs.fileno(), True)
                self.process = subprocess.Popen(
                    [*recipe.interpreter, _SCRIPT, str(theirs.fileno())],
                    stdin=slave,
                    stdout=slave,
                    stderr=slave,
                    pass_fds=[theirs.fileno()],
                    env=env,
                    cwd="/",
                    start_new_session=True,
                )
            self._resources = resources.pop_all()
        try:
            order = {"modules": recipe.modules, "folder": recipe.folder, "environment": env}
            answer = self._prepare(order | {"leader": leader.__file__})
        except BaseException:
            self.process.kill()
            self.close()
            raise
        self._reads = {name: _value(name, start) for name in answer.get("reads", ())}
        if "cold" in answer:
            self.refusal = answer["cold"]
            self.process.kill()
            self.process.wait()
            self.close()

    def _prepare(self, order: Mapping[str, object]) -> dict[str, Any]:
        with suppress(OSError):
            self._socket.sendall(_line(order), socket.MSG_NOSIGNAL)
        if not readable([self._socket.fileno(), self._master], _PATIENCE_SECONDS):
            return {"cold": f"the imports took more than {_PATIENCE_SECONDS} s"}
        answer = self._answer() if readable([self._socket.fileno()], 0) else {}
        if "cold" not in answer and readable([self._master], 0):
            readable([self._socket.fileno()], _TO_FINISH_PRINTING_SECONDS)
            printed = os.read(self._master, 1 << 16).decode(errors="replace").strip()
            last_line = printed.rpartition("\n")[2][:200]
            return {"cold": f"Python or an import prints {last_line!r}"}
        return answer or {"cold": "the template process ended"}

    def fits(self, recipe: _Recipe, start: Start) -> bool:
        reads = self._reads.items()
        return recipe == self.recipe and all(_value(name, start) == was for name, was in reads)

    def fork(self, arguments: list[str], start: Start) -> bool:
        """Start a leader. Return False if this template is out of date, or has gone."""
        if self.refusal is not None:
            raise _Cold(self.refusal)
        launch = {"command": start.command, "arguments": arguments, "cwd": start.cwd}
        answer = {}
        try:
            descriptors = [start.terminal, start.reports, start.lifeline]
            socket.send_fds(self._socket, [b"."], descriptors, socket.MSG_NOSIGNAL)
            self._socket.sendall(_line(launch | {"environment": start.env}), socket.MSG_NOSIGNAL)
            answer = self._answer()
        except ConnectionError:
            return False
        finally:
            if not answer:  # a late answer must not be taken for the next launch's
                self._reads = {_SIZE: None}
        if "cold" in answer:
            raise _Cold(answer["cold"])
        return "pid" in answer

    def close(self) -> None:
        """It ends when its last app has."""
        self._resources.close()

    def _answer(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._answers.readline() or "{}"))
        except ConnectionError:
            return {}


class _Pool:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._templates: list[_Template] = []  # the last one used is last
        self._ending: list[subprocess.Popen[bytes]] = []

    def fork(self, recipe: _Recipe, arguments: list[str], start: Start) -> None:
        with self._lock:
            self._ending = [process for process in self._ending if process.poll() is None]
            for _ in range(2):
                template = self._template(recipe, start)
                if template.fork(arguments, start):
                    return
                self._retire(template)
            raise _Cold("a new template process has ended, or is already out of date")

    def close(self, owner: int) -> None:
        if os.getpid() == owner:  # and no fork of it
            for template in list(self._templates):
                self._retire(template)
            for process in self._ending:
                process.kill()
                process.wait()

    def _template(self, recipe: _Recipe, start: Start) -> _Template:
        if found := next((each for each in self._templates if each.fits(recipe, start)), None):
            self._templates.remove(found)
        try:
            self._templates.append(found or _Template(recipe, start))
        except OSError as error:
            raise _Cold(f"the template process did not start: {error}") from None
        if len(self._templates) > _MOST_TEMPLATES:
            self._retire(self._templates[0])
        return self._templates[-1]

    def _retire(self, template: _Template) -> None:
        self._templates.remove(template)
        self._ending.append(template.process)
        template.close()


@cache
def _pool(pid: int) -> _Pool:
    """Each process has its own, and so has each worker of xdist."""
    pool = _Pool()
    atexit.register(pool.close, pid)
    return pool


def _value(name: str, start: Start) -> object:
    return termios.tcgetwinsize(start.terminal) if name == _SIZE else start.env.get(name)


def _line(message: Mapping[str, object]) -> bytes:
    return json.dumps(message).encode() + b"\n"
