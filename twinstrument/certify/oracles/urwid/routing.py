"""The hit grid and the focus agree with where urwid really delivers a press and a key."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, NamedTuple

import urwid

from twinstrument.certify.oracles.deliveries import deliveries
from twinstrument.certify.oracles.urwid import widgets
from twinstrument.certify.oracles.urwid.geometry import cells_of, identity_in
from twinstrument.certify.oracles.urwid.layouts import Layout
from twinstrument.certify.oracles.urwid.scenes import (
    DrawnLayout,
    check_each,
    draw,
    expect,
    expect_most,
    rounds,
)
from twinstrument.model.ir import Child, Status
from twinstrument.probes.subjects import identity_of
from twinstrument.probes.urwid import presses
from twinstrument.probes.urwid.objects import PART_OFFSET
from twinstrument.probes.urwid.records import Box, box_of
from twinstrument.publishing import snapshot_of

_LEFT, _MIDDLE = 1, 2
_LEFT_PRESSES = 4  # for each layout: a left press moves the focus, so each needs a fresh one
_CONTROLS = (widgets.Painter, urwid.Button, urwid.CheckBox, urwid.Edit)
_NOT_PLAIN = (widgets.Absorbing, widgets.Guarded, widgets.Sliding)  # no route past these is known


class _Stop(NamedTuple):
    widget: Any
    cell: tuple[Any, Any]  # the row and column that it was told


def trace(layout: Layout, method: str, deliver: Callable[[], object]) -> list[_Stop] | None:
    """Return the layout's widgets whose `method` a real event enters, outermost first."""
    stops: list[_Stop] = []
    passed: list[_Stop] = []

    def enter(frame: FrameType, event: str, argument: object) -> None:
        if frame.f_code.co_name == method:
            variables = frame.f_locals
            if id(variables.get("self")) in layout.made:
                passed.append(
                    _Stop(variables["self"], (variables.get("row"), variables.get("col")))
                )
            # A wrapper's method is a property, which a mere `hasattr` enters too.
            if frame.f_code.co_argcount > 1:
                callee = variables.get("self", (variables.get("args") or [None])[0])
                stops.extend(stop for stop in passed if _leads_to(stop.widget, method, callee))
                passed.clear()

    previous = sys.gettrace()
    sys.settrace(enter)
    try:
        deliver()
    except Exception:  # as when drawing, urwid gives up on some cramped layouts
        return None
    finally:
        sys.settrace(previous)
    return stops


def _leads_to(widget: Any, method: str, callee: Any) -> bool:
    return widget is callee or getattr(getattr(widget, method), "__self__", None) is callee


def check_pointer(seeds: range | None = None) -> None:
    followed: list[bool | None] = []
    left: list[bool | None] = []

    def check(seed: int, drawn: DrawnLayout) -> None:
        layout = drawn.layout
        cells = [(row, column) for row in range(layout.size[1]) for column in range(layout.size[0])]
        pressing = _Presses(drawn)
        followed.extend(pressing.check(cell, _MIDDLE) for cell in cells)
        for cell in layout.random.sample(cells, _LEFT_PRESSES):
            fresh = draw(Layout(seed))
            left.append(None if fresh is None else _Presses(fresh).check(cell, _LEFT))

    check_each(seeds or rounds(2), check, again=False)
    expect_most(len(left) - left.count(None), len(left), "left presses could be judged")
    share = followed.count(True) / len(followed)
    expect(share > 0.95, lambda: f"only {share:.0%} of the presses were followed to their end")


class _Presses:
    def __init__(self, drawn: DrawnLayout) -> None:
        self.drawn = drawn
        self.unfollowed = set(_unfollowed(box_of(drawn.canvas)))
        self.grid = {
            cell: identity_in(region["recipientId"]) % PART_OFFSET
            for region in snapshot_of(drawn.frame)["hitGrid"]["value"]["regions"]
            for cell in cells_of(region["rect"])
        }

    def check(self, cell: tuple[int, int], button: int) -> bool | None:
        """Press a cell. Return whether the probe knew all it can; None if urwid raised."""
        layout = self.drawn.layout
        event = (layout.size, "mouse press", button, cell[1], cell[0], True)
        with deliveries(self.drawn.frame) as paths:
            if button == _LEFT:
                presses.watch()
            stops = trace(layout, "mouse_event", lambda: layout.root.mouse_event(*event))
            presses.idle()
        if stops is None:
            return None
        entered = [identity_of(stop.widget) for stop in stops]
        last = stops[-1]
        if button == _LEFT:
            self._check_delivery(cell, entered, paths)
        claimed, told, name = _recipient(self.drawn.frame.roots, cell)

        def complaint() -> str:
            return (
                f"button {button} at row {cell[0]}, column {cell[1]} reaches"
                f" {type(last.widget).__name__} at {last.cell}, and the probe says {name} at {told}"
            )

        if claimed in self.unfollowed:
            expect(claimed in entered, complaint)
            return isinstance(stops[entered.index(claimed)].widget, _NOT_PLAIN)
        expect(claimed == entered[-1], complaint)
        if isinstance(last.widget, widgets.Painter):
            expect(told == last.cell, complaint)
        allowed = entered[-1:] if isinstance(last.widget, _CONTROLS) else [*entered, None]
        expect(self.grid.get(cell) in allowed, lambda: f"in the hit grid, {complaint()}")
        return True

    def _check_delivery(
        self, cell: tuple[int, int], entered: list[int], paths: list[list[int]]
    ) -> None:
        shown = self.drawn.frame.roots[0].object.identities()
        reached = {identity for identity in entered if identity in shown}
        said = {identity % PART_OFFSET for path in paths for identity in path}
        expect(said == reached, lambda: f"a press at {cell} reaches {reached}, not {said}")


def _recipient(children: tuple[Child, ...], cell: tuple[int, int]) -> tuple[int, Any, str]:
    for child in children:
        route = child.route
        if route is not None and any(
            row <= cell[0] < row + height and column <= cell[1] < column + width
            for row, column, width, height in route.areas
        ):
            inner, subject = (cell[0] - route.row, cell[1] - route.column), child.object
            deeper = _recipient(subject.children, inner)
            return (
                deeper if deeper[0] else (subject.identity % PART_OFFSET, inner, subject.kind.name)
            )
    return 0, None, "nothing"


def _unfollowed(box: Box) -> Iterator[int]:
    """Yield the widgets past which the probe declined to follow a press."""
    if box.view is not None:
        if box.view.unfollowed:
            yield identity_of(box.widget)
        for member in box.view.members:
            yield from _unfollowed(member.box)


def check_focus(seeds: range | None = None) -> None:
    judged: list[bool] = []

    def check(seed: int, drawn: DrawnLayout) -> None:
        if drawn.layout.root.selectable():
            judged.append(_check_key(drawn))
        else:  # the main loop then offers it no key
            is_nowhere = drawn.frame.focus == ()
            expect(is_nowhere, lambda: "something is focused, though no key is delivered")

    check_each(seeds or rounds(6), check, again=True)
    expect_most(sum(judged), len(judged), "keys could be judged")


def _check_key(drawn: DrawnLayout) -> bool:
    """Send a key. Return False if urwid raised, which leaves nothing to judge."""
    layout, path = drawn.layout, drawn.frame.focus
    stops = trace(layout, "keypress", lambda: layout.root.keypress(layout.size, "f24"))
    if stops is None:
        return False
    reached = [stop.widget for stop in stops]
    receiver = next(widget for widget in reversed(reached) if widget.selectable())
    expect(path is not None, lambda: "the focus is not known")
    children, claimed, name = drawn.frame.roots, None, "nothing on screen"
    for index in path or ():
        subject = children[index].object
        children, claimed, name = subject.children, subject.identity, subject.kind.name
    if claimed is None:
        # A container may also keep the keys because it had no room for the widget in its focus.
        agrees = _is_hidden(drawn.frame.roots, [*reached, getattr(reached[-1], "focus", None)])
    else:
        agrees = claimed == identity_of(receiver)
    expect(agrees, lambda: f"a key reaches {type(receiver).__name__}, and the probe says {name}")
    return True


def _is_hidden(children: tuple[Child, ...], route: list[Any]) -> bool:
    """Tell whether some widget on the route is not displayed under the one before it."""
    shown = [child.object for child in children if child.status is Status.KNOWN]
    previous = None
    for widget in route:
        if widget is not None and widget is not previous:
            previous = widget
            found = [subject for subject in shown if subject.identity == identity_of(widget)]
            if not found:
                return True
            shown = [child.object for child in found[0].children if child.status is Status.KNOWN]
    return False
