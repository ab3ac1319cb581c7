"""Gather plain facts about what an app is doing. Nothing else reads the probe's phases."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import AbstractContextManager

from twinstrument.testing._protocol.messages import Phase
from twinstrument.testing._session.settling.census import CensusTaker
from twinstrument.testing._session.settling.facts import AppFacts, Look, Processes, PromptSigns
from twinstrument.testing._session.settling.limits import Limits
from twinstrument.testing._session.settling.rule import SUSPEND_KEY, Need
from twinstrument.testing._session.settling.work import Exemptions, Label, Work, WorkTracker
from twinstrument.testing._session.transport import Transport


class Observer:
    """Call its methods with the transport's lock held."""

    def __init__(self, transport: Transport, limits: Limits, clock: Callable[[], float]) -> None:
        self._transport, self._control, self._clock = transport, transport.control, clock
        self._activity: tuple[object, float] = (None, transport.started)
        self._census = CensusTaker(transport, limits)
        self.tracker = WorkTracker(limits, transport.started)
        self._limits, self._has_blocked = limits, False
        self._reading: tuple[object, float] = (None, 0.0)
        self._shown: tuple[object, float] = (None, 0.0)
        self._polling_since: float | None = None
        self._working_at = -math.inf
        self._running_since = math.inf
        # What a census without work was taken for, and when, if it only waits for a frame.
        self._overtaken: tuple[object, float] = (None, 0.0)
        self._has_fresh_census = False  # the last one found no work, and no input has followed

    @property
    def is_in_loop(self) -> bool:
        """Whether a framework with a probe has the terminal."""
        return self._control.loop.phase is not Phase.OUTSIDE

    @property
    def is_loop_idle(self) -> bool:
        """Whether the probe last said that its loop sleeps, with nothing owed."""
        return self._control.loop.phase is Phase.SETTLED

    @property
    def is_in_handler(self) -> bool:
        """Whether the loop has taken an input, and has not come back from it."""
        return self._control.loop.phase is Phase.BUSY and self._transport.has_had_input

    @property
    def holds_chord(self) -> bool:
        return self._control.loop.phase is Phase.CHORD

    @property
    def can_wake_loop(self) -> bool:
        return self._control.loop.wakes

    def facts(self) -> AppFacts:
        """Take in what has arrived, and return the facts that are quick to gather."""
        transport, control, process = self._transport, self._control, self._transport.process
        last_input = transport.last_input
        if transport.exit_status is not None:
            return AppFacts(has_exited=True)
        may_be_stopped = not self.is_in_loop or last_input.data == SUSPEND_KEY
        is_stopped = may_be_stopped and process.is_stopped
        is_job_stopped = is_stopped and process.is_job_stopped
        # Before the probe's word is taken in, as it says busy before it reads.
        sync, has_unread_input = control.sync, process.has_unread_input
        transport.drain()
        loop = control.loop
        if self.is_in_loop:
            self._has_blocked, self._polling_since = True, None
        return AppFacts(
            last_input=last_input.data,
            input_at=last_input.time,
            active_at=self._active_at(),
            has_unread_input=has_unread_input or control.sync != sync,  # as an answer to a query
            is_output_stopped=transport.is_output_stopped,
            is_terminal_closed=process.is_terminal_closed,
            has_blocked=self._has_blocked,
            is_stopped=is_stopped,
            is_job_stopped=is_job_stopped,
            phase=loop.phase,
            is_fresh=control.is_fresh,
            was_busy=control.was_busy,
            wakes=loop.wakes,
            has_frame=transport.channels.has_arrived(control.session_id, loop.revision),
            is_building=control.is_building,
            probe_pid=control.pid,
        )

    def before_input(self, step: Label, *, is_first_of_step: bool) -> None:
        """Note what is under way already, so that new work is put down to the right step."""
        if is_first_of_step and not self._has_fresh_census:
            self.tracker.observe(*self._census.glance(), self._clock())
        self._has_fresh_census = False
        self.tracker.on_input(step)

    def census_ahead(self) -> AbstractContextManager[None]:
        """Have a ready app take the census that is about to be needed, while we do other work."""
        return self._census.ahead()

    def work(self, exemptions: Exemptions) -> list[Work]:
        """Take a census, and return the work that it shows."""
        self.tracker.observe(*self._census.take(), self._clock())
        work = self.tracker.work(exemptions, self._clock())
        self._has_fresh_census = not work
        if not work:  # the next question may come long after, when a timer has begun more
            self._control.outdate_censuses()
        return work

    def look(self, at: Look, facts: AppFacts, need: Need) -> AppFacts:
        """Add the facts that the rule has asked for."""
        if at is Look.WORK:
            assert need.rest is not None
            return self._with_work(facts, need.rest)
        transport, control = self._transport, self._control
        before = control.loop, control.sync
        if at is Look.PROCESSES:
            facts = facts._replace(processes=self._processes())
        else:
            facts = facts._replace(prompt_signs=self._prompt_signs(facts.processes))
        transport.drain()
        has_moved_on = (control.loop, control.sync) != before or transport.channels.awaits_a_half
        return facts._replace(
            active_at=self._active_at(), has_moved_on=facts.has_moved_on or has_moved_on
        )

    def _with_work(self, facts: AppFacts, exemptions: Exemptions) -> AppFacts:
        (asked, taken_at), self._overtaken = self._overtaken, (None, 0.0)
        question = exemptions, self._transport.last_input
        if asked == question and self._clock() - taken_at < self._limits.polling_period:
            return facts._replace(work=[])
        written = self._transport.output_length
        if work := self.work(exemptions):
            # A prompt may vouch for this work, but not if other work has just printed and ended.
            self._transport.drain()
            is_current = self._transport.output_length == written
            return facts._replace(
                work=work, prompt_signs=facts.prompt_signs if is_current else None
            )
        # Work that has just ended may have left the loop something to do, or a frame to send.
        facts = self.facts()
        if facts.phase is Phase.REDRAW:  # a quick clock could overtake every census in this way
            self._overtaken = question, self._clock()
        return facts._replace(work=[])

    def _active_at(self) -> float:
        transport = self._transport
        activity = transport.output_length, transport.frame_count, self._control.sync
        if activity != self._activity[0]:
            self._activity = activity, self._clock()
        return self._activity[1]

    def _processes(self) -> Processes:
        found, is_hearsay = self._transport.process.foreground(), False
        if not (found.is_known or found.readers or found.is_relayed):
            hearsay = self._census.hearsay()
            found, is_hearsay = found._replace(readers=hearsay.readers), True
            self._working_at = self._clock() if hearsay.is_working else self._working_at
        now, sleep = self._clock(), found.shortest_sleep
        reading = self._transport.last_input, {(each.pid, each.call) for each in found.readers}
        if reading != self._reading[0]:
            self._reading = reading, now
        self._has_blocked |= any(each.timeout is None for each in found.readers)
        is_brief = sleep is not None and sleep <= self._limits.key_poll
        may_poll = not found.readers and (found.is_running or is_brief)
        self._polling_since = (self._polling_since or now) if may_poll else None
        self._running_since = min(self._running_since, now) if found.is_running else math.inf
        times = self._reading[1], self._polling_since, self._working_at, self._running_since
        return Processes(found, is_hearsay, *times)

    def _prompt_signs(self, processes: Processes | None) -> PromptSigns:
        transport, control, process = self._transport, self._control, self._transport.process
        # A framework is still in raw mode for a moment after it has left its loop, and may start a
        # child once it is not. So the mode is read on both sides of the look at the processes.
        is_blind = bool(processes and processes.is_hearsay)
        has_child = (
            is_blind and not process.line_buffered and bool(process.family() - set(control.pids))
        )
        is_line_buffered = process.line_buffered
        screen = transport.screen()
        if (shown := (transport.last_input, screen.text, screen.cursor)) != self._shown[0]:
            self._shown = shown, self._clock()
        return PromptSigns(
            changed_at=self._shown[1],
            **transport.prompt_state()._asdict(),
            is_line_buffered=is_line_buffered,
            echoes=process.echoes,
            is_transparent=process.is_transparent,
            has_answered=transport.has_written_since_input,
            has_probe=control.connected,
            is_uninstrumented=bool(control.statuses("uninstrumented", alive=True)),
            has_written=transport.output_length > 0,
            has_raw_child=has_child and not is_line_buffered,
            is_cursor_after_text=screen.cursor[1] > 0,
        )
