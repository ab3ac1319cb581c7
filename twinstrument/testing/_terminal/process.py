"""A process whose controlling terminal is a pseudo-terminal of ours."""

from __future__ import annotations

import errno
import os
import secrets
import select
import signal
import subprocess
import sys
import termios
from collections.abc import Mapping, Sequence
from contextlib import suppress

from twinstrument.testing._terminal import procfs, readers

# `Popen` cannot give a child a controlling terminal, and `forkpty` is unsafe beside threads.
# Signals that a shell or a test runner ignores would otherwise stay ignored in the app.
_LOGIN = """
import _signal, os, sys
os.login_tty(0)
for name in "SIGPIPE", "SIGXFSZ", "SIGINT", "SIGQUIT", "SIGHUP":
    _signal.signal(getattr(_signal, name), _signal.SIG_DFL)
try:
    os.execvp(sys.argv[1], sys.argv[1:])
except OSError as error:
    print(f"{sys.argv[1]}: {error.strerror}", file=sys.stderr)
    sys.exit(127)
"""
_LAUNCH_TAG = "TWINSTRUMENT_LAUNCH"
_LOCAL_FLAGS = 3  # an index into what `tcgetattr` returns


class PtyProcess:
    """Starts a command. No method blocks, except `wait` and `close`."""

    def __init__(
        self,
        command: Sequence[str | os.PathLike[str]],
        *,
        size: tuple[int, int],
        env: Mapping[str, str],
        cwd: str | os.PathLike[str] | None = None,
        echo: bool = True,
    ) -> None:
        # The app's end stays open here too: it tells whether input is still unread.
        self._master, self._slave = os.openpty()
        self._device = os.fstat(self._slave).st_rdev
        self.is_hung_up = False  # the output has ended, as it does on macOS when the process exits
        self._unsent = bytearray()
        self._tag = secrets.token_hex(8)
        os.set_blocking(self._master, False)
        self.resize(*size)
        if not echo:
            modes = termios.tcgetattr(self._slave)
            modes[_LOCAL_FLAGS] &= ~termios.ECHO
            termios.tcsetattr(self._slave, termios.TCSANOW, modes)
        try:
            self._child = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _LOGIN, *command],
                stdin=self._slave,
                stdout=self._slave,
                stderr=self._slave,
                env={**env, _LAUNCH_TAG: self._tag},
                cwd=cwd,
            )
        except BaseException:
            self._close_terminal()
            raise
        self.pid = self._child.pid
        self._start_time = procfs.start_time(self.pid)

    def fileno(self) -> int:
        return self._master

    def read(self) -> bytes:
        """Return some of what the process has written, or nothing."""
        try:
            data = os.read(self._master, 1 << 16)
        except BlockingIOError:
            return b""
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            data = b""
        self.is_hung_up = not data
        return data

    def write(self, data: bytes = b"") -> None:
        """Send input. What the terminal cannot take yet goes out with a later call."""
        self._unsent += data
        with suppress(BlockingIOError):
            while self._unsent:
                del self._unsent[: os.write(self._master, self._unsent)]

    @property
    def has_unsent_input(self) -> bool:
        return bool(self._unsent)

    @property
    def has_unread_input(self) -> bool:
        """Whether a read by the process would return something. Half a line does not count."""
        return bool(self._unsent) or bool(readable([self._slave], timeout=0))

    @property
    def line_buffered(self) -> bool:
        """Whether the terminal, and not the process, edits the input."""
        return bool(termios.tcgetattr(self._slave)[_LOCAL_FLAGS] & termios.ICANON)

    @property
    def echoes(self) -> bool:
        """Whether the terminal itself shows what is typed."""
        return bool(termios.tcgetattr(self._slave)[_LOCAL_FLAGS] & termios.ECHO)

    def foreground(self) -> readers.Foreground:
        """Tell what the processes that own the terminal are doing."""
        return readers.foreground(self.pid, os.tcgetpgrp(self._master), self._device)

    def resize(self, columns: int, rows: int) -> None:
        termios.tcsetwinsize(self._master, (rows, columns))

    def send_signal(self, number: int) -> None:
        self._child.send_signal(number)

    def wait(self) -> int:
        """Return the exit status, or minus the number of the signal that ended the process."""
        return self._child.wait()

    def family(self) -> set[int]:
        """Return those that still run, of the process and all that it started."""
        return procfs.family(self.pid, self._start_time, f"{_LAUNCH_TAG}={self._tag}")

    def kill(self) -> None:
        """End the process and everything that it started, daemons included."""
        family = self.family()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        self._child.kill()
        killed: set[int] = set()
        while family:  # one of them may have forked in the meantime
            for pid in family:
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, signal.SIGKILL)
            killed |= family
            family = self.family() - killed

    def close(self) -> None:
        self.kill()
        self.wait()
        self._close_terminal()

    def _close_terminal(self) -> None:
        os.close(self._master)
        os.close(self._slave)


def readable(
    descriptors: Sequence[int], timeout: float | None, or_writable: Sequence[int] = ()
) -> list[int]:
    """Wait for the first ready descriptor. `select` fails past 1,023; macOS cannot poll a tty."""
    if sys.platform == "darwin":
        readers, writers, _ = select.select(descriptors, or_writable, [], timeout)
        return readers + writers
    poll = select.poll()
    for descriptor in descriptors:
        poll.register(descriptor, select.POLLIN | select.POLLOUT * (descriptor in or_writable))
    return [ready for ready, _ in poll.poll(None if timeout is None else timeout * 1000)]
