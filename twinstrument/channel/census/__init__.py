"""The census: on the driver's request, say what the app's threads, tasks and timers are doing.

It states facts, and the driver decides which of them are work. It finds them by looking, and runs
none of the app's code. A thread of ours answers, on a connection of its own, as the app's threads
may all be blocked.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from threading import get_ident, get_native_id
from types import FrameType
from typing import Any

from twinstrument.channel import control, crashes, detaching
from twinstrument.channel.census import origins, threads
from twinstrument.channel.census.activity import PARKED, RUNNING, WAITING
from twinstrument.channel.socket_thread import SocketThread

_TURNS = 8  # a loop that does not say that it owes a frame draws it within so many

loop_thread: Callable[[], int | None] = lambda: None  # noqa: E731
"""Returns the thread in which a framework reads the terminal. The probe sets it."""


class _State:
    channel: control.ControlConnection | None = None
    thread: SocketThread | None = None
    is_watching = False
    wanted_from_loop: int | None = None  # the number of a request that found the loop awake
    unsent: dict[str, Any] | None = None  # the loop's reply to it
    revision = turns = 0  # at which that was made, and since then


def start(endpoint: str) -> None:
    """Connect to the driver, and answer its requests from now on."""
    if not _State.is_watching:
        _State.is_watching = True
        origins.watch()
        detaching.at_fork(before=_stop, after_in_parent=_restart, after_in_child=_forget)
        detaching.at_exit(_stop)
    threads.first_thread = {get_ident(): get_native_id()}
    commands: control.Commands = {
        "census": _answer,
        "crashes": lambda _: crashes.report_outstanding(),
        "question": _answer_question,
    }
    _State.channel = control.open_channel(endpoint, commands)
    if _State.channel is not None:
        _State.channel.send("census-hello", pid=os.getpid())
        _serve()


def on_loop_settled(revision: int, sleeps: bool, owes_frame: Callable[[], bool]) -> None:
    """Answer from the loop's own thread. One that never sleeps is otherwise always found awake.

    A loop that keeps drawing settles before its next frame. That frame may show what work has
    left, so the answer waits for it, or until it is plain that none will come.
    """
    if (number := _State.wanted_from_loop) is None:
        return
    is_done = sleeps and not owes_frame()
    if is_done or _State.unsent is None:
        _State.unsent, _State.revision, _State.turns = _take(number, is_in_loop=True), revision, 0
    _State.turns += 1
    if is_done or revision != _State.revision or (_State.turns > _TURNS and not owes_frame()):
        _send(_State.unsent)
        _State.wanted_from_loop = _State.unsent = None


def outside_the_loop() -> set[object]:
    """Return a key for each thing that goes on whatever the loop's clock says. The loop calls it.

    The number of threads and children that were ever started is among them.
    """
    return {origins.count} | {
        each.get("id") or each.get("site")
        for each in threads.take(loop_thread(), is_in_loop=True, with_native=False)
        if each["state"] == WAITING or not (each["state"] == PARKED or each.get("is_in_loop"))
    }


def _answer(request: dict[str, Any]) -> None:
    _send(reply := _take(request["number"], is_in_loop=False, for_rest=request["for_rest"]))
    is_awake = any(
        each["state"] == RUNNING or (each["kind"] == "thread" and each["state"] != PARKED)
        for each in reply["activities"]
        if each.get("is_in_loop")
    )
    _State.wanted_from_loop = request["number"] if is_awake and request["for_rest"] else None


def _answer_question(request: dict[str, Any]) -> None:
    try:
        value = control.questions[request["topic"]](request["subject"])
    except Exception:  # a thread may have changed what was being read
        value = None
    if (channel := _State.channel) is not None:
        channel.send("answer", number=request["number"], value=value)


def _take(number: int, *, is_in_loop: bool, for_rest: bool = True) -> dict[str, Any]:
    # Children are looked for on both sides, as one may end or begin while the threads are listed.
    had_children, live = origins.may_have_children(), set[int]()
    try:
        live |= origins.live_children() if had_children else set()
        activities = threads.take(loop_thread(), is_in_loop=is_in_loop, with_native=for_rest)
        if origins.may_have_children():
            had_children, live = True, live | origins.live_children()
        children = origins.of_children()
    except Exception as error:  # a thread may have changed what was being read; it is asked again
        name = f"a census that failed with {error!r}"
        activities, children = [{"kind": "thread", "state": RUNNING, "names": [name]}], {}
    fields = {"activities": activities, "children": children, "starts": origins.count}
    fields |= {"is_childless": not had_children, "live_children": sorted(live)}
    return fields | {"number": number, "is_from_loop": is_in_loop}


def _send(reply: dict[str, Any]) -> None:
    if (channel := _State.channel) is not None:
        channel.send("census", **reply)


def _serve() -> None:
    def obey(is_readable: bool) -> None:
        if is_readable and _State.channel is not None and not _State.channel.obey():
            raise OSError("the driver has gone")

    if _State.channel is not None and _State.thread is None:
        _State.thread = SocketThread(_State.channel.fileno(), obey, pause_ms=0)


def _stop() -> None:
    thread, _State.thread = _State.thread, None
    if thread is not None:
        thread.join()


def _restart() -> None:
    """Serve again once `fork` has returned. Newer Pythons warn of a thread that starts sooner."""
    caller = sys._getframe().f_back
    if sys.version_info < (3, 12) or caller is None or sys.getprofile() is not None:
        _serve()
        return
    position = caller.f_lasti

    def on_call(frame: FrameType, event: str, argument: object) -> None:
        if caller.f_lasti != position:
            sys.setprofile(None)
            _serve()

    sys.setprofile(on_call)


def _forget() -> None:
    channel, _State.channel = _State.channel, None
    if channel is not None:
        channel.close()
