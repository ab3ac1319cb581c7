"""What the probe remembers of the framework's objects from one frame to the next."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

from twinstrument.channel import detaching
from twinstrument.model.ir import Child, Facts, Kind, Object
from twinstrument.probes.subjects import Pin, by_class, identity_of, kind_of

if TYPE_CHECKING:
    from twinstrument.probes.prompt_toolkit.listings import Lister

_STOCK_PACKAGES = frozenset({"prompt_toolkit", "questionary", "InquirerPy"})


@by_class
def kind_for(cls: type) -> Kind:
    return kind_of(cls, _STOCK_PACKAGES)


def shape(name: str) -> Kind:
    """Describe something that the framework draws but has no class for, such as a list's row."""
    return Kind(name, (f"shape.{name}",), stock=True)


class Reusable:
    """Hands out last frame's `Object` again for as long as it would be the same."""

    __slots__ = ("last",)

    def __init__(self) -> None:
        self.last: Object | None = None

    def object(
        self,
        identity: int,
        kind: Kind,
        width: int,
        height: int,
        facts: Facts,
        children: tuple[Child, ...] = (),
        keeps_presses: bool = True,
    ) -> Object:
        last = self.last
        if (
            last is None
            or last.children != children
            or (last.facts is not facts and last.facts != facts)
            or last.width != width
            or last.height != height
            or last.identity != identity
            or last.keeps_presses != keeps_presses
            or (last.kind is not kind and last.kind != kind)
        ):
            last = self.last = Object(identity, kind, width, height, facts, children, keeps_presses)
        return last


class Layer(Reusable):
    """A widget that a container stands for. Nothing need keep the widget itself alive."""

    __slots__ = ("built_in", "cls", "pin")

    def __init__(self, widget: object, *, built_in: bool) -> None:
        super().__init__()
        self.cls: type = type(widget)
        self.pin = Pin(widget)
        self.built_in = built_in  # a stock constructor made the container for this widget


class Notes(Reusable):
    """Notes on one object. They must not refer to it, even indirectly, or it would never die."""

    __slots__ = (
        "_guard",
        "caption",
        "identity",
        "is_caption",
        "is_part",
        "is_placed",
        "is_stand_in",
        "items",
        "kind",
        "layers",
        "lister",
        "placed",
        "prompt",
    )

    def __init__(self, subject: object, forget: Callable[[object], object]) -> None:
        super().__init__()
        self._guard = weakref.ref(subject, forget)
        self.identity = identity_of(subject)
        self.kind = kind_for(type(subject))
        # Of a container:
        self.layers: list[Layer] = []  # innermost first
        self.is_part = False  # a stock widget made it to draw itself
        self.caption: Notes | None = None  # the window whose text names it
        self.placed: tuple[object, Child] | None = None  # last frame's, and what it was made of
        # Of a window:
        self.is_caption = False
        self.lister: Lister | None = None  # tells the items in it
        self.items: dict[Hashable, Reusable] = {}
        self.prompt: str | None = None  # outlasts the scrolling away of the first line
        # Of a widget:
        self.is_placed = False  # its constructor has said which container stands for it
        # Of a buffer:
        self.is_stand_in = False  # it only holds the focus for a list, and is never edited


_by_address: dict[int, Notes] = {}
detaching.at_exit(_by_address.clear)  # they hold the app's classes
existing_notes = _by_address.get
"""Look notes up by `id`, without making any."""


def notes_of(subject: object) -> Notes:
    address = id(subject)
    notes = _by_address.get(address)
    if notes is None:
        forget = _by_address.pop  # bound now: module globals are cleared at interpreter exit
        notes = _by_address[address] = Notes(subject, lambda _: forget(address, None))
    return notes
