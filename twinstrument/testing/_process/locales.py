"""The locale that an app runs in, and the encoding that its terminal then has."""

from __future__ import annotations

import codecs
import functools
import re
import subprocess
import sys
from collections.abc import Mapping

DEFAULT = "C.UTF-8"

# An app in the C locale, as in one that is missing, writes ASCII or, if it is Python, UTF-8.
_IS_UTF8 = re.compile(r"C|POSIX|(.*\.)?utf-?8(@.*)?", re.IGNORECASE)
# A child asks, as `setlocale` would change the locale of the whole test process.
_ASK = "import locale as l, sys; l.setlocale(l.LC_CTYPE, sys.argv[1]); print(l.getencoding())"


def available(name: str) -> str:
    """Return this system's name for a locale. macOS has the default one only from version 15."""
    is_missing = sys.platform == "darwin" and name == DEFAULT and not _has_default()
    return "en_US.UTF-8" if is_missing else name


def encoding_of(environment: Mapping[str, str | None]) -> str:
    """Return Python's name for the encoding of a terminal whose app has these variables."""
    name = next(filter(None, map(environment.get, ("LC_ALL", "LC_CTYPE", "LANG"))), "C")
    if _IS_UTF8.fullmatch(name):
        return "utf-8"
    if (encoding := _installed_encoding(name, environment.get("LOCPATH"))) is None:
        if "." not in name:  # it names only a language, which gettext follows all the same
            return "utf-8"
        raise ValueError(
            f"the locale {name!r} is not installed, so the app would not run in its encoding; "
            "choose one that `locale -a` lists, or build it with localedef and give its folder "
            'as env={"LOCPATH": folder}'
        )
    try:
        return codecs.lookup(encoding).name
    except LookupError:
        raise ValueError(
            f"Python has no codec for {encoding}, the encoding of the locale {name!r}; "
            "choose another locale"
        ) from None


@functools.cache
def _has_default() -> bool:
    return _installed_encoding(DEFAULT, None) is not None


def _installed_encoding(name: str, folders: str | None) -> str | None:
    answer = subprocess.run(
        [sys.executable, "-I", "-S", "-c", _ASK, name],
        env={"LOCPATH": folders} if folders else {},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    return answer.stdout.strip() or None
