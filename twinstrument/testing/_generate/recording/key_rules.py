"""Write keys that type nothing: as `press_until_focused`, `check`, or at worst `press`."""

from __future__ import annotations

from collections.abc import Sequence

from twinstrument.model import roles
from twinstrument.testing._actions import key_delivery
from twinstrument.testing._generate.recording.inputs import Input, State
from twinstrument.testing._generate.recording.rules import RuleContext, Written
from twinstrument.testing._generate.statements import Statement, statement
from twinstrument.testing._live.relay import Resize
from twinstrument.testing._query.errors import Never
from twinstrument.testing._query.queries import Query
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.events import Key
from twinstrument.testing._tree.tree import Node

_PAIRS = (("Tab", "Shift+Tab"), ("ArrowDown", "ArrowUp"), ("ArrowRight", "ArrowLeft"), ("j", "k"))
_OPPOSITE = {one: other for pair in _PAIRS for one, other in (pair, pair[::-1])}


def job_control(context: RuleContext, start: int) -> Written | None:
    this = context.inputs[start]
    if isinstance(this.event, Resize):
        after = context.inputs[start + 1 : start + 2]  # a dragged window has many sizes
        is_last = not (after and isinstance(after[0].event, Resize))
        return Written(start + 1, [statement("app", "resize", *this.event)] * is_last)
    if this.before.is_stopped:
        return Written(start + 1, [statement("app", "resume")])
    if this.key == "Control+z" and this.after.is_stopped:
        return Written(start + 1, [statement("app", "suspend")])
    return None


def navigation(context: RuleContext, start: int) -> Written | None:
    inputs, key = context.inputs, context.inputs[start].key
    if key not in _OPPOSITE:
        return None
    for state in ("focused", "selected"):
        end = start
        while end < len(inputs) and inputs[end].key == key and _moves(inputs[end], state):
            end += 1
        passed = inputs[start:end]
        # Going too far and coming back ends at a node that was passed.
        while len(passed) > 1 and end < len(inputs) and inputs[end].key == _OPPOSITE[key]:
            if _place(inputs[end].after, state) != _place(passed[-2].after, state):
                break
            end, passed = end + 1, passed[:-1]
        if passed and (locator := _destination(passed, state)):
            return Written(end, [statement(locator, f"press_until_{state}", key)])
    return None


def toggle(context: RuleContext, start: int) -> Written | None:
    this = context.inputs[start]
    if this.key in ("Space", "Enter") and (node := this.before.focused):
        written = toggled(node, this.before, this.after)
        return written and Written(start + 1, [written])
    return None


def toggled(node: Node, before: State, after: State) -> Statement | None:
    now = after.counterpart(node) if node.role in ("checkbox", "radio") else None
    if now is None or not now.displayed or (locator := before.locator(node)) is None:
        return None
    was, checked = node.state.get("checked"), now.state.get("checked")
    if was is None or checked == was or not isinstance(checked, bool):
        return None
    return statement(locator, "check" if checked else "uncheck")


def as_pressed(context: RuleContext, start: int) -> Written | None:
    this = context.inputs[start]
    if not isinstance(this.event, Key):
        return None
    if not this.key:
        return Written(
            start + 1, [statement("app", "type", this.event.data.decode(errors="replace"))]
        )
    target = None if this.is_diverted else this.before.locator(_pressed_control(this))
    # `press` lets a signal key interrupt a busy app by itself.
    force = not this.before.is_settled and this.key not in ("Control+c", "Control+z", "Control+\\")
    return Written(start + 1, [statement(target or "app", "press", this.key, force=force)])


def watch(step: Step, this: Input) -> None:
    """Call this before an input is sent, so that `is_diverted` can tell where it went."""
    if node := _pressed_control(this):
        key_delivery.watch(step, this.before.tree, node, this.key)


def is_diverted(step: Step, this: Input) -> bool:
    """Tell whether a test would fail on where an input went, if that was a key on a control."""
    try:
        if node := _pressed_control(this):
            key_delivery.require_arrival(step, this.before.tree, node, this.key)
    except Never:
        return True
    return False


def _pressed_control(this: Input) -> Node | None:
    node = this.before.focused if this.key in ("Enter", "Space") else None
    return node if node and node.role in roles.PRESSABLE and node.name else None


def _marked(state: State, name: str) -> Node | None:
    if name == "focused":
        return state.focused
    selected = [node for node in state.tree.nodes if node.state.get("selected")]
    if len(selected) > 1 and (focused := state.focused):  # each list has its own
        selected = [node for node in selected if focused in (node, *node.ancestors())]
    return selected[-1] if selected else None


def _place(state: State, name: str) -> tuple[str, str, object] | None:
    """Ids are no part of it, since an app may rebuild its widgets. Twins differ by position."""
    if (node := _marked(state, name)) is None:
        return None
    has_twins = len(state.tree.find(node.role, node.name)) > 1
    return node.role, node.name, has_twins and node.intended_rect


def _moves(this: Input, state: str) -> bool:
    return _place(this.after, state) not in (None, _place(this.before, state))


def _destination(run: Sequence[Input], state: str) -> Query | None:
    """On the way, the locator must not be ambiguous, or stop at another node."""
    last = run[-1].after
    if (node := _marked(last, state)) is None or (locator := last.locator(node)) is None:
        return None
    for each in run:
        found = locator.find(each.before.tree).nodes
        if len(found) > 1 or any(other.state.get(state) for other in found):
            return None
    return locator
