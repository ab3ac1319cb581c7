"""Which cells of the screen a node shows."""

from __future__ import annotations

from collections.abc import Callable
from itertools import groupby

from twinstrument.model import roles
from twinstrument.model.ir import Rect
from twinstrument.testing._cells import grid
from twinstrument.testing._cells.search import CellMatch
from twinstrument.testing._query.errors import NotKnown
from twinstrument.testing._terminal.mouse import Position
from twinstrument.testing._terminal.screen import Row, Screen
from twinstrument.testing._tree import drawn
from twinstrument.testing._tree.answers import Answer, Unknown
from twinstrument.testing._tree.geometry import area, cells_of
from twinstrument.testing._tree.outline import describe
from twinstrument.testing._tree.reading import PRINTED_OVER, is_printed_over
from twinstrument.testing._tree.texts import TextMatch, own_text
from twinstrument.testing._tree.tree import Node, Tree

UNPLACED = (
    "the terminal has not told the app where its layout begins, or a print() outside "
    "patch_stdout has moved the layout since"
)
_COVERED = "twinstrument:covered"
_PARTLY_COVERED = "a part of that text is covered; ask for the part that is, or that is not"


class ScreenTree(Tree):
    """A frame's tree, with the screen that it is judged on. That may be a later one."""

    def __init__(self, source: Tree, screen: Screen, doubt: str | None) -> None:
        super().__init__(source.snapshot, source.screen_text)
        self.source, self.screen, self.ask_for_rows = source, screen, source.ask_for_rows
        self.text_at_frame, self.is_displaced = source.text_at_frame, source.is_displaced
        self.doubt = doubt  # why the screen may lack what the app means to show
        # The tree that tells which rows a widget has wrapped, also where `source` is left empty.
        self.layout: Callable[[], Tree] = lambda: source


class TextRun(Node):
    """Some cells that spell a text. It is in no tree, and has no state."""

    __slots__ = ("places",)

    def __init__(self, match: CellMatch) -> None:
        self.places = match.places
        rows, columns = zip(*match.places, strict=True)
        top, left = min(rows), min(columns)
        box = Rect(top, left, max(columns) - left + 1, max(rows) - top + 1)
        rect = {"status": "known", "value": box._asdict()}
        geometry = {"displayed": {"value": True}, "intendedRect": rect, "visibleRect": rect}
        super().__init__(
            {"id": f"cells:{match.places[0]}", "role": "text", "name": match.text}
            | {"geometry": geometry}
        )


def bounding_box(tree: Tree, node: Node) -> Rect | None:
    """Return the part of the node that is inside the screen and its scrolling parents."""
    if node.visible is False:
        return None
    if node.visible is None:
        raise NotKnown(f"it is not known where {describe(node)} is")
    if not tree.on_viewport and not isinstance(node, TextRun):
        raise NotKnown(UNPLACED)
    return node.visible_rect


def uncovered(tree: Tree, node: Node) -> list[Position]:
    """Return the visible cells of a node that nothing else was painted over, in reading order."""
    if isinstance(node, TextRun):
        return node.places
    if (box := bounding_box(tree, node)) is None:
        return []
    places = set(cells_of(box))
    for each in (node, *node.ancestors()):
        places -= _covered(each)
    related = {*node.walk(), *node.ancestors()}
    for other in tree.nodes[tree.nodes.index(node) :]:
        # What paints without the framework's help does not tell in which order, or how much.
        paints_itself = other.opaque and not other.children and other.role not in roles.COLLECTIONS
        rect = other.visible_rect if paints_itself and other not in related else None
        if rect and not places.isdisjoint(cells_of(rect)):
            raise NotKnown(f"it is not known what {describe(other)} has painted over")
    return sorted(places)


def _covered(node: Node) -> set[Position]:
    if node.is_cut("covered"):
        raise NotKnown(f"too much lies over {describe(node)} to be published")
    areas, origin = node.wire.get("extended", {}).get(_COVERED, "").split(), node.intended_rect
    if origin is None:
        return set()
    rects = (Rect(*map(int, each.split(","))).moved(origin.row, origin.column) for each in areas)
    return {place for rect in rects for place in cells_of(rect)}


def screen_of(tree: Tree) -> Screen:
    """Return the screen that goes with a tree, with its cells."""
    if not isinstance(tree, ScreenTree) or not tree.screen.cells:
        raise NotKnown("the cells of this frame were not read")
    return tree.screen


def shown(tree: Tree, node: Node) -> list[Position]:
    """Return the cells in which the screen shows the node."""
    screen, places = screen_of(tree), uncovered(tree, node)
    if isinstance(node, TextRun):
        return places
    now, then = screen.text.split("\n"), tree.text_at_frame.split("\n")
    is_resized = any(row >= screen.rows or column >= screen.columns for row, column in places)
    if is_resized or any(now[row : row + 1] != then[row : row + 1] for row, _ in places):
        raise NotKnown(f"the screen has changed at {describe(node)} since the app drew it")
    return places


def is_on_screen(tree: Tree, text: TextMatch | None, node: Node) -> Answer:
    """Tell whether some of a node is not covered, or all of the `text` by which it was found.

    Blanks beside a dialog do not show a text that lies under it.
    """
    box, places = bounding_box(tree, node), uncovered(tree, node)
    if text is not None and box and 0 < len(places) < area(box):
        rows = screen_of(tree).cells
        runs = groupby(enumerate(shown(tree, node)), lambda at: (at[1][0], at[1][1] - at[0]))
        pieces = (grid.text_of(rows[r][c] for _, (r, c) in run) for _, run in runs)
        is_shown = drawn.is_among("\n".join(pieces), text, own_text(node))
        return Unknown(_PARTLY_COVERED) if is_shown is None else is_shown
    if box and node.role in roles.NAMED_FROM_CONTENT and node.name and len(places) < area(box):
        rows = screen_of(tree).cells
        return not all(grid.is_blank(rows[row][column]) for row, column in shown(tree, node))
    if places and not isinstance(node, TextRun) and is_printed_over(tree, node, text):
        return Unknown(PRINTED_OVER)
    return bool(places)


def rows_of(tree: Tree, node: Node, rows: list[Row] | None = None) -> list[Row]:
    """Cut a node out of the screen, or out of its edited `rows`. What covers it is left blank."""
    box, places = bounding_box(tree, node), shown(tree, node)
    return grid.cut_out(rows or screen_of(tree).cells, box, places) if box and places else []


def screen_text(tree: Tree, node: Node) -> str:
    if isinstance(node, TextRun):
        return node.name
    return "\n".join(grid.text_of(row).rstrip(" ") for row in rows_of(tree, node)).rstrip("\n")


def why_unseen(node: Node) -> str:
    return f"{describe(node)} is {'wholly covered' if node.visible else 'hidden'}"
