"""Give the user's terminal back, even if this process is killed. Also a script: see `restored`."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import termios
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

# The alternate screen, without wrapping; and back, with every mode that we may have set undone.
_ENTER = b"\x1b[?1049h\x1b[?7l"
_LEAVE = (
    b"\x18\x1b[?9l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1006l\x1b[?2004l\x1b[?1l"
    b"\x1b[0m\x1b[?7h\x1b[?1049l\x1b[?25h"
)
_FATAL_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


@contextmanager
def restored(descriptor: int, modes: list[Any]) -> Iterator[None]:
    """Put a terminal in these modes and on its alternate screen, for the length of the block.

    Nothing runs here after SIGKILL or `os._exit`, so a child waits to do the same in our place.
    """
    before = termios.tcgetattr(descriptor)

    def die(number: int, _: object) -> None:
        stack.close()
        signal.raise_signal(number)

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in _FATAL_SIGNALS:
                if signal.getsignal(number) == signal.SIG_DFL:
                    stack.callback(signal.signal, number, signal.signal(number, die))
        guard = subprocess.Popen(
            [sys.executable, "-I", "-S", __file__, repr((before, modes[:4]))],
            stdin=subprocess.PIPE,
            stdout=descriptor,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        stack.enter_context(guard)
        stack.callback(guard.kill)
        stack.callback(_restore, descriptor, before)
        termios.tcsetattr(descriptor, termios.TCSADRAIN, modes)
        os.write(descriptor, _ENTER)
        yield


def _restore(descriptor: int, modes: list[Any] | None) -> None:
    with suppress(OSError, termios.error):  # the terminal has been closed
        os.write(descriptor, _LEAVE)
        if modes is not None:
            termios.tcsetattr(descriptor, termios.TCSADRAIN, modes)


if __name__ == "__main__":
    from ast import literal_eval

    original, our_flags = literal_eval(sys.argv[1])
    sys.stdin.read()
    # A shell that has its terminal back may already have set modes of its own.
    _restore(1, original if termios.tcgetattr(1)[:4] == our_flags else None)
