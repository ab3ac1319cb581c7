"""Keep a template's objects out of its forks' garbage collections, and out of their exit.

To look at an object is to copy its page, and at exit that would take longer than a short test.
"""

from __future__ import annotations

import atexit
import gc
import io
import sys
from contextlib import suppress
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any

from twinstrument.loader.entry import startup

_FRAMES = {GeneratorType: "gi_frame", CoroutineType: "cr_frame", AsyncGeneratorType: "ag_frame"}
# Their finalizers, like the frameworks', close what the exit closes anyway.
_IDLE_FINALIZERS = ("asyncio", "_asyncio", "_socket")


class Frozen:
    """The template's objects. Make it before the imports, so that their exit handlers run first."""

    def __init__(self) -> None:
        self._modules: dict[str, object] = {}
        self._has_finalizers = False
        self._cycle = self  # frozen, so never collected: the modules outlive the interpreter
        atexit.register(self._at_exit)

    def freeze(self, modules_at_start: set[str]) -> None:
        self._modules = {k: v for k, v in sys.modules.items() if k not in modules_at_start}
        gc.collect()
        self._has_finalizers = self._finds_finalizers()
        gc.freeze()

    def _at_exit(self) -> None:
        """Thaw everything if any object has a finalizer with work left, and otherwise nothing.

        A frozen object may hold one of the app's, such as a file that was not flushed.
        """
        if self._has_finalizers or self._finds_finalizers():
            self._modules.clear()
            gc.unfreeze()
        else:
            for name in self._modules:
                sys.modules.pop(name, None)

    def _finds_finalizers(self) -> bool:
        objects = gc.get_objects()  # none that is frozen
        try:
            kinds = set(filter(_has_finalizer, set(map(type, objects))))
        except TypeError:  # a metaclass has made a class unhashable
            return True
        return any(self._has_work(each) for each in objects if type(each) in kinds)

    def _has_work(self, each: Any) -> bool:
        kind = type(each)
        with suppress(Exception):
            if kind in _FRAMES:
                frame = getattr(each, _FRAMES[kind])
                return frame is not None and frame.f_globals.get("__name__") not in self._modules
            if issubclass(kind, io.IOBase) and kind.__module__ in ("io", "_io", "socket"):
                is_in_memory = kind in (io.StringIO, io.BytesIO)
                return not (is_in_memory or each.closed) and each.writable() and not _is_std(each)
            owner = next(base for base in kind.__mro__ if "__del__" in vars(base))
            if owner.__module__.partition(".")[0] in (*_IDLE_FINALIZERS, *startup.preloaded):
                return bool(getattr(each, "_log_traceback", False))  # a task's unseen exception
        return True


def _is_std(stream: io.IOBase) -> bool:
    """Tell whether it is stdout or stderr, which Python flushes by itself."""
    texts = [text for text in (sys.__stdout__, sys.__stderr__) if text in (sys.stdout, sys.stderr)]
    buffers = [text.buffer for text in texts if text is not None]
    return stream in [*texts, *buffers, *(getattr(each, "raw", None) for each in buffers)]


def _has_finalizer(kind: type) -> bool:
    return any("__del__" in vars(base) for base in kind.__mro__)
