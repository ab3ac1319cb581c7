"""The import hook. It asks once for each package whether to patch it, and then serves the code."""

from __future__ import annotations

import _imp
import os
import sys
import threading
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType

from twinstrument.catalog.copies import Copy, copy_from_spec
from twinstrument.catalog.distributions import Distribution
from twinstrument.errors import UserError
from twinstrument.loader.patching.cache import Bundle
from twinstrument.probes import outlet

Decide = Callable[[Copy], Bundle | None]
"""Gives the code to serve for a copy, or None to leave it untouched."""


class PatchedLoader(SourceFileLoader):
    """Python's own loader, except that it neither reads nor writes the module's `.pyc`."""

    def __init__(self, fullname: str, path: str, code: CodeType) -> None:
        super().__init__(fullname, path)
        self._code = code

    def get_code(self, fullname: str) -> CodeType:
        # What the import system does to a `.pyc` that has moved.
        _imp._fix_co_filename(self._code, self.path)  # type: ignore[attr-defined]
        return self._code


def module_name(package: str, path: str) -> str:
    return f"{package}/{path}".removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def require_not_imported(copy: Copy, bundle: Bundle) -> None:
    for path in bundle.modules:
        if (name := module_name(copy.distribution.package, path)) in sys.modules:
            raise UserError(f"{name} was imported before twinstrument could patch it")


class Finder:
    def __init__(self) -> None:
        self._undecided: dict[str, tuple[Distribution, Decide]] = {}
        self._patched: dict[str, tuple[str, CodeType]] = {}  # module name -> its file and code
        self._delegating = threading.local()

    def watch(self, distribution: Distribution, decide: Decide) -> None:
        self._undecided[distribution.package] = (distribution, decide)
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def settle(self, package: str) -> None:
        """Decide about a watched package now, if it can be found and that is still to do."""
        if package not in self._undecided:
            return
        distribution, decide = self._undecided[package]
        spec = getattr(sys.modules.get(package), "__spec__", None) or self._others(package)
        copy = copy_from_spec(distribution, spec)
        if copy is None:
            return
        del self._undecided[package]
        if (bundle := decide(copy)) is not None:
            outlet.quirks[distribution.name] = bundle.quirks
            for path, code in bundle.modules.items():
                self._patched[module_name(package, path)] = (f"{copy.root}/{path}", code)

    def find_spec(
        self, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if getattr(self._delegating, "active", False):
            return None
        self._stay_first()
        self.settle(fullname.partition(".")[0])
        if fullname not in self._patched:
            return None
        file, code = self._patched[fullname]
        spec = self._others(fullname, path, target)
        # After `sys.modules` was purged, the same name may lead to a copy that nobody checked.
        if spec is not None and spec.origin is not None and os.path.abspath(spec.origin) == file:
            spec.loader = PatchedLoader(fullname, spec.origin, code)
        return spec

    def _stay_first(self) -> None:
        """Move to the front of the hooks: one ahead of us could load a module unpatched.

        The others lose nothing, as we ask them in their order. Moving to the front is safe while
        the import system walks the list: the entries behind us keep their places.
        """
        if sys.meta_path[0] is not self and self in sys.meta_path:
            sys.meta_path[:] = [self, *(each for each in sys.meta_path if each is not self)]
            for package in [name for name in self._undecided if name in sys.modules]:
                self.settle(package)

    def _others(
        self, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        self._delegating.active = True  # other hooks delegate too, and would come back to us
        try:
            for finder in list(sys.meta_path):
                find = getattr(finder, "find_spec", None)
                if find is not None and (spec := find(fullname, path, target)) is not None:
                    return spec  # type: ignore[no-any-return]
            return None
        finally:
            self._delegating.active = False


finder = Finder()
