"""One step of a test: retry a check until it counts, and send input when the app can take it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import nullcontext, suppress
from functools import cached_property
from typing import Generic, TypeVar

from twinstrument.testing._cells.screen_file import ScreenFile
from twinstrument.testing._protocol.pairing import PairedFrame
from twinstrument.testing._query.errors import Never, NotKnown, NotYet
from twinstrument.testing._query.queries import Query
from twinstrument.testing._session import exits
from twinstrument.testing._session.app_state import AppState
from twinstrument.testing._session.outputs import Command
from twinstrument.testing._session.ownership import require_own_screen, why_no_tree
from twinstrument.testing._session.settling.claims import Claim, History, counts_before_rest
from twinstrument.testing._session.settling.descriptions import can_excuse, is_worth_naming, name_of
from twinstrument.testing._session.settling.rule import SIGNAL_KEYS, Need, Verdict
from twinstrument.testing._session.settling.work import Work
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
        self.claim, self.is_forced = Claim.READ, False
        self.waited_for: dict[str, float] = defaultdict(float)  # seconds, by the work's name
        self._judged_at = 0.0
        self.timeout = timeout
        self.fails_on_crash = True  # off in a step that expects one
        self.retries = True  # otherwise the first settled tree has the last word
        self.claims_exit = False  # the step judges the status of a crash that ends the app
        self.relied_on_a_guess = False
        self._is_asked = False  # the input answers a question that the screen shows
        self.judged_frame: PairedFrame | None = None  # if a check held on one that has gone
        # What a report shows of the output: by default, that of the last command.
        self.printed: Callable[[], dict[str, str]] = self.outputs.section
        self.judged_output: Callable[[], str] | None = None  # whole, in a step about an output
        self.compared: tuple[ScreenFile, ScreenFile] | None = None  # the last that differed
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
            is_last = self._clock() >= deadline  # some checks count only when the time is up
            self.session.drain()
            try:
                return attempt()
            except NotYet as not_yet:
                self.wait_log.add(str(not_yet), is_idle=self._is_idle)
                if (status := self.session.exit_status) is not None:
                    raise Never(f"{exits.ending(status)}; {not_yet}") from None
                if is_last:
                    raise
            finally:
                self._require_no_crash()
            # Nothing announces that a process has gone to sleep, but a busy loop's probe speaks.
            will_speak = self.observer.is_in_loop and not self.observer.is_loop_idle
            self.session.pause(
                min(delay * (10 if will_speak else 1), max(deadline - self._clock(), 0))
            )
            delay = min(delay * 1.3, self.limits.last_look)

    @property
    def is_time_up(self) -> bool:
        return self._clock() >= self._deadline

    def is_ready(self, *, for_input: bool = False, in_chord: bool = False) -> bool:
        """Tell whether the app waits for input. `verdict` then has the reason."""
        return self._meets(Need(for_input, in_chord, self._is_asked))

    def is_at_rest(self, *, before_run: Collection[str] | None = None) -> bool:
        """Tell whether the app waits for input with no work left. `verdict` then has the reason.

        With `before_run`, the loop's timers and the work with those keys are left out.
        """
        need = self.state.rest(self.timeout)
        need = need._replace(for_absence=self.claim is Claim.ABSENCE, is_time_up=self.is_time_up)
        if before_run is not None and need.rest:
            return self._meets(need._replace(rest=need.rest._replace(before_run=before_run)))
        if is_at_rest := self._meets(need):
            self.session.last_input.is_answered = True
            self.session.last_input.rested_at = self._clock()
        return is_at_rest

    def unfinished_work(self) -> list[Work]:
        """Return what the app is still doing, its handler included, for a report."""
        exemptions = self.state.rest(self.timeout).rest
        assert exemptions is not None
        work = self.verdict.work or self.observer.work(exemptions)
        return [each for each in work if is_worth_naming(each)]

    def _meets(self, need: Need) -> bool:
        self.verdict = verdict = self.state.judge(need)
        self._is_idle = verdict.holds and self.session.exit_status is None
        self.relied_on_a_guess |= verdict.holds and verdict.is_guess
        if need.rest is not None:
            now = self._clock()
            lasting = filter(can_excuse, verdict.work if self._judged_at else ())
            for name in {name_of(each.activity) for each in lasting}:
                self.waited_for[name] += now - self._judged_at
            self._judged_at = now if verdict.work else 0.0
        return verdict.holds

    def require_ready(self, *, for_input: bool = False, in_chord: bool = False) -> None:
        if not self.is_ready(for_input=for_input, in_chord=in_chord):
            raise NotYet(self.verdict.reason)

    def require_prompt(self, *, is_asked: bool) -> None:
        """Raise unless the app can take a command or, if `is_asked`, an answer."""
        after_command = not is_asked and self.outputs.is_command_running
        if not self._meets(Need(for_input=True, is_asked=is_asked, after_command=after_command)):
            raise NotYet(self.verdict.reason)
        self._is_asked = is_asked

    def require_rest(self) -> None:
        """Raise unless the app is at rest, as a claim of absence needs, or the step is forced."""
        if not (self.is_forced or self.is_at_rest()):
            raise NotYet(self.verdict.reason)

    def require_no_ending_output(self) -> None:
        """Raise while the last command is about to finish, so that its output stays whole."""
        if self.outputs.is_about_to_end() and not self.is_time_up:
            raise NotYet("the last command is about to finish")

    # Assertions and reads

    def until_tree(self, check: Callable[[Tree], object]) -> None:
        """Wait until a check holds on a tree that counts."""
        before = self.session.last_input.frame
        self._until_it_counts(
            check,
            before=lambda: before.tree if before else Tree(NO_NODES),
            of_frame=lambda frame: frame.tree,
            ready=self.current_tree,
            busy=self._busy_tree,
        )

    def until_screen(self, check: Callable[[Screen], object], *, is_negative: bool = False) -> None:
        """Wait until a check holds on a screen that counts.

        Half a frame lacks any text, so a check that `is_negative` sees only finished screens.
        """
        session = self.session

        def ready() -> Screen:
            if is_negative and self.crashes.ended_the_app():
                raise Never(exits.ending(session.exit_status or 0))
            return self.finished_screen() if is_negative else session.screen()

        def busy() -> Screen | None:
            if not (is_negative and session.has_tree):
                return session.screen()
            return session.last.screen if session.has_drawn_since_input or self.is_forced else None

        self._until_it_counts(
            check,
            before=lambda: session.last_input.screen,
            of_frame=lambda frame: frame.screen,
            ready=ready,
            busy=busy,
        )

    def read_tree(self, read: Callable[[Tree], T]) -> T:
        """Read a tree that counts."""
        return self._read(read, self.current_tree, self._busy_tree)

    def read_screen(self) -> Screen:
        """Return a screen that counts. A test may take it for proof that a text is absent."""
        self.claim = Claim.ABSENCE
        return self._read(lambda screen: screen, self.finished_screen, self.session.screen)

    def _busy_tree(self) -> Tree | None:
        """Return the tree of an app that is not ready, if it has drawn one that can count."""
        session = self.session
        is_current = session.has_drawn_since_input or self.is_forced
        if is_current or not self.settling.has_just_begun:
            require_own_screen(session)
        if is_current and session.has_tree:
            return session.tree(with_later_output=self.claim is Claim.ABSENCE)
        has_left = self.state.has_shown_a_tree and session.channels.owner.connected
        return Tree(NO_NODES, session.screen().text) if is_current and has_left else None

    def _read(
        self, read: Callable[[S], T], ready: Callable[[], S], busy: Callable[[], S | None]
    ) -> T:
        def attempt() -> T:
            history = History(self.is_forced, self.session.last_input.is_answered)
            if counts_before_rest(self.claim, history):
                subject = ready() if self.is_ready() else busy()
                # To find nothing in a node is to find an absence.
                if subject is not None and ((result := read(subject)) or self.is_forced):
                    return result
            if not self.is_at_rest():
                raise NotYet(self._unsettled(self.verdict.reason))
            return read(ready())

        return self.until(attempt)

    def _until_it_counts(
        self,
        check: Callable[[S], object],
        *,
        before: Callable[[], S],
        of_frame: Callable[[PairedFrame], S],
        ready: Callable[[], S],
        busy: Callable[[], S | None],
    ) -> None:
        session, last_input = self.session, self.session.last_input
        judge = _Judge(check, before, lambda: session.frame_count + session.control.question_count)

        # Rest answers an input too, but not for the frames that came before it.
        was_answered = last_input.is_answered

        def counts(*, by_change: bool) -> bool:
            """Looking at the frame before the input takes time, so `by_change` is asked last."""
            history = History(self.is_forced, last_input.is_answered, is_time_up=self.is_time_up)
            if by_change:
                history = history._replace(
                    was_false=judge.was_false, has_relapsed=judge.has_relapsed
                )
            return counts_before_rest(self.claim, history)

        def accept(frame: PairedFrame | None) -> None:
            self.judged_frame = frame
            last_input.is_answered |= self.claim is Claim.POSITIVE and not self.is_forced

        def attempt() -> None:
            is_ready = self.is_ready()
            is_positive = self.claim is Claim.POSITIVE and not self.is_forced
            if is_positive and self.settling.has_just_begun and not self.is_time_up:
                # Most apps are at rest in a moment, and then one frame is searched and not two.
                raise NotYet(self._unsettled(self.verdict.reason))
            # The newest stays, as another may replace it before it is judged.
            arrivals = self.state.arrivals
            brief = [arrivals.popleft() for frame in list(arrivals) if frame is not session.last]
            for frame in filter(lambda frame: frame.snapshot["nodes"], brief):
                # What was shown only briefly counts too, and what came back briefly is no absence.
                is_witness = judge.holds(of_frame(frame)) and self.claim is Claim.POSITIVE
                if is_witness and (self.is_forced or was_answered or judge.was_false):
                    return accept(frame)
            if is_ready:
                needs_rest = not counts(by_change=False)
                # Most checks hold at the first look, so the app takes its census meanwhile.
                is_ahead = needs_rest and judge.is_unused and self.observer.is_loop_idle
                with self.observer.census_ahead() if is_ahead else nullcontext():
                    judge(ready())
                    if not needs_rest:
                        return None
                    if self.is_at_rest():
                        return judge(ready())
                if counts(by_change=True):
                    return accept(None)
                raise NotYet(f"it holds now, but {self.verdict.reason}")
            reason = self._unsettled(self.verdict.reason)
            if (subject := busy()) is not None:
                try:
                    judge(subject)
                except (NotYet, Never) as complaint:
                    raise NotYet(f"{reason}; meanwhile {complaint}") from None
                if counts(by_change=False) or counts(by_change=True):
                    is_frame = session.frame is not None and subject is of_frame(session.last)
                    return accept(session.frame if is_frame else None)
            raise NotYet(reason)

        self.until(attempt)

    # Actions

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
            is_judging = self.kind in ("assertion", "read")
            if is_judging and self.claim is not Claim.POSITIVE and session.is_overwritten:
                self.finished_screen()  # it may only be the start of the next frame
            return session.tree(with_later_output=is_judging)
        if session.exit_status:
            raise Never(exits.ending(session.exit_status))
        if reason := why_no_tree(session, has_shown_a_tree=self.state.has_shown_a_tree):
            is_recent = self._clock() - self.settling.facts.active_at < self.limits.quiet
            if self.verdict.is_guess and is_recent:  # an app that is exiting looks the same
                raise NotKnown(reason)
            raise NoTree(reason)
        is_about_nodes = self.kind == "assertion" or bool(self.query and self.query.selectors)
        if session.exit_status is not None and is_about_nodes and not self.state.is_exit_expected:
            raise Never(
                f"{exits.ending(session.exit_status)}, so it has no nodes to judge; if the test "
                "expects that, say so first with expect(app).to_exit()"
            )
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
            self.require_no_ending_output()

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


class _Judge(Generic[S]):
    """Applies a check to one subject after another, and remembers how it has fared.

    A screen is judged again when a frame arrives, because its tree tells which rows are wrapped.
    So is any subject whose check has put a question to the app. `version` changes with both.
    """

    def __init__(
        self, check: Callable[[S], object], before: Callable[[], S], version: Callable[[], int]
    ) -> None:
        self._check, self._before, self._version = check, before, version
        self._judged_at = 0
        self._last: tuple[S, Exception | None] | None = None
        self._has_held = self.has_relapsed = False

    def __call__(self, subject: S) -> None:
        """Raise the check's complaint, if it has one."""
        version = self._version()
        if self._last is None or self._last[0] is not subject or self._judged_at != version:
            self._judged_at = version
            try:
                self._check(subject)
                self._last, self._has_held = (subject, None), True
            except (NotYet, Never) as complaint:
                self._last, self.has_relapsed = (subject, complaint), self._has_held
        if (error := self._last[1]) is not None:
            raise error.with_traceback(None)

    @property
    def is_unused(self) -> bool:
        return self._last is None

    def holds(self, subject: S) -> bool:
        with suppress(NotYet, Never):
            self(subject)
            return True
        return False

    @cached_property
    def was_false(self) -> bool:
        """Whether it is known to have been false before the last input."""
        try:
            self._check(self._before())
        except (NotKnown, Never):
            return False
        except NotYet:
            return True
        return False
