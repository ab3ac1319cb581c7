"""Find out which code a widget's method resolves to, without running any of the widget's own."""

from __future__ import annotations

from collections.abc import Iterator
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from twinstrument.model.ir import Kind
from twinstrument.probes import subjects
from twinstrument.probes.subjects import by_class

DELEGATE = "DelegateToWidgetMixin"


class Method(NamedTuple):
    """One implementation of `render`, `keypress` or `mouse_event`."""

    function: Any  # a plain function. None: missing, or a callable that we cannot look into
    stock: str | None  # the urwid class that defines it; None for anybody else's code


_UNREADABLE = Method(None, None)


def is_stock(function: FunctionType) -> bool:
    # Not `__module__`, which `functools.wraps` copies onto an app's replacement.
    return str(function.__globals__.get("__name__")).partition(".")[0] == "urwid"


@by_class
def _describe(function: FunctionType) -> Method:
    while is_stock(function) and isinstance(getattr(function, "__wrapped__", None), FunctionType):
        function = function.__wrapped__  # type: ignore[attr-defined]
    if not is_stock(function) or hasattr(function, "__wrapped__"):
        return Method(function, None)
    return Method(function, function.__qualname__.rpartition(".")[0].rpartition(".")[2])


def describe(attribute: object) -> Method:
    """Describe a class attribute, looking through the wrappers that urwid's metaclass adds."""
    if type(attribute) is property:  # `isinstance` would ask a proxy for its `__class__`
        method = describe(attribute.fget)
        return method if method.stock else _UNREADABLE
    return _describe(attribute) if type(attribute) is FunctionType else _UNREADABLE


def resolve(widget: Any, name: str) -> Method:
    own = fields(widget).get(name)
    if own is None:
        return describe(class_attribute(type(widget), name))
    is_bound = type(own) is MethodType and own.__self__ is widget
    return describe(own.__func__) if is_bound else _UNREADABLE


def class_attribute(cls: type, name: str) -> Any:
    """Return what a class has under a name, or None, without running a descriptor."""
    for base in cls.__mro__:
        if name in (attributes := base.__dict__):
            return attributes[name]
    return None


def fields(widget: Any) -> dict[str, Any]:
    """Return the instance's own attributes, bypassing any `__getattr__` and properties."""
    try:
        return object.__getattribute__(widget, "__dict__")  # type: ignore[no-any-return]
    except AttributeError:
        return {}


def implementations(cls: type, name: str) -> Iterator[Method]:
    """Yield each implementation along the ancestry, most specific first."""
    return (describe(vars(base)[name]) for base in cls.__mro__ if name in vars(base))


@by_class
def after(cls: type, name: str, method: Method) -> list[Method]:
    """Return the implementations that come after one along the ancestry."""
    found = list(dict.fromkeys(implementations(cls, name)))
    return found[found.index(method) + 1 :] if method in found else found


@by_class
def inherited(cls: type, name: str) -> Method:
    """Return the nearest implementation that is urwid's own."""
    return next((method for method in implementations(cls, name) if method.stock), _UNREADABLE)


@by_class
def delegation(cls: type) -> Method:
    """Return the `render` that a class has from `delegate_to_widget_mixin`."""
    renders = implementations(cls, "render")
    return next(method for method in renders if method.stock == DELEGATE)


def delegate(method: Method, widget: Any) -> Any:
    """Return the widget to which a method of `delegate_to_widget_mixin` hands its calls."""
    assert method.function is not None and method.function.__closure__ is not None
    index = method.function.__code__.co_freevars.index("get_delegate")
    return method.function.__closure__[index].cell_contents(widget)


def finalizes(widget: Any) -> bool:
    """Tell whether urwid's metaclass has wrapped the widget's `render`, which labels its canvas."""
    render = fields(widget).get("render") or getattr(type(widget), "render", None)
    return hasattr(render, "original_fn")


def is_selectable(widget: Any) -> bool:
    selectable = getattr(widget, "selectable", None)
    return selectable is not None and bool(selectable())


@by_class
def kind_of(cls: type) -> Kind:
    return subjects.kind_of(cls, ("urwid",))
