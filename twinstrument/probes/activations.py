"""Watch which control a key reaches, when our driver asks for that.

An app can hand the key on by any call, which no hook sees. So a profile function is set from the
moment that the key is read until it reaches the focused control, or the loop has dealt with it.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any

from twinstrument.channel import control
from twinstrument.model.ir import Frame, Object
from twinstrument.probes import delivery, outlet, subjects

_MOST_EVENTS = 200_000  # calls and returns; a handler that works on for longer is not slowed

_requests: list[dict[str, Any]] = []
control.commands["watch-key"] = _requests.append


class KeyWatcher:
    """Reports each button whose action runs. A subclass names the buttons, and may see more."""

    button_class: str

    def __init__(self, frame: Frame) -> None:
        self._events = 0
        self.focus: list[Object] = []  # the path to the focused object
        for index in frame.focus or ():
            self.focus.append(
                (self.focus[-1].children if self.focus else frame.roots)[index].object
            )
        self._actions: dict[CodeType, list[tuple[int, dict[str, object]]]] = {}
        buttons = {each.identity for each in _objects(frame) if self._is_button(each)}
        for identity, button in subjects.widgets_with(buttons):
            for code, bound in filter(None, map(_call_of, self.actions_of(button))):
                self._actions.setdefault(code, []).append((identity, bound))

    @staticmethod
    def can_follow(key: str) -> bool:
        """Tell whether there is anything to see of the key with this name."""
        return True

    def actions_of(self, button: Any) -> Iterable[object]:
        """Return the callables that a button runs when it is pressed."""
        raise NotImplementedError

    def see(self, frame: FrameType, event: str, result: Any) -> None:
        """Look at a call or a return that is no button's action."""

    def operated(self, identity: int) -> None:
        """Report an object that has got the key. The focused one ends the watch."""
        if self.focus and identity == self.focus[-1].identity:
            sys.setprofile(None)
            delivery.reached(self.focus, is_own=False)
        else:
            delivery.reached(delivery.path_to(identity), is_own=False)

    def __call__(self, frame: FrameType, event: str, result: Any) -> None:
        self._events += 1
        try:
            if self._events > _MOST_EVENTS:
                sys.setprofile(None)
                delivery.watching(False)
            elif event == "call" and (actions := self._actions.get(frame.f_code)):
                variables = frame.f_locals
                owners = {
                    identity
                    for identity, bound in actions
                    if all(variables.get(name) is value for name, value in bound.items())
                }
                if len(owners) == 1:  # an action that several buttons share tells nothing
                    self.operated(owners.pop())
            else:
                self.see(frame, event, result)
        except Exception:
            sys.setprofile(None)
            outlet.fail()

    def _is_button(self, subject: Object) -> bool:
        return self.button_class in subject.kind.ancestry


def watch_if_asked(watcher: type[KeyWatcher]) -> None:
    """Call this as a key is read. The driver asks before it writes the key."""
    if control.channel is not None:
        control.channel.obey()
    if _requests:
        key, frame = _requests[-1]["key"], outlet.frame
        _requests.clear()
        if frame is not None and sys.getprofile() is None and watcher.can_follow(key):
            sys.setprofile(watcher(frame))
        else:
            delivery.watching(False)


def stop() -> None:
    """The loop has dealt with its input."""
    if isinstance(sys.getprofile(), KeyWatcher):
        sys.setprofile(None)


def _objects(frame: Frame) -> Iterator[Object]:
    waiting = [root.object for root in frame.roots]
    for each in waiting:
        yield each
        waiting += [child.object for child in each.children]


def _call_of(action: Any) -> tuple[CodeType, dict[str, object]] | None:
    """Return the code that a callable runs, and the variables that tell it from its like."""
    arguments: tuple[object, ...] = ()
    keywords: dict[str, object] = {}
    while type(action) is partial:
        arguments, keywords = action.args + arguments, action.keywords | keywords
        action = action.func
    if type(action) is MethodType:
        arguments, action = (action.__self__, *arguments), action.__func__
    if type(action) is not FunctionType:
        return None
    code = action.__code__
    names = code.co_varnames[: code.co_argcount]
    bound = dict(zip(names[::-1], (action.__defaults__ or ())[::-1], strict=False))
    for name, cell in zip(code.co_freevars, action.__closure__ or (), strict=True):
        with suppress(ValueError):  # the variable has no value yet
            bound[name] = cell.cell_contents
    bound |= dict(zip(names, arguments, strict=False))
    return code, bound | {name: keywords[name] for name in names if name in keywords}
