"""Refuse an argument of the wrong type, which would otherwise make a check that matches nothing."""

from __future__ import annotations

__tracebackhide__ = True


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"`{name}` is True or False, not {value!r}")
    return value


def integer(name: str, value: object, *, least: int | None = None) -> int:
    if not isinstance(value, int) or isinstance(value, bool):
        raise TypeError(f"`{name}` is an int, not {value!r}")
    if least is not None and value < least:
        raise ValueError(f"`{name}` is at least {least}, not {value}")
    return value


def string(name: str, value: object) -> str:
    """The value is not shown, as it may be a password."""
    if not isinstance(value, str):
        raise TypeError(f"`{name}` is a str, not {type(value).__name__}")
    return value


def state(name: str, value: object) -> object:
    """Check a value for one of a node's states."""
    if name == "level":
        return integer(name, value, least=1)
    if name != "checked":
        return flag(name, value)
    if not isinstance(value, bool) and value != "mixed":
        raise TypeError(f'`checked` is True, False or "mixed", not {value!r}')
    return value
