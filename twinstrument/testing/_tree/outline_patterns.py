"""Read the outline that a test expects, and compare a tree with it."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from twinstrument.model import roles
from twinstrument.testing._tree import undrawn
from twinstrument.testing._tree.answers import Answer, Unknown, all_of, any_of
from twinstrument.testing._tree.content import name_of
from twinstrument.testing._tree.facts import is_visible, named, unlisted_content
from twinstrument.testing._tree.outline import (
    LISTED_STATES,
    UNKNOWN,
    Line,
    describe,
    lines_of,
    states_of,
)
from twinstrument.testing._tree.texts import TextMatch, matches, with_form_shown
from twinstrument.testing._tree.tree import Node, Tree

FORMAT = 1
HEADER = f"# twinstrument tree {FORMAT}"

_TEXT = r'"(?:[^"\\]|\\.)*"|/(?:[^/\\]|\\.)+/'
_LINE = re.compile(
    rf"(?:-\s*)?(?P<role>[a-z]+)\s*(?P<name>{_TEXT})?\s*(?P<states>(?:\[[^\]]*\]\s*)*)"
    r"(?::\s*(?P<value>.*))?"
)
_STATE = re.compile(r"\[\s*([^\]=\s]*)\s*(?:=\s*([^\]]*?)\s*)?\]")
_STATES = (*LISTED_STATES, "withheld", "readonly", "multiline", "modal", "busy")
_HEADER = re.compile(r"#\s*twinstrument tree (\d+)")


class Pattern(NamedTuple):
    source: str
    role: str
    name: TextMatch | None
    states: dict[str, object]
    value: TextMatch | None
    children: list[Pattern]


Branch = TypeVar("Branch", Pattern, Line)


def parse(text: str, origin: str) -> list[Pattern]:
    """Depth is by indentation, of whatever width. Raises ValueError, naming the line."""
    roots: list[Pattern] = []
    open_levels = [(-1, roots)]
    for number, line in enumerate(text.lstrip("\ufeff").expandtabs().split("\n"), 1):
        content = line.strip()
        if (header := _HEADER.fullmatch(content)) and int(header[1]) != FORMAT:
            raise ValueError(f"{origin} has format {header[1]}; upgrade twinstrument to read it")
        if not content or content.startswith("#"):
            continue
        try:
            pattern = _pattern(content)
        except (ValueError, re.error) as error:
            raise ValueError(f"{origin}, line {number}: {error}: {content!r}") from None
        indent = len(line) - len(line.lstrip())
        while open_levels[-1][0] >= indent:
            open_levels.pop()
        open_levels[-1][1].append(pattern)
        open_levels.append((indent, pattern.children))
    return roots


def _pattern(content: str) -> Pattern:
    parts = _LINE.fullmatch(content)
    if parts is None:
        raise ValueError('write a node as `- role "name" [state]: "value"`')
    if parts["role"] not in roles.ALL:
        raise ValueError(f"unknown role; use one of {', '.join(sorted(roles.ALL))}")
    states: dict[str, object] = {}
    for state, setting in _STATE.findall(parts["states"]):
        if state not in _STATES:
            raise ValueError(f"unknown state {state!r}; use one of {', '.join(_STATES)}")
        states[state] = _setting(state, setting)
    name, value = (_text(parts[part]) if parts[part] else None for part in ("name", "value"))
    if parts["role"] == "text" and name is None:  # as Playwright writes it
        name, value = value, None
    return Pattern(content.lstrip("- "), parts["role"], name, states, value, [])


def _setting(state: str, written: str) -> object:
    if state == "level":
        if not re.fullmatch("[1-9][0-9]{0,15}", written):
            raise ValueError("write a level as [level=1], from 1")
        return int(written)
    settings: dict[str, object] = {"true": True, "false": False}
    if state == "checked":
        settings |= {"mixed": "mixed", UNKNOWN: UNKNOWN}
    word = "mixed" if written == '"mixed"' else written or "true"
    if word not in settings:
        raise ValueError(f"`{state}` is one of {', '.join(settings)}")
    return settings[word]


def _text(source: str) -> TextMatch:
    if not re.fullmatch(_TEXT, source):
        return source
    return str(json.loads(source)) if source[0] == '"' else re.compile(source[1:-1])


def fits(pattern: Pattern, node: Node, *, partial: bool) -> Answer:
    """In a partial outline, what is not written may be anything. In an exact one it is absent."""
    return pattern.role == node.role and all_of(_comparisons(pattern, node, partial))


def _comparisons(pattern: Pattern, node: Node, partial: bool) -> Iterator[Answer]:
    yield is_visible(node)
    if pattern.name is not None or not partial:
        yield name_of(node).equals(pattern.name or "")
    listed = states_of(node)
    known = {"withheld": False} | node.state | listed
    for state in sorted({*pattern.states, *(() if partial else listed)}):
        actual, wanted = known.get(state, UNKNOWN), pattern.states.get(state)
        if actual != wanted:
            is_open = actual == UNKNOWN or (state == "withheld" and wanted is None)
            fact = "the value" if state == "withheld" else f"`{state}`"
            yield is_open and Unknown(f"{fact} is not known of {named(node)}")
    if pattern.value is None:
        yield partial or not node.value
    elif node.value is None:
        has_value = node.role in roles.WITH_VALUE
        yield has_value and Unknown(f"the value is not known of {named(node)}")
    elif isinstance(pattern.value, str):
        yield pattern.value == node.value
    else:
        yield matches(pattern.value, node.value)


def compare(patterns: Sequence[Pattern], tree: Tree, tops: Sequence[Node], partial: bool) -> Answer:
    """Tell whether the outline is that of these nodes or, if `partial`, a part of it."""
    lines = lines_of(tops)
    if partial and first_missing(patterns, lines) is None:
        return True
    doubt = _why_lines_may_be_missing(patterns, tree, tops)
    if partial:
        if doubt is None and _first_missing(patterns, lines, _may_fit) is None:
            pairs = ((p, line.node) for p in _all(patterns) for line in _all(lines))
            answers = (fits(*pair, partial=True) for pair in pairs)
            doubt = next(each for each in answers if isinstance(each, Unknown))
        return False if doubt is None else doubt
    if doubt is None:
        return _is_exactly(patterns, lines)
    # More lines cannot mend one that the outline does not have.
    written, shown = list(_all(patterns)), [each.node for each in _all(lines) if each.node.visible]
    is_written = (any_of(fits(each, node, partial=False) for each in written) for node in shown)
    return all_of([len(shown) <= len(written), doubt, *is_written])


def may_be_undrawn(patterns: Sequence[Pattern], tree: Tree, tops: Sequence[Node]) -> Answer:
    """Say why the line that a partial outline misses may be among the rows that are not drawn."""
    missing = first_missing(patterns, lines_of(tops))

    def test(row: undrawn.Row) -> bool:
        if missing is None or not row.may_have_role(missing.role):
            return False
        return missing.name is None or row.may_show(missing.name, exact=True)

    doubts = (undrawn.match_in(tree, node, test) for node in undrawn.lists_in(tops))
    return next((why for why in doubts if why is not None), False)


def _why_lines_may_be_missing(
    patterns: Sequence[Pattern], tree: Tree, tops: Sequence[Node]
) -> Unknown | None:
    for node in (node for top in tops for node in top.walk()):
        for why in (unlisted_content(node), is_visible(node)):
            if isinstance(why, Unknown):
                return why
    # Anonymous layout has a line only while it has the focus.
    plain = (each for each in _all(patterns) if each.role in roles.PLAIN)
    if not tree.knows_focus and any(
        each.name is None or "focused" in each.states for each in plain
    ):
        return Unknown("the focus is not known")
    return None


def _all(tops: Sequence[Branch]) -> Iterator[Branch]:
    for top in tops:
        yield top
        yield from _all(top.children)


def _is_exactly(patterns: Sequence[Pattern], lines: Sequence[Line]) -> Answer:
    return len(patterns) == len(lines) and all_of(
        all_of([fits(each, line.node, partial=False), _is_exactly(each.children, line.children)])
        for each, line in zip(patterns, lines, strict=True)
    )


def _may_fit(pattern: Pattern, node: Node) -> bool:
    return fits(pattern, node, partial=True) is not False


def first_missing(patterns: Sequence[Pattern], lines: Sequence[Line]) -> Pattern | None:
    """Return the first pattern that is not found for certain."""
    return _first_missing(patterns, lines, lambda *pair: fits(*pair, partial=True) is True)


def _first_missing(
    patterns: Sequence[Pattern], lines: Sequence[Line], accepts: Callable[[Pattern, Node], bool]
) -> Pattern | None:
    """Find the patterns in document order, each at any depth under its parent."""
    nodes: list[Node] = []
    ends: list[int] = []  # of each node's descendants

    def flatten(line: Line) -> None:
        index = len(nodes)
        nodes.append(line.node)
        ends.append(0)
        for child in line.children:
            flatten(child)
        ends[index] = len(nodes)

    def earliest_end(wanted: Sequence[Pattern], start: int, stop: int) -> int | Pattern:
        for pattern in wanted:
            best, missing = stop + 1, pattern
            for index in range(start, stop):
                if index < best and accepts(pattern, nodes[index]):
                    end = earliest_end(pattern.children, index + 1, ends[index])
                    if isinstance(end, Pattern):
                        missing = end
                    else:
                        best = min(best, end)
            if best > stop:
                return missing
            start = best
        return start

    for line in lines:
        flatten(line)
    result = earliest_end(patterns, 0, len(nodes))
    return result if isinstance(result, Pattern) else None


def as_lines(patterns: Sequence[Pattern], nodes: Sequence[Node], depth: int = 0) -> list[str]:
    """Write the patterns for a diff. One that fits a node is spelt as that node is."""
    written = []
    for pattern in patterns:
        twin = next((node for node in nodes if fits(pattern, node, partial=False) is True), None)
        text = pattern.source if twin is None else describe(twin)
        written.append(f"{'  ' * depth}- {text.removesuffix(':')}")
        written += as_lines(pattern.children, nodes, depth + 1)
    return written


def as_compared(line: str) -> str:
    """Spell a line for a diff. A name's Unicode form does not count, and a value's has to show."""
    content = line.lstrip()
    if (parts := _LINE.fullmatch(content)) is None:
        return line
    value = len(line) - len(parts["value"] or "")
    return unicodedata.normalize("NFC", line[:value]) + with_form_shown(line[value:])
