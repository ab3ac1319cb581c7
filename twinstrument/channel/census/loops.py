"""Find the event loops that a thread runs, and list what each of them has yet to do."""

from __future__ import annotations

import gc
import sys
import time
from collections.abc import Iterator, Sequence
from functools import partial
from types import BuiltinMethodType, FrameType, FunctionType, MethodType
from typing import Any
from weakref import WeakValueDictionary

from twinstrument.channel import control
from twinstrument.channel.census import calls, connections, descriptors, glib, tasks
from twinstrument.channel.census.activity import (
    RUNNING,
    Activity,
    is_in,
    module_of,
    of_callback,
    owed_frame,
)
from twinstrument.channel.census.tasks import PendingTimer

_LOOP_FUNCTIONS = ("_run_once", "_loop", "_run_screen_event_loop", "mainLoop", "run")
_ZMQ_LOOP = "urwid.event_loop.zmq_loop"
_FUNCTIONS = (FunctionType, MethodType, partial)


class Loops:
    """The event loops on one thread's stack."""

    def __init__(self, frames: Sequence[FrameType]) -> None:
        self.activities: list[Activity] = []
        # Whether the innermost frames are a loop's own, with none of the app's code running.
        self.is_in_loop_code = False
        self.is_asleep_in_c = False
        self.are_present = False
        self.watched: list[tuple[int, object]] = []
        for depth, frame in enumerate(frames):
            if frame.f_code.co_name not in _LOOP_FUNCTIONS:
                continue
            inner = frames[:depth]
            if (found := self._of(frame, inner, frames[depth + 1 :])) is not None:
                self.activities += found
                self.are_present = True
                self.is_in_loop_code |= all(map(_is_loop_code, inner))
        if "uvloop" in sys.modules and (loop := _uvloop_of(frames)) is not None:
            self.activities += tasks.of_asyncio(loop)
            # Its poller also has what no transport shows, such as the signal of a child's end.
            poller = loop._get_backend_id()
            self.watched += [*_watched_by_uvloop(loop), (poller, None)]
            self.are_present = True
            is_woken = descriptors.has_data([poller])
            is_in_c = _calls_a_loop(frames[0]) and calls.may_be_blocked(frames[0])
            self.is_asleep_in_c = is_in_c and not is_woken

    def is_woken(self) -> bool:
        """Tell whether something that the loops watch for the app has data, as after a hand-off."""
        ours = control.channel and control.channel.fileno()
        return descriptors.has_data(number for number, _ in self.watched if number != ours)

    def connections(self, watched: Sequence[tuple[int, object]]) -> Iterator[Activity]:
        """Yield those of a loop's connections that the app made, and may have asked something."""
        ours = control.channel and control.channel.fileno()  # the loop sleeps on it too
        readers = dict([*watched, *self.watched])
        for number in connections.clients_among(each for each in readers if each != ours):
            reader: Any = readers[number]
            if type(reader) is tuple:  # asyncio's handles for reading and for writing
                callback = reader[0]._callback
                protocol = getattr(getattr(callback, "__self__", None), "_protocol", None)
                if _is_read_by_tasks(protocol := _inside_tls(protocol)):
                    continue
                reader = _receiver_of(protocol) or callback
            yield from connections.awaited(number, of_callback(reader))

    def _of(
        self, frame: FrameType, inner: Sequence[FrameType], outer: Sequence[FrameType]
    ) -> Iterator[Activity] | None:
        if is_in(frame, "asyncio.base_events", "_run_once"):
            loop = frame.f_locals["self"]
            keys = list(getattr(loop._selector, "_fd_to_key", {}).values())
            # Its own pipe only announces callbacks, which are listed themselves.
            keys = [key for key in keys if key.fd != descriptors.number_of(loop._ssock)]
            self.watched += [(key.fd, key.data) for key in keys if key.data and key.data[0]]
            host = next((each for each in outer if is_in(each, _ZMQ_LOOP, "run")), None)
            return self._of_zmq(host, loop) if host else tasks.of_asyncio(loop)
        if is_in(frame, "trio._core._run", "run") and "runner" in frame.f_locals:
            return tasks.of_trio(frame.f_locals["runner"])
        if is_in(frame, "twisted.internet.base", "mainLoop"):
            reactor = frame.f_locals["self"]
            for reader in reactor.getReaders():
                protocol = type(getattr(reader, "protocol", None))
                callback = getattr(protocol, "dataReceived", None) or getattr(reader, "cb", reader)
                self.watched.append((reader.fileno(), callback))
            return _of_twisted(reactor)
        if is_in(frame, "urwid", "_run_screen_event_loop"):
            loop = frame.f_locals["self"].event_loop
            self.watched += _watched_by_urwid(loop)
            return _of_urwid(
                frame, [*filter(None, [frame.f_locals.get("next_alarm")]), *loop._alarms]
            )
        if is_in(frame, "urwid.event_loop.glib_loop", "run") and glib.is_watched(
            frame.f_locals["self"]
        ):
            self.is_asleep_in_c = all(map(_is_loop_code, inner))
            loop = frame.f_locals["self"]
            self.watched += [(number, type(loop).watch_file) for number in list(loop._watch_files)]
            return glib.timers_of(loop)
        if is_in(frame, "urwid", "_loop"):
            loop = frame.f_locals["self"]
            self.watched += _watched_by_urwid(loop)
            return _of_urwid(frame, list(loop._alarms), owes_frame=loop._did_something)
        return None

    def _of_zmq(self, frame: FrameType, asyncio_loop: Any) -> Iterator[Activity]:
        """Newer urwid runs its ZMQ loop as a task, which sleeps once for all of its alarms."""
        loop = frame.f_locals["self"]
        self.watched += _watched_by_urwid(loop)
        yield from tasks.of_asyncio(asyncio_loop, getattr(loop, "_main_task", None))
        yield from _of_urwid(frame, list(loop._alarms))


def _watched_by_urwid(loop: object) -> list[tuple[int, object]]:
    files = getattr(loop, "_queue_callbacks", None) or getattr(loop, "_watch_files", {})
    return [each for each in list(files.items()) if type(each[0]) is int]


def _inside_tls(protocol: object) -> Any:
    """Return the protocol that gets what TLS has decrypted. uvloop's has no attribute for it."""
    if type(protocol).__name__ != "SSLProtocol":
        return protocol
    parts = [calls.attribute(protocol, "_app_protocol"), *gc.get_referents(protocol)]
    return next((each for each in parts if hasattr(type(each), "connection_made")), protocol)


def _is_read_by_tasks(protocol: object) -> bool:
    """Tell whether a protocol feeds a stream, whose readers show for themselves that they wait."""
    return type(protocol).__module__.startswith(("asyncio.streams", "aiohttp", "anyio"))


def _receiver_of(protocol: object) -> object:
    """Return the function to which an asyncio transport hands what it reads, or None."""
    kind = type(protocol)
    return getattr(kind, "data_received", None) or getattr(kind, "datagram_received", None)


def _is_loop_code(frame: FrameType) -> bool:
    """Tell whether a frame is part of a loop's sleep. A handler's frames are not."""
    module = module_of(frame)
    if module.startswith("urwid."):
        return "display" in module or frame.f_code.co_name in ("_wait", "_loop")
    sleepers = ("selectors", "twinstrument.probes", "twisted.internet", "trio._core", "zmq.", "gi.")
    return module.startswith((*sleepers, "prompt_toolkit.eventloop.inputhook"))


def _uvloop_of(frames: Sequence[FrameType]) -> Any:
    """Return the uvloop that a thread runs. Its `run_forever` is C, so its caller is looked at."""
    for frame in frames:
        if _calls_a_loop(frame):
            variables = frame.f_locals
            found: list[Any] = [
                calls.attribute(variables.get("self"), "_loop"),
                getattr(_target_of(frame), "__self__", None),
                *variables.values(),
            ]
            found += map(frame.f_globals.get, frame.f_code.co_names)
            for each in found:
                if type(each).__module__.startswith("uvloop") and hasattr(each, "is_running"):
                    return each if each.is_running() else None
    return None


def _watched_by_uvloop(loop: Any) -> Iterator[tuple[int, object]]:
    """Yield its readers, transports and servers, which it shows only to the garbage collector."""
    for holder in gc.get_referents(loop):
        if type(holder) is WeakValueDictionary:
            for number, transport in list(holder.items()):
                protocol = _inside_tls(transport.get_protocol())
                if (receiver := _receiver_of(protocol)) and not _is_read_by_tasks(protocol):
                    is_paused = hasattr(protocol, "data_received") and not transport.is_reading()
                    yield from [(number, receiver)] * (not is_paused)
        elif type(holder) is dict:
            for number, poll in list(holder.items()):
                if type(poll).__name__ == "UVPoll":
                    parts = gc.get_referents(*(h for h in gc.get_referents(poll) if h is not loop))
                    yield from [(number, each) for each in parts if type(each) in _FUNCTIONS][:1]
        elif type(holder) is set:
            servers = (each for each in list(holder) if type(each).__name__ == "Server")
            yield from ((each.fileno(), None) for server in servers for each in server.sockets)


def _calls_a_loop(frame: FrameType) -> bool:
    names = *frame.f_code.co_names, getattr(_target_of(frame), "__name__", None)
    return "run_forever" in names or "run_until_complete" in names


def _target_of(frame: FrameType) -> MethodType | None:
    """Return the method that a thread was given to run, if this is the frame that calls it."""
    thread = frame.f_locals["self"] if is_in(frame, "threading", "run") else None
    target = getattr(thread, "_target", None)
    return target if type(target) in (MethodType, BuiltinMethodType) else None


def _of_urwid(
    frame: FrameType, alarms: list[Any], *, owes_frame: bool = False
) -> Iterator[Activity]:
    if owes_frame:
        yield owed_frame()
    if alarms:
        # Releases differ in their clock. Under `app.clock`, a clock answers by who asks.
        readings = FunctionType(_clocks.__code__, {"time": time, "__name__": module_of(frame)})()
        now = min(readings, key=lambda reading: abs(reading - alarms[0][0]))
        for when, number, callback in alarms:
            yield PendingTimer(None, when - now, [callback]).activity() | {
                "instance": f"{number}@{when}"
            }


def _clocks() -> tuple[float, float]:
    return time.time(), time.monotonic()


def _of_twisted(reactor: Any) -> Iterator[Activity]:
    now = reactor.seconds()
    for call in reactor.getDelayedCalls():
        if callback := getattr(call, "func", None):
            timer = PendingTimer(call, call.getTime() - now, [callback, *getattr(call, "args", ())])
            yield timer.activity() | {"instance": f"{id(call)}@{call.getTime()}"}
    for callback, arguments, _ in list(reactor.threadCallQueue):
        yield {"kind": "timer", "state": RUNNING} | of_callback(callback, *arguments)
