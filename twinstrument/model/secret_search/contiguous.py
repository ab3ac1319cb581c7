"""Find a secret whole, in long fragments, and where a widget has wrapped it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from twinstrument.model.secret_search.text import (
    FRAGMENT,
    LONG_FRAGMENT,
    LONGEST_PASSWORD,
    SHORTEST,
    Span,
    folded,
    merged,
    occurrences,
    plain,
)

LONG_TEXT = 10_000  # from here, it pays to compile a pattern that skips most lines
_CACHED_LINES, _WIDEST_ROW = 4096, 2000


class _Piece(NamedTuple):
    """What a wrap could have left of a secret in one line."""

    start: int  # in the line
    end: int
    first: int  # in the secret's letters
    stop: int


class Contiguous:
    """Finds one spelling of a secret where its characters follow each other."""

    def __init__(
        self,
        secret: str,
        public: str = "",
        *,
        any_case: bool = False,
        fragments: bool = False,
        wraps: bool = False,
        spares_words: bool = False,
    ) -> None:
        self._whole = whole = plain(folded(secret) if any_case else secret)
        self._any_case, self._spares_words = any_case, spares_words
        # Each letter, after a space if blanks come before it.
        self._letters: list[str] = re.findall(r" ?\S", whole)
        count = len(self._letters)
        self._wanted = {whole} if count >= SHORTEST else set()
        if fragments:
            starts = range(count - FRAGMENT + 1)
            windows = ("".join(self._letters[at : at + FRAGMENT]).lstrip() for at in starts)
            # One repeated sign, as in the heading of a key file, is a rule on many screens.
            self._wanted |= {
                each
                for each in windows
                if folded(each) not in public and (each[0].isalnum() or each.strip(each[0] + " "))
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

    def find(self, text: str) -> Iterator[range]:
        if not self._wanted:
            return
        lines, starts = _lines(text)
        is_sifted = len(text) > LONG_TEXT and len(self._letters) <= LONGEST_PASSWORD
        for block in self._near_clues(text) if is_sifted else [range(len(lines))]:
            for line, start, end in self._in_lines(lines[block.start : block.stop]):
                yield range(starts[block.start + line] + start, starts[block.start + line] + end)

    def _in_lines(self, lines: Sequence[str]) -> Iterator[Span]:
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
        enough = min(len(self._letters), LONG_FRAGMENT)
        for index, pieces in enumerate(rows):
            for start, end, first, stop in pieces:
                others = above[index].get(first, 0) + below[-index - 2].get(stop, 0)
                if others and others + stop - first >= enough:
                    yield Span(index, start, end)

    def _near_clues(self, text: str) -> list[range]:
        """Return the runs of lines that are worth reading."""
        text, blocks, line, at = _plain_lines(text, self._any_case), [], 0, 0
        for clue in self._clue.finditer(text):
            line, at = line + text.count("\n", at, clue.start()), clue.start()
            blocks.append(range(max(line - 1, 0), line + 2))
        return merged(blocks)

    @cached_property
    def _clue(self) -> re.Pattern[str]:
        """A pattern that is in, or next to, each line that shows some of the secret.

        Of two wrapped rows, one has half of the letters. Of more, the inner ones are set apart.
        """
        if not self._places:
            return re.compile(_any_of(self._wanted))
        letters = self._letters
        count, half = len(letters), (min(len(letters), LONG_FRAGMENT) + 1) // 2
        long = {"".join(letters[at : at + half]).lstrip() for at in range(count - half + 1)}
        short = {
            ("".join(letters[at : at + length]).lstrip(), letters[at + length][-1])
            for length in range(1, half)
            for at in range(1, count - length)
            if length > 1 or " " in letters[at] + letters[at + 1]
        }
        return re.compile(_any_of(long, short))

    def _search_line(self, line: str) -> tuple[list[tuple[int, int]], list[_Piece]]:
        cased = plain(line)
        text = folded(cased) if self._any_case else cased
        present: Iterable[str] = filter(text.__contains__, self._wanted)
        if len(self._wanted) > len(text):  # as for a key file
            windows = (text[at : at + n] for n in self._lengths for at in range(len(text)))
            present = self._wanted.intersection(windows)
        runs = merged(run for wanted in present for run in occurrences(wanted, text))
        spans = [(run.start, run.stop) for run in runs if not self._is_spared(cased, run)]
        pieces = list(self._pieces(text)) if self._places else []
        if cased == line or not (spans or pieces):
            return spans, pieces
        offsets = _offsets(line, text)
        return (
            [(offsets[start], offsets[end - 1] + 1) for start, end in spans],
            [_Piece(offsets[start], offsets[end - 1] + 1, *rest) for start, end, *rest in pieces],
        )

    def _is_spared(self, text: str, run: range) -> bool:
        """Tell whether this is a short fragment inside another word."""
        part = text[run.start : run.stop]
        if not self._spares_words or len(part) >= min(LONG_FRAGMENT, len(self._whole)):
            return False
        if not re.fullmatch(r"[A-Z]?[a-z_-]+|[A-Z_-]+", part):
            return False
        return text[run.start - 1 : run.start].isalpha() or text[run.stop : run.stop + 1].isalpha()

    def _pieces(self, text: str) -> Iterator[_Piece]:
        """Others' text may share the row, but a blank or a border sets it apart."""
        letters = self._letters
        for found in self._starts.finditer(text):
            start = found.start()
            if _splits_a_number(text, start):
                continue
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
                    is_set_apart = not (
                        _splits_a_number(text, end) if is_last else text[end : end + 1].isalnum()
                    )
                    # One letter is anywhere by chance, so it has to begin or end a word.
                    is_edge = is_last or not first or " " in letters[first] + letters[stop]
                    if is_set_apart and (stop - first > 1 or is_edge):
                        yield _Piece(start, end, first, stop)
                    if is_last or not text.startswith(letters[stop], end):
                        break
                    end, stop = end + len(letters[stop]), stop + 1


def _splits_a_number(text: str, at: int) -> bool:
    """Tell whether a place is between two digits. Parts of numbers spell a PIN in any table."""
    return at > 0 and len(pair := text[at - 1 : at + 1]) > 1 and pair.isdigit()


def _extended(chains: dict[int, int], steps: list[tuple[int, int]]) -> dict[int, int]:
    """Map each place in the secret to the length of the longest chain that reaches it."""
    longer: dict[int, int] = {}
    for source, target in steps:
        longer[target] = max(longer.get(target, 0), chains.get(source, 0) + abs(target - source))
    return longer


def _any_of(texts: Iterable[str], inner: Iterable[tuple[str, str]] = ()) -> str:
    """Return a pattern whose branches begin with distinct literals, which `re` skips to quickly.

    Each of `inner` has to be set apart, above a word that begins with its second member.
    """
    endings = defaultdict[str, list[str]](list)
    for text in texts:
        endings[text[0]].append(re.escape(text[1:]))
    for text, following in inner:
        is_set_apart = rf"(?![^\W_])(?<![^\W_].{{{len(text)}}})"
        rest = rf".{{0,{_WIDEST_ROW}}}+\n.*(?<![^\W_]){re.escape(following)}"
        endings[text[0]].append(rf"{re.escape(text[1:])}{is_set_apart}(?={rest})")
    return "|".join(f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in endings.items())


@lru_cache(2)  # each spelling is sought in the same text
def _lines(text: str) -> tuple[list[str], list[int]]:
    """Return the lines of a text, and where each begins."""
    lines = text.split("\n")
    return lines, [0, *accumulate(len(line) + 1 for line in lines)]


@lru_cache(4)
def _plain_lines(text: str, any_case: bool) -> str:
    return "\n".join(map(plain, (folded(text) if any_case else text).split("\n")))


def _offsets(line: str, text: str) -> list[int]:
    """Return where in the line each character of its plain form is. A space is with its word."""
    places = [at for at, each in enumerate(line) if each != "\\" and not each.isspace()]
    return [places[count - 1] for count in accumulate(each != " " for each in text)]
