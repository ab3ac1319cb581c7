"""Wait for the work that a move has started, and learn which work never ends."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress

from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._session.settling.descriptions import background_names
from twinstrument.testing._steps.driver import Driver


class Resting:
    """One for a whole search, so that each piece of endless work costs one timeout."""

    def __init__(self, declared: Collection[str]) -> None:
        self.background = list(declared)  # and what has outlasted a timeout since
        self._can_rest = True  # False once work that `background=` cannot name has outlasted one

    def wait(self, driver: Driver, *, also_for: Collection[str] = ()) -> bool:
        """Wait until the app is at rest, or has crashed. Tell whether some work was waited out."""
        if not self._can_rest:
            return False
        state, seen = driver.state, set[str]()
        with driver.step("", "explore", None) as step:
            step.fails_on_crash = False
            state.background = set(self.background) - set(also_for)

            def rests() -> None:
                has_crashed = not all(map(state.crashes.is_tolerated, state.crashes.all()))
                if not (has_crashed or step.is_at_rest()):
                    seen.update(background_names(step.verdict.work))
                    raise NotYet

            with suppress(Never):
                try:
                    step.until(rests)
                except NotYet:
                    lasting = [each for each in step.verdict.work if not each.activity.is_turn]
                    names = background_names(lasting)
                    self._can_rest = bool(names or not lasting)
                    self.background += [each for each in names if each not in self.background]
            state.background = set(self.background)
        return bool(seen - state.background)
