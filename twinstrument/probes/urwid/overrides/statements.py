"""Follow the statements of a function, from its source."""

from __future__ import annotations

import ast
import inspect
import textwrap
import tokenize
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

from twinstrument.probes.urwid import methods
from twinstrument.probes.urwid.overrides import values
from twinstrument.probes.urwid.overrides.expressions import Scope
from twinstrument.probes.urwid.overrides.trial import UNKNOWN, Trial, Unreadable

_DEEPEST_CALL = 6


class _Jump(Exception):
    def __init__(self, kind: type, value: Any = None) -> None:
        self.kind, self.value = kind, value


def run(
    trial: Trial, function: FunctionType, arguments: list[Any], keywords: dict[str, Any]
) -> Any:
    """Return what the function would. One that cannot pass the event on may give `UNKNOWN`."""
    trial.depth += 1
    try:
        definition = _definition(function.__code__)
        if definition is None or trial.depth > _DEEPEST_CALL:
            raise Unreadable
        _block(Scope(trial, function, _parameters(function, arguments, keywords)), definition.body)
    except _Jump as jump:
        return jump.value
    except Unreadable:
        subject = type(arguments[0] if arguments else None)
        if trial.depth == 1 or methods.mentions(subject, function, trial.name):
            raise
        return UNKNOWN
    finally:
        trial.depth -= 1
    return None


@lru_cache(1024)
def _definition(code: CodeType) -> ast.FunctionDef | None:
    if code.co_flags & inspect.CO_GENERATOR:
        return None
    try:
        # Indented under an `if`, since a multi-line string may keep a method from being dedented.
        source = textwrap.indent(inspect.getsource(code), " ")
        node = ast.parse(f"if 1:\n{source}").body[0].body[0]  # type: ignore[attr-defined]
    except (OSError, SyntaxError, TypeError, ValueError, tokenize.TokenError):
        return None
    # The file may have been edited since it was imported.
    return node if isinstance(node, ast.FunctionDef) and node.name == code.co_name else None


def _parameters(
    function: FunctionType, arguments: list[Any], keywords: dict[str, Any]
) -> dict[str, Any]:
    try:
        bound = _signature(function).bind(*arguments, **keywords)
    except TypeError:
        raise Unreadable from None
    bound.apply_defaults()
    return dict(bound.arguments)


@lru_cache(1024)
def _signature(function: FunctionType) -> inspect.Signature:
    return inspect.signature(function, follow_wrapped=False)


def _block(scope: Scope, statements: list[ast.stmt]) -> None:
    for statement in statements:
        _statement(scope, statement)


def _statement(scope: Scope, node: ast.stmt) -> None:
    match node:
        case ast.Expr():
            scope.value(node.value)
        case ast.Return():
            raise _Jump(ast.Return, node.value and scope.value(node.value))
        case ast.Break() | ast.Continue():
            raise _Jump(type(node))
        case ast.Raise():
            raise _Jump(ast.Return, UNKNOWN)
        case ast.If():
            _block(scope, node.body if scope.holds(node.test) else node.orelse)
        case ast.Assign():
            value = scope.value(node.value)
            for target in node.targets:
                _assign(scope, target, value)
        case ast.AnnAssign(value=ast.expr() as assigned):
            _assign(scope, node.target, scope.value(assigned))
        case ast.AugAssign():
            before, change = scope.value(node.target), scope.value(node.value)
            _assign(scope, node.target, values.arithmetic(type(node.op), before, change))
        case ast.For():
            _loop(scope, node)
        case ast.Try():
            _block(scope, [*node.body, *node.orelse, *node.finalbody])
        case ast.With():
            for item in node.items:
                scope.skip(item)
            _block(scope, node.body)
        case ast.Match():
            _match(scope, node)
        case _:
            _skip(scope, node)


def _skip(scope: Scope, node: ast.stmt) -> None:
    """Pass over a statement, which may or may not have returned."""
    scope.skip(node)
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        scope.variables[node.name] = UNKNOWN
    elif any(isinstance(inner, ast.Return) for inner in ast.walk(node)) and scope.trial.guess():
        raise _Jump(ast.Return, UNKNOWN)


def _assign(scope: Scope, target: ast.expr, value: Any) -> None:
    match target:
        case ast.Name():
            scope.variables[target.id] = value
        case ast.Attribute():
            owner = scope.value(target.value)
            scope.trial.assigned[id(owner), scope.mangled(target.attr)] = value
        case ast.Tuple() | ast.List():
            parts = values.elements(scope.trial, value)
            starred = any(isinstance(inner, ast.Starred) for inner in target.elts)
            if parts is None or starred or len(parts) != len(target.elts):
                parts = [UNKNOWN] * len(target.elts)
            for inner, part in zip(target.elts, parts, strict=True):
                _assign(scope, inner, part)
        case _:
            scope.skip(target)


def _loop(scope: Scope, node: ast.For) -> None:
    items = values.elements(scope.trial, scope.value(node.iter))
    if items is None:
        _skip(scope, node)
        return
    for item in items:
        _assign(scope, node.target, item)
        try:
            _block(scope, node.body)
        except _Jump as jump:
            if jump.kind is ast.Break:
                return
            if jump.kind is ast.Return:
                raise
    _block(scope, node.orelse)


def _match(scope: Scope, node: ast.Match) -> None:
    subject = scope.value(node.subject)
    for case in node.cases:
        if _fits(scope, case.pattern, subject) and (case.guard is None or scope.holds(case.guard)):
            _block(scope, case.body)
            return


def _fits(scope: Scope, pattern: ast.pattern, subject: Any) -> bool:
    match pattern:
        case ast.MatchValue():
            result = values.compare(scope.trial, ast.Eq, subject, scope.value(pattern.value))
            return values.truth(scope.trial, result)
        case ast.MatchOr():
            return any(_fits(scope, option, subject) for option in pattern.patterns)
        case ast.MatchAs(pattern=None):
            if pattern.name is not None:
                scope.variables[pattern.name] = subject
            return True
        case ast.MatchSequence() if type(subject) is tuple:
            if not any(isinstance(part, ast.MatchStar) for part in pattern.patterns):
                pairs = zip(pattern.patterns, subject, strict=False)
                same_length = len(pattern.patterns) == len(subject)
                return same_length and all(_fits(scope, part, item) for part, item in pairs)
    raise Unreadable
