"""Keep each command's output, and end it when the app is at rest, or where the test has said."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

import psutil

from twinstrument.testing._process.foreground import MULTIPLEXERS
from twinstrument.testing._protocol.messages import Activity, ActivityState, ProgressBar
from twinstrument.testing._protocol.pairing import PairedFrame
from twinstrument.testing._secrets.secrets import Secrets
from twinstrument.testing._session.session import Session
from twinstrument.testing._session.settling.limits import Limits
from twinstrument.testing._session.settling.rule import Need, Verdict
from twinstrument.testing._session.settling.settling import Settling
from twinstrument.testing._session.transport import LastInput
from twinstrument.testing._terminal.capture import Capture
from twinstrument.testing._tree.texts import printable, quoted

_PAGERS = frozenset({"less", "more", "most", "pager", "pg"})  # these can stay on the main screen
_CURSOR_VISIBLE = 25
_HEAD_LINES, _TAIL_LINES, _LONGEST_LINE = 15, 45, 1000
_MOST_FRAMES = 256
_IDLE_LOOKS = 50  # the watcher stays for so many, as starting a thread for each key would be slow


class Until(NamedTuple):
    """The end of an output, as a test has named it."""

    label: str
    end: Callable[[Command], object]  # ends the command's capture if that end has come


class ProvisionalEnd(NamedTuple):
    """The end of an output for which only a prompt speaks."""

    still_since: float
    output_length: int  # the app's


@dataclass(eq=False)
class Command:
    """One `submit`, `answer` or `press`."""

    label: str
    capture: Capture
    last_key: LastInput
    began_in_pager: bool
    until: Until | None = None
    is_paged: bool = False  # a pager has had some of its output
    provisional_end: ProvisionalEnd | None = None
    text_at_prompt: str | None = None  # what it had at its first such end
    cut_short: str = ""  # why its output was ended before the app was at rest
    cut_by: Collection[str] = ()  # the sites of that work, if it may yet prove to be a heartbeat
    # What a framework has drawn on the alternate screen, where a box may break a text into rows.
    frames: deque[PairedFrame] = field(default_factory=lambda: deque(maxlen=_MOST_FRAMES))


class Outputs:
    """Call its methods with the session's lock held."""

    def __init__(
        self, session: Session, settling: Settling, secrets: Secrets, rest: Callable[[], Need]
    ) -> None:
        self._session, self._settling, self._secrets, self._rest = session, settling, secrets, rest
        self._transcript = session.emulator.transcript
        # A command that is its own value stays. The others go when the test drops their output.
        self._open: WeakKeyDictionary[Command, Command | None] = WeakKeyDictionary()
        self._is_watching = self._has_progress_bar = False
        self._busy_since: tuple[LastInput, float] | None = None
        self._last_look = Verdict(False, "the app was busy")
        self._prints_after_prompt = False
        self.last: Command | None = None  # of `submit` or `answer`
        session.on_frame.append(self._keep_frame)
        session.on_input.append(self._on_input)

    @property
    def is_command_running(self) -> bool:
        return self.last is not None and not self.last.capture.has_ended

    def add(self, command: Command, *, weakly: bool = False) -> None:
        """Follow a command until its output ends or, if `weakly`, until nobody refers to it."""
        self._open[command] = None if weakly else command
        if not self._is_watching:
            self._is_watching = True
            name = f"twinstrument-{self._session.process.pid}-outputs"
            threading.Thread(target=self._watch, name=name, daemon=True).start()

    def on_rest(self, verdict: Verdict) -> None:
        """End what ends now that the app has been found at rest, or to have exited."""
        is_running = self._session.exit_status is None
        self.end_named()
        if not self._open or (is_running and self.shows_progress_bar()):
            return
        if is_running and not self._shows_named_prompt():
            return
        for command in self._outside_pagers() if is_running else list(self._open):
            if command.until is None or not is_running:
                del self._open[command]
                command.capture.end(at_prompt=is_running)
                if (since := verdict.provisional_since) is not None:
                    command.provisional_end = ProvisionalEnd(since, self._session.output_length)
                    if command.text_at_prompt is None:
                        command.text_at_prompt = command.capture.text()
                self._compare_with_prompt(command)

    def may_go_on(self, command: Command) -> bool:
        """Tell whether an output has ended only by a prompt, and no input has followed."""
        return command.provisional_end is not None and command.last_key is self._session.last_input

    def reopen(self, command: Command, *, for_absence: bool) -> None:
        """Take back such an end, if more has been printed or a step needs more proof."""
        if (end := command.provisional_end) is None or not self.may_go_on(command):
            return
        if for_absence or end.output_length != self._session.output_length:
            command.provisional_end = None
            command.capture.reopen()
            self.add(command)

    def prints_after_prompt(self) -> bool:
        """Tell whether the app has been seen to add to an output that only its prompt had ended."""
        self._take_late_text()
        return self._prints_after_prompt

    def _take_late_text(self) -> None:
        if self.last is not None:
            self.reopen(self.last, for_absence=False)
            self._compare_with_prompt(self.last)

    def _compare_with_prompt(self, command: Command) -> None:
        if (before := command.text_at_prompt) is not None:
            self._prints_after_prompt |= len(command.capture.text().strip()) > len(before.strip())

    def end_named(self) -> None:
        """End each output whose `until=` has come."""
        for command in list(self._open):
            if command.until is not None and not command.capture.has_ended:
                command.until.end(command)
                command.last_key.has_reached_named_end = command.capture.has_ended
            if command.capture.has_ended:
                del self._open[command]

    def is_about_to_end(self) -> bool:
        """Before an input to a ready app: end what can be ended, and tell whether to wait for more.

        Only brief work is waited for, as when a shell saves its history. What the input brings
        would otherwise be mixed up with the open output.
        """
        self._take_late_text()
        if not self._open:
            return False
        verdict = self._look()
        if not self._open or verdict.holds:
            return False
        last_input, now = self._session.last_input, self._settling.clock()
        if self._busy_since is None or self._busy_since[0] is not last_input:
            self._busy_since = last_input, now
        is_brief = all(_is_brief(each.activity, self._settling.limits) for each in verdict.work)
        is_recent = any(each.last_key is last_input for each in self._open)
        return (
            is_brief and is_recent and now - self._busy_since[1] < self._settling.limits.last_output
        )

    def before_command(self, *, is_answer: bool) -> None:
        """End the open outputs, as another command begins. A new question is a proper end."""
        self.end_named()
        if not self._open:
            return
        is_question = is_answer and not self._transcript.prompts.is_known(
            self._transcript.cursor_line()
        )
        for command in self._outside_pagers():
            del self._open[command]
            command.capture.end(at_prompt=True)
            if command.until is not None or not is_question:
                why, work = self.why_open(command), self._last_look.work
                command.cut_short = why or self._last_look.reason
                if why is None and all(w.activity.state is ActivityState.SLEEPING for w in work):
                    command.cut_by = {each.activity.site for each in work}

    def reconsider(self, command: Command) -> None:
        """Take an output for whole after all, if only heartbeats had kept it from ending."""
        if command.cut_by and all(map(self._settling.observer.tracker.beats, command.cut_by)):
            command.cut_short, command.cut_by = "", ()

    def why_open(self, command: Command) -> str | None:
        """Say what keeps an output from ending, other than work."""
        if command.until is not None:
            return f"{command.until.label} has not appeared"
        if self.shows_progress_bar():
            return "the app still shows a progress bar"
        if self.is_in_pager() and not command.began_in_pager:
            return "a pager, an editor or a full-screen app is open; leave it first"
        if (named := self._transcript.prompts.named) is not None and not self._shows_named_prompt():
            return f"the prompt {quoted(named)} has not come back"
        return None

    def is_in_pager(self) -> bool:
        """Tell whether a pager, an editor or any other full-screen program has the terminal."""
        return self._transcript.is_covered or self._runs_pager()

    def is_in_multiplexer(self) -> bool:
        if not self._transcript.is_covered:
            return False
        names = (_name(pid).partition(":")[0] for pid in self._session.process.family())
        return any(name in MULTIPLEXERS for name in names)

    def shows_progress_bar(self) -> bool:
        """prompt_toolkit's ProgressBar reads keys on a thread, while the main one does the work."""
        session = self._session
        for message in session.control.take(ProgressBar):
            self._has_progress_bar = message.is_shown
        if self._settling.observer.is_in_loop:
            return self._has_progress_bar
        # With no probe: an editor that shows no cursor or nothing at all, off the main thread.
        transcript = self._transcript
        if (editor := transcript.editor_start) is None or transcript.is_covered:
            return False
        if session.emulator.mode(_CURSOR_VISIBLE) and transcript.read(editor).strip():
            return False
        foreground = session.process.foreground()  # its thread may be redrawing by now
        return foreground.is_known and not any(each.is_main_thread for each in foreground.readers)

    def section(self, command: Command | None = None) -> dict[str, str]:
        """Return what a failure report shows of a command, by default the last."""
        if (command := command or self.last) is None:
            return {}
        title = f"Output of {command.label}{'' if command.capture.has_ended else ', so far'}"
        return {title: self.excerpt(command.capture.text()) or "(nothing)"}

    def excerpt(self, text: str) -> str:
        """Secrets are hidden before anything is cut, as half of one would not be recognized."""

        def shown(line: str) -> str:
            line = self._secrets.hidden_in(line)
            return printable(line[:_LONGEST_LINE]) + "…" * (len(line) > _LONGEST_LINE)

        if (left_out := text.count("\n") + 1 - _HEAD_LINES - _TAIL_LINES) <= 1:
            return "\n".join(map(shown, text.split("\n")))
        head, tail = text.split("\n", _HEAD_LINES)[:-1], text.rsplit("\n", _TAIL_LINES)[1:]
        return "\n".join(map(shown, [*head, f"… {left_out:,} more lines …", *tail]))

    def _shows_named_prompt(self) -> bool:
        prompts = self._transcript.prompts
        if prompts.named is None:
            return True
        return prompts.text_before_named(self._transcript.cursor_line()) is not None

    def _runs_pager(self) -> bool:
        if self._session.has_tree:
            return False
        process = self._session.process
        if (found := process.foreground()).is_known or found.readers or process.line_buffered:
            return any(_name(reader.pid) in _PAGERS for reader in found.readers)
        # Nothing tells who reads, and a pager keeps the terminal out of line mode while it runs.
        return any(_name(pid) in _PAGERS for pid in process.family())

    def _outside_pagers(self) -> list[Command]:
        """Return the open commands that have not opened the pager or editor which is in front."""
        if not (outer := [each for each in self._open if not each.began_in_pager]):
            return list(self._open)
        if runs_pager := self._runs_pager():
            for command in outer:
                command.is_paged = True
        is_in_pager = runs_pager or self._transcript.is_covered
        return [each for each in self._open if each.began_in_pager or not is_in_pager]

    def _keep_frame(self, frame: PairedFrame) -> None:
        if self._transcript.is_covered:
            for command in self._open:
                command.frames.append(frame)

    def _on_input(self, data: bytes) -> None:
        """Enter at a prompt begins a command, whichever call has sent it."""
        self._confirm_provisional_end()
        transcript = self._transcript
        if not (self._open and data.endswith((b"\r", b"\n"))) or transcript.is_covered:
            return
        is_at_editor = transcript.editor_start is not None
        if (
            is_at_editor
            or transcript.prompts.text_after(self._transcript.cursor_line()) is not None
        ):
            self.before_command(is_answer=False)

    def _confirm_provisional_end(self) -> None:
        """An input that comes after enough stillness overtakes no reply."""
        if self.last is not None and (end := self.last.provisional_end) is not None:
            is_old = self._settling.clock() - end.still_since > self._settling.limits.timer
            if is_old and end.output_length == self._session.output_length:
                self.last.provisional_end = None

    def _look(self) -> Verdict:
        verdict = self._settling.judge(self._rest()._replace(in_chord=True))
        if verdict.holds:
            self.on_rest(verdict)
        else:
            self._last_look = verdict
            self.end_named()
        return verdict

    def _watch(self) -> None:
        """Without this, what is printed at the next prompt would join an output read later."""
        session, limits = self._session, self._settling.limits
        seen, delay, due, idle_looks = None, 0.0, 0.0, 0
        while True:
            time.sleep(limits.last_look)
            if not self._open and (idle_looks := idle_looks + 1) < _IDLE_LOOKS:
                continue
            with session.lock:
                if session.closed or not self._open:
                    self._is_watching = False
                    return
                state = session.output_length, session.last_input, session.exit_status
                if state != seen or self._settling.clock() >= due:
                    delay = min(delay * 2, limits.quiet) if state == seen else limits.last_look
                    self._look()
                    seen, due, idle_looks = state, self._settling.clock() + delay, 0


def _is_brief(activity: Activity, limits: Limits) -> bool:
    """Tell work that no test would want to interrupt, such as another runtime's housekeeping."""
    if activity.kind == "process" and activity.state is ActivityState.SLEEPING:
        return not activity.is_main or (activity.wait or 0) <= limits.housekeeping
    return activity.state is ActivityState.RUNNING or activity.is_turn


def _name(pid: int) -> str:
    try:
        return psutil.Process(pid).name()
    except psutil.Error:
        return ""
