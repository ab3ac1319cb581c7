"""`to_match_tree`: compare with an outline, inline or in a file, and rewrite that file."""

from __future__ import annotations

import difflib
import json
import os
import re
from collections.abc import Callable

from twinstrument.model.secret_search import hidden
from twinstrument.testing._process.environment import StrPath
from twinstrument.testing._query import arguments
from twinstrument.testing._query.errors import Never, NotKnown, NotYet
from twinstrument.testing._query.queries import Query, only
from twinstrument.testing._secrets.secrets import HIDDEN
from twinstrument.testing._steps.driver import Runner
from twinstrument.testing._steps.snapshot_files import match_file
from twinstrument.testing._steps.step import Step
from twinstrument.testing._tree import outline_patterns as patterns
from twinstrument.testing._tree.answers import Unknown
from twinstrument.testing._tree.outline import lines_of, outline
from twinstrument.testing._tree.tree import Node, Tree

__tracebackhide__ = True


def match_tree(
    step: Step, runner: Runner, query: Query, expected: StrPath, *, partial: bool, wanted: bool
) -> None:
    arguments.flag("partial", partial)
    if not isinstance(expected, str | os.PathLike):
        raise TypeError(f"an outline is a str or a Path, not {type(expected).__name__}")
    if isinstance(expected, str):
        if expected.strip().endswith((".tree", ".txt", ".yml", ".yaml")) and '"' not in expected:
            raise ValueError(f"to name a file, pass a path: Path({expected!r})")
        step.until_tree(_comparison(query, expected, "the outline", partial, wanted))
        return
    match_file(
        step,
        runner,
        expected,
        lambda text, origin: _comparison(query, text, origin, partial, wanted),
        (lambda tree: _written(step, query, tree)) if wanted and not partial else None,
    )


def _tops(query: Query, tree: Tree) -> list[Node]:
    return [only(query, tree)] if query.selectors else tree.roots


def _written(step: Step, query: Query, tree: Tree) -> str:
    """Return the outline for a file. One that could never pass is not written."""
    tops = _tops(query, tree)
    text = outline(lines_of(tops))
    if runs := step.secrets.runs_in(text):
        text = re.sub(r'"(?:[^"\\]|\\.)*"', lambda each: _with_wildcards(each, runs), text)
    answer = patterns.compare(patterns.parse(text, "the outline"), tree, tops, partial=False)
    if isinstance(answer, Unknown):
        raise Never(f"no exact outline can hold, as {answer.reason}; use partial=True")
    return f"{patterns.HEADER}\n{text}\n"


def _with_wildcards(literal: re.Match[str], secrets: list[range]) -> str:
    """A text that shows a secret is written as a pattern that lets any text stand there."""
    start, inner = literal.start() + 1, literal[0][1:-1]
    runs = [range(max(run.start - start, 0), min(run.stop - start, len(inner))) for run in secrets]
    if not any(runs):
        return literal[0]
    try:
        parts = json.loads(f'"{hidden(inner, filter(None, runs))}"').split(HIDDEN)
    except ValueError:  # the secret began or ended inside an escape
        parts = ["", ""]
    escaped = (r"\s*".join(map(re.escape, part.split())).replace("/", r"\/") for part in parts)
    return f"/(?s){'.*'.join(escaped)}/"


def _comparison(
    query: Query, text: str, origin: str, partial: bool, wanted: bool
) -> Callable[[Tree], None]:
    expected = patterns.parse(text, origin)
    if partial and not expected:
        raise ValueError(f"{origin} is empty, and a partial match with it would always pass")

    def compare(tree: Tree) -> None:
        tops = _tops(query, tree)
        matched = patterns.compare(expected, tree, tops, partial)
        if matched is False and partial and not wanted:
            matched = patterns.may_be_undrawn(expected, tree, tops)
        if matched is wanted:
            return
        lines = lines_of(tops)
        if isinstance(matched, Unknown):
            raise NotKnown(f"it cannot be told, as {matched.reason}\n{outline(lines)}")
        if matched:
            raise NotYet("the tree matches")
        if partial and (missing := patterns.first_missing(expected, lines)):
            raise NotYet(f"nothing matches `{missing.source}` at its place in\n{outline(lines)}")
        nodes = [node for line in lines for node in line.node.walk()]
        actual = [line.removesuffix(":") for line in outline(lines).splitlines()]
        sides = (patterns.as_lines(expected, nodes), actual)
        old, new = ([patterns.as_compared(line) for line in side] for side in sides)
        difference = difflib.unified_diff(old, new, origin, "the app", lineterm="")
        raise NotYet("the tree differs\n" + "\n".join(difference))

    return compare
