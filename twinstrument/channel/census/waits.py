"""Tell from a thread's frames what it is blocked on."""

from __future__ import annotations

from collections.abc import Sequence
from types import FrameType, ModuleType
from typing import Any, NamedTuple

from twinstrument.channel import control
from twinstrument.channel.census import calls, descriptors
from twinstrument.channel.census.activity import (
    PARKED,
    RUNNING,
    SLEEPING,
    UNKNOWN,
    WAITING,
    is_in,
)
from twinstrument.channel.census.calls import Call
from twinstrument.channel.census.descriptors import EXTERNAL, LISTENER, TERMINAL

_READS = ("read", "read1", "readline", "readinto", "recv", "recv_into", "recvfrom", "recvmsg")
_WAITS_FOR_A_PROCESS = ("waitpid", "wait", "wait4", "waitid", "system", "pause", "sigwait")
_EVENT_READ = 1


class Wait(NamedTuple):
    state: str
    period: float | None = None  # of a sleep, if that shows
    on_terminal: bool = False
    # It may have been woken, and be waiting only for the interpreter. The system can tell.
    is_unsure: bool = False
    # For a wait on many descriptors: each with what will be called, where that is known.
    watched: Sequence[tuple[int, object]] | None = None
    on_process: bool = False


def wait_of(frames: Sequence[FrameType]) -> Wait:
    """Return what a thread waits for. `frames` begin with the innermost."""
    top = frames[0]
    if not calls.may_be_blocked(top):
        return Wait(RUNNING)
    if is_in(top, "threading", "wait"):
        return _on_condition(frames)
    if is_in(top, "threading", "join", "_wait_for_tstate_lock", "_shutdown"):
        if (timeout := top.f_locals.get("timeout")) is not None and timeout >= 0:
            return Wait(SLEEPING, timeout)
        return Wait(PARKED, is_unsure=True)  # the other thread is counted itself
    if is_in(top, "trio._core._thread_cache", "_work"):
        return Wait(PARKED, is_unsure=True)
    if is_in(top, "selectors", "select"):
        keys = list(top.f_locals["self"]._fd_to_key.values())
        caller = next(each for each in reversed(frames[:5]) if _is_select(each))
        timeout = caller.f_locals.get("timeout")
        if caller is top and timeout and timeout > 0 and "poll" in top.f_code.co_names:
            is_in_ms = "_PollLikeSelector" in top.f_code.co_qualname
            timeout = timeout / 1000 if is_in_ms else timeout
        if any(key.events != _EVENT_READ for key in keys):  # it is connecting, or sending
            return Wait(WAITING)
        return _on_many([(key.fd, key.data) for key in keys], None if timeout == -1 else timeout)
    if is_in(top, "zmq.sugar.poll", "poll"):
        files = (file for file, _ in top.f_locals["self"].sockets)
        numbers = filter(_is_number, map(descriptors.number_of, files))
        return _on_many([(number or 0, None) for number in numbers], None)
    if is_in(top, "threading", "run"):
        thread = top.f_locals["self"]
        call = calls.as_call(getattr(thread, "_target", None), tuple(getattr(thread, "_args", ())))
    else:
        call = calls.current_call(top)
    return (call and _in_call(call, top)) or Wait(UNKNOWN, is_unsure=True)


def _is_select(frame: FrameType) -> bool:
    """The probe wraps `select`, and its wrapper has the timeout as the loop gave it."""
    return is_in(frame, "selectors", "select") or is_in(frame, "twinstrument", "observed_select")


def _is_number(value: object) -> bool:
    return value is not None


def _on_condition(frames: Sequence[FrameType]) -> Wait:
    variables = frames[0].f_locals
    if variables.get("waiter") not in getattr(variables["self"], "_waiters", ()):
        return Wait(RUNNING)  # it has been notified, or has yet to begin
    is_on_queue = len(frames) > 1 and is_in(frames[1], "queue", "get")
    is_monitor = len(frames) > 2 and is_in(frames[2], "tqdm._monitor", "run")  # it only tidies
    if is_on_queue or is_monitor or variables["timeout"] is None:
        return Wait(PARKED)
    return Wait(SLEEPING, variables["timeout"])


def _in_call(call: Call, top: FrameType) -> Wait | None:
    owner: Any = call.owner
    kind = owner.__name__ if isinstance(owner, ModuleType) else type(owner).__name__
    match kind, call.name:
        case "time", "sleep":
            if is_in(top, "prompt_toolkit.patch_stdout", "_write_thread"):  # between two writes
                has_text = any(list(top.f_locals["self"]._flush_queue.queue))
                return Wait(RUNNING if has_text else PARKED)
            return Wait(SLEEPING, call.number(0))
        case "SimpleQueue", "get":
            return Wait(PARKED if owner.empty() else RUNNING, is_unsure=True)
        case "lock", "acquire":
            if not owner.locked():
                return Wait(RUNNING)
            timeouts = [each for each in call.arguments if type(each) is not bool and each != -1]
            if timeouts:
                return Wait(SLEEPING, call.number(len(call.arguments) - 1))
            return Wait(PARKED, is_unsure=True)
        case "builtins", "input":
            return _on_one(0)
        case "window", "getch" | "getkey" | "get_wch":
            # The window's delay does not show here, but the system can tell it.
            return Wait(UNKNOWN, on_terminal=True, is_unsure=True)
        case "posix" | "_signal", name if name in _WAITS_FOR_A_PROCESS:
            return Wait(PARKED, is_unsure=True, on_process=True)
        case "posix", "read":
            return _on_one(descriptors.number_of(call.arguments[0]))
        case "select", "select" if type(files := call.arguments[0]) in (list, tuple):
            numbers = [descriptors.number_of(file) for file in files]
            has_timeout = len(call.arguments) > 3 and call.arguments[3] is not None
            if None in numbers or call.arguments[1] or (has_timeout and call.number(3) is None):
                return None
            return _on_many([(number or 0, None) for number in numbers], call.number(3))
        case "epoll", "poll" if is_in(top, "twisted", "doPoll") or is_in(top, "trio", "get_events"):
            return _on_many([(owner.fileno(), None)], None)
        case _, name if name == "_accept" or name in _READS:
            timeout = calls.attribute(owner, "timeout")
            return _on_one(
                descriptors.number_of(owner), timeout if type(timeout) is float else None
            )
    return None


def _on_one(descriptor: int | None, timeout: float | None = None) -> Wait | None:
    if descriptor is None:
        return None
    kind = descriptors.kind_of(descriptor)
    if descriptors.has_data([descriptor], or_ended=True):
        return Wait(RUNNING)
    if kind == EXTERNAL:
        return Wait(WAITING)
    if timeout and kind != LISTENER:
        return Wait(SLEEPING, timeout)
    return Wait(PARKED, on_terminal=kind == TERMINAL, is_unsure=True)


def _on_many(watched: list[tuple[int, object]], timeout: float | None) -> Wait:
    """Return the wait as it counts outside an event loop. A loop's own is judged by `watched`."""
    if descriptors.has_data(number for number, _ in watched):
        return Wait(RUNNING)
    ours = control.channel and control.channel.fileno()
    kinds = {descriptors.kind_of(number) for number, _ in watched if number != ours}
    if EXTERNAL in kinds:
        state = WAITING
    elif TERMINAL in kinds:
        state = PARKED if timeout is None else SLEEPING
    else:
        state = PARKED if timeout is None or LISTENER in kinds else SLEEPING
    return Wait(state, timeout, TERMINAL in kinds, watched=watched)
