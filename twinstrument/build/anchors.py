"""Compare an anchor with source, as syntax trees that ignore formatting."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from functools import cache

import libcst as cst

_FORMATTING = frozenset(
    {"lpar", "rpar", "lbracket", "rbracket", "lbrace", "rbrace", "comma", "semicolon", "dot"}
    | {"equal", "colon", "first_colon", "second_colon", "leading_lines", "lines_after_decorators"}
)
_BLOCKS = frozenset({"orelse", "handlers", "finalbody", "cases", "indent", "footer"})


def parse_statement_anchor(text: str) -> cst.CSTNode:
    statement = cst.parse_statement(text.strip())
    return statement.body[0] if isinstance(statement, cst.SimpleStatementLine) else statement


def matches(anchor: object, node: object) -> bool:
    if isinstance(anchor, cst.Ellipsis):
        return isinstance(node, cst.BaseExpression)
    if isinstance(anchor, cst.Assign) and isinstance(node, cst.AnnAssign) and node.value:
        node = cst.Assign([cst.AssignTarget(node.target)], node.value)
    if isinstance(anchor, (tuple, list)) and isinstance(node, (tuple, list)):
        return _all_match(anchor, node)
    if not isinstance(anchor, cst.CSTNode):
        return anchor == node
    if type(anchor) is not type(node):
        return False
    if isinstance(anchor, cst.SimpleString) and isinstance(node, cst.SimpleString):
        return anchor.evaluated_value == node.evaluated_value
    return all(
        matches(getattr(anchor, name), getattr(node, name)) for name in _compared(type(anchor))
    )


def _all_match(anchors: Sequence[object], nodes: Sequence[object]) -> bool:
    if not anchors:
        return not nodes
    first, rest = anchors[0], anchors[1:]
    if isinstance(first, cst.Arg) and isinstance(first.value, cst.Ellipsis) and not first.keyword:
        return any(_all_match(rest, nodes[skip:]) for skip in range(len(nodes) + 1))
    return bool(nodes) and matches(first, nodes[0]) and _all_match(rest, nodes[1:])


@cache
def _compared(kind: type[cst.CSTNode]) -> tuple[str, ...]:
    ignored = _FORMATTING
    if issubclass(kind, cst.BaseCompoundStatement):
        ignored |= _BLOCKS | {"body"}
    names = (field.name for field in dataclasses.fields(kind))
    return tuple(name for name in names if name not in ignored and "whitespace" not in name)
