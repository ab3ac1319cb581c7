"""What may be in the rows that a list or a window has not drawn, which have no nodes."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from itertools import combinations, pairwise
from typing import NamedTuple

from twinstrument.model import roles
from twinstrument.testing._tree.answers import Unknown
from twinstrument.testing._tree.facts import named, scrolls
from twinstrument.testing._tree.texts import TextMatch, looks_around, matches, normalized
from twinstrument.testing._tree.tree import Node, Tree

_ANY_TEXT = re.compile(r"\S")
_MOST_PIECES = 24  # an anchored pattern is tried on each run of a row's pieces

Piece = str | list[str]
"""A text, or a field's label and value."""


class Row(NamedTuple):
    """What one row may hold. None means anything."""

    roles: Collection[str] | None = None
    types: Collection[str] | None = None
    pieces: Sequence[Piece] | None = None  # its texts, which may or may not touch on the screen
    is_drawn: bool = False
    checked: Collection[object] | None = None  # the states of its checkboxes and radio buttons

    def may_have_role(self, role: str) -> bool:
        if self.roles is None:  # a pop-up is open only while it is drawn
            return role not in ("dialog", "alert", "application")
        return role in self.roles

    def may_have_type(self, wanted: TextMatch) -> bool:
        return self.types is None or any(matches(wanted, t, exact=True) for t in self.types)

    def may_show(self, wanted: TextMatch, *, exact: bool = False, any_case: bool = True) -> bool:
        """Tell whether a name or text that is made of some of its pieces could match."""
        if self.pieces is None:
            return True
        # A name has a field's label, a text has its value, and the screen has both.
        has_fields = not all(isinstance(each, str) for each in self.pieces)
        for part in (slice(2), slice(1), slice(1, 2)) if has_fields else (slice(2),):
            texts = (p if isinstance(p, str) else " ".join(p[part]) for p in self.pieces)
            if _may_spell(list(filter(None, map(normalized, texts))), wanted, exact, any_case):
                return True
        return False


RowTest = Callable[[Row], bool]


def _may_spell(pieces: list[str], wanted: TextMatch, exact: bool, any_case: bool) -> bool:
    if isinstance(wanted, str):
        text = "\0".join(pieces)
        if any_case and not exact:
            wanted, text = wanted.casefold(), text.casefold()
        return _phrase(wanted, exact).search(text) is not None
    runs: Iterable[list[str]] = [pieces]
    if looks_around(wanted):
        if len(pieces) > _MOST_PIECES:
            return True
        runs = (pieces[a:b] for a, b in combinations(range(len(pieces) + 1), 2))
    return any(wanted.search(gap.join(run)) for run in runs for gap in (" ", ""))


@lru_cache(maxsize=16)
def _phrase(wanted: str, exact: bool) -> re.Pattern[str]:
    """Return a pattern for a phrase in pieces that are joined by NUL, which may be a space.

    A name or text may leave out a few pieces, such as columns that have no room.
    """
    words = ("\0?".join(map(re.escape, word)) for word in normalized(wanted).split())
    body = "(?: |\0(?:[^\0]*\0){0,3})".join(words)
    return re.compile(f"(?<![^\0]){body}(?![^\0])" if exact else body)


def lists_in(scopes: Iterable[Node]) -> list[Node]:
    """Return the lists and windows in these nodes that may have rows that they did not draw."""
    nodes = dict.fromkeys(each for scope in scopes for each in scope.walk())
    return list(filter(has_undrawn_rows, nodes))


def has_undrawn_rows(node: Node) -> bool:
    return ((node.opaque and scrolls(node)) or is_window_on_text(node)) and node.displayed


def is_window_on_text(node: Node) -> bool:
    """Tell a node that scrolls, and whose text is only that of the rows that it drew."""
    if "scroll" not in node.wire:
        return node.omits and node.role in roles.PLAIN and bool(node.name) and not node.children
    if node.role in roles.COLLECTIONS or node.role in ("textbox", "scrollbar"):
        return False
    return not node.children or (bool(node.name) and node.source_of("name") != "annotation")


def match_in(tree: Tree, node: Node, test: RowTest) -> Unknown | None:
    """Say why a row that a list or window has not drawn may pass a test."""
    if not test(Row()):
        return None
    rows = _rows(tree, node)
    if is_window_on_text(node) and not node.opaque:  # it is one node, with one text
        whole = Row({node.role, "text"}, [node.framework_type], _pieces(rows))
        return _doubt(node, [whole] if test(whole) else [])
    return _doubt(node, [row for row in rows if not row.is_drawn and test(row)])


def text_in(
    tree: Tree, scope: Node, wanted: TextMatch = _ANY_TEXT, *, any_case: bool = False
) -> Unknown | None:
    """Say why a node may hold a text, or any text at all, in rows that are not drawn."""
    for node in lists_in([scope]):
        rows = _rows(tree, node)
        found = [r for r in rows if not r.is_drawn and r.may_show(wanted, any_case=any_case)]
        if not found and wanted is not _ANY_TEXT:  # a phrase may go on in the next row
            is_anchored = not isinstance(wanted, str) and looks_around(wanted)
            groups = map(list, pairwise(rows)) if is_anchored else [rows]
            joined = (Row(pieces=_pieces(group)) for group in groups)
            found = [row for row in joined if row.may_show(wanted, any_case=any_case)]
        if found:
            return _doubt(node, found)
    return None


def _rows(tree: Tree, node: Node) -> list[Row]:
    answer = tree.ask_for_rows(node.id)
    return [Row()] if answer is None else [Row(*each) for each in answer]


def _pieces(rows: list[Row]) -> list[Piece] | None:
    if any(row.pieces is None and not row.is_drawn for row in rows):
        return None
    return [piece for row in rows for piece in row.pieces or ()]


def _doubt(node: Node, rows: list[Row]) -> Unknown | None:
    if not rows:
        return None
    what = "has more in" if any(row.pieces is not None for row in rows) else "may have more in"
    return Unknown(
        f"{named(node)} {what} the rows that it has not drawn; to ask about the screen alone, "
        "use to_be_hidden(), filter(visible=True) or screen_text(), or look inside another parent"
    )
