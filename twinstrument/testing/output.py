"""Text that an app printed, as a test sees it."""

from __future__ import annotations

from collections.abc import Callable

from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._session import exits
from twinstrument.testing._session.outputs import Command
from twinstrument.testing._steps.driver import Driver
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.transcript import LIMIT_BYTES

__tracebackhide__ = True

_REST_PER_SEARCH = 4  # searching a flood anew after each read would take quadratic time


class Output:
    """What one command printed, from `submit` or `answer`; or all of it, from `app.transcript`.

    It is text as the terminal rendered it: wraps joined, with no escapes and no trailing blanks.
    """

    def __init__(self, driver: Driver, command: Command | None = None) -> None:
        self._driver, self._command = driver, command

    def __repr__(self) -> str:
        return self._command.label if self._command else "app.transcript"

    def text(self, *, timeout: float | None = None) -> str:
        """Return the whole text, once the app waits for input again or has exited."""
        with self._driver.step("read", f"{self!r}.text()", timeout) as step:
            return self._whole(step)

    def _whole(self, step: Step) -> str:
        self._describe(step)
        step.until(lambda: self._require_end(step))
        self._require_complete()
        return self._so_far()

    def _search(self, step: Step, is_in: Callable[[str], bool]) -> None:
        """Wait until some text has been printed."""
        self._describe(step)
        searched, resting_until = None, 0.0

        def attempt() -> None:
            nonlocal searched, resting_until
            try:
                self._require_end(step)
                waiting = None
            except NotYet as not_yet:
                waiting = not_yet
            state, started = (step.session.output_length, waiting is None), monotonic()
            if state != searched and (waiting is None or started >= resting_until):
                if is_in(self._so_far()):
                    if self._command and self._command.last_key is step.session.last_input:
                        self._command.last_key.is_answered = True
                    return
                searched, now = state, monotonic()
                resting_until = now + (now - started) * _REST_PER_SEARCH
            if waiting is not None:
                raise NotYet(f"it has not been printed, and {waiting}")
            self._require_complete()
            if self._command is None:
                raise NotYet("it has not been printed")
            raise Never("the output has ended without it")

        step.until(attempt)

    def _require_absent(self, step: Step, is_in: Callable[[str], bool]) -> None:
        self._describe(step)
        step.until(lambda: self._require_end(step))
        if is_in(self._so_far()):
            raise Never("it was printed")
        self._require_complete()
        if self._command and is_in(doubt := self._command.capture.before_prompt) and doubt:
            raise Never("it is on the next prompt's line, and may be output with no line break")
        if self._driver.state.crashes.ended_the_app():
            raise Never(exits.ending(step.session.exit_status or 0))

    def _so_far(self) -> str:
        if self._command is not None:
            return self._command.capture.text()
        return self._driver.session.emulator.transcript.read().rstrip()

    def _require_end(self, step: Step) -> None:
        command, outputs = self._command, self._driver.state.outputs
        if command is None or not command.capture.has_ended:
            step.require_rest()
        if command is not None and command.capture.has_ended:
            step.relied_on_a_guess |= command.ended_by_guess
        elif step.session.exit_status is None and outputs.shows_progress_bar():
            raise NotYet("the app still shows a progress bar")
        elif command is not None:
            raise NotYet("a pager, an editor or a full-screen app is open; leave it first")

    def _require_complete(self) -> None:
        if self._command is not None:
            is_complete = self._command.capture.is_complete
        else:
            is_complete = self._driver.session.emulator.transcript.is_complete_from(None)
        if not is_complete:
            raise Never(
                f"that is not known, as some text is past the limit of {LIMIT_BYTES >> 20} MiB"
            )

    def _describe(self, step: Step) -> None:
        """Have a failure's report show this text."""
        outputs = self._driver.state.outputs
        if self._command is not None:
            step.printed = lambda: outputs.section(self._command)
        else:
            step.printed = lambda: {"Transcript": outputs.excerpt(self._so_far())}
