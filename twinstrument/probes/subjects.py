"""Stable identities and class ancestry for a framework's objects, keeping none of them alive."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Collection
from functools import lru_cache
from itertools import count
from typing import Any, TypeVar, cast

from twinstrument.annotations import _CLASS_ATTRIBUTE
from twinstrument.channel import detaching
from twinstrument.model.ir import Annotation, Kind

_Function = TypeVar("_Function", bound=Callable[..., Any])

_serials = count(1)
_by_address: dict[int, Subject] = {}
# A framework may outlive the app's modules, and we with it. A class holds its module's variables.
detaching.at_exit(_by_address.clear)

annotated: dict[int, weakref.ref[Subject]] = {}
"""By identity, the subjects for which the app has declared something."""


class Subject:
    """Our handle on a widget. It lasts as long as the widget, or a `Pin` on it."""

    __slots__ = ("__weakref__", "cls", "constant", "identity", "pins", "widget")

    def __init__(self, cls: type, widget: Callable[[], object]) -> None:
        self.identity = new_identity()
        self.cls = cls
        self.widget = widget
        self.pins: weakref.WeakSet[Pin] | None = None
        self.constant: Annotation | None = None  # its annotation, if that cannot change

    def mark_annotated(self) -> None:
        identity, forget = self.identity, annotated.pop
        annotated[identity] = weakref.ref(self, lambda _: forget(identity, None))
        self.constant = None
        for pin in self.pins or ():
            pin.attributes = attributes_of(self.widget())


class Pin:
    """Keeps the identity and annotations of a widget that may die while it is still on screen."""

    __slots__ = ("__weakref__", "_subject", "attributes", "identity", "widget")

    def __init__(self, widget: object) -> None:
        self.identity = identity_of(widget)
        self._subject = subject = subject_of(widget)
        self.widget: Callable[[], object] = subject.widget if subject else lambda: None
        # Annotations are stored among the widget's attributes, and their callables read those.
        self.attributes = attributes_of(widget) if self.identity in annotated else None
        if subject is not None:
            if subject.pins is None:
                subject.pins = weakref.WeakSet()
            subject.pins.add(self)


def by_class(function: _Function) -> _Function:
    """Cache a function of classes. It is bounded, because an app may make classes as it runs."""
    cached = lru_cache(4096)(function)
    detaching.at_exit(cached.cache_clear)
    return cast(_Function, cached)


def new_identity() -> int:
    """Return an identity for something that has no object of its own, such as a list's item."""
    return next(_serials)


def identity_of(widget: object) -> int:
    """Return the widget's identity. Runs none of its code, not even `__eq__` or `__hash__`."""
    subject = _by_address.get(id(widget)) or subject_of(widget)
    return subject.identity if subject else -id(widget)


def subject_of(widget: object) -> Subject | None:
    """Return None for `__slots__` without `__weakref__`: only its address names such a widget."""
    address = id(widget)
    if (subject := _by_address.get(address)) is not None:
        return subject
    try:
        reference = weakref.KeyedRef(widget, _forget, address)
    except TypeError:
        return None
    subject = _by_address[address] = Subject(type(widget), reference)
    if hasattr(subject.cls, _CLASS_ATTRIBUTE):
        subject.mark_annotated()
    return subject


def _forget(reference: Any, pop: Callable[[int, None], object] = _by_address.pop) -> None:
    """`pop` is bound beforehand, as a module's globals are cleared when the interpreter exits."""
    pop(reference.key, None)


def widget_with(identity: int) -> object:
    """Return the live widget that has this identity, or None. It searches them all."""
    found = (each for each in list(_by_address.values()) if each.identity == identity)
    return next((subject.widget() for subject in found), None)


def widgets_with(identities: Collection[int]) -> list[tuple[int, object]]:
    """Return each live widget that has one of these identities, after its identity."""
    found = [each for each in list(_by_address.values()) if each.identity in identities]
    return [(each.identity, widget) for each in found if (widget := each.widget()) is not None]


def attributes_of(widget: object) -> dict[str, Any] | None:
    """Return the widget's own `__dict__`, without running its `__getattr__`."""
    try:
        attributes: dict[str, Any] = object.__getattribute__(widget, "__dict__")
    except AttributeError:
        return None
    return attributes if isinstance(attributes, dict) else None


def kind_of(cls: type, stock_packages: Collection[str]) -> Kind:
    """Describe a class. Ancestors are "package.Class", since modules move between releases."""
    packages = [str(ancestor.__module__).partition(".")[0] for ancestor in cls.__mro__]
    ancestry = tuple(
        f"{package}.{ancestor.__name__}"
        for package, ancestor in zip(packages, cls.__mro__, strict=True)
    )
    return Kind(cls.__name__, ancestry, packages[0] in stock_packages)
