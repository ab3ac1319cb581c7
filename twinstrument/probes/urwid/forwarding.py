"""Find the widget and the method that a plain call names, by dictionary lookups alone."""

from __future__ import annotations

from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from twinstrument.probes.subjects import by_class
from twinstrument.probes.urwid import bytecode, methods
from twinstrument.probes.urwid.bytecode import Receiver
from twinstrument.probes.urwid.methods import Method


class Callee(NamedTuple):
    """Another widget, or with `method` a base class's code for the same one."""

    widget: Any
    method: Method | None = None


def callee(widget: Any, caller: Method, name: str, receiver: Receiver | None) -> Callee | None:
    """Return None if only running the app's code could tell."""
    if receiver is None:
        return None
    if receiver.root == "self":
        found = widget
        for attribute in receiver.names:
            found = _field(found, attribute)
        return None if found is None or found is widget else Callee(found)
    later = methods.after(type(widget), name, caller)
    if receiver.root == "super":
        return Callee(widget, later[0]) if later else None
    found = caller.function.__globals__.get(receiver.names[0])
    for attribute in receiver.names[1:]:
        found = vars(found).get(attribute) if type(found) is ModuleType else None
    if not any(found is base for base in type(widget).__mro__):
        return None
    method = methods.describe(methods.class_attribute(found, name))
    return Callee(widget, method) if method in later else None


def _field(widget: Any, name: str) -> Any:
    if "urwid.Widget" not in methods.kind_of(type(widget)).ancestry:
        return None
    declared = methods.class_attribute(type(widget), name)
    if type(declared) is property and methods.describe(declared).stock:
        name = "_wrapped_widget" if name == "_w" else f"_{name}"
    elif methods.class_attribute(type(declared), "__get__") is not None:
        return None
    return methods.fields(widget).get(name)


@by_class
def receivers(cls: type, function: FunctionType, name: str) -> frozenset[Receiver | None]:
    """Return all whose method `name` a method calls, itself or through its class's helpers."""
    found: set[Receiver | None] = set()
    reached = [function]
    for current in reached:
        found |= bytecode.receivers(current.__code__, name)
        for other in set(current.__code__.co_names) - {name}:
            helper = methods.class_attribute(cls, other)
            is_new = type(helper) is FunctionType and helper not in reached
            if is_new and methods.is_stock(helper) == methods.is_stock(function):
                reached.append(helper)
    return frozenset(found)
