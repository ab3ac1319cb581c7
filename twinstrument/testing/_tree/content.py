"""A node's text, of which some may not be known, and what can be said of it all the same."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from twinstrument.model import roles
from twinstrument.testing._tree import drawn, reading, undrawn
from twinstrument.testing._tree.answers import Answer, Unknown
from twinstrument.testing._tree.facts import is_visible, named, unlisted_content
from twinstrument.testing._tree.geometry import area
from twinstrument.testing._tree.reading import Search
from twinstrument.testing._tree.texts import (
    TextMatch,
    contains,
    looks_around,
    matcher,
    matches,
    normalized,
    own_text,
    squeezed,
)
from twinstrument.testing._tree.tree import Node, Tree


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
        if self.gaps and isinstance(wanted, re.Pattern) and looks_around(wanted):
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
    """Tell whether a node holds a text. What it shows, or has not drawn, is never absent."""
    answer = text_of(node).has(wanted, search)
    if answer is not False:
        return answer
    why = _shown_anyway(tree, node, wanted, search)
    if why is None:
        why = undrawn.text_in(tree, node, wanted, any_case=search is matches)
    return False if why is None else why


def scrolled_value(scope: Node, wanted: TextMatch) -> Unknown | None:
    """Say so if a text is in the value of a field that has scrolled, and so may be out of sight."""
    for field in scope.walk():
        if "scroll" in field.wire and field.value and matches(wanted, field.value):
            return Unknown(f"it is in the value of {named(field)}; use to_have_value()")
    return None


def is_whole_text(tree: Tree, node: Node, wanted: TextMatch) -> Answer:
    """Tell whether a node's text is this string, or has a match of this pattern."""
    text = text_of(node)
    answer = text.equals(wanted)
    if isinstance(wanted, re.Pattern):
        return has_text(tree, node, wanted, matches) if answer is False else answer
    if answer is True and squeezed(wanted):
        return True
    may_be_part = squeezed(str(text)) in squeezed(wanted)
    if may_be_part and (why := undrawn.text_in(tree, node)) is not None:
        return why
    if answer is not False:
        return answer
    shown = squeezed("".join(reading.rows_in(tree, node)))
    if shown and shown == squeezed(wanted) != squeezed(str(text)):
        why = _shown_anyway(tree, node, wanted, contains)
        return False if why is None else why
    return False


def _shown_anyway(tree: Tree, node: Node, wanted: TextMatch, search: Search) -> Unknown | None:
    """Say so if the screen shows in a node what its text lacks."""
    if not reading.may_read(tree, node, wanted, search):
        return None
    related = {*node.walk(), *node.ancestors()}
    others = (each for each in tree.nodes if each not in related and _overlaps(each, node))
    if any(search(wanted, text) for n in others for text in (own_text(n), n.value) if text):
        return None  # it belongs to something that lies on top
    advice = "; for the value alone, use to_have_value()" if node.role == "textbox" else ""
    where = "as a label or outside any one node"
    return Unknown(f"the screen shows it in {named(node)}, {where}{advice}")


def shows_text(node: Node, wanted: TextMatch) -> Answer:
    """Tell whether a text that the node has is drawn, and not clipped or scrolled away in it."""
    if (answer := is_visible(node)) is not True:
        return answer
    is_drawn = drawn.text_visible(node, wanted, own_text(node))
    return Unknown(drawn.PARTLY) if is_drawn is None else is_drawn


def shown_without_node(
    tree: Tree, scope: Node | None, wanted: TextMatch, *, exact: bool = False
) -> Unknown | None:
    """Say so if the screen shows a text that `get_by_text` finds in no node there."""
    outside = set(scope.ancestors() if scope else ())  # a row's name repeats what is in it
    likely = [
        node
        for node in filter(may_show(wanted), tree.nodes)
        if node not in outside and _overlaps(node, scope)
    ]
    if any(_is_own(wanted, n) and shows_text(n, wanted) is not False for n in likely):
        return None
    if not reading.may_read(tree, scope, wanted, matches):
        return None
    if fields := [node for node in likely if node.value and matches(wanted, node.value)]:
        if not any(matches(wanted, node.value or "", exact=exact) for node in fields):
            return None
        return Unknown(f"the screen shows it in {named(fields[0])}; look inside another parent")
    for node in tree.nodes if scope is None else scope.walk():
        if node.is_cut("children") and (why := unlisted_content(node)) is not None:
            return why  # the likelier cause
    return Unknown("the screen shows it outside any one node; use expect(app).to_contain_text()")


def _is_own(wanted: TextMatch, node: Node) -> bool:
    return bool(own := own_text(node)) and matches(wanted, own)


def _overlaps(node: Node, place: Node | None) -> bool:
    rect, within = node.visible_rect, place and place.visible_rect
    return node.visible is not False and not (rect and within and not area(rect.cut(within)))


def _parts(node: Node) -> Iterator[str | Gap | None]:
    """None stands between two texts that touch on the screen."""
    if node.role == "textbox":  # a masked value is no part of what its parent shows
        yield _gap(node) if _value_is_withheld(node) else node.value or ""
        for child in node.children:
            if child.displayed and child.role != "textbox":  # that one previews a search
                yield from _parts(child)
        return
    children = [child for child in node.children if child.displayed]
    first = children[0] if children and _begins_with(node, children[0]) else None
    if first is not None:
        yield from _parts(first)
    if not children or node.source_of("name") != "recognizer":  # else it was gathered from them
        yield from _own_parts(node)
    if _is_renamed(node):
        yield Gap(Unknown(f"an annotation has replaced the text of {named(node)}"), is_label=True)
    gap = [] if (why := unlisted_content(node)) is None else [Gap(why)]
    yield from gap
    joined = drawn.joined_children(node)
    for index, child in enumerate(node.children):
        if child.displayed and child is not first:
            if index in joined:
                yield None
            yield from _parts(child)
            yield from gap


def _begins_with(text: Node, child: Node) -> bool:
    """Tell whether a widget has joined a child's canvas in front of its own text."""
    if text.role != "text" or text.source_of("name") == "recognizer":
        return False
    outer, inner = text.intended_rect, child.intended_rect
    return bool(outer and inner and outer[:2] == inner[:2])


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
