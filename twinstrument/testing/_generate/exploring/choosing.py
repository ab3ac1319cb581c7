"""Choose the next move: what is untried, on the screens that were seen least lately.

A fault often needs a value here and a button there. So on each visit to a screen some of its
settings change, and a button is worth pressing again whenever any setting has changed.

Only the seed and what the app has shown decide. Neither the time nor a set's order may.
"""

from __future__ import annotations

import random
import re
from collections import Counter, defaultdict
from collections.abc import Hashable

from twinstrument.testing._generate.exploring.moves import (
    LIKELIEST_VALUES,
    Control,
    Move,
    SettledScreen,
)

Screen = frozenset[Control]

# The weights of moves.
_DUE, _UNTRIED, _NEW_SETTINGS, _LEAVING, _AGAIN = 60.0, 20.0, 12.0, 4.0, 0.3
# Of one that has ended the app: it may act on the settings first, unless its name says otherwise.
_SUBMITTING, _ENDING = 3.0, 0.05
_WAY_OUT = re.compile(r"\b(quit|exit|cancel|close|abort)\b", re.I)
_WANDERING = 0.2  # of that weight, for a resize or an arrow key
_CHANCE_DUE = {"textbox": 0.85, "checkbox": 0.8, "radio": 0.3}
_CHANCE_TO_UNDO = 0.2  # a checkbox has been tested most as it starts
_MOST_DUE = 5


class Chooser:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self.screens: dict[Screen, int] = {}  # each with the number of the last move made there
        self.seen: set[Control] = set()
        self.tried: set[Control] = set()
        self.operated: set[Control] = set()
        self.avoided: set[Control] = set()
        self.sent: set[str] = set()  # of the user's keys and lines
        self._tries, self._misses = Counter[Move](), Counter[Move]()
        self._count = 0
        self._leads_to: dict[Screen, dict[Move, Screen | None]] = defaultdict(dict)
        self._settings_met: dict[Hashable, set[Hashable]] = defaultdict(set)
        self.restart()

    def restart(self) -> None:
        self.moves_since_news = 0
        self._settings: dict[Control, str] = {}
        self._in_force: Hashable = frozenset()
        self._due: set[Control] = set()
        self._toggled: set[Control] = set()
        self._here: Screen | None = None

    def choose(self, view: SettledScreen) -> Move:
        """First a kind of control, so that a long list does not crowd out the button beside it."""
        self._see(view)
        screen, self._count = view.screen, self._count + 1
        if screen != self._here:
            due = [c for c in view.controls if self._random.random() < self._chance_due(c)]
            self._due = set(self._random.sample(due, min(len(due), _MOST_DUE)))
        self._here, self.screens[screen] = screen, self._count
        exits = (there for there in self._leads_to[screen].values() if there is not None)
        strongest_pull = max(map(self._pull, exits), default=0)
        groups: dict[Hashable, dict[Move, float]] = defaultdict(dict)
        for move in view.moves:
            weight = self._weight(screen, move, strongest_pull) / (1 + self._misses[move]) ** 3
            groups[_group(move)][move] = weight * (_WANDERING if _is_wandering(move) else 1)
        weights = [max(group.values()) for group in groups.values()]
        (group,) = self._random.choices(list(groups.values()), weights)
        weights = [weight * self._preference(move) for move, weight in group.items()]
        return self._random.choices(list(group), weights)[0]

    def learn(
        self, screen: Screen, move: Move, after: SettledScreen | None, *, was_made: bool
    ) -> None:
        """`after` is None if the run is over."""
        is_news = not self._tries[move] or (was_made and self._has_new_settings(screen, move))
        self.moves_since_news = 0 if is_news else self.moves_since_news + 1
        self._tries[move] += 1
        self._misses[move] = 0 if was_made else self._misses[move] + 1
        self._settings_met[screen, _group(move)].add(self._in_force)
        self._due -= {move.control}
        self.tried.update(filter(None, [move.control]))
        if after is not None:
            self._see(after)
        if was_made:
            self._leads_to[screen][move] = after.screen if after else None
        if was_made and move.kind in ("key", "submit"):
            self.sent.add(move.argument)
        if was_made and move.control:
            self.operated.add(move.control)
            if move.is_setting:
                self._toggled ^= {move.control} if move.control.role == "checkbox" else set()
                self._settings[move.control] = move.was_checked or move.argument
                self._in_force = frozenset(self._settings.items())

    def _chance_due(self, control: Control) -> float:
        return _CHANCE_TO_UNDO if control in self._toggled else _CHANCE_DUE.get(control.role, 0)

    def _see(self, view: SettledScreen) -> None:
        self.screens.setdefault(view.screen, 0)
        self.seen.update(view.controls)
        self.avoided.update(view.avoided)

    def _weight(self, screen: Screen, move: Move, strongest_pull: float) -> float:
        there = self._leads_to[screen].get(move, screen)
        if there is None:  # a launch takes as long as dozens of moves
            is_a_way_out = move.control is None or _WAY_OUT.search(move.control.name)
            is_new = not is_a_way_out and self._has_new_settings(screen, move)
            return _SUBMITTING if is_new else _ENDING
        if move.is_setting and move.control in self._due:
            return _DUE
        if move.is_setting and move.control:
            return _AGAIN if move.control in self.operated else _UNTRIED
        if not self._tries[move]:
            return _UNTRIED
        if there != screen:
            return _AGAIN + _LEAVING * self._pull(there) / strongest_pull
        return _NEW_SETTINGS if self._has_new_settings(screen, move) else _AGAIN

    def _preference(self, move: Move) -> float:
        """Among the moves of one control, take turns."""
        if move.kind == "resize":  # a small screen hides most controls
            return 4 if move.argument == "80x24" else 1
        share = 6 if move.kind == "fill" and move.argument in LIKELIEST_VALUES else 1
        return (share / (1 + self._tries[move])) ** 4

    def _has_new_settings(self, screen: Screen, move: Move) -> bool:
        if move.is_setting or _is_wandering(move):
            return False
        return self._in_force not in self._settings_met[screen, _group(move)]

    def _pull(self, screen: Screen) -> float:
        """It grows with the time away. A message with one button has little more to give."""
        return (self._count - self.screens[screen]) * (1 if len(screen) > 1 else 0.05)


def _is_wandering(move: Move) -> bool:
    return move.kind in ("browse", "resize")


def _group(move: Move) -> Hashable:
    if move.control is not None:
        return move.control.family, move.is_setting
    return move.kind if _is_wandering(move) else move
