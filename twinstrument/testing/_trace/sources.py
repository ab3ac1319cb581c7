"""Where in the test a step was made, and the statement that made it."""

from __future__ import annotations

import ast
import linecache
import sys
import sysconfig
import textwrap
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from types import FrameType
from typing import NamedTuple

_MOST_FRAMES, _MOST_LINES = 8, 30
_RUNNERS = ("pluggy.", "unittest.case", "twinstrument.commands.")
_LIBRARIES = (
    f"{Path(__file__).parents[2]}/",
    "<frozen ",
    *(f"{sysconfig.get_path(name)}/" for name in ("stdlib", "purelib", "platlib")),
)


class Location(NamedTuple):
    file: str
    line: int
    function: str


def current_stack() -> tuple[Location, ...]:
    return _own_code(traceback.walk_stack(sys._getframe()))


def stack_of(error: BaseException) -> tuple[Location, ...]:
    return _own_code(reversed(list(traceback.walk_tb(error.__traceback__))))


def _own_code(frames: Iterable[tuple[FrameType, int]]) -> tuple[Location, ...]:
    def is_in_test(entry: tuple[FrameType, int]) -> bool:
        return not str(entry[0].f_globals.get("__name__")).startswith(_RUNNERS)

    return tuple(
        Location(frame.f_code.co_filename, line or 0, frame.f_code.co_name)
        for frame, line in takewhile(is_in_test, frames)
        if not frame.f_code.co_filename.startswith(_LIBRARIES)
    )[:_MOST_FRAMES]


class SourceExcerpt:
    """One statement, or the head of a compound one. Its neighbours may hold a password."""

    def __init__(self, lines: list[str], literals: list[ast.expr], first: int) -> None:
        self._lines, self._literals, self._first = lines, literals, first

    def values(self) -> list[str]:
        return [_value(literal) for literal in self._literals]

    def text(self, is_secret: Callable[[str], bool]) -> str:
        """Return its source, with dots for the literals whose value is a secret."""
        lines = [line.encode(errors="replace") for line in self._lines]  # columns count bytes
        for each in sorted(self._literals, key=lambda e: (e.lineno, e.col_offset), reverse=True):
            if is_secret(_value(each)):
                top, bottom = each.lineno - self._first, (each.end_lineno or 0) - self._first
                start, end = lines[top][: each.col_offset], lines[bottom][each.end_col_offset :]
                lines[top : bottom + 1] = [start + '"•••"'.encode() + end]
        more = "…" * (len(lines) > _MOST_LINES)
        text = b"".join(lines[:_MOST_LINES]).decode(errors="replace")
        return textwrap.dedent(text).rstrip() + more


class Sources:
    """Parses each file once. The same statement comes back for each of its lines."""

    def __init__(self) -> None:
        self._files: dict[str, list[tuple[range, list[ast.AST]]]] = {}
        self._statements: dict[tuple[str, range], SourceExcerpt] = {}

    def statement(self, at: Location) -> SourceExcerpt | None:
        lines = linecache.getlines(at.file)
        if at.file not in self._files:
            self._files[at.file] = []
            with suppress(SyntaxError, ValueError):  # it was edited, or is no Python
                self._files[at.file] = list(_spans(ast.parse("".join(lines))))
        # Statements that share a line are shown together.
        if not (found := [each for each in self._files[at.file] if at.line in each[0]]):
            return None
        span = range(min(s.start for s, _ in found), max(s.stop for s, _ in found))
        if (at.file, span) not in self._statements:
            literals = [each for _, parts in found for part in parts for each in _literals(part)]
            shown = lines[span.start - 1 : span.stop - 1]
            self._statements[at.file, span] = SourceExcerpt(shown, literals, span.start)
        return self._statements[at.file, span]


def _spans(module: ast.AST) -> Iterator[tuple[range, list[ast.AST]]]:
    """Yield the lines of each statement without its blocks, and the expressions on them."""
    blocks = (ast.stmt, ast.ExceptHandler, ast.match_case)
    for node in ast.walk(module):
        if isinstance(node, ast.stmt):
            children = list(ast.iter_child_nodes(node))
            parts = [child for child in children if not isinstance(child, blocks)]
            spanned = [node] if parts == children else [e for p in parts for e in ast.walk(p)]
            placed = [each for each in spanned if isinstance(each, ast.stmt | ast.expr)]
            first = min([node.lineno, *(each.lineno for each in placed)])
            last = max([node.lineno, *(each.end_lineno or 0 for each in placed)])
            yield range(first, last + 1), parts


def _literals(node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, ast.JoinedStr):
        yield node
    elif isinstance(node, ast.Constant):
        yield from [node] if type(node.value) in (str, bytes, int) else []
    elif not (isinstance(node, ast.keyword) and node.arg == "timeout"):
        for child in ast.iter_child_nodes(node):
            yield from _literals(child)


def _value(literal: ast.expr) -> str:
    values = (each.value for each in ast.walk(literal) if isinstance(each, ast.Constant))
    return "".join(v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in values)
