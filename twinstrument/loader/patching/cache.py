"""The user's cache of patched code. Any doubt about an entry makes it a miss."""

from __future__ import annotations

import contextlib
import hashlib
import marshal
import os
import sys
import time
from collections.abc import Iterator
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from types import CodeType
from typing import NamedTuple

from twinstrument.catalog import memos
from twinstrument.catalog.distributions import Distribution
from twinstrument.catalog.files import PACKAGE
from twinstrument.catalog.privacy import require_private
from twinstrument.catalog.targets import Target

_DIGEST_BYTES = 32
_LOCK_PATIENCE_SECONDS = 20


class Bundle(NamedTuple):
    """The patched code of one release. It is kept together, so it is served whole or not at all."""

    modules: dict[str, CodeType]  # by path in the package
    quirks: frozenset[str]

    def dumps(self) -> bytes:
        return marshal.dumps(tuple(self))

    @classmethod
    def loads(cls, payload: bytes) -> Bundle:
        return cls(*marshal.loads(payload))


class CacheEntry:
    """Where one bundle is kept, keyed by sources, patches, codemod and interpreter."""

    def __init__(self, folder: Path, distribution: Distribution, target: Target) -> None:
        pinned = (target.version, target.patch_set, sorted(target.files.items()))
        key = hashlib.sha256(MAGIC_NUMBER + repr((pinned, sys.flags.optimize)).encode())
        with os.scandir(distribution.patches) as entries:
            patch_folders = sorted(each.path for each in entries if each.is_dir())
        recipe = [
            f"{distribution.patches}/framework.toml",
            *(file for each in patch_folders for file in _files_in(each, ".toml")),
            *_files_in(f"{PACKAGE}/build", ".py"),
            f"{PACKAGE}/loader/patching/compiling.py",
            f"{PACKAGE}/loader/patching/positions.py",
            f"{PACKAGE}/__init__.py",  # holds our version
        ]
        key.update(memos.remembered("recipe", recipe, lambda: b"".join(map(_digest, recipe))))
        self._key = key.digest()
        tag = sys.implementation.cache_tag
        self.path = folder / f"{distribution.name}-{target.version}-{tag}-{key.hexdigest()[:20]}"

    def read(self) -> Bundle:
        """Return the bundle. Raise OSError unless the entry is whole and only we could write it."""
        require_private(self.path.parent, self.path.parent.stat())
        with self.path.open("rb") as file:
            require_private(self.path, os.fstat(file.fileno()))
            seal, payload = file.read(_DIGEST_BYTES), file.read()
        if seal != self._seal(payload):
            raise OSError(f"{self.path} is truncated or corrupt")
        return Bundle.loads(payload)

    def write(self, bundle: Bundle) -> None:
        """Replace the entry in one step, or raise OSError and leave nothing behind."""
        prepare_folder(self.path.parent)
        payload = bundle.dumps()
        draft = Path(f"{self.path}.{os.urandom(4).hex()}.part")
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644), "wb") as file:
                file.write(self._seal(payload) + payload)
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)

    @contextlib.contextmanager
    def turn_to_build(self) -> Iterator[None]:
        """Wait for another process's build of this entry, so that parallel tests pay for one.

        The lock only saves work. Without it, or past our patience, we build too.
        """
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError, ImportError):
                import fcntl

                prepare_folder(self.path.parent)
                lock = os.open(f"{self.path}.lock", os.O_RDWR | os.O_CREAT, 0o600)
                stack.callback(os.close, lock)
                deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
                while time.monotonic() < deadline:
                    try:
                        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        break
                    except BlockingIOError:
                        time.sleep(0.02)
            yield

    def _seal(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._key + payload).digest()


def _files_in(folder: str, suffix: str) -> list[str]:
    return sorted(f"{folder}/{name}" for name in os.listdir(folder) if name.endswith(suffix))


def _digest(file: str) -> bytes:
    return os.path.basename(file).encode() + hashlib.sha256(Path(file).read_bytes()).digest()


def prepare_folder(folder: Path) -> None:
    """Create a cache folder, and raise OSError if another user can write to it."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    require_private(folder, folder.stat())
