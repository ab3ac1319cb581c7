"""Where a running app is found by its name. Every `do` imports this, so it imports little."""

from __future__ import annotations

import fcntl
import os
import stat

from twinstrument.errors import UserError

DEFAULT_NAME = "default"
FOLDER_VARIABLE = "TWINSTRUMENT_RUNTIME_DIR"

_LONGEST_NAME = 40


class Address:
    """An app's socket, and a lock that its server holds, which the system frees however it ends."""

    def __init__(self, name: str) -> None:
        is_plain = name.isascii() and name.replace("-", "_").replace(".", "_").replace("_", "0")
        if not (is_plain and is_plain.isalnum() and len(name) <= _LONGEST_NAME):
            raise UserError(
                f"--name takes 1 to {_LONGEST_NAME} letters, digits, dots, dashes and underscores"
            )
        self.name, path = name, os.path.join(_folder(), name)
        self.socket, self._lock = f"{path}.sock", f"{path}.lock"

    @property
    def option(self) -> str:
        """What a command needs in order to mean this app."""
        return "" if self.name == DEFAULT_NAME else f" --name {self.name}"

    def lock(self) -> int | None:
        """Return a descriptor that holds the lock, or None if a server has it."""
        descriptor = os.open(self._lock, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return None
        os.truncate(descriptor, 0)
        return descriptor

    def server_pid(self) -> int | None:
        """Return the id of the process that serves this name, 0 as it starts, or None."""
        if not os.path.exists(self._lock):
            return None
        if (descriptor := self.lock()) is not None:
            os.close(descriptor)
            return None
        with open(self._lock) as file:
            return int(file.read() or 0)

    def missing(self) -> UserError:
        """Return the error for a name that nothing serves."""
        names = (each.removesuffix(".sock") for each in sorted(os.listdir(_folder())))
        others = [n for n in names if not n.endswith(".lock") and Address(n).server_pid()]
        which = "no app" if self.name == DEFAULT_NAME and not others else f"no app {self.name!r}"
        return UserError(
            f"{which} is running; start one with `twinstrument start{self.option} APP`"
            + (f", or give --name one of {', '.join(others)}" if others else "")
        )


def _folder() -> str:
    """Not under TMPDIR or XDG_RUNTIME_DIR, which an agent's host does not pass on to its tools."""
    folder = os.path.abspath(os.environ.get(FOLDER_VARIABLE) or f"/tmp/twinstrument-{os.getuid()}")
    os.makedirs(folder, 0o700, exist_ok=True)
    status = os.lstat(folder)
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise UserError(
            f"{folder} is not a folder of your own that only you can enter; "
            f"remove it, or name another in {FOLDER_VARIABLE}"
        )
    return folder
