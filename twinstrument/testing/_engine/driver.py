"""Send input when the app can take it, and retry a check until it holds or cannot any more."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from twinstrument.diagnostics import UNINSTRUMENTED
from twinstrument.testing._engine import report
from twinstrument.testing._engine.errors import Never, NotYet
from twinstrument.testing._engine.pace import Pace
from twinstrument.testing._engine.queries import Query
from twinstrument.testing._engine.secrets import HIDDEN, Secrets
from twinstrument.testing._engine.session import Session
from twinstrument.testing._protocol.deltas import Json
from twinstrument.testing._protocol.pairing import PairedFrame
from twinstrument.testing._protocol.texts import quoted
from twinstrument.testing._protocol.tree import Tree
from twinstrument.testing.trace import Trace

__tracebackhide__ = True  # pytest then shows the test's line, and none of our arguments

T = TypeVar("T")

any_frame = threading.Condition()
"""Notified when any app commits a frame."""

_NOTHING: Json = {"nodes": [], "hitGrid": {}, "coordinateSpace": {}}
# Nothing announces that a process has gone to sleep, so that is looked at, ever less often.
_FIRST_LOOK, _LAST_LOOK = 0.0001, 0.02
_STARTING_SECONDS, _ASLEEP_AT_START = 30, 0.5
_MOST_UNSEEN_FRAMES = 256
_STILL_WORKS = "Keys and expect(app).to_contain_text() still work"


class Runner(NamedTuple):
    """What the test runner decides for an app. The defaults are for use without one."""

    snapshot_folder: Path = Path()  # what the path of an outline is relative to
    updates_snapshots: bool = False
    reports_traces: bool = False  # it names the trace file in its own report
    writes_trace_on_close: bool = True  # otherwise it calls `Driver.write_trace` if it wants one


class Task:
    """One action or assertion, and the time that it has."""

    def __init__(self, driver: Driver, timeout: float) -> None:
        self.driver, self.session, self._pace = driver, driver.session, driver.pace
        self.timeout = timeout
        self._deadline = time.monotonic() + timeout / 1000

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() >= self._deadline

    def until(self, attempt: Callable[[], T], *, at_most: float | None = None) -> T:
        """Retry whenever something arrives. Raises the last NotYet when the time is up."""
        deadline, delay = self._deadline, _FIRST_LOOK
        if at_most is not None:
            deadline = min(deadline, time.monotonic() + at_most)
        while True:
            self.session.drain()
            try:
                return attempt()
            except NotYet as not_yet:
                if (status := self.session.exit_status) is not None:
                    raise Never(f"{report.ending(status)}; {not_yet}") from None
                if (left := deadline - time.monotonic()) <= 0:
                    raise
            self.session.pause(min(delay, left))
            delay = min(delay * 1.3, _LAST_LOOK)

    def until_tree(
        self, check: Callable[[Tree], T], *, newest: bool = False, at_most: float | None = None
    ) -> T:
        """Check each frame that knows of the last input. An action wants only the `newest`."""
        unseen, complaint = self.driver.arrivals, None
        judged: Tree | None = None

        def attempt() -> T:
            nonlocal judged, complaint
            if not self._pace.caught_up() or judged is None or newest:
                unseen.clear()
            while unseen:  # what was shown only briefly counts too
                if (tree := unseen.popleft().tree).nodes and tree is not judged:
                    judged = tree
                    try:
                        return check(tree)
                    except NotYet as not_yet:
                        complaint = not_yet
            tree = self.current_tree()
            if tree is judged and complaint is not None and not newest:
                raise NotYet(str(complaint))
            judged = tree
            try:
                return check(tree)
            except NotYet as not_yet:
                complaint = not_yet
                raise

        return self.until(attempt, at_most=at_most)

    def require_caught_up(self) -> None:
        if not self._pace.caught_up():
            verb = "read" if self.session.process.has_unread_input else "finished with"
            raise NotYet(f"the app has not {verb} the last input")

    def require_settled(self) -> None:
        self.require_caught_up()
        if not self._pace.is_settled():
            raise NotYet("the app is still busy")

    def current_tree(self) -> Tree:
        session, pace = self.session, self._pace
        self.require_caught_up()
        if pace.has_tree and session.exit_status is None:
            return session.last.tree
        # An app that has left the screen may be about to crash, or to ask its next question.
        if not pace.is_at_rest():
            raise NotYet("the app shows no frame")
        if pace.has_tree and session.exit_status is None:
            return session.last.tree
        if session.exit_status:
            raise Never(report.ending(session.exit_status))
        if why := self._why_no_tree():
            raise Never(why)
        if not self.driver.has_shown_a_tree:
            raise NotYet("the app has drawn no frame with urwid or prompt_toolkit")
        return Tree(_NOTHING, session.screen().text)

    def _why_no_tree(self) -> str | None:
        session, server = self.session, self.session.server
        reasons = [server.violation] if server.violation else []
        reasons += [error["message"] for error in server.errors]
        if reasons:
            return f"the session has failed: {reasons[0]}. {_STILL_WORKS}"
        if server.connected and self.driver.has_shown_a_tree and session.process.line_buffered:
            return None
        if reasons := report.logged(session, UNINSTRUMENTED):
            return f"there is no tree: {reasons[0]}. {_STILL_WORKS}"
        if not server.connected and session.exit_status is None and self._pace.is_listening():
            if server.hello is None:
                return f"no probe has connected; run `twinstrument doctor`. {_STILL_WORKS}"
            return f"the probe has left, as it does when the app calls exec. {_STILL_WORKS}"
        return None

    def wait_until_ready(self, data: bytes = b"") -> None:
        """Wait until input would reach the app. If it never would, sending is still allowed."""
        started = time.monotonic()

        def attempt() -> None:
            if self.session.exit_status is not None:
                raise NotYet("there is nothing to send input to")
            if not self._pace.takes(data, time.monotonic() - started):
                raise NotYet

        try:
            self.until(attempt)
        except NotYet:
            return


class Driver:
    """All that one launched app has, apart from its public face."""

    def __init__(
        self,
        start: Callable[..., Session],
        timeout: float,
        trace: Trace | None,
        trace_file: Path | None,
        runner: Runner,
    ) -> None:
        self.timeout, self.runner = _checked(timeout), runner
        self.trace, self.trace_file = trace, trace_file
        self.secrets = Secrets()
        self.arrivals: deque[PairedFrame] = deque(maxlen=_MOST_UNSEEN_FRAMES)
        self.has_shown_a_tree = False
        self._watching = False
        self.session = start(on_frame=self._take, cells=trace is not None, record=False)
        self.pace = Pace(self.session)

    def wait_for_start(self) -> None:
        """Starting Python and a first build are not charged to the first assertion's timeout."""
        asleep_since: float | None = None

        def attempt() -> None:
            nonlocal asleep_since
            if self.has_shown_a_tree or self.session.exit_status is not None:
                return
            if self.pace.is_idle() and not self._is_building():
                asleep_since = asleep_since or time.monotonic()
                is_up = self.pace.is_listening() and self.session.output_length
                if is_up or time.monotonic() - asleep_since > _ASLEEP_AT_START:
                    return
            raise NotYet

        with self.session.lock:
            try:
                Task(self, _STARTING_SECONDS * 1000).until(attempt)
            except NotYet:
                return

    @contextmanager
    def task(
        self, kind: str, label: str, timeout: float | None, query: Query | None = None
    ) -> Iterator[Task]:
        """Run one step of a test, and turn its failure into a report."""
        task = Task(self, self.timeout if timeout is None else _checked(timeout))
        with self.session.lock:
            if self.session.closed:
                raise RuntimeError(f"{label}: the app has been closed")
            step = self.trace.begin(kind, label) if self.trace and kind else None
            self._watching = True
            try:
                yield task
            except (NotYet, Never) as error:
                when = f"timed out after {task.timeout:g} ms" if type(error) is NotYet else "failed"
                headline = f"{label} {when}: {error}"
                if self.trace and step:
                    self.trace.end(step, self.session.screen(), headline)
                text = report.report(self.session, headline, query)
                if self.trace_file and not self.runner.reports_traces:
                    text += f"\n\nTrace: {self.trace_file}"
                raise AssertionError(self.secrets.hidden_in(text)) from None
            else:
                if self.trace and step:
                    self.trace.end(step, self.session.screen())
            finally:
                self._watching = False
                self.arrivals.clear()

    def redact_typed_text(self, text: str, *, is_key: bool = False) -> str:
        """Return text that is about to be typed, as a report may show it."""
        focused = self.session.last.tree.focused if self.pace.has_tree else None
        if focused is not None and focused.masked:
            self.secrets.add(focused.id, text)
            return HIDDEN
        if focused is None and not (is_key and self.pace.has_tree):
            return HIDDEN  # it may be `getpass` that reads it
        return quoted(text)

    def note(self, label: str) -> None:
        """Rename the step in progress, now that it is known what may be said of it."""
        if self.trace:
            self.trace.rename(label)

    def write_trace(self) -> None:
        if self.trace and self.trace_file:
            self.trace.write(self.trace_file, self.secrets.pattern())

    def _is_building(self) -> bool:
        """Another launch's build is waited for in a sleep."""
        log = self.session.debug_log()
        return log.rfind("cache miss for ") > log.rfind("instrumented")

    def _take(self, frame: PairedFrame) -> None:
        self.has_shown_a_tree = self.has_shown_a_tree or bool(frame.snapshot["nodes"])
        if self._watching:
            self.arrivals.append(frame)
        if self.trace:
            self.trace.add(frame)
        with any_frame:
            any_frame.notify_all()


def _checked(timeout: float) -> float:
    if not isinstance(timeout, int | float) or not timeout >= 0:
        raise ValueError(f"timeout is a number of milliseconds, not {timeout!r}")
    return timeout
