"""Text that an app printed, as a test sees it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._session import exits
from twinstrument.testing._session.outputs import Command
from twinstrument.testing._session.settling.claims import Claim
from twinstrument.testing._steps.driver import Driver
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.capture import Ending
from twinstrument.testing._terminal.replay import Sighting
from twinstrument.testing._terminal.transcript import LIMIT_BYTES
from twinstrument.testing._tree.texts import own_text, quoted

__tracebackhide__ = True

_REST_PER_SEARCH = 4  # searching a flood anew after each read would take quadratic time
_LONGEST_QUOTE = 200
_PAST_THE_LIMIT = f"that is not known, as some text is past the limit of {LIMIT_BYTES >> 20} MiB"
_WHY_NO_TEXT = {
    Ending.KEPT: "there is no output, as the prompt has not taken the command",
    Ending.IN_PLACE: (
        "the output is not known, as the app draws its answer in place and prints nothing; "
        "use expect(app) or a locator"
    ),
    Ending.SCROLLED: (
        "the output is not known, as the pane does not show it whole below the command; launch "
        "with a larger size=, or use expect(app)"
    ),
    Ending.WRAPPED: (
        "the output is not known, as the pane does not tell whether a full row ends its line; "
        "launch with a wider size="
    ),
    Ending.UNDIVIDED: (
        "that is not known, as the next prompt's line may begin with output that has no line "
        "break; launch(prompt=) says what the prompt is"
    ),
}
_CONTINUED = (
    "the command has not run, as Enter only began another line of it; use the output of the "
    "submit() or press() that ends it"
)
_LATE_REPLY = "more might have come, since the app prints after its prompt"
_UNFINISHED = (
    "the command may not have run: it printed nothing, and leaves a bracket or a quote open or "
    "ends in a backslash; use the output of the submit() that ends it, or if it is whole, name the "
    "prompt with launch(prompt=)"
)


class Output:
    """What one `submit`, `answer` or `press` made the app print; or all, from `app.transcript`.

    It is text as the terminal rendered it: wraps joined, with no escapes and no trailing blanks.
    """

    def __init__(self, driver: Driver, command: Command | None = None) -> None:
        self._driver, self._command = driver, command

    def __repr__(self) -> str:
        return self._command.label if self._command else "app.transcript"

    def text(self, *, force: bool = False, timeout: float | None = None) -> str:
        """Return the whole text, once the output has ended. `force` returns the text so far."""
        with self._driver.step("read", f"{self!r}.text()", timeout, force=force) as step:
            return self._whole(step)

    def _whole(self, step: Step) -> str:
        """Return the text, or fail if it is not all that the command has shown."""
        self._describe(step)
        if step.is_forced:
            return self._so_far(with_unfinished_line=True)
        if self._command is None:
            step.claim = Claim.ABSENCE
        step.until(lambda: self._require_end(step))
        if self._command and (not self._so_far().strip() or step.outputs.prints_after_prompt()):
            step.claim = Claim.ABSENCE
            step.until(lambda: self._require_end(step))
        self._require_whole()
        text = self._so_far()
        if self._command and not text.strip() and (shown := self._other_text()):
            raise Never(
                f"the output is not known: it left no text, but it showed {self._quote(shown)}; "
                "use expect(app) while that is on the screen"
            )
        return text

    def _search(self, step: Step, is_in: Callable[[str], bool]) -> None:
        """Wait until some text has been printed."""
        self._describe(step)
        searched, resting_until, unfinished_since = None, 0.0, None

        def is_found() -> bool:
            """A prompt looks like an unfinished line, until the app is seen to wait at it."""
            nonlocal unfinished_since
            if is_in(self._so_far(with_unfinished_line=step.is_forced)):
                return True
            if self._command and is_in(self._command.capture.unfinished_text() or ""):
                unfinished_since = unfinished_since or monotonic()
            else:
                unfinished_since = None
            return False

        def attempt() -> None:
            nonlocal searched, resting_until
            began = monotonic()
            try:
                self._require_end(step)
                waiting = None
            except NotYet as not_yet:
                waiting = not_yet
            state, started = (step.session.output_length, waiting is None), monotonic()
            is_there = False
            if state != searched and (waiting is None or started >= resting_until):
                is_there, searched, now = is_found(), state, monotonic()
                resting_until = now + (now - started) * _REST_PER_SEARCH
            has_stood = unfinished_since and began - unfinished_since > step.limits.unfinished_line
            if is_there or (waiting is not None and has_stood):
                if self._command and self._command.last_key is step.session.last_input:
                    self._command.last_key.is_answered = True
                return
            if waiting is not None:
                raise NotYet(f"it has not been printed, and {waiting}")
            self._require_whole()
            if self._command is None or self._needs_more_proof(step):
                raise NotYet("it has not been printed")
            if self._shown(is_in):
                raise Never("it was shown, but is not in the output; use expect(app)")
            raise Never("the output has ended without it")

        step.until(attempt)

    def _require_absent(self, step: Step, is_in: Callable[[str], bool]) -> None:
        """Fail if the text is in the output, or in anything else that the user saw meanwhile."""
        self._describe(step)
        step.claim = Claim.ABSENCE
        if not step.is_forced:
            try:
                step.until(lambda: self._require_end(step))
            except NotYet:
                if not is_in(self._so_far()):
                    raise
        if is_in(self._so_far(with_unfinished_line=step.is_forced)):
            raise Never("it was printed")
        if shown := self._shown(is_in):
            raise Never(f"it was shown{_place_of(shown)}: {self._quote(shown, is_in)}")
        self._require_complete_view(step)

    def _require_complete_view(self, step: Step) -> None:
        """Fail unless the command has run, and nothing of what it had to say is out of sight."""
        command = self._command
        if command is not None and not step.is_forced:
            ending = command.capture.ending
            if ending is Ending.CONTINUED:
                raise Never(_CONTINUED)
            if command.capture.may_be_continued and command.until is None:
                prompt = self._driver.secrets.hidden_in(command.capture.next_prompt).strip()
                raise Never(
                    "the command may not have run: it printed nothing, and the new prompt "
                    f"{quoted(prompt[-_LONGEST_QUOTE:])} may ask for another line of it; if that "
                    "is an ordinary prompt, name it with until= or launch(prompt=)"
                )
            if command.capture.is_unfinished and command.until is None:
                raise Never(_UNFINISHED)
            is_named = command.until is not None and ending is Ending.IN_PLACE
            if not (is_named or ending in (Ending.UNDIVIDED, Ending.WRAPPED)) or command.cut_short:
                self._require_whole()
            if command.is_paged:
                raise Never(
                    "that is not known, as a pager has had some of the output; to get it whole, "
                    'launch with env={"PAGER": "cat"}'
                )
        self._require_complete()
        if self._driver.state.crashes.ended_the_app():
            raise Never(exits.ending(step.session.exit_status or 0))

    def _shown(self, is_in: Callable[[str], bool]) -> Sighting | None:
        """Return a sighting of the text that is no part of the output."""
        kept = self._so_far()

        def has_it(text: str) -> bool:
            """An app may break a line into rows itself, at a blank or anywhere."""
            rows = [row.strip() for row in text.split("\n")]
            return is_in(text) or is_in("".join(rows)) or is_in(" ".join(rows))

        for sighting in self._sightings(is_in):
            if has_it(sighting.text):
                rows = sighting.text.split("\n")
                lost = "\n".join(row for row in rows if row.strip() not in kept)
                if has_it(lost) or (
                    is_in(sighting.text) and sighting.text.strip() not in kept and lost
                ):
                    return sighting
        return None

    def _other_text(self) -> Sighting | None:
        """Return something that a command showed, other than a prompt or a lone mark."""
        assert self._command is not None
        next_prompt = self._command.capture.next_prompt + self._command.capture.after_prompt
        for sighting in self._sightings():
            if sighting.is_covering or not sighting.is_in_editor:
                rows = (row.strip() for row in sighting.text.split("\n"))
                if any(row not in next_prompt and (row[1:] or row.isalnum()) for row in rows):
                    return sighting
        return None

    def _sightings(self, is_in: Callable[[str], bool] | None = None) -> Iterator[Sighting]:
        command, session = self._command, self._driver.session
        replay = session.emulator.transcript.replay
        sightings = command.capture.sightings(is_in) if command else replay.between(0, None)
        if sightings is None:
            raise Never(_PAST_THE_LIMIT)
        yield from sightings
        for frame in command.frames if command else ():
            for node in frame.tree.nodes:
                if node.displayed and not node.state.get("focused") and (text := own_text(node)):
                    yield Sighting(0, text, is_in_editor=False, is_covering=True)
        if command and command.capture.last_screen:
            yield Sighting(0, command.capture.last_screen, is_in_editor=False, is_covering=False)

    def _quote(self, sighting: Sighting, is_in: Callable[[str], bool] = bool) -> str:
        hidden = self._driver.secrets.hidden_in(sighting.text)
        row = next((row for row in hidden.split("\n") if is_in(row.strip())), hidden)
        return quoted(row.strip()[:_LONGEST_QUOTE])

    def _so_far(self, *, with_unfinished_line: bool = False) -> str:
        if self._command is None:
            return self._driver.session.emulator.transcript.read().rstrip()
        capture = self._command.capture
        unfinished = capture.unfinished_text() if with_unfinished_line else None
        return capture.text() if unfinished is None else unfinished.rstrip()

    def _require_end(self, step: Step) -> None:
        command, outputs = self._command, step.outputs
        if command is None:
            step.require_rest()
            if step.session.exit_status is None and outputs.shows_progress_bar():
                raise NotYet("the app still shows a progress bar")
            return
        outputs.reopen(command, for_absence=step.claim is Claim.ABSENCE)
        outputs.end_named()
        is_at_rest = command.capture.has_ended or step.is_at_rest()
        if not command.capture.has_ended:
            why = outputs.why_open(command) if is_at_rest or command.until else None
            raise NotYet(why or step.verdict.reason or "the output has not ended")
        outputs.reconsider(command)
        if command.cut_by:
            step.require_rest()
            outputs.reconsider(command)
        if step.claim is Claim.ABSENCE and not outputs.may_go_on(command):
            self._require_no_late_reply(step, command)

    def _require_no_late_reply(self, step: Step, command: Command) -> None:
        """Another input has followed the prompt, so only what the app does next can tell."""
        if (end := command.provisional_end) is None:
            return
        if step.outputs.prints_after_prompt():
            command.cut_short = command.cut_short or _LATE_REPLY
        elif monotonic() - end.still_since < step.limits.timer and not (
            step.is_time_up or step.session.closed or step.session.exit_status is not None
        ):
            raise NotYet("a program that cannot be seen may print more")

    def _needs_more_proof(self, step: Step) -> bool:
        """Take it that the step has found nothing, and tell whether it must look for longer."""
        if self._command is None or not step.outputs.may_go_on(self._command):
            return False
        step.claim = Claim.ABSENCE
        return True

    def _require_whole(self) -> None:
        self._require_complete()
        if self._command is None:
            return
        if why := self._command.cut_short:
            raise Never(
                f"the output is not known whole, as the next command was entered while {why}; "
                "read it before that, or name its end with until="
            )
        if (ending := self._command.capture.ending) in _WHY_NO_TEXT:
            raise Never(_WHY_NO_TEXT[ending])

    def _require_complete(self) -> None:
        if self._command is not None:
            is_complete = self._command.capture.is_complete
        else:
            is_complete = self._driver.session.emulator.transcript.is_complete_from(None)
        if not is_complete:
            raise Never(_PAST_THE_LIMIT)

    def _describe(self, step: Step) -> None:
        """Have a failure's report, and the trace, show this text."""
        outputs, step.judged_output = self._driver.state.outputs, self._so_far
        if self._command is not None:
            step.printed = lambda: outputs.section(self._command)
        else:
            step.printed = lambda: {"Transcript": outputs.excerpt(self._so_far())}


def _place_of(sighting: Sighting) -> str:
    if sighting.is_covering:
        return " on the alternate screen"
    return " in a prompt" if sighting.is_in_editor else ", and then overwritten or left in a prompt"
