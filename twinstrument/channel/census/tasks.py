"""The tasks and timers of an asyncio or a Trio loop."""

from __future__ import annotations

import gc
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from time import monotonic
from types import FrameType
from typing import Any, NamedTuple
from weakref import WeakSet

from twinstrument.channel.census import awaits, calls, connections, descriptors, origins
from twinstrument.channel.census.activity import (
    PARKED,
    RUNNING,
    SLEEPING,
    WAITING,
    Activity,
    closed_over,
    functions_in,
    is_in,
    module_of,
    of_callback,
    of_stack,
    owed_frame,
    place,
)

# What holds one of these is a stream, and to wait in it is to wait for its other end.
_STREAM_ATTRIBUTES = ("_transport", "transport", "_protocol", "_reader", "reader", "_sock")
_SOCKET_CALLS = (
    "sock_recv", "sock_recv_into", "sock_recvfrom", "sock_recvfrom_into", "sock_sendall",
    "sock_sendto", "_sock_sendfile_native", "sock_connect", "_create_connection_transport",
    "start_tls",
)  # fmt: skip
_UVLOOP_LISTENERS = ("Server.serve_forever", "Server.wait_closed", "Loop.sock_accept")
_SIZE_POLL = "Application._poll_output_size"
_WAKE_A_TASK = ("_set_result_unless_cancelled", "_release_waiter", "_on_timeout")

_parked: WeakSet[Any] = WeakSet()  # futures on which a task was found parked, as most tasks stay


class PendingTimer(NamedTuple):
    handle: object
    due: float  # in so many seconds
    callbacks: Sequence[object]  # the function, and its arguments

    def activity(self) -> Activity:
        instance = f"{id(self.handle)}@{getattr(self.handle, '_when', '')}"
        fields = {"kind": "timer", "state": SLEEPING, "due": self.due, "instance": instance}
        return fields | of_callback(*self.callbacks)


def of_asyncio(loop: Any, own_task: object = None) -> Iterator[Activity]:
    """Yield what is not parked. A timer that only wakes a task counts as that task's sleep.

    `own_task` runs a loop within this one, whose timers the caller lists in place of its sleep.
    """
    alarms: dict[int, PendingTimer] = {}  # by the future or the task that they wake
    for timer in _timers_of(loop):
        function: Any = timer.callbacks[0]
        owner = getattr(function, "__self__", None)
        if type(function).__name__.startswith("TaskStep") or hasattr(owner, "_fut_waiter"):
            continue  # a task's next step, which the task shows itself
        if own_task and _ends_poll_of(own_task, function):
            continue
        if getattr(function, "__name__", None) not in _WAKE_A_TASK:
            yield timer.activity()
        elif (key := id(owner._task if owner else timer.callbacks[1])) not in alarms:
            alarms[key] = timer
    for task in sys.modules["asyncio"].all_tasks(loop):
        waiter = getattr(task, "_fut_waiter", None)
        is_woken = waiter is None or waiter.done()
        alarm = alarms.get(id(waiter)) or alarms.get(id(task))
        if not (is_woken or alarm) and waiter in _parked:
            continue
        if alarm and not is_woken and getattr(task.get_coro(), "__qualname__", "") == _SIZE_POLL:
            continue  # every prompt_toolkit app has it, and the probe accounts for it
        frames, opaque = awaits.chain_of(task.get_coro())
        if opaque:  # nothing shows what it waits for, so nothing shows that it is parked
            state = RUNNING if is_woken else PARKED if opaque in _UVLOOP_LISTENERS else WAITING
        elif frames:
            state = _state_of(frames, is_woken=is_woken, has_alarm=alarm is not None)
        else:
            continue
        if state == PARKED:
            _parked.add(waiter)
        elif not frames:
            fields = {"state": state, "site": opaque, "names": [opaque, task.get_name()]}
            yield fields | _identity_of(task)
        else:
            due = alarm.due if alarm and not is_woken else 0
            instance = f"{id(waiter)}@{alarm and getattr(alarm.handle, '_when', '')}"
            yield from _activity(task, task.get_name(), frames, state, due, instance)


def _ends_poll_of(task: Any, function: object) -> bool:
    """Tell whether a timer is the timeout of the ZMQ poll that a task awaits."""
    if getattr(function, "__name__", None) != "trigger_timeout" or task._fut_waiter is None:
        return False
    callbacks = [callback for callback, _ in task._fut_waiter._callbacks or ()]
    handles = (each for callback in functions_in(callbacks) for each in closed_over(callback))
    return any(calls.attribute(each, "_callback") is function for each in handles)


def of_trio(runner: Any) -> Iterator[Activity]:
    now = runner.clock.current_time()
    for task in list(runner.tasks):
        if not (frames := awaits.chain_of(task.coro).frames):
            continue
        deadline = task._cancel_status.effective_deadline()
        is_asleep = any(is_in(frame, "trio._timeouts", "sleep") for frame in frames)
        reading = next((each for each in frames if is_in(each, "trio", "wait_readable")), None)
        descriptor = reading and descriptors.number_of(reading.f_locals.get("fd"))
        if task._next_send_fn is not None and not is_asleep:
            state = RUNNING
        elif any(is_in(frame, "trio", "wait_writable") for frame in frames):
            state = WAITING
        elif descriptor and descriptors.kind_of(descriptor) == descriptors.EXTERNAL:
            is_watch = any(is_in(frame, "urwid", "_watch_task") for frame in frames)
            if is_watch:
                reader = of_callback(frames[-1].f_locals.get("callback"))
                yield from connections.awaited(descriptor, reader)
                continue
            state = WAITING
        elif is_asleep or deadline != float("inf"):
            state = SLEEPING
        else:
            continue
        due = max(deadline - now, 0) if task._next_send_fn is None else 0
        yield from _activity(task, task.name, frames, state, due, f"{id(task)}@{deadline}")


def _timers_of(loop: Any) -> list[PendingTimer]:
    """Return the timers, the earliest first. What `call_soon` has queued is due now."""
    if hasattr(loop, "_scheduled"):
        now = loop.time()
        timers = [
            PendingTimer(each, getattr(each, "_when", now) - now, (each._callback, *each._args))
            for each in (*loop._ready, *loop._scheduled)
            if not each._cancelled
        ]
    else:  # uvloop shows its handles only to the garbage collector
        holders = (each for each in gc.get_referents(loop) if type(each) in (set, deque))
        handles = [each for holder in holders for each in list(holder)]
        timers = [
            _uvloop_timer(each)
            for each in handles
            if type(each).__name__ in ("Handle", "TimerHandle") and not each.cancelled()
        ]
    return sorted((each for each in timers if each.callbacks), key=lambda timer: timer.due)


def _uvloop_timer(handle: Any) -> PendingTimer:
    parts = gc.get_referents(handle)
    functions = [each for each in parts if callable(each) and not isinstance(each, type)]
    arguments = [item for each in parts if type(each) is tuple for item in each]
    due = handle.when() - monotonic() if hasattr(handle, "when") else 0
    return PendingTimer(handle, due, [*functions[:1], *arguments] if functions else [])


def _state_of(frames: list[FrameType], *, is_woken: bool, has_alarm: bool) -> str:
    top = frames[0]
    if is_in(top, "asyncio", "sleep", "__sleep0"):
        return SLEEPING
    if is_woken:
        return RUNNING
    if is_in(top, "asyncio", "wait_for") and hasattr(inner := top.f_locals.get("fut"), "get_coro"):
        top = (awaits.chain_of(inner.get_coro()).frames or [top])[0]  # type: ignore[union-attr]
    if is_in(top, "asyncio.queues", "get"):
        return PARKED
    if is_in(top, "asyncio", *_SOCKET_CALLS) or any(map(_reads_a_connection, frames[:3])):
        return WAITING
    return SLEEPING if has_alarm else PARKED


def _reads_a_connection(frame: FrameType) -> bool:
    """Tell whether a frame is in a library's stream whose other end is outside the app."""
    name = frame.f_code.co_name
    if not any(word in name for word in ("read", "recv", "receive", "wait", "drain")):
        return False
    stream = frame.f_locals.get("self")
    for _ in range(3):  # a reader has a protocol, which has a transport or a socket
        holders = (calls.attribute(stream, each) for each in _STREAM_ATTRIBUTES)
        inner = next((each for each in holders if each not in (None, calls.UNSEEN)), None)
        if inner is None:
            break
        stream = inner
        if type(stream).__name__.endswith("Transport"):
            break
    if stream is frame.f_locals.get("self") or not hasattr(stream, "get_extra_info"):
        number = descriptors.number_of(stream)
    else:
        file = stream.get_extra_info("socket") or stream.get_extra_info("pipe")  # type: ignore[union-attr]
        number = file.fileno() if file and not getattr(file, "closed", False) else None
    return number is not None and descriptors.kind_of(number) == descriptors.EXTERNAL


def _activity(
    task: object, name: str, frames: list[FrameType], state: str, due: float, instance: str
) -> Iterator[Activity]:
    fields: Activity = {"state": state, "due": due, "instance": instance}
    if state == SLEEPING:
        for frame in frames:
            if is_in(frame, "urwid", "_alarm_task"):
                yield fields | {"kind": "timer"} | of_callback(frame.f_locals["callback"])
                return
            if is_in(frame, "textual.timer", "_run"):
                timer = frame.f_locals["self"]
                fields |= {"kind": "timer", "period": timer._interval}
                yield fields | of_callback(timer._callback or timer._tick)
                return
            if is_in(frame, "asyncio", "sleep"):
                fields["period"] = frame.f_locals["delay"]
                if fields["period"] <= 0:  # it only yields, and no turn can be told from the next
                    fields |= {"period": None, "instance": None}
        if all(module_of(each).startswith(("asyncio", "prompt_toolkit")) for each in frames):
            if frames[-1].f_code.co_name == "auto_refresh":
                fields["is_heartbeat"] = True
            elif frames[-1].f_code.co_name == "redraw_in_future":  # under `min_redraw_interval`
                yield owed_frame()
                return
            elif module_of(frames[-1]).startswith("prompt_toolkit"):
                return  # the framework's own waits, which the probe accounts for
    fields |= of_stack(frames)
    fields["names"].append(name)
    # One coroutine of the app's may run many functions later, so those belong to the site.
    code = frames[-1].f_code
    given = functions_in(map(frames[-1].f_locals.get, code.co_varnames[: code.co_argcount]))
    fields["site"] += "".join(f" {place(f.__code__, f.__code__.co_firstlineno)}" for f in given)
    yield fields | _identity_of(task)


def _identity_of(task: object) -> Activity:
    return {"kind": "task", "id": str(id(task)), "origin": origins.of(task)}
