"""Pass the user's input to the app, and note how the app stood around each."""

from __future__ import annotations

from contextlib import suppress

from twinstrument.testing._actions import prompts
from twinstrument.testing._generate.recording.inputs import Assertion, Input, State
from twinstrument.testing._live.relay import Relay, Resize
from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._session.outputs import Command
from twinstrument.testing._steps.driver import Driver
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.capture import Capture
from twinstrument.testing._terminal.events import InputEvent, Key, MouseReport
from twinstrument.testing._terminal.keys import ESCAPE

_PATIENCE_SECONDS = 3  # for so long, input is held back from a busy app
_SIGNAL_PATIENCE_SECONDS = 0.2
_SIGNAL_KEYS = (Key(b"\x03"), Key(b"\x1a"), Key(b"\x1c"))
_FOCUS_REPORTS = (Key(b"\x1b[I"), Key(b"\x1b[O"))


class Recorder:
    """Any thread may call `look` and read `inputs`."""

    def __init__(self, driver: Driver) -> None:
        self._driver, self._session = driver, driver.session
        self.inputs: list[Input] = []
        self.longest_wait = 0.0  # seconds for which the app was busy with one input
        self._open_outputs: list[Input] = []
        self._busy_since: float | None = None

    def send(self, relay: Relay, event: InputEvent | Resize) -> None:
        is_hover = isinstance(event, MouseReport) and event.button is None
        if is_hover or event in _FOCUS_REPORTS:
            if not self._session.process.is_stopped:
                relay.send(event)
            return
        with self._session.lock:
            patience = _SIGNAL_PATIENCE_SECONDS if event in _SIGNAL_KEYS else _PATIENCE_SECONDS
            new = Input(event, self.state(patience))
            if self._session.exit_status is not None:
                return
            if self._continues_escape(event):
                assert isinstance(event, Key)
                new = Input(Key(ESCAPE + event.data), self.inputs.pop().before)
            if new.before.is_at_prompt and isinstance(event, Key):
                new.capture = self._capture(new)
            self.inputs.append(new)
            self._busy_since = self._busy_since or monotonic()
            relay.send(event)
            if new.capture is not None:
                self._driver.state.outputs.add(
                    Command("", new.capture, self._session.last_input, False)
                )
                self._open_outputs.append(new)

    def add(self, assertion: Assertion, state: State) -> None:
        with self._session.lock:
            self.inputs.append(Input(assertion, state, state))

    def look(self) -> None:
        """Note the effect of the last input as soon as it is there, and not only at the next."""
        with self._session.lock:
            if self._busy_since is not None or self._open_outputs:
                self.state(0)

    def state(self, patience: float = _PATIENCE_SECONDS) -> State:
        """Wait for the app to settle, but not again for each key that is typed ahead."""
        with self._session.lock:
            busy_for = monotonic() - self._busy_since if self._busy_since else 0
            step = Step(self._driver.state, max(patience - busy_for, 0) * 1000)
            step.fails_on_crash = False
            try:
                step.until(lambda: step.require_ready(in_chord=True))
            except (NotYet, Never):
                is_unechoed = self._session.process.line_buffered and not self._echoes()
                return State(screen=self._session.screen().text, hides_input=is_unechoed)
            with suppress(NotYet, Never):
                step.until(step.require_no_ending_output)
            state = self._settled(step)
            if self._busy_since is not None:
                self.longest_wait = max(self.longest_wait, monotonic() - self._busy_since)
                self._busy_since, self.inputs[-1].after = None, state
            for each in [e for e in self._open_outputs if e.capture and e.capture.has_ended]:
                each.ended_at = len(self.inputs)
                self._open_outputs = [other for other in self._open_outputs if other is not each]
            return state

    def _settled(self, step: Step) -> State:
        session, outputs = self._session, self._driver.state.outputs
        state = State(screen=session.screen().text, is_settled=True)
        state.is_stopped = self._driver.state.settling.is_suspended
        if session.exit_status is not None or state.is_stopped:
            return state
        with suppress(NotYet, Never):
            state.tree = step.current_tree()
        state.reads_lines = not state.tree.nodes and session.process.line_buffered
        is_masked = state.focused is not None and state.focused.masked
        state.hides_input = is_masked or (state.reads_lines and not self._echoes())
        state.is_at_prompt = not (outputs.is_in_pager() or outputs.shows_progress_bar())
        if state.is_at_prompt:
            state.question = next(filter(str.strip, prompts.questions(step)), "")
        return state

    def _echoes(self) -> bool:
        return self._session.process.echoes

    def _continues_escape(self, event: InputEvent | Resize) -> bool:
        """While the app waits after an Escape, it takes the next key as that key with Alt."""
        return (
            isinstance(event, Key)
            and len(event.data) == 1
            and self._driver.state.settling.observer.holds_chord
            and [each.event for each in self.inputs[-1:]] == [Key(ESCAPE)]
        )

    def _capture(self, new: Input) -> Capture:
        transcript = self._session.emulator.transcript
        is_echoed = self._echoes() or not (new.before.reads_lines or new.text)
        return Capture(
            transcript,
            transcript.line_before(transcript.cursor()),
            is_echoed=is_echoed,
            key=new.text,
            is_framework=self._session.has_tree,
        )
