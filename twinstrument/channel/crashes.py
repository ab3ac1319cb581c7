"""Tell our driver of each exception that nobody handled."""

from __future__ import annotations

import sys
import threading
import traceback
from collections.abc import Mapping
from functools import cache, wraps
from typing import Any

from twinstrument.channel import control


def report(error: BaseException | None, *, fatal: bool = False) -> None:
    """`fatal` says that it ends the app. Ctrl-C, an exit and a cancelled task are no crashes."""
    if control.channel is not None and isinstance(error, Exception):
        control.send("error", traceback="".join(traceback.format_exception(error)), fatal=fatal)


def watch_exit() -> None:
    """An audit hook, since apps replace `sys.excepthook`, and libraries look whether anyone has."""

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "sys.excepthook" and not hasattr(sys, "ps1"):  # Python's own prompt goes on
            report(arguments[2], fatal=sys._getframe().f_back is None)

    sys.addaudithook(audit)


def watch_threads() -> None:
    """An app that sets a hook of its own in place of this one has handled the exception."""
    print_it = threading.excepthook

    @wraps(print_it)
    def excepthook(arguments: threading.ExceptHookArgs) -> None:
        report(arguments.exc_value)
        print_it(arguments)

    threading.excepthook = excepthook


@cache
def watch_asyncio() -> None:
    """Without a handler of the app's or the framework's, asyncio only logs a failed task."""
    if (asyncio := sys.modules.get("asyncio")) is None:
        return
    log_it = asyncio.BaseEventLoop.default_exception_handler

    @wraps(log_it)
    def default_exception_handler(loop: object, context: Mapping[str, Any]) -> None:
        # It also logs lost connections, and futures that nobody waited for.
        if "handle" in context or isinstance(context.get("future") or context.get("task"), task):
            report(context.get("exception"))
        log_it(loop, context)

    task = asyncio.Task
    asyncio.BaseEventLoop.default_exception_handler = default_exception_handler
