"""Read from /proc what the arguments of another process's system call stand for."""

from __future__ import annotations

import ctypes
import errno
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_AT_FDCWD = -100
_LONGEST_PATH, _MOST_LINKS = 4096, 40


class Caller:
    """A thread that waits in a system call. A method raises OSError if it cannot be read."""

    def __init__(self, thread: int, arguments: Sequence[int]) -> None:
        self.arguments, self._folder = arguments, Path(f"/proc/{thread}")

    def integer(self, index: int) -> int:
        """Return an argument of C's type `int`."""
        return ctypes.c_int(self.arguments[index]).value

    def memory(self, address: int, length: int) -> bytes:
        with open(self._folder / "mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), length, address)

    def text(self, index: int) -> str:
        """Return the string to which an argument points, or "" for a null pointer."""
        data = self.memory(address, _LONGEST_PATH) if (address := self.arguments[index]) else b""
        return os.fsdecode(data.partition(b"\0")[0])

    def resolve(self, name: str, start: int | None = None, *, follows: bool = True) -> Path:
        """Return the path that the caller means by a name, without symlinks.

        `start` is the descriptor that the name is relative to. With `follows`, a symlink at the
        name's end is resolved too. `os.path.realpath` would take /proc/self for our own process.
        """
        base = "cwd" if start in (None, _AT_FDCWD) else f"fd/{start}"
        path = Path("/") if name.startswith("/") else self._folder / base
        if not name.startswith("/"):
            path = path.parent / os.readlink(path)
        parts, links = list(Path(name).parts), 0
        while parts:
            part = parts.pop(0)
            path = path.parent if part == ".." else path / part
            if path in (Path("/proc/self"), Path("/proc/thread-self")):
                path = self._folder
            elif (parts or follows) and os.path.islink(path):
                if (links := links + 1) > _MOST_LINKS:
                    raise OSError(errno.ELOOP, name)
                path, parts = path.parent, [*path.readlink().parts, *parts]
        return path

    def described(self, descriptor: int | str, field: str) -> str | None:
        """Return a field of what /proc says about one of the caller's descriptors."""
        text = (self._folder / f"fdinfo/{descriptor}").read_text()
        return found[1] if (found := re.search(rf"(?m)^{field}:\s*(\S+)", text)) else None

    def holds_terminal(self, path: Path) -> bool:
        """Tell whether the caller has either end of this pseudo-terminal open."""
        for each in (self._folder / "fd").iterdir():
            with suppress(FileNotFoundError):  # another thread has closed it
                if each.readlink() == path or self.described(each.name, "tty-index") == path.name:
                    return True
        return False

    def protocol(self, descriptor: int) -> str:
        """Return the kernel's name for a socket's protocol, such as "TCP" or "UNIX-STREAM"."""
        name = os.getxattr(self._folder / f"fd/{descriptor}", "system.sockprotoname")
        return name.rstrip(b"\0").decode()
