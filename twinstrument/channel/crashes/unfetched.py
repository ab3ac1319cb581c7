"""Find the failed tasks whose results nobody has fetched.

asyncio and Twisted report such a failure only when the task is freed, and asyncio's manual advises
to keep a reference. They list no finished tasks, so the garbage collector is asked.
"""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Iterator
from typing import Any

from twinstrument.channel import control
from twinstrument.channel.crashes.reporting import formatted, report, reported_early

_JOB_RUNNERS = ("concurrent.futures.thread", "tornado.gen")
_FRAMEWORKS = ("prompt_toolkit.", "urwid.")  # their exception handlers print it, or end the app
_HEADING = "A task has failed, and nothing has asked for its result:\n"

_first_pid = 0


def watch() -> None:
    global _first_pid
    _first_pid = os.getpid()


def report_all() -> None:
    # A fork has copies of its parent's tasks, and never sees the parent fetch their results.
    if control.channel is None or os.getpid() != _first_pid:
        return
    found = [(error, formatted(error)) for error in _of_asyncio()]
    found += [(failure.value, traceback_of(failure)) for failure in _of_twisted()]
    for error, text in found:
        report(error, text=_HEADING + text)
        reported_early.append(error)


def traceback_of(failure: Any) -> str:
    """Format a Twisted `Failure`. A Deferred drops the traceback, and keeps its text."""
    has_traceback = failure.value.__traceback__ is not None
    return formatted(failure.value) if has_traceback else str(failure.getTraceback())


def is_from_a_job(error: BaseException) -> bool:
    """Tell whether a plain future failed in a function of the app's, and not of a connection."""
    frames = error.__traceback__
    if frames is None:
        return type(error.__cause__).__module__ == "concurrent.futures.process"
    return frames.tb_frame.f_globals.get("__name__") in _JOB_RUNNERS


def _of_asyncio() -> Iterator[BaseException]:
    """Yield the exceptions that asyncio would log if their tasks were freed now."""
    asyncio: Any = sys.modules.get("asyncio")
    if not hasattr(asyncio, "Task"):
        return
    # Before Python 3.12, a future does not refer to its class, and a task's references are hidden.
    listed = list(getattr(getattr(asyncio.tasks, "_all_tasks", None), "data", ()))
    tasks = [task for reference in listed if (task := reference()) is not None]
    if not tasks and sys.version_info < (3, 12):
        return
    referents = [*_subclasses(asyncio.Future), *{task._loop for task in tasks}]
    futures = {*tasks, *_referrers(referents, asyncio.Future)}
    awaited = {id(each) for future in futures if not future.done() for each in _members(future)}
    for future in futures:
        is_unfetched = future._log_traceback and id(future) not in awaited
        if not is_unfetched or _has_own_handler(future._loop):
            continue
        if type(future) is not asyncio.Future or is_from_a_job(future._exception):
            yield future._exception


def _has_own_handler(loop: Any) -> bool:
    handler = loop.get_exception_handler()
    module = str(getattr(handler, "__module__", ""))
    return handler is not None and not module.startswith(_FRAMEWORKS)


def _members(future: Any) -> list[object]:
    """Return the futures of an unfinished `gather` or `wait`, which hand them over at their end."""
    members = list(getattr(future, "_children", ()))
    coroutine = future.get_coro() if hasattr(future, "get_coro") else None
    while (frame := getattr(coroutine, "cr_frame", None)) is not None:
        if (frame.f_globals.get("__name__"), frame.f_code.co_name) == ("asyncio.tasks", "_wait"):
            members += frame.f_locals["fs"]
        coroutine = getattr(coroutine, "cr_await", None)
    return members


def _of_twisted() -> Iterator[Any]:
    """Yield the `Failure` of each Deferred in which something was raised, and no errback ran."""
    kind = getattr(sys.modules.get("twisted.internet.defer"), "DebugInfo", None)
    if kind and "twisted.internet.reactor" in sys.modules:  # urwid imports Twisted if it is there
        for record in _referrers([kind], kind):
            if record.failResult is not None and record.failResult.frames:
                yield record.failResult


def _subclasses(kind: Any) -> list[type]:
    return [kind, *(each for child in kind.__subclasses__() for each in _subclasses(child))]


def _referrers(objects: list[Any], kind: type) -> list[Any]:
    # `isinstance` would ask an app's proxies for their `__class__`.
    return [each for each in gc.get_referrers(*objects) if issubclass(type(each), kind)]
