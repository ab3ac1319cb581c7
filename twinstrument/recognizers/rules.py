"""The form of a role map: `recognizers/maps/<framework>.py` defines `ROLES: RoleMap`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from twinstrument.model.ir import Object


class Rule(NamedTuple):
    """What a class, and any subclass without a rule of its own, means."""

    role: str = "generic"
    # Mere scaffolding: its children take its place. An app's subclass of it, or an annotated
    # instance, stays.
    folds: bool = False


GENERIC = Rule()
SCAFFOLDING = Rule(folds=True)

RoleMap = Mapping[str, Rule | Callable[[Object], Rule | None]]
"""By ancestor name. A pure function may decide from the facts; None tries the next ancestor."""


def rule_for(subject: Object, roles: RoleMap) -> Rule:
    for ancestor in subject.kind.ancestry:
        entry = roles.get(ancestor)
        rule = entry(subject) if callable(entry) else entry
        if rule is not None:
            return rule
    return GENERIC
