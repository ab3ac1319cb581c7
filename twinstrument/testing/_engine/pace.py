"""Know when the app has dealt with its input, so that nothing is judged on a stale frame.

No byte says so. The proof is that the app has read the input, and has since drawn a frame or gone
back to sleep. The periods below matter only where there is no such proof.
"""

from __future__ import annotations

import time

from twinstrument.testing._engine.session import Input, Session
from twinstrument.testing._protocol.pairing import PairedFrame
from twinstrument.testing._terminal import procfs
from twinstrument.testing._terminal.keys import ESCAPE
from twinstrument.testing._terminal.procfs import Doing

# Seconds for which an app may still answer input that it has read, by what it is seen doing.
# prompt_toolkit draws nothing for a key that has no binding.
_TO_ANSWER = {Doing.LISTENING: 0.1, Doing.UNKNOWN: 0.5, Doing.DELEGATING: 1.0}
_BUSY = 0.5  # an app that has answered and stays busy this long is at some other work
_QUIET = 0.05  # stands in for sleep where the system cannot tell, or a thread never rests
_LONE_ESCAPE = 0.6  # both frameworks wait to see whether it begins a sequence
_DELAYED_REDRAW = 2.0  # after that wait, or after a resize
_SIGNAL_KEYS = (b"\x03", b"\x1a", b"\x1c")


class Pace:
    """Call its methods with the session's lock held, after a drain."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._handled = self._pending = session.last_input
        self._read_at: float | None = None
        self._rested_at: float | None = None
        self._frames_when_read = 0
        self._was_busy = False  # when the last input was sent
        self._output = (0, time.monotonic())

    @property
    def has_tree(self) -> bool:
        session = self._session
        return session.server.connected and _shows_something(session.frames[-1:])

    def is_idle(self) -> bool:
        """Whether the app is asleep, with all that it has written taken in."""
        session = self._session
        if session.exit_status is not None:
            return True
        _ = session.process.has_unread_input  # asking delivers input that is still on its way
        before = procfs.activity(session.process.pid)
        if session.drain() or (session.half_paired and session.server.connected):
            return False
        if before.main is Doing.UNKNOWN:
            return self._quiet_for() > _QUIET
        return before.asleep is not None and procfs.activity(session.process.pid) == before

    def is_at_rest(self) -> bool:
        """Like `is_idle`, but also true of an app that works on and no longer writes."""
        return self.is_idle() or self._quiet_for() > _BUSY

    def is_settled(self) -> bool:
        """Like `is_at_rest`, but also true between the frames of an app that never stops."""
        session = self._session
        if self.is_at_rest():
            return True
        since = time.monotonic() - (self._read_at or session.started)
        return self.has_tree and session.screen().text == session.last.screen.text and since > _BUSY

    def caught_up(self) -> bool:
        """Whether the last frame and the screen show the effect of the last input."""
        session = self._session
        sent = session.last_input
        if sent is self._handled or session.exit_status is not None:
            return True
        if sent is not self._pending:
            self._pending, self._read_at, self._rested_at = sent, None, None
        if self._read_at is None:
            if session.process.has_unread_input:
                return False
            session.drain()
            self._read_at, self._frames_when_read = time.monotonic(), session.frame_count
        if self._has_handled(sent, time.monotonic() - self._read_at):
            self._handled = sent
        return sent is self._handled

    def takes(self, data: bytes, waited: float) -> bool:
        """Whether input would now reach the app, and not be echoed or flushed as it starts."""
        process = self._session.process
        if not self.caught_up():
            return data in _SIGNAL_KEYS and waited > _BUSY
        if not process.line_buffered:
            self._was_busy = not self.is_idle()
            return not self._was_busy or waited > (_QUIET if self.has_tree else _BUSY)
        if data in _SIGNAL_KEYS:
            return self.is_at_rest() or waited > _BUSY
        return self.is_listening() and self.is_idle()

    def is_listening(self) -> bool:
        return procfs.activity(self._session.process.pid).main in _TO_ANSWER

    def _has_handled(self, sent: Input, waited: float) -> bool:
        session = self._session
        draws = session.server.connected and _shows_something([sent.frame] if sent.frame else [])
        if draws:
            answered = session.frame_count > sent.frame_count
        else:
            answered = session.output_length > sent.output_length
        if waited < _DELAYED_REDRAW and self._is_delayed(sent, draws, answered, waited):
            return False
        # A signal or a resize is not read, so a later frame need not know of it.
        was_read = bool(sent.data) and sent.data not in _SIGNAL_KEYS
        if was_read and session.frame_count > self._frames_when_read and self.has_tree:
            return True
        doing = procfs.activity(session.process.pid).main
        if draws and was_read and self._was_busy and doing in (Doing.BLOCKED, Doing.RUNNING):
            # A frame that it was drawing anyway may have come first, and a slow handler after it.
            answered = session.frame_count > self._frames_when_read
        if answered and self.is_idle():
            return True
        if doing in _TO_ANSWER or (not draws and doing is Doing.BLOCKED):
            self._rested_at = self._rested_at or time.monotonic()
            patience = _QUIET if answered else _TO_ANSWER.get(doing, _BUSY)
            if time.monotonic() - self._rested_at > patience:
                session.drain()
                return True
        return answered and waited > _BUSY

    def _is_delayed(self, sent: Input, draws: bool, answered: bool, waited: float) -> bool:
        """Tell whether the app is known to put off its answer to this input."""
        session = self._session
        if sent.data == ESCAPE:
            if sent.frame is not None and _shape(sent.frame) != _shape(session.last):
                return False
            return waited < _LONE_ESCAPE or (draws and not answered)
        if not sent.data and draws and self.has_tree:
            drawn, screen = session.last.snapshot, session.screen()
            return (drawn["columns"], drawn["rows"]) != (screen.columns, screen.rows)
        return False

    def _quiet_for(self) -> float:
        written = self._session.output_length + self._session.frame_count
        if written != self._output[0]:
            self._output = written, time.monotonic()
        return time.monotonic() - self._output[1]


def _shows_something(frames: list[PairedFrame]) -> bool:
    return any(frame.snapshot["nodes"] for frame in frames)


def _shape(frame: PairedFrame) -> list[object]:
    """What a key may change, and the ticking of a clock does not."""
    return [(node["role"], node.get("state")) for node in frame.snapshot["nodes"]]
