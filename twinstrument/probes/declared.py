"""Keep what `annotate` and `semantic` declare, and evaluate it for the widgets of a frame."""

from __future__ import annotations

import inspect
import json
import weakref
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from typing import Any

from twinstrument import annotations as api
from twinstrument.channel import diagnostics
from twinstrument.model import roles
from twinstrument.model.ir import ACTION_NAMES, Annotation, Frame
from twinstrument.probes import subjects

_INSTANCE_ATTRIBUTE = "__twinstrument_annotate__"
_RELATIONS = ("labelled_by", "described_by")
_MERELY_REFERRED_TO = Annotation()  # keeps a label from being folded


class _Declared(dict[str, tuple[object, str]]):
    """Stored on the widget: a table of ours would keep it alive through a callable's closure."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _Declared, ()  # pickling or deep-copying the widget must work as it does without us


class _Widgets(list[weakref.ref[Any]]):
    """The targets of a relation, held weakly."""


class _RefusedError(Exception):
    """Says what is wrong with a value, in words that quote nothing of the app's data."""


def annotated(frame: Frame) -> Frame:
    """Return the frame with the annotations of the widgets that it shows."""
    if not subjects.annotated:
        return frame
    found: dict[int, Annotation] = {}
    for root in frame.roots:
        for identity in sorted(subjects.annotated.keys() & root.object.identities()):
            reference = subjects.annotated.get(identity)
            if reference and (subject := reference()):
                found[identity] = subject.constant or _evaluate(subject)
    _refuse_duplicate_keys(found)
    for annotation in list(found.values()):
        for target in annotation.labelled_by + annotation.described_by:
            found.setdefault(target, _MERELY_REFERRED_TO)
        for problem in annotation.problems:
            _log_once(problem)
    return frame._replace(annotations=found)


def is_annotated(widget: object) -> bool:
    """Tell whether the app has declared something for a widget, which need not have been drawn."""
    attributes = subjects.attributes_of(widget) or ()
    return _INSTANCE_ATTRIBUTE in attributes or hasattr(type(widget), api._CLASS_ATTRIBUTE)


def _declare(widget: object, declaration: dict[str, tuple[object, str]]) -> None:
    subject, attributes = subjects.subject_of(widget), subjects.attributes_of(widget)
    if subject is None or attributes is None:
        for _, place in declaration.values():
            _log_once(f"{place}: a {type(widget).__name__} cannot hold one; annotate a widget")
        return
    for field in declaration.keys() & _RELATIONS:
        value, place = declaration[field]
        if not _is_function(value):
            targets = [subjects.subject_of(target) for target in _listed(value)]
            if all(targets):  # else it is no widget, which `_identities` will report
                declaration[field] = _Widgets(map(weakref.ref, _listed(value))), place
    attributes[_INSTANCE_ATTRIBUTE] = _Declared(
        attributes.get(_INSTANCE_ATTRIBUTE, {}) | declaration
    )
    subject.mark_annotated()


def _evaluate(subject: subjects.Subject) -> Annotation:
    widget = subject.widget()
    if widget is None:
        attributes = next((pin.attributes for pin in subject.pins or ()), None)
    else:
        attributes = subjects.attributes_of(widget)
    declaration: dict[str, tuple[Any, str]] = {}
    for cls in reversed(subject.cls.__mro__):
        declaration |= vars(cls).get(api._CLASS_ATTRIBUTE, {})
    declaration |= (attributes or {}).get(_INSTANCE_ATTRIBUTE, {})

    values, problems = {}, []
    for field, (value, place) in declaration.items():
        try:
            if _is_function(value) if field in _RELATIONS else callable(value):
                if _takes_widget(value):
                    value = value(_stand_in(subject.cls, attributes) if widget is None else widget)
                else:
                    value = value()
            if value is not None:
                values[field] = _CHECKS.get(field, _text)(value)
        except (Exception, SystemExit) as error:
            # An exception's own text may quote a password.
            why = error if isinstance(error, _RefusedError) else f"raised {type(error).__name__}"
            problems.append(f"{place}: `{field}` of {subject.cls.__name__} {why}")
    annotation = Annotation(**values, problems=tuple(problems))
    if all(isinstance(value, str | tuple) for value, _ in declaration.values()):
        subject.constant = annotation
    return annotation


def _stand_in(cls: type, attributes: dict[str, Any] | None) -> object:
    """Return a twin of a widget that has died while its container is still on screen."""
    if attributes is None or hasattr(cls, "__del__"):
        raise _RefusedError("needs the widget, which the app no longer holds; keep a reference")
    twin: object = object.__new__(cls)
    object.__setattr__(twin, "__dict__", attributes)
    return twin


def _refuse_duplicate_keys(found: dict[int, Annotation]) -> None:
    owners: dict[str, list[int]] = {}
    for identity, annotation in found.items():
        if annotation.key is not None:
            owners.setdefault(annotation.key, []).append(identity)
    for key, identities in owners.items():
        if len(identities) > 1:
            problem = f"duplicate `key` {key!r}: {len(identities)} widgets on screen declare it"
            for identity in identities:
                problems = (*found[identity].problems, problem)
                found[identity] = found[identity]._replace(key=None, problems=problems)


@lru_cache(maxsize=1024)
def _log_once(problem: str) -> None:
    diagnostics.log_bad_annotation(problem)


def _is_function(value: object) -> bool:
    """Tell a callable from a widget that happens to be callable."""
    return inspect.isroutine(value) or isinstance(value, partial)


def _takes_widget(function: Callable[..., object]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return True
    except ValueError:  # a built-in without a signature
        pass
    return False


def _listed(value: object) -> Iterable[object]:
    return value if isinstance(value, list | tuple | set | frozenset) else (value,)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise _RefusedError(f"is {type(value).__name__}, not str")
    return str.__str__(value)


def _one_of(known: frozenset[str], value: object) -> str:
    if (text := _text(value)) not in known:
        raise _RefusedError(f"is {text[:40]!r}; use one of {', '.join(sorted(known))}")
    return text


def _actions(value: object) -> tuple[str, ...]:
    return tuple(sorted({_one_of(ACTION_NAMES, action) for action in _listed(value)}))


def _identities(value: object) -> tuple[int, ...]:
    if isinstance(value, _Widgets):
        value = [widget for reference in value if (widget := reference()) is not None]
    if not all(subjects.subject_of(widget) for widget in _listed(value)):
        raise _RefusedError("is neither a widget nor a list of widgets")
    return tuple(map(subjects.identity_of, _listed(value)))


def _json_object(value: object) -> str:
    if not isinstance(value, Mapping):
        raise _RefusedError(f"is {type(value).__name__}, not a JSON object; give a dict")
    try:
        return json.dumps(dict(value), allow_nan=False)
    except (TypeError, ValueError) as error:
        raise _RefusedError(f"is not JSON: {error}") from None


_CHECKS: dict[str, Callable[[object], Any]] = {
    "role": partial(_one_of, roles.ALL),
    "actions": _actions,
    "labelled_by": _identities,
    "described_by": _identities,
    "state": _json_object,
}

api._observer = _declare
