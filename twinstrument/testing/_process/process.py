"""A process whose controlling terminal is a pseudo-terminal of ours."""

from __future__ import annotations

import errno
import fcntl
import os
import select
import signal
import socket
import struct
import sys
import termios
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import NamedTuple

import psutil

from twinstrument.testing._process import leader, leaders, tty_modes
from twinstrument.testing._process.foreground import Foreground, foreground
from twinstrument.testing._process.tty_modes import INPUT_FLAGS, IUTF8, LOCAL_FLAGS, OUTPUT_FLAGS
from twinstrument.testing._terminal.screen import CELL_HEIGHT, CELL_WIDTH

Fork = Callable[[leaders.Start], bool]
"""Starts the leader with the app already warm, or declines."""


class Job(NamedTuple):
    """A command, and what it is started with."""

    command: Sequence[str | os.PathLike[str]]
    env: Mapping[str, str | None]  # None leaves a variable out
    size: tuple[int, int] = (80, 24)
    cwd: str | os.PathLike[str] | None = None
    echo: bool = True
    stdin: int | None = None
    stdout: int | None = None
    temporary: Sequence[str | os.PathLike[str]] = ()  # folders to remove if the driver is killed
    fork: Fork | None = None
    encoding: str = "utf-8"  # of the terminal, by Python's name


class PtyProcess:
    """Starts a command as a shell's foreground job. No method blocks, except `wait` and `close`."""

    def __init__(self, job: Job) -> None:
        command, variables, size, cwd, echo, stdin, stdout, temporary, fork, encoding = job
        env = {name: value for name, value in variables.items() if value is not None}
        self.is_hung_up = False  # the output has ended, as it may on macOS when the process exits
        self.is_terminal_closed = False
        self.start_error: OSError | None = None  # known once `wait` has returned
        self._program = os.fspath(command[0])
        self._unsent = bytearray()
        self._status: int | None = None
        self._is_killed = False
        self._waiting = threading.Lock()
        with ExitStack() as resources:
            lifeline, end = os.pipe()
            self._lifeline = resources.enter_context(open(lifeline, "rb"))
            held = resources.enter_context(open(end, "wb"))
            # The app's end stays open here too: it tells whether input is still unread.
            self._master, self._slave = os.openpty()
            resources.callback(os.close, self._master)
            resources.callback(os.close, self._slave)
            self.device = os.fstat(self._slave).st_rdev
            os.set_blocking(self._master, False)
            self.resize(*size)
            self._shell_modes = termios.tcgetattr(self._slave)
            if not echo:
                self._shell_modes[LOCAL_FLAGS] &= ~termios.ECHO
            if encoding == "utf-8":  # Backspace then erases all the bytes of a character
                self._shell_modes[INPUT_FLAGS] |= IUTF8
            self.reset_modes()
            self._socket, theirs = socket.socketpair()
            resources.enter_context(self._socket)
            self._socket.settimeout(None)
            self._reports = resources.enter_context(self._socket.makefile("r"))
            with theirs, held:
                theirs.setblocking(True)
                words, folder = [os.fspath(word) for word in command], os.path.abspath(cwd or "")
                streams = (self._slave if each is None else each for each in (stdin, stdout))
                descriptors = self._slave, theirs.fileno(), held.fileno(), *streams
                start = leaders.Start(words, env, folder, *descriptors)
                if not (fork and fork(start)):
                    leaders.fork(start, self._socket)
            library = os.path.dirname(os.path.dirname(psutil.__file__))
            with suppress(ConnectionError):
                self._socket.sendall(b"\0".join(map(os.fsencode, [library, *temporary])))
            if not (words := self._next_report()):
                said = self.read().decode(errors="replace")
                raise OSError(f"cannot start {self._program!r} in a terminal: {said}")
            self.pid, self.leader_pid, self._leader_adopts = map(int, words[1:])
            self._resources = resources.pop_all()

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
        if self.is_terminal_closed:
            return False
        return bool(self._unsent) or bool(readable([self._slave], timeout=0))

    @property
    def longest_line(self) -> int:
        """How many bytes the terminal keeps of a line that it edits itself, less the line's end."""
        return 1023 if sys.platform == "darwin" else 4095

    @property
    def line_buffered(self) -> bool:
        """Whether the terminal, and not the process, edits the input."""
        return bool(self._modes()[LOCAL_FLAGS] & termios.ICANON)

    @property
    def echoes(self) -> bool:
        """Whether the terminal itself shows what is typed."""
        return bool(self._modes()[LOCAL_FLAGS] & termios.ECHO)

    @property
    def is_transparent(self) -> bool:
        """Whether the terminal passes output on untouched, as it does for a relay."""
        return not self._modes()[OUTPUT_FLAGS] & termios.OPOST

    @property
    def has_flow_control(self) -> bool:
        """Whether the terminal itself takes Control+s, and then holds all output back."""
        return bool(self._modes()[INPUT_FLAGS] & termios.IXON)

    def changed_modes(self) -> list[str]:
        """Describe how the tty differs from the one that the process was given."""
        return tty_modes.differences(self._modes(), self._shell_modes)

    @property
    def foreground_group(self) -> int:
        """The process group that owns the terminal, or the job's if the system does not tell."""
        try:
            return os.tcgetpgrp(self._master) or self.pid
        except OSError:  # gVisor answers only about the caller's own terminal
            return self.pid

    def is_in_foreground(self, pid: int) -> bool:
        try:
            return os.getpgid(pid) == self.foreground_group
        except OSError:
            return False

    def foreground(self) -> Foreground:
        """Tell what the processes that own the terminal are doing."""
        group = self.foreground_group
        look = partial(foreground, self.leader_pid, group, self.device)
        flags = self._modes()[OUTPUT_FLAGS]
        found = look(is_transparent=not flags & termios.OPOST)
        if found.readers or flags & termios.ONLCR or not flags & termios.OPOST:
            return found
        # GNU screen only has line ends left alone, as curses does, and reads from a daemon.
        behind = look(is_transparent=True)
        return behind if behind.is_relayed and not behind.remote_relays else found

    def resize(self, columns: int, rows: int) -> None:
        self.size = columns, rows
        size = struct.pack("4H", rows, columns, columns * CELL_WIDTH, rows * CELL_HEIGHT)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, size)

    def close_terminal(self) -> None:
        """Close our end, after which the process's reads end and its writes fail."""
        self.is_terminal_closed = self.is_hung_up = True
        self._unsent.clear()
        with open(os.devnull, "r+b") as nothing:  # the number stays ours, as a thread may hold it
            os.dup2(nothing.fileno(), self._master, inheritable=False)

    @property
    def is_disconnected(self) -> bool:
        """Whether the system has acted on `close_terminal`. A wait on our end delays that."""
        try:
            os.write(self._slave, b"")
        except OSError:
            return True
        return False

    def reset_modes(self) -> None:
        """As a shell does when its job has stopped."""
        termios.tcsetattr(self._slave, termios.TCSANOW, self._shell_modes)

    def send_signal(self, number: int, *, to_job: bool = False) -> None:
        with suppress(ProcessLookupError):
            if self._status is None:
                (os.killpg if to_job else os.kill)(self.pid, number)

    @property
    def is_stopped(self) -> bool:
        """Whether a shell would say so: it looks only at its own child."""
        return self._status is None and _is_stopped(self.pid)

    @property
    def is_job_stopped(self) -> bool:
        """Whether the rest of its process group has stopped too."""
        with suppress(ProcessLookupError):
            return all(_is_stopped(pid) for pid in self.family() if os.getpgid(pid) == self.pid)
        return False

    def wait(self) -> int:
        """Return the exit status, or minus the number of the signal that ended the process."""
        with self._waiting:
            while self._status is None:
                match self._next_report():
                    case "errno", number:
                        code = int(number)
                        self.start_error = OSError(code, os.strerror(code), self._program)
                    case "status", number:
                        self._status = int(number)
                    case _:  # the leader was killed, which hangs up on the app
                        self._status = -signal.SIGHUP
            return self._status

    def family(self) -> set[int]:
        """Return those that still run, of the process and all that it started."""
        return leader.family(self.leader_pid)

    def kill(self) -> None:
        """End the process and everything that it started, daemons included."""
        if not self._is_killed:
            self._is_killed = True
            if not (self._leader_adopts and _has_no_child(self.leader_pid)):
                with suppress(PermissionError):  # first, or it could see its children die
                    self.send_signal(signal.SIGKILL)
                leader.kill_family(self.leader_pid)
            with suppress(OSError):
                self._socket.send(b"\0done", getattr(socket, "MSG_NOSIGNAL", 0))
                self._socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self.kill()
        self.wait()
        if not self._lifeline.closed:
            self._lifeline.read()  # until the leader has exited
        self._resources.close()

    def _modes(self) -> tty_modes.Modes:
        return self._shell_modes if self.is_terminal_closed else termios.tcgetattr(self._slave)

    def _next_report(self) -> list[str]:
        try:
            return self._reports.readline().split()
        except ConnectionError:
            return []


def _has_no_child(pid: int) -> bool:
    with suppress(OSError), open(f"/proc/{pid}/task/{pid}/children", "rb") as file:
        return not file.read()
    return False


def _is_stopped(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() == psutil.STATUS_STOPPED
    except psutil.Error:
        return False


def readable(
    descriptors: Sequence[int], timeout: float | None, or_writable: Sequence[int] = ()
) -> list[int]:
    """Wait for the first ready descriptor. `select` fails past 1,023; macOS cannot poll a tty."""
    if sys.platform == "darwin":
        try:
            readers, writers, _ = select.select(descriptors, or_writable, [], timeout)
        except OSError as error:
            if error.errno != errno.EBADF:
                raise
            return []  # another thread has closed one, so the caller's list is out of date
        return readers + writers
    poll = select.poll()
    for descriptor in descriptors:
        poll.register(descriptor, select.POLLIN | select.POLLOUT * (descriptor in or_writable))
    return [ready for ready, _ in poll.poll(None if timeout is None else timeout * 1000)]
