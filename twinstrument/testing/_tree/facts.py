"""What is known of a node's visibility, states and children."""

from __future__ import annotations

from twinstrument.model import roles
from twinstrument.testing._tree.answers import Answer, Unknown, equals
from twinstrument.testing._tree.texts import quoted
from twinstrument.testing._tree.tree import Node

_SHARED_WITH_TEXT = ("focused", "selected")
_OWNERS = (roles.PRESSABLE | roles.COLLECTIONS) - {"cell"}  # a cell is selected with its row
_LONGEST_NAME = 60


def named(node: Node) -> str:
    """Return a short phrase for a node, for the reason of an `Unknown`."""
    if len(node.name) > _LONGEST_NAME:
        return f"{node.role} {quoted(node.name[:_LONGEST_NAME] + '…')}"
    if node.name:
        return f"{node.role} {quoted(node.name)}"
    return f"the {node.role} {node.framework_type}".strip()


def is_visible(node: Node) -> Answer:
    visible = node.visible
    return Unknown(f"the place of {named(node)} is not known") if visible is None else visible


def state_of(node: Node, name: str) -> object:
    """Return a state's value, or an Unknown. This is the one meaning of focused and selected.

    A row is focused when the focus is on something in it. A plain text has those two states from
    the row or control that it is a part of.
    """
    own = node.state.get(name)
    if name == "focused" and not own and node.role in roles.ITEMS:
        own = True if any(each.state.get(name) for each in node.walk()) else own
    if own is None and name in _SHARED_WITH_TEXT and node.role in roles.PLAIN:
        owners = (each for each in node.ancestors() if name in each.state or each.role in _OWNERS)
        owner = next(owners, None)
        if owner is not None and name in owner.state and owner.role not in roles.CONTAINERS:
            # Mere layout has the state False beside a focused child, which says nothing of a text.
            own = owner.state[name] or (False if owner.role in roles.PRESSABLE else None)
    return Unknown(f"`{name}` is not known of {named(node)}") if own is None else own


def has_state(node: Node, name: str, wanted: object = True) -> Answer:
    return equals(state_of(node, name), wanted)


def unlisted_content(node: Node) -> Unknown | None:
    """Say why the screen may show something in this node that has no node."""
    if not node.opaque or node.visible is False:
        return None
    if node.is_cut("children"):
        return Unknown(f"some of what is in {named(node)} could not be published")
    if node.role in roles.COLLECTIONS or (scrolls(node) and node.children):
        return None
    return Unknown(f"{named(node)} draws content that has no nodes")


def undrawn_content(node: Node) -> Unknown | None:
    """Say why this node may hold something off the screen that has no node."""
    if not (node.opaque or node.omits):
        return None
    what = "rows" if scrolls(node) else "content"
    return Unknown(f"{named(node)} may have {what} that it has not drawn")


def scrolls(node: Node) -> bool:
    """Tell a list or a pane that scrolls. It is opaque only in what is out of sight."""
    return node.role in roles.COLLECTIONS or "scroll" in node.wire
