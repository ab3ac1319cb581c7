"""Write what the mouse did, on the node that was under it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

from twinstrument.model import roles
from twinstrument.testing._actions import delivery
from twinstrument.testing._generate.recording.inputs import Input, State
from twinstrument.testing._generate.recording.key_rules import toggled
from twinstrument.testing._generate.recording.rules import RuleContext, Written
from twinstrument.testing._generate.statements import Statement, statement
from twinstrument.testing._query.aiming import aim
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._query.source import Code, call
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.events import MouseReport, Wheel
from twinstrument.testing._terminal.keys import ALT, CONTROL, SHIFT
from twinstrument.testing._terminal.mouse import Position
from twinstrument.testing._tree.geometry import cells_of
from twinstrument.testing._tree.tree import Node, Tree

_MODIFIERS = {CONTROL: "Control", ALT: "Alt", SHIFT: "Shift"}
_CONTROLS = roles.PRESSABLE | {"textbox"}


def click_or_drag(context: RuleContext, start: int) -> Written | None:
    inputs, first = context.inputs, context.inputs[start]
    if not isinstance(press := first.event, MouseReport):
        return None
    if press.action != "press":
        return Written(start + 1, [])
    end, cell = start + 1, press.cell
    while end < len(inputs) and isinstance(report := inputs[end].event, MouseReport):
        if report.action == "press":
            break
        end, cell = end + 1, report.cell
    how: dict[str, object] = {
        "button": press.button != "left" and press.button,
        "modifiers": [name for bit, name in _MODIFIERS.items() if press.modifiers & bit],
    }
    state, last = first.before, inputs[end - 1]
    source, target = _recipient(state.tree, press.cell), _recipient(state.tree, cell)
    if cell == press.cell or (source and source is target and source.role in roles.PRESSABLE):
        as_toggle = source and not any(how.values()) and toggled(source, state, last.after)
        if as_toggle and not first.is_diverted:
            return Written(end, [as_toggle])
        return Written(end, [_click(state, source, press.cell, how, force=first.is_diverted)])
    if source and target and not any(how.values()):
        one, other = state.locator(source), state.locator(target)
        if one and other:
            is_whole = source is not target and {source.role, target.role} <= roles.PRESSABLE
            positions = {
                "source_position": not is_whole and _within(source, press.cell),
                "target_position": not is_whole and _within(target, cell),
                "force": any(each.is_diverted for each in inputs[start:end]),
            }
            return Written(end, [statement(one, "drag_to", Code(f"app.{other}"), **positions)])
    down = statement("app.mouse", "move", *press.cell), statement("app.mouse", "down", **how)
    return Written(
        end, [*down, statement("app.mouse", "move", *cell), statement("app.mouse", "up", **how)]
    )


def wheel(context: RuleContext, start: int) -> Written | None:
    inputs, state = context.inputs, context.inputs[start].before
    if not isinstance(first := inputs[start].event, Wheel):
        return None
    end = start + 1
    while end < len(inputs) and inputs[end].event == first:
        end += 1
    if not (notches := (end - start) * {"down": 1, "up": -1}.get(first.direction, 0)):
        return Written(end, [])  # a test has no sideways wheel
    node = node_at(state.tree, first.cell)
    # What is under the pointer moves away, so the wheel is turned over what holds it.
    for each in (node, *node.ancestors()) if node else ():
        holds_rows = each.role in roles.CONTAINERS or "scroll" in each.wire
        if holds_rows and (locator := state.locator(each)):
            force = any(one.is_diverted for one in inputs[start:end])
            return Written(end, [statement(locator, "wheel", notches, force=force)])
    return Written(
        end, [statement("app.mouse", "move", *first.cell), statement("app.mouse", "wheel", notches)]
    )


def is_diverted(step: Step, inputs: Sequence[Input]) -> bool:
    """Tell whether a test would fail on where the last input went, if that was the mouse's."""
    event, tree = inputs[-1].event, inputs[-1].before.tree
    if not isinstance(event, MouseReport | Wheel) or not (node := _recipient(tree, event.cell)):
        return False
    aimed = aim(tree, node, _within(node, event.cell))
    try:
        if isinstance(event, Wheel):
            delivery.require_not_diverted(step, aimed, "")
        elif event.action == "press":
            delivery.confirm(step, aimed)
        else:
            delivery.require_not_diverted(step, aimed, "", _dragged(inputs))
    except Never:
        return True
    return False


def _dragged(inputs: Sequence[Input]) -> Node | None:
    for each in reversed(inputs):
        if isinstance(each.event, MouseReport) and each.event.action == "press":
            return _recipient(each.before.tree, each.event.cell)
    return None


def node_at(tree: Tree, cell: Position) -> Node | None:
    """Return the node that is painted there last."""
    nodes = reversed(tree.nodes) if tree.on_viewport else ()
    return next(
        (n for n in nodes if n.visible and n.visible_rect and cell in cells_of(n.visible_rect)),
        None,
    )


def _recipient(tree: Tree, cell: Position) -> Node | None:
    """Return the node that a test can press at this cell: a control, if there is one."""
    painted = node_at(tree, cell)
    owners = [tree.by_id[owner] for run, owner in tree.hit_runs() if cell in cells_of(run)]
    nodes = [*([painted, *painted.ancestors()] if painted else []), *owners]
    for node in sorted(nodes, key=lambda each: each.role not in _CONTROLS):
        with suppress(NotYet):
            if not node.state.get("disabled") and (position := _within(node, cell)):
                return aim(tree, node, position).node
    return None


def _within(node: Node, cell: Position) -> Position | None:
    rect = node.visible_rect
    return rect and (cell[0] - rect.row, cell[1] - rect.column)


def _click(
    state: State, node: Node | None, cell: Position, how: dict[str, object], *, force: bool
) -> Statement:
    locator = state.locator(node)
    is_one_phrase = node is not None and re.fullmatch(r"\S+( \S+)*", node.name.strip())
    if node and locator and (node.role in _CONTROLS or (is_one_phrase and not node.children)):
        return statement(locator, "click", **how, force=force)
    # A bar or an app's own widget may have a handler for each of its words.
    row = "".join(state.screen.split("\n")[cell[0] : cell[0] + 1])
    for word in re.finditer(r"\w+", row):
        is_under = word.start() <= cell[1] < word.end() and _is_narrow(row[: word.end()])
        if is_under and state.screen.count(word[0]) == 1:
            return statement(call("app.get_by_screen_text", word[0], exact=True), "click", **how)
    if node and locator:
        return statement(locator, "click", position=_within(node, cell), **how, force=force)
    return statement("app.mouse", "click", *cell, **how)


def _is_narrow(text: str) -> bool:
    """Whether each character is known to take one cell."""
    return re.fullmatch(r"[ -\u02ff\u2500-\u259f]*", text) is not None
