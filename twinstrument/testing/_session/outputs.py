"""Keep each command's output, and end it when the app next waits at a prompt."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass

from twinstrument.testing._process.readers import program
from twinstrument.testing._protocol.messages import ProgressBar
from twinstrument.testing._secrets.secrets import Secrets
from twinstrument.testing._session.session import Session
from twinstrument.testing._session.settling.rule import Need, Verdict
from twinstrument.testing._session.settling.settling import Settling
from twinstrument.testing._session.transport import LastInput
from twinstrument.testing._terminal.capture import Capture
from twinstrument.testing._tree.texts import printable

_PAGERS = frozenset({"less", "more", "most", "pager", "pg"})  # these can stay on the main screen
_CURSOR_VISIBLE = 25
_LOOK_SECONDS = 0.02
_HEAD_LINES, _TAIL_LINES, _LONGEST_LINE = 15, 45, 1000


@dataclass(eq=False)
class Command:
    """One `submit` or `answer`."""

    label: str
    capture: Capture
    last_key: LastInput
    began_in_pager: bool
    ended_by_guess: bool = False


class Outputs:
    """Call its methods with the session's lock held."""

    def __init__(self, session: Session, settling: Settling, secrets: Secrets) -> None:
        self._session, self._settling, self._secrets = session, settling, secrets
        self._open: list[Command] = []
        self._is_watching = self._has_progress_bar = False
        self.last: Command | None = None

    def add(self, command: Command) -> None:
        self._open.append(command)
        self.last = command
        if not self._is_watching:
            self._is_watching = True
            name = f"twinstrument-{self._session.process.pid}-outputs"
            threading.Thread(target=self._watch, name=name, daemon=True).start()

    def on_settled(self, verdict: Verdict) -> None:
        """The app has just been found to wait for input, or to have exited."""
        is_running = self._session.exit_status is None
        if not self._open or (is_running and self.shows_progress_bar()):
            return
        is_in_pager = is_running and self.is_in_pager()
        for command in [each for each in self._open if each.began_in_pager or not is_in_pager]:
            self._open.remove(command)
            command.capture.end(at_prompt=is_running)
            command.ended_by_guess = verdict.is_guess

    def is_in_pager(self) -> bool:
        """Tell whether a pager, an editor or any other full-screen program has the terminal."""
        session = self._session
        if session.emulator.transcript.is_covered:
            return True
        if self._session.has_tree:
            return False
        return any(
            program(reader.pid) in _PAGERS for reader in session.process.foreground().readers
        )

    def shows_progress_bar(self) -> bool:
        """prompt_toolkit's ProgressBar reads keys on a thread, while the main one does the work."""
        session = self._session
        for message in session.control.take(ProgressBar):
            self._has_progress_bar = message.is_shown
        if self._settling.observer.is_in_loop:
            return self._has_progress_bar
        # With no probe: an editor that shows no cursor or nothing at all, off the main thread.
        transcript = session.emulator.transcript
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

    def _watch(self) -> None:
        """Without this, what a thread prints at the next prompt would join an output read later."""
        session, waited_at = self._session, None
        while True:
            time.sleep(_LOOK_SECONDS)
            with session.lock:
                if session.closed or not self._open:
                    self._is_watching = False
                    return
                now = session.output_length, session.last_input, session.exit_status
                if (
                    now != waited_at
                    and (verdict := self._settling.judge(Need(in_chord=True))).holds
                ):
                    waited_at = now if self.is_in_pager() else None
                    self.on_settled(verdict)
