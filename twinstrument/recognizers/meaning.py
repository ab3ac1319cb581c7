"""From one object's facts and annotation to its name, states and provenance."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from twinstrument.model import roles
from twinstrument.model.ir import Annotation, Facts, Kind, Run
from twinstrument.recognizers.content import Piece, joined
from twinstrument.recognizers.tree import Meaning

_STATE_NAMES = {  # the protocol's name for each fact that is published as it is
    "checked": "checked", "selected": "selected", "expanded": "expanded", "modal": "modal",
    "busy": "busy", "readonly": "readonly", "multiline": "multiline",
    "multiselectable": "multiselectable", "orientation": "orientation", "level": "level",
    "position_in_set": "positionInSet", "set_size": "setSize",
}  # fmt: skip
_read_states = attrgetter(*_STATE_NAMES)
_NO_STATES = (None,) * len(_STATE_NAMES)
_ANNOTATED_FIELDS = {
    "key": "id", "description": "description", "test_id": "testId", "labelled_by": "labelledBy",
    "described_by": "describedBy", "actions": "actions", "state": "extended",
}  # fmt: skip
_UNANNOTATED = Annotation()


class Name(NamedTuple):
    """The name that the framework shows."""

    text: str = ""
    runs: tuple[Run, ...] | None = None
    gathered: bool = False  # from descendants


class Setting(NamedTuple):
    """What the rest of the tree says of an object."""

    name: Name = Name()
    focused: bool | None = None
    disabled: bool = False  # by an ancestor
    opaque: bool = False  # through scaffolding that was folded into it
    route_unknown: bool = False  # of something that gives it its cells
    joined: tuple[int, ...] = ()
    intercepted: bool = False  # as `Facts.intercepts`, of an ancestor
    omits: bool = False  # as `opaque`


def annotated_role(annotation: Annotation | None) -> str | None:
    return annotation.role if annotation and annotation.role in roles.ALL else None


def native_name(role: str, facts: Facts, content: Sequence[Piece]) -> Name:
    for text in (facts.label, facts.placeholder):
        if text and not text.isspace():
            return Name(text, facts.drawn)
    if facts.text and role not in roles.NEVER_NAMED_BY_TEXT and not facts.text.isspace():
        return Name(facts.text, facts.drawn)
    if content and role in roles.NAMED_FROM_CONTENT:
        return Name(*joined(content), gathered=True)
    return Name("", facts.drawn)


def meaning_of(
    role: str, kind: Kind, facts: Facts, annotation: Annotation | None, setting: Setting, limit: int
) -> Meaning:
    sources = []
    if annotated_role(annotation):
        sources.append(("role", "annotation"))
    elif role != "generic":
        sources.append(("role", "recognizer"))

    declared = annotation or _UNANNOTATED
    if declared.name is not None:
        name, runs = declared.name, facts.drawn if facts.readonly else None
        sources.append(("name", "annotation"))
    else:
        name, runs = setting.name.text or facts.native_id or "", setting.name.runs
        if setting.name.gathered:
            sources.append(("name", "recognizer"))
    if annotation:
        sources += [
            (field, "annotation")
            for attribute, field in _ANNOTATED_FIELDS.items()
            if getattr(annotation, attribute) not in (None, ())
        ]

    interactive = facts.focusable or role not in roles.PASSIVE
    disabled = True if setting.disabled and interactive else facts.disabled
    states = []
    if (values := _read_states(facts)) != _NO_STATES:
        pairs = zip(_STATE_NAMES.values(), values, strict=True)
        states = [pair for pair in pairs if pair[1] is not None]
    if disabled is not None:
        states.append(("disabled", disabled))
    if setting.focused or (interactive and setting.focused is not None):
        states.append(("focused", setting.focused))

    recipes, actions = () if disabled else facts.recipes, declared.actions
    if recipes:
        actions = tuple(sorted({*actions, *(recipe.action for recipe in recipes)}))
        if not setting.focused and all(recipe.action != "focus" for recipe in recipes):
            # For `setValue` the driver clicks and types on at once, wherever the focus then is.
            # With one of the others, it gives up instead of clicking.
            clicks = facts.focusable and not setting.intercepted
            recipes = tuple(
                r for r in recipes if not r.requires_focus or (r.after_click and clicks)
            )

    has_value = role in roles.WITH_VALUE
    is_readable = has_value and not facts.masked
    return Meaning(
        role,
        " ".join(name[:limit].split()),
        kind.name,
        tuple(states),
        facts.value if is_readable else None,
        has_value and facts.masked,
        facts.description if declared.description is None else declared.description,
        facts.native_id if declared.test_id is None else declared.test_id,
        actions,
        recipes,
        facts.scroll,
        declared.labelled_by,
        declared.described_by,
        declared.state,
        declared.problems,
        len(name) > limit,
        facts.opaque or setting.opaque,
        tuple(sources),
        facts.route_unknown or setting.route_unknown,
        facts.caret if is_readable else None,
        facts.suggestion if is_readable else None,
        None if facts.masked else runs,
        setting.joined,
        facts.omits or setting.omits,
    )
