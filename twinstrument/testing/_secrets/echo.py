"""Judge whether an app has shown what was typed, where no probe says that a field is masked."""

from __future__ import annotations

from collections import Counter
from itertools import zip_longest

_MASKS = "*•●∙○◦"
_SAMPLE = 6  # characters; a field may scroll or wrap, so one end of the text has to do
_FEWEST_MASKS = 3


def is_masked(text: str, before: str, after: str) -> bool:
    """Tell whether a row of the screen has gained dots or stars that the text does not have."""
    for mask in _MASKS:
        if mask not in text and after.count(mask) - before.count(mask) >= _FEWEST_MASKS:
            rows = zip_longest(before.split("\n"), after.split("\n"), fillvalue="")
            if any(new.count(mask) - old.count(mask) >= _FEWEST_MASKS for old, new in rows):
                return True
    return False


def is_on_screen(text: str, before: str, after: str) -> bool:
    """Tell whether the screen shows the text, in any case and with any punctuation."""
    keeps_signs = not any(map(str.isalnum, text))
    typed, old, new = (_squeezed(each, keeps_signs) for each in (text, before, after))
    head, tail = typed[:_SAMPLE], typed[-_SAMPLE:]
    # A filter or a completion may leave fewer copies of it than there were.
    return (tail in new and before != after) or new.count(head) > old.count(head)


def is_in_value(text: str, before: str, after: str) -> bool:
    """Tell whether a field has taken the text in clear. It may drop or reformat some of it."""
    typed = set(text.casefold())
    gained = Counter(after.casefold()) - Counter(before.casefold())
    return text in after or len(typed & gained.keys()) >= min(len(typed), 2)


def _squeezed(text: str, keeps_signs: bool) -> str:
    return "".join(text.split() if keeps_signs else filter(str.isalnum, text)).casefold()
