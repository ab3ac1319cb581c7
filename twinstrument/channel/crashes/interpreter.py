"""Watch Python's own last resorts: of the main thread, of other threads, and of `atexit`."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable
from functools import wraps
from types import FrameType
from typing import Any

from twinstrument.channel import audit, detaching
from twinstrument.channel.crashes.reporting import is_crash, report

# Python says "Exception ignored" of these, and of finalizers, whose failures do an app no harm.
_UNRAISABLE_CRASHES = ("atexit callback", "thread started by")

_in_hook: list[BaseException] = []  # the exception that the app's own `sys.excepthook` is judging


def watch() -> None:
    # Audit events, since apps replace these hooks, and libraries look whether anyone has.
    audit.listen("sys.excepthook", _on_excepthook)
    audit.listen("sys.unraisablehook", _on_unraisable)
    _watch_threads()


def report_the_one_in_the_hook(_: object = None) -> None:
    """Report the exception that the app's own hook has not turned into an exit with status 0."""
    while _in_hook:
        report(_in_hook.pop(), fatal=True)


def _on_excepthook(arguments: tuple[Any, ...]) -> None:
    hook, _, error, _ = arguments
    if hasattr(sys, "ps1") or not is_crash(error):  # Python's own prompt goes on
        return
    is_fatal = sys._getframe(1).f_back is None  # below our audit hook
    if hook is sys.__excepthook__ or not is_fatal:
        report(error, fatal=is_fatal)
        return
    _in_hook.append(error)
    for event in ("os.exec", "os.kill"):  # other ways for a hook to end its process
        audit.listen(event, report_the_one_in_the_hook)
    _follow_hook(_end_hook)


def _end_hook(is_handled: bool) -> None:
    if is_handled:
        _in_hook.clear()
    report_the_one_in_the_hook()


def _follow_hook(on_end: Callable[[bool], object]) -> None:
    """Say whether the function that Python calls next ends the process with status 0.

    Python has already fetched the app's hook, so it cannot be wrapped, and only a process's parent
    learns its status. A trace function sees the `SystemExit`, and passes every event on.
    """
    previous, exit_at_once, is_handled = sys.gettrace(), os._exit, False

    def passing_on_to(inner: Any) -> Any:
        def trace(frame: FrameType, event: str, argument: Any) -> Any:
            nonlocal is_handled
            following = inner and inner(frame, event, argument)
            if inner and event == "call":  # coverage's trace function has just installed itself
                sys.settrace(on_call)
            if frame.f_back is not None:
                return following and passing_on_to(following)
            if event == "exception":
                error = argument[1]
                is_handled = isinstance(error, SystemExit) and error.code in (0, None)
            elif event == "return":
                sys.settrace(previous)
                os._exit = exit_at_once
                on_end(is_handled)
            return passing_on_to(following)

        return trace

    @wraps(exit_at_once)
    def _exit(status: int) -> None:
        on_end(status == 0)
        exit_at_once(status)

    os._exit = _exit  # type: ignore[assignment]
    sys.settrace(on_call := passing_on_to(previous))


def _on_unraisable(arguments: tuple[Any, ...]) -> None:
    hook, unraisable = arguments
    where = unraisable.err_msg or ""
    if hook is sys.__unraisablehook__ and any(each in where for each in _UNRAISABLE_CRASHES):
        report(unraisable.exc_value)


def _watch_threads() -> None:
    """An app that sets a hook of its own in place of this one has handled the exception."""
    print_it = threading.excepthook

    @wraps(print_it)
    def excepthook(arguments: threading.ExceptHookArgs) -> None:
        report(arguments.exc_value)
        print_it(arguments)

    detaching.replace(threading, "excepthook", excepthook)
