"""Compare with a file of a tree or a screen, and write it when the test runner says so."""

from __future__ import annotations

from collections.abc import Callable

from twinstrument.testing._process.environment import StrPath
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._steps.driver import Runner
from twinstrument.testing._steps.step import Step
from twinstrument.testing._tree.tree import Tree

__tracebackhide__ = True

UPDATE_FLAG = "--terminal-update-snapshots"


def match_file(
    step: Step,
    runner: Runner,
    name: StrPath,
    comparison: Callable[[str, str], Callable[[Tree], None]],
    contents: Callable[[Tree], str] | None,
) -> None:
    """`comparison` makes a check of a file's text and path. Without `contents` none is written."""
    path = runner.snapshot_folder / name
    may_write = runner.updates_snapshots and contents is not None
    if path.is_dir():
        raise ValueError(f"{path} is a folder; name a file")
    if path.exists() and (path.stat().st_size or not may_write):
        try:
            text = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise ValueError(f"{path} is not UTF-8; save it as that") from None
        try:
            step.until_tree(comparison(text, str(path)))
            return
        except NotYet as difference:
            if not may_write:
                advice = f"\nTo accept it, pass {UPDATE_FLAG}" if contents else ""
                raise type(difference)(f"{difference}{advice}") from None
    if contents is None:
        raise Never(f"{path} does not exist, and {UPDATE_FLAG} writes only for an exact match")
    if not may_write:
        raise Never(f"{path} does not exist; pytest writes it with {UPDATE_FLAG}")
    step.restart_timer()
    text = step.read_tree(contents)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
