"""The debug log (`TERMWRIGHT_DEBUG_FILE`): the only place where we speak in an app's process."""

from __future__ import annotations

from functools import cache

from termwright.debug import DebugLog

UNINSTRUMENTED = "not instrumented: "
"""Opens a line that says why no tree will come, and the remedy. Our test driver looks for it."""


@cache
def _file() -> DebugLog | None:
    return DebugLog.from_env(adapter="twinstrument")


def log(message: str) -> None:
    """Append one line, cut at 400 characters. Never pass the token or an app's text."""
    if (file := _file()) is not None:
        file.line("diag", " ".join(message.splitlines()))


def log_uninstrumented(reason: str) -> None:
    log(UNINSTRUMENTED + reason)
