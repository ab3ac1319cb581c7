"""What the steps of a test share for one app, and how a failed step becomes a report."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple
from weakref import WeakSet

from twinstrument.testing._live import live
from twinstrument.testing._protocol.pairing import PairedFrame
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._query.queries import Query
from twinstrument.testing._secrets import secrets
from twinstrument.testing._secrets.secrets import HIDDEN
from twinstrument.testing._session.crashes import Crashes
from twinstrument.testing._session.outputs import Outputs
from twinstrument.testing._session.session import Input, Session
from twinstrument.testing._session.settling import Settling
from twinstrument.testing._steps import report
from twinstrument.testing._steps.cell_step import CellStep
from twinstrument.testing._steps.step import Step
from twinstrument.testing._trace.tracing import Tracer
from twinstrument.testing._tree.texts import quoted

__tracebackhide__ = True  # pytest then shows the test's line, and none of our arguments


any_frame = threading.Condition()
"""Notified when any app commits a frame."""

_drivers: WeakSet[Driver] = WeakSet()

_STARTING_SECONDS = 30
# An app that sleeps, and reads nothing, is taken to be up: after it has printed, and otherwise.
_ASLEEP_AFTER_OUTPUT, _ASLEEP_IN_SILENCE = 0.5, 5.0
_ASLEEP_AFTER_FRAME, _AFTER_FIRST_FRAME = 0.02, 0.3
_LAST_WORK_SECONDS = 1.0
_MOST_UNSEEN_FRAMES = 256
_GUESS = (
    "A quiet period stood in for proof that the app had finished, as it could not be seen "
    "what it waits for."
)


class Runner(NamedTuple):
    """What the test runner decides for an app. The defaults are for use without one."""

    snapshot_folder: Path = Path()  # what the path of an outline is relative to
    updates_snapshots: bool = False
    reports_traces: bool = False  # it names the trace file in its own report
    writes_trace_on_close: bool = True  # otherwise it calls `Driver.write_trace` if it wants one


class Driver:
    """All that one launched app has, apart from its public face."""

    def __init__(
        self,
        name: str,
        start: Callable[..., Session],
        timeout: float,
        trace_file: Path | None,
        runner: Runner,
    ) -> None:
        self.name = name
        self.timeout, self.runner = checked_timeout(timeout), runner
        self.tracer = Tracer(self, trace_file) if trace_file else None
        self.secrets = secrets.of_this_test()
        self.arrivals: deque[PairedFrame] = deque(maxlen=_MOST_UNSEEN_FRAMES)
        self.has_shown_a_tree = False
        self.is_clock_paused = False
        self.answered_input: Input | None = None  # an assertion has passed on a change since
        self.output_confirmed = 0  # the app was seen to settle after this many bytes
        self._gave_up_on: Input | None = None
        self._watching = False
        self.last_failure: AssertionError | None = None
        self.session = start(
            on_frame=self._take, cells=bool(trace_file), record=False, echo=True, control=True
        )
        self.session.on_input = self._follow_secret_input
        self.settling, self.crashes = Settling(self.session), Crashes(self.session)
        self.outputs = Outputs(self.session, self.settling, self.secrets)
        if self.tracer:
            with self.session.lock:
                self.tracer.start()
        _drivers.add(self)

    @property
    def has_had_input(self) -> bool:
        return self.session.last_input.time > self.session.started

    def wait_for_start(self) -> None:
        """Starting Python and a first build are not charged to the first step's timeout."""
        session, step = self.session, Step(self, _STARTING_SECONDS * 1000)
        step.fails_on_crash = False
        last_seen_working, first_frame_at = time.monotonic(), 0.0

        def attempt() -> None:
            nonlocal last_seen_working, first_frame_at
            if step.is_settled():
                return
            if self.has_shown_a_tree:
                # The rest of a start, such as the terminal's answers, is waited for. A splash
                # screen is not, since a test may want to see it.
                first_frame_at = first_frame_at or time.monotonic()
                waited = time.monotonic() - first_frame_at
                if waited > _AFTER_FIRST_FRAME or (
                    waited > _ASLEEP_AFTER_FRAME and not session.process.foreground().is_running
                ):
                    return
                raise NotYet
            if session.control.is_building or session.process.foreground().is_running:
                last_seen_working = time.monotonic()
            enough = _ASLEEP_AFTER_OUTPUT if session.output_length else _ASLEEP_IN_SILENCE
            if time.monotonic() - last_seen_working < enough:
                raise NotYet

        with session.lock:
            with suppress(NotYet, Never):
                step.until(attempt)
            if missing := report.statuses(session, "missing"):
                raise FileNotFoundError(missing[0])

    def finish(self) -> None:
        """Let the app deal with its last input, and fail if it has crashed unnoticed."""
        session = self.session
        with self.step("", "The end of the test", None) as step, suppress(NotYet):
            # What a handler does is waited for. Any other work may go on for ever.
            is_in_handler = session.control.loop.state != "outside"
            has_answered = self.answered_input is session.last_input
            patience = None if is_in_handler and not has_answered else _LAST_WORK_SECONDS
            if not self.has_had_input or self._gave_up_on is session.last_input:
                patience = 0
            try:
                step.until(step.require_settled, at_most=patience)
            finally:
                self._gave_up_on = session.last_input

    @contextmanager
    def step(
        self,
        kind: str,
        label: str,
        timeout: float | None,
        query: Query | None = None,
        *,
        cells: Sequence[Query] | None = None,
        message: str | None = None,
    ) -> Iterator[Step]:
        """Run one step of a test, and turn its failure into a report.

        A step that looks at the screen's cells gives `cells`: any other queries that it will ask.
        """
        timeout = self.timeout if timeout is None else checked_timeout(timeout)
        live.user.before_step(self, kind, label)
        step = Step(self, timeout)
        if query is not None and (cells is not None or query.reads_cells):
            needs_tree = any(each.needs_tree for each in (query, *(cells or ())))
            step = CellStep(self, timeout, needs_tree=needs_tree)
        traced = self.tracer.step(kind, label, query, step) if self.tracer else nullcontext()
        with self.session.lock, traced:
            if self.session.closed:
                raise RuntimeError(f"{label}: the app has been closed")
            self._watching = True
            try:
                yield step
            except (NotYet, Never) as error:
                when = (
                    f"timed out after {step.timeout:g} ms"
                    if isinstance(error, NotYet)
                    else "failed"
                )
                headline = f"{label} {when}: {error}"
                headline += f"\n{_GUESS}" * step.relied_on_a_guess
                headline += "\nThe clock is paused." * self.is_clock_paused
                if message:
                    headline = f"{self.secrets.hidden_in(message)}\n{headline}"
                self._gave_up_on = self.session.last_input
                waited = step.wait_log.text(self.session.frame_count)
                text = report.report(
                    self.session,
                    headline,
                    query,
                    self.crashes.all(),
                    step.printed(),
                    waited,
                    self.secrets,
                )
                if self.tracer and not self.runner.reports_traces:
                    text += f"\n\nTrace: {self.tracer.trace.file}"
                self.last_failure = AssertionError(text)
                raise self.last_failure from None
            finally:
                self._watching = False
                self.arrivals.clear()

    def redact_typed_text(self, text: str, *, is_key: bool = False) -> str:
        """Return text that is about to be typed, as a report may show it."""
        focused = self.session.last.tree.focused if self.settling.has_tree else None
        if focused is not None and focused.masked:
            return HIDDEN
        if self._reads_a_line_unechoed:
            return HIDDEN
        if focused is None and not (is_key and self.settling.has_tree):
            return HIDDEN  # it may be `getpass` that reads it
        return quoted(text)

    def note(self, label: str) -> None:
        """Rename the step in progress, now that it is known what may be said of it."""
        if self.tracer and self.tracer.current:
            self.tracer.current.label = label

    def write_trace(self) -> None:
        if self.tracer:
            with self.session.lock:
                self.tracer.write()

    @property
    def _reads_a_line_unechoed(self) -> bool:
        return self.session.process.line_buffered and not self.session.process.echoes

    def _follow_secret_input(self, data: bytes) -> None:
        session, field = self.session, None
        if data.startswith(b"\x1b") and b"200~" not in data and not self.secrets:
            return  # there is nothing to edit yet, and a large tree is slow to build
        if self._reads_a_line_unechoed:
            field = "line"
        elif self.settling.has_tree and (node := session.last.tree.focused) and node.masked:
            field = f"{session.channels.owner.session_id} {node.id}"
        if field is not None:
            keys, screen = data.decode(errors="replace"), session.last_input.screen.text
            self.secrets.add_keys(session.started, field, keys, screen)

    def _take(self, frame: PairedFrame) -> None:
        self.has_shown_a_tree = self.has_shown_a_tree or bool(frame.snapshot["nodes"])
        if self._watching:
            self.arrivals.append(frame)
        if self.tracer:
            self.tracer.add(frame)
        with any_frame:
            any_frame.notify_all()


def open_drivers() -> list[Driver]:
    """Return the apps that have not been closed, oldest first. `expect.poll` names none."""
    found = [driver for driver in list(_drivers) if not driver.session.closed]
    return sorted(found, key=lambda driver: driver.session.started)


def checked_timeout(timeout: float) -> float:
    if not isinstance(timeout, int | float) or not timeout >= 0:
        raise ValueError(f"timeout is a number of milliseconds, not {timeout!r}")
    return timeout
