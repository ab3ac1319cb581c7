"""Record an app's steps in its trace, each with the screens and trees that belong to it."""

from __future__ import annotations

import re
import sys
import traceback
from bisect import insort
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from twinstrument.testing._cells.screen_file import ScreenFile
from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._protocol.pairing import PairedFrame
from twinstrument.testing._query.cells import ScreenTree, TextRun
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._query.generating import LocatorGenerator
from twinstrument.testing._query.queries import Query
from twinstrument.testing._session.crashes import printed_traceback
from twinstrument.testing._session.ownership import require_own_screen
from twinstrument.testing._session.transport import LastInput
from twinstrument.testing._steps.driver import Driver, StepListener
from twinstrument.testing._steps.failure import failure_of
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.screen import Screen
from twinstrument.testing._trace import FoundNodes, Helpers, Trace, TracedStep, sources
from twinstrument.testing._trace.comparison import Comparison
from twinstrument.testing._tree.snapshot import NO_NODES
from twinstrument.testing._tree.tree import Tree

__tracebackhide__ = True

_MOST_LOGS = 2000
_LONGEST_ERROR, _MOST_OUTPUT = 200_000, 5_000_000  # in characters; the second is for all steps
_GRAPHEME_CLUSTERS = 2027
# The lines of a screen's diff that the page shows as screens, and those that say nothing else.
_SHOWN_AS_SCREENS = re.compile(r"\n(?:--- |\+\+\+ |@@ |[-+]\|| ).*")


class Tracer(StepListener):
    """Listens to one app's steps and frames. Make it before the session is started."""

    def __init__(self, driver: Driver, file: Path) -> None:
        self._state, self._session, self._secrets = driver.state, driver.session, driver.secrets
        self.trace = Trace(driver.name, file)
        self.is_written = False  # and nothing has changed since
        self._current: tuple[TracedStep, LastInput] | None = None  # with the last input before it
        self._awaiting_effect: TracedStep | None = None  # an action that the app may still be at
        self._captured: object = None
        self._crashes_shown = self._secrets_known = 0
        self._is_polling = False
        self._noticed: TracedStep | None = None  # for an exception that may yet end the test
        self._session.reads_cells = True
        self._session.on_frame.append(self._on_frame)
        self._state.on_settled.append(self._on_settled)
        if not driver.runner.reports_traces:
            driver.report_footer = f"Trace: {file}"
        self._awaiting_effect = self._new("launch", f"launch {driver.name}", self._capture())
        self.trace.steps.append(self._awaiting_effect)

    @property
    def is_up_to_date(self) -> bool:
        """Another app of the test may have been given a secret that this one showed."""
        return self.is_written and self._secrets_known == self._secrets.additions

    def restart(self, file: Path) -> None:
        """Begin a new trace with what the app shows now, as for the next test that shares it."""
        with self._session.lock:
            self.trace, self.is_written = Trace(self.trace.title, file), False
            self._awaiting_effect = self._captured = self._noticed = None
            if frame := self._frame_on_screen():
                self._on_frame(frame)
            now, label = self._capture(), f"{self.trace.title} is running already"
            self.trace.steps.append(TracedStep("launch", label, (), now, now))

    def _on_frame(self, frame: PairedFrame) -> None:
        self.trace.add(frame.screen, frame, has_mouse=self._session.emulator.mouse.is_on)

    def _on_settled(self) -> None:
        """What is shown now is the effect of the last action, and what the next is aimed at."""
        step, last_input = self._current or (None, None)
        if last_input is self._session.last_input or step is None:
            self._end_action(self._capture())
            if step is not None and step.kind == "action":
                step.before = self.trace.newest

    @contextmanager
    def around_step(self, running: Step) -> Iterator[None]:
        """Record a step. One without a kind is listed only if it fails."""
        if (error := sys.exception()) is not None:  # as in `finally`, or at the end of `with`
            self.notice(error)
        step = self._new(running.kind or "failure", running.label, self._capture())
        outer, self._current = self._current, (step, self._session.last_input)
        try:
            yield
        except BaseException as error:
            self._fail(step, error, running.compared)
            raise
        finally:
            has_sent = self._current[1] is not self._session.last_input
            self._current = outer
            step.label, step.command = running.label, running.command
            if running.kind or step.error:
                self._end(step, running, has_sent=has_sent)

    @contextmanager
    def around_poll(self, label: str) -> Iterator[None]:
        """Record `expect.poll`, which holds no lock, and whose function may make steps."""
        session = self._session
        with session.lock:
            step, self._is_polling = self._new("assertion", label, self._capture()), True
        try:
            yield
        except BaseException as error:
            self._fail(step, error)
            raise
        finally:
            with session.lock:
                self._is_polling, steps = False, self.trace.steps
                if step.exception is not None and steps[-1].exception is step.exception:
                    steps.pop()  # the poll's own look for a crash
                self._end(step, None)

    def step_of(self, error: BaseException) -> TracedStep | None:
        return next((step for step in self.trace.steps[::-1] if step.exception is error), None)

    def notice(self, error: BaseException) -> TracedStep:
        """Keep the time at which an exception is first seen, and what the app shows then."""
        if self._noticed is None or self._noticed.exception is not error:
            now = self._capture()
            self._noticed = TracedStep("failure", type(error).__name__, (), now, now)
            self._noticed.exception, self._noticed.is_from_outside = error, True
        return self._noticed

    def add_failure(self, error: BaseException) -> TracedStep:
        """Record an exception that no step raised, at the place where it was first seen."""
        step = self.notice(error)
        step.stack, step.tracebacks = sources.stack_of(error), self._tracebacks()
        self._crashes_shown, self.is_written = len(step.tracebacks), False
        self._fail(step, error)
        insort(self.trace.steps, step, key=lambda each: each.started + each.seconds)
        return step

    def close(self) -> None:
        """Take the last look at the app. An exception that is on its way out is what ended it."""
        with self._session.lock:
            self._end_action(self._capture())
            if isinstance(error := sys.exception(), Exception):
                step = self.step_of(error) or self.add_failure(error)
                step.fails_test_in = step.fails_test_in or "call"
            if tracebacks := self._new_tracebacks():
                self.trace.steps[-1].tracebacks += tracebacks

    def write(self) -> None:
        with self._session.lock:
            self._write()

    def _write(self) -> None:
        from twinstrument.testing._trace.page import page_of

        secrets, file = self._secrets, self.trace.file
        hidden_in, self._secrets_known = cache(secrets.hidden_in), secrets.additions

        def masked(screen: Screen) -> Screen:
            return screen._replace(cells=secrets.hidden_on(screen.cells))

        def is_secret(text: str) -> bool:
            return hidden_in(text) != text

        helpers = Helpers(
            hidden_in,
            cache(secrets.hidden_in_report),
            secrets.hidden_in_source,
            secrets.hidden_in_output,
            masked if secrets else lambda screen: screen,
            lambda tree: LocatorGenerator(tree, is_secret).locator,
        )
        for step in self.trace.steps:
            if step.command is not None:
                self._keep_output(step, step.command.capture.text())
        self.trace.logs = self._session.channels.logs.records(hidden_in, _MOST_LOGS)
        page = page_of(self.trace, helpers)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(page, encoding="utf-8")
        self.is_written = True

    def _new(self, kind: str, label: str, now: int) -> TracedStep:
        return TracedStep(kind, label, sources.current_stack(), now, now)

    def _fail(
        self,
        step: TracedStep,
        error: BaseException,
        compared: tuple[ScreenFile, ScreenFile] | None = None,
    ) -> None:
        if failure := failure_of(error):
            if compared and "the screen differs\n" in failure.headline:
                clusters = self._session.emulator.mode(_GRAPHEME_CLUSTERS)
                step.comparison = Comparison(*compared, clusters)
                failure = failure._replace(headline=_SHOWN_AS_SCREENS.sub("", failure.headline))
            text = failure.without_state().text(self._secrets)
        else:
            text = "".join(traceback.format_exception_only(error)).strip()
        step.exception = error
        half = _LONGEST_ERROR // 2  # the reason follows the expected text, however long that is
        step.error = text if len(text) <= _LONGEST_ERROR else f"{text[:half]}…{text[-half:]}"

    def _keep_output(self, step: TracedStep, text: str) -> None:
        """Keep an excerpt, and the whole text too for as many of the newest steps as fit."""
        step.output = self._state.outputs.excerpt(text)
        if len(text) > _MOST_OUTPUT or step.output == text:
            return
        step.whole_output, kept = text, {text}
        for each in reversed(self.trace.steps):
            if each.whole_output is not None:
                kept.add(each.whole_output)
                if sum(map(len, kept)) > _MOST_OUTPUT:
                    each.whole_output = None

    def _end(self, step: TracedStep, running: Step | None, *, has_sent: bool = False) -> None:
        steps = self.trace.steps
        step.seconds, step.after = monotonic() - step.started, self._capture()
        if step.kind == "action":
            if has_sent:
                self._end_action(step.before)
            if not step.error:
                self._awaiting_effect = step
        if running is not None:
            step.label += " (settled by a quiet period)" * running.relied_on_a_guess
            if running.judged_frame is not None and not step.error and step.kind != "action":
                step.after = self._number_of(running.judged_frame, step.after)
            if running.judged_output is not None:
                self._keep_output(step, running.judged_output())
        if running and (query := running.query) and query.selectors:
            is_aimed = step.kind == "action" and (has_sent or not step.error)
            step.target = self._target(query, step.before if is_aimed else step.after, step)
        step.tracebacks = self._new_tracebacks()
        if step.error:
            step.tracebacks = self._tracebacks()
        if step.kind == "read" and (self._is_polling or not step.error):
            self._forget_repeats_of(step)
        steps.append(step)
        self.is_written = False

    def _forget_repeats_of(self, read: TracedStep) -> None:
        """A loop that reads until something holds is listed by its last round."""
        steps = self.trace.steps
        for index in range(len(steps) - 1, -1, -1):
            if (each := steps[index]).kind != "read" or (each.error and not self._is_polling):
                return
            if (each.label, each.stack) == (read.label, read.stack):
                read.tracebacks = list(dict.fromkeys(steps.pop(index).tracebacks + read.tracebacks))
                return

    def _end_action(self, number: int) -> None:
        if (action := self._awaiting_effect) is not None:
            action.after, self._awaiting_effect = max(action.after, number), None

    def _number_of(self, frame: PairedFrame, otherwise: int) -> int:
        moments = (each for each in reversed(self.trace.moments) if each.frame is frame)
        return next((each.number for each in moments if each.is_frame), otherwise)

    def _target(self, query: Query, number: int, step: TracedStep) -> FoundNodes | None:
        if (moment := self.trace.moment(number)) is None:
            return None
        tree = replace(moment.frame).tree if moment.frame else Tree(NO_NODES)
        if query.reads_cells:
            tree = ScreenTree(tree, moment.screen, None)
        try:
            found = query.find(tree).nodes
            near = query.near_misses(tree) if step.error and not found else []
        except (NotYet, Never):  # it is not known where its scope is
            return None
        return FoundNodes(
            [node.id for node in found if not isinstance(node, TextRun)],
            [rect for node in found if isinstance(node, TextRun) and (rect := node.visible_rect)],
            [node.id for node in near],
        )

    def _tracebacks(self) -> list[str]:
        session, crashes = self._session, self._state.crashes.all()
        texts = [crash.traceback for crash in crashes]
        if not texts and session.exit_status:
            texts = [printed_traceback(session)]
        return list(dict.fromkeys(filter(None, texts)))

    def _new_tracebacks(self) -> list[str]:
        texts = self._tracebacks()
        new, self._crashes_shown = texts[self._crashes_shown :], len(texts)
        return new

    def _capture(self) -> int:
        """Return the number of a moment that shows the screen and the tree as they are now."""
        session, trace = self._session, self.trace
        if session.closed:
            return trace.newest
        frame = self._frame_on_screen()
        state = (session.output_length, session.last_input.time, frame is None, trace.newest)
        if state != self._captured:
            screen, has_mouse = session.screen(), session.emulator.mouse.is_on
            last = trace.moments[-1] if trace.moments else None
            if not (
                last
                and _looks(last.screen) == _looks(screen)
                and last.has_mouse == has_mouse
                and (last.frame is frame or not (frame or (last.frame and last.frame.tree.nodes)))
            ):
                trace.add(screen, frame, has_mouse=has_mouse)
            self._captured = (*state[:-1], trace.newest)
        return trace.newest

    def _frame_on_screen(self) -> PairedFrame | None:
        session = self._session
        if not self._session.has_tree or session.exit_status is not None:
            return None
        try:
            require_own_screen(session)
        except NotYet:
            return None
        return session.last


def _looks(screen: Screen) -> object:
    return screen.cells, screen.cursor_visible and screen.cursor
