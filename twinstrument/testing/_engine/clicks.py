"""Aim the mouse at a node."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from twinstrument import roles
from twinstrument.testing._engine.errors import Never, NotYet
from twinstrument.testing._engine.queries import Query, only
from twinstrument.testing._engine.task import Task
from twinstrument.testing._outline.lines import describe
from twinstrument.testing._protocol.geometry import cells_of, nearest_to_centre
from twinstrument.testing._protocol.tree import Node, Tree
from twinstrument.testing._terminal.mouse import Direction, Position

__tracebackhide__ = True

BY_KEYBOARD = (
    'reach it with .press_until_focused("Tab") or .press_until_selected("ArrowDown"), with the key '
    "that the app uses; then check(), fill() and press() work by keyboard"
)


def operable(query: Query, tree: Tree) -> Node:
    node = only(query, tree)
    if not node.displayed:
        raise NotYet(f"{describe(node)} is not displayed")
    if node.state.get("disabled"):
        raise NotYet(f"{describe(node)} is disabled")
    return node


def click(task: Task, query: Query, times: int = 1) -> None:
    mouse = task.session.emulator.mouse
    cell, node = _aim(task, query, mouse.click, inner_too=False)

    def again(tree: Tree) -> tuple[bytes, None]:
        now = tree.by_id.get(node.id)
        if now is None or cell not in _cells(tree, now, inner_too=False):
            raise Never("the first click moved it away, and the second would land on another node")
        return mouse.click(cell), None

    for _ in range(times - 1):
        task.send_aimed(again)


def wheel(task: Task, query: Query, notches: int) -> None:
    direction: Direction = "down" if notches > 0 else "up"
    turn = partial(task.session.emulator.mouse.wheel, direction=direction)
    for _ in range(abs(notches)):
        _aim(task, query, turn, inner_too=True)


def _aim(
    task: Task, query: Query, encode: Callable[[Position], bytes], *, inner_too: bool
) -> tuple[Position, Node]:
    """Wait for a cell of the target, and send the input for it."""
    session = task.session

    def choose(tree: Tree) -> tuple[bytes, tuple[Position, Node]]:
        node = operable(query, tree)
        if not session.emulator.mouse.is_on:
            raise Never(f"the app has the mouse off; {BY_KEYBOARD}")
        if not node.visible or node.intended_rect is None:
            raise NotYet(f"{describe(node)} is out of sight; scroll to it, or {BY_KEYBOARD}")
        if not (cells := _cells(tree, node, inner_too=inner_too)):
            raise NotYet(f"{describe(node)} owns no cell{_instead(tree, node)}")
        cell = nearest_to_centre(cells, node.intended_rect)
        rows = slice(cell[0], cell[0] + 1)
        now, then = (s.text.split("\n")[rows] for s in (session.screen(), session.last.screen))
        if session.half_paired or now != then:
            raise NotYet("the screen has changed there since the app's last frame")
        return encode(cell), (cell, node)

    return task.send_aimed(choose)


def _cells(tree: Tree, node: Node, *, inner_too: bool) -> list[Position]:
    """Return the node's visible cells on which a press reaches it."""
    owners = {each.id for each in node.walk()} if inner_too else {node.id}
    if node.role == "row":
        owners |= {cell.id for cell in node.children if cell.role == "cell"}
    if node.role in roles.PLAIN:  # the text of a row gives its cells to that row
        around = (above for above in node.ancestors() if above.role not in roles.PLAIN)
        if (owner := next(around, None)) and owner.role in roles.PRESSABLE:
            owners |= set() if owner.state.get("disabled") else {owner.id}
    visible = node.visible_rect
    return [
        cell
        for run, recipient in tree.hit_runs()
        if visible and recipient in owners
        for cell in cells_of(run.cut(visible))
    ]


def _instead(tree: Tree, node: Node) -> str:
    if not tree.on_viewport:
        return ", as the terminal has not yet told the app where its layout begins"
    for run, recipient in tree.hit_runs():
        if node.visible_rect and cells_of(run.cut(node.visible_rect)):
            other = tree.by_id[recipient]
            return f": a press there goes to {describe(other)} <{other.framework_type}>"
    return ": no press there reaches it"
