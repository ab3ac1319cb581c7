"""Find the secrets among a test's fixtures and parameters, and those of its other cases."""

from __future__ import annotations

import traceback
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from types import FrameType
from typing import Any

import pytest

from twinstrument.testing import _current
from twinstrument.testing._secrets import in_code, in_variables
from twinstrument.testing._secrets.in_variables import DEEPEST, LONGEST_VALUE, MOST_MEMBERS, text_of
from twinstrument.testing._secrets.secrets import HIDDEN, Secrets, is_marked_for_all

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
    for variables in fixtures, parameters:
        in_variables.withhold(secrets, variables, used)
    in_variables.withhold_in_frames(secrets, frames)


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


def _texts_in(members: Iterable[tuple[object, Any]], depth: int = DEEPEST) -> dict[_Place, str]:
    """Return the texts among these values and in their containers, by their places."""
    texts: dict[_Place, str] = {}
    for key, value in islice(members, MOST_MEMBERS):
        if (text := text_of(value)) is not None and len(text) <= LONGEST_VALUE:
            texts[(key,)] = text
        elif depth and (type(value) is dict or issubclass(type(value), list | tuple)):
            inner = _texts_in(value.items() if type(value) is dict else enumerate(value), depth - 1)
            texts |= {(key, *place): each for place, each in inner.items()}
    return texts


def is_secret_parameter(name: str, value: object, function: object | None) -> bool:
    """Tell whether `secret` has marked it, or in a test of ours, its name, form or use says so."""
    if isinstance(value, str) and is_marked_for_all(value):
        return True
    name = in_variables.SECRET_NAME if name in in_code.uses_in(function).names else name
    return function is not None and any(in_variables.secrets_in(name, text_of(value)))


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
