"""Write values and calls as Python source, for reports, locators and generated tests."""

from __future__ import annotations

import datetime
import os
from collections.abc import Mapping

_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
# Each of these keywords has the same default wherever the API takes it.
_DEFAULTS: dict[str, tuple[object, ...]] = {
    "button": ("left",),
    "modifiers": ((), []),
    **dict.fromkeys(("exact", "force", "ignore_case", "include_hidden"), (False,)),
}


class Code(str):
    """An expression, which `literal` writes as it is. Never make one from an app's text."""


def call(function: str, /, *arguments: object, **keywords: object) -> Code:
    """Return the source of a call, without the keywords that are None or at their default."""
    named = (
        f"{name}={literal(value)}"
        for name, value in keywords.items()
        if value is not None and value not in _DEFAULTS.get(name, ())
    )
    return Code(f"{function}({', '.join([*map(literal, arguments), *named])})")


def literal(value: object) -> str:
    """Return an expression for a value. A text only ever becomes one printable string literal."""
    match value:
        case Code():
            return str(value)
        case str():
            quote = "'" if value.count('"') > value.count("'") else '"'
            escapes = _ESCAPES | {quote: "\\" + quote}
            spelled = (escapes.get(c) or (c if c.isprintable() else ascii(c)[1:-1]) for c in value)
            return f"{quote}{''.join(spelled)}{quote}"
        case os.PathLike():
            return call("Path", os.fspath(value))
        case datetime.date():
            return literal(value.isoformat())
        case Mapping():
            return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
        case list():
            return f"[{', '.join(map(literal, value))}]"
        case tuple():
            return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    return repr(value)
