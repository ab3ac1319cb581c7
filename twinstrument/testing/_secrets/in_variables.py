"""Find the secrets among a test's variables, which a runner prints even if no app has had them."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from types import FrameType, FunctionType, ModuleType
from typing import Any

from twinstrument.testing._secrets import given, in_code
from twinstrument.testing._secrets.secrets import Secrets

MOST_MEMBERS, DEEPEST, LONGEST_VALUE = 500, 4, 10_000
SECRET_NAME = "secret"  # stands for the name of a variable that the test uses as a secret
_MOST_DIGITS = 30
_RUNNERS = ("twinstrument.", "_pytest.", "pluggy.", "unittest.", "behave.", "logging")


def withhold_in_frames(secrets: Secrets, frames: Iterable[tuple[FrameType, int]]) -> None:
    """Take the locals and literals that are secret by their name or their use."""
    for frame, line in frames:
        if not str(frame.f_globals.get("__name__")).startswith(_RUNNERS):
            uses = in_code.uses_in(frame.f_code)
            for text in uses.literals_up_to(line):
                secrets.withhold(text)
            withhold(secrets, frame.f_locals, uses.names)


def withhold(secrets: Secrets, variables: Mapping[str, object], used: Collection[str]) -> None:
    """Take the variables that are secret by their name, or are among those `used` as secrets."""
    for name, value in list(variables.items()):
        for text, inner_name in secrets_in(SECRET_NAME if name in used else name, value):
            secrets.withhold(text, inner_name)


def text_of(value: object) -> str | None:
    if type(value) is int and 0 <= value < 10**_MOST_DIGITS:
        return str(value)
    if type(value) is bytes:
        return value.decode(errors="replace")
    return value if type(value) is str else None


def secrets_in(name: object, value: object) -> Iterator[given.Given]:
    if value is os.environ:  # as in the traceback of a variable that is not set
        yield from (given.Given(each.text, "secret") for each in given.in_variables(os.environ))
    for key, member in islice(_with_members(name, value, DEEPEST), MOST_MEMBERS):
        if (text := text_of(member)) is not None and len(text) <= LONGEST_VALUE:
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
    for key, member in list(islice(members, MOST_MEMBERS if depth else 0)):
        yield from _with_members(key, member, depth - 1)
