"""Find the pieces of a secret that are too short for a fragment, where a cut has left them.

So few characters are in many texts by chance. To hide those would spoil a report and hint at the
secret. So the more a piece looks like a word or a small number, the more has to show the cut.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from twinstrument.model.secret_search.text import (
    FRAGMENT,
    LONGEST_PASSWORD,
    SHORTEST,
    folded,
    is_set_apart,
    occurrences,
)

_STARS = re.compile(r"\*{3}|[•●]{4}")  # three dots are our own
_ELLIPSIS = re.compile(r"…|\.\.\.")
_STOP = re.compile(r"""$|\s*\n|  |\s?[|\u2500-\u257f]|["']""")
_STOP_OR_BLANK = re.compile(rf"\s|{_STOP.pattern}")
_WORDLIKE = re.compile(r"[ _-]*(?:[A-Z]?[a-z]+(?:[ _-][a-z]+)?|[A-Z]+|\d{1,3}|(?:19|20)\d\d)[ _-]*")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_CONTEXT = 4  # characters on each side of a piece


class Clipped:
    """Finds up to four characters of a secret, and the whole of a secret of two."""

    def __init__(self, secret: str, public: str) -> None:
        secret = secret.replace("\\", "")
        self._secret, self._public = secret, public
        self._words = set(map(folded, _WORD.findall(secret)))
        whole, lengths = folded(secret), range(1, min(FRAGMENT, len(secret)))
        self._heads = _with_letters({whole[:length] for length in lengths})
        self._tails = _with_letters({whole[-length:] for length in lengths})
        starts = range(1, len(whole)) if len(whole) <= LONGEST_PASSWORD else ()
        inner = {whole[at : at + length] for at in starts for length in lengths}
        self._inner = [each for each in inner if sum(map(str.isalnum, each)) >= SHORTEST]

    def find(self, text: str) -> Iterator[range]:
        runs = list(self._in_unquoted(text.replace("\\", "")))
        places = [at for at, each in enumerate(text) if each != "\\"] if runs else []
        return (range(places[run.start], places[run.stop - 1] + 1) for run in runs)

    def _in_unquoted(self, text: str) -> Iterator[range]:
        if len(self._secret) < SHORTEST:
            is_pair = len(self._secret.strip()) == SHORTEST - 1
            runs = occurrences(self._secret, text) if is_pair else ()
            yield from (run for run in runs if is_set_apart(text, run))
            return
        lower, has_stars = folded(text), _STARS.search(text)
        for pieces, is_head in ((self._heads, True), (self._tails, False)):
            for piece in pieces:
                runs = occurrences(piece, lower) if len(piece) > 1 or has_stars else ()
                yield from (run for run in runs if self._is_an_end(text, run, is_head=is_head))
        for piece in self._inner:
            for run in occurrences(piece, lower) if piece not in self._public else ():
                if is_set_apart(text, run) and not _WORDLIKE.fullmatch(text, run.start, run.stop):
                    yield run

    def _is_an_end(self, text: str, run: range, *, is_head: bool) -> bool:
        """Tell whether this is the start or the end of the secret, and the rest was cut off."""
        # Each side is read away from the piece.
        before = text[max(run.start - _CONTEXT, 0) : run.start][::-1]
        after = text[run.stop : run.stop + _CONTEXT]
        cut, outside = (after, before) if is_head else (before, after)
        if outside[:1].isalnum():
            return False
        piece = text[run.start : run.stop]
        if _STARS.match(cut) or (len(piece) > 1 and _ELLIPSIS.match(cut)):
            return folded(piece + cut[0] if is_head else cut[0] + piece) not in self._public
        if folded(piece) in self._public:
            return False
        if any(map(str.isalpha, piece)) and any(map(str.isdigit, piece)):
            return len(piece) == FRAGMENT - 1 or not cut[:1].isalnum()
        if len(piece) < SHORTEST or cut[:1].isalnum():
            return False
        if not _WORDLIKE.fullmatch(piece):
            return sum(map(str.isalnum, piece)) > 1
        is_a_part = piece in self._secret or piece.isupper()
        is_a_part = is_a_part and folded(piece).strip(" _-") not in self._words
        if is_head:
            return bool(is_a_part and _STOP.match(cut) and _STOP_OR_BLANK.match(outside))
        is_after_a_label = cut.startswith(" :")  # as in a field that has scrolled
        return bool(is_a_part and (_STOP.match(cut) or is_after_a_label) and _STOP.match(outside))


def _with_letters(pieces: set[str]) -> list[str]:
    return [each for each in pieces if any(map(str.isalnum, each)) and each.isprintable()]
