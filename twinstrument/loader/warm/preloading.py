"""Import ahead of the apps in a template process, and tell which launches that is true to."""

from __future__ import annotations

import os
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from importlib.machinery import PathFinder
from typing import Any

from twinstrument.catalog.copies import Copy, importable_copy, matching_target
from twinstrument.catalog.distributions import distributions
from twinstrument.catalog.settings import cache_folder
from twinstrument.errors import UserError
from twinstrument.loader.entry import startup
from twinstrument.loader.patching.bundles import bundle_for
from twinstrument.loader.patching.cache import Bundle
from twinstrument.loader.patching.finder import finder

SIZE = "=size"
"""Stands for the terminal's size among the variables that were read."""

_STANDARD_LIBRARY = os.path.dirname(os.__file__)
_OURS = (
    "loader.entry.injection",
    "loader.entry.shadowing",
    "probes.log_records",
    "publishing.logs",
    "channel.setup",
)


class Preloaded:
    """Raises a UserError if the imports leave anything that two apps must not share."""

    def __init__(self, modules: Sequence[str], folder: str | None, at_start: set[str]) -> None:
        """`folder` is the app's, if some of `modules` are there."""
        self.reads: set[str] = set()
        self._at_start = at_start
        self._generators: list[random.Random] = []
        self._objections: list[str] = []
        self._is_watching = False
        self._probes: set[str] = set()  # modules of ours that a first frame would import
        _require_plain_interpreter()
        for name in _OURS:
            import_module(f"twinstrument.{name}")
        folders = [] if folder is None else [folder]
        sys.path[:0] = folders
        for name in [*self._certified_frameworks(), *modules]:
            self._import(name)
        for name in sorted(self._probes):
            self._import(name)
        for each in folders:
            sys.path.remove(each)
        self._files = {file: _version_of(file) for file in _files_outside_standard_library()}

    def is_stale(self) -> bool:
        return any(_version_of(file) != version for file, version in self._files.items())

    def require_fit_for(self, folder: str | None, main: str | None) -> None:
        """`folder` is about to be `sys.path[0]`, and `main` is what follows -m."""
        if main not in (None, "__main__"):
            is_package = hasattr(sys.modules.get(main or ""), "__path__")
            if (f"{main}.__main__" if is_package else main) in sys.modules:
                raise UserError(f"{main} is to run as the main module, but is already imported")
        if folder is None:
            return
        names = {entry.partition(".")[0] for entry in os.listdir(folder)}
        for name in sorted(names & sys.modules.keys() - self._at_start - {"twinstrument"}):
            sys.path_importer_cache.pop(folder, None)
            spec = PathFinder.find_spec(name, [folder])
            loaded = getattr(sys.modules[name], "__file__", None)
            if spec and spec.origin and loaded and not os.path.samefile(spec.origin, loaded):
                raise UserError(f"the app has a module {name} of its own, and another is imported")

    def reseed(self) -> None:
        """`random` does this for its own generator only."""
        for generator in self._generators:
            generator.seed()

    def _certified_frameworks(self) -> list[str]:
        """Any other is left for the app to import, and to be told why it gets no tree."""
        packages = []
        for distribution in distributions():
            if distribution.package in sys.modules:
                raise UserError(f"{distribution.name} is imported as Python starts")
            if not distribution.is_addon and (copy := importable_copy(distribution)):
                with suppress(UserError):
                    matching_target(copy)
                    packages.append(distribution.package)
            finder.watch(distribution, self._patch)
        return packages

    def _patch(self, copy: Copy) -> Bundle | None:
        was_watching, self._is_watching = self._is_watching, False
        try:
            target = matching_target(copy)
            bundle = bundle_for(copy, target, cache_folder(), sys.path)
        except UserError:
            self._objections.append(f"needs {copy.label}, which cannot be patched")
            return None
        finally:
            self._is_watching = was_watching
        if not copy.distribution.is_addon:
            startup.preloaded[copy.distribution.framework] = target.version
            copy.distribution.claims()  # each fork's hello needs them
            self._probes.add(f"twinstrument.recognizers.maps.{copy.distribution.framework}")
        self._probes |= {
            constant
            for code in bundle.modules.values()
            for constant in code.co_consts
            if isinstance(constant, str) and constant.startswith("twinstrument.probes.")
        }
        return bundle

    def _import(self, name: str) -> None:
        before = _resources()
        try:
            with self._watching():
                import_module(name)
        except BaseException as error:
            self._objections.append(f"fails with {error!r}")
        self._objections += [what for what, now in _resources().items() if now != before[what]]
        if self._objections:
            raise UserError(f"importing {name} {self._objections[0]}")

    @contextmanager
    def _watching(self) -> Iterator[None]:
        """A module may keep a wrapper, as by `from os import getcwd`. That then only passes on."""
        with ExitStack() as stack:

            def watch(owner: object, name: str, note: Callable[..., object]) -> None:
                original = getattr(owner, name)

                def wrapper(*arguments: Any, **options: Any) -> Any:
                    if self._is_watching:
                        note(*arguments, **options)
                    return original(*arguments, **options)

                setattr(owner, name, wrapper)
                stack.callback(setattr, owner, name, original)

            def objection(text: str) -> Callable[..., None]:
                return lambda *_: self._objections.append(text)

            watch(type(os.environ), "__getitem__", self._note_variable)
            watch(type(os.environ), "__iter__", objection("reads the whole environment"))
            watch(os, "get_terminal_size", lambda *_: self.reads.add(SIZE))
            watch(os, "getcwd", objection("reads the working directory"))
            watch(os, "urandom", self._note_entropy)
            watch(random, "_urandom", self._note_entropy)
            watch(random.Random, "seed", self._note_seed)
            self._is_watching = True
            stack.callback(setattr, self, "_is_watching", False)
            yield

    def _note_variable(self, _: object, name: str | bytes) -> None:
        self.reads.add(os.fsdecode(name))
        if os.fsdecode(name) == "HOME":
            self._objections.append("reads HOME")

    def _note_entropy(self, *_: object) -> None:
        # multiprocessing's key only tells a process's own family from strangers.
        if sys._getframe(2).f_globals.get("__name__") != "multiprocessing.process":
            self._objections.append("draws random numbers")

    def _note_seed(self, generator: random.Random, a: object = None, version: int = 2) -> None:
        self._generators = [each for each in self._generators if each is not generator]
        if a is None:
            self._generators.append(generator)


def _require_plain_interpreter() -> None:
    for name in ("sitecustomize", "usercustomize"):
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and os.path.dirname(file) != _STANDARD_LIBRARY:  # a distribution's is there
            raise UserError(f"{file} has to run in each process")
    if sys.gettrace() or sys.getprofile() or "coverage" in sys.modules:
        raise UserError("its Python is traced or measured from the start")


def _resources() -> dict[str, object]:
    """What a fork would share or lose, by what an import that changes it is said to do."""
    return {
        "leaves a file or a socket open": set(os.listdir("/proc/self/fd")),
        "starts a thread": set(os.listdir("/proc/self/task")),
        "changes the working directory": os.getcwd(),
        "seeds or draws random numbers": random.getstate(),
        "sets up readline for its terminal": "readline" in sys.modules,
    }


def _files_outside_standard_library() -> Iterator[str]:
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] not in {*sys.stdlib_module_names, "twinstrument"}:
            with suppress(AttributeError):  # a lazy module must not be woken
                if isinstance(file := object.__getattribute__(module, "__file__"), str):
                    yield file


def _version_of(file: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
