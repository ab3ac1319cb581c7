"""The debug log (`TERMWRIGHT_DEBUG_FILE`): where we speak in an app's process.

What a test has to know also goes to our driver, on the control channel.
"""

from __future__ import annotations

import atexit
from functools import cache

from twinstrument.channel import control
from twinstrument.channel.wire import DebugLog

UNINSTRUMENTED = "not instrumented: "
"""Opens a line that says why no tree will come, and the remedy."""


@cache
def debug_file() -> DebugLog | None:
    if (file := DebugLog.from_env(adapter="twinstrument")) is not None:
        atexit.register(file.close)  # `-X dev` would warn of it on the app's screen
    return file


def reopen() -> None:
    """Look at the environment again, as a fork of a template has a new one."""
    debug_file.cache_clear()


def log(message: str) -> None:
    """Append one line, cut at 400 characters. Never pass the token or an app's text."""
    if (file := debug_file()) is not None:
        file.line("diag", " ".join(message.splitlines()))


def log_uninstrumented(reason: str) -> None:
    """Say why no tree will come, and the remedy."""
    log(UNINSTRUMENTED + reason)
    control.send("status", topic="uninstrumented", text=reason)


def log_no_items(distribution: str, reason: str) -> None:
    log(f"{distribution} publishes no items: {reason}")
    control.send("status", topic="items", text=reason)


def log_bad_annotation(problem: str) -> None:
    log(f"annotation: {problem}")
    control.send("status", topic="annotation", text=problem)
