"""Python source for values, and the layout of a statement that is too long for a line."""

from __future__ import annotations

import ast
import datetime
import os
import unicodedata
from collections.abc import Iterator, Mapping

from twinstrument.testing._query.generating import python_string

_WIDTH = 88  # the default of ruff and black
_INDENT = "    "
# Linters object to punctuation that looks like ASCII.
_LOOKALIKES = frozenset("\xb4\xd7\u2010\u2012\u2013\u2018\u2019\u2039\u203a\u2212\u276e\u276f")


class Code(str):
    """An expression, which `literal` writes as it is. Never make one from an app's text."""


def literal(value: object) -> str:
    """Return an expression for a value. A text can only ever become a string."""
    match value:
        case Code():
            return str(value)
        case str():
            return _string(value)
        case None | bool() | int() | float():
            return repr(value)
        case bytes():
            return "b" + python_string(value.decode("latin-1")).translate(_HIGH_BYTES)
        case os.PathLike():
            return call("Path", os.fspath(value))
        case datetime.date():
            return _string(value.isoformat())
        case Mapping():
            return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
        case list():
            return f"[{', '.join(map(literal, value))}]"
        case tuple():
            return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    raise TypeError(f"{value!r} cannot be written into a test")


_HIGH_BYTES = {byte: f"\\x{byte:02x}" for byte in range(128, 256)}


def call(function: str, /, *arguments: object, **keywords: object) -> Code:
    named = (f"{name}={literal(value)}" for name, value in keywords.items())
    return Code(f"{function}({', '.join([*map(literal, arguments), *named])})")


def comment(text: str) -> list[str]:
    """Return lines that stay a comment, and that no tool takes for a directive."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    text = text.replace("#", "").encode("ascii", "backslashreplace").decode()
    room = _WIDTH - len(_INDENT) - 5
    return [f"# {text[:room].rstrip()}{'...' * (len(text) > room)}"]


def laid_out(statement: str) -> list[str]:
    """Return the lines of a call or an assignment, indented for a function's body."""
    match ast.parse(statement).body:
        case [ast.Expr(value)]:
            return _lines(value, _INDENT, "", "")
        case [ast.Assign([ast.Name(name)], value)]:
            return _lines(value, _INDENT, f"{name} = ", "")
    raise ValueError(f"{statement!r} is neither a call nor an assignment")


def _string(text: str) -> str:
    def spelled(c: str) -> str:
        looks_like_ascii = c in _LOOKALIKES or (
            len(plain := unicodedata.normalize("NFKC", c)) == 1 and plain.isascii()
        )
        return ascii(c)[1:-1] if looks_like_ascii and not c.isascii() else c

    return "".join(map(spelled, python_string(text)))


def _fits(line: str) -> bool:
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line) <= _WIDTH


def _flat(node: ast.expr) -> str:
    match node:
        case ast.Constant(value):
            return literal(value)
        case ast.Attribute(value, name):
            inner = _flat(value)
            return f"({inner}).{name}" if isinstance(value, ast.BinOp) else f"{inner}.{name}"
        case ast.Subscript(value, index):
            return f"{_flat(value)}[{_flat(index)}]"
        case ast.BinOp(left, ast.Div() | ast.Mult() as operator, right):
            return f"{_flat(left)} {'/' if isinstance(operator, ast.Div) else '*'} {_flat(right)}"
        case ast.Call() | ast.List() | ast.Tuple() | ast.Dict():
            opening, items, closing = _brackets(node)
            inside = ", ".join(prefix + _flat(item) for prefix, item in items)
            inside += "," * (isinstance(node, ast.Tuple) and len(items) == 1)
            function = _flat(node.func) if isinstance(node, ast.Call) else ""
            return f"{function}{opening}{inside}{closing}"
    return ast.unparse(node)


def _brackets(
    node: ast.Call | ast.List | ast.Tuple | ast.Dict,
) -> tuple[str, list[tuple[str, ast.expr]], str]:
    if isinstance(node, ast.Call):
        named = [(f"{each.arg}=", each.value) for each in node.keywords]
        return "(", [*(("", each) for each in node.args), *named], ")"
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        return "{", [(f"{_flat(key)}: " if key else "**", value) for key, value in pairs], "}"
    opening, closing = "[]" if isinstance(node, ast.List) else "()"
    return opening, [("", each) for each in node.elts], closing


def _lines(node: ast.expr, indent: str, before: str, after: str) -> list[str]:
    """One item to a line, each with a comma, which a formatter keeps at any width."""
    if _fits(line := f"{indent}{before}{_flat(node)}{after}"):
        return [line]
    match node:
        case ast.Constant(str() as text) if after == ",":
            pieces = list(_pieces(text, indent + before))
            lines = [f"{indent}{before * (i == 0)}{piece}" for i, piece in enumerate(pieces)]
            return [*lines[:-1], lines[-1] + after]
        case ast.Attribute(ast.Call() | ast.Attribute() as value, name):
            return _lines(value, indent, before, f".{name}{after}")
        case ast.Call() | ast.List() | ast.Tuple() | ast.Dict():
            opening, items, closing = _brackets(node)
            head = [f"{indent}{before}{opening}"]
            if isinstance(node, ast.Call):
                rest = ", ".join(prefix + _flat(item) for prefix, item in items)
                if not (items and _fits(f"{indent}{before}{_flat(node.func)}(")):
                    whole = _lines(node.func, indent, before, f"({rest}){after}")
                    if not items or _fits(whole[-1]):
                        return whole
                head = _lines(node.func, indent, before, "(")
            inner = indent + _INDENT
            body = [each for prefix, item in items for each in _lines(item, inner, prefix, ",")]
            return [*head, *body, f"{indent}{closing}{after}"]
    return [line]


def _pieces(text: str, margin: str) -> Iterator[str]:
    """Yield literals that Python joins: one for each line of the text, or for what fits of it."""
    piece = ""
    for character in text:
        if piece and (piece[-1] == "\n" or not _fits(f"{margin}{_string(piece + character)},")):
            yield _string(piece)
            piece = ""
        piece += character
    yield _string(piece)
