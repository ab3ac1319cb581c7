"""A step of the test, and what the rules that write steps share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from twinstrument.testing._generate.recording.inputs import Input
from twinstrument.testing._generate.recording.variables import Variables
from twinstrument.testing._generate.writing.source import call
from twinstrument.testing._query.queries import Query


class Statement(NamedTuple):
    """One call on the app, or on a locator."""

    target: str
    method: str
    arguments: tuple[object, ...]
    keywords: dict[str, object]

    def __str__(self) -> str:
        return call(f"{self.target}.{self.method}", *self.arguments, **self.keywords)


class Written(NamedTuple):
    """A rule's answer: these steps stand for the inputs before the one at `end`."""

    end: int
    steps: Sequence[Statement]


@dataclass
class Context:
    inputs: Sequence[Input]
    variables: Variables
    # Fields, by id, whose text cannot be replaced: it is masked, or the keys may be in a vi mode.
    unfillable: set[str] = field(default_factory=set)


def step(
    target: Query | str | None, method: str, /, *arguments: object, **keywords: object
) -> Statement:
    """Keywords that are empty or false are left out."""
    given = {name: value for name, value in keywords.items() if value}
    return Statement("app" if target is None else f"app.{target}", method, arguments, given)
