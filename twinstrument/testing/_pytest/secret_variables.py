"""Find the secrets among a test's variables, which pytest prints even if no app has had them."""

from __future__ import annotations

import os
import traceback
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from types import FrameType, FunctionType, ModuleType
from typing import Any

import pytest

from twinstrument.testing import _current
from twinstrument.testing._secrets import given, in_code
from twinstrument.testing._secrets.secrets import HIDDEN, Secrets, is_marked_for_all

_MOST_MEMBERS, _DEEPEST, _MOST_DIGITS, _LONGEST_VALUE = 500, 4, 30, 10_000
_RUNNERS = ("twinstrument.", "_pytest.", "pluggy.", "logging")
_SECRET_NAME = "secret"  # stands for the name of a variable that the test uses as a secret
_Place = tuple[object, ...]  # an argument's name, and the keys that lead to a member of it
# For each test function, the parameters that one of its cases has given to an app as a secret.
_PROVEN = pytest.StashKey[dict[object, set[_Place]]]()


def withhold_variables(item: pytest.Item, frames: Iterable[tuple[FrameType, int]]) -> None:
    """Take the fixtures, parameters and locals that are secret by their name or their use."""
    secrets, fixtures = _current.test.shared(Secrets), getattr(item, "funcargs", None) or {}
    names = getattr(item, "fixturenames", ())
    if not (secrets.has_apps or "terminal" in names or "terminal_factory" in names):
        return  # it is no test of ours
    function, parameters = getattr(item, "function", None), _parameters_of(item)
    proven = item.config.stash.setdefault(_PROVEN, {}).setdefault(function, set())
    texts = _texts_in(parameters.items())
    proven.update(place for place, text in texts.items() if secrets.hidden_in(text) == HIDDEN)
    for place in proven & texts.keys():
        secrets.withhold(texts[place])
    used = in_code.uses_in(function).names
    scopes = [(fixtures, used), (parameters, used)]
    for frame, line in frames:
        if not str(frame.f_globals.get("__name__")).startswith(_RUNNERS):
            uses = in_code.uses_in(frame.f_code)
            scopes.append((frame.f_locals, uses.names))
            for text in uses.literals_up_to(line):
                secrets.withhold(text)
    for variables, used in scopes:
        for name, value in list(variables.items()):
            for text, inner_name in _secrets_in(_SECRET_NAME if name in used else name, value):
                secrets.withhold(text, inner_name)


def withhold_after(item: pytest.Item, error: BaseException | None) -> None:
    """Take what the report of a phase may show. Its source lines hold the other cases too."""
    withhold_variables(item, traceback.walk_tb(error.__traceback__ if error else None))
    if error is not None and (secrets := _current.test.shared(Secrets)):
        own = _texts_in(_parameters_of(item).items())
        places = {place for place, text in own.items() if secrets.hidden_in_output(text) == HIDDEN}
        for case in _cases_of(item) if places else ():
            for place, text in _texts_in([case]).items():
                if place in places:
                    secrets.withhold(text, parts="whole")


def _parameters_of(item: pytest.Item) -> dict[str, object]:
    return dict(getattr(getattr(item, "callspec", None), "params", {}))


def _texts_in(members: Iterable[tuple[object, Any]], depth: int = _DEEPEST) -> dict[_Place, str]:
    """Return the texts among these values and in their containers, by their places."""
    texts: dict[_Place, str] = {}
    for key, value in islice(members, _MOST_MEMBERS):
        if (text := _text_of(value)) is not None and len(text) <= _LONGEST_VALUE:
            texts[(key,)] = text
        elif depth and (type(value) is dict or issubclass(type(value), list | tuple)):
            inner = _texts_in(value.items() if type(value) is dict else enumerate(value), depth - 1)
            texts |= {(key, *place): each for place, each in inner.items()}
    return texts


def is_secret_parameter(name: str, value: object, function: object | None) -> bool:
    """Tell whether `secret` has marked it, or in a test of ours, its name, form or use says so."""
    if isinstance(value, str) and is_marked_for_all(value):
        return True
    name = _SECRET_NAME if name in in_code.uses_in(function).names else name
    return function is not None and any(_secrets_in(name, _text_of(value)))


def _cases_of(item: pytest.Item) -> Iterator[tuple[str, object]]:
    """Yield each value that a `parametrize` of this test lists, with its argument's name."""
    for mark in item.iter_markers("parametrize"):
        with suppress(ValueError, TypeError):  # a plugin may take other arguments
            names, cases = [*mark.args, *mark.kwargs.values()][:2]
            names = names.replace(",", " ").split() if isinstance(names, str) else names
            for case in cases if isinstance(cases, list | tuple) else ():
                values = case.values if hasattr(case, "marks") else case
                is_bare = len(names) == 1 and not hasattr(case, "marks")
                yield from zip(names, [values] if is_bare else values, strict=False)


def _text_of(value: object) -> str | None:
    if type(value) is int and 0 <= value < 10**_MOST_DIGITS:
        return str(value)
    if type(value) is bytes:
        return value.decode(errors="replace")
    return value if type(value) is str else None


def _secrets_in(name: object, value: object) -> Iterator[given.Given]:
    if value is os.environ:  # as in the traceback of a variable that is not set
        yield from (given.Given(each.text, "secret") for each in given.in_variables(os.environ))
    for key, member in islice(_with_members(name, value, _DEEPEST), _MOST_MEMBERS):
        if (text := _text_of(member)) is not None and len(text) <= _LONGEST_VALUE:
            yield from given.in_words([text])
            if isinstance(key, str) and given.is_secret(key, text):
                yield given.Given(text, key)


def _with_members(name: object, value: Any, depth: int) -> Iterator[tuple[object, object]]:
    """Yield a value, and those that its repr may show, each with its name.

    This runs none of the test's code, which a property or a proxy would be.
    """
    yield name, value
    kind: Any = type(value)
    members: Iterable[tuple[object, object]] = ()
    if issubclass(kind, dict):
        members = dict.items(value)
    elif issubclass(kind, tuple) and hasattr(kind, "_fields"):
        members = zip(kind._fields, value, strict=False)
    elif kind in (list, tuple):
        members = ((name, each) for each in value)
    elif kind.__repr__ is not object.__repr__ and not kind.__module__.startswith(_RUNNERS):
        with suppress(AttributeError):
            is_code = issubclass(kind, ModuleType | type | FunctionType)
            members = () if is_code else object.__getattribute__(value, "__dict__").items()
    for key, member in list(islice(members, _MOST_MEMBERS if depth else 0)):
        yield from _with_members(key, member, depth - 1)
