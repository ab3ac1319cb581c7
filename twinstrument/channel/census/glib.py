"""Keep a list of the alarms of urwid's GLib loop, which GLib itself does not offer.

Only the loop's thread may look a source up. On any other, it may be freed meanwhile.
"""

from __future__ import annotations

import time
import weakref
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from twinstrument.channel.census.activity import SLEEPING, Activity, of_callback, owed_frame

_Alarm = tuple[Any, float, Activity]  # the source, when it is due, and what it will call
_alarms: weakref.WeakKeyDictionary[Any, list[_Alarm]] = weakref.WeakKeyDictionary()


def watch(loop: Any) -> None:
    """Note the alarms that are set, and each one from now on. Call it on the loop's thread."""
    if loop not in _alarms:
        _alarms[loop] = []
        for number in list(loop._alarms):
            _note(loop, number, {"site": f"GLib {number}", "names": ["GLib alarm"]})
        loop.alarm = partial(_set_alarm, weakref.ref(loop))


def is_watched(loop: object) -> bool:
    return loop in _alarms


def timers_of(loop: Any) -> Iterator[Activity]:
    for source, when, fields in _alarms[loop]:
        if not source.is_destroyed():
            yield fields | {"kind": "timer", "state": SLEEPING, "due": when - time.monotonic()}
    if loop._glib_idle_enabled:
        yield owed_frame()


def _set_alarm(owner: weakref.ref[Any], seconds: float, callback: Callable[[], object]) -> object:
    loop: Any = owner()
    handle = type(loop).alarm(loop, seconds, callback)
    _note(loop, handle[0], of_callback(callback))
    return handle


def _note(loop: Any, number: int, fields: Activity) -> None:
    alarms = [each for each in _alarms[loop] if not each[0].is_destroyed()]
    if source := loop._loop.get_context().find_source_by_id(number):
        alarms.append((source, source.get_ready_time() / 1e6, fields | {"instance": str(number)}))
    _alarms[loop] = alarms
