"""Reach one function or class of a module by its dotted path, without visiting the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import libcst as cst

Definition = cst.FunctionDef | cst.ClassDef
Block = cst.Module | Definition

_HOLDS_STATEMENTS = (
    cst.IndentedBlock,
    cst.BaseCompoundStatement,
    cst.Else,
    cst.ExceptHandler,
    cst.Finally,
)


def rewrite_scope(scope: Block, path: Sequence[str], rewrite: Callable[[Block], Block]) -> Block:
    """Raise LookupError unless `path` leads to exactly one definition."""
    if not path:
        return rewrite(scope)
    found = [each for each in _definitions(scope) if _path_name(each) == path[0]]
    if len(found) != 1:
        raise LookupError(f"{path[0]} is defined {len(found)} times, not once")
    new = rewrite_scope(found[0], path[1:], rewrite)
    return with_body(scope, [_replaced(each, found[0], new) for each in body_of(scope)])


def body_of(scope: Block) -> Sequence[cst.BaseStatement]:
    if isinstance(scope, cst.Module):
        return scope.body
    if isinstance(scope.body, cst.SimpleStatementSuite):
        return [cst.SimpleStatementLine(scope.body.body)]
    return cst.ensure_type(scope.body, cst.IndentedBlock).body


def with_body(scope: Block, body: Sequence[object]) -> Block:
    if isinstance(scope, cst.Module):
        return scope.with_changes(body=body)
    block = scope.body if isinstance(scope.body, cst.IndentedBlock) else cst.IndentedBlock([])
    return scope.with_changes(body=block.with_changes(body=body))


def _definitions(node: cst.CSTNode) -> Iterator[Definition]:
    """Those directly in a scope, under an `if` or a `try` too."""
    for child in _children(node):
        if isinstance(child, Definition):
            yield child
        elif isinstance(child, _HOLDS_STATEMENTS):
            yield from _definitions(child)


def _children(node: cst.CSTNode) -> Sequence[cst.CSTNode]:
    if isinstance(node, cst.Module | cst.IndentedBlock):
        return node.body
    return [node.body] if isinstance(node, Definition) else node.children


def _path_name(definition: Definition) -> str | None:
    for decorator in definition.decorators:
        match decorator.decorator:
            case cst.Name(value="overload") | cst.Attribute(attr=cst.Name(value="overload")):
                return None
            case cst.Attribute(attr=cst.Name(value="setter" | "deleter" as accessor)):
                return f"{definition.name.value}@{accessor}"
    return definition.name.value


def _replaced(statement: cst.CSTNode, old: Definition, new: Block) -> object:
    """As `deep_replace`, which is slow, but only where it has something to do."""
    if statement is old:
        return new
    if isinstance(statement, Definition) or not isinstance(statement, _HOLDS_STATEMENTS):
        return statement
    return statement.deep_replace(old, new) if old in _definitions(statement) else statement
