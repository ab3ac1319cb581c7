"""Remember what masked fields have held, so that it stays out of the log records that we send."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from twinstrument.model.secret_search import SecretSearch

_MOST_REMEMBERED = 256

_fields: dict[int, tuple[weakref.ref[Any], Callable[[Any], str | bytes]]] = {}
_last: dict[int, str] = {}
_earlier: dict[str, None] = {}  # an app logs a password after it has emptied or dropped the field


def watch(field: object, read: Callable[[Any], str | bytes], *, masked: bool) -> None:
    """Call this whenever a field is drawn. `read` must run none of the app's code."""
    key = id(field)
    if not masked:  # a session of prompts uses one buffer for all
        _forget(key)
        return
    if key not in _fields:
        _fields[key] = weakref.ref(field, lambda _: _forget(key)), read
    _look(key)


def hidden_in(text: str) -> str:
    for key in list(_fields):  # keys may have come since the last frame
        _look(key)
    if not (runs := [run for each in {*_earlier, *_last.values()} for run in runs_of(each, text)]):
        return text
    from twinstrument.model.secret_search import hidden

    # A handler of changes is told the new text before the field has it: one character more.
    return hidden(text, (range(r.start, r.stop + text[r.stop :][:1].isalnum()) for r in runs))


def runs_of(password: str, text: str) -> list[range]:
    """Find a password whole. The driver looks for its fragments, which takes longer."""
    return _search(password).in_text(text) if password else []


@lru_cache(2 * _MOST_REMEMBERED)
def _search(password: str) -> SecretSearch:
    from twinstrument.model.secret_search import SecretSearch  # most apps never need it

    return SecretSearch(password, parts="whole")


def _look(key: int) -> None:
    reference, read = _fields.get(key, (None, None))
    if reference is None or read is None or (field := reference()) is None:
        return
    value = read(field)
    text = value.decode(errors="replace") if isinstance(value, bytes) else value
    if not text.startswith(before := _last.get(key, "")):
        _remember(before)
    _last[key] = text


def _forget(key: int) -> None:
    _fields.pop(key, None)
    _remember(_last.pop(key, ""))


def _remember(text: str) -> None:
    if text:
        _earlier[text] = None
        if len(_earlier) > _MOST_REMEMBERED:
            del _earlier[next(iter(_earlier))]
