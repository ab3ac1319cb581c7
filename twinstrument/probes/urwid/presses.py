"""Watch one mouse event go from `mouse_event` to `mouse_event`.

An app's own methods have no hooks, and are not ours to wrap. So a profile function is set from the
moment that the event is read until the outermost `mouse_event` returns.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from types import FrameType, MethodType
from typing import Any

from twinstrument.channel import control
from twinstrument.model.ir import Child, Object, Rect, Route
from twinstrument.probes import activations, delivery, outlet, subjects
from twinstrument.probes.delivery import Cell
from twinstrument.probes.urwid import methods
from twinstrument.probes.urwid.activations import WidgetKeyWatcher

_NAME = "mouse_event"
_MOST_EVENTS = 200_000  # calls and returns; a handler that works on for longer is not slowed
_HAS_VARARGS = 0x04
_REPORTS = (b"\x1b[<", b"\x1b[M")  # how a mouse report begins, in SGR and in the oldest encoding
_WATCHED_STARTS = frozenset([*range(33), 127])  # of such a report, of a named key, and of Space


def read(codes: Sequence[int]) -> None:
    """Start watching if the raw screen has read a mouse report, or a key that is asked about."""
    if control.channel is None or type(codes) not in (list, tuple, bytearray):
        return
    if _WATCHED_STARTS.isdisjoint(codes):
        return
    data = bytes(code for code in codes if 0 <= code < 256)
    if any(start in data for start in _REPORTS):
        watch()
    else:
        activations.watch_if_asked(WidgetKeyWatcher)


def decoded(result: Any) -> None:
    """Start watching if the curses screen returns a mouse event, perhaps paired with its codes."""
    events = result[0] if type(result) is tuple else result
    if control.channel is not None and any(type(each) is tuple for each in events):
        watch()
    elif events:
        activations.watch_if_asked(WidgetKeyWatcher)


def watch() -> None:
    """Set the profile function that reports each `mouse_event` that is entered."""
    current = sys.getprofile()
    if current is not None and type(current) is not _Watcher:  # the app is being profiled
        return
    watcher = _Watcher()
    sys.setprofile(watcher)
    _nothing()
    if watcher.events:
        delivery.watching(True)
    else:  # Python calls no profile function while a debugger's trace function runs
        sys.setprofile(None)


def idle() -> None:
    """Stop watching: the loop has dealt with its input, so no widget will get the event now."""
    activations.stop()
    if type(sys.getprofile()) is _Watcher:
        sys.setprofile(None)


def _nothing() -> None:
    pass


class _Watcher:
    def __init__(self) -> None:
        self.events = 0
        self._path: list[Object] = []  # to the last object that was entered
        self._outermost: FrameType | None = None
        # A wrapper's `mouse_event` is a property that returns its child's. Only a call counts.
        self._wrappers: list[tuple[Any, int]] = []  # each with the address of its callee
        # The way to the last list that was entered, and its route on from there.
        self._list: list[Object] = []
        self._in_list: list[Object] = []
        self._in_table: list[Object] = []  # the route on from the last table

    def __call__(self, frame: FrameType, event: str, result: Any) -> None:
        self.events += 1
        try:
            if self.events > _MOST_EVENTS:
                sys.setprofile(None)
                delivery.watching(False)
            elif frame.f_code.co_name != _NAME:
                pass
            elif event == "call" and not _is_getter(frame):
                self._enter(frame)
            elif event == "return" and frame is self._outermost:
                sys.setprofile(None)
            elif event == "return" and _is_getter(frame) and type(result) is MethodType:
                wrapper = frame.f_locals[frame.f_code.co_varnames[0]]
                self._wrappers.append((wrapper, id(result.__self__)))
        except Exception:
            sys.setprofile(None)
            outlet.fail()

    def _enter(self, frame: FrameType) -> None:
        self._outermost = self._outermost or frame
        code, variables = frame.f_code, frame.f_locals
        arguments = [variables.get(name) for name in code.co_varnames[: code.co_argcount]]
        if code.co_flags & _HAS_VARARGS:
            arguments += variables[code.co_varnames[code.co_argcount + code.co_kwonlyargcount]]
        if not arguments:
            return
        is_own = str(frame.f_globals.get("__name__")).partition(".")[0] != "urwid"
        entered = [wrapper for wrapper, callee in self._wrappers if callee == id(arguments[0])]
        self._wrappers.clear()
        path: list[Object] = []
        for widget in (*reversed(entered), arguments[0]):
            # One with no object is urwid's scaffolding, or was not drawn.
            if found := self._path_to(widget):
                path = self._path = found
        if not path:
            return
        delivery.reached(path, is_own=is_own)
        if is_own or len(arguments) < 6 or not type(arguments[4]) is type(arguments[5]) is int:
            return
        cell = arguments[5], arguments[4]
        parent, ancestry = path[-1], methods.kind_of(type(arguments[0])).ancestry
        if parent in self._in_table:  # its routes are by the screen's columns, however it scrolls
            below = self._in_table[self._in_table.index(parent) + 1 :]
        else:
            below = _below(parent, cell)
        if "urwid.Table" in ancestry:
            self._in_table = below
        elif "urwid.ListBox" in ancestry:
            self._list, self._in_list = path, below
        if below and _is_unseen(parent, below[0]):
            delivery.reached(path + below, is_own=below[-1].facts.route_unknown)

    def _path_to(self, widget: Any) -> list[Object]:
        if path := delivery.path_to(subjects.identity_of(widget), self._path):
            return path
        # A walker may build a row anew whenever it is asked. That is the row drawn in its place.
        kind = methods.kind_of(type(widget))
        for depth, each in enumerate(self._in_list, 1):
            if each.kind == kind:
                self._list = self._list + self._in_list[:depth]
                self._in_list = self._in_list[depth:]
                return self._list
        return []


def _is_getter(frame: FrameType) -> bool:
    return frame.f_code.co_argcount == 1 and not frame.f_code.co_flags & _HAS_VARARGS


def _is_unseen(parent: Object, child: Object) -> bool:
    """Tell whether no further call would show that a stock method has given a child the press.

    That is so for a part such as a tab, a table's header, and a handler that has another name.
    """
    is_header = "urwid.Table" in parent.kind.ancestry and "urwid.TableRow" in child.kind.ancestry
    return is_header or not _is_seen(child.identity)


def _below(parent: Object, cell: Cell) -> list[Object]:
    """Return the objects to which the parent's stock method leads a press."""
    children = parent.children
    if parent.facts.route_unknown:  # a subclass has called that method, as we could not prove
        children = tuple(child._replace(route=_as_painted(child)) for child in reversed(children))
    return delivery.routed(children, cell)


def _as_painted(child: Child) -> Route:
    area = Rect(child.row, child.column, child.object.width, child.object.height)
    return child.route or Route((area,), child.row, child.column)


def _is_seen(identity: int) -> bool:
    widget = subjects.widget_with(identity)
    method = methods.resolve(widget, _NAME)
    return method.function is not None and method.function.__code__.co_name == _NAME
