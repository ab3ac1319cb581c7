"""Probe IR: what a framework did in one frame, as facts without meaning.

A frame is a persistent tree. An `Object` says nothing about where it is on the screen: its
parent's `Child` entry does, in the parent's coordinates. So a probe hands over the *same* `Object`
for as long as nothing in or under it changes, even when it scrolls, and every later stage skips
what it has seen before. Never change an `Object` once it has been published.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import chain
from types import MappingProxyType
from typing import Any, Literal, NamedTuple
from unicodedata import category, east_asian_width


class Rect(NamedTuple):
    """A half-open rectangle of terminal cells."""

    row: int
    column: int
    width: int
    height: int

    def moved(self, rows: int, columns: int) -> Rect:
        return Rect(self[0] + rows, self[1] + columns, self[2], self[3])

    def cut(self, other: Rect) -> Rect:
        """Return the overlap, whose width or height is 0 when there is none."""
        row, column = max(self[0], other[0]), max(self[1], other[1])
        width = min(self[1] + self[2], other[1] + other[2]) - column
        height = min(self[0] + self[3], other[0] + other[3]) - row
        return Rect(row, column, max(width, 0), max(height, 0))


EVERYWHERE = Rect(-(1 << 28), -(1 << 28), 1 << 29, 1 << 29)


class Run(NamedTuple):
    """Text that was drawn on one row. It is never empty."""

    row: int
    column: int
    width: int
    text: str


def clipped(runs: Iterable[Run], clip: Rect) -> Iterator[Run]:
    """Yield what is left of each run inside a rectangle."""
    top, left = clip.row, clip.column
    bottom, right = top + clip.height, left + clip.width
    for run in runs:
        if not top <= run.row < bottom:
            continue
        if left <= run.column and run.column + run.width <= right:
            yield run
            continue
        kept, column = [], run.column
        for character in run.text:
            width = width_of(character)
            if left <= column and column + width <= right:
                kept.append((column, column + width, character))
            column += width
        if kept:
            text = "".join([character for _, _, character in kept])
            yield Run(run.row, kept[0][0], kept[-1][1] - kept[0][0], text)


def width_of(character: str) -> int:
    """Return the cells that one code point takes."""
    if category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if east_asian_width(character) in "WF" else 1


class Status(Enum):
    """How much is known of where a child is."""

    KNOWN = "known"
    ABSENT = "absent"  # the framework has it, and did not display it
    UNKNOWN = "unknown"  # displayed, but its place could not be established in this frame
    UNSUPPORTED = "unsupported"  # displayed, and the framework never tells where


class Slot(Enum):
    """What a child is to its parent."""

    CONTENT = "content"
    PART = "part"  # the framework made it to draw the parent: a border, a title, a filler
    ROW = "row"  # a row of a list
    TOP = "top"  # it lies on top of the parent's other children: an overlay, a pop-up


class Kind(NamedTuple):
    """An object's class."""

    name: str  # published as `frameworkType`
    ancestry: tuple[str, ...]  # keys into the role map, most specific first: "urwid.Button"
    stock: bool  # the framework's own class, not an app's or a third party's


class Scroll(NamedTuple):
    axis: Literal["vertical", "horizontal"]
    offset: int
    viewport: int
    extent: int


class Recipe(NamedTuple):
    """Keys that perform an action on the object.

    Each entry holds one or more of Termwright's key names, separated by spaces. For `setValue`
    they empty the field, and the driver then types the new value.
    """

    action: Literal["focus", "activate", "toggle", "setValue"]
    keys: tuple[str, ...]
    requires_focus: bool = True
    after_click: bool = False  # a click focuses the object, and the keys are right straight after


def focus_recipe(keys: Iterable[str]) -> Recipe:
    """The object's other recipes must then be right straight after it, with no frame between."""
    return Recipe("focus", (" ".join(keys),), requires_focus=False)


class Facts(NamedTuple):
    """What the framework's own attributes say. None means not known, never false or empty."""

    text: str | None = None  # the string that the object itself draws
    label: str | None = None  # its label, caption, prompt or title
    placeholder: str | None = None
    # What it drew for those three and for a read-only value, in its own coordinates.
    drawn: tuple[Run, ...] | None = None
    native_id: str | None = None  # chosen by the app's author, never generated
    description: str | None = None
    value: str | None = None
    masked: bool = False  # it has a value that must not leave the probe: leave `value` None
    caret: int | None = None  # an index into `value`
    suggestion: str | None = None  # what it offers to add to `value`
    focusable: bool = False
    handles_presses: bool = False  # it has mouse handling of its own, beyond routing
    disabled: bool | None = None  # True also holds for every control under it
    checked: bool | Literal["mixed"] | None = None
    selected: bool | None = None
    expanded: bool | None = None
    modal: bool | None = None
    busy: bool | None = None
    readonly: bool | None = None
    multiline: bool | None = None
    multiselectable: bool | None = None
    orientation: Literal["vertical", "horizontal"] | None = None
    level: int | None = None  # from 1
    position_in_set: int | None = None  # from 1
    set_size: int | None = None
    scroll: Scroll | None = None
    recipes: tuple[Recipe, ...] = ()
    opaque: bool = False  # it may have children that are not listed
    omits: bool = False  # it has children that it did not display, and that are not listed
    route_unknown: bool = False  # a press that its children's routes leave with it may go on
    intercepts: bool = False  # a click on a field in it may not bring the keys to that field


NO_FACTS = Facts()


class Route(NamedTuple):
    """Which presses a parent hands to a child.

    Routing has coordinates of its own, because a framework may route a press to where it did not
    paint. `areas` and the child's routing origin are both in the parent's routing coordinates.
    No cell may reach two objects that keep presses, unless one is under the other.
    """

    areas: tuple[Rect, ...]
    row: int = 0
    column: int = 0


PASS_THROUGH = Route((EVERYWHERE,))


class Child(NamedTuple):
    """One appearance of an object inside its parent, in the parent's coordinates."""

    object: Object
    row: int = 0
    column: int = 0
    clip: Rect | None = None  # also cuts everything under the child; being covered is no clip
    route: Route | None = None  # None: no press reaches it
    slot: Slot = Slot.CONTENT
    given: Facts | None = None  # what only the parent knows of it, such as `selected`
    status: Status = Status.KNOWN
    covered: tuple[Rect, ...] = ()  # what was painted over it and all in it, in its own coordinates


@dataclass(slots=True, eq=False)
class Object:
    """A widget, container or item, as it was laid out."""

    identity: int  # the same in every frame, and in both places if it is shown twice
    kind: Kind
    width: int
    height: int
    facts: Facts = NO_FACTS
    children: tuple[Child, ...] = ()  # in document order
    keeps_presses: bool = True  # a press that reaches it and none of its children ends here
    memo: Any = field(default=None, init=False, repr=False)  # the recognizers' last result
    _identities: tuple[int, ...] = field(default=(), init=False, repr=False)

    def identities(self) -> tuple[int, ...]:
        """Return the identity of this object and of everything under it."""
        if not self._identities:
            below = (child.object.identities() for child in self.children)
            self._identities = (self.identity, *chain.from_iterable(below))
        return self._identities


class HeldRow(NamedTuple):
    """What one row of a list or window holds, read without drawing it. None means not known."""

    objects: Sequence[Object] | None = None  # all that may be in it, outermost first and unplaced
    # Its texts, which may or may not touch on the screen. A field's are its label and its value.
    pieces: Sequence[str | tuple[str, str]] | None = None
    is_drawn: bool = False
    checked: Sequence[object] | None = None  # the state of each checkbox and radio button in it


MOST_HELD_ROWS = 20_000  # the app is slowed while they are read


class CursorPlace(NamedTuple):
    row: int
    column: int
    shape: Literal["block", "underline", "bar"] | None = None


# The protocol's closed set. Its roles are in `roles`.
ACTION_NAMES = frozenset({"activate", "expand", "focus", "scroll", "select", "setValue", "toggle"})


class Annotation(NamedTuple):
    """What an app's author declared for one object, with every callable evaluated."""

    key: str | None = None
    role: str | None = None
    name: str | None = None
    description: str | None = None
    test_id: str | None = None
    labelled_by: tuple[int, ...] = ()  # identities
    described_by: tuple[int, ...] = ()
    actions: tuple[str, ...] = ()
    state: str | None = None  # a JSON object, as text
    problems: tuple[str, ...] = ()  # what was wrong with the declaration


# Termwright's driver takes ids that match `[^@\s]+`, where U+FEFF is a space too.
_NOT_IN_AN_ID = re.compile("[@\\s\ufeff\ud800-\udfff]|%(?=[0-9A-F]{2})")


def id_for_key(key: str) -> str:
    """Return the id of a node that is annotated with this key. No two keys give the same."""
    return "k:" + _NOT_IN_AN_ID.sub(_percent_encoded, key)


def _percent_encoded(match: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in match[0].encode(errors="surrogatepass"))


class Frame(NamedTuple):
    """Everything on the terminal after one draw. With no roots, the framework has left it."""

    framework: str  # names the role map
    columns: int
    rows: int
    roots: tuple[Child, ...] = ()  # the top widget, then any object whose parent is not known
    # Indexes into `roots`, then into each `children`, down to the focused object.
    # Empty when that object is not in the frame, and None when it is not known.
    focus: tuple[int, ...] | None = None
    cursor: CursorPlace | None = None  # None when hidden
    origin_known: bool = True  # False: row 0 is the layout's first row, not the terminal's
    annotations: Mapping[int, Annotation] = MappingProxyType({})  # the outlet fills this
    intercepted: bool = False  # as `Facts.intercepts`, of the app's code in front of the roots
