"""Compile once the source that `NamedTuple` and `dataclass` write for each of our classes."""

from __future__ import annotations

import collections
import dataclasses
import marshal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from twinstrument.catalog import memos

_MEMO = "generated"
# Each module that writes source, and the built-in function to which it hands that.
_WRITERS = ((vars(collections), eval), (vars(dataclasses), exec))


@contextmanager
def reusing_generated_code() -> Iterator[None]:
    """Have those modules run a text's code from the memo. It is the same code for any caller."""
    if any(run.__name__ in names for names, run in _WRITERS):  # one module is importing another
        yield
        return
    count = len(known := _known())
    for names, run in _WRITERS:
        names[run.__name__] = partial(_run, run)
    try:
        yield
    finally:
        for names, run in _WRITERS:
            names.pop(run.__name__, None)
    if len(known) > count:
        memos.store(_MEMO, known.copy())


@cache
def _known() -> dict[tuple[str, str], bytes]:
    return memos.stored(_MEMO) or {}


def _run(run: Callable[..., object], source: Any, *namespaces: Any) -> object:
    if (code := _known().get(key := (source, run.__name__))) is None:
        compiled = compile(source, "<string>", run.__name__, dont_inherit=True)
        code = _known()[key] = marshal.dumps(compiled)
    return run(marshal.loads(code), *namespaces)
