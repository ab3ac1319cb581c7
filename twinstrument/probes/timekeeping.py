"""The time that the app sees once a test has used `app.clock`: it can stop, and it can jump.

Until `install`, nothing is replaced.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from types import BuiltinFunctionType, ModuleType
from typing import NamedTuple

from twinstrument.channel import control, detaching
from twinstrument.channel import setup as launch_setup
from twinstrument.errors import UserError

NANOSECONDS = 1_000_000_000

# Code that waits for a thread, a process or a socket until a deadline must see that deadline come.
_WAITERS = (
    "twinstrument", "termwright", "threading", "queue", "subprocess", "multiprocessing",
    "concurrent", "socket", "socketserver", "selectors", "sched", "importlib",
)  # fmt: skip

_real = time.monotonic_ns


class _Reading(NamedTuple):
    """Replaced whole, as any thread may read it."""

    shown: int
    real: int | None  # at which it was shown; None while it is stopped


_reading = _Reading(0, 0)
_real_time_modules: tuple[str, ...] = ()
_epoch_offset = 0
_moves_datetime = True


def now() -> int:
    """Return the app's `time.monotonic_ns`."""
    shown, real = _reading
    return shown if real is None else shown + _real() - real


def is_stopped() -> bool:
    return _reading.real is None


def set_time(shown: int, *, stopped: bool) -> None:
    global _reading
    _reading = _Reading(shown, None if stopped else _real())
    if _moves_datetime:
        try:
            launch_setup.travel((shown + _epoch_offset) / NANOSECONDS, tick=not stopped)
        except UserError as refusal:
            _leave_datetime(str(refusal))


def _leave_datetime(reason: str) -> None:
    global _moves_datetime
    _moves_datetime = False
    control.send("status", topic="clock", text=f"`datetime` does not follow it: {reason}")


def _is_mocked() -> bool:
    """time-machine takes these for C functions without looking: another would crash the app."""
    import datetime

    names = ("time", "time_ns", "gmtime", "localtime", "strftime", "clock_gettime")
    functions = [getattr(time, name) for name in (*names, "clock_gettime_ns")]
    functions += [datetime.datetime.now, datetime.datetime.utcnow, datetime.date.today]
    return any(type(each) is not BuiltinFunctionType for each in functions)


class _Function:
    """Stands in for a function of `time`. Like that one, it does not become a method."""

    def __init__(self, original: Callable[[], float], offset: int) -> None:
        self.__name__ = self.__qualname__ = original.__name__
        self._offset, self._is_whole = offset, original.__name__.endswith("_ns")

    def __call__(self) -> float:
        caller = sys._getframe().f_back
        module = f"{caller and caller.f_globals.get('__name__')}."
        value = self._offset + (_real() if module.startswith(_real_time_modules) else now())
        return value if self._is_whole else value / NANOSECONDS


def install(framework_modules: tuple[str, ...]) -> None:
    """Replace the functions of `time`. `framework_modules` go on seeing the real time."""
    global _real_time_modules, _epoch_offset
    is_installed = bool(_real_time_modules)
    names = (f"{name}." for name in (*_WAITERS, *framework_modules))
    _real_time_modules = tuple({*_real_time_modules, *names})
    if is_installed:
        return
    detaching.at_fork(after_in_child=lambda: set_time(now(), stopped=False))
    _epoch_offset = round(time.time() * NANOSECONDS) - _real()
    if _is_mocked():
        _leave_datetime("a function of `time` or `datetime` has been replaced, as by a mock")
    set_time(now(), stopped=False)  # time-machine has to start before `time.time` is replaced
    offsets = {
        "monotonic": 0,
        "perf_counter": time.perf_counter_ns() - _real(),
        "time": _epoch_offset,
    }
    replacements = {}
    for stem, offset in offsets.items():
        for original in (getattr(time, stem), getattr(time, f"{stem}_ns")):
            if getattr(original, "__self__", None) is time:  # a mock of the test's own stays
                replacements[id(original)] = _Function(original, offset)
    # `from time import monotonic` has copied the name. A lazy module must not be woken.
    for name, module in list(sys.modules.items()):
        if issubclass(type(module), ModuleType) and not name.startswith("twinstrument"):
            variables = object.__getattribute__(module, "__dict__")
            for variable, value in list(variables.items()):
                if id(value) in replacements:
                    detaching.replace(module, variable, replacements[id(value)])
