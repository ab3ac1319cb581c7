"""How a node's text stands on the screen, from what our probe adds to `extended`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from twinstrument.testing._tree.texts import squeezed
from twinstrument.testing._tree.tree import Node

PARTLY = "only a part of that text is drawn; ask for the part that is"

_MARKS = "….<>"  # what a framework puts at the end of a clipped text, or around a button's


def joined_children(node: Node) -> set[int]:
    """Return the index of each child whose text follows the text before it without a gap."""
    indexes = node.wire.get("extended", {}).get("twinstrument:joined", "")
    return set() if node.is_cut("children") else {int(each) for each in indexes.split()}


def text_visible(node: Node, wanted: str | re.Pattern[str], own: str) -> bool | None:
    """Tell whether what `wanted` matches in `own`, the node's text, is drawn.

    None when only a part of it is, or when that is not known.
    """
    if not node.visible:
        return node.visible
    drawn = node.wire.get("extended", {}).get("twinstrument:drawn")
    if drawn is None:
        return None if node.is_cut("drawn") else True
    return is_among(drawn, wanted, own)


def is_among(drawn: str, wanted: str | re.Pattern[str], own: str) -> bool | None:
    """Tell whether the pieces of `own` that are `drawn`, one on a line, hold what `wanted` matches.

    None when they hold only a part of it.
    """
    lines, whole = drawn.split("\n"), squeezed(own)
    if isinstance(wanted, str):
        if squeezed(wanted) in squeezed(drawn):
            return True
        matches = list(_spans(squeezed(wanted), whole))
    else:
        # A row may end at a space of the text, or in the middle of a word.
        if any(wanted.search(" ".join(gap.join(lines).split())) for gap in (" ", "")):
            return True
        matches = [
            (len(squeezed(own[: found.start()])), len(squeezed(own[: found.end()])))
            for found in wanted.finditer(own)
        ]
    shown = list(_spans(squeezed(drawn), whole)) or [
        span for line in lines for span in _spans(squeezed(line).strip(_MARKS), whole)
    ]
    overlaps = any(start < last and first < end for start, end in matches for first, last in shown)
    return None if overlaps else False


def _spans(part: str, whole: str) -> Iterator[tuple[int, int]]:
    return (found.span() for found in re.finditer(re.escape(part), whole) if part)
