"""Point at a node with real mouse reports."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from twinstrument.testing._actions import delivery
from twinstrument.testing._query.aiming import BY_KEYBOARD, Aim, aim
from twinstrument.testing._query.cells import TextRun
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._query.queries import Query, only
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.mouse import Button, Position
from twinstrument.testing._terminal.mouse_encoder import MouseEncoder
from twinstrument.testing._tree.outline import describe
from twinstrument.testing._tree.tree import Node, Tree

__tracebackhide__ = True


class Gesture(NamedTuple):
    """The options of a mouse action."""

    button: Button = "left"
    modifiers: int = 0
    position: Position | None = None  # from the node's corner
    force: bool = False  # wait for nothing but a visible node, and check nothing


_PLAIN = Gesture()
_RESTLESS_FRAMES = 4  # the probe holds a loop that has not slept after this many
_STILL_FRAMES = 8


def operable(query: Query, tree: Tree) -> Node:
    node = only(query, tree)
    if not node.displayed:
        raise NotYet(f"{describe(node)} is not displayed")
    if node.state.get("disabled"):
        raise NotYet(f"{describe(node)} is disabled")
    return node


def mouse_of(step: Step) -> MouseEncoder:
    if not (mouse := step.mouse).is_on:
        raise Never(f"the app has the mouse off; {BY_KEYBOARD}")
    return mouse


def motion(mouse: MouseEncoder, cell: Position, modifiers: int = 0) -> bytes:
    """Return the report of a move with no button down, which few apps ask for."""
    if not (data := mouse.move(cell, None, modifiers)):
        raise Never("the app has not asked to hear of a mouse that moves with no button down")
    return data


def click(step: Step, query: Query, gesture: Gesture = _PLAIN, times: int = 1) -> None:
    def report(mouse: MouseEncoder, cell: Position) -> bytes:
        return mouse.click(cell, gesture.button, gesture.modifiers)

    first = _press(step, _aimer(step, query, gesture), report, gesture.force)

    def again(tree: Tree) -> Aim:
        if gesture.force:
            return first
        node = tree.by_id.get(first.node.id)
        if isinstance(first.node, TextRun):
            node = next((run for run in query.find(tree).nodes if run.id == first.node.id), None)
        if node is not None and (rect := node.visible_rect) and not node.state.get("disabled"):
            position = first.cell[0] - rect.row, first.cell[1] - rect.column
            with suppress(NotYet):
                return aim(tree, node, position, inner_too=gesture.position is not None)
        raise Never("the first click moved it away, and the second would land on another node")

    for _ in range(times - 1):
        _press(step, again, report, gesture.force)


def hover(step: Step, query: Query, gesture: Gesture) -> None:
    def report(mouse: MouseEncoder, cell: Position) -> bytes:
        return motion(mouse, cell, gesture.modifiers)

    choose = _aimer(step, query, gesture, inner_too=True, find=only)
    aimed = _send(step, choose, report, gesture.force)
    if _is_checked(step, aimed, gesture.force):
        delivery.require_not_diverted(step, aimed, "the move")


def wheel(step: Step, query: Query, notches: int, *, force: bool = False) -> None:
    def report(mouse: MouseEncoder, cell: Position) -> bytes:
        return mouse.wheel(cell, "down" if notches > 0 else "up")

    choose = _aimer(step, query, Gesture(force=force), inner_too=True)
    for _ in range(abs(notches)):
        if _is_checked(step, aimed := _send(step, choose, report, force), force):
            delivery.require_not_diverted(step, aimed, "the wheel notch")


def drag(step: Step, source: Query, target: Query, start: Gesture, end: Gesture) -> None:
    """Press, move and release. The target is found again with the button down."""
    at_source = _aimer(step, source, start)
    at_target = _aimer(step, target, end, inner_too=True, find=only)

    def both(tree: Tree) -> Aim:
        at_target(tree)  # a press with nowhere to go would be a click
        return at_source(tree)

    pressed = _press(step, both, lambda mouse, cell: mouse.press(cell), start.force)

    def approach(mouse: MouseEncoder, cell: Position) -> bytes:
        return b"".join(mouse.move(each, "left") for each in line(pressed.cell, cell)[:-1])

    try:
        reached = _send(step, at_target, approach, end.force)
    except NotYet as complaint:
        raise Never(f"the button is still down, as {complaint}") from None
    # What is dragged may now lie over the target, so the cell is not chosen anew.
    mouse, cell = mouse_of(step), reached.cell
    last_move = b"" if cell == pressed.cell else mouse.move(cell, "left")
    for what, data in (("the drag", last_move), ("the release", mouse.release(cell))):
        if data and _is_checked(step, reached, end.force):
            step.wait_until_ready()
            delivery.forget_earlier(step)
            now = reached._replace(tree=step.session.last.tree)
            step.session.send(data)
            delivery.require_not_diverted(step, now, what, dragged=pressed.node)
        elif data:
            step.send(data, force=end.force)


def line(start: Position, end: Position) -> list[Position]:
    """Return the cells that a pointer enters on its way, each of which a terminal reports."""
    rows, columns = end[0] - start[0], end[1] - start[1]
    steps = max(abs(rows), abs(columns))
    return [
        (start[0] + round(rows * step / steps), start[1] + round(columns * step / steps))
        for step in range(1, steps + 1)
    ]


def _aimer(
    step: Step,
    query: Query,
    gesture: Gesture,
    *,
    inner_too: bool = False,
    find: Callable[[Query, Tree], Node] = operable,
) -> Callable[[Tree], Aim]:
    def choose(tree: Tree) -> Aim:
        node = (only if gesture.force else find)(query, tree)
        mouse_of(step)  # with the mouse off, no node owns a cell, and waiting would not help
        is_loose = inner_too or gesture.position is not None
        return aim(tree, node, gesture.position, inner_too=is_loose, force=gesture.force)

    return choose


def _press(
    step: Step,
    choose: Callable[[Tree], Aim],
    report: Callable[[MouseEncoder, Position], bytes],
    force: bool,
) -> Aim:
    aimed = _send(step, choose, report, force)
    if _is_checked(step, aimed, force):
        delivery.confirm(step, aimed)
    return aimed


def _is_checked(step: Step, aimed: Aim, force: bool) -> bool:
    """Tell whether a probe will say where the event went, and a node stands at that cell."""
    return not force and step.session.control.has_connected and not isinstance(aimed.node, TextRun)


def _require_still(step: Step, aimed: Aim) -> None:
    """Raise while the node moves. A loop that never sleeps may be held a step past its frame."""
    for frame in list(step.state.arrivals)[-_STILL_FRAMES:]:
        earlier = frame.tree.by_id.get(aimed.node.id)
        if earlier is not None and earlier.visible_rect != aimed.node.visible_rect:
            raise NotYet(f"{describe(aimed.node)} keeps moving")


def _send(
    step: Step,
    choose: Callable[[Tree], Aim],
    report: Callable[[MouseEncoder, Position], bytes],
    force: bool = False,
) -> Aim:
    session, frames_at_last_aim = step.session, step.session.frame_count

    def encoded(tree: Tree) -> tuple[bytes, Aim]:
        nonlocal frames_at_last_aim
        drawn, frames_at_last_aim = session.frame_count - frames_at_last_aim, session.frame_count
        aimed = choose(tree)
        if not force and drawn >= _RESTLESS_FRAMES:
            _require_still(step, aimed)
        data = report(mouse_of(step), aimed.cell)
        if not force and not isinstance(aimed.node, TextRun):  # a run is read from the live screen
            rows = slice(aimed.cell[0], aimed.cell[0] + 1)
            now, then = (s.text.split("\n")[rows] for s in (session.screen(), session.last.screen))
            if session.channels.half_paired or now != then:
                raise NotYet("the screen has changed there since the app's last frame")
        delivery.forget_earlier(step)
        return data, aimed

    if not force:
        return step.send_aimed(encoded)
    step.restart_timer()
    data, aimed = step.until(lambda: encoded(step.current_tree()))
    step.send(data, force=True)
    return aimed
