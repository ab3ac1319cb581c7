"""Judge whether an app has shown what was typed, where no probe says that a field is masked."""

from __future__ import annotations

import re
from collections import Counter
from itertools import zip_longest

from twinstrument.model.secret_names import asks_for_a_secret

_MASKS = "*•●∙○◦"
_SAMPLE = 6  # characters; a field may scroll or wrap, so one end of the text has to do
_FEWEST_MASKS = 3
_LABEL = r"\w\W{0,3}?[:?>\u00bb\u203a\u276f]"


def changed_rows(before: str, after: str) -> list[str]:
    """Return the rows of the later screen that differ."""
    rows = zip_longest(before.split("\n"), after.split("\n"), fillvalue="")
    return [new for old, new in rows if old != new]


def has_a_label(row: str) -> bool:
    return bool(re.search(_LABEL, row))


def ends_in_a_label(text: str) -> bool:
    """Tell whether a text ends as "Code: " does. A bare ":" is a pager's, and asks for nothing."""
    return bool(re.search(rf"{_LABEL}\W*$", text))


def is_masked(text: str, before: str, after: str) -> bool:
    """Tell whether a row of the screen has gained dots or stars, at most one to a character."""
    for mask in _MASKS:
        if mask not in text and after.count(mask) - before.count(mask) >= _FEWEST_MASKS:
            rows = zip_longest(before.split("\n"), after.split("\n"), fillvalue="")
            gains = (new.count(mask) - old.count(mask) for old, new in rows)
            if any(_FEWEST_MASKS <= gain <= len(text) for gain in gains):
                return True
    return False


def is_on_screen(text: str, before: str, after: str) -> bool:
    """Tell whether the screen shows the text, in any case and with any punctuation."""
    keeps_signs = not any(map(str.isalnum, text))
    typed, old, new = (_squeezed(each, keeps_signs) for each in (text, before, after))
    head, tail = typed[:_SAMPLE], typed[-_SAMPLE:]
    if len(typed) in (_SAMPLE - 1, _SAMPLE):
        tail = typed[1:]  # the first key may be a command, as "i" is in vi
    if new.count(head) > old.count(head) or new.count(tail) > old.count(tail):
        return True
    # A filter leaves fewer copies of it than there were, and a jump to a list's item as many.
    return tail in new and (new.count(tail) < old.count(tail) or not asks_for_a_secret(before))


def is_in_value(text: str, before: str, after: str) -> bool:
    """Tell whether a field has taken the text in clear. It may drop or reformat some of it."""
    if text in after:
        return True
    typed, gained = set(text.casefold()), Counter(after.casefold()) - Counter(before.casefold())
    return len(typed & gained.keys()) >= min(len(typed), 2)


def _squeezed(text: str, keeps_signs: bool) -> str:
    return "".join(text.split() if keeps_signs else filter(str.isalnum, text)).casefold()
