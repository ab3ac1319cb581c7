"""Read a phrase off the screen as a person does: on through a wrap, and inside a border.

A claim that a phrase is there needs a witness that the rows belong together. A claim that it is
not there fails on any rows that could be read together.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise, product

from twinstrument.model import roles
from twinstrument.model.ir import width_of
from twinstrument.testing._tree.texts import TextMatch, normalized, own_text, squeezed
from twinstrument.testing._tree.tree import Node, Tree

Search = Callable[[TextMatch, str], bool]
"""Tells whether a text has a match: `contains` minds the case, and `matches` does not."""

PRINTED_OVER = "other output, such as a print(), has overwritten or moved what the app drew there"

_BORDER = re.compile("[|\u2500-\u259f]")  # box drawing, and the blocks of scroll bars and shadows
# What stands between two upright borders, and between two gaps.
_PANES = re.compile("[^|│┃║┆┇┊┋╎╏▌▐█]+"), re.compile("[^ |\u2500-\u259f]+(?: [^ |\u2500-\u259f]+)*")
# What a widget may draw beside each row of its text: a line number, a prompt, a scroll bar.
_MARGINS = list(product(range(24), range(4)))
_LEAST_WRAPPING_WIDTH = 8  # narrower rows that are full are a table's cells
_MOST_BREAKS_TRIED = 4  # a pattern is tried with each way to join so many rows


def rows_in(tree: Tree, node: Node, screen: str | None = None) -> list[str]:
    """Return the screen's rows inside a node, or all of them if its place is not known."""
    rows = (tree.screen_text if screen is None else screen).split("\n")
    if node.visible is False:
        return []
    if (rect := node.visible_rect) is None:
        return rows
    if tree.on_viewport:
        rows = rows[rect.row : rect.row + rect.height]
    return [_columns(row, rect.column, rect.column + rect.width) for row in rows]


def shows_wrapped(tree: Tree, screen: str, width: int, wanted: TextMatch, search: Search) -> bool:
    """Tell whether the screen is certain to show a phrase over several rows."""
    rows = screen.split("\n")
    if search(wanted, _joined(rows, [_width(row) >= width for row in rows])):
        return True
    return any(
        _shows_own(node, rows_in(tree, node, screen), wanted, search)
        for node in tree.nodes
        if (node.name or node.role == "textbox") and _has_rows(node)
    )


def may_read(
    tree: Tree, scope: Node | None, wanted: TextMatch, search: Search, screen: str | None = None
) -> bool:
    """Tell whether a phrase can be read in any way in a node, or on the whole screen.

    `screen` is the text of a screen that is later than the tree's own.
    """
    text = tree.screen_text if screen is None else screen
    rows = text.split("\n") if scope is None else rows_in(tree, scope, text)
    if search(wanted, "\n".join(rows)):
        return True
    if isinstance(wanted, str) and not set(squeezed(wanted)) <= set(squeezed("".join(rows))):
        return False
    nodes = [node for node in (tree.nodes if scope is None else scope.walk()) if _has_rows(node)]
    places = {rect: node for node in nodes if (rect := node.visible_rect)}
    blocks = [(rows_in(tree, node, text), rect.width) for rect, node in places.items()]
    blocks += [(rows, max(map(_width, rows), default=0)), *_panes(rows)]
    return any(_reads_across(*block, wanted, search) for block in blocks) or any(
        _shows_own(node, rows_in(tree, node, text), wanted, search) for node in nodes
    )


def is_printed_over(tree: Tree, node: Node, wanted: TextMatch | None) -> bool:
    """Tell whether the screen now lacks some of a text that a node drew, or of the node's name.

    Only ASCII letters and digits are counted, which no wrap, margin or encoding changes.
    """
    own = own_text(node) if wanted is not None or node.role in roles.NAMED_FROM_CONTENT else ""
    if isinstance(wanted, str):
        own = wanted
    elif "twinstrument:drawn" in node.wire.get("extended", {}) or node.is_cut("drawn"):
        return False
    if not own or node.visible_rect is None:
        return False
    shown = "".join(rows_in(tree, node))
    if _has_rows(node) and shown.strip() and not _letters(shown):  # it draws them as pictures
        return False
    if not (shown.isascii() and tree.on_viewport):  # its columns are not certain
        rows, top = tree.screen_text.split("\n"), node.visible_rect.row
        shown = "".join(rows[top : top + node.visible_rect.height] if tree.on_viewport else rows)
    return not _letters(own) <= _letters(shown)


def _letters(text: str) -> Counter[str]:
    return Counter(re.findall("[a-z0-9]", unicodedata.normalize("NFC", text).casefold()))


def _has_rows(node: Node) -> bool:
    return (rect := node.visible_rect) is not None and rect.height > 1


def _shows_own(node: Node, rows: list[str], wanted: TextMatch, search: Search) -> bool:
    """Tell whether a node's rows show a match that is in its own text or value."""
    if node.is_cut("name") or node.is_cut("value") or node.source_of("name") == "annotation":
        return not node.children and search(wanted, "\n".join(rows))  # one text, though not known
    own, value = own_text(node), node.value or ""
    texts = [own] if node.state.get("readonly") else [f"{own} {value}", own + value]
    if isinstance(wanted, str):
        found = {wanted} if any(search(wanted, text) for text in texts) else set()
    else:
        found = {match[0] for text in [*texts, value] for match in wanted.finditer(text)}
    if not (phrases := set(filter(None, map(squeezed, found)))):
        return False
    width = node.visible_rect.width if node.visible_rect else 0
    for left, right in _MARGINS:
        shown = squeezed("".join(_columns(row, left, width - right) for row in rows))
        if any(phrase in shown for phrase in phrases):
            return True
    return False


def _panes(rows: list[str]) -> Iterator[tuple[list[str], int]]:
    """Yield each block of rows that begin in one column, with its width. This needs no tree."""
    for pattern in _PANES:
        by_column: dict[int, list[tuple[int, str]]] = {}
        for number, row in enumerate(rows):
            for piece in pattern.finditer(row):
                by_column.setdefault(_width(row[: piece.start()]), []).append((number, piece[0]))
        for pieces in by_column.values():
            for _, adjacent in groupby(enumerate(pieces), lambda each: each[1][0] - each[0]):
                block = [text for _, (_, text) in adjacent]
                yield block, max(map(_width, block)) if pattern is _PANES[0] else 0


def _reads_across(rows: list[str], width: int, wanted: TextMatch, search: Search) -> bool:
    """Join a block's rows without their borders. A full row may end in the middle of a word."""
    if not (isinstance(wanted, str) and _BORDER.search(wanted)):
        rows = [_BORDER.sub(" ", row) for row in rows]
    rows = [row.rstrip() for row in rows if row.strip()]
    if len(rows) < 2 or (
        isinstance(wanted, str) and squeezed(wanted) not in squeezed("".join(rows))
    ):
        return False
    # Two cells may be blank at each side: padding, and a border or the room for a wide character.
    may_run_on = [
        width >= _LEAST_WRAPPING_WIDTH and _width(row) >= width - 2 and below[:3] != "   "
        for row, below in pairwise([*rows, "   "])
    ]
    rows = [row.lstrip() for row in rows]
    if isinstance(wanted, str):
        return _has_phrase(rows, may_run_on, wanted, search)
    return any(search(wanted, _joined(rows, each)) for each in _ways_to_join(may_run_on))


def _has_phrase(rows: list[str], may_run_on: list[bool], wanted: str, search: Search) -> bool:
    ends = ("\0" if is_full else " " for is_full in may_run_on)
    text = normalized("".join(row + end for row, end in zip(rows, ends, strict=True)))
    words = ("\0?".join(map(re.escape, word)) for word in normalized(wanted).split())
    flags = re.IGNORECASE if search("a", "A") else 0
    return re.search("[ \0]".join(words), text, flags) is not None


def _ways_to_join(may_run_on: list[bool]) -> Iterator[list[bool]]:
    """Yield choices of the rows that run on, so that any few rows in a row get each choice."""
    for ways in product((True, False), repeat=_MOST_BREAKS_TRIED if any(may_run_on) else 1):
        yield [may and ways[index % len(ways)] for index, may in enumerate(may_run_on)]


def _joined(rows: Iterable[str], runs_on: Iterable[bool]) -> str:
    return "".join(row if on else f"{row} " for row, on in zip(rows, runs_on, strict=True))


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(width_of, text))


def _columns(row: str, first: int, end: int) -> str:
    """Cut a row by Unicode's widths. An odd emoji may shift that by a cell or two."""
    if row.isascii():
        return row[first : max(end, 0)]
    kept, column = [], 0
    for character in row:
        width = width_of(character)
        if first <= column - (not width) < end:  # a combining mark stays with its base
            kept.append(character)
        column += width
    return "".join(kept)
