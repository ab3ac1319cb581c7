"""What a test did and saw, for one self-contained HTML page."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from twinstrument.model.ir import Rect
from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._protocol.logs import LogRecord
from twinstrument.testing._protocol.pairing import PairedFrame
from twinstrument.testing._session.outputs import Command
from twinstrument.testing._terminal.screen import Screen
from twinstrument.testing._trace.comparison import Comparison
from twinstrument.testing._trace.sources import Location
from twinstrument.testing._tree.tree import Node, Tree

MOST_MOMENTS = 5000  # the newest are kept, as a failure is at the end


class Moment(NamedTuple):
    """A screen, and the frame whose tree held then."""

    number: int
    time: float
    screen: Screen
    frame: PairedFrame | None
    has_mouse: bool

    @property
    def is_frame(self) -> bool:
        """False if the screen has changed since the frame was drawn."""
        return self.frame is not None and self.frame.screen is self.screen


class FoundNodes(NamedTuple):
    """What a step's locator found."""

    ids: list[str]
    runs: list[Rect]  # of `get_by_screen_text`, which finds no nodes
    near_misses: list[str]


@dataclass(eq=False)
class TracedStep:
    kind: str  # launch, action, assertion, read, or failure: one that is no call of ours
    label: str
    stack: tuple[Location, ...]  # innermost first
    before: int  # numbers of moments
    after: int
    started: float = field(default_factory=monotonic)
    seconds: float = 0.0
    target: FoundNodes | None = None
    command: Command | None = None  # the one that it submitted
    output: str | None = None  # what that printed, or the text that an assertion judged
    whole_output: str | None = None  # if `output` is only a part
    comparison: Comparison | None = None
    tracebacks: list[str] = field(default_factory=list)  # of the app's crashes
    error: str | None = None
    exception: BaseException | None = None
    is_from_outside: bool = False  # no call on this app raised the exception
    fails_test_in: str | None = None  # setup, call or teardown; otherwise the error was caught
    failed_in: Trace | None = None  # the other app whose step this stands for


@dataclass
class Test:
    """What the traces of one test share."""

    __test__ = False  # or pytest would collect it

    name: str | None = None
    outcome: str | None = None  # pytest's word; None while it is not known
    root: Path = field(default_factory=Path.cwd)  # files are named from here
    traces: list[Trace] = field(default_factory=list)


class Trace:
    """Only keeps references, so that a test which passes pays little. Use it under the lock."""

    def __init__(self, title: str, file: Path) -> None:
        self.title, self.file = title, file
        self.started = monotonic()
        self.test = Test(traces=[self])
        self.moments: deque[Moment] = deque(maxlen=MOST_MOMENTS)
        self.steps: list[TracedStep] = []
        self.logs: list[LogRecord] = []
        self.newest = -1

    def add(self, screen: Screen, frame: PairedFrame | None, *, has_mouse: bool) -> None:
        self.newest += 1
        self.moments.append(Moment(self.newest, monotonic(), screen, frame, has_mouse))

    def moment(self, number: int) -> Moment | None:
        index = len(self.moments) - 1 - (self.newest - number)
        return self.moments[index] if index >= 0 else None


class Helpers(NamedTuple):
    """What a page needs from the layers above this one."""

    hidden_in: Callable[[str], str]
    hidden_in_report: Callable[[str], str]  # for a text that has our own words too
    hidden_in_source: Callable[[str], str]
    hidden_in_output: Callable[[str], str]  # for what the test itself has said
    without_secrets: Callable[[Screen], Screen]
    locators: Callable[[Tree], Callable[[Node], object | None]]
