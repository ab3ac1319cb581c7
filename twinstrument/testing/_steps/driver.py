"""Run the steps of a test on one app, tell listeners of each, and raise their failures."""

from __future__ import annotations

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

from twinstrument.testing import _current
from twinstrument.testing._query import arguments
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._query.queries import Query
from twinstrument.testing._secrets.secrets import Secrets
from twinstrument.testing._session.app_state import AppState
from twinstrument.testing._session.session import Session
from twinstrument.testing._session.settling.claims import Claim
from twinstrument.testing._session.settling.costs import WaitingCosts
from twinstrument.testing._session.settling.descriptions import name_of
from twinstrument.testing._steps import report
from twinstrument.testing._steps.cell_step import CellStep
from twinstrument.testing._steps.step import Step

__tracebackhide__ = True  # pytest then shows the test's line, and none of our arguments

any_frame = threading.Condition()
"""Notified when any app commits a frame."""


class Runner(NamedTuple):
    """What the test runner decides for an app. The defaults are for use without one."""

    snapshot_folder: Path = Path()  # what the path of an outline is relative to
    updates_snapshots: bool = False  # it needs `run_folder`
    run_folder: Path | None = None  # is new for each run, and shared by all its processes
    reports_traces: bool = False  # it names the trace file in its own report
    writes_trace_on_close: bool = True  # otherwise it has the tracer write, if it wants a trace


class StepListener:
    """Hears of an app's steps, as the trace and the live view do."""

    def before_step(self, step: Step) -> None:
        """Called without the session's lock, before the step's time begins."""

    def around_step(self, step: Step) -> AbstractContextManager[object]:
        """Entered and left with the lock held. A failure passes through it."""
        return nullcontext()

    def around_poll(self, label: str) -> AbstractContextManager[object]:
        """Entered for `expect.poll`, which holds no lock, and whose function may make steps."""
        return nullcontext()


class Driver:
    """Runs steps on one app."""

    def __init__(
        self,
        name: str,
        session: Session,
        timeout: float,
        runner: Runner,
        background: Collection[str] = (),
    ) -> None:
        self.name, self.runner = name, runner
        self.session, self.secrets = session, _current.test.shared(Secrets)
        self.state = AppState(session, self.secrets, checked_timeout(timeout), background)
        self.listeners: list[StepListener] = []
        self.report_footer = ""
        self.last_failure: AssertionError | None = None
        session.on_frame.append(_announce_frame)
        _current.test.drivers.add(self)

    @property
    def timeout(self) -> float:
        """Of each step that names none, in milliseconds."""
        return self.state.timeout

    @timeout.setter
    def timeout(self, timeout: float) -> None:
        self.state.timeout = timeout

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
        force: bool = False,
        claim: Claim = Claim.READ,
    ) -> Iterator[Step]:
        """Run one step of a test, and turn its failure into a report.

        `kind` is "action", "assertion", "read", or empty for a step that the test did not write.
        A step that looks at the screen's cells gives `cells`: any other queries that it will ask.
        `force` and `claim` say on which frames an assertion or a read counts.
        """
        state, timeout = self.state, self.timeout if timeout is None else checked_timeout(timeout)
        if query is not None and (cells is not None or query.reads_cells):
            needs_tree = any(each.needs_tree for each in (query, *(cells or ())))
            step: Step = CellStep(state, timeout, needs_tree=needs_tree)
        else:
            step = Step(state, timeout)
        step.kind, step.label, step.query = kind, label, query
        step.is_forced, step.claim = arguments.flag("force", force), claim
        for listener in self.listeners:
            listener.before_step(step)
        step.restart_timer()
        with self.session.lock, ExitStack() as listening:
            for listener in self.listeners:
                listening.enter_context(listener.around_step(step))
            if self.session.closed:
                raise RuntimeError(f"{label}: the app has been closed")
            state.keeps_arrivals = True
            state.step_label = lambda: step.label
            try:
                yield step
                self.session.last_input.has_passed_assertion |= kind == "assertion"
            except (NotYet, Never) as complaint:
                self.session.last_input.is_given_up = True
                failure = report.of_step(step, label, complaint)._replace(message=message)
                self.last_failure = failure.error(self.secrets, self.report_footer)
                raise self.last_failure from None
            finally:
                state.keeps_arrivals, state.step_label = False, None
                state.arrivals.clear()
                self._note_costs(step)

    def _note_costs(self, step: Step) -> None:
        let_go = step.observer.tracker.let_go
        if not (step.waited_for or let_go):
            return
        costs = _current.test.shared(WaitingCosts)
        for name, seconds in step.waited_for.items():
            costs.seconds[f"{name} in {self.name}"] += seconds
        for work, why in let_go.values():
            costs.let_go.setdefault(f"{name_of(work.activity)} in {self.name}", why)
        let_go.clear()


def _announce_frame(_: object) -> None:
    with any_frame:
        any_frame.notify_all()


def open_drivers() -> list[Driver]:
    """Return the apps that have not been closed, oldest first. `expect.poll` names none."""
    found = [driver for driver in list(_current.test.drivers) if not driver.session.closed]
    return sorted(found, key=lambda driver: driver.session.started)


def checked_timeout(timeout: float) -> float:
    if not isinstance(timeout, int | float) or not timeout >= 0:
        raise ValueError(f"timeout is a number of milliseconds, not {timeout!r}")
    return timeout
