"""The one door between the probes and whoever consumes their frames."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, Protocol

from twinstrument.channel import injector
from twinstrument.model.ir import Frame
from twinstrument.probes import declared


class Writer(NamedTuple):
    """The way by which a frame reached the terminal."""

    send: Callable[[str], object] | None  # writes and flushes, through the framework's own output
    fileno: int  # the same terminal, for a marker that is due while the app is idle
    is_silent: bool = False  # the framework has written nothing since its last frame


class Consumer(Protocol):
    def begin_draw(self) -> None: ...
    def end_draw(self) -> None: ...
    def publish(self, frame: Frame, writer: Writer) -> None: ...
    def fail(self, error: BaseException) -> None: ...


consumer: Consumer | None = None
"""None when nobody listens (any more): a probe then need not build frames."""

frame: Frame | None = None
"""The last one that was published, which a press that comes in now was aimed at."""

quirks: dict[str, frozenset[str]] = {}
"""The named behaviours of each patched distribution, set before its first module runs."""


def is_our_terminal(fileno: int) -> bool:
    """The driver sees one terminal only. An app may also serve others, or write to a file."""
    if not os.isatty(fileno):
        return False
    device = os.fstat(fileno).st_rdev
    if injector.terminal:
        if device == injector.terminal:
            return True
        with suppress(OSError):
            return device == os.stat("/dev/tty").st_rdev and os.getsid(0) == injector.session
        return False
    if fileno < 3 or any(
        os.isatty(standard) and os.fstat(standard).st_rdev == device for standard in range(3)
    ):
        return True
    with suppress(OSError):  # /dev/tty is a device of its own
        return device == os.stat("/dev/tty").st_rdev or os.tcgetpgrp(fileno) == os.getpgrp()
    return False


def begin_draw() -> None:
    """Say that the framework is about to write. Pair it with `end_draw`, whatever happens."""
    if (listener := consumer) is not None:
        listener.begin_draw()


def end_draw() -> None:
    if (listener := consumer) is not None:
        listener.end_draw()


def publish(drawn: Frame, writer: Writer) -> None:
    """Hand over a frame whose last byte has been flushed."""
    global frame
    if (listener := consumer) is not None:
        frame = declared.annotated(drawn)
        listener.publish(frame, writer)


def fail() -> None:
    """Report the exception being handled. The codemod guards each inserted call with this."""
    if (listener := consumer) is not None and (error := sys.exception()) is not None:
        listener.fail(error)
