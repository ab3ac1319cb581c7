"""Read the settings that apply to every launch, and refuse a bad one before any test runs."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import pytest

if TYPE_CHECKING:
    from twinstrument.testing.launching import LaunchOptions

T = TypeVar("T")

_SIZE = re.compile(r"[\[(\s'\"]*(\d+)[\s,'\"xX\u00d7]+(\d+)[\])\s'\"]*")
_MILLISECONDS = "a number of milliseconds, such as 10000"


def launch_options(config: pytest.Config) -> LaunchOptions:
    """Return the options of `launch` that the settings and the command line give."""
    options: LaunchOptions = {}
    if size := _setting(config, "terminal_size", _size, 'columns and rows, such as "100x30"'):
        options["size"] = size
    if (timeout := _setting(config, "terminal_timeout", _timeout, _MILLISECONDS)) is not None:
        options["timeout"] = timeout
    if (given := config.getoption("terminal_timeout")) is not None:
        try:
            options["timeout"] = _timeout(given)
        except ValueError:
            raise pytest.UsageError(f"--terminal-timeout is {_MILLISECONDS}: {given!r}") from None
    if names := _setting(config, "terminal_background", _names, "a list of names"):
        options["background"] = names
    return options


def _setting(config: pytest.Config, name: str, parse: Callable[[Any], T], form: str) -> T | None:
    try:
        value = config.getini(name)
        return None if value in (None, "", []) else parse(value)  # pytest 7 gives [] for unset
    except (TypeError, ValueError, pytest.UsageError) as error:
        raise pytest.UsageError(f"the setting {name} is {form}: {error}") from None


def _size(value: object) -> tuple[int, int]:
    from twinstrument.testing.app import checked_size

    if not (size := _SIZE.fullmatch(str(value))):
        raise ValueError(repr(value))
    return checked_size((int(size[1]), int(size[2])))


def _timeout(value: str | float) -> float:
    if not 0 <= (timeout := float(value)) < math.inf:
        raise ValueError(repr(value))
    return int(timeout) if timeout.is_integer() else timeout


def _names(values: list[str]) -> list[str]:
    """An ini file's names may have commas between them."""
    if not all(isinstance(each, str) for each in values):
        raise ValueError(repr(values))
    return [name.strip() for each in values for name in each.split(",") if name.strip()]
