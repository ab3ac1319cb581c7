"""`get_by_screen_text`: the step of a locator that finds runs of cells."""

from __future__ import annotations

import re
from collections.abc import Iterator

from twinstrument.model.ir import Rect
from twinstrument.testing._cells.search import compiled, search
from twinstrument.testing._query import arguments, cells
from twinstrument.testing._query.cells import ScreenTree, TextRun
from twinstrument.testing._query.errors import NotKnown
from twinstrument.testing._query.queries import Found, Match, Selector
from twinstrument.testing._query.source import call
from twinstrument.testing._tree import reading, texts
from twinstrument.testing._tree.answers import Unknown
from twinstrument.testing._tree.geometry import cells_of
from twinstrument.testing._tree.texts import TextMatch, checked_text
from twinstrument.testing._tree.tree import Node, Tree

__tracebackhide__ = True

_WRAPPED = (
    "the screen may show it over several rows; use get_by_text() or expect(app).to_contain_text()"
)


def by_screen_text(text: TextMatch, exact: bool) -> Selector:
    pattern = compiled(checked_text(text), exact=arguments.flag("exact", exact))

    def runs_in(tree: Tree, scope: Node | None) -> list[TextRun]:
        if (
            isinstance(tree, ScreenTree)
            and not tree.screen.cells
            and _lacks(tree.screen.text, text)
        ):
            return []
        screen = cells.screen_of(tree)
        if scope is None:
            found = search(screen, pattern, cells_of(Rect(0, 0, screen.columns, screen.rows)))
        else:
            wrapped = "\n".join(each.name + (each.value or "") for each in scope.walk())
            found = search(screen, pattern, cells.shown(tree, scope), wrapped)
        return list(map(TextRun, found))

    def may_be_wrapped(tree: Tree, scope: Node | None) -> bool:
        screen = tree.screen_text
        if isinstance(tree, ScreenTree):
            screen, tree = tree.screen.text, tree.layout() if scope is None else tree
        rows = screen.split("\n") if scope is None else reading.rows_in(tree, scope, screen)
        if any(map(pattern.search, rows)):  # it is whole, and belongs to what lies on top
            return False
        return reading.may_read(tree, scope, pattern if exact else text, texts.matches, screen)

    def matches(tree: Tree, scopes: Found | None) -> Iterator[Match]:
        seen: dict[str, Match] = {}  # scopes may lie inside each other
        for scope in [Match(None)] if scopes is None else scopes.drawn().matches:
            if scopes is not None and scope.node is None:
                yield scope
                continue
            try:
                runs = runs_in(tree, scope.node)
            except NotKnown as not_known:
                yield Match(None, Unknown(str(not_known)))
                continue
            if not runs and may_be_wrapped(tree, scope.node):
                yield Match(None, Unknown(_WRAPPED))
            for run in runs:
                if run.id not in seen or seen[run.id].answer is not True:
                    seen[run.id] = Match(run, scope.answer)
                    yield seen[run.id]
        if isinstance(tree, ScreenTree) and tree.doubt:
            yield Match(None, Unknown(tree.doubt))

    return Selector(
        call("get_by_screen_text", text, exact=exact),
        lambda tree, found: found,
        candidates=matches,
        reads_cells=True,
    )


def _lacks(screen_text: str, text: TextMatch) -> bool:
    """Tell, without cells, that a text is nowhere, however the rows wrap."""
    if isinstance(text, re.Pattern) and re.search(r"[$^]|\\[AbBZ]|\(\?", text.pattern):
        return False
    pattern = compiled(text, exact=False)
    return not any(pattern.search(screen_text.replace("\n", gap)) for gap in ("", " "))
