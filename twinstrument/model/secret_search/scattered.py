"""Find a secret whatever stands between its characters: blanks, signs, borders or colours."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from twinstrument.model.secret_search.text import (
    FRAGMENT,
    LONG_FRAGMENT,
    LONGEST_PASSWORD,
    SHORTEST,
    folded,
    is_counting,
    is_set_apart,
    merged,
    occurrences,
)

_COLOUR = re.compile(r"(?:\x1b|\\x1b|\\u001b)\[[\d;]*m")
_BASE64 = re.compile(r"[\w+/-]*=*")
_LONE = re.compile(r"(?m)^.*(?<![\w\\])([^\W_])(?!\w)")  # the last in its row
_LONE_SIGN = re.compile(r"""(?m) ["']?(\S)["']? ?$""")
_LONGEST_WORD, _ROWS_A_KEY = 4096, 4


class Scattered:
    """Compares only the letters and digits, and the `signs`, of a secret and a text."""

    def __init__(
        self,
        secret: str,
        public: str = "",
        signs: str = "",
        *,
        is_encoded: bool = False,
        clipped: bool = False,
    ) -> None:
        """With `clipped`, it also finds the short ends of the secret where they are spaced out."""
        self._signs = "".join(sorted(set(signs)))
        self._whole = whole = _kept(folded(secret), self._signs)
        public = _kept(public, self._signs)
        windows = [*_windows(whole, LONG_FRAGMENT)]
        if not is_encoded and len(whole) <= LONGEST_PASSWORD:
            windows += _windows(whole, FRAGMENT)
        wanted = {whole, *(each for each in windows if len(set(each)) >= SHORTEST)}
        self._wanted = [each for each in wanted if len(each) > SHORTEST and each not in public]
        lengths = range(SHORTEST, FRAGMENT) if clipped else ()
        ends = {end for length in lengths for end in (whole[:length], whole[-length:])}
        self._wanted += [
            end
            for end in ends - {*self._wanted}
            if len(set(end)) >= SHORTEST and not is_counting(end) and end not in public
        ]

    def find(self, text: str) -> Iterator[range]:
        text = _without_colours(text)
        kept = _kept(text, self._signs)
        for wanted in self._wanted:
            for run in occurrences(wanted, kept):
                places = _places(text, self._signs)[run.start : run.stop]
                if self._counts(
                    text, places, is_whole=wanted == self._whole and len(run) > SHORTEST
                ):
                    yield from _without_separators(text, places)

    def _counts(self, text: str, places: list[int], *, is_whole: bool) -> bool:
        """A short run has to be spaced out or be the whole secret, and be part of no other word."""
        start, stop = places[0], places[-1] + 1
        if "\n" in text[start:stop] and is_counting(self._whole):
            return False
        if len(places) >= LONG_FRAGMENT:
            return True
        gaps = {text[a + 1 : b] for a, b in pairwise(places)}
        is_spaced = "" not in gaps
        if len(places) < FRAGMENT:  # as in a row of boxes, and unlike a version or a column
            is_spaced = is_spaced and len(gaps) == 1 and not {".", "\n"} & {*min(gaps)}
        return (is_whole or is_spaced) and is_set_apart(text, range(start, stop))


class OneToARow:
    """Finds a secret of which each row has one character among other text, as a log of keys has."""

    def __init__(self, secret: str) -> None:
        whole = _kept(folded(secret), "")
        windows = _windows(whole, FRAGMENT) if len(whole) <= LONGEST_PASSWORD else ()
        varied = (each for each in {whole, *windows} if len(set(each)) >= SHORTEST)
        self._wanted = [each for each in varied if len(each) > SHORTEST and not is_counting(each)]
        self._signs = {each for each in secret if not each.isalnum()}

    def find(self, text: str) -> Iterator[range]:
        column, places = _column(text)
        for run in (run for each in self._wanted for run in occurrences(each, column)):
            start, stop = places[run.start], places[run.stop - 1]
            if text.count("\n", start, stop) <= _ROWS_A_KEY * len(run):
                yield from (range(places[index], places[index] + 1) for index in run)
                signs = _LONE_SIGN.finditer(text, start, stop)
                yield from (range(*each.span(1)) for each in signs if each[1] in self._signs)


class Encoded:
    """Finds base64 in either alphabet, and takes its whole word, whose ends hold bits of it too."""

    def __init__(self, code: str) -> None:
        whole = _kept(code, "")
        wanted = {whole, *_windows(whole, LONG_FRAGMENT)}
        self._wanted = [each for each in wanted if len(each) > SHORTEST]

    def find(self, text: str) -> Iterator[range]:
        kept = _kept(text, "")
        for run in merged(run for each in self._wanted for run in occurrences(each, kept)):
            for part in _words(_places(text, "")[run.start : run.stop]):
                before = text[max(part.start - _LONGEST_WORD, 0) : part.start][::-1]
                left, right = _BASE64.match(before), _BASE64.match(text, part.stop)
                assert left is not None
                assert right is not None
                yield range(part.start - len(left[0].rstrip("=")), right.end())


def _windows(text: str, width: int) -> Iterator[str]:
    """Yield each run of this width. Of a key file, yield just enough to cover it."""
    step = width if len(text) > LONGEST_PASSWORD else 1
    yield from (text[at : at + width] for at in range(0, len(text) - width, step))
    yield text[-width:]


def _words(places: list[int]) -> list[range]:
    return merged(range(at, at + 1) for at in places)


def _without_separators(text: str, places: list[int]) -> Iterator[range]:
    """Yield the runs of these places. Single ones in a line are joined, to hide their number."""
    words = _words(places)
    yield from words
    for left, right in pairwise(words):
        if len(left) == len(right) == 1 and "\n" not in text[left.stop : right.start]:
            yield range(left.start, right.stop)


def _pattern(signs: str) -> str:
    return rf"(?:[^\W_]|[{re.escape(signs)}])+" if signs else r"[^\W_]+"


@lru_cache(4)  # each form of each secret is sought in the same text
def _without_colours(text: str) -> str:
    return folded(_COLOUR.sub(lambda colour: " " * len(colour[0]), text))


@lru_cache(2)
def _column(text: str) -> tuple[str, list[int]]:
    """Return a character that stands by itself from each row that has one, and their places."""
    text = _without_colours(text)
    places = [each.start(1) for each in _LONE.finditer(text)]
    return "".join(text[at] for at in places), places


@lru_cache(8)
def _kept(text: str, signs: str) -> str:
    return "".join(re.findall(_pattern(signs), text))


@lru_cache(2)
def _places(text: str, signs: str) -> list[int]:
    """Return where in the text each character of `_kept` is."""
    return [at for each in re.finditer(_pattern(signs), text) for at in range(*each.span())]
