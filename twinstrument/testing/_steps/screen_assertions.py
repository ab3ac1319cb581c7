"""`to_match_screen`: compare the cells with a file, and rewrite that file."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Sequence

from twinstrument.testing._cells import grid, screen_file
from twinstrument.testing._cells.screen_file import MASK, SECRET, ScreenFile
from twinstrument.testing._process.environment import StrPath
from twinstrument.testing._query import cells
from twinstrument.testing._query.errors import NotKnown, NotYet
from twinstrument.testing._query.queries import Query, only
from twinstrument.testing._steps.driver import Runner
from twinstrument.testing._steps.snapshot_files import match_file
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.screen import Row
from twinstrument.testing._tree.texts import printable
from twinstrument.testing._tree.tree import Tree

__tracebackhide__ = True


def match_screen(
    step: Step,
    runner: Runner,
    query: Query,
    path: StrPath,
    masks: Sequence[Query],
    *,
    styles: bool,
    wanted: bool,
) -> None:
    def rows_in(tree: Tree, *, in_clear: bool = False) -> Sequence[Row]:
        shown = cells.screen_of(tree).cells
        safe = shown if in_clear else step.secrets.hidden_on(shown, SECRET)
        masked = (node for mask in masks for node in mask.find(tree).nodes)
        rows = grid.painted_over(safe, [at for n in masked for at in cells.shown(tree, n)], MASK)
        if query.selectors and not (rows := cells.rows_of(tree, node := only(query, tree), rows)):
            raise NotYet(cells.why_unseen(node))
        return rows

    def take(tree: Tree, stored: Sequence[str] = ()) -> ScreenFile:
        """Secrets are painted over, except in a row that is `stored` just as it is shown."""
        rows = list(rows_in(tree))
        clear = rows_in(tree, in_clear=True) if stored else ()
        for index, (row, text) in enumerate(zip(clear, stored, strict=False)):
            if screen_file.shows(row, text):
                rows[index] = row
        return screen_file.of_cells(rows, styles=styles)

    def comparison(text: str, origin: str) -> Callable[[Tree], None]:
        expected = screen_file.parse(text, origin)
        if not styles:
            expected = expected._replace(styles=None)
        elif expected.styles is None and not wanted:
            raise ValueError(f"{origin} has no styles, so it would differ from any screen")

        def check(tree: Tree) -> None:
            actual = take(tree)
            is_same = expected.says_the_same_as(actual)
            # A file may be older than the knowledge of a secret. An update takes that out of it.
            if not is_same and step.secrets and not (wanted and runner.updates_snapshots):
                is_same = expected.says_the_same_as(take(tree, expected.rows))
            if not is_same:
                if wanted:
                    safe = expected.changed_by(step.secrets.hidden_in)
                    step.compared = safe, actual
                    raise NotYet(f"the screen differs\n{_difference(safe, actual, origin)}")
                doubts = [mask.find(tree).doubt for mask in masks]
                doubts.append(tree.doubt if isinstance(tree, cells.ScreenTree) else None)
                if doubt := next(filter(None, doubts), None):
                    raise NotKnown(f"the screen differs, but {doubt}")
            elif not wanted:
                raise NotYet("the screen matches")

        return check

    match_file(step, runner, path, comparison, (lambda tree: take(tree).text()) if wanted else None)


def _difference(expected: ScreenFile, actual: ScreenFile, origin: str) -> str:
    same = {row.rstrip(" "): row for row in actual.rows}
    expected = expected._replace(rows=[same.get(row.rstrip(" "), row) for row in expected.rows])
    lines = difflib.unified_diff(expected.lines(), actual.lines(), origin, "the app", lineterm="")
    text = printable("\n".join(lines))
    return text + f"\nEach {SECRET.text} is a secret that was shown in clear." * (
        SECRET.text in text
    )
