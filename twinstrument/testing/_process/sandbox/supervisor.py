"""Start a job in a sandbox, and answer the system calls that its filter holds back."""

from __future__ import annotations

import errno
import marshal
import os
import platform
import secrets
import select
import shutil
import socket
import struct
import sys
import threading
from collections import deque
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

import psutil

from twinstrument.catalog.settings import CACHE_VARIABLE, cache_folder
from twinstrument.testing._process import homes, leader
from twinstrument.testing._process.process import Job
from twinstrument.testing._process.sandbox import files, landlock, processes, seccomp, sockets
from twinstrument.testing._process.sandbox.caller import Caller
from twinstrument.testing._process.sandbox.denials import Denied
from twinstrument.testing._process.sandbox.options import Access, NoSandbox

_MACHINES = ("x86_64", "aarch64", "riscv64")  # others have calls that the rules do not list
# A filter cannot see what these do. Programs do without them, as on an older kernel.
_MISSING = ("io_uring_setup", "openat2")
_MEASURING = ("COVERAGE_", "COV_CORE_")  # coverage.py could not write its data
_MARSHAL_VERSION = 4  # a template's Python may be older than ours
_ENTERING_SECONDS = 60
_MOST_DENIALS = 100


class Sandbox:
    """The sandbox of one launch. Start the job that `confined` returns, and then call `admit`.

    A thread of ours supervises it until its last process has ended. Without that thread, each call
    that the filter holds back fails.
    """

    def __init__(self, access: Access, home: Path) -> None:
        """Raise NoSandbox if this system cannot make one."""
        if sys.platform != "linux" or platform.machine() not in _MACHINES or sys.maxsize < 2**32:
            raise NoSandbox("it needs 64-bit Linux. Install a Linux container or virtual machine")
        self.denials = deque[Denied](maxlen=_MOST_DENIALS)  # the newest; any thread may copy it
        self._can_move, self._filter = landlock.version() > 1, _filter()
        self._network, self._temporary = access.network, homes.new_home()
        # Only sandboxed apps read this cache, so none of them can leave code for other launches.
        self._cache = cache_folder() / "sandboxed"
        with suppress(OSError):  # the app then builds what it needs each time
            for folder in (self._cache.parent, self._cache):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        own = (home, Path(self._temporary), self._cache)
        self._folders = [*(each.resolve() for each in own), *access.folders]
        self._name = f"twinstrument-{secrets.token_hex(16)}"
        self._entrance = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._entrance.bind(f"\0{self._name}")
        self._entrance.listen()
        self._entrance.settimeout(_ENTERING_SECONDS)

    def confined(self, job: Job) -> Job:
        """Return a job that enters the sandbox, and then runs this job's command."""
        env = {name: value for name, value in job.env.items() if not name.startswith(_MEASURING)}
        own = {"TMPDIR": env.get("TMPDIR", self._temporary), leader.SANDBOX_VARIABLE: self._name}
        return job._replace(env=env | own)

    def admit(self, pid: int, driver: str) -> None:
        """Confine the job's process, and let it run the command. Or raise NoSandbox.

        `driver` is how the path of each of the driver's sockets begins.
        """
        with ExitStack() as stack:
            stack.enter_context(self._entrance)
            while _peer(connection := stack.enter_context(self._entrance.accept()[0])) != pid:
                connection.close()
            try:
                Path(f"/proc/{pid}/mem").open("rb").close()
            except OSError as error:
                raise NoSandbox(
                    f"the app's memory cannot be read through /proc ({error.strerror}). "
                    "Set kernel.yama.ptrace_scope to 1 or less"
                ) from None
            folders = [*self._folders, files.SHARED_MEMORY]
            ruleset = landlock.ruleset(folders, [*files.DEVICES, files.TERMINALS])
            stack.callback(os.close, ruleset)
            # Set this late, as a template process has to go on with the cache that it can trust.
            variables = {CACHE_VARIABLE: str(self._cache)}
            orders = seccomp.number_of("seccomp"), self._filter, variables
            socket.send_fds(connection, [marshal.dumps(orders, _MARSHAL_VERSION)], [ruleset])
            said, listeners, _, _ = socket.recv_fds(connection, 1024, 1, socket.MSG_CMSG_CLOEXEC)
            if not listeners:
                raise NoSandbox(
                    f"{said.decode()}. Run it outside any sandbox that supervises system calls"
                )
            os.set_inheritable(listeners[0], False)
            arguments = listeners[0], *self._rules(psutil.Process(pid), os.path.realpath(driver))
            name = f"twinstrument-sandbox-{pid}"
            threading.Thread(target=self._supervise, args=arguments, name=name, daemon=True).start()
            connection.send(b".")

    def _rules(
        self, process: psutil.Process, driver: str
    ) -> tuple[files.FileRules, sockets.SocketRules, processes.ProcessRules]:
        terminal = Path(f"/proc/{process.pid}/fd/2").readlink()
        file_rules = files.FileRules(
            self._folders, terminal, self._cache.parent.resolve(), can_move=self._can_move
        )
        socket_rules = sockets.SocketRules(file_rules, driver, network=self._network)
        return file_rules, socket_rules, processes.ProcessRules(process.ppid())

    def _supervise(
        self,
        listener: int,
        file_rules: files.FileRules,
        socket_rules: sockets.SocketRules,
        process_rules: processes.ProcessRules,
    ) -> None:
        checks = {
            seccomp.number_of(name): (name, check)
            for held, check in (
                (files.HELD, file_rules.check),
                (sockets.HELD, socket_rules.check),
                (processes.HELD, process_rules.check),
            )
            for name in held
        }
        poll = select.poll()
        poll.register(listener, select.POLLIN)
        try:
            while poll.poll()[0][1] != select.POLLHUP:
                with suppress(FileNotFoundError, InterruptedError):  # the caller has left the call
                    call = seccomp.receive(listener)
                    (name, check), error = checks[call.number], 0
                    try:
                        check(name, Caller(call.thread, call.arguments))
                    except Denied as denied:
                        self.denials.append(denied.with_traceback(None))
                        error = denied.error
                    except (OSError, ValueError, OverflowError) as failure:
                        error = getattr(failure, "errno", None) or errno.EINVAL
                    seccomp.respond(listener, call, error)
        finally:
            os.close(listener)
            shutil.rmtree(self._temporary, ignore_errors=True)
            for path in file_rules.shared_memory:
                with suppress(OSError):
                    path.unlink()


@cache
def _filter() -> bytes:
    return seccomp.program({**files.HELD, **sockets.HELD, **processes.HELD}, _MISSING)


def _peer(connection: socket.socket) -> int:
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return int(struct.unpack("iii", credentials)[0])
