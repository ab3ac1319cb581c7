"""Decide whether the app has finished with its input. docs/explanation/settling.md has the rules.

Inside a framework's loop the probe's word is the proof, and outside it the operating system's.
Where there is neither, a quiet period stands in, and `is_guess` says so.
"""

from __future__ import annotations

import time

from twinstrument.testing._process.readers import Foreground, Reader
from twinstrument.testing._session.session import Session

QUIET_SECONDS = 0.5
_SILENT_PROMPT_SECONDS = 3.0  # where nothing but silence suggests that a question was asked
_BUSY_THREAD_SECONDS = 0.1  # a thread that never rests must not hold a test up for ever
_ESCAPE_SECONDS = 1.7  # longer than a program without a probe takes to tell Escape from a sequence
_TO_STOP_SECONDS = 1.0
_HANDLER_SECONDS = 0.02
SUSPEND_KEY = b"\x1a"
SIGNAL_KEYS = (b"\x03", SUSPEND_KEY, b"\x1c")
_ESCAPE = b"\x1b"
_STOPPED = (
    "Control+s has stopped the terminal's output, as the app leaves flow control on; "
    'press("Control+q", force=True) lets it go on'
)
_REASONS = {
    "busy": "the app has not finished with the last input",
    "working": "the framework is still at work on the last input",
    "redraw": "the app has yet to redraw",
    "chord": "the app is waiting for the rest of a chord",
    "settled": "the app has not finished with the last input",
    "outside": "the app is not waiting for input",
}


class Settling:
    """Call its methods with the session's lock held."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.reason = ""  # why the app was last found not to be settled
        self.is_guess = False  # whether a quiet period stood in, when it was last found settled
        self._activity: tuple[object, float] = (None, session.started)
        self._expired_at = -1

    @property
    def has_tree(self) -> bool:
        return self._session.channels.has_tree

    @property
    def is_suspended(self) -> bool:
        """Whether the app has stopped by job control. A SIGSTOP inside its loop only delays it."""
        session = self._session
        may_be = session.control.loop.state == "outside" or session.last_input.data == SUSPEND_KEY
        if not (may_be and session.process.is_stopped):
            return False
        # Its children may still be putting the terminal back, or may ignore the signal.
        return session.process.is_job_stopped or self.quiet_for() > _TO_STOP_SECONDS

    @property
    def needs_polling(self) -> bool:
        """Nothing announces that a process has gone to sleep, but the probe speaks by itself."""
        return self._session.control.loop.state in ("outside", "settled")

    @property
    def has_just_begun(self) -> bool:
        """Whether the loop took the input a moment ago. The probe's word usually comes next.

        Until then a look at the processes would only take time from the app.
        """
        control = self._session.control
        is_handling = control.was_busy and control.loop.state in ("busy", "working", "redraw")
        return is_handling and not self._has_waited(_HANDLER_SECONDS)

    def is_settled(self, *, for_input: bool = False, in_chord: bool = False) -> bool:
        """Tell whether the app waits for input, with all that it has written taken in.

        `for_input` asks only whether more may be sent, and `in_chord` that it may end a chord.
        """
        session, control = self._session, self._session.control
        self.is_guess = False
        if session.exit_status is not None:
            return True
        if self.is_suspended:
            session.drain()
            return not for_input or self._not("the app is suspended; call app.resume()")
        sync, has_unread_input = control.sync, session.process.has_unread_input
        session.drain()
        loop = control.loop
        if has_unread_input or control.sync != sync:  # the terminal may just have answered a query
            return self._not("the app has not read the last input")
        is_fresh = control.is_fresh
        if loop.state in ("settled", "chord") and is_fresh:
            if loop.state == "chord" and not in_chord:
                if self._expired_at != control.sync:
                    control.send("expire")
                    control.synchronize()
                    self._expired_at = control.sync
                return self._not(_REASONS["chord"])
            return self._has_frame(loop.revision)
        if loop.state not in ("outside", "busy", "settled") or (loop.wakes and not is_fresh):
            return self._not(_REASONS[loop.state])
        if self.has_just_begun:
            return self._not(_REASONS[loop.state])
        return self._is_blocked_on_terminal(for_input) or self._not(_REASONS[loop.state])

    def quiet_for(self) -> float:
        """Return the seconds since the last input or output."""
        session = self._session
        activity = session.output_length, session.frame_count, session.control.sync
        if activity != self._activity[0]:
            self._activity = activity, time.monotonic()
        return time.monotonic() - self._activity[1]

    def _not(self, reason: str) -> bool:
        self.reason = _STOPPED if self._session.is_output_stopped else reason
        return False

    def _has_frame(self, revision: int) -> bool:
        session = self._session
        if not session.channels.has_arrived(session.control.session_id, revision):
            return self._not("the app's last frame has not arrived")
        return True

    def _is_blocked_on_terminal(self, for_input: bool) -> bool:
        session, control = self._session, self._session.control
        loop, sync, quiet = control.loop, control.sync, self.quiet_for()
        foreground = session.process.foreground()
        readers = self._readers(foreground)
        if readers and not foreground.is_running:
            is_settled = True
        elif any(reader.is_main_thread for reader in readers):
            is_settled = self._has_waited(_BUSY_THREAD_SECONDS)
        elif readers:  # a thread that only reads may have handed the input to the one that runs
            is_settled = self.is_guess = quiet > QUIET_SECONDS
        elif not foreground.is_known and not control.is_building:
            is_settled = self.is_guess = quiet > QUIET_SECONDS and self._may_guess(for_input, quiet)
            is_settled &= session.last_input.data != _ESCAPE or self._has_waited(_ESCAPE_SECONDS)
        else:
            return False
        session.drain()
        if self.is_guess and self.quiet_for() < quiet:  # it wrote while we looked
            is_settled = self.is_guess = False
        is_half_paired = session.channels.awaits_a_half
        return is_settled and (control.loop, control.sync) == (loop, sync) and not is_half_paired

    def _has_waited(self, seconds: float) -> bool:
        return time.monotonic() - self._session.last_input.time > seconds

    def _readers(self, foreground: Foreground) -> list[Reader]:
        session, readers = self._session, foreground.readers
        if session.control.loop.state == "busy":
            # Some loops sleep on the terminal between a handler and its redraw. `input()` does not
            # use their calls.
            own = session.control.pid
            readers = [
                each for each in readers if each.pid != own or each.call in ("read", "select")
            ]
        if session.last_input.data == _ESCAPE and not self._has_waited(_ESCAPE_SECONDS):
            readers = [each for each in readers if not each.has_timeout]
        return readers

    def _may_guess(self, for_input: bool, quiet: float) -> bool:
        """A probe tells of its own loop, so silence means something only at another's prompt."""
        session, control = self._session, self._session.control
        if control.loop.state == "busy":
            return session.process.line_buffered
        if quiet > _SILENT_PROMPT_SECONDS and (for_input or not control.connected):
            return True
        if control.loop.state == "settled":  # keys make it say busy, but a signal need not
            data = session.last_input.data
            return data == b"" or data in SIGNAL_KEYS or quiet > _SILENT_PROMPT_SECONDS
        if session.output_length and not control.connected:
            return True
        if control.statuses("uninstrumented", alive=True):
            return True
        # A framework is still in raw mode for a moment after it has left its loop, and may start a
        # child once it is not. So the mode is read on both sides of the look at the processes.
        process = session.process
        has_child = not process.line_buffered and process.family() - set(control.pids)
        if has_child and not process.line_buffered:
            return True
        return session.screen().cursor[1] > 0
