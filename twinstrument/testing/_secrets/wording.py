"""Tell our own words and ordinary ones from text that may be a secret.

To mask a word that anyone would expect in its place tells the reader that it is the secret.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence

from twinstrument.testing._terminal.keys import parse_keys

# Our sentences, outlines and labels quote all text that is not ours, but for roles and key names.
_QUOTED = re.compile(
    r"""
    (?:get_by_role|press\w*)\((?:"[^"\n]*"?|'[^'\n]*'?)
    | ( \"{3}[\s\S]*?(?:\"{3}|\Z) | '{3}[\s\S]*?(?:'{3}|\Z)
      | "(?:\\.|[^"\\\n])*"? | (?<!\w)[bfr]?'(?:\\.|[^'\\\n])*' | \#.* )
    """,
    re.VERBOSE,
)
_PRESSED = re.compile(r"""(?<=\bpress\(["'])(?:(?<=")(?:\\.|[^"\\\n])*|(?:\\.|[^'\\\n])*)""")
_PLAIN_WORD = re.compile(r"[a-z_]*(?:[A-Z][a-z]{2}[a-z_]*)*|[A-Z_]+|[A-Z][a-z]|\d\d?")
_DURATION = re.compile(r"\d* m?s\b")
_FRAMEWORKS_KEY = re.compile(r"(?i)(?:(?:ctrl|control|shift|meta|alt|[csm])[ -])+\S{1,9}")
_LONGEST_WORD = 100
_SHORTEST_NAME = 6  # with fewer letters, a word is inside many others


def is_ordinary(text: str, run: range) -> bool:
    """Tell whether a run lies in words such as prose and identifiers have, with no odd digits."""
    start, end = run.start, run.stop
    while start > max(run.start - _LONGEST_WORD, 0) and text[start - 1].isalnum():
        start -= 1
    while end < min(run.stop + _LONGEST_WORD, len(text)) and text[end].isalnum():
        end += 1
    words = re.findall(r"\w+", text[start:end])
    has_a_word = any(len(word) > 1 and not word.isdigit() for word in words)
    return has_a_word and all(map(_PLAIN_WORD.fullmatch, words))


def is_part_of_a_word(text: str, run: range) -> bool:
    """Tell whether a run is some letters of a longer word, as "add" is in "address"."""
    neighbours = text[run.start - 1 : run.start] + text[run.stop : run.stop + 1]
    is_short = len(run) < _SHORTEST_NAME and text[run.start : run.stop].isalpha()
    return is_short and any(map(str.islower, neighbours)) and is_ordinary(text, run)


def outside_own_words(text: str, runs: Sequence[range]) -> Iterator[range]:
    """Yield what to hide of these runs, in a sentence of ours, an outline or source code.

    Outside quotes only one ordinary word or a duration is spared, so that text which someone has
    forgotten to quote does not get out.
    """
    quoted = [range(*each.span(1)) for each in _QUOTED.finditer(text) if each[1]] if runs else []
    for run in runs:
        piece = text[run.start : run.stop]
        is_duration = piece.isdigit() and _DURATION.match(text, run.stop)
        if is_duration or (" " not in piece and is_ordinary(text, run)):
            shared = (range(max(run.start, q.start), min(run.stop, q.stop)) for q in quoted)
            yield from filter(None, shared)
        else:
            yield run


def without_pressed(text: str, characters: Collection[str]) -> str:
    """Put a dot for each key that types one of these characters, in every call of `press`."""

    def shown(key: re.Match[str]) -> str:
        try:
            (chord,) = parse_keys(re.sub(r"\\(.)", r"\1", key[0]))
        except ValueError:
            return key[0]
        return "•" if chord.is_text and chord.text in characters else key[0]

    return _PRESSED.sub(lambda keys: re.sub(r"\S+", shown, keys[0]), text) if characters else text


def names_keys(text: str) -> bool:
    """Tell whether a text is keys such as "ArrowDown" or "ctrl x", of which none is a character."""
    try:
        return not any(chord.is_text for chord in parse_keys(text))
    except ValueError:
        return bool(_FRAMEWORKS_KEY.fullmatch(text))
