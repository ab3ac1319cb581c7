"""A thread that serves a connection while the app is idle, and that the app cannot notice.

It is not a `threading.Thread`, so `threading.enumerate` does not list it and neither debuggers nor
coverage trace it. It takes no signals. It is stopped for a fork, as Python warns of threads there.
"""

from __future__ import annotations

import _thread
import os
import select
import signal
import time
from collections.abc import Callable
from contextlib import suppress

_STOP_TIMEOUT = 1.0
# gevent replaces these, and a thread may be started again after a fork.
_start_thread, _allocate_lock, _poll = _thread.start_new_thread, _thread.allocate_lock, select.poll


class SocketThread:
    """Calls `serve(readable)` when the descriptor can be read, or written if `has_backlog()`.

    It also does so after `timeout()` milliseconds, unless that is None.
    """

    def __init__(
        self,
        fileno: int,
        serve: Callable[[bool], None],
        has_backlog: Callable[[], bool] = lambda: False,
        timeout: Callable[[], int | None] = lambda: None,
        pause_ms: int = 10,  # a flood of messages must not take the interpreter from the app
    ) -> None:
        self._fileno, self._serve, self._has_backlog = fileno, serve, has_backlog
        self._timeout, self._pause_ms = timeout, pause_ms
        self._wakeup_reader, self._wakeup_fd = os.pipe()
        os.set_blocking(self._wakeup_fd, False)
        self._running = _allocate_lock()
        self.native_id = 0
        self.wanted = True
        self._running.acquire()
        # The thread inherits the mask. To set its own, it would first have to get the interpreter.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, ())
        try:
            signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            _start_thread(self._run, ())
        except RuntimeError:  # no thread can start; the next frame flushes the backlog instead
            self._running.release()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def wake(self) -> None:
        with suppress(OSError):
            os.write(self._wakeup_fd, b".")

    def request_stop(self) -> None:
        """Ask the thread to end. Safe from any thread, under any lock."""
        self.wanted = False
        self.wake()

    def join(self) -> None:
        """End the thread and wait until the system no longer counts it."""
        self.request_stop()
        deadline = time.monotonic() + _STOP_TIMEOUT
        if self._running.acquire(timeout=_STOP_TIMEOUT):
            task = f"/proc/self/task/{self.native_id}"
            while os.path.exists(task) and time.monotonic() < deadline:
                os.sched_yield()
            self.close()

    def close(self) -> None:
        """Release the descriptors of a thread that has ended, or was left behind by a fork."""
        for descriptor in (self._wakeup_reader, self._wakeup_fd):
            with suppress(OSError):
                os.close(descriptor)
        self._wakeup_fd = self._wakeup_reader = -1

    def _run(self) -> None:
        try:
            self.native_id = _thread.get_native_id()
            both, wakeup = _poll(), _poll()
            for poller in (both, wakeup):
                poller.register(self._wakeup_reader, select.POLLIN)
            while self.wanted:
                to_write = select.POLLOUT if self._has_backlog() else 0
                both.register(self._fileno, select.POLLIN | to_write)
                events = dict(both.poll(self._timeout()))
                if events.get(self._wakeup_reader) == select.POLLIN:
                    os.read(self._wakeup_reader, 1 << 12)
                readable = bool(events.get(self._fileno, 0) & ~select.POLLOUT)
                if self.wanted:
                    self._serve(readable)
                if readable and self.wanted and self._pause_ms:
                    wakeup.poll(self._pause_ms)
        except OSError:
            pass  # the app closed our descriptors; the next frame finds that out and logs it
        finally:
            self._running.release()
