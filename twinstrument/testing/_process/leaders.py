"""Start sessions' leaders, as forks of one small server. That saves starting a Python for each.

`leader.py` is the other side, and the app is still started by `exec`. This process cannot do the
forking: it has threads, and `Popen` cannot give a child a controlling terminal.
"""

from __future__ import annotations

import atexit
import marshal
import os
import resource
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from twinstrument.testing._process import leader

_LIMITS = sorted({getattr(resource, name) for name in dir(resource) if name.startswith("RLIMIT_")})
_NO_SIGPIPE = getattr(socket, "MSG_NOSIGNAL", 0)


class Start(NamedTuple):
    """What a session's leader is started with."""

    command: list[str]
    env: dict[str, str]
    cwd: str
    terminal: int
    reports: int  # its end of the socket to us
    lifeline: int  # it holds this until it exits
    stdin: int
    stdout: int

    @property
    def is_redirected(self) -> bool:
        return not self.stdin == self.stdout == self.terminal


def inherited() -> list[object]:
    """Return what a child would take over from this process, besides its environment."""
    os.umask(umask := os.umask(0o077))
    user = os.getresuid() + os.getresgid() if sys.platform == "linux" else os.geteuid()
    cores = os.sched_getaffinity(0) if sys.platform == "linux" else None
    return [umask, user, os.getgroups(), os.nice(0), cores, *map(resource.getrlimit, _LIMITS)]


def fork(start: Start, to_leader: socket.socket) -> None:
    """Start a leader. `to_leader` is our end of `start.reports`."""
    if any("\0" in text for text in (*start.command, *start.env, *start.env.values())):
        raise ValueError("the command or its environment has a null byte")
    if bad := [name for name in start.env if not name or "=" in name]:
        raise ValueError(f"{bad[0]!r} cannot be the name of an environment variable")
    environment = {os.fsencode(name): os.fsencode(value) for name, value in start.env.items()}
    job = marshal.dumps(([*map(os.fsencode, start.command)], environment, os.fsencode(start.cwd)))
    descriptors = [start.stdin, start.stdout, start.terminal, start.reports, start.lifeline]
    _server(os.getpid()).send(descriptors)
    to_leader.sendall(len(job).to_bytes(leader.LENGTH_BYTES) + job, _NO_SIGPIPE)


def prepare() -> None:
    """Start the server now, if none runs, so that it comes up while the caller does other work."""
    _server(os.getpid()).prepare()


class _Server:
    """The server's process. It is replaced if it has died, or if a child of ours would differ."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._socket: socket.socket | None = None
        self._inherited: list[object] = []
        self._processes: list[subprocess.Popen[bytes]] = []  # each ends after its last leader

    def prepare(self) -> socket.socket:
        with self._lock:
            if self._socket is None or self._inherited != inherited():
                self._retire()
                self._inherited, self._socket = inherited(), self._start()
            return self._socket

    def send(self, descriptors: Sequence[int]) -> None:
        with self._lock:
            with suppress(ConnectionError):
                socket.send_fds(self.prepare(), [b"."], descriptors, _NO_SIGPIPE)
                return
            self._retire()
            socket.send_fds(self.prepare(), [b"."], descriptors, _NO_SIGPIPE)

    def close(self, owner: int) -> None:
        self._retire()
        if os.getpid() == owner:  # and no fork of it
            for process in self._processes:
                process.kill()
                process.wait()

    def _start(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:
            for end in (ours, theirs):
                end.setblocking(True)  # whatever `socket.setdefaulttimeout` was given
            process = subprocess.Popen(
                [sys.executable, "-I", "-S", leader.__file__],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,
            )
        self._processes = [*(each for each in self._processes if each.poll() is None), process]
        return ours

    def _retire(self) -> None:
        if self._socket is not None:
            self._socket.close()
        self._socket = None


@cache
def _server(pid: int) -> _Server:
    """Each process has its own, and so has each worker of xdist."""
    server = _Server()
    atexit.register(server.close, pid)
    return server
