"""Apply the settling rule to a running app."""

from __future__ import annotations

from collections.abc import Callable

from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._session.settling import rule
from twinstrument.testing._session.settling.facts import AppFacts
from twinstrument.testing._session.settling.limits import LIMITS, Limits
from twinstrument.testing._session.settling.observer import Observer
from twinstrument.testing._session.settling.rule import Need, Verdict
from twinstrument.testing._session.transport import Transport

_READY = Need()


class Settling:
    """Feeds the rule with the observer's facts. Call its methods with the transport's lock held."""

    def __init__(
        self, transport: Transport, limits: Limits = LIMITS, clock: Callable[[], float] = monotonic
    ) -> None:
        self.observer, self.limits, self.clock = Observer(transport, limits, clock), limits, clock
        self.facts = AppFacts()  # those of the last verdict
        self._control = transport.control
        self._chord_ended_at = -1

    @property
    def is_suspended(self) -> bool:
        """Whether the app has stopped by job control."""
        return rule.is_suspended(self.observer.facts(), self.limits, self.clock())

    @property
    def has_just_begun(self) -> bool:
        """Whether the loop had only just taken the input, at the last verdict."""
        return rule.has_just_begun(self.facts, self.limits, self.clock())

    def judge(self, need: Need = _READY) -> Verdict:
        """Return the verdict as of now. Held keys are made to fire if they are in the way."""
        facts = self.observer.facts()
        while (verdict := rule.judge(facts, need, self.limits, self.clock())).wants:
            facts = self.observer.look(verdict.wants, facts, need)
        self.facts = facts
        if verdict.ends_chord and self._chord_ended_at != self._control.sync:
            self._control.end_chord()
            self._chord_ended_at = self._control.sync
        return verdict
