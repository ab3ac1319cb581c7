"""The one matcher of secrets, for the probes and the driver.

It finds whatever part of a secret cannot be there by chance, in the forms that apps and reports
give it. docs/how-to/secrets.md lists them.
"""

from __future__ import annotations

import json
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Literal, Protocol

from twinstrument.model.secret_names import HIDDEN
from twinstrument.model.secret_search.clipped import Clipped
from twinstrument.model.secret_search.contiguous import LONG_TEXT, Contiguous
from twinstrument.model.secret_search.scattered import Encoded, OneToARow, Scattered
from twinstrument.model.secret_search.text import (
    LONGEST_PASSWORD,
    SHORTEST,
    Span,
    folded,
    merged,
    plain,
)

__all__ = ["SHORTEST", "SecretSearch", "Span", "hidden"]

_CACHED_TEXTS = 4  # each of a test's reports holds the same captured output
_ASKING = "passwords passphrase passcode secrets tokens"  # any app may show these

# "whole" is the secret as it is or escaped. "long" adds the other forms and their long fragments,
# and "any" adds the short pieces that a cut leaves.
Parts = Literal["whole", "long", "any"]


class _Finder(Protocol):
    def find(self, text: str) -> Iterator[range]: ...


class SecretSearch:
    """Finds one secret, in each of its forms."""

    def __init__(
        self, secret: str, public: str = "", *, parts: Parts = "any", spares_words: bool = False
    ) -> None:
        """A fragment that is in `public` is the app's own word: hiding it would be a hint.

        With `spares_words`, so is a short one inside a word, as "test-" is in "pytest-cov".
        """
        self._finders: list[_Finder] = [
            *(
                map(Contiguous, _escaped(secret))
                if parts == "whole"
                else _finders(secret, public, clipped=parts == "any", spares_words=spares_words)
            )
        ]
        self._in_long_text = lru_cache(_CACHED_TEXTS)(self._search)

    def in_lines(self, lines: Sequence[str]) -> Iterator[Span]:
        """Yield where the rows of a screen, or any other lines, show it."""
        runs = self.in_text("\n".join(lines))
        starts = [0, *accumulate(len(line) + 1 for line in lines)] if runs else []
        for run in runs:
            line = bisect_right(starts, run.start) - 1
            yield Span(line, run.start - starts[line], run.stop - starts[line])

    def in_text(self, text: str) -> list[range]:
        """Return the runs of a text that show it, in order. None holds a line break."""
        return list(self._in_long_text(text)) if len(text) > LONG_TEXT else self._search(text)

    def _search(self, text: str) -> list[range]:
        # A quoted text has its line breaks spelled out.
        forms = (text, text.replace("\\n", " \n"))[: 1 + ("\\n" in text)]
        return merged(run for form in forms for each in self._finders for run in each.find(form))


def hidden(text: str, runs: Iterable[range]) -> str:
    """Return a text with dots in place of these runs, which do not tell how long they were."""
    kept, start = [], 0
    for run in merged(runs):
        kept.append(text[start : run.start])
        start = run.stop
    return HIDDEN.join([*kept, text[start:]])


def _finders(secret: str, public: str, *, clipped: bool, spares_words: bool) -> Iterator[_Finder]:
    public, whole = folded(plain(public)), folded(plain(secret))
    # If the app has this word too, as "Admin" for the password "admin", only the case tells.
    any_case = whole not in public and whole not in _ASKING
    public = f"{_ASKING} {public}" if any_case else _ASKING
    if clipped:
        yield Clipped(secret, public)
    if len(secret) < SHORTEST:
        return
    # The rows of a key file are long enough for fragments, and what is quoted in them is rare.
    wraps = len(secret) <= LONGEST_PASSWORD
    spellings = _escaped(secret) | _quoted_for_the_web(secret) if wraps else {secret}
    for each in set(map(folded, [*spellings, secret.upper()])) if any_case else spellings:
        yield Contiguous(
            each, public, any_case=any_case, fragments=True, wraps=wraps, spares_words=spares_words
        )
    for signs in {"", "".join(each for each in whole if not each.isalnum()).replace(" ", "")}:
        yield Scattered(secret, public, signs, clipped=clipped)
    yield OneToARow(secret)
    yield Scattered(secret.encode(errors="replace").hex(), is_encoded=True)
    for each in _in_base64(secret):
        yield Encoded(each)
        if wraps:
            yield Contiguous(each, wraps=True)


def _escaped(text: str) -> set[str]:
    spellings = {text, unicodedata.normalize("NFC", text)}
    if len(text) >= SHORTEST and not (text.isascii() and text.isprintable()):
        spellings |= {each[1:-1] for each in (repr(text), ascii(text), json.dumps(text))}
        spellings.add(repr(text.encode(errors="replace"))[2:-1])
    return spellings


def _quoted_for_the_web(text: str) -> set[str]:
    import html  # the probes never come here, and need not load these
    from urllib.parse import quote, quote_plus

    data = text.encode(errors="replace")
    in_urls = {quote(data, safe) for safe in ("", "/", "!'()*")}  # the last is JavaScript's
    return {*in_urls, quote_plus(data), html.escape(text), html.escape(text, quote=False)}


def _in_base64(text: str) -> Iterator[str]:
    """Yield the characters that the text alone decides, at each offset in a group of bytes."""
    from base64 import b64encode

    data = text.encode(errors="replace")
    for offset, first in enumerate((0, 2, 3)):
        core = b64encode(bytes(offset) + data).decode()[first : (offset + len(data)) * 4 // 3]
        if len(core) > SHORTEST:
            yield core
