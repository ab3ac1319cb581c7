"""What may be in the rows that a list or a window has not drawn, which have no nodes."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from twinstrument.model import roles
from twinstrument.testing._tree.answers import Unknown
from twinstrument.testing._tree.facts import named, scrolls
from twinstrument.testing._tree.texts import TextMatch, looks_around, matches, normalized
from twinstrument.testing._tree.tree import Node, Tree

_MOST_PIECES = 24  # an anchored pattern is tried on each run of a row's pieces


class Row(NamedTuple):
    """What one row may hold. None means anything."""

    roles: Collection[str] | None = None
    types: Collection[str] | None = None
    pieces: Sequence[str] | None = None  # its texts, which may or may not touch on the screen
    is_drawn: bool = False
    checked: Collection[object] | None = None  # the states of its checkboxes and radio buttons
    is_many: bool = False  # it stands for all the rows together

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
        pieces = list(filter(None, map(normalized, self.pieces)))
        if isinstance(wanted, str):
            text, folds = "\0".join(pieces), any_case and not exact
            phrase = _phrase(wanted.casefold() if folds else wanted, exact, not self.is_many)
            return phrase.search(text.casefold() if folds else text) is not None
        runs: Iterable[list[str]] = [pieces]
        if looks_around(wanted):
            if len(pieces) > _MOST_PIECES:
                return True
            runs = (pieces[a:b] for a, b in combinations(range(len(pieces) + 1), 2))
        return any(wanted.search(gap.join(run)) for run in runs for gap in (" ", ""))


RowTest = Callable[[Row], bool]


@lru_cache(maxsize=16)
def _phrase(wanted: str, exact: bool, may_skip: bool) -> re.Pattern[str]:
    """Return a pattern for a phrase in pieces that are joined by NUL, which may be a space.

    A name or text may leave out a few pieces, such as a border, or a field's value or label.
    """
    words = ("\0?".join(map(re.escape, word)) for word in normalized(wanted).split())
    body = ("(?: |\0(?:[^\0]*\0){0,3})" if may_skip else "[ \0]").join(words)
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
        whole = Row({node.role, "text"}, [node.framework_type], _pieces(rows), is_many=True)
        return _doubt(node, [whole] if test(whole) else [])
    return _doubt(node, [row for row in rows if not row.is_drawn and test(row)])


def text_in(
    tree: Tree, scope: Node, wanted: TextMatch | None = None, *, any_case: bool = False
) -> Unknown | None:
    """Say why a node may hold a text, or any text at all, in rows that are not drawn."""
    wanted = re.compile(r"\S") if wanted is None else wanted
    for node in lists_in([scope]):
        rows = _rows(tree, node)
        found = [r for r in rows if not r.is_drawn and r.may_show(wanted, any_case=any_case)]
        if not found and isinstance(wanted, str):  # a phrase may go on in the next row
            whole = Row(pieces=_pieces(rows), is_many=True)
            found = [whole] if whole.may_show(wanted, any_case=any_case) else []
        if found:
            return _doubt(node, found)
    return None


def _rows(tree: Tree, node: Node) -> list[Row]:
    answer = tree.ask_for_rows(node.id)
    return [Row()] if answer is None else [Row(*each) for each in answer]


def _pieces(rows: list[Row]) -> list[str] | None:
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
