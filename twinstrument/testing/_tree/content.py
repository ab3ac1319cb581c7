"""A node's text, of which some may not be known, and what can be said of it all the same."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from twinstrument.model import roles
from twinstrument.model.ir import Rect
from twinstrument.testing._tree import drawn
from twinstrument.testing._tree.answers import Answer, Unknown
from twinstrument.testing._tree.facts import is_visible, named, unlisted_content
from twinstrument.testing._tree.geometry import area
from twinstrument.testing._tree.texts import TextMatch, matcher, matches, normalized, own_text
from twinstrument.testing._tree.tree import Node, Tree

Search = Callable[[TextMatch, str], bool]

# Anchors, boundaries, lookarounds and atomic matches: the text around a match can undo it.
_LOOKS_AROUND = re.compile(r"(?<!\[)\^|\$|\\[AbBZz]|\(\?[=!<>]|[*+?}]\+")


class Gap(NamedTuple):
    """Text that is not known."""

    why: Unknown
    is_label: bool = False  # short and drawn whole, so the screen tells if a text is in it


class Text(NamedTuple):
    """Known pieces, in order. Without gaps there is one, and it is the whole text."""

    pieces: tuple[str, ...]
    gaps: tuple[Gap, ...] = ()

    def __str__(self) -> str:
        return " … ".join(self.pieces).strip()

    def has(self, wanted: TextMatch, search: Search = matches) -> Answer:
        """Tell whether a part of it matches. A gap that is a label is left to `has_text`."""
        if self.gaps and isinstance(wanted, re.Pattern) and _LOOKS_AROUND.search(wanted.pattern):
            return self.gaps[0].why
        if any(search(wanted, piece) for piece in self.pieces):
            return True
        return next((gap.why for gap in self.gaps if not gap.is_label), False)

    def equals(self, wanted: TextMatch) -> Answer:
        """Compare the whole, with whitespace collapsed. A pattern is searched for."""
        if isinstance(wanted, re.Pattern):
            found = self.has(wanted)
            return self.gaps[0].why if self.gaps and found is False else found
        if not self.gaps:
            return matches(wanted, self.pieces[0], exact=True)
        is_possible = all(normalized(piece) in normalized(wanted) for piece in self.pieces)
        return self.gaps[0].why if is_possible else False

    def matches(self, wanted: TextMatch, *, exact: bool) -> Answer:
        return self.equals(wanted) if exact else self.has(wanted)


def name_of(node: Node) -> Text:
    return _assembled(_up_to_cut(node)) if node.is_cut("name") else Text((node.name,))


def own_text_of(node: Node) -> Text:
    """Return the text that the node draws itself, which is what `get_by_text` looks at."""
    if node.state.get("readonly") and _value_is_withheld(node):
        return _assembled([*_own_parts(node), _gap(node)])
    return _assembled(_own_parts(node)) if node.is_cut("name") else Text((own_text(node),))


def may_show(wanted: TextMatch) -> Callable[[Node], bool]:
    """Return a quick test, which is false only where neither own text nor value can match."""
    is_in = matcher(wanted)

    def test(node: Node) -> bool:
        if "value" in (wire := node.wire) or node.role == "textbox":
            return True
        return bool(node.name and is_in(node.name)) or ("extended" in wire and node.is_cut("name"))

    return test


def text_of(node: Node) -> Text:
    """Return the text of a node and of all that is displayed under it."""
    if node.role == "textbox" and node.value is None:
        return _assembled([_gap(node)])
    text = _assembled(_parts(node))
    if _is_renamed(node):  # asked of the node itself, the screen is no stand-in
        return text._replace(gaps=tuple(gap._replace(is_label=False) for gap in text.gaps))
    return text


def has_text(tree: Tree, node: Node, wanted: TextMatch, search: Search) -> Answer:
    """Tell whether a node holds a text. What the screen shows in it is never absent."""
    answer = text_of(node).has(wanted, search)
    if answer is not False or node.role == "textbox" or not search(wanted, _shown_in(tree, node)):
        return answer
    related = {*node.walk(), *node.ancestors()}
    if any(each not in related and _explains(each, node, wanted, search) for each in tree.nodes):
        return False  # it belongs to something that lies on top
    return Unknown(f"the screen shows it in {named(node)}, as a label or outside any one node")


def shows_text(node: Node, wanted: TextMatch) -> Answer:
    """Tell whether a text that the node has is drawn, and not clipped or scrolled away in it."""
    if (answer := is_visible(node)) is not True:
        return answer
    is_drawn = drawn.text_visible(node, wanted, own_text(node))
    return Unknown(drawn.PARTLY) if is_drawn is None else is_drawn


def printed_only(tree: Tree, scope: Node | None, wanted: TextMatch) -> Unknown | None:
    """Say so if the screen shows a text that no node there accounts for."""
    shown = tree.screen_text if scope is None else _shown_in(tree, scope)
    likely = filter(may_show(wanted), tree.nodes)
    if not matches(wanted, shown) or any(_explains(n, scope, wanted, matches) for n in likely):
        return None
    for node in tree.nodes if scope is None else scope.walk():
        if node.is_cut("children") and (why := unlisted_content(node)) is not None:
            return why  # the likelier cause
    return Unknown("the screen shows it outside any one node; use expect(app).to_contain_text()")


def _explains(node: Node, place: Node | None, wanted: TextMatch, search: Search) -> bool:
    if not any(search(wanted, text) for text in (own_text(node), node.value) if text):
        return False
    rect, within = node.visible_rect, place and place.visible_rect
    return node.visible is not False and not (rect and within and not area(rect.cut(within)))


def _shown_in(tree: Tree, node: Node) -> str:
    if node.visible is False:
        return ""
    if (rect := node.visible_rect) is None or not tree.on_viewport:
        return tree.screen_text
    rows = tree.screen_text.split("\n")[rect.row : rect.row + rect.height]
    return "\n".join(_columns(row, rect) for row in rows)


def _columns(row: str, rect: Rect) -> str:
    """Cut a row by Unicode's widths. An odd emoji may shift that: it is only a cause for doubt."""
    if row.isascii():
        return row[rect.column : rect.column + rect.width]
    kept, column = [], 0
    for character in row:
        if rect.column <= column < rect.column + rect.width:
            kept.append(character)
        if unicodedata.category(character) not in ("Mn", "Me", "Cf"):
            column += 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
    return "".join(kept)


def _parts(node: Node) -> Iterator[str | Gap | None]:
    """None stands between two texts that touch on the screen."""
    if node.role == "textbox":  # a masked value is no part of what its parent shows
        yield _gap(node) if _value_is_withheld(node) else node.value or ""
        return
    children = [child for child in node.children if child.displayed]
    if not children or node.source_of("name") != "recognizer":  # else it was gathered from them
        yield from _own_parts(node)
    if _is_renamed(node):
        yield Gap(Unknown(f"an annotation has replaced the text of {named(node)}"), is_label=True)
    gap = [] if (why := unlisted_content(node)) is None else [Gap(why)]
    yield from gap
    joined = drawn.joined_children(node)
    for index, child in enumerate(node.children):
        if child.displayed:
            if index in joined:
                yield None
            yield from _parts(child)
            yield from gap


def _own_parts(node: Node) -> list[str | Gap]:
    is_cut = node.is_cut("name") and node.source_of("name") != "annotation"
    return _up_to_cut(node) if is_cut else [own_text(node)]


def _up_to_cut(node: Node) -> list[str | Gap]:
    return [node.name.removesuffix("…"), _gap(node)]


def _is_renamed(node: Node) -> bool:
    is_leaf = not node.children and node.role not in roles.NEVER_NAMED_BY_TEXT
    return is_leaf and node.source_of("name") == "annotation"


def _value_is_withheld(node: Node) -> bool:
    return node.role == "textbox" and node.value is None and not node.masked


def _gap(node: Node) -> Gap:
    return Gap(Unknown(f"the text of {named(node)} is not known whole"))


def _assembled(parts: Iterable[str | Gap | None]) -> Text:
    runs: list[list[str]] = [[]]
    gaps, separator = [], " "
    for part in parts:
        if part is None:
            separator = ""
        elif isinstance(part, Gap):
            gaps.append(part)
            runs.append([])
        elif part:
            runs[-1] += [separator, part]
            separator = " "
    return Text(tuple("".join(run[1:]) for run in runs), tuple(gaps))
