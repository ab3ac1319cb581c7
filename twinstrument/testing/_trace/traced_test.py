"""The traces of one test's apps, and what its runner found."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from twinstrument.testing._steps.driver import Driver
from twinstrument.testing._trace import Test
from twinstrument.testing._trace.tracing import Tracer


class TracedTest:
    def __init__(self, name: str, root: Path) -> None:
        self._test = Test(name, root=root)
        self._apps: list[tuple[Driver, Tracer]] = []
        self._failures: dict[BaseException, str] = {}

    @property
    def files(self) -> list[Path]:
        return [trace.file for trace in self._test.traces]

    @property
    def has_failed(self) -> bool:
        return self._test.outcome == "failed"

    def add(self, driver: Driver, tracer: Tracer) -> None:
        tracer.trace.test = self._test
        self._test.traces.append(tracer.trace)
        self._apps.append((driver, tracer))

    def conclude(self, phase: str, outcome: str, error: BaseException | None) -> None:
        """Take the runner's word on a phase: only it knows which exceptions were caught."""
        if not self.has_failed:
            self._test.outcome = outcome
        for each in _leaves(error):
            self._failures[each] = phase
        for driver, tracer in self._apps:
            with driver.session.lock:
                self._mark(tracer)

    def write(self) -> None:
        """Write each page that is wanted, and is missing or out of date. This ends the traces."""
        for driver, tracer in self._apps:
            if (
                self.has_failed or driver.runner.writes_trace_on_close
            ) and not tracer.is_up_to_date:
                tracer.write()
        for trace in self._test.traces:  # pytest keeps each test, and so its apps, until it exits
            trace.moments.clear()
            trace.steps.clear()

    def _mark(self, tracer: Tracer) -> None:
        for step in tracer.trace.steps:
            step.fails_test_in = None
        for error, phase in self._failures.items():
            step = tracer.step_of(error) or tracer.add_failure(error)
            step.fails_test_in = phase
            for _, other in self._apps:
                raised = other.step_of(error)
                if step.is_from_outside and raised is not None and not raised.is_from_outside:
                    step.label, step.error, step.failed_in = raised.label, raised.error, other.trace
        tracer.is_written = False


def _leaves(error: BaseException | None) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for each in error.exceptions:
            yield from _leaves(each)
    elif error is not None:
        yield error
