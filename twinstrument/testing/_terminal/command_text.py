"""What a command's own text shows of it, in nearly any language."""

from __future__ import annotations

import re

# An apostrophe opens no string, unless another on its line closes it.
_LITERAL = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'[^'\n]*'""", re.DOTALL)
_PAIRS = (("(", ")"), ("[", "]"), ("{", "}"))
_AMPERSAND = r"(?<![&|<>\\])&"
_ENDS_IN_JOB = re.compile(rf"""{_AMPERSAND}\s*(?:[)}}'"]|disown\b|\Z)""")
_HAS_JOB = re.compile(rf"{_AMPERSAND}(?![&>])|\bbg\b")
_JOB_NUMBER = re.compile(r"(?m)^\[\d+\](?: \d+|[ +-].*(?:&|continued.*)) *$")


def is_unfinished(command: str) -> bool:
    """Tell whether a command leaves a bracket or a quote open, or ends in a backslash."""
    code = _LITERAL.sub("", command)
    has_open_bracket = any(code.count(first) > code.count(last) for first, last in _PAIRS)
    return has_open_bracket or '"' in code or code.endswith("\\")


def starts_a_job(line: str, screen: str) -> bool:
    """Tell whether a line has had a shell start a background job. `screen` is the one after it."""
    return bool(_ENDS_IN_JOB.search(line) or (_HAS_JOB.search(line) and _JOB_NUMBER.search(screen)))
