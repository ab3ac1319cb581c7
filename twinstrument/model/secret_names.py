"""Tell from a name whether its value is a secret. Every app loads this, so it compiles nothing."""

from __future__ import annotations

import re

HIDDEN = "•••"  # what stands for a secret

_WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
_SECRET = (
    r"passw|passphrase|passcode|secret(?!ar)|token(?!i[sz])|authorization|cookie|credential"
    r"|\b(?:pass|pin|otp)\b|(?:api|access|private|licen[cs]e|signing) ?key"
)
# These say where a secret is kept or how it is handled, and do not hold it.
_ABOUT_ONE = (
    r"^(?:max|min|num|use|show|is|has) |\b(?:sort|order|group|foreign|partition) keys?$"
    r"| (?:file|path|dir|folder|name|type|prompt|label|length|limit|count|timeout|mode|bindings?)$"
)


def names_a_secret(name: str, *, any_key: bool = False) -> bool:
    """Judge a name such as `DB_PASSWORD` or `apiKey`, word by word.

    In code a key is mostly one of a keyboard or a dict, so a bare "key" counts only with `any_key`.
    """
    words = _words(name)
    is_secret = re.search(_SECRET, words) or (any_key and re.search(r"\bkeys?\b", words))
    return bool(is_secret) and not re.search(_ABOUT_ONE, words)


def asks_for_a_secret(question: str) -> bool:
    """Judge a prompt or the name of a field, such as "Repeat the password:"."""
    return bool(re.search(_SECRET, _words(question)))


def _words(name: str) -> str:
    return " ".join(re.findall(_WORD, name)).lower()
