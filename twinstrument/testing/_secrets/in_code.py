"""Read from a function's source what it uses as a secret, for a test that fails before that."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from twinstrument.model.secret_names import asks_for_a_secret, names_a_secret
from twinstrument.testing._secrets import given

_ENTERING = ("answer", "fill", "paste", "submit", "type")
_CACHED_FUNCTIONS = 1024


class Uses(NamedTuple):
    """The variables and the literals that a function treats as secrets."""

    names: frozenset[str] = frozenset()
    literals: tuple[tuple[int, str], ...] = ()  # each after the line where its use begins

    def literals_up_to(self, line: int) -> list[str]:
        return [text for first, text in self.literals if first <= line]


def uses_in(function: object) -> Uses:
    """Find what goes to `secret`, to a prompt or field that asks for one, or under such a name."""
    code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else function
    return _uses_in(code, code.co_filename) if isinstance(code, CodeType) else Uses()


@lru_cache(_CACHED_FUNCTIONS)
def _uses_in(code: CodeType, _file: str) -> Uses:  # the code of two files may be equal
    try:
        lines, first = inspect.getsourcelines(code) if code.co_name != "<module>" else ([], 0)
        is_indented = bool(lines) and lines[0][0].isspace()
        tree = ast.parse("if 1:\n" * is_indented + "".join(lines))
    except (OSError, SyntaxError, ValueError):  # it has no file, or that was edited
        return Uses()
    names, literals = set(), []
    for node in ast.walk(tree):
        for value in _secret_values(node):
            names |= {each.id for each in _parts(value) if isinstance(each, ast.Name)}
            text = str(value.value).strip() if isinstance(value, ast.Constant) else ""
            if given.is_secret("secret", text):
                literals.append((getattr(node, "lineno", 1) + first - 1 - is_indented, text))
    return Uses(frozenset(names), tuple(literals))


def _secret_values(node: ast.AST) -> Iterator[ast.expr]:
    match node:
        case ast.Call(ast.Name("secret") | ast.Attribute(attr="secret"), [value]):
            yield value
        case ast.Call(ast.Attribute(receiver, method), [*question, value]) if method in _ENTERING:
            if asks_for_a_secret(" ".join(map(ast.unparse, [receiver, *question]))):
                yield value
        case ast.keyword(str(name), value) if names_a_secret(name):
            yield value
        case ast.Dict(keys, values):
            for key, value in zip(keys, values, strict=True):
                name = str(key.value) if isinstance(key, ast.Constant) else ""
                if names_a_secret(name, any_key=name.isupper()):
                    yield value


def _parts(value: ast.expr) -> Iterator[ast.expr]:
    """Yield the expressions whose text ends up in this one."""
    match value:
        case ast.BinOp(left, ast.Add(), right):
            yield from (*_parts(left), *_parts(right))
        case ast.JoinedStr(inner) | ast.Call(ast.Name("str"), inner):
            yield from (part for each in inner for part in _parts(each))
        case ast.FormattedValue(each):
            yield from _parts(each)
        case _:
            yield value
