"""Import ahead of the apps in a template process, and tell which launches that is true to."""

from __future__ import annotations

import os
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from importlib.machinery import PathFinder

from twinstrument.catalog.copies import Copy, importable_copy, matching_target
from twinstrument.catalog.distributions import distributions
from twinstrument.catalog.settings import cache_folder
from twinstrument.errors import UserError
from twinstrument.loader.entry import startup
from twinstrument.loader.entry.submodules import HiddenImports
from twinstrument.loader.patching.bundles import bundle_for
from twinstrument.loader.patching.cache import Bundle
from twinstrument.loader.patching.finder import finder
from twinstrument.loader.warm.watching import ImportWatcher

_STANDARD_LIBRARY = os.path.dirname(os.__file__)
_OURS = (
    "loader.entry.injection",
    "loader.entry.shadowing",
    "probes.log_records",
    "publishing.logs",
    "channel.setup",
)


class Preloaded:
    """The template's imports. Raises UserError if they leave what two apps must not share."""

    def __init__(self, modules: Sequence[str], folder: str | None, at_start: set[str]) -> None:
        """Import the frameworks and `modules`. `folder` is the app's, if some of them are there."""
        self._watcher = ImportWatcher()
        self.reads = self._watcher.reads
        self._at_start = at_start
        self._probes: set[str] = set()  # modules of ours that a first frame would import
        _require_plain_interpreter()
        with HiddenImports():
            for name in _OURS:
                import_module(f"twinstrument.{name}")
        folders = [] if folder is None else [folder]
        sys.path[:0] = folders
        with HiddenImports():  # an app has only one of the frameworks, or none
            for name in self._certified_frameworks():
                self._import(name, is_listed=False)
        for name in modules:
            self._import(name, is_listed=True)
        with HiddenImports():
            for name in sorted(self._probes):
                self._import(name, is_listed=False)
        for each in folders:
            sys.path.remove(each)
        self._files = {file: _version_of(file) for file in _files_outside_standard_library()}

    def is_stale(self) -> bool:
        return any(_version_of(file) != version for file, version in self._files.items())

    def require_fit_for(self, folder: str | None, main: str | None) -> None:
        """Raise UserError if the imports would stand in for the app's own modules.

        `folder` is about to be `sys.path[0]`, and `main` is what follows -m.
        """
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
        """Seed the imports' generators anew in a fork. `random` does so for its own only."""
        for generator in self._watcher.generators:
            generator.seed()

    def _certified_frameworks(self) -> list[str]:
        """Return the frameworks to import. An app that imports another is told what is wrong."""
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
        was_watching, self._watcher.is_on = self._watcher.is_on, False
        try:
            target = matching_target(copy)
            bundle = bundle_for(copy, target, cache_folder(), sys.path)
        except UserError:
            self._watcher.objections.append(f"needs {copy.label}, which cannot be patched")
            return None
        finally:
            self._watcher.is_on = was_watching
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

    def _import(self, name: str, *, is_listed: bool) -> None:
        before = _resources()
        try:
            with self._watcher.watching(may_start_programs=not is_listed):
                __import__(name)  # unlike `import_module`, this is seen by `HiddenImports`
        except BaseException as error:
            self._watcher.objections.append(f"fails with {error!r}")
        self._watcher.objections += [
            what for what, now in _resources().items() if now != before[what]
        ]
        if self._watcher.objections:
            raise UserError(f"importing {name} {self._watcher.objections[0]}")


def _require_plain_interpreter() -> None:
    for name in ("sitecustomize", "usercustomize"):
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and os.path.dirname(file) != _STANDARD_LIBRARY:  # a distribution's is there
            raise UserError(f"{file} has to run in each process")
    if sys.gettrace() or sys.getprofile() or "coverage" in sys.modules:
        raise UserError("its Python is traced or measured from the start")


def _resources() -> dict[str, object]:
    """Return what a fork would share or lose, keyed by the objection to a change in it."""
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
