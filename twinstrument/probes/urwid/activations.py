"""See a key enter a widget's `keypress`, or make a button emit its signal."""

from __future__ import annotations

from collections.abc import Iterable
from types import FrameType
from typing import Any

from twinstrument.model.ir import Frame
from twinstrument.probes import subjects
from twinstrument.probes.activations import KeyWatcher
from twinstrument.probes.urwid.methods import fields


class WidgetKeyWatcher(KeyWatcher):
    button_class = "urwid.Button"

    def __init__(self, frame: Frame) -> None:
        super().__init__(frame)
        self._on_the_way = {each.identity for each in self.focus[:-1]}
        self._key: str | None = None  # as the first widget got it
        self._asides: dict[FrameType, int] = {}  # the calls of widgets off the focus path

    def actions_of(self, button: Any) -> Iterable[object]:
        return [each[1] for each in fields(button).get("_urwid_signals", {}).get("click", ())]

    def see(self, frame: FrameType, event: str, result: Any) -> None:
        code = frame.f_code
        if event == "return" and frame in self._asides:
            identity = self._asides.pop(frame)
            if result is None:  # a widget that is only shown the key gives it back
                self.operated(identity)
        elif event == "call" and code.co_name in ("keypress", "emit") and code.co_argcount >= 3:
            first, second, third = map(frame.f_locals.get, code.co_varnames[:3])
            if type(third) is not str:
                return
            if code.co_name == "emit":
                if third == "click" and frame.f_globals.get("__name__") == "urwid.signals":
                    self.operated(subjects.identity_of(second))
            elif self.focus:
                self._key, identity = self._key or third, subjects.identity_of(first)
                if identity == self.focus[-1].identity:
                    self.operated(identity)
                elif third == self._key and identity not in self._on_the_way:
                    self._asides[frame] = identity
