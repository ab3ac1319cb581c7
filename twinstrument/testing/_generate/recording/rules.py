"""What the rules that turn inputs into steps are given, and what they return."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from twinstrument.testing._generate.recording.inputs import Input
from twinstrument.testing._generate.statements import Statement
from twinstrument.testing._generate.variables import Variables


class Written(NamedTuple):
    """A rule's answer: these steps stand for the inputs before the one at `end`."""

    end: int
    steps: Sequence[Statement]


@dataclass
class RuleContext:
    inputs: Sequence[Input]
    variables: Variables
    # Fields, by id, whose text cannot be replaced: it is masked, or the keys may be in a vi mode.
    unfillable: set[str] = field(default_factory=set)
