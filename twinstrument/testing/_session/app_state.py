"""What is known of one running app from step to step."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection

from twinstrument.testing._protocol.pairing import PairedFrame
from twinstrument.testing._secrets.secrets import Secrets
from twinstrument.testing._session.crashes import Crashes
from twinstrument.testing._session.outputs import Outputs
from twinstrument.testing._session.session import Session
from twinstrument.testing._session.settling.rule import Need, Verdict
from twinstrument.testing._session.settling.settling import Settling
from twinstrument.testing._session.settling.work import Exemptions
from twinstrument.testing._session.typed_secrets import TypedSecrets

_MOST_UNSEEN_FRAMES = 256


class AppState:
    """A session, and the records that follow it. Use it with the session's lock held."""

    def __init__(
        self, session: Session, secrets: Secrets, timeout: float, background: Collection[str] = ()
    ) -> None:
        self.session, self.secrets = session, secrets
        self.settling, self.crashes = Settling(session), Crashes(session)
        self.outputs = Outputs(session, self.settling, secrets, self.rest)
        self.typed_secrets = TypedSecrets(session, secrets)
        self.background = set(background)
        self.timeout = timeout  # of a step that names none, in milliseconds
        self.is_exit_expected = False
        self.has_shown_a_tree = False
        self.is_clock_paused = False
        self.output_confirmed = 0  # the app was seen to settle after this many bytes
        self.on_settled: list[Callable[[], object]] = [self.typed_secrets.look]
        # The frames that have come during the current step, and that it has not looked at.
        self.arrivals: deque[PairedFrame] = deque(maxlen=_MOST_UNSEEN_FRAMES)
        self.keeps_arrivals = False
        # Of the step that is running. An action rewrites its label after it has sent its input.
        self.step_label: Callable[[], str] | None = None
        self._last_sender: object = None
        session.on_frame.append(self._take)
        session.before_input.append(self._before_input)

    def rest(self, timeout: float | None = None) -> Need:
        """Return the need of a step that waits for rest, with this timeout in milliseconds."""
        seconds = (self.timeout if timeout is None else timeout) / 1000
        return Need(rest=Exemptions(seconds, self.background, self.is_clock_paused))

    def judge(self, need: Need) -> Verdict:
        """Apply the settling rule, and tell those who wait for the app to settle."""
        if (verdict := self.settling.judge(need)).holds:
            if need.rest is not None:
                self.outputs.on_rest(verdict)
            for listener in self.on_settled:
                listener()
        return verdict

    def _before_input(self) -> None:
        sender, is_first = self.step_label, self.step_label is not self._last_sender
        self._last_sender = sender
        self.settling.observer.before_input(
            sender or (lambda: "your input"),
            is_first_of_step=is_first or not self.session.has_had_input,
        )

    def _take(self, frame: PairedFrame) -> None:
        self.has_shown_a_tree = self.has_shown_a_tree or bool(frame.snapshot["nodes"])
        if self.keeps_arrivals:
            self.arrivals.append(frame)
