"""`to_match_tree`: compare with an outline, inline or in a file, and rewrite that file."""

from __future__ import annotations

import difflib
import os
from collections.abc import Callable

from twinstrument.testing._engine import arguments
from twinstrument.testing._engine.errors import Never, NotKnown, NotYet
from twinstrument.testing._engine.queries import Query, only
from twinstrument.testing._engine.task import Task
from twinstrument.testing._outline import patterns
from twinstrument.testing._outline.lines import lines_of, outline
from twinstrument.testing._protocol.answers import Unknown
from twinstrument.testing._protocol.tree import Node, Tree
from twinstrument.testing._terminal.environment import StrPath

__tracebackhide__ = True

UPDATE_FLAG = "--terminal-update-trees"


def match_tree(task: Task, query: Query, expected: StrPath, *, partial: bool, wanted: bool) -> None:
    arguments.flag("partial", partial)
    if not isinstance(expected, str | os.PathLike):
        raise TypeError(f"an outline is a str or a Path, not {type(expected).__name__}")
    if isinstance(expected, str):
        if expected.strip().endswith((".tree", ".txt", ".yml", ".yaml")) and '"' not in expected:
            raise ValueError(f"to name a file, pass a path: Path({expected!r})")
        task.until_tree(_comparison(query, expected, "the outline", partial, wanted))
        return
    path = task.driver.runner.snapshot_folder / expected
    may_write = task.driver.runner.updates_snapshots and wanted and not partial
    if path.exists():
        try:
            text = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise ValueError(f"{path} is not UTF-8; save it as that") from None
        try:
            task.until_tree(_comparison(query, text, str(path), partial, wanted))
            return
        except NotYet as difference:
            if not may_write:
                advice = "" if partial or not wanted else f"\nTo accept it, pass {UPDATE_FLAG}"
                raise type(difference)(f"{difference}{advice}") from None
    elif not may_write:
        raise Never(f"{path} does not exist; pytest writes an exact outline with {UPDATE_FLAG}")
    task.restart_timer()
    shown = task.read_tree(lambda tree: _written(query, tree))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{patterns.HEADER}\n{shown}\n", encoding="utf-8")


def _tops(query: Query, tree: Tree) -> list[Node]:
    return [only(query, tree)] if query.selectors else tree.roots


def _written(query: Query, tree: Tree) -> str:
    """Return the outline for a file. One that could never pass is not written."""
    tops = _tops(query, tree)
    text = outline(lines_of(tops))
    answer = patterns.compare(patterns.parse(text, "the outline"), tree, tops, partial=False)
    if isinstance(answer, Unknown):
        raise Never(f"no exact outline can hold, as {answer.reason}; use partial=True")
    return text


def _comparison(
    query: Query, text: str, origin: str, partial: bool, wanted: bool
) -> Callable[[Tree], None]:
    expected = patterns.parse(text, origin)
    if partial and not expected:
        raise ValueError(f"{origin} is empty, and a partial match with it would always pass")

    def compare(tree: Tree) -> None:
        tops = _tops(query, tree)
        matched = patterns.compare(expected, tree, tops, partial)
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
        difference = difflib.unified_diff(
            patterns.as_lines(expected, nodes), actual, origin, "the app", lineterm=""
        )
        raise NotYet("the tree differs\n" + "\n".join(difference))

    return compare
