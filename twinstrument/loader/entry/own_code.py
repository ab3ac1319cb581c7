"""Load our own modules quickly in an app's process, also where Python keeps no bytecode for them.

That is so in many containers: the installer compiled nothing, and either the package is read-only
or PYTHONDONTWRITEBYTECODE is set. Each launch would compile a hundred modules.
"""

from __future__ import annotations

import _imp
import gc
import marshal
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import SOURCE_SUFFIXES, FileFinder, SourceFileLoader
from importlib.util import cache_from_source, source_hash
from pathlib import Path
from types import CodeType

from twinstrument.catalog.settings import cache_folder
from twinstrument.loader.privacy import require_private

_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_SEAL_BYTES = 8


@contextmanager
def loading_ourselves() -> Iterator[None]:
    """Imports make no garbage, so the collector rests meanwhile."""
    if sys.dont_write_bytecode or not os.path.exists(cache_from_source(__file__)):
        _use_cache()
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


def _use_cache() -> None:
    folder = cache_folder() / "bytecode"
    try:
        for each in (folder.parent, folder):
            each.mkdir(mode=0o700, parents=True, exist_ok=True)
            require_private(each, each.stat())
    except OSError:
        return
    _CachingLoader.folder = folder
    sys.path_hooks.insert(0, _finder_for)
    for path in list(filter(_is_ours, sys.path_importer_cache)):
        del sys.path_importer_cache[path]


def _is_ours(path: str) -> bool:
    """`wire` loads some of Termwright's modules as ours."""
    return f"{path}/".startswith(f"{_PACKAGE}/") or os.path.basename(path) == "termwright"


def _finder_for(path: str) -> FileFinder:
    if not (_is_ours(path) and os.path.isfile(f"{path}/__init__.py")):
        raise ImportError(path)
    return FileFinder(path, (_CachingLoader, SOURCE_SUFFIXES))


class _CachingLoader(SourceFileLoader):
    """Keeps the code in our cache, under the hash of its source. Any doubt makes a miss."""

    folder: Path

    def get_code(self, fullname: str) -> CodeType | None:
        if not fullname.startswith("twinstrument.") or os.path.exists(cache_from_source(self.path)):
            return super().get_code(fullname)
        source = self.get_data(self.path)
        # The hash is keyed with the interpreter's magic number.
        entry = self.folder / f"{fullname}-{sys.flags.optimize}-{source_hash(source).hex()}"
        with suppress(OSError), open(entry, "rb") as file:
            require_private(entry, os.fstat(file.fileno()))
            seal, payload = file.read(_SEAL_BYTES), file.read()
            if seal == source_hash(payload):
                code: CodeType = marshal.loads(payload)
                _imp._fix_co_filename(code, self.path)  # type: ignore[attr-defined]
                return code
        code = self.source_to_code(source, self.path)
        payload = marshal.dumps(code)
        # Python's own writer for a `.pyc`: it replaces the file in one step, and fails silently.
        self.set_data(str(entry), source_hash(payload) + payload, _mode=0o600)
        return code
