"""Keep what a launch computes from files, for the launches that follow.

As in git's index, a file counts as unchanged while its inode, size and times are. Those include
the time of its last change, which no program can set. Any doubt about a memo makes it a miss.
"""

from __future__ import annotations

import marshal
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.util import MAGIC_NUMBER, source_hash
from typing import Any, TypeVar

from twinstrument.catalog.privacy import require_private

T = TypeVar("T")

_SEAL_BYTES = 8
_SECOND = 1_000_000_000
# Two writes within one tick of a file system's clock leave the same times. Some count in seconds.
_FINE_TICK, _COARSE_TICK = _SECOND // 20, 2 * _SECOND

_folder: str | None = None


def keep_in(cache: str | os.PathLike[str]) -> bool:
    """Turn memos on for all callers, if the cache allows. Only an app's process does so."""
    global _folder
    _folder = folder_in(cache)
    return _folder is not None


def folder_in(cache: str | os.PathLike[str]) -> str | None:
    """Return the folder for memos, or None unless the cache is private and writable."""
    folder = os.path.join(cache, "memos")
    with suppress(OSError):
        for each in (cache, folder):
            os.makedirs(each, mode=0o700, exist_ok=True)
            require_private(each, os.stat(each))
        return folder if os.access(folder, os.W_OK) else None
    return None


def remembered(
    name: str, files: Sequence[str], compute: Callable[[], T], folder: str | None = None
) -> T:
    """Return `compute()`, which depends on `files` alone, and which `marshal` can store."""
    if (folder := folder or _folder) is None:
        return compute()
    now, stamps = time.time_ns(), list(map(_stamp, files))
    name = f"{name}-{source_hash(os.fsencode(chr(0).join(files))).hex()}"
    if (memo := stored(name, folder)) is not None and memo[0] == stamps:
        value: T = memo[1]
        return value
    value = compute()
    if not any(_is_recent(stamp[-1], now) for stamp in stamps if stamp):
        store(name, (stamps, value), folder)
    return value


def stored(name: str, folder: str | None = None) -> Any:
    """Return what this kind of interpreter has last stored under a name, or None."""
    if (path := _path(name, folder)) is not None:
        with suppress(OSError), open(path, "rb", buffering=0) as file:
            require_private(path, os.fstat(file.fileno()))
            seal, payload = file.read(_SEAL_BYTES), file.readall()
            if seal == source_hash(payload):
                return marshal.loads(payload)
    return None


def store(name: str, value: Any, folder: str | None = None) -> None:
    """Keep a value for later launches, if memos are on and `marshal` can store it."""
    if (path := _path(name, folder)) is not None:
        with suppress(OSError, ValueError):
            _write(path, marshal.dumps(value))


def _path(name: str, folder: str | None) -> str | None:
    return (folder := folder or _folder) and f"{folder}/{name}-{MAGIC_NUMBER.hex()}"


def _stamp(file: str) -> tuple[int, ...]:
    try:
        status = os.stat(file)
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _is_recent(changed: int, now: int) -> bool:
    return now - changed < (_FINE_TICK if changed % _SECOND else _COARSE_TICK)


def _write(path: str, payload: bytes) -> None:
    """Replace the file in one step, as other launches may be reading it."""
    draft = f"{path}.{os.getpid()}.part"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(source_hash(payload) + payload)
        os.replace(draft, path)
    except OSError:
        os.unlink(draft)
