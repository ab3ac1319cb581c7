"""What our own probe says on the control channel, as typed values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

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


class StatusMessage(NamedTuple):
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


class AppWarning(NamedTuple):
    text: str
    classes: Sequence[tuple[str, str]]  # the module and name of its category, then of each base
    file: str
    line: int
    module: str


class Widths(NamedTuple):
    grapheme_clusters: bool


class ClockReply(NamedTuple):
    number: int | None
    refusal: str | None
    is_interrupted: bool = False  # a run has stopped early, as its timers have started work


class Delivery(NamedTuple):
    """Either whether the way of a press is seen, or a handler that the press has entered."""

    watching: bool | None = None
    path: Sequence[int | str] | None = None
    own: bool = False


class Reply(NamedTuple):
    """The answer to a question. Its value is None if the probe does not know."""

    number: int
    value: Any


class ProgressBar(NamedTuple):
    is_shown: bool


class ActivityState(Enum):
    RUNNING = "running"
    SLEEPING = "sleeping"  # in any wait that has a timeout
    WAITING = "waiting"  # for something outside the app, such as a server
    PARKED = "parked"  # until someone else begins
    UNKNOWN = "unknown"  # in a call that Python cannot see into
    HIDDEN = "hidden"  # a process of which the system tells nothing


class Activity(NamedTuple):
    """What a census found one thread, task, timer, connection or process doing."""

    kind: str
    state: ActivityState
    names: Sequence[str] = ()  # of its functions, thread or program. Reports use the first
    site: str = ""  # the code that it runs. The next run of a timer has the same
    id: str = ""  # of a thread or task
    instance: str | None = None  # of a timer or a sleep, where one can be told from the next
    pid: int = 0
    native_id: int | None = None
    # Each is "file:line".
    where: str | None = None
    defined: str | None = None
    origin: str | None = None
    # In seconds.
    due: float | None = None
    period: float | None = None
    loop: str | None = None  # "for" or "while", if it sleeps inside one
    cpu: int | None = None  # of a parked thread
    call: str = ""  # in which the system sees it wait: sleep, futex, read, select, poll or epoll
    on_terminal: bool = False
    is_main: bool = False
    is_launched: bool = False  # its first name is that of the launched program itself
    is_in_loop: bool = False  # it belongs to the loop that reads the terminal
    is_turn: bool = False  # an event loop is passing through one of its turns
    is_heartbeat: bool = False  # the framework says that it never ends
    is_unmetered: bool = False  # a connection or an alarm that any input may have used unseen
    is_unsure: bool = False  # it may have been woken, and only the system can tell

    @property
    def key(self) -> str:
        """What stays the same for as long as this piece of work lasts."""
        return f"{self.pid} {self.id or self.site}"

    @property
    def run(self) -> str:
        """What tells this run of a timer, or this sleep, from the next, as far as that shows."""
        return f"{self.site} {self.instance}"

    @property
    def has_exact_period(self) -> bool:
        """Whether Python has told its sleep's length. The system may tell only what is left."""
        is_python = self.kind in ("thread", "task") and not self.is_unsure
        return is_python and self.state is ActivityState.SLEEPING and self.period is not None

    @property
    def wait(self) -> float | None:
        """For how many seconds it sleeps on: at most, where only its period is known."""
        return self.period if self.due is None else self.due


class CensusHello(NamedTuple):
    pid: int


class CensusReply(NamedTuple):
    number: int
    activities: Sequence[Activity]
    children: Mapping[str, str]  # the line that started each, by its process id
    starts: int  # how many threads and children have been started
    is_from_loop: bool = False  # the loop took it later, as it was awake when we asked
    is_childless: bool = False  # for certain
    live_children: Sequence[int] = ()  # at any time while it was taken


_TYPES: dict[str, type] = {
    "hello": Hello,
    "session": SessionOpened,
    "building": Building,
    "status": StatusMessage,
    "state": LoopState,
    "error": UnhandledError,
    "warning": AppWarning,
    "widths": Widths,
    "clock": ClockReply,
    "delivered": Delivery,
    "answer": Reply,
    "progress": ProgressBar,
    "census-hello": CensusHello,
    "census": CensusReply,
}


def parse_message(fields: Json, sender: int) -> object:
    """Return the value for a decoded line. `sender` is the process that sent it."""
    kind = _TYPES[fields.pop("type")]
    if kind is LoopState:
        fields["phase"] = Phase(fields.pop("state"))
    elif kind is UnhandledError:
        fields["pid"] = sender
    elif kind is CensusReply:
        fields["activities"] = [
            Activity(**each | {"state": ActivityState(each["state"]), "pid": sender})
            for each in fields["activities"]
        ]
    return kind(**fields)
