"""The traces of one test's apps, and what its runner found."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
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
    def wanted_files(self) -> list[Path]:
        """The pages that will be written, as far as is known by now."""
        return [tracer.trace.file for driver, tracer in self._apps if self._is_wanted(driver)]

    @property
    def has_failed(self) -> bool:
        return self._test.outcome == "failed"

    def add(self, driver: Driver, tracer: Tracer) -> None:
        tracer.trace.test = self._test
        self._test.traces.append(tracer.trace)
        self._apps.append((driver, tracer))

    def notice(self, error: BaseException) -> None:
        """Note when an exception left the test, and what each app showed then."""
        for driver, tracer in self._apps:
            with driver.session.lock:
                tracer.notice(error)

    def conclude(self, phase: str, outcome: str, errors: Iterable[BaseException]) -> None:
        """Take the runner's word on a phase: only it knows which exceptions were caught."""
        if not self.has_failed:
            self._test.outcome = outcome
        for each in _leaves(errors):
            self._failures[each] = phase
        for driver, tracer in self._apps:
            with driver.session.lock:
                self._mark(tracer)

    def write(self) -> None:
        """Write each page that is wanted, and is missing or out of date. This ends the traces."""
        for driver, tracer in self._apps:
            if self._is_wanted(driver) and not tracer.is_up_to_date:
                tracer.write()
        for trace in self._test.traces:  # pytest keeps each test, and so its apps, until it exits
            trace.moments.clear()
            trace.steps.clear()

    def _is_wanted(self, driver: Driver) -> bool:
        return self.has_failed or driver.runner.writes_trace_on_close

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


def _leaves(errors: Iterable[BaseException]) -> Iterator[BaseException]:
    for error in errors:
        yield from _leaves(error.exceptions) if isinstance(error, BaseExceptionGroup) else [error]
