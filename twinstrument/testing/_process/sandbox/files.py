"""Decide which system calls on files a sandboxed app may make.

Landlock would refuse most of the others by itself. But it does not tell us what it refused, and it
leaves a file's mode, owner, times and attributes open.
"""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from twinstrument.testing._process.sandbox import seccomp
from twinstrument.testing._process.sandbox.caller import Caller
from twinstrument.testing._process.sandbox.denials import Denied

DEVICES = [Path("/dev", name) for name in ("null", "zero", "full", "tty", "ptmx", "pts/ptmx")]
TERMINALS, SHARED_MEMORY = Path("/dev/pts"), Path("/dev/shm")
_MULTIPROCESSING = ("sem.", "psm_")  # how its semaphores and shared memory are named
_NOT_A_FILE = re.compile(r"/proc/\d+/fd/\w+:.*|/memfd:.*")  # such as a pipe
_AT_SYMLINK_NOFOLLOW, _FS_IOC_SETFLAGS = 0x100, 0x40086602
_WRITING = (os.O_WRONLY, os.O_RDWR, os.O_TRUNC)

Verb = Literal["write", "create", "remove", "replace", "change"]


class Operand(NamedTuple):
    """A file that a call acts on. The numbers are indexes of the call's arguments."""

    verb: Verb
    start: int | None  # the descriptor that the name is relative to
    name: int | None
    flags: int | None = None
    follows: bool = True  # a symlink, for the verbs that can


def _each(names: str, *operands: Operand) -> dict[str, Sequence[Operand]]:
    return dict.fromkeys(names.split(), operands)


OPERANDS = {
    **_each("open", Operand("write", None, 0, 1)),
    **_each("openat", Operand("write", 0, 1, 2)),
    **_each("creat", Operand("write", None, 0)),
    **_each("mkdir mknod", Operand("create", None, 0)),
    **_each("mkdirat mknodat", Operand("create", 0, 1)),
    **_each("symlink", Operand("create", None, 1)),
    **_each("symlinkat", Operand("create", 1, 2)),
    **_each("link", Operand("change", None, 0), Operand("create", None, 1)),
    **_each("linkat", Operand("change", 0, 1), Operand("create", 2, 3)),
    **_each("unlink rmdir", Operand("remove", None, 0)),
    **_each("unlinkat", Operand("remove", 0, 1)),
    **_each("rename", Operand("remove", None, 0), Operand("replace", None, 1)),
    **_each("renameat renameat2", Operand("remove", 0, 1), Operand("replace", 2, 3)),
    **_each("truncate chmod chown utime utimes setxattr removexattr", Operand("change", None, 0)),
    **_each("lchown lsetxattr lremovexattr", Operand("change", None, 0, follows=False)),
    **_each("fchmod fchown fsetxattr fremovexattr ioctl", Operand("change", 0, None)),
    **_each("fchmodat futimesat", Operand("change", 0, 1)),
    **_each("setxattrat removexattrat", Operand("change", 0, 1, 2)),
    **_each("fchmodat2 utimensat", Operand("change", 0, 1, 3)),
    **_each("fchownat file_setattr", Operand("change", 0, 1, 4)),
}
HELD = {
    **dict.fromkeys(OPERANDS, ()),
    "open": [seccomp.has_bits(1, flag) for flag in (*_WRITING, os.O_CREAT)],
    "openat": [seccomp.has_bits(2, flag) for flag in (*_WRITING, os.O_CREAT)],
    "ioctl": [seccomp.has_bits(1, _FS_IOC_SETFLAGS, 0xFFFFFFFF)],
}


class FileRules:
    """The files that one sandbox may change."""

    def __init__(
        self, folders: Sequence[Path], terminal: Path, cache: Path, *, can_move: bool
    ) -> None:
        """`cache` is ours, so that a refusal there is none of the app's.

        `can_move` is false with Landlock's first version, which keeps a file in its folder.
        """
        self._cache = cache
        self._folders, self._terminal, self._can_move = folders, terminal, can_move
        self.shared_memory: set[Path] = set()  # what the app has made there

    def check(self, name: str, caller: Caller) -> None:
        """Raise Denied, or the OSError that the call would meet without a sandbox too."""
        paths = [self._checked(operand, caller) for operand in OPERANDS[name]]
        if not self._can_move and paths[0].parent != paths[-1].parent:
            action = f"move {paths[0]} to another folder, which needs Linux 5.19"
            raise Denied(action, error=errno.EXDEV)

    def is_writable(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._folders))

    def _checked(self, operand: Operand, caller: Caller) -> Path:
        verb, follows = operand.verb, operand.follows
        flags = os.O_WRONLY | os.O_CREAT if operand.flags is None else caller.integer(operand.flags)
        if verb == "write" and flags & os.O_CREAT and flags & os.O_EXCL:
            verb = "create"
        elif verb == "change" and flags & _AT_SYMLINK_NOFOLLOW:
            follows = False
        is_entry = verb not in ("write", "change")  # it changes the folder, and not the file
        path = caller.resolve(
            "" if operand.name is None else caller.text(operand.name),
            None if operand.start is None else caller.integer(operand.start),
            follows=follows and not is_entry,
        )
        if self.is_writable(path.parent if is_entry else path) or _NOT_A_FILE.fullmatch(str(path)):
            return path
        exists = os.path.lexists(path)
        if path.parent == SHARED_MEMORY and path.name.startswith(_MULTIPROCESSING) and not exists:
            self.shared_memory.add(path)
        if path in self.shared_memory:
            return path
        if verb == "write" and exists:
            if not any(flags & flag for flag in _WRITING) or self._is_own_device(path, caller):
                return path
        elif verb == "create" and exists:
            raise OSError(errno.EEXIST, path)
        elif not exists:
            creates = verb in ("create", "replace") or (verb == "write" and flags & os.O_CREAT)
            if not (creates and os.path.isdir(path.parent)):
                raise OSError(errno.ENOENT, path)
        is_bytecode = verb == "create" and "__pycache__" in path.parts[-2:]
        if is_bytecode or path.is_relative_to(self._cache):  # the launch does without
            raise OSError(errno.EACCES, path)
        changed = path if exists and not is_entry else path.parent
        if verb != "change" and not os.access(changed, os.W_OK):
            raise OSError(errno.EACCES, path)
        raise Denied(f"{verb} {path}", folder=path.parent)

    def _is_own_device(self, path: Path, caller: Caller) -> bool:
        if path in DEVICES or path == self._terminal:
            return True
        return path.parent == TERMINALS and caller.holds_terminal(path)
