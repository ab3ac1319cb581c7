"""Watch what an import reads and does in a template process, where things are not as in the app."""

from __future__ import annotations

import os
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any

from twinstrument.channel import audit

SIZE = "=size"
"""Stands for the terminal's size among the variables that were read."""

# These take a path first. Python raises an audit event for the one kind, and none for the other.
_PATH_EVENTS = (
    "open", "os.listdir", "os.scandir", "os.mkdir", "os.remove", "os.rmdir", "os.rename",
    "os.chmod", "os.chown", "os.utime", "os.truncate", "os.chdir", "sqlite3.connect",
)  # fmt: skip
_PATH_FUNCTIONS = ("stat", "lstat", "access", "readlink", "statvfs")
_PROGRAM_EVENTS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork")


class ImportWatcher:
    def __init__(self) -> None:
        self.reads: set[str] = set()  # variables, on which launches must agree to share a template
        self.objections: list[str] = []  # why none can share it; each follows "importing X"
        self.generators: list[random.Random] = []  # those that the system has seeded
        self.is_on = False

    @contextmanager
    def watching(self, *, may_start_programs: bool) -> Iterator[None]:
        """Note what happens inside. The frameworks' imports run `ldconfig` to find libraries."""
        with ExitStack() as stack:

            def watch(owner: object, name: str, note: Callable[..., object]) -> None:
                original = getattr(owner, name)
                stack.callback(setattr, owner, name, original)
                is_method = isinstance(owner, type)
                watched = _Watched(original, self._while_on(note))
                setattr(owner, name, (lambda *a, **k: watched(*a, **k)) if is_method else watched)

            def watch_attributes(module: ModuleType, objection: str, *names: str) -> None:
                note = self._while_on(self._objection(objection))
                properties = {name: _watched_attribute(name, note) for name in names}
                stack.callback(setattr, module, "__class__", ModuleType)
                module.__class__ = type("module", (ModuleType,), properties)

            watch(type(os.environ), "__getitem__", self._note_variable)
            watch(type(os.environ), "__iter__", self._objection("reads the whole environment"))
            watch(os, "get_terminal_size", lambda *_: self.reads.add(SIZE))
            watch(os, "urandom", self._note_entropy)
            watch(random, "_urandom", self._note_entropy)
            watch(random.Random, "seed", self._note_seed)
            watch_attributes(sys, "reads sys.argv", "argv", "orig_argv")
            watch_attributes(sys.modules["__main__"], "looks at __main__", "__file__")
            for name in ("getcwd", "getcwdb"):
                watch(os, name, self._objection("reads the working directory"))
            for name in _PATH_FUNCTIONS:
                watch(os, name, self._note_path)
            events = dict.fromkeys(_PATH_EVENTS, self._while_on(self._note_path))
            if not may_start_programs:
                events |= dict.fromkeys(_PROGRAM_EVENTS, self._while_on(self._note_program))
            for event, note in events.items():
                audit.listen(event, lambda arguments, note=note: note(*arguments))  # type: ignore[misc]
                stack.callback(audit.ignore, event)
            self.is_on = True
            stack.callback(setattr, self, "is_on", False)
            yield

    def _while_on(self, note: Callable[..., object]) -> Callable[..., object]:
        """A module may keep a watched function, as by `from os import getcwd`."""
        return lambda *arguments, **options: self.is_on and note(*arguments, **options)

    def _objection(self, text: str) -> Callable[..., None]:
        return lambda *_: self.objections.append(text)

    def _refuse(self, objection: str) -> None:
        """Object, and stop the call: the template's working directory is the root of all files."""
        self.objections.append(objection)
        raise PermissionError(objection)

    def _note_path(self, path: object = None, *_: object, **__: object) -> None:
        if path is None or isinstance(path, str | bytes | os.PathLike):
            text = "." if path is None else os.fsdecode(path)
            if not (os.path.isabs(text) or text == ":memory:" or text.startswith("<")):
                self._refuse(f"looks for {text!r} in the working directory")

    def _note_program(self, *_: object) -> None:
        self._refuse("starts a program")

    def _note_variable(self, _: object, name: str | bytes) -> None:
        self.reads.add(os.fsdecode(name))
        if os.fsdecode(name) == "HOME":
            self.objections.append("reads HOME")

    def _note_entropy(self, *_: object) -> None:
        # multiprocessing's key only tells a process's own family from strangers.
        if sys._getframe(3).f_globals.get("__name__") != "multiprocessing.process":
            self.objections.append("draws random numbers")

    def _note_seed(self, generator: random.Random, a: object = None, version: int = 2) -> None:
        self.generators = [each for each in self.generators if each is not generator]
        if a is None:
            self.generators.append(generator)


class _Watched:
    """A function that is noted when called. It equals the original, for `os.supports_fd`."""

    def __init__(self, original: Callable[..., Any], note: Callable[..., object]) -> None:
        self.__wrapped__, self.__name__, self._note = original, original.__name__, note

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        self._note(*arguments, **options)
        return self.__wrapped__(*arguments, **options)

    def __eq__(self, other: object) -> bool:
        return bool(self.__wrapped__ == getattr(other, "__wrapped__", other))

    def __hash__(self) -> int:
        return hash(self.__wrapped__)


def _watched_attribute(name: str, note: Callable[[], object]) -> property:
    def get(module: ModuleType) -> object:
        note()
        return vars(module)[name]

    def put(module: ModuleType, value: object) -> None:
        note()
        vars(module)[name] = value

    return property(get, put)
