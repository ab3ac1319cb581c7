"""Choose the cell at which to point for a node."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

from twinstrument.model import roles
from twinstrument.testing._query.cells import UNPLACED, TextRun, uncovered
from twinstrument.testing._query.errors import NotYet
from twinstrument.testing._terminal.mouse import Position
from twinstrument.testing._tree.geometry import area, cells_of, nearest_to_centre
from twinstrument.testing._tree.outline import describe
from twinstrument.testing._tree.tree import Node, Tree

BY_KEYBOARD = (
    'reach it with .press_until_focused("Tab") or .press_until_selected("ArrowDown"), with the key '
    "that the app uses; then check(), fill() and press() work by keyboard"
)


class Aim(NamedTuple):
    """A cell of a node, on the frame that was judged."""

    tree: Tree
    node: Node
    cell: Position
    is_proven: bool  # the hit grid leads there. Otherwise the node is only painted there


def aim(
    tree: Tree,
    node: Node,
    position: Position | None = None,
    *,
    inner_too: bool = False,
    force: bool = False,
) -> Aim:
    """`position` counts from the node's corner. With `inner_too`, a control in it may be hit."""
    whole, visible = node.intended_rect, node.visible_rect
    if not node.visible or whole is None or visible is None:
        raise NotYet(f"{describe(node)} is out of sight; scroll to it, or {BY_KEYBOARD}")
    if not tree.on_viewport and not isinstance(node, TextRun):
        raise NotYet(f"{describe(node)} owns no cell, as {UNPLACED}")
    cells = cells_of(visible)
    if position is not None:
        cell = visible.row + position[0], visible.column + position[1]
        if cell not in cells:
            raise NotYet(
                f"row {position[0]}, column {position[1]} is outside {describe(node)}, which shows "
                f"{visible.height} rows of {visible.width} columns"
            )
        cells = [cell]
    if isinstance(node, TextRun):  # it has no widget to prove a route to
        middle = node.places[(len(node.places) - 1) // 2]
        return Aim(tree, node, middle if position is None else cells[0], False)
    if force:
        return Aim(tree, node, nearest_to_centre(cells, whole), False)

    grid = {cell: owner for run, owner in tree.hit_runs() for cell in cells_of(run.cut(visible))}
    owners = recipients(node, inner_too=inner_too)
    if proven := [cell for cell in cells if grid.get(cell) in owners]:
        return Aim(tree, node, nearest_to_centre(proven, whole), True)
    if painted := _untried(tree, node, cells, grid, inner_too=inner_too):
        return Aim(tree, node, nearest_to_centre(painted, whole), False)
    raise NotYet(f"{describe(node)} owns no cell: {_instead(tree, node, cells, grid)}")


def recipients(node: Node, *, inner_too: bool) -> set[str]:
    """Return the ids of the nodes on which a press is a press on this one."""
    found = {each.id for each in node.walk()} if inner_too else {node.id}
    if node.role == "row":
        found |= {cell.id for cell in node.children if cell.role == "cell"}
    if node.role in roles.PLAIN:  # the text of a row gives its cells to that row
        owner = next((above for above in node.ancestors() if above.role not in roles.PLAIN), None)
        if owner and owner.role in roles.PRESSABLE and not owner.state.get("disabled"):
            found.add(owner.id)
    return found


def _untried(
    tree: Tree, node: Node, cells: list[Position], grid: dict[Position, str], *, inner_too: bool
) -> list[Position]:
    """Return the cells that show the node, and from which the route of a press is not known."""
    unknown = {each.id for each in (node, *node.ancestors()) if each.route_unknown}
    if not unknown or _modal_over(node):
        return []
    taken = set(cells) - set(uncovered(tree, node))
    for inner in () if inner_too else node.walk():
        is_control = inner.role not in roles.PASSIVE | roles.CONTAINERS | {"cell"}
        if inner is not node and is_control and inner.visible_rect:
            taken.update(cells_of(inner.visible_rect))
    if [node, *node.ancestors()][-1].route_unknown:  # with no hit grid, the app's own loop routes
        unknown.add("")
    return [cell for cell in cells if cell not in taken and grid.get(cell, "") in unknown]


def _modal_over(node: Node) -> Node | None:
    """Return a modal node to which stock code gives every press, should one get that far."""
    for under, parent in pairwise((node, *node.ancestors())):
        if parent.route_unknown or (rect := under.visible_rect) is None:
            continue
        for over in parent.children[parent.children.index(under) + 1 :]:
            if over.visible_rect and area(over.visible_rect.cut(rect)):
                for each in over.walk():
                    if each.state.get("modal") and each.visible:
                        return each
    return None


def _instead(tree: Tree, node: Node, cells: list[Position], grid: dict[Position, str]) -> str:
    other = next((tree.by_id[grid[cell]] for cell in cells if cell in grid), None)
    if other is not None and not other.route_unknown:
        return f"a press there goes to {typed(other)}"
    if set(cells).isdisjoint(uncovered(tree, node)):
        return "something is drawn over it"
    if modal := _modal_over(node):
        return f"{describe(modal)} is open"
    if other is not None:
        return f"a press there goes to {typed(other)}, and its route from there is not known"
    return "no press there reaches it"


def typed(node: Node) -> str:
    return f"{describe(node)} <{node.framework_type}>"
