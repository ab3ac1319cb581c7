"""The one matcher of secrets, for the probes and the driver.

It finds a secret whole, escaped, in long fragments, and where a widget has wrapped it. Backslashes
do not count, in the secret or in the text, so that no depth of quoting hides one.
"""

from __future__ import annotations

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from twinstrument.model.secret_names import HIDDEN

SHORTEST = 3  # anything shorter is on every screen by chance
FRAGMENT = 5
_WRAPPED_FRAGMENT = 8  # pieces of adjacent rows meet by chance more often than those of one
_SPACED_LENGTHS = range(4, 65)  # of a secret that may stand in boxes, or be written as keys
_CACHED_LINES = 4096
_CACHED_TEXTS = 4  # each of a test's reports holds the same captured output
_LONG_TEXT = 10_000  # from here, it pays to compile a pattern that skips most lines
_LONGEST_SIFTED = 200  # with more letters, that pattern is slower than reading each line


class Span(NamedTuple):
    line: int
    start: int
    end: int


class _Piece(NamedTuple):
    """What a wrap could have left of a secret in one line."""

    start: int  # in the line
    end: int
    first: int  # in the secret's letters
    stop: int


class SecretSearch:
    """Finds one secret, in each of its spellings."""

    def __init__(
        self, secret: str, public: str = "", *, whole_only: bool = False, spares_words: bool = False
    ) -> None:
        """A fragment that is in `public` is the app's own word: hiding it would be a hint.

        With `spares_words`, so is a short one inside a word, as "test-" is in "pytest-cov".
        """
        public = _plain(public).casefold()
        self._spellings = [
            _Spelling(
                each,
                public,
                fragments=not whole_only,
                wraps=not whole_only,
                spares_words=spares_words,
            )
            for each in set(_spellings(secret))
        ]
        letters = "".join(secret.split())
        if (
            len(letters) in _SPACED_LENGTHS
            and (spaced := " ".join(letters)).casefold() not in public
        ):
            is_varied = not whole_only and len(set(letters)) >= SHORTEST
            self._spellings.append(_Spelling(spaced, public, fragments=is_varied, wraps=False))
        self._in_long_text = lru_cache(_CACHED_TEXTS)(self._search)

    def in_lines(self, lines: Sequence[str]) -> Iterator[Span]:
        """Yield where the rows of a screen, or any other lines, show it. Spans may overlap."""
        for spelling in self._spellings:
            yield from spelling.find(lines)

    def in_text(self, text: str) -> list[range]:
        """Return the runs of a text that show it, in order."""
        return list(self._in_long_text(text)) if len(text) > _LONG_TEXT else self._search(text)

    def _search(self, text: str) -> list[range]:
        found: list[range] = []
        # A quoted text has its line breaks spelled out.
        for form in (text, text.replace("\\n", " \n"))[: 1 + ("\\n" in text)]:
            if len(form) > _LONG_TEXT:
                lines, plain = _split(form)
                spans = [span for each in self._spellings for span in each.sift(lines, plain)]
            else:
                spans = list(self.in_lines(lines := form.split("\n")))
            if spans:
                starts = [0, *accumulate(len(line) + 1 for line in lines)]
                found += (range(starts[n] + start, starts[n] + end) for n, start, end in spans)
        return _merged(found)


def hidden(text: str, runs: Iterable[range]) -> str:
    """Return a text with dots in place of these runs, which do not tell how long they were."""
    kept, start = [], 0
    for run in _merged(runs):
        kept.append(text[start : run.start])
        start = run.stop
    return HIDDEN.join([*kept, text[start:]])


def _merged(runs: Iterable[range]) -> list[range]:
    merged: list[range] = []
    for run in sorted(runs, key=lambda each: each.start):
        if merged and run.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(run.stop, merged[-1].stop))
        else:
            merged.append(run)
    return merged


def _spellings(text: str) -> Iterator[str]:
    yield unicodedata.normalize("NFC", text)
    yield text
    if len(text) >= SHORTEST and not (text.isascii() and text.isprintable()):
        yield from (each[1:-1] for each in (repr(text), ascii(text), json.dumps(text)))
        yield repr(text.encode(errors="replace"))[2:-1]


class _Spelling:
    """Finds one spelling of a secret."""

    def __init__(
        self, secret: str, public: str, *, fragments: bool, wraps: bool, spares_words: bool = False
    ) -> None:
        self._whole = whole = _plain(secret)
        self._spares_words = spares_words
        # Each letter, after a space if blanks come before it.
        self._letters: list[str] = re.findall(r" ?\S", whole)
        count = len(self._letters)
        self._wanted = {whole} if count >= SHORTEST else set()
        if fragments:
            public = "" if whole.casefold() in public else public
            starts = range(count - FRAGMENT + 1)
            windows = ("".join(self._letters[at : at + FRAGMENT]).lstrip() for at in starts)
            # One repeated sign, as in the heading of a key file, is a rule on many screens.
            self._wanted |= {
                each
                for each in windows
                if each.casefold() not in public
                and (each[0].isalnum() or each.strip(each[0] + " "))
            }
        self._lengths = set(map(len, self._wanted))
        # Where in the secret each letter is, and each pair of letters.
        self._places: dict[str, list[int]] = defaultdict(list)
        for index, letter in enumerate(self._letters if wraps else ()):
            self._places[letter[-1]].append(index)
            if index + 1 < count:
                self._places[letter[-1] + self._letters[index + 1]].append(index)
        # A piece begins with the secret's first letter, or with any of them where a word begins.
        self._starts = re.compile(
            rf"{re.escape(whole[:1])}|(?<![^\W_])[{re.escape(''.join(set(whole) - {' '}) or ' ')}]"
        )
        self._in_line = lru_cache(_CACHED_LINES)(self._search_line)

    def find(self, lines: Sequence[str]) -> Iterator[Span]:
        if not self._wanted:
            return
        found = list(map(self._in_line, lines))
        for index, (spans, _) in enumerate(found):
            yield from (Span(index, *span) for span in spans)
        if not self._places:
            return
        rows = [pieces for _, pieces in found]
        # For each row: how many letters of a chain can lie above a piece, and how many below it.
        above, below = [dict[int, int]()], [dict[int, int]()]
        for pieces in rows:
            above.append(_extended(above[-1], [(each.first, each.stop) for each in pieces]))
        for pieces in reversed(rows):
            below.append(_extended(below[-1], [(each.stop, each.first) for each in pieces]))
        enough = min(len(self._letters), _WRAPPED_FRAGMENT)
        for index, pieces in enumerate(rows):
            for start, end, first, stop in pieces:
                others = above[index].get(first, 0) + below[-index - 2].get(stop, 0)
                if others and others + stop - first >= enough:
                    yield Span(index, start, end)

    def sift(self, lines: Sequence[str], plain: str) -> Iterator[Span]:
        """Yield what `find` does, but read only the lines around a clue. See `_split`."""
        if len(self._letters) > _LONGEST_SIFTED or not self._wanted:
            yield from self.find(lines)
            return
        blocks, line, at = [], 0, 0
        for clue in self._clue.finditer(plain):
            line, at = line + plain.count("\n", at, clue.start()), clue.start()
            blocks.append(range(max(line - 1, 0), line + 2))
        for block in _merged(blocks):
            spans = self.find(lines[block.start : block.stop])
            yield from (each._replace(line=block.start + each.line) for each in spans)

    @cached_property
    def _clue(self) -> re.Pattern[str]:
        """A pattern that is in, or next to, each line that shows some of the secret.

        Of two wrapped rows, one has half of the letters. Of more, the inner ones are set apart.
        """
        if not self._places:
            return re.compile(_any_of(self._wanted))
        letters = self._letters
        count, half = len(letters), (min(len(letters), _WRAPPED_FRAGMENT) + 1) // 2
        long = {"".join(letters[at : at + half]).lstrip() for at in range(count - half + 1)}
        short = {
            "".join(letters[at : at + length]).lstrip()
            for length in range(1, half)
            for at in range(1, count - length)
            if length > 1 or " " in letters[at] + letters[at + 1]
        }
        return re.compile(_any_of(long, short))

    def _search_line(self, line: str) -> tuple[list[tuple[int, int]], list[_Piece]]:
        text, spans = _plain(line), list[tuple[int, int]]()
        present: Iterable[str] = filter(text.__contains__, self._wanted)
        if len(self._wanted) > len(text):  # as for a key file
            windows = (text[at : at + n] for n in self._lengths for at in range(len(text)))
            present = self._wanted.intersection(windows)
        for wanted in present:
            at = -1
            while (at := text.find(wanted, at + 1)) >= 0:
                spans.append((at, at + len(wanted)))
        if spans and self._spares_words:
            runs = _merged(range(*each) for each in spans)
            spans = [(run.start, run.stop) for run in runs if not self._is_in_a_word(text, run)]
        pieces = list(self._pieces(text)) if self._places else []
        if text == line or not (spans or pieces):
            return spans, pieces
        offsets = _offsets(line, text)
        return (
            [(offsets[start], offsets[end - 1] + 1) for start, end in spans],
            [_Piece(offsets[start], offsets[end - 1] + 1, *rest) for start, end, *rest in pieces],
        )

    def _is_in_a_word(self, text: str, run: range) -> bool:
        part = text[run.start : run.stop]
        if len(part) >= _WRAPPED_FRAGMENT or self._whole in part or re.search(r"[^a-z_-]", part):
            return False
        return text[run.start - 1 : run.start].isalpha() or text[run.stop : run.stop + 1].isalpha()

    def _pieces(self, text: str) -> Iterator[_Piece]:
        """Others' text may share the row, but a blank or a border sets it apart."""
        letters = self._letters
        for found in self._starts.finditer(text):
            start = found.start()
            pair = text[start : start + 2]
            firsts = self._places.get(pair if pair[1:].isalnum() else found[0], [])
            if (
                pair[1:].isalnum() and found[0] == letters[-1][-1]
            ):  # the end needs no blank after it
                firsts = [*firsts, len(letters) - 1]
            for first in firsts:
                if first and text[start - 1 : start].isalnum():
                    break
                end, stop = start + 1, first + 1
                while True:
                    is_last = stop == len(letters)
                    is_set_apart = is_last or not text[end : end + 1].isalnum()
                    # One letter is anywhere by chance, so it has to begin or end a word.
                    is_edge = is_last or not first or " " in letters[first] + letters[stop]
                    if is_set_apart and (stop - first > 1 or is_edge):
                        yield _Piece(start, end, first, stop)
                    if is_last or not text.startswith(letters[stop], end):
                        break
                    end, stop = end + len(letters[stop]), stop + 1


def _extended(chains: dict[int, int], steps: list[tuple[int, int]]) -> dict[int, int]:
    """Map each place in the secret to the length of the longest chain that reaches it."""
    longer: dict[int, int] = {}
    for source, target in steps:
        longer[target] = max(longer.get(target, 0), chains.get(source, 0) + abs(target - source))
    return longer


def _any_of(texts: Iterable[str], set_apart: Iterable[str] = ()) -> str:
    """Return a pattern whose branches begin with distinct literals, which `re` skips to quickly."""
    endings = defaultdict[str, list[str]](list)
    for text in texts:
        endings[text[0]].append(re.escape(text[1:]))
    for text in set_apart:
        endings[text[0]].append(rf"{re.escape(text[1:])}(?![^\W_])(?<![^\W_].{{{len(text)}}})")
    return "|".join(f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in endings.items())


@lru_cache(2)  # each secret is sought in the same text
def _split(text: str) -> tuple[list[str], str]:
    """Return the lines of a text, and their plain forms as one text."""
    lines = text.split("\n")
    return lines, "\n".join(map(_plain, lines))


def _plain(text: str) -> str:
    return " ".join(text.replace("\\", "").split())


def _offsets(line: str, plain: str) -> list[int]:
    """Return where in the line each character of its plain form is. A space is with its word."""
    places = [at for at, each in enumerate(line) if each != "\\" and not each.isspace()]
    return [places[count - 1] for count in accumulate(each != " " for each in plain)]
