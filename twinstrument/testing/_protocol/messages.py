"""What our own probe says on the control channel, as typed values."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from twinstrument.testing._tree.snapshot import Json


class Phase(Enum):
    """Where an app is in its framework's event loop."""

    OUTSIDE = "outside"  # no framework reads the terminal
    BUSY = "busy"  # it is reading or handling input
    WORKING = "working"  # asleep, while the framework has a job such as a completer to finish
    REDRAW = "redraw"  # asleep, and owing a frame
    CHORD = "chord"  # asleep, holding keys that may begin a chord
    SETTLED = "settled"  # asleep on the terminal, with nothing owed


class Hello(NamedTuple):
    pid: int
    reports: bool  # of its loop and its crashes, which an old Python cannot


class SessionOpened(NamedTuple):
    id: str  # of the channel that carries this process's trees


class Building(NamedTuple):
    active: bool


class Status(NamedTuple):
    """Why something is missing, in words for the user."""

    topic: str
    text: str


class LoopState(NamedTuple):
    phase: Phase = Phase.OUTSIDE
    revision: int = 0  # of the frame on the screen
    sync: int = -1  # the last number of ours that it had seen
    held: bool = False
    wakes: bool = False  # its loop wakes up for a message from us


class UnhandledError(NamedTuple):
    pid: int
    traceback: str
    fatal: bool


class Widths(NamedTuple):
    grapheme_clusters: bool


class ClockReply(NamedTuple):
    number: int | None
    refusal: str | None


class Delivery(NamedTuple):
    """Either whether the way of a press is seen, or a handler that the press has entered."""

    watching: bool | None = None
    path: Sequence[int | str] | None = None
    own: bool = False


class ProgressBar(NamedTuple):
    is_shown: bool


_TYPES: dict[str, type] = {
    "hello": Hello,
    "session": SessionOpened,
    "building": Building,
    "status": Status,
    "state": LoopState,
    "error": UnhandledError,
    "widths": Widths,
    "clock": ClockReply,
    "delivered": Delivery,
    "progress": ProgressBar,
}


def parse_message(fields: Json, sender: int) -> object:
    """Return the value for a decoded line. `sender` is the process that sent it."""
    kind = _TYPES[fields.pop("type")]
    if kind is LoopState:
        fields["phase"] = Phase(fields.pop("state"))
    elif kind is UnhandledError:
        fields["pid"] = sender
    return kind(**fields)
