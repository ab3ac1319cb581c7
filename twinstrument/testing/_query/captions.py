"""Pair each field that has no label of its own with the text that a person reads as one."""

from __future__ import annotations

from twinstrument.model import roles
from twinstrument.model.ir import Rect
from twinstrument.testing._tree.tree import Node, Tree


def captions(tree: Tree) -> dict[Node, Node]:
    """Return the caption of each field that has one. No text is the caption of two."""
    things = [
        node
        for root in tree.roots
        for node in root.walk()
        if node.displayed and (node.name or node.role not in roles.PLAIN)
    ]
    paired: dict[Node, Node] = {}
    left_over = []
    for index, field in enumerate(things):
        if not _wants_caption(field):
            continue
        around = set(field.ancestors())
        before = next((each for each in reversed(things[:index]) if each not in around), None)
        if before and before.role == "text" and (_beside(before, field) or _above(before, field)):
            paired[field] = before
        else:
            left_over.append(field)
    # In side-by-side columns, the text that comes just before a field is not the one next to it.
    for find in (_nearest_beside, _nearest_above):
        for field in (field for field in left_over if field not in paired):
            text = find(field, things)
            is_free = text and text.role == "text" and text not in paired.values()
            if text and is_free and _container(text) is _container(field):
                paired[field] = text
    return paired


def _wants_caption(node: Node) -> bool:
    if "labelledBy" in node.wire or node.source_of("name") == "annotation":
        return False
    # A drop-down is a button that opens something. Its name is its choice, not its label.
    is_drop_down = node.role == "button" and "expanded" in node.state
    return is_drop_down or (node.role in roles.LABELLED and not node.name)


def _nearest_beside(field: Node, things: list[Node]) -> Node | None:
    around = set(field.ancestors())
    row = [each for each in things if each not in around and _is_left_of(each, field)]
    nearest = max(reversed(row), key=lambda each: _rect(each).column, default=None)
    return nearest if nearest and _beside(nearest, field) else None


def _nearest_above(field: Node, things: list[Node]) -> Node | None:
    texts = (each for each in things if each.role == "text" and _above(each, field))
    return next((each for each in texts if _container(each) is _container(field)), None)


def _is_left_of(node: Node, field: Node) -> bool:
    rect, box = _rect(node), _rect(field)
    is_level = rect.row <= box.row < rect.row + rect.height
    return is_level and rect.column < box.column and _layer(node) is _layer(field)


def _beside(text: Node, field: Node) -> bool:
    label, box = text.intended_rect, field.intended_rect
    return bool(label and box and label.row == box.row and label.column < box.column)


def _above(text: Node, field: Node) -> bool:
    label, box = text.intended_rect, field.intended_rect
    if label is None or box is None or label.row + label.height != box.row:
        return False
    return label.column <= box.column < label.column + label.width


def _rect(node: Node) -> Rect:
    return node.intended_rect or Rect(0, 0, 0, 0)


def _container(node: Node) -> Node | None:
    return next((each for each in node.ancestors() if each.role in roles.CONTAINERS), None)


def _layer(node: Node) -> Node | None:
    return next((each for each in node.ancestors() if each.role in roles.POP_UPS), None)
