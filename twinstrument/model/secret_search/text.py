"""What the ways to find a secret share: places in a text, and the forms that are compared."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

SHORTEST = 3  # anything shorter is inside some word on every screen
FRAGMENT = 5
LONG_FRAGMENT = 8  # pieces that stand apart meet by chance more often than those of one word
LONGEST_PASSWORD = 200  # a longer secret is a key file, of which a few characters tell nothing


class Span(NamedTuple):
    line: int
    start: int
    end: int


def merged(runs: Iterable[range]) -> list[range]:
    joined: list[range] = []
    for run in sorted(runs, key=lambda each: each.start):
        if joined and run.start <= joined[-1].stop:
            joined[-1] = range(joined[-1].start, max(run.stop, joined[-1].stop))
        else:
            joined.append(run)
    return joined


def occurrences(part: str, text: str) -> Iterator[range]:
    at = -1
    while (at := text.find(part, at + 1)) >= 0:
        yield range(at, at + len(part))


def folded(text: str) -> str:
    """Return a text in lower case, with each character in its place."""
    lower = text.replace("\u0130", "i").lower()  # that capital alone becomes two characters
    return lower.replace("\u03c2", "\u03c3")  # a final sigma


def plain(text: str) -> str:
    """Return a text without backslashes, so that no depth of quoting hides a secret."""
    return " ".join(text.replace("\\", "").split())


def is_set_apart(text: str, run: range) -> bool:
    """Tell whether a run is part of no longer word."""
    neighbours = text[run.start - 1 : run.start] + text[run.stop : run.stop + 1]
    return not any(map(str.isalnum, neighbours))


def is_counting(text: str) -> bool:
    """Tell whether a text is a run such as "1234", by which the rows of a list are marked too."""
    return text in "01234567890" or text in "abcdefghijklmnopqrstuvwxyz"
