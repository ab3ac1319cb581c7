"""One thread, task or timer as the census reports it, and the app's code that it runs."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any

from twinstrument.channel.census import calls

Activity = dict[str, Any]
"""Its keys are the fields of the driver's `Activity`, which describes them."""

RUNNING, SLEEPING, WAITING, PARKED, UNKNOWN = "running", "sleeping", "waiting", "parked", "unknown"

# Their code runs the app's, so it names no work of the app's.
_LIBRARIES = frozenset(sys.stdlib_module_names) | {
    "twinstrument", "urwid", "prompt_toolkit", "textual", "twisted", "tornado", "trio", "uvloop",
    "zmq", "gi", "anyio",
}  # fmt: skip
_STANDARD_LIBRARY = os.path.dirname(os.__file__)
_WRAPPED_ATTRIBUTES = ("callback", "_callback", "f")  # of a library's periodic timer
_MOST_WRAPPERS = 24


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def is_in(frame: FrameType, module: str, *functions: str) -> bool:
    """Tell whether a frame runs one of these functions, in this module or package."""
    return frame.f_code.co_name in functions and f"{module_of(frame)}.".startswith(f"{module}.")


def is_library(module: object, code: CodeType) -> bool:
    """Tell whether code is Python's or a framework's. An app may have a `queue.py` of its own."""
    package = str(module).partition(".")[0]
    if package in sys.stdlib_module_names:
        return code.co_filename.startswith((_STANDARD_LIBRARY, "<frozen"))
    return package in _LIBRARIES


def own_frames(frames: Iterable[FrameType]) -> list[FrameType]:
    return [frame for frame in frames if not is_library(module_of(frame), frame.f_code)]


def stack_of(frame: FrameType | None) -> list[FrameType]:
    """Return a thread's frames, the innermost first."""
    frames = []
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    return frames


def place(code: CodeType, line: int | None) -> str:
    return f"{code.co_filename}:{line}"


def owed_frame() -> Activity:
    """Return the timer that stands for a frame which a framework has yet to draw."""
    fields = {"kind": "timer", "state": RUNNING, "site": "redraw", "names": ["redraw"]}
    return fields | {"library": "twinstrument"}


def of_stack(frames: Sequence[FrameType]) -> Activity:
    """Say which code a thread or a task runs. `frames` begin with the innermost."""
    shown = own_frames(frames) or list(frames)
    functions = [frame.f_code for frame in shown if frame.f_code.co_name != "<module>"]
    loops = (calls.enclosing_loop(frame) for frame in shown)
    inner, outer = shown[0], shown[-1].f_code
    lines = " ".join(place(frame.f_code, frame.f_lineno) for frame in shown)
    return {
        "site": f"{lines} {calls.column_of(inner)}",
        "names": _names([*reversed(functions)] or [outer]),
        "where": place(inner.f_code, inner.f_lineno),
        "defined": place(outer, outer.co_firstlineno),
        "loop": next(filter(None, loops), None),
    }


def of_callback(*callbacks: object) -> Activity:
    """Say which code a timer will run, looking through what libraries have wrapped around it."""
    functions = functions_in(callbacks)
    own = [each.__code__ for each in functions if not _is_library_function(each)]
    if not (codes := own or [each.__code__ for each in functions]):
        name = str(getattr(callbacks[0], "__qualname__", type(callbacks[0]).__name__))
        return {"site": name, "names": [name]}
    defined = place(codes[0], codes[0].co_firstlineno)
    return {
        # One wrapper of the app's may serve many timers, so what it wraps belongs to the site.
        "site": " ".join(place(code, code.co_firstlineno) for code in codes),
        "names": _names(codes[:1]),
        "defined": defined,
        "library": None if own else functions[0].__globals__.get("__name__"),
    }


def functions_in(values: Iterable[object]) -> list[FunctionType]:
    """Return the Python functions among some values, and then those that they wrap."""
    found: list[FunctionType] = []
    waiting = list(values)
    for value in waiting:
        if len(found) == _MOST_WRAPPERS or len(waiting) > _MOST_WRAPPERS**2:
            break
        kind = type(value)
        if kind is partial:
            waiting += [value.func, *value.args]  # type: ignore[attr-defined]
        elif kind is MethodType:
            waiting += [value.__func__, *_wrapped_by(value.__self__)]  # type: ignore[attr-defined]
        elif kind is FunctionType:
            assert isinstance(value, FunctionType)
            if value not in found:
                found.append(value)
                waiting += closed_over(value)
        elif callable(value) and not issubclass(kind, type):
            waiting += _wrapped_by(value) or _call_method(kind)
    return found


def _call_method(kind: type) -> list[object]:
    methods: Iterable[object] = (vars(each).get("__call__") for each in kind.__mro__)
    found: list[object] = [method for method in methods if type(method) is FunctionType]
    return found[:1]


def _wrapped_by(owner: object) -> list[object]:
    if type(owner).__module__.partition(".")[0] not in _LIBRARIES:
        return []
    found = (calls.attribute(owner, name) for name in _WRAPPED_ATTRIBUTES)
    return [each for each in found if callable(each)]


def closed_over(function: FunctionType) -> list[object]:
    values = []
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:  # not assigned yet
            continue
    return values


def _is_library_function(function: FunctionType) -> bool:
    return is_library(function.__globals__.get("__name__"), function.__code__)


def _names(codes: Iterable[CodeType]) -> list[str]:
    """Return what `background=` may call these functions. The first is what a report calls them."""
    names = []
    for code in codes:
        line = f"{os.path.basename(code.co_filename)}:{code.co_firstlineno}"
        if code.co_name.startswith("<"):
            names.append(line)
        else:
            names += [code.co_qualname.rpartition("<locals>.")[2], code.co_name]
    return list(dict.fromkeys(names))
