"""Python's operations, on values that may be unknown or the app's own objects.

Only built-in data is computed with. Anything that would run the app's code is unknown instead.
"""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from enum import Enum
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from twinstrument.probes.urwid.methods import describe, fields, kind_of
from twinstrument.probes.urwid.overrides.trial import UNKNOWN, Bound, Coordinate, Super, Trial

_SCALARS = (str, bytes, int, bool, float, type(None))
_LARGEST_COLLECTION = 256
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_ORDERINGS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE}


def is_data(value: Any) -> bool:
    cls = type(value)
    if cls is tuple:
        return all(map(is_data, value))
    return cls in _SCALARS or (issubclass(cls, Enum) and kind_of(cls).stock)


def attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    """Apply a built-in function to built-in data."""
    if not all(map(is_data, arguments)):
        return UNKNOWN
    try:
        return function(*arguments)
    except (ArithmeticError, LookupError, TypeError, ValueError):
        return UNKNOWN


def truth(trial: Trial, value: Any) -> bool:
    cls = type(value)
    if cls is Coordinate:
        return not compare(trial, ast.Eq, value, 0)
    if cls is tuple or is_data(value):
        return bool(value)
    if cls in (list, dict, set, frozenset):
        return bool(trial.observe(value.__len__))
    if value is UNKNOWN or hasattr(cls, "__bool__") or hasattr(cls, "__len__"):
        return trial.guess()
    return True


def arithmetic(operation: type, left: Any, right: Any) -> Any:
    if operation is ast.Add and type(right) is Coordinate:
        left, right = right, left
    if type(left) is Coordinate and type(right) is int and operation in (ast.Add, ast.Sub):
        return Coordinate(left.axis, _ARITHMETIC[operation](left.offset, right))
    if operation is ast.Add and type(left) is type(right) is tuple:
        return left + right
    return attempt(_ARITHMETIC[operation], left, right) if operation in _ARITHMETIC else UNKNOWN


def compare(trial: Trial, operation: type, left: Any, right: Any) -> Any:
    if left is UNKNOWN or right is UNKNOWN:
        return UNKNOWN
    if operation in (ast.NotEq, ast.NotIn, ast.IsNot):
        positive = {ast.NotEq: ast.Eq, ast.NotIn: ast.In, ast.IsNot: ast.Is}[operation]
        result = compare(trial, positive, left, right)
        return result if result is UNKNOWN else not result
    if operation is ast.Is:
        return left is right
    if operation is ast.In:
        return _contains(trial, right, left)
    if type(right) is Coordinate:
        left, right, operation = right, left, _MIRRORED.get(operation, operation)
    if type(left) is Coordinate:
        return _compare_coordinate(trial, operation, left, right)
    return attempt(_ORDERINGS.get(operation, operator.eq), left, right)


def _compare_coordinate(trial: Trial, operation: type, coordinate: Coordinate, other: Any) -> Any:
    if type(other) is not int:
        return UNKNOWN
    if operation is ast.Eq:
        return trial.is_below(coordinate, other + 1) and not trial.is_below(coordinate, other)
    below = trial.is_below(coordinate, other + (operation in (ast.LtE, ast.Gt)))
    return below == (operation in (ast.Lt, ast.LtE))


def _contains(trial: Trial, collection: Any, item: Any) -> Any:
    if type(collection) in (dict, set, frozenset) and is_data(item):
        return trial.observe(lambda: item in collection)
    members = elements(trial, collection)
    if members is None:
        return attempt(operator.contains, collection, item)
    results = [compare(trial, ast.Eq, item, member) for member in members]
    if any(result is True for result in results):
        return True
    return UNKNOWN if any(result is UNKNOWN for result in results) else False


def elements(trial: Trial, value: Any) -> list[Any] | None:
    """Return what iterating over a value would give, if that is known."""
    if type(value) is tuple:
        return list(value)
    if type(value) is not list or trial.observe(value.__len__) > _LARGEST_COLLECTION:
        return None
    return [item(trial, value, index) for index in range(len(value))]


def item(trial: Trial, collection: Any, index: Any) -> Any:
    if not is_data(index):
        return UNKNOWN
    cls = type(collection)
    if describe(getattr(cls, "__getitem__", None)).stock == "CommandMap":
        return trial.observe(lambda: collection[index])
    if cls is dict:
        return trial.observe(lambda: collection.get(index, UNKNOWN))
    if cls in (list, tuple) and type(index) is int:
        return trial.observe(
            lambda: collection[index] if -len(collection) <= index < len(collection) else UNKNOWN
        )
    return attempt(operator.getitem, collection, index)


def attribute(trial: Trial, owner: Any, name: str) -> Any:
    if owner is UNKNOWN or type(owner) in (Coordinate, Bound):
        return UNKNOWN
    if type(owner) is Super:
        ancestry = type(owner.instance).__mro__
        later = ancestry[ancestry.index(owner.after) + 1 :] if owner.after in ancestry else ()
        return _bind(trial, owner.instance, _class_attribute(later, name), name)
    if (id(owner), name) in trial.assigned:
        return trial.assigned[id(owner), name]
    if issubclass(type(owner), ModuleType):
        return trial.observe(lambda: fields(owner).get(name, UNKNOWN))
    if issubclass(type(owner), type):
        return trial.observe(lambda: _class_attribute(owner.__mro__, name))
    found = _class_attribute(type(owner).__mro__, name)
    if type(found) is MemberDescriptorType:
        return trial.observe(lambda: _slot(found, owner))
    if type(found) is not property:
        own = trial.observe(lambda: fields(owner).get(name, UNKNOWN))
        if own is not UNKNOWN:
            return own
    return _bind(trial, owner, found, name)


def _slot(descriptor: Any, owner: Any) -> Any:
    try:
        return descriptor.__get__(owner)
    except AttributeError:
        return UNKNOWN


def _class_attribute(ancestry: tuple[type, ...], name: str) -> Any:
    return next((vars(cls)[name] for cls in ancestry if name in vars(cls)), UNKNOWN)


def _bind(trial: Trial, instance: Any, found: Any, name: str) -> Any:
    if name == trial.name or type(found) is FunctionType or type(instance) is str:
        return Bound(instance, found)
    if type(found) is property and type(found.fget) is FunctionType:
        return trial.run(trial, found.fget, [instance], {})
    return UNKNOWN if hasattr(type(found), "__get__") else found
