"""Pure functions from Probe IR to a semantic tree: no framework, no I/O."""

from __future__ import annotations

from importlib import import_module
from typing import NamedTuple

from twinstrument.model.ir import EVERYWHERE, Child, Frame, Object, Route
from twinstrument.recognizers.rules import RoleMap
from twinstrument.recognizers.tree import Edge, SemanticNode
from twinstrument.recognizers.walk import ChildHints, Inherited, visit

__all__ = ["Context", "recognize"]


class Context(NamedTuple):
    roles: RoleMap | None = None  # by default, the map named by the frame
    text_limit: int = 1 << 16  # how many characters of a text may go into a name


def recognize(frame: Frame, context: Context) -> Edge | None:
    """Return the root of the frame's tree, or None when the framework has left the terminal.

    What is unchanged since an earlier call is not looked at again.
    """
    if not frame.roots:
        return None
    roles = context.roles
    if roles is None:
        roles = import_module(f"{__name__}.maps.{frame.framework}").ROLES
    inherited = Inherited(
        roles, context.text_limit, frame.focus is not None, intercepted=frame.intercepted
    )
    annotations = dict(frame.annotations)
    edges = []
    for index, child in enumerate(frame.roots):
        focus = frame.focus[1:] if frame.focus and frame.focus[0] == index else None
        position = ChildHints(child.slot, child.given, is_root=True)
        result = visit(child.object, inherited, position, focus, annotations)
        edges += [edge.through(child) for edge in result.edges]
    if len(edges) > 1:
        return _adopt(edges[0], edges[1:], frame.roots[0].object)
    return edges[0] if edges else None


def _adopt(root: Edge, orphans: list[Edge], anchor: Object) -> Edge:
    """Attach the orphans to the root, leaving each where it is on the screen."""
    route = root.route and Route((EVERYWHERE,), -root.route.row, -root.route.column)
    into_root = Child(anchor, -root.row, -root.column, route=route)
    node = root.node
    # The orphans are what covers the root, and must not inherit that from it.
    edges = tuple(edge._replace(node=edge.under(node.meaning.covered)) for edge in node.edges)
    edges += tuple(orphan.through(into_root) for orphan in orphans)
    meaning = node.meaning._replace(covered=())
    size = node.width, node.height
    return root._replace(
        node=SemanticNode(node.key, node.identity, meaning, size, edges, node.claims)
    )
