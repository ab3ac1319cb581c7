"""Texts that a test must not spell out: passwords, and the path of the scratch HOME."""

from __future__ import annotations

import ast
import itertools
import json
import re

from twinstrument.testing._query.source import Code, call, literal

_SHORTEST = 3  # anything shorter is in every text by chance
_TELLING_PART = 10
_MOST_WORDS = 3
_STRING = re.compile(r"""(os\.environ\[)?("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')""")


class Variables:
    def __init__(self, home: str) -> None:
        self._home = home
        self._passwords: set[str] = set()  # those long enough to be looked for in other texts
        self.names: dict[str, str] = {}  # of the environment variable for each text
        self.whole_names: dict[str, str] = {}  # a locator's cut may go through a password

    def secret(self, text: str, label: str) -> Code:
        """Return an expression that reads a password from the environment."""
        if len(text) >= _SHORTEST:
            self._passwords.add(text)
        words = re.findall("[A-Z]+", label.upper())[:_MOST_WORDS]
        stem = "_".join(["TEST", *(words or ["PASSWORD"])])
        if "PASSWORD" in label.upper() or any(s.upper() in stem for s in (text, *self.names)):
            stem = "TEST_PASSWORD"
        return self._variable(text, stem)

    def _variable(self, text: str, stem: str) -> Code:
        if text not in self.names:
            names = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(2)))
            self.names[text] = next(name for name in names if name not in self.names.values())
        return Code(f"os.environ[{literal(self.names[text])}]")

    def shows_a_secret(self, text: str) -> bool:
        """It may be wrapped or escaped, so only letters count, and a long part is enough."""
        letters = _letters(text)
        for secret in self._passwords:
            spellings = map(_letters, (secret, ascii(secret), json.dumps(secret)))
            parts = (
                each[at : at + _TELLING_PART]
                for each in spellings
                for at in range(max(len(each) - _TELLING_PART, 0) + 1)
            )
            if secret in text or any(len(part) >= _SHORTEST and part in letters for part in parts):
                return True
        return False

    def would_leak(self, text: str) -> bool:
        """Tell whether a password is in it in a form that `substituted` does not replace."""
        for secret in sorted(self._passwords, key=len, reverse=True):
            text = text.replace(secret, "0")
        return self.shows_a_secret(text)

    def substituted(self, statement: str) -> str:
        """The app may show a password, and the user may also type it where it is not masked."""
        known = {text: self.secret(text, "") for text in self._passwords}
        known[self._home] = Code("str(app.home)")
        pattern = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))

        def replaced(string: re.Match[str]) -> str:
            text = ast.literal_eval(string[2])
            text = self.whole_names.get(text, text)
            if not string[1] and self.would_leak(text):  # a step cannot be left out, as a check is
                return self._variable(text, "TEST_SHOWN_PASSWORD")
            pieces = re.split(f"({pattern})", text)
            if string[1] or len(pieces) == 1:
                return string[0]
            parts = [known.get(piece, piece) for piece in pieces if piece]
            return call('"".join', parts) if len(parts) > 1 else parts[0]

        return statement if statement.startswith("#") else _STRING.sub(replaced, statement)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)
