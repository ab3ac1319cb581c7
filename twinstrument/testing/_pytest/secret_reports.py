"""Hide secrets in every string of one of pytest's reports, whatever plugin or style made it."""

from __future__ import annotations

import dataclasses
import linecache
import re
from itertools import groupby
from typing import Any
from warnings import WarningMessage

import pytest

from twinstrument.testing import _current
from twinstrument.testing._secrets.secrets import HIDDEN, Secrets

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
    "shown_name",
    "case_number",
}
_NAMED_VALUES = {"sections", "user_properties", "args"}  # lists of tuples that begin with a name
_TRACE_FILE = re.compile(r"(?:Trace: /.*\.html\n?)+|/.*-[0-9a-f]{8}(?:-\d+)?\.html")


def name_to_show(item: pytest.Item) -> str:
    """Return a test's name, with dots and the number of its case for a secret parameter."""
    secrets, (function, _, parameters) = _current.test.shared(Secrets), item.name.partition("[")
    if (shown := secrets.hidden_in_output(parameters[:-1])) == parameters[:-1]:
        return item.name
    indexes = dict.fromkeys(item.callspec.indices.values())  # type: ignore[attr-defined]
    return f"{function}[{shown.replace(HIDDEN, HIDDEN + '.'.join(map(str, indexes)), 1)}]"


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
    if style == "native":
        return list(map(secrets.hidden_in_traceback, lines))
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
