"""An app that stays open while steps come one call at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from twinstrument.errors import UserError
from twinstrument.model.secret_names import asks_for_a_secret
from twinstrument.model.secret_search import SecretSearch, hidden
from twinstrument.testing._generate import module
from twinstrument.testing._generate.scratch import Scratch
from twinstrument.testing._generate.shell.answers import BAD_STEP, FAILED, Answer, as_json
from twinstrument.testing._generate.shell.history import PassedSteps
from twinstrument.testing._generate.shell.parsing import (
    LAST_OUTPUT,
    BadStep,
    ParsedStep,
    entered_texts,
    parse_locator,
    parse_steps,
    rejoined,
)
from twinstrument.testing._generate.shell.reporter import Reporter
from twinstrument.testing._query.source import call, literal
from twinstrument.testing._steps.driver import Runner, StepListener
from twinstrument.testing._steps.step import Step
from twinstrument.testing.launching import Command, LaunchOptions, launch_for
from twinstrument.testing.output import Output


class RunningApp(StepListener):
    """Each verb returns an answer. One that cannot begin raises UserError."""

    def __init__(self, command: Command, options: dict[str, Any]) -> None:
        """`options` are those of `launch`. A trace is written only when one is asked for."""
        runner = Runner(reports_traces=True, writes_trace_on_close=False)
        try:
            self.app = launch_for(runner, command, cast("LaunchOptions", options))
        except (ValueError, TypeError, RuntimeError, OSError) as error:
            raise UserError(str(error)) from None
        self._driver, self._history = self.app._driver, PassedSteps()
        self.reporter = Reporter(self._driver)
        self._names: dict[str, Any] = {"app": self.app}
        self._kinds: set[str] = set()  # of the driver's steps since a line began
        self._driver.listeners.append(self)

    def close(self) -> None:
        self.app._close(fails_on_crash=False, force=True)

    def before_step(self, step: Step) -> None:
        self._kinds.add(step.kind)

    def do(self, lines: Sequence[str]) -> Answer:
        """Run steps up to the first that fails, wait for rest, and say what has changed."""
        answer, outputs, values = Answer(), list[Output](), list[object]()
        lines = rejoined(lines)
        try:
            steps = parse_steps(lines, self._names)
        except BadStep as error:
            return self._refusal(error, lines)
        passed, failure, has_other_input = 0, None, False
        try:
            for step in steps:
                result = self._run(step)
                outputs += [result] * step.expression.is_command
                values += [result] * step.expression.is_read
                has_other_input |= "action" in self._kinds and not step.expression.is_command
                passed += 1
        except (AssertionError, ValueError, TypeError, OSError) as error:
            failure = error
        is_reported = isinstance(failure, AssertionError)
        self.wait(timeout=0 if is_reported else None)
        if failure is not None:
            answer.status = FAILED if is_reported else BAD_STEP
            text = str(failure) if is_reported else self._hidden(str(failure), lines)
            which = f"Step {passed + 1} of {len(steps)} failed, and ended this call.\n"
            answer.add(which * (len(steps) > 1) + text, error=text)
        answer.add("", passed=passed)
        printed = self._show_results(answer, values, outputs)
        if is_reported:
            self.reporter.skip_changes()
            return answer
        self.reporter.show_changes(answer, printed, has_other_input=has_other_input)
        self.reporter.show_state(answer)
        if not answer.parts:
            answer.add("Passed. Nothing has changed.")
        return answer

    def look(self, locator: str | None = None, *, screen: bool = False) -> Answer:
        """Wait for rest, and show all of the app or a part."""
        answer = Answer()
        try:
            part = parse_locator(locator, self._names).evaluate(self._names) if locator else None
        except (BadStep, ValueError, TypeError) as error:
            return self._refusal(error, [locator or ""])
        self.wait()
        try:
            if part is not None and (screen or part._query.reads_cells):
                text = self._driver.secrets.hidden_in(part.screen_text(force=True, timeout=0))
                answer.add(text, title="Screen", screen=text.split("\n"))
            else:
                self.reporter.show(answer, screen=screen, part=part and part._query)
        except AssertionError as error:
            answer.status = FAILED
            answer.add(str(error), error=str(error))
        self.reporter.show_state(answer)
        return answer

    def picture(self, path: Path) -> Answer:
        self.wait()
        with _as_user_error():
            self.app.screenshot(path, force=True)
        (answer := Answer()).add(f"Wrote {path}", picture=str(path.absolute()))
        return answer

    def write_trace(self, path: Path) -> None:
        tracer = self.app._tracer
        assert tracer is not None
        tracer.trace.file = path.absolute()
        tracer.write()

    def save(self, plan: Scratch, name: str, path: Path, *, overwrite: bool) -> Answer:
        """Write the steps that passed as a test. `plan` is how the app was launched."""
        state, history, notes = self._driver.state, self._history, []
        with self._driver.session.lock:
            status, has_crashed = self._driver.session.exit_status, bool(state.crashes.all())
        steps = history.statements()
        if has_crashed and not any(".to_crash(" in each for each in steps):
            notes.append("The app crashed, so this fails until it is mended.")
            steps += [f"# {notes[-1]}", "expect(app).not_to_crash()"]
        elif status is not None and not (state.is_exit_expected or has_crashed):
            steps.append(call("expect(app).to_exit", status))
        elif not history.has_assertion:
            notes.append("It asserts nothing yet; do an expect(…) step, and save again.")
        if history.has_gap:
            notes.append("A failed step had sent input, so run the test to see that it passes.")
        variables = plan.variables(str(self.app.home), known=self._driver.secrets.entries)
        function = module.Function(name, [*plan.statements(path), *steps])
        path = module.write(path, module.module_text([function], variables), overwrite=overwrite)
        notes += variables.instruction().splitlines()
        answer = Answer()
        answer.add(
            f"Wrote {path}", test=str(path.absolute()), variables=[*variables.names.values()]
        )
        answer.add("\n".join(notes), notes=notes)
        return answer

    def wait(self, *, timeout: float | None = None) -> None:
        """Wait for rest, and take a new view."""
        self.reporter.wait(timeout=timeout)
        tracker = self._driver.state.settling.observer.tracker
        if tracker.has_seen_work and not self.reporter.unfinished:
            self._history.add_wait()

    def _run(self, step: ParsedStep) -> Any:
        self._kinds, last_input = set(), self._driver.session.last_input
        try:
            result = step.expression.evaluate(self._names)
        except Exception:
            if self._driver.session.last_input is not last_input:
                self._history.add_gap()
            raise
        self._history.add(step, self._kinds - {""})
        if step.name or step.expression.is_command:
            self._names[step.name or LAST_OUTPUT] = result
        return result

    def _show_results(
        self, answer: Answer, values: list[object], outputs: list[Output]
    ) -> list[str]:
        """Add what the steps have read and printed. Return the printed texts."""
        hidden_in = self._driver.secrets.hidden_in
        with self._driver.session.lock:
            printed = [
                hidden_in(text)
                for each in outputs
                if (text := each._so_far(with_unfinished_line=True))
            ]
        facts = [as_json(each, hidden_in) for each in values]
        for each in facts:
            is_text = isinstance(each, str) and "\n" in each
            answer.add(str(each) if is_text else f"= {literal(each)}", title="=" * is_text)
        for text in printed:
            answer.add(text, title="Output")
        answer.add("", values=facts, outputs=printed)
        return printed

    def _refusal(self, error: Exception, lines: Sequence[str]) -> Answer:
        text = self._hidden(str(error), lines)
        (answer := Answer(BAD_STEP)).add(text, error=text)
        return answer

    def _hidden(self, message: str, lines: Sequence[str]) -> str:
        """Return what is said of bad steps. They may hold a password that no app has had yet."""
        with self._driver.session.lock:
            is_unseen = self._driver.state.typed_secrets.is_unseen
        screen = self.reporter.view.screen.text
        if is_unseen or any(map(asks_for_a_secret, [screen, *lines])):
            texts = [text for line in lines for text in entered_texts(line) if text not in screen]
            searches = (SecretSearch(text, screen) for text in texts)
            message = hidden(message, (run for each in searches for run in each.in_text(message)))
        return self._driver.secrets.hidden_in_source(message)


@contextmanager
def _as_user_error() -> Iterator[None]:
    try:
        yield
    except (ValueError, AssertionError) as error:
        raise UserError(str(error)) from None
