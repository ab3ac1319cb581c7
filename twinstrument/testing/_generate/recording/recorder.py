"""Pass the user's input to the app, and note how the app stood around each."""

from __future__ import annotations

import threading
from contextlib import suppress
from typing import Self

from twinstrument.testing._actions import delivery, prompts
from twinstrument.testing._generate.recording import key_rules, mouse_rules
from twinstrument.testing._generate.recording.inputs import Assertion, Input, State
from twinstrument.testing._generate.recording.work_log import UNNAMED, WorkLog
from twinstrument.testing._live.relay import Relay, Resize
from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._session.outputs import Command
from twinstrument.testing._session.settling.descriptions import background_names
from twinstrument.testing._session.settling.work import Exemptions
from twinstrument.testing._steps.driver import Driver
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.capture import Capture
from twinstrument.testing._terminal.events import InputEvent, Key, MouseReport
from twinstrument.testing._terminal.keys import ESCAPE

_PATIENCE_SECONDS = 3  # for so long, input is held back from a busy app
_SIGNAL_PATIENCE_SECONDS = 0.2
_LOOK_SECONDS = 0.1
_SIGNAL_KEYS = (Key(b"\x03"), Key(b"\x1a"), Key(b"\x1c"))
_FOCUS_REPORTS = (Key(b"\x1b[I"), Key(b"\x1b[O"))


class Recorder:
    """Inside `with`, a thread follows the app between inputs. Any thread may read `inputs`."""

    def __init__(self, driver: Driver) -> None:
        self._driver, self._session = driver, driver.session
        self.inputs: list[Input] = []
        self._work, self._longest_busy = WorkLog(), 0.0
        self._open_outputs: list[tuple[Input, Command]] = []
        self._busy_since: float | None = None
        self._has_news, self._is_over = threading.Event(), False
        self._thread = threading.Thread(target=self._follow, name="twinstrument-rec", daemon=True)

    def __enter__(self) -> Self:
        self._state(0)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over = True
        self._has_news.set()
        self._thread.join()

    @property
    def longest_wait(self) -> float:
        """The most seconds for which a step of the test has to wait."""
        return max(self._longest_busy, self._work.longest_wait)

    @property
    def background(self) -> list[str]:
        """The work that the test has to declare, as it goes on."""
        with self._session.lock:
            return sorted(self._driver.state.background | self._work.endless)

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
            new.waited = self._work.before_input()
            if self._continues_escape(event):
                assert isinstance(event, Key)
                escape = self.inputs.pop()
                new = Input(Key(ESCAPE + event.data), escape.before, waited=escape.waited)
            if new.before.is_at_prompt and isinstance(event, Key):
                new.capture = self._capture(new)
            self.inputs.append(new)
            self._busy_since = self._busy_since or monotonic()
            delivery.forget_earlier(self._step(0))
            key_rules.watch(self._step(0), new)
            relay.send(event)
            if new.capture is not None:
                command = Command("", new.capture, self._session.last_input, False)
                self._driver.state.outputs.add(command)
                self._open_outputs.append((new, command))
            self._has_news.set()

    def add(self, assertion: Assertion, state: State) -> None:
        with self._session.lock:
            self.inputs.append(Input(assertion, state, state, waited=self._work.before_input()))

    def state(self, patience: float = _PATIENCE_SECONDS) -> State:
        """Return how the app stands as the user goes on.

        This waits for it to be ready, but not again for each key that is typed ahead.
        """
        with self._session.lock:
            busy_for = monotonic() - self._busy_since if self._busy_since else 0
            state = self._state(max(patience - busy_for, 0))
            if self.inputs and (names := self._in_the_way(self.inputs[-1], state)):
                self._driver.state.background |= names
                if state.screen != self.inputs[-1].after.screen:  # a replay's output ends sooner
                    self._open_outputs.clear()
                return self._state(0)
            return state

    def _in_the_way(self, last: Input, now: State) -> set[str]:
        """Return the work that the user has not waited for, though the last step's check would."""
        is_command = last.capture is not None and (last.is_enter or last.ends_prompt)
        if not (is_command or isinstance(last.event, Assertion)):
            return set()
        return set(now.work) - self._driver.state.background - {UNNAMED}

    def _follow(self) -> None:
        """Note the effect of the last input as soon as it is there, and not only at the next."""
        while not self._is_over:
            if self._busy_since is not None or self._open_outputs or self._work.under_way:
                self._state(_LOOK_SECONDS)
            if self._busy_since is None:
                self._has_news.wait(_LOOK_SECONDS)
                self._has_news.clear()

    def _step(self, seconds: float) -> Step:
        step = Step(self._driver.state, seconds * 1000)
        step.fails_on_crash = False
        return step

    def _state(self, seconds: float) -> State:
        with self._session.lock:
            step = self._step(seconds)

            def is_ready() -> None:
                step.require_ready(in_chord=True)
                step.require_no_ending_output()

            try:
                step.until(is_ready)
            except (NotYet, Never):
                is_unechoed = self._session.process.line_buffered and not self._echoes()
                return State(screen=self._session.screen().text, hides_input=is_unechoed)
            state = self._settled(step)
            if self._busy_since is not None:
                self._longest_busy = max(self._longest_busy, monotonic() - self._busy_since)
                self._busy_since, self.inputs[-1].after = None, state
                self.inputs[-1].is_diverted = self._is_diverted()
            for each, command in self._open_outputs:
                if command.capture.has_ended and not command.cut_short:
                    each.ended_at = len(self.inputs)
            self._open_outputs = [o for o in self._open_outputs if not o[1].capture.has_ended]
            if self._session.exit_status is None and not state.is_stopped:
                self._note_work(step, state)
            return state

    def _is_diverted(self) -> bool:
        if isinstance(self.inputs[-1].event, Key):
            return key_rules.is_diverted(self._step(0), self.inputs[-1])
        return mouse_rules.is_diverted(self._step(0), self.inputs)

    def _note_work(self, step: Step, state: State) -> None:
        work = step.observer.work(Exemptions(self._driver.timeout / 1000))
        lasting = (each for each in work if not each.activity.is_turn)
        names = {next(iter(background_names([each])), UNNAMED) for each in lasting}
        alive = {name for each in step.observer.tracker.activities for name in each.names[:1]}
        self._work.note(names, alive, state.screen, monotonic() - self._session.last_input.time)
        state.work = self._work.under_way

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
