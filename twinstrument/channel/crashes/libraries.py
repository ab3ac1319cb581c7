"""Watch the last resorts of the libraries that run an app's callbacks, once it imports them."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from twinstrument.channel import audit, detaching
from twinstrument.channel.crashes import unfetched
from twinstrument.channel.crashes.reporting import report

_ERROR = 40  # `logging.ERROR`; the app may never import that module
# By the top package of a logger, how its messages about a failed callback begin.
_LOGGED_CRASHES = {
    "tornado": ("Exception in callback", "Uncaught exception"),
    "urwid": ("Unhandled exception",),
    "concurrent": ("exception calling callback",),
}


def watch() -> None:
    audit.listen("exec", _watch_imported_libraries)
    _watch_imported_libraries()


def _watch_logging(logger_class: Any) -> None:
    """See what asyncio, uvloop, Tornado and urwid log, even where the app has silenced them.

    `Logger.error` asks `isEnabledFor` first. That has returned by the time the handlers run, so no
    frame of ours misleads those that walk the stack for the caller.
    """
    is_enabled_for, error_code = logger_class.isEnabledFor, logger_class.error.__code__

    @wraps(is_enabled_for)
    def observed(logger: Any, level: int) -> Any:
        if level == _ERROR and (caller := sys._getframe(1)).f_code is error_code:
            with suppress(Exception):
                _on_logged(logger.name.partition(".")[0], caller.f_locals)
        return is_enabled_for(logger, level)

    detaching.replace(logger_class, "isEnabledFor", observed)


def _on_logged(library: str, call: dict[str, Any]) -> None:
    if library != "asyncio" and library not in _LOGGED_CRASHES:
        return
    message, given = call["msg"], call["kwargs"].get("exc_info")
    error = sys.exception() if given is True else given[1] if isinstance(given, tuple) else given
    if not isinstance(error, BaseException):
        return
    if library != "asyncio":
        is_crash = message.startswith(_LOGGED_CRASHES[library])
    elif message.startswith("Future exception"):
        is_crash = unfetched.is_from_a_job(error)
    else:  # it also logs lost connections
        is_of_a_connection = "\ntransport: " in message or "\nsocket: " in message
        is_crash = not (isinstance(error, OSError) and is_of_a_connection)
    if is_crash:
        report(error)


def _watch_twisted(publisher: Any) -> None:
    def observe(event: dict[str, Any]) -> None:
        failure = event.get("log_failure") or event.get("failure")  # the older interface's key
        if failure is not None and _is_logged_by_the_reactor():
            report(failure.value, text=unfetched.traceback_of(failure))

    publisher.addObserver(detaching.revocable(observe))


def _is_logged_by_the_reactor() -> bool:
    """A failure that the app logs itself, as with `addErrback(log.err)`, has been handled."""
    for frame, _ in traceback.walk_stack(sys._getframe(2)):
        module, function = str(frame.f_globals.get("__name__")), frame.f_code.co_name
        if function == "callWithLogger" or module == "twisted.python.threadpool":
            return True
        if module == "twisted.internet.defer":
            return function == "__del__"
        if not module.startswith(("twisted.logger.", "twisted.python.")):
            return module.startswith("twisted.internet.")
    return False


def _watch_workers(process_class: Any) -> None:
    """A `multiprocessing` worker prints its exception itself, and never calls `sys.excepthook`."""
    print_it, worker_code = traceback.print_exc, process_class._bootstrap.__code__

    @wraps(print_it)
    def print_exc(*arguments: Any, **options: Any) -> None:
        if sys._getframe(1).f_code is worker_code:
            report(sys.exception(), fatal=True)
        print_it(*arguments, **options)

    detaching.replace(traceback, "print_exc", print_exc)


def _watch_textual(app_class: Any) -> None:
    """Textual prints a handler's exception and returns from `run`, often to a status of 0."""
    stop = app_class._handle_exception

    @wraps(stop)
    def _handle_exception(app: object, error: Exception) -> None:
        report(error, fatal=True)
        stop(app, error)

    detaching.replace(app_class, "_handle_exception", _handle_exception)


_unwatched: dict[tuple[str, str], Callable[[Any], None]] = {
    ("logging", "Logger"): _watch_logging,
    ("twisted.logger", "globalLogPublisher"): _watch_twisted,
    ("multiprocessing.process", "BaseProcess"): _watch_workers,
    ("textual.app", "App"): _watch_textual,
}


def _watch_imported_libraries(_: object = None) -> None:
    """Runs before each module's code. Every library imports more before it runs a callback."""
    for key in list(_unwatched):
        module, name = key
        if module in sys.modules:
            with suppress(Exception):  # half imported, or another release
                watched = getattr(sys.modules[module], name)
                _unwatched.pop(key)(watched)
