"""On which frames each kind of step counts, before the app is at rest. This is pure.

At rest every step counts. That something appeared has a witness, the frame that shows it, so such
a claim may count sooner. That something is absent has none.
"""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple


class Claim(Enum):
    POSITIVE = auto()  # an assertion that something is there
    ABSENCE = auto()  # a negation, a count of 0, an empty text
    NODE_READ = auto()  # a read that has found something in one node
    READ = auto()  # any other read


class History(NamedTuple):
    """What is known of a check that holds on a frame drawn since the last input."""

    is_forced: bool = False
    is_answered: bool = False  # a positive assertion has passed on a change since that input
    was_false: bool = False  # it is known to have been false before that input
    has_relapsed: bool = False  # it has held since, and then has not
    is_time_up: bool = False


def counts_before_rest(claim: Claim, history: History) -> bool:
    if history.is_forced:
        return True
    if claim is Claim.ABSENCE:
        return history.is_time_up and history.was_false and not history.has_relapsed
    if claim is Claim.POSITIVE:
        return history.was_false or history.is_answered
    return claim is Claim.NODE_READ and history.is_answered
