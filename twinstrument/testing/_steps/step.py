"""One step of a test: retry a check until it counts, and send input when the app can take it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from twinstrument.testing._protocol.pairing import PairedFrame
from twinstrument.testing._query.errors import Never, NotKnown, NotYet
from twinstrument.testing._query.queries import Query
from twinstrument.testing._session import exits
from twinstrument.testing._session.app_state import AppState
from twinstrument.testing._session.outputs import Command
from twinstrument.testing._session.ownership import require_own_screen, why_no_tree
from twinstrument.testing._session.settling.rule import SIGNAL_KEYS, Need, Verdict, counts_early
from twinstrument.testing._steps.wait_log import WaitLog
from twinstrument.testing._terminal.screen import Screen
from twinstrument.testing._tree.snapshot import NO_NODES
from twinstrument.testing._tree.tree import Tree

__tracebackhide__ = True  # pytest then shows the test's line, and none of our arguments

T = TypeVar("T")
S = TypeVar("S")

_STILL_WORKS = "Keys and expect(app).to_contain_text() still work"


class NoTree(Never):
    """No tree will come. `reason` says why, without advice for a test."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason}. {_STILL_WORKS}")
        self.reason = reason


class Step:
    """One action, assertion or read, and the time that it has. It runs under the session's lock."""

    def __init__(self, state: AppState, timeout: float) -> None:
        self.state, self.session, self.settling = state, state.session, state.settling
        self.secrets, self.crashes, self.outputs = state.secrets, state.crashes, state.outputs
        self.redact = state.typed_secrets.redact
        self.observer, self.limits = self.settling.observer, self.settling.limits
        self._clock = self.settling.clock
        emulator = self.session.emulator
        self.keyboard, self.mouse = emulator.keyboard, emulator.mouse
        self.transcript = emulator.transcript
        self.kind = ""
        self.label = ""  # an action rewrites it, once it knows what may be shown of its text
        self.query: Query | None = None
        self.command: Command | None = None  # the one that it has submitted
        self.verdict = Verdict(False)  # the last one
        self.timeout = timeout
        self.fails_on_crash = True  # off in a step that expects one
        self.retries = True  # otherwise the first settled tree has the last word
        self.claims_exit = False  # the step judges the status of a crash that ends the app
        self.relied_on_a_guess = False
        self.judged_frame: PairedFrame | None = None  # if a check held on one that has gone
        # What a report shows of the output: by default, that of the last command.
        self.printed: Callable[[], dict[str, str]] = self.outputs.section
        self.restart_timer()

    def restart_timer(self) -> None:
        """Each key of an action has the whole timeout to itself."""
        self._deadline = self._clock() + self.timeout / 1000
        self.wait_log, self._is_idle = WaitLog(self.session.frame_count), False

    def until(self, attempt: Callable[[], T], *, at_most: float | None = None) -> T:
        """Retry whenever something arrives. Raises the last NotYet when the time is up."""
        deadline, delay = self._deadline, self.limits.first_look
        if at_most is not None:
            deadline = min(deadline, self._clock() + at_most)
        while True:
            self.session.drain()
            try:
                return attempt()
            except NotYet as not_yet:
                self.wait_log.add(str(not_yet), is_idle=self._is_idle)
                if (status := self.session.exit_status) is not None:
                    raise Never(f"{exits.ending(status)}; {not_yet}") from None
                if (left := deadline - self._clock()) <= 0:
                    raise
            finally:
                self._require_no_crash()
            # Nothing announces that a process has gone to sleep, but a busy loop's probe speaks.
            will_speak = self.observer.is_in_loop and not self.observer.is_loop_idle
            self.session.pause(min(delay * (10 if will_speak else 1), left))
            delay = min(delay * 1.3, self.limits.last_look)

    def is_ready(self, *, for_input: bool = False, in_chord: bool = False) -> bool:
        """Tell whether the app waits for input. `verdict` then has the reason."""
        self.verdict = verdict = self.state.judge(Need(for_input, in_chord))
        self._is_idle = verdict.holds and self.session.exit_status is None
        self.relied_on_a_guess |= verdict.holds and verdict.is_guess
        return verdict.holds

    def require_ready(self, *, for_input: bool = False, in_chord: bool = False) -> None:
        if not self.is_ready(for_input=for_input, in_chord=in_chord):
            raise NotYet(self.verdict.reason)

    def require_rest(self) -> None:
        """Raise unless the app has finished with its input, as a claim of absence needs."""
        self.require_ready()

    # Assertions

    def until_tree(self, check: Callable[[Tree], object]) -> None:
        """Wait until a check holds on a tree that counts."""
        before = self.session.last_input.frame

        def unsettled() -> Tree | None:
            has_drawn = self.session.has_drawn_since_input
            if has_drawn or not self.settling.has_just_begun:
                require_own_screen(self.session)
            return self.session.last.tree if has_drawn and self.session.has_tree else None

        self._until_it_counts(
            check,
            before=lambda: before.tree if before else Tree(NO_NODES),
            of_frame=lambda frame: frame.tree,
            settled=self.current_tree,
            unsettled=unsettled,
        )

    def until_screen(self, check: Callable[[Screen], object], *, is_negative: bool = False) -> None:
        """Wait until a check holds on a screen that counts.

        Half a frame lacks any text, so a check that `is_negative` sees only finished screens.
        """
        session = self.session

        def settled() -> Screen:
            if is_negative and self.crashes.ended_the_app():
                raise Never(exits.ending(session.exit_status or 0))
            return self.finished_screen() if is_negative else session.screen()

        def unsettled() -> Screen | None:
            has_drawn = session.has_drawn_since_input
            if is_negative:
                return session.last.screen if has_drawn and self.session.has_tree else None
            return session.screen()

        self._until_it_counts(
            check,
            before=lambda: session.last_input.screen,
            of_frame=lambda frame: frame.screen,
            settled=settled,
            unsettled=unsettled,
        )

    def _until_it_counts(
        self,
        check: Callable[[S], object],
        *,
        before: Callable[[], S],
        of_frame: Callable[[PairedFrame], S],
        settled: Callable[[], S],
        unsettled: Callable[[], S | None],
    ) -> None:
        session, arrivals = self.session, self.state.arrivals
        was_settled, was_false = False, None
        verdict: tuple[object, NotYet] | None = None

        def judge(subject: S) -> None:
            nonlocal verdict
            if verdict is not None and verdict[0] is subject:
                raise verdict[1].with_traceback(None)
            try:
                check(subject)
            except NotYet as not_yet:
                verdict = subject, not_yet
                raise

        def is_early() -> bool:
            nonlocal was_false
            is_answered = session.last_input.is_answered
            if was_false is None and not is_answered:
                was_false = _is_false(check, before())
            facts = self.settling.facts
            return counts_early(facts, is_answered=is_answered, was_false=bool(was_false))

        def attempt() -> None:
            nonlocal was_settled
            is_settled = self.is_ready()
            brief = [frame for frame in arrivals if frame is not session.last]
            arrivals.clear()
            if brief and (was_settled or is_early()):  # what was shown only briefly counts too
                for frame in filter(lambda frame: frame.snapshot["nodes"], brief):
                    with suppress(NotYet, Never):
                        judge(of_frame(frame))
                        self.judged_frame = frame
                        return None
            was_settled = is_settled
            if is_settled:
                return judge(settled())
            reason = self.verdict.reason
            if is_early() and (subject := unsettled()) is not None:
                try:
                    judge(subject)
                except (NotYet, Never) as complaint:
                    raise NotYet(f"{reason}; meanwhile {complaint}") from None
                session.last_input.is_answered = True
                if session.frame_count and subject is of_frame(session.last):
                    self.judged_frame = session.last
                return None
            raise NotYet(self._unsettled(reason))

        self.until(attempt)

    # Reads and actions

    def read_tree(self, read: Callable[[Tree], T]) -> T:
        """Read the settled tree, or at the timeout the frame that a busy app has since drawn."""
        try:
            return self.ready_tree(read)
        except NotYet:
            has_drawn = self.session.has_drawn_since_input
            if has_drawn and self.session.has_tree and not self.is_ready():
                require_own_screen(self.session)
                return read(self.session.last.tree)
            raise

    def read_screen(self) -> Screen:
        """Return the settled screen, or at the timeout what a busy app has since written."""

        def settled() -> Screen:
            self.require_ready()
            return self.finished_screen()

        try:
            return self.until(settled)
        except NotYet:
            if self.session.has_written_since_input:
                return self.session.screen()
            raise

    def ready_tree(
        self, check: Callable[[Tree], T], *, in_chord: bool = False, at_most: float | None = None
    ) -> T:
        """Wait until a check holds on the newest frame of a settled app."""

        def attempt() -> T:
            if not self.is_ready(in_chord=in_chord):
                raise NotYet(self._unsettled(self.verdict.reason))
            try:
                return check(self.current_tree())
            except NotYet as not_yet:
                raise not_yet if self.retries else Never(str(not_yet)) from None

        return self.until(attempt, at_most=at_most)

    def current_tree(self) -> Tree:
        """Return the tree of an app that has settled."""
        session = self.session
        require_own_screen(session)
        if self.session.has_tree and session.exit_status is None:
            return session.last.tree
        if session.exit_status:
            raise Never(exits.ending(session.exit_status))
        if reason := why_no_tree(session, has_shown_a_tree=self.state.has_shown_a_tree):
            raise NoTree(reason)
        if not self.state.has_shown_a_tree:
            raise NotYet("the app has drawn no frame with urwid or prompt_toolkit")
        return Tree(NO_NODES, session.screen().text)

    def finished_screen(self) -> Screen:
        """Return the screen of an app that has settled, and whose timers may be drawing again."""
        session, screen = self.session, self.session.screen()
        known = max(session.output_length_at_marker, self.state.output_confirmed)
        if self.session.has_tree and session.output_length > known and self.observer.can_wake_loop:
            self.state.output_confirmed = session.output_length
            session.control.synchronize()
            raise NotYet("the app is drawing")
        return screen

    def wait_until_ready(self, data: bytes = b"", *, in_chord: bool = False) -> None:
        """Wait until the app can take this input, with a timeout of its own."""
        self.restart_timer()
        started = self._clock()

        def attempt() -> None:
            if self.session.exit_status is not None:
                raise NotYet("there is nothing to send input to")
            if data in SIGNAL_KEYS:
                has_answered = self.session.last_input.is_answered
                waited = self._clock() - started
                if has_answered or waited >= min(self.limits.signal_key, self.timeout / 2000):
                    return
            if not self.is_ready(for_input=True, in_chord=in_chord):
                raise NotYet(f"{self.verdict.reason}, so no more was sent")
            if self.session.exit_status is not None:
                raise NotYet("there is nothing to send input to")

        self.until(attempt)

    def send(self, data: bytes, *, force: bool = False, in_chord: bool = False) -> None:
        """Send input to a settled app, or with `force` to a busy one."""
        if not force:
            self.wait_until_ready(data, in_chord=in_chord)
        self.session.send(data)

    def send_aimed(self, aim: Callable[[Tree], tuple[bytes, T]]) -> T:
        """Send the input that `aim` chooses for a frame, before the app's timers can change it."""
        control = self.session.control

        def aim_and_send(tree: Tree) -> T:
            data, result = aim(tree)
            if self.observer.is_loop_idle:
                try:
                    self._hold()
                    if (held := self.current_tree()) is not tree:
                        data, result = aim(held)
                except BaseException:
                    control.synchronize()
                    raise
            self.session.send(data)  # this releases the hold
            return result

        self.restart_timer()
        return self.ready_tree(aim_and_send)

    def _hold(self) -> None:
        control = self.session.control
        wakes = self.observer.can_wake_loop
        control.synchronize(hold=True)
        sync = control.sync

        def held() -> None:
            if control.sync == sync and not control.is_held:
                raise NotYet("the app's timers keep it busy")

        try:
            self.until(held, at_most=None if wakes else self.limits.hold)
        except NotYet:
            if wakes:
                raise
            control.was_busy = True  # it is still asleep, as it last said
        if control.sync != sync or not self.is_ready():
            raise NotYet("the app's timers keep it busy")

    def _unsettled(self, reason: str) -> str:
        """Say why nothing can be judged."""
        return reason if self.state.has_shown_a_tree else f"{reason}, and has drawn no frame"

    def _require_no_crash(self) -> None:
        session = self.session
        if not (self.fails_on_crash and (crashes := self.crashes.unreported())):
            return
        if any(crash.is_fatal or crash.ends_a_descendant for crash in crashes):
            with suppress(TimeoutError):
                session.wait(lambda: session.exit_status is not None, self.limits.exit_after_crash)
            crashes = self.crashes.unreported()
        self.crashes.mark_reported()
        if self.claims_exit:
            crashes = [crash for crash in crashes if not crash.is_fatal]
        if crashes:
            raise Never(exits.crashed(session, crashes[0], self.secrets))


def _is_false(check: Callable[[S], object], subject: S) -> bool:
    try:
        check(subject)
    except (NotKnown, Never):
        return False
    except NotYet:
        return True
    return False
