"""What an app shows at one moment, and how that differs from an earlier one."""

from __future__ import annotations

import difflib
import re
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from twinstrument.testing._cells.grid import text_of
from twinstrument.testing._cells.styles import describe_style
from twinstrument.testing._query.generating import LocatorGenerator
from twinstrument.testing._secrets.secrets import Secrets
from twinstrument.testing._terminal.screen import Screen
from twinstrument.testing._tree.outline import Line, describe, flattened, lines_of, states_of
from twinstrument.testing._tree.texts import printable
from twinstrument.testing._tree.tree import Node, Tree

ADDED, CHANGED, REMOVED = "+", "~", "-"

_HEAD, _TAIL = 160, 40
_LONG_RULE = re.compile(r"(\W)\1{7,}")


class OutlineRow(NamedTuple):
    """One node of an outline."""

    node: Node
    depth: int


class Appearance:
    """The tree, if there is one, and the screen's rows. Secrets are hidden in what it returns."""

    def __init__(
        self, tree: Tree | None, screen: Screen, secrets: Secrets, *, is_full_screen: bool
    ) -> None:
        """`screen` has its cells."""
        self.tree, self.screen, self.is_full_screen = tree, screen, is_full_screen
        self._secrets, self._cells = secrets, secrets.hidden_on(screen.cells)
        self.rows = (
            printable("\n".join(text_of(row).rstrip() for row in self._cells)).rstrip().split("\n")
        )

    def entries(self, roots: Sequence[Node] | None = None) -> list[OutlineRow]:
        lines: list[Line] = (
            lines_of(self.tree.roots if roots is None else roots) if self.tree else []
        )
        return [OutlineRow(line.node, depth) for depth, line in flattened(lines)]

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

    def facts(self, entry: OutlineRow) -> dict[str, object]:
        node, hidden_in = entry.node, self._secrets.hidden_in
        facts = {"role": node.role, "name": hidden_in(node.name), "depth": entry.depth}
        facts |= states_of(node) | {"value": node.value and hidden_in(node.value)}
        facts |= {"locator": self._locator(node)}
        return {key: value for key, value in facts.items() if value is not None}

    def changes_since(self, earlier: Appearance) -> Iterator[tuple[str, OutlineRow]]:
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

    def rows_of(self, node: Node) -> range:
        """Return the rows that a node's description accounts for. A cut one accounts for none."""
        rect = node.visible_rect
        is_whole = len(describe(node)) < _HEAD + 2 * _TAIL
        return range(rect.row, rect.row + rect.height) if rect and is_whole else range(0)

    def rows_since(self, earlier: Appearance, apart_from: Container[int] = ()) -> list[str]:
        """Return the rows that are new. One that has only scrolled is not."""
        matcher = difflib.SequenceMatcher(None, earlier.rows, self.rows, autojunk=False)
        spans = (range(*each[3:]) for each in matcher.get_opcodes() if each[0] != "equal")
        return [
            self.rows[n] for span in spans for n in span if self.rows[n] and n not in apart_from
        ]

    def rows_gone_since(self, earlier: Appearance, apart_from: Container[int]) -> list[str]:
        """Return the rows that have gone, and whose place no new row has taken."""
        matcher = difflib.SequenceMatcher(None, earlier.rows, self.rows, autojunk=False)
        return [
            earlier.rows[index]
            for _, start, end, new_start, new_end in matcher.get_opcodes()
            if not any(self.rows[new_start:new_end])
            for index in range(start, end)
            if earlier.rows[index] and index not in apart_from
        ]

    def styles_since(
        self, earlier: Appearance, apart_from: Container[int]
    ) -> Iterator[tuple[str, str]]:
        """Yield each text that has kept its place and has a new style, with that style."""
        for index, (old, new) in enumerate(zip(earlier._cells, self._cells, strict=False)):
            if old == new or index in apart_from or text_of(old) != text_of(new):
                continue
            pairs = zip(old, new, strict=False)
            for style, run in groupby(pairs, lambda e: e[1].style if e[0] != e[1] else None):
                if style is not None:
                    text = text_of(cell for _, cell in run).strip() or " "
                    yield printable(_LONG_RULE.sub(r"\1\1…", text)), describe_style(style)

    def _locator(self, node: Node) -> str | None:
        if self._generator.is_alone(node):
            return None
        query = self._generator.locator(node)
        return query and self._secrets.hidden_in_report(str(query))

    @cached_property
    def _generator(self) -> LocatorGenerator:
        assert self.tree is not None
        return LocatorGenerator(self.tree, lambda text: self._secrets.hidden_in(text) != text)
