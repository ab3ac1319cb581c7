"""Check, by what our probe saw, that a mouse event reached the node at which it was aimed."""

from __future__ import annotations

from typing import NamedTuple

from twinstrument.model import roles
from twinstrument.testing._actions.key_delivery import crash_deferred, nodes_of
from twinstrument.testing._protocol.messages import Delivery
from twinstrument.testing._query.aiming import Aim, recipients, typed
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._steps.step import Step
from twinstrument.testing._tree.geometry import cells_of
from twinstrument.testing._tree.outline import describe
from twinstrument.testing._tree.reading import rows_in
from twinstrument.testing._tree.tree import Node

__tracebackhide__ = True

_ANYWAY = "force=True sends it without this check"


class _Stop(NamedTuple):
    """A handler that the event entered."""

    nodes: list[Node]  # each appearance of it in the frame that was judged
    is_own: bool  # the app's code, not the framework's


class _Route(NamedTuple):
    """What the probe saw of one mouse event."""

    stops: list[_Stop]
    has_arrived: bool  # at the node, or at something in it
    is_watched: bool
    is_busy: bool  # the app had not finished with it in time


def forget_earlier(step: Step) -> None:
    """Drop the reports of earlier events. Call it just before the next is sent."""
    step.session.control.take(Delivery)


def confirm(step: Step, aim: Aim) -> None:
    """Raise unless the press that was just sent has reached its node, or a widget acted for it."""
    route = _follow(step, aim)
    last = route.stops[-1] if route.stops else None
    if route.has_arrived or (last and _handles_for(last, aim.node)):
        return
    if not (last and _list_acted_for(step, aim, last, is_busy=route.is_busy)):
        _fail("the press", aim, route, last)


def require_not_diverted(step: Step, aim: Aim, what: str, dragged: Node | None = None) -> None:
    """Raise if the wheel notch, move or release that was just sent went to a widget elsewhere.

    A widget around the node may keep such an event, as a list keeps the wheel, and so may the
    `dragged` one.
    """
    route = _follow(step, aim)
    if route.has_arrived:
        return
    allowed = {node.id for node in aim.node.ancestors()}
    if dragged is not None:
        allowed |= {node.id for node in (*dragged.walk(), *dragged.ancestors())}

    def is_allowed(node: Node) -> bool:
        rect = node.visible_rect  # a drag may have moved another widget under the pointer
        is_under = dragged is not None and rect is not None and aim.cell in cells_of(rect)
        return node.id in allowed or is_under

    strays = [stop for stop in route.stops if stop.nodes and not any(map(is_allowed, stop.nodes))]
    if strays or not route.is_watched:
        _fail(what, aim, route, strays[-1] if strays else None)
    elif not route.stops and dragged is None and _has_acted_elsewhere(step, aim):
        _fail(what, aim, route, None)


def _has_acted_elsewhere(step: Step, aim: Aim) -> bool:
    """Tell whether the screen has changed, but not at the node, as when a filter took the event."""
    if not step.session.has_tree:
        return False
    before, after = aim.tree, step.session.last.tree
    is_same_here = rows_in(before, aim.node) == rows_in(before, aim.node, after.screen_text)
    return is_same_here and before.screen_text != after.screen_text


def _follow(step: Step, aim: Aim) -> _Route:
    """Return as soon as the event has arrived, however long its handler then takes."""
    session, owners = step.session, recipients(aim.node, inner_too=True)
    stops: list[_Stop] = []
    is_watched = is_busy = False

    def has_arrived() -> bool:
        return any(node.id in owners for stop in stops for node in stop.nodes)

    def finished() -> None:
        nonlocal is_watched
        is_settled = step.is_ready()
        for message in session.control.take(Delivery):
            is_watched = is_watched if message.watching is None else message.watching
            if message.path is not None:
                stops.append(_Stop(nodes_of(aim.tree, message.path), message.own))
        if not (is_settled or has_arrived()):
            raise NotYet("the app is busy")

    step.restart_timer()
    try:
        with crash_deferred(step):
            step.until(finished)
    except NotYet:
        is_busy = True
    return _Route(stops, has_arrived(), is_watched, is_busy)


def _fail(what: str, aim: Aim, route: _Route, stop: _Stop | None) -> None:
    """Say where an event went. One that was not seen passes if the framework's route is proven."""
    event = f"{what} at row {aim.cell[0]}, column {aim.cell[1]}"
    so_far = ", and the app is still busy with it" if route.is_busy else ""
    if not route.is_watched:
        if aim.is_proven and not route.is_busy:
            return
        raise Never(f"{event} was sent, but where it went could not be seen{so_far}; {_ANYWAY}")
    went = "no widget"
    if stop is not None:
        went = typed(stop.nodes[0]) if stop.nodes else "a widget that has come since"
    raise Never(f"{event} went to {went}, not to {describe(aim.node)}{so_far}; {_ANYWAY}")


def _list_acted_for(step: Step, aim: Aim, stop: _Stop, *, is_busy: bool) -> bool:
    """Tell whether the app's own list kept a press on one of its rows, and acted on it."""
    way = [aim.node, *aim.node.ancestors()]
    index = next((n for n, each in enumerate(way) if each.role in roles.COLLECTIONS), 0)
    if not (stop.is_own and index and any(each in stop.nodes for each in way[index:])):
        return False
    row, rows = way[index - 1], way[index]
    if aim.node is not row and aim.node.role not in roles.PLAIN | roles.ITEMS:
        return False  # a control inside a row has a use of its own for the press
    if is_busy:
        return rows in stop.nodes
    after = step.session.last.tree
    was, now = (_current_row(tree.by_id.get(rows.id)) for tree in (aim.tree, after))
    if now is not None and _mark(now) != _mark(was):
        return _mark(now) == _mark(row) or _has_taken_place_of(row, now)
    if rows not in stop.nodes:  # further out, a handler may keep presses for any reason
        return False
    is_selected = row.role in roles.ITEMS and _mark(was) == _mark(row)
    return is_selected or after.screen_text != aim.tree.screen_text


def _current_row(rows: Node | None) -> Node | None:
    """Return a list's selected or focused row."""
    for row in rows.children if rows else ():
        if row.state.get("selected") or any(each.state.get("focused") for each in row.walk()):
            return row
    return None


def _mark(row: Node | None) -> tuple[str, int | None] | None:
    """Return what tells a row in any frame. Ids may not last."""
    return None if row is None else (row.name, row.state.get("positionInSet"))


def _has_taken_place_of(old: Node, new: Node) -> bool:
    """Tell a row whose text the click has changed, as when it unfolds, from another row."""
    before, after = (row.parent.children if row.parent else [row] for row in (old, new))
    index = before.index(old)
    return (
        after.index(new) == index
        and list(map(_mark, before[:index])) == list(map(_mark, after[:index]))
        and old.state.get("positionInSet") == new.state.get("positionInSet")
        and (index > 0 or _mark(old) not in map(_mark, after))
        and _mark(new) not in map(_mark, before)
    )


def _handles_for(stop: _Stop, node: Node) -> bool:
    """Tell whether the node is mere text, and the nearest handler around it took the press."""
    if not stop.is_own or node.role not in roles.PLAIN:
        return False
    for each in (node, *node.ancestors()):
        if each in stop.nodes:
            return True
        if each.route_unknown or each.role in roles.PRESSABLE:
            return False
    return False
