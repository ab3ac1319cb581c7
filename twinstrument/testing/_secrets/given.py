"""Find the secrets among what a test gives to an app at its launch."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from twinstrument.model.secret_names import names_a_secret
from twinstrument.model.secret_search import SHORTEST
from twinstrument.testing._secrets.wording import names_keys

_URL_PASSWORD = re.compile(r"://[^\s:/]*:([^\s/]+)@")
_SETTING = re.compile(r"""(?<![\w-])([\w-]+)=(?="([^"]*)"|'([^']*)'|([^\s&;]+))""")
_OPTION = re.compile(r"--?(?!no-|ask-|prompt-)[\w-]+(?<!-stdin)")  # those others take no value
_SWITCH = re.compile(r"(?i)true|false|yes|off|none|null|auto|always|never|(?:en|dis)abled?")


class Given(NamedTuple):
    """A secret, and the name under which it was given."""

    text: str
    name: str


def is_secret(name: str, value: str, *, any_key: bool = False) -> bool:
    """Tell whether the name says so, and the value is no switch and no key of the keyboard."""
    if len(value) < SHORTEST or _SWITCH.fullmatch(value):
        return False
    may_be_a_word = value.isalpha() and value.islower() and "key" not in name.lower()  # "escape"
    is_key = names_keys(value) and not may_be_a_word
    return names_a_secret(name, any_key=any_key) and not is_key


def in_variables(variables: Mapping[str, object]) -> Iterator[Given]:
    """Yield the values whose names say that they are secret, and the passwords inside others."""
    for name, value in variables.items():
        if value is not None:
            inner = list(in_words([text := str(value)]))
            yield from (Given(each.text, f"{name} {each.name}") for each in inner)
            is_address = text.startswith(("http://", "https://")) and name.upper().endswith("URL")
            if is_secret(name, text, any_key=True) and not is_address:
                yield Given(text, name)


def in_words(words: Iterable[object]) -> Iterator[Given]:
    """Yield the password of each URL, and the value of each setting such as `--token=…`."""
    for before, word in pairwise(["", *map(str, words)]):
        is_a_value = _OPTION.fullmatch(before) and not word.startswith("-")
        if is_a_value and is_secret(before, word):
            yield Given(word, before)
        for password in _URL_PASSWORD.findall(word):
            yield from (Given(each, "password") for each in {password, unquote(password)})
        for name, *values in _SETTING.findall(word) if "\n" not in word else ():
            if is_secret(name, value := "".join(values)):
                yield Given(value, name)
