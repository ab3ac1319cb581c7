"""Check, by what our probe saw, that a press reached the node at which it was aimed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from twinstrument.model import roles
from twinstrument.model.ir import id_for_key
from twinstrument.testing._protocol.messages import Delivery
from twinstrument.testing._query.aiming import Aim, recipients, typed
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._steps.step import Step
from twinstrument.testing._tree.outline import describe
from twinstrument.testing._tree.tree import Node, Tree

__tracebackhide__ = True

_ANYWAY = "force=True clicks without this check"


class _Stop(NamedTuple):
    """A handler that the press entered."""

    nodes: list[Node]  # each appearance of it in the frame that was judged
    is_own: bool  # the app's code, not the framework's


def forget_earlier(step: Step) -> None:
    step.session.control.take(Delivery)


def confirm(step: Step, aim: Aim) -> None:
    """Return as soon as the press has arrived, however long its handler then takes."""
    session, owners = step.session, recipients(aim.node, inner_too=True)
    stops: list[_Stop] = []
    is_watched = False

    def has_arrived() -> bool:
        return any(node.id in owners for stop in stops for node in stop.nodes)

    def finished() -> None:
        nonlocal is_watched
        is_settled = step.is_ready()
        for message in session.control.take(Delivery):
            is_watched = is_watched if message.watching is None else message.watching
            if message.path is not None:
                stops.append(_Stop(_nodes_of(aim.tree, message.path), message.own))
        if not (is_settled or has_arrived()):
            raise NotYet("the app is busy")

    step.restart_timer()
    # A crash is told to the next step, whichever of the two messages comes first.
    fails_on_crash, step.fails_on_crash = step.fails_on_crash, False
    try:
        step.until(finished)
        so_far = ""
    except NotYet:
        so_far = ", and the app is still busy with it"
    finally:
        step.fails_on_crash = fails_on_crash

    if has_arrived() or (stops and _handles_for(stops[-1], aim.node)):
        return
    press = f"the press at row {aim.cell[0]}, column {aim.cell[1]}"
    if not is_watched:
        if aim.is_proven and not so_far:
            return
        raise Never(f"{press} was sent, but where it went could not be seen{so_far}; {_ANYWAY}")
    if not stops:
        went = "no widget"
    else:
        went = typed(last[0]) if (last := stops[-1].nodes) else "a widget that has come since"
    raise Never(f"{press} went to {went}, not to {describe(aim.node)}{so_far}; {_ANYWAY}")


def _nodes_of(tree: Tree, path: Sequence[int | str]) -> list[Node]:
    """An object with no node of its own is a part of the nearest one above it."""
    found: list[Node] = []
    for name in path:
        key = f"n{name}" if isinstance(name, int) else id_for_key(name)
        below = [each for above in found for each in above.walk()] or tree.nodes
        # What is shown twice has a number after its id.
        found = [each for each in below if key in (each.id, _unnumbered(each.id))] or found
    return found


def _unnumbered(node_id: str) -> str:
    start, _, number = node_id.rpartition(".")
    return start if number.isdigit() else node_id


def _handles_for(stop: _Stop, node: Node) -> bool:
    """Mere text has no use for a press. It counts if the nearest handler around it took it."""
    if not stop.is_own or node.role not in roles.PLAIN:
        return False
    for each in (node, *node.ancestors()):
        if each in stop.nodes:
            return True
        if each.route_unknown or each.role in roles.PRESSABLE:
            return False
    return False
