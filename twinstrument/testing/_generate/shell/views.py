"""What an app shows at one moment, and how that differs from an earlier one."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from twinstrument.testing._query.generating import LocatorGenerator
from twinstrument.testing._secrets.secrets import Secrets
from twinstrument.testing._tree.outline import Line, describe, flattened, lines_of, states_of
from twinstrument.testing._tree.tree import Node, Tree

ADDED, CHANGED, REMOVED = "+", "~", "-"

_HEAD, _TAIL = 160, 40


class Entry(NamedTuple):
    """One node of an outline."""

    node: Node
    depth: int


class View:
    """The tree, if there is one, and the screen's rows. Secrets are hidden in what it returns."""

    def __init__(
        self, tree: Tree | None, rows: Sequence[str], secrets: Secrets, *, is_full_screen: bool
    ) -> None:
        self.tree, self.rows, self.is_full_screen = tree, rows, is_full_screen
        self._secrets = secrets

    def entries(self, roots: Sequence[Node] | None = None) -> list[Entry]:
        lines: list[Line] = (
            lines_of(self.tree.roots if roots is None else roots) if self.tree else []
        )
        return [Entry(line.node, depth) for depth, line in flattened(lines)]

    def line(self, node: Node) -> str:
        """Describe a node, with its locator if its role and name do not find it alone."""
        locator = self._locator(node)
        return self.description(node) + (f"  # {locator}" if locator else "")

    def description(self, node: Node) -> str:
        """Leave out the middle of a long text, which would push the controls off the page."""
        text = self._secrets.hidden_in_report(describe(node))
        if (left_out := len(text) - _HEAD - _TAIL) < _TAIL:
            return text
        return f"{text[:_HEAD]}… {left_out:,} more characters …{text[-_TAIL:]}"

    def facts(self, entry: Entry) -> dict[str, object]:
        node, hidden_in = entry.node, self._secrets.hidden_in
        facts = {"role": node.role, "name": hidden_in(node.name), "depth": entry.depth}
        facts |= states_of(node) | {"value": node.value and hidden_in(node.value)}
        facts |= {"locator": self._locator(node)}
        return {key: value for key, value in facts.items() if value is not None}

    def changes_since(self, earlier: View) -> Iterator[tuple[str, Entry]]:
        """Yield the nodes that have gone, have come or have changed, each with its sign."""
        old, new = earlier.entries(), self.entries()
        before, after = ([(e.node.role, e.node.name) for e in side] for side in (old, new))
        matcher = difflib.SequenceMatcher(None, before, after, autojunk=False)
        for tag, start, end, new_start, new_end in matcher.get_opcodes():
            if tag != "equal":
                yield from ((REMOVED, each) for each in old[start:end])
                yield from ((ADDED, each) for each in new[new_start:new_end])
                continue
            for was, now in zip(old[start:end], new[new_start:new_end], strict=True):
                if describe(was.node) != describe(now.node):
                    yield CHANGED, now

    def rows_since(self, earlier: View) -> list[str]:
        """Return the rows that are new. One that has only scrolled is not."""
        matcher = difflib.SequenceMatcher(None, earlier.rows, self.rows, autojunk=False)
        spans = (each[3:] for each in matcher.get_opcodes() if each[0] != "equal")
        return [row for start, end in spans for row in self.rows[start:end] if row]

    def _locator(self, node: Node) -> str | None:
        if self._generator.is_alone(node):
            return None
        query = self._generator.locator(node)
        return query and self._secrets.hidden_in_report(str(query))

    @cached_property
    def _generator(self) -> LocatorGenerator:
        assert self.tree is not None
        return LocatorGenerator(self.tree, lambda text: self._secrets.hidden_in(text) != text)
