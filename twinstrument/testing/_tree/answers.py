"""Three answers: True, False and `Unknown`, combined by Kleene's logic.

The law that every query keeps: an answer that is True or False on a tree with a fact hidden is the
same whatever that fact is.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NoReturn


@dataclass(frozen=True, slots=True)
class Unknown:
    """The tree does not tell. `reason` names the fact that is missing."""

    reason: str

    def __bool__(self) -> NoReturn:
        # A plain `if` would silently turn doubt into a yes.
        raise TypeError("compare an answer with `is True` or `is False`")


Answer = bool | Unknown


def all_of(answers: Iterable[Answer]) -> Answer:
    result: Answer = True
    for answer in answers:
        if answer is False:
            return False
        if result is True:
            result = answer
    return result


def any_of(answers: Iterable[Answer]) -> Answer:
    return negated(all_of(map(negated, answers)))


def negated(answer: Answer) -> Answer:
    return answer if isinstance(answer, Unknown) else not answer


def equals(value: object, wanted: object) -> Answer:
    return value if isinstance(value, Unknown) else value == wanted
