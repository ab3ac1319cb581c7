"""Read the outline that a test expects, and compare a tree with it."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from twinstrument.ir import ROLE_NAMES
from twinstrument.testing._outline.lines import LISTED_STATES, Line, describe, states_of
from twinstrument.testing._protocol.texts import TextMatch, matches
from twinstrument.testing._protocol.tree import Node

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
    if parts["role"] not in ROLE_NAMES:
        raise ValueError(f"unknown role; use one of {', '.join(sorted(ROLE_NAMES))}")
    states: dict[str, object] = {}
    for state, setting in _STATE.findall(parts["states"]):
        if state not in _STATES:
            raise ValueError(f"unknown state {state!r}; use one of {', '.join(_STATES)}")
        states[state] = setting
        with suppress(ValueError):  # such as `mixed`
            states[state] = json.loads(setting or "true")
    name, value = (_text(parts[part]) if parts[part] else None for part in ("name", "value"))
    if parts["role"] == "text" and name is None:  # as Playwright writes it
        name, value = value, None
    return Pattern(content.lstrip("- "), parts["role"], name, states, value, [])


def _text(source: str) -> TextMatch:
    if not re.fullmatch(_TEXT, source):
        return source
    return str(json.loads(source)) if source[0] == '"' else re.compile(source[1:-1])


def fits(pattern: Pattern, node: Node, *, partial: bool) -> bool:
    """In a partial outline, what is not written may be anything. In an exact one it is absent."""
    if pattern.role != node.role:
        return False
    is_named = not node.is_cut("name") and matches(pattern.name or "", node.name, exact=True)
    if not is_named and (pattern.name is not None or not partial):
        return False
    known = node.state | {"withheld": "withheld" in states_of(node)}
    if any(known.get(state) != wanted for state, wanted in pattern.states.items()):
        return False
    if not partial and not states_of(node).keys() <= pattern.states.keys():
        return False
    if pattern.value is None:
        return partial or not node.value
    if isinstance(pattern.value, str) or node.value is None:
        return pattern.value == node.value
    return matches(pattern.value, node.value)


def is_exactly(patterns: Sequence[Pattern], lines: Sequence[Line]) -> bool:
    return len(patterns) == len(lines) and all(
        fits(pattern, line.node, partial=False) and is_exactly(pattern.children, line.children)
        for pattern, line in zip(patterns, lines, strict=True)
    )


def first_missing(patterns: Sequence[Pattern], lines: Sequence[Line]) -> Pattern | None:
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
                if index < best and fits(pattern, nodes[index], partial=True):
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
        twin = next((node for node in nodes if fits(pattern, node, partial=False)), None)
        text = pattern.source if twin is None else describe(twin)
        written.append(f"{'  ' * depth}- {text.removesuffix(':')}")
        written += as_lines(pattern.children, nodes, depth + 1)
    return written


def unknown_state(patterns: Sequence[Pattern], nodes: Sequence[Node]) -> str | None:
    """Name a fact that a pattern asks for and that its node does not have."""
    for pattern in patterns:
        bare = pattern._replace(states={}, value=None)
        for node in (node for node in nodes if fits(bare, node, partial=True)):
            if unknown := pattern.states.keys() - node.state.keys() - {"withheld"}:
                return f"{describe(node)} is {min(unknown)}"
            if pattern.value is not None and node.value is None:
                return f"{describe(node)} has that value"
        if found := unknown_state(pattern.children, nodes):
            return found
    return None
