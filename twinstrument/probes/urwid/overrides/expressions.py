"""Evaluate the expressions of a method that is being followed."""

from __future__ import annotations

import ast
import builtins
from types import FunctionType, MethodDescriptorType
from typing import Any

from twinstrument.probes.urwid import methods
from twinstrument.probes.urwid.overrides import values
from twinstrument.probes.urwid.overrides.trial import (
    UNKNOWN,
    Bound,
    Call,
    Coordinate,
    Forwarded,
    Super,
    Trial,
    Unreadable,
)

_PARAMETERS = {
    "keypress": ("size", "key"),
    "mouse_event": ("size", "event", "button", "col", "row", "focus"),
}
_PURE_BUILTINS = (abs, bool, int, len, max, min, str)
_PURE_FUNCTIONS = ("is_mouse_press", "is_mouse_event", "selectable")


class Scope:
    """One call of one function."""

    def __init__(self, trial: Trial, function: FunctionType, variables: dict[str, Any]) -> None:
        self.trial = trial
        self.function = function
        self.variables = variables
        code = function.__code__
        self.instance = variables.get(code.co_varnames[0], UNKNOWN) if code.co_argcount else UNKNOWN

    def holds(self, node: ast.expr) -> bool:
        return values.truth(self.trial, self.value(node))

    def value(self, node: ast.expr) -> Any:
        trial = self.trial
        match node:
            case ast.Constant():
                return node.value
            case ast.Name():
                return self._variable(node.id)
            case ast.Attribute():
                return self._attribute(node)
            case ast.Tuple() | ast.List() | ast.Set():
                items = self._values(node.elts)
                return UNKNOWN if items is None else tuple(items)
            case ast.Subscript():
                return self._subscript(node)
            case ast.UnaryOp(op=ast.Not()):
                return not self.holds(node.operand)
            case ast.UnaryOp(op=ast.USub()):
                return values.arithmetic(ast.Sub, 0, self.value(node.operand))
            case ast.BinOp():
                left, right = self.value(node.left), self.value(node.right)
                return values.arithmetic(type(node.op), left, right)
            case ast.BoolOp():
                for operand in node.values[:-1]:
                    value = self.value(operand)
                    if values.truth(trial, value) == isinstance(node.op, ast.Or):
                        return isinstance(node.op, ast.Or) if value is UNKNOWN else value
                return self.value(node.values[-1])
            case ast.Compare():
                return self._comparison(node)
            case ast.IfExp():
                return self.value(node.body if self.holds(node.test) else node.orelse)
            case ast.NamedExpr():
                value = self.variables[node.target.id] = self.value(node.value)
                return value
            case ast.Call():
                return self._call(node)
        self.skip(node)
        return UNKNOWN

    def skip(self, node: ast.AST) -> None:
        """Pass over code that we do not follow, unless the event could be passed on in it."""
        for inner in ast.walk(node):
            if isinstance(inner, ast.Attribute) and inner.attr == self.trial.name:
                raise Unreadable
            if isinstance(inner, ast.Name) and isinstance(inner.ctx, ast.Store):
                self.variables[inner.id] = UNKNOWN

    def _variable(self, name: str) -> Any:
        if name in self.variables:
            return self.variables[name]
        function = self.function
        if name in function.__code__.co_varnames:
            return UNKNOWN
        if name in function.__code__.co_freevars:
            return self.trial.observe(lambda: methods.closure(function).get(name, UNKNOWN))
        if name in function.__globals__:
            return self.trial.observe(lambda: function.__globals__.get(name, UNKNOWN))
        return vars(builtins).get(name, UNKNOWN)

    def _attribute(self, node: ast.Attribute) -> Any:
        owner = self.value(node.value)
        if owner is UNKNOWN and node.attr == self.trial.name:
            raise Unreadable
        if node.attr == "__super":  # what urwid's metaclass long offered in place of `super()`
            return self._own_super()
        return values.attribute(self.trial, owner, self.mangled(node.attr))

    def mangled(self, name: str) -> str:
        if not name.startswith("__") or name.endswith("__"):
            return name
        return f"_{self.function.__qualname__.split('.')[-2:][0].lstrip('_')}{name}"

    def _own_super(self) -> Any:
        for cls in type(self.instance).__mro__:
            if methods.describe(vars(cls).get(self.function.__name__)).function is self.function:
                return Super(self.instance, cls)
        return UNKNOWN

    def _subscript(self, node: ast.Subscript) -> Any:
        collection, index = self.value(node.value), node.slice
        if not isinstance(index, ast.Slice):
            return values.item(self.trial, collection, self.value(index))
        bounds = [part and self.value(part) for part in (index.lower, index.upper, index.step)]
        return values.attempt(lambda whole, *parts: whole[slice(*parts)], collection, *bounds)

    def _comparison(self, node: ast.Compare) -> bool:
        left = self.value(node.left)
        for operation, operand in zip(node.ops, node.comparators, strict=True):
            right = self.value(operand)
            result = values.compare(self.trial, type(operation), left, right)
            if not values.truth(self.trial, result):
                return False
            left = right
        return True

    def _values(self, nodes: list[ast.expr]) -> list[Any] | None:
        found: list[Any] = []
        for node in nodes:
            if not isinstance(node, ast.Starred):
                found.append(self.value(node))
            elif (spread := values.elements(self.trial, self.value(node.value))) is not None:
                found += spread
            else:
                return None
        return found

    def _keywords(self, node: ast.Call) -> dict[str, Any] | None:
        found: dict[str, Any] = {}
        for keyword in node.keywords:
            value = self.value(keyword.value)
            if keyword.arg is not None:
                found[keyword.arg] = value
            elif type(value) is dict:
                found |= value
            else:
                return None
        return found

    def _call(self, node: ast.Call) -> Any:
        trial = self.trial
        callee = self.value(node.func)
        arguments, keywords = self._values(node.args), self._keywords(node)
        if arguments is None or keywords is None:
            raise Unreadable
        if callee is super:
            return self._super(arguments)
        if (callee is hasattr or callee is getattr) and len(arguments) > 1:
            return self._reflection(callee, *arguments[:2])
        is_forward = isinstance(node.func, ast.Attribute) and node.func.attr == trial.name
        if type(callee) is Bound:
            callee, arguments = callee.attribute, [callee.instance, *arguments]
        function = methods.describe(callee).function
        if is_forward or (function is not None and function.__name__ == trial.name):
            raise Forwarded(_forward(trial.name, callee, arguments, keywords))
        if function is not None:
            subject = type(arguments[0] if arguments else None)
            if function.__name__ in _PURE_FUNCTIONS or (
                not methods.is_stock(function) and methods.mentions(subject, function, trial.name)
            ):
                return trial.run(trial, function, arguments, keywords)
        elif not keywords and (
            any(callee is pure for pure in _PURE_BUILTINS)
            or (isinstance(callee, MethodDescriptorType) and callee.__objclass__ is str)
        ):
            return values.attempt(callee, *arguments)
        return UNKNOWN

    def _super(self, arguments: list[Any]) -> Any:
        cls, instance = arguments or (self._variable("__class__"), self.instance)
        return UNKNOWN if cls is UNKNOWN or instance is UNKNOWN else Super(instance, cls)

    def _reflection(self, function: Any, owner: Any, name: Any) -> Any:
        if type(name) is not str:
            return UNKNOWN
        if owner is UNKNOWN and name == self.trial.name:
            raise Unreadable
        found = values.attribute(self.trial, owner, name)
        if found is UNKNOWN or (type(found) is Bound and found.attribute is UNKNOWN):
            return UNKNOWN
        return True if function is hasattr else found


def _forward(name: str, callee: Any, arguments: list[Any], keywords: dict[str, Any]) -> Call:
    method = methods.describe(callee)
    if not arguments or arguments[0] is UNKNOWN or method.function is None:
        raise Unreadable
    given = dict(zip(_PARAMETERS[name], arguments[1:], strict=False)) | keywords
    size = given.get("size") if values.is_data(given.get("size")) else None
    if name == "keypress":
        key = given.get("key")
        return Call(arguments[0], method, size, key=key if type(key) is str else None)
    event, row, column = given.get("event"), given.get("row"), given.get("col")
    if not (
        type(row) is type(column) is Coordinate and (row.axis, column.axis) == ("row", "column")
    ):
        raise Unreadable
    if type(event) is not str or "press" not in event:
        raise Unreadable
    return Call(arguments[0], method, size, -row.offset, -column.offset)
