"""Stable identities and class ancestry for a framework's objects, keeping none of them alive."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Collection
from itertools import count

from twinstrument.ir import Kind

_serials = count(1)
_by_address: dict[int, Subject] = {}
_by_identity: weakref.WeakValueDictionary[int, Subject] = weakref.WeakValueDictionary()


class Subject:
    """Our handle on a widget. It lasts as long as the widget, or a `Pin` on it."""

    __slots__ = ("__weakref__", "cls", "identity", "widget")

    def __init__(self, widget: object, reference: Callable[[], object]) -> None:
        self.identity = new_identity()
        self.cls = type(widget)
        self.widget = reference


class Pin:
    """Keeps the identity and annotations of a widget that may die while it is still on screen."""

    __slots__ = ("identity", "widget")

    def __init__(self, widget: object) -> None:
        self.identity = identity_of(widget)
        self.widget = _by_identity[self.identity].widget


def new_identity() -> int:
    """Return an identity for something that has no object of its own, such as a list's item."""
    return next(_serials)


def identity_of(widget: object) -> int:
    """Return the widget's identity. Runs none of its code, not even `__eq__` or `__hash__`."""
    address = id(widget)
    subject = _by_address.get(address)
    if subject is None:
        forget = _by_address.pop  # bound now: module globals are cleared at interpreter exit
        try:
            reference = weakref.ref(widget, lambda _: forget(address, None))
        except TypeError:  # `__slots__` without `__weakref__`: only its address names it
            return -address
        subject = _by_address[address] = Subject(widget, reference)
        _by_identity[subject.identity] = subject
    return subject.identity


def kind_of(cls: type, stock_packages: Collection[str]) -> Kind:
    """Describe a class. Ancestors are "package.Class", since modules move between releases."""
    packages = [str(ancestor.__module__).partition(".")[0] for ancestor in cls.__mro__]
    ancestry = tuple(
        f"{package}.{ancestor.__name__}"
        for package, ancestor in zip(packages, cls.__mro__, strict=True)
    )
    return Kind(cls.__name__, ancestry, packages[0] in stock_packages)
