"""A template process: it imports once, and then forks for each warm launch.

The driver and it take turns with lines of JSON. The first is what to import, and the answer names
what the imports have read. Each later one is a launch, and the answer is the pid of its leader.
Either answer may be `cold`, with the reason; `stale` asks for a new template.
"""

from __future__ import annotations

import json
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

from twinstrument import run
from twinstrument.channel import diagnostics
from twinstrument.errors import UserError
from twinstrument.loader.entry.submodules import HiddenImports
from twinstrument.loader.warm.freezing import Frozen
from twinstrument.loader.warm.preloading import Preloaded

_FROM_A_SHELL = (signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)


def serve(descriptor: int, modules_at_start: set[str], attach: Callable[[], None]) -> run.Program:
    """Fork for each launch. Return only in a fork, which is then ready for the app's first line."""
    with socket.socket(fileno=descriptor) as driver, driver.makefile("rb") as lines:
        driver.set_inheritable(False)
        template = _Template(driver, json.loads(lines.readline()), modules_at_start)
        while True:
            _, descriptors, *_ = socket.recv_fds(driver, 1, 3)
            if not (line := lines.readline()).endswith(b"\n"):
                _exit_after_children()
            if app := template.fork(launch := json.loads(line), descriptors):
                break
    template.become_app(launch, *descriptors)
    attach()
    if app.module is not None:
        import_module("runpy")  # as Python does for -m, which gives the app `importlib.util`
    if app.folder is not None:
        sys.path.insert(0, app.folder)
    return app


class _Template:
    def __init__(
        self, driver: socket.socket, order: dict[str, Any], modules_at_start: set[str]
    ) -> None:
        self._driver, frozen = driver, Frozen()
        spec = spec_from_file_location("leader", order["leader"])
        assert spec is not None and spec.loader is not None
        self._leader = module_from_spec(spec)
        spec.loader.exec_module(self._leader)
        with HiddenImports():
            import ctypes  # noqa: F401 (once for all leaders)
        # What a test runner ignores would stay ignored.
        for number in _FROM_A_SHELL:
            signal.signal(number, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            self._preloaded = Preloaded(order["modules"], order["folder"], modules_at_start)
        except UserError as refusal:
            self._answer(cold=str(refusal))
            os._exit(0)
        given = order["environment"]
        self._set = {name: value for name, value in os.environ.items() if given.get(name) != value}
        self._unset = given.keys() - os.environ.keys()
        self._handlers = {number: signal.getsignal(number) for number in signal.valid_signals()}
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so leaders leave no zombies
        sys.stdout.flush()
        sys.stderr.flush()
        frozen.freeze(modules_at_start)
        self._answer(reads=sorted(self._preloaded.reads))

    def fork(self, launch: dict[str, Any], descriptors: list[int]) -> run.Program | None:
        """Fork, if that is true to a cold start. Return the app in the fork, and None here."""
        try:
            os.chdir(launch["cwd"])
            app, arguments = run.locate(launch["arguments"])
            if self._preloaded.is_stale():
                self._answer(stale=True)
            else:
                self._preloaded.require_fit_for(app.folder, app.module)
                if (pid := os.fork()) == 0:
                    sys.argv[:] = [app.argv0, *arguments]
                    return app
                self._answer(pid=pid)
        except (UserError, OSError) as refusal:
            self._answer(cold=str(refusal))
        os.chdir("/")
        for descriptor in descriptors:
            os.close(descriptor)
        return None

    def become_app(
        self, launch: dict[str, Any], terminal: int, reports: int, lifeline: int
    ) -> None:
        """Take the launch's terminal and environment. This process leads, and its fork returns."""
        for standard in range(3):
            os.dup2(terminal, standard)
        os.close(terminal)
        os.environ.clear()
        os.environ.update(launch["environment"] | self._set)
        for name in self._unset:
            os.environ.pop(name, None)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        self._leader.lead(reports)
        os.close(reports)
        os.close(lifeline)
        for number, handler in self._handlers.items():
            if handler is not None and signal.getsignal(number) != handler:
                signal.signal(number, handler)
        sys.orig_argv[:] = launch["command"]
        self._preloaded.reseed()
        diagnostics.reopen()
        sys.path_importer_cache.clear()  # `invalidate_caches` imports `importlib.metadata`

    def _answer(self, **fields: object) -> None:
        with suppress(OSError):  # the driver has gone, as the next read will show
            self._driver.sendall(json.dumps(fields).encode() + b"\n", socket.MSG_NOSIGNAL)


def _exit_after_children() -> None:
    """Exit once every app has: the driver may read /proc only for its descendants."""
    with suppress(ChildProcessError):
        os.wait()  # as SIGCHLD is ignored, this lasts until none is left
    os._exit(0)
