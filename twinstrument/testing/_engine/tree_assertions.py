"""`to_match_tree`: compare with an outline, inline or in a file, and rewrite that file."""

from __future__ import annotations

import difflib
import os
from collections.abc import Callable

from twinstrument.testing._engine.errors import Never, NotYet
from twinstrument.testing._engine.queries import Query, blind_spot, only
from twinstrument.testing._engine.task import Task
from twinstrument.testing._outline import patterns
from twinstrument.testing._outline.lines import Line, lines_of, outline
from twinstrument.testing._protocol.tree import Tree
from twinstrument.testing._terminal.environment import StrPath

__tracebackhide__ = True

UPDATE_FLAG = "--terminal-update-trees"


def match_tree(task: Task, query: Query, expected: StrPath, *, partial: bool, wanted: bool) -> None:
    if not isinstance(expected, os.PathLike):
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
                raise NotYet(f"{difference}{advice}") from None
    elif not may_write:
        raise Never(f"{path} does not exist; pytest writes an exact outline with {UPDATE_FLAG}")
    task.restart_timer()
    shown = task.read_tree(lambda tree: outline(_lines(query, tree)))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{patterns.HEADER}\n{shown}\n", encoding="utf-8")


def _lines(query: Query, tree: Tree) -> list[Line]:
    return lines_of([only(query, tree)] if query.selectors else tree.roots)


def _comparison(
    query: Query, text: str, origin: str, partial: bool, wanted: bool
) -> Callable[[Tree], None]:
    expected = patterns.parse(text, origin)
    if partial and not expected:
        raise ValueError(f"{origin} is empty, and a partial match with it would always pass")

    def compare(tree: Tree) -> None:
        lines = _lines(query, tree)
        nodes = [node for line in lines for node in line.node.walk()]
        missing = patterns.first_missing(expected, lines) if partial else None
        matched = missing is None if partial else patterns.is_exactly(expected, lines)
        is_proof = matched == partial  # a node that is there, or one too many, settles it
        if not is_proof and matched == wanted and (doubt := blind_spot(nodes)):
            raise NotYet(f"it cannot be told, as {doubt}")
        if matched == wanted:
            if not wanted and (state := patterns.unknown_state(expected, nodes)):
                raise NotYet(f"it is not known whether {state}")
            return
        if matched:
            raise NotYet("the tree matches")
        if missing is not None:
            raise NotYet(f"nothing matches `{missing.source}` at its place in\n{outline(lines)}")
        actual = [line.removesuffix(":") for line in outline(lines).splitlines()]
        difference = difflib.unified_diff(
            patterns.as_lines(expected, nodes), actual, origin, "the app", lineterm=""
        )
        raise NotYet("the tree differs\n" + "\n".join(difference))

    return compare
