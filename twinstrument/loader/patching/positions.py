"""Give a rewritten module the lines and columns of the original.

Tracebacks, debuggers and coverage read the framework's own file, so the compiled code must point
into that. Walking both trees in step also proves that the codemod did nothing but insert.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence


class Diverged(Exception):
    """The rewritten tree is not the original plus insertions."""


def restore_positions(new: ast.AST, old: ast.AST) -> None:
    match new:
        case ast.Call(func=ast.Attribute(value=ast.Name(id="_tw")), args=[observed, report]):
            ast.copy_location(new, old)
            _stamp(new.func, old)
            _stamp(report, old)
            restore_positions(observed, old)
            return
    if type(new) is not type(old):
        raise Diverged(getattr(old, "lineno", "?"))
    ast.copy_location(new, old)
    for field in new._fields:
        ours, theirs = getattr(new, field, None), getattr(old, field, None)
        if isinstance(ours, list) and isinstance(theirs, list):
            if ours and isinstance(ours[0], ast.stmt):
                _restore_block(ours, theirs, old)
                continue
        else:
            ours, theirs = [ours], [theirs]
        if len(ours) != len(theirs):
            raise Diverged(getattr(old, "lineno", "?"))
        for one, other in zip(ours, theirs, strict=True):
            if isinstance(one, ast.AST):
                restore_positions(one, other)
            elif one != other:
                raise Diverged(getattr(old, "lineno", "?"))


def _restore_block(new: Sequence[ast.stmt], old: Sequence[ast.stmt], owner: ast.AST) -> None:
    index = 0
    for statement in new:
        # An insertion takes the line of the statement that runs next, or else of the last one, so
        # that no line is reported as run that the original would not have run.
        neighbour = old[min(index, len(old) - 1)] if old else owner
        match statement:
            case _ if _is_inserted(statement):
                _stamp(statement, neighbour)
            case ast.Try(handlers=[], finalbody=final) if all(map(_is_inserted, final)):
                _stamp_one(statement, neighbour)
                for guard in final:
                    _stamp(guard, neighbour)
                _restore_block(statement.body, old[index:], owner)
                index = len(old)
            case ast.Assign(targets=[ast.Name(id="_tw_result")]):
                _stamp(statement, neighbour)
                if isinstance(neighbour, ast.Return) and neighbour.value is not None:
                    restore_positions(statement.value, neighbour.value)
            case ast.Return(value=ast.Name(id="_tw_result")):
                _stamp(statement, neighbour)
                index += 1
            case _:
                restore_positions(statement, neighbour)
                index += 1
    if index != len(old):
        raise Diverged(getattr(owner, "lineno", 1))


def _is_inserted(statement: ast.stmt) -> bool:
    match statement:
        case ast.Try(handlers=[ast.ExceptHandler(body=[ast.Expr(value=ast.Call(func=called))])]):
            return ast.unparse(called) == "_tw.fail"
        case ast.Import(names=[ast.alias(asname="_tw")]):
            return True
        case ast.Assign(targets=[ast.Name(id=name)]):
            return name.startswith("_tw_") and name.endswith("_probe")
    return False


def _stamp(inserted: ast.AST, neighbour: ast.AST) -> None:
    for node in ast.walk(inserted):
        _stamp_one(node, neighbour)


def _stamp_one(node: ast.AST, neighbour: ast.AST) -> None:
    line, column = getattr(neighbour, "lineno", 1), getattr(neighbour, "col_offset", 0)
    if "lineno" in node._attributes:
        vars(node).update(lineno=line, end_lineno=line, col_offset=column, end_col_offset=column)
