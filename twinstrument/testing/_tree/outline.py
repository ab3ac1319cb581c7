"""A tree as lines of text, for people and for `to_match_tree`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from twinstrument.model import roles
from twinstrument.testing._tree.texts import printable, quoted
from twinstrument.testing._tree.tree import Node, Tree

LISTED_STATES = ("checked", "disabled", "expanded", "focused", "level", "selected")
UNKNOWN = "unknown"
_MOST_LISTED = 10


class Line(NamedTuple):
    """A node that an outline shows, and those that it shows under it."""

    node: Node
    children: list[Line]


def lines_of(nodes: Sequence[Node], *, layout: bool = False, hidden: bool = False) -> list[Line]:
    """Leave out anonymous `layout` and what is `hidden`, unless they are asked for."""
    lines = []
    for node in nodes:
        if hidden or node.visible is not False:
            children = lines_of(node.children, layout=layout, hidden=hidden)
            lines += [Line(node, children)] if layout or not _is_anonymous(node) else children
    return lines


def _is_anonymous(node: Node) -> bool:
    is_marked = node.name or "testId" in node.wire or node.state.get("focused")
    return node.role in roles.PLAIN and not is_marked


def states_of(node: Node) -> dict[str, object]:
    """Return the states that an exact outline has to list."""
    states = {name: node.state[name] for name in LISTED_STATES if node.state.get(name)}
    if node.role in ("checkbox", "radio") and "checked" not in node.state:
        states["checked"] = UNKNOWN  # left out, it would read as unchecked
    return states | ({"withheld": True} if "value" in node.wire and node.value is None else {})


def describe(node: Node) -> str:
    """Such as `textbox "Name" [focused]: "Ada"`."""
    words = [node.role, quoted(node.name)] if node.name else [node.role]
    words += [
        f"[{name}]" if value is True else f"[{name}={value}]"
        for name, value in states_of(node).items()
    ]
    return " ".join(words) + (f": {quoted(node.value)}" if node.value else "")


def outline(lines: Sequence[Line]) -> str:
    """Return the form that `to_match_tree` reads."""
    return "\n".join(
        f"{'  ' * depth}- {describe(node)}{':' * bool(children and not node.value)}"
        for depth, (node, children) in flattened(lines)
    )


def listing(tree: Tree, *, layout: bool = False, widest: int = 100) -> str:
    """Return the tree with each node's class and rectangle."""
    rows = []
    for depth, (node, _) in flattened(lines_of(tree.roots, layout=layout, hidden=True)):
        text = describe(node)
        text = text if len(text) <= widest else f"{text[: widest - 31]}…{text[-30:]}"
        rows.append(f"{'  ' * depth}{text}  <{printable(node.framework_type)}> {place_of(node)}")
    return "\n".join(rows)


def candidates(nodes: Sequence[Node]) -> str:
    """Return a line for each of the first few nodes, with its place."""
    lines = [f"{describe(node)}  {place_of(node)}" for node in nodes[:_MOST_LISTED]]
    return "\n".join(lines + ["…"] * (len(nodes) > _MOST_LISTED))


def place_of(node: Node) -> str:
    rect = node.visible_rect
    if node.visible is False or rect is None:
        return "hidden" if node.visible is False else "not placed"
    clipped = "" if rect == node.intended_rect else ", clipped"
    return f"{rect.width}x{rect.height} at {rect.row},{rect.column}{clipped}"


def flattened(lines: Sequence[Line], depth: int = 0) -> Iterator[tuple[int, Line]]:
    """Yield every line with its depth, in the order of an outline."""
    for line in lines:
        yield depth, line
        yield from flattened(line.children, depth + 1)
