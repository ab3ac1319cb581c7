"""Hide secrets in every string of one of pytest's reports, whatever plugin or style made it."""

from __future__ import annotations

import dataclasses
import linecache
import os
import re
import traceback
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from types import SimpleNamespace
from typing import Any
from warnings import WarningMessage

import pytest

from twinstrument.testing import _current
from twinstrument.testing._secrets import given
from twinstrument.testing._secrets.secrets import Secrets, is_marked_for_all

# These say which test or file is meant and how to print it. pytest cannot work with them changed.
_IDENTIFYING = {
    "nodeid",
    "id",
    "location",
    "keywords",
    "outcome",
    "when",
    "path",
    "style",
    "result",
}
_NAMED_VALUES = {"sections", "user_properties", "args"}  # lists of tuples that begin with a name
_TRACE_FILE = re.compile(r"(?:Trace: /.*\.html\n?)+|/.*-[0-9a-f]{8}(?:-\d+)?\.html")
_MOST_MEMBERS, _MOST_DIGITS, _LONGEST_VALUE = 200, 30, 10_000
_NATIVE_FRAME = re.compile(r'[ |]*File ".*\n')


def withhold_variables(item: pytest.Item, error: BaseException | None) -> None:
    """Take the fixtures, parameters and locals whose names say that they are secret.

    The test may have failed before it gave them to an app, and pytest prints them.
    """
    secrets, fixtures = _current.test.shared(Secrets), getattr(item, "funcargs", None) or {}
    if not (secrets.has_apps or {"terminal", "terminal_factory"} & fixtures.keys()):
        return  # it is no test of ours
    parameters = getattr(getattr(item, "callspec", None), "params", {})
    for variables in (fixtures, parameters, *_locals_of(error)):
        for name, value in list(variables.items()):
            for text, inner_name in _secrets_in(name, value):
                secrets.withhold(text, inner_name)


def is_secret_parameter(name: str, value: object, *, is_ours: bool) -> bool:
    """Tell whether `secret` has marked it, or in a test of ours, whether its name or form does."""
    if isinstance(value, str) and is_marked_for_all(value):
        return True
    text = value.decode(errors="replace") if isinstance(value, bytes) else value
    return is_ours and any(_secrets_in(name, text, is_member=True))


def _secrets_in(name: object, value: Any, *, is_member: bool = False) -> Iterator[given.Given]:
    """Look one level into the containers whose repr shows their members."""
    if type(value) is int and 0 <= value < 10**_MOST_DIGITS:
        value = str(value)
    if type(value) is str and len(value) <= _LONGEST_VALUE:
        yield from given.in_words([value])
        if isinstance(name, str) and given.is_secret(name, value):
            yield given.Given(value, name)
    elif value is os.environ:  # as in the traceback of a variable that is not set
        yield from (given.Given(each.text, "secret") for each in given.in_variables(os.environ))
    elif not is_member:
        for key, member in islice(_members(value), _MOST_MEMBERS):
            yield from _secrets_in(key, member, is_member=True)


def _members(value: Any) -> Iterable[tuple[object, object]]:
    """Run none of the test's code, which a property or a proxy would be."""
    kind = type(value)
    if kind is dict:
        return list(value.items())
    if issubclass(kind, tuple):
        return zip(getattr(kind, "_fields", ()), value, strict=False)
    is_record = dataclasses.is_dataclass(kind) or kind is SimpleNamespace
    return list(getattr(value, "__dict__", {}).items()) if is_record else ()


def _locals_of(error: BaseException | None) -> Iterator[dict[str, Any]]:
    for frame, _ in traceback.walk_tb(error.__traceback__ if error else None):
        module = str(frame.f_globals.get("__name__"))
        if not module.startswith(("twinstrument.", "_pytest.", "pluggy.")):
            yield frame.f_locals


def hide_in_report(report: pytest.TestReport | pytest.CollectReport) -> None:
    if secrets := _current.test.shared(Secrets):
        _hide_in_fields(report, list(vars(report)), secrets)


def hide_in_warning(warning: WarningMessage) -> None:
    if secrets := _current.test.shared(Secrets):
        if (text := secrets.hidden_in_output(str(warning.message))) != str(warning.message):
            warning.message = text
        line = warning.line or linecache.getline(warning.filename, warning.lineno)
        warning.line = secrets.hidden_in_source(line)


def _hide_in_fields(owner: Any, names: list[str], secrets: Secrets) -> None:
    for name in names:
        if name.lstrip("_") in _IDENTIFYING:
            continue
        value = getattr(owner, name)
        if name == "lines":
            value = _hidden_lines(owner, secrets)
        elif name in _NAMED_VALUES:
            value = [(each[0], *_hidden(tuple(each[1:]), secrets)) for each in value]
        elif name == "longrepr" and isinstance(value, tuple):  # of a skip: file, line and reason
            value = (*value[:2], *_hidden(value[2:], secrets))
        else:
            value = _hidden(value, secrets)
        object.__setattr__(owner, name, value)  # it may be frozen


def _hidden(value: Any, secrets: Secrets) -> Any:
    if isinstance(value, str):
        return value if _TRACE_FILE.fullmatch(value) else secrets.hidden_in_output(value)
    if type(value) in (list, tuple):
        return type(value)(_hidden(each, secrets) for each in value)
    if type(value) is dict:
        return {name: _hidden(each, secrets) for name, each in value.items()}
    if hasattr(value, "toterminal"):  # a part of a traceback
        _hide_in_fields(value, list(vars(value)), secrets)
    elif dataclasses.is_dataclass(value) and type(value).__module__.startswith(
        ("_pytest", "pytest")
    ):
        _hide_in_fields(value, [each.name for each in dataclasses.fields(value)], secrets)
    return value


def _hidden_lines(entry: Any, secrets: Secrets) -> list[str]:
    """Hide secrets in the lines of a traceback's entry, or of its locals. Names in code stay."""
    style, lines = getattr(entry, "style", None), list(entry.lines)
    if style == "native":  # each is a frame with its source, or a message
        return [
            frame[0] + secrets.hidden_in_source(each[frame.end() :])
            if (frame := _NATIVE_FRAME.match(each))
            else secrets.hidden_in_output(each)
            for each in lines
        ]
    if style is None:
        pairs = (line.partition(" = ") for line in lines)
        return [
            name + is_ + secrets.hidden_in_output(value)
            if name.strip().isidentifier() and is_
            else secrets.hidden_in_output(name + is_ + value)
            for name, is_, value in pairs
        ]
    shown = []
    for is_message, run in groupby(lines, lambda line: style == "value" or line[:2] == "E "):
        hide = secrets.hidden_in_output if is_message else secrets.hidden_in_source
        shown += hide("\n".join(run)).split("\n")
    return shown
