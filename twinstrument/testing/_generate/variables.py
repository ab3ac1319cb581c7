"""Texts that a generated test must not spell out: secrets, and the path of the scratch HOME."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterable, Mapping

from twinstrument.model.secret_search import SHORTEST, SecretSearch, hidden
from twinstrument.testing._query.source import Code, call, literal
from twinstrument.testing._secrets import given, wording
from twinstrument.testing._secrets.secrets import HIDDEN, KnownSecret

_MOST_WORDS = 3
_STRING = re.compile(
    r"""
    (?P<call> os\.environ\[ | get_by_role\( | \bpress\w*\( | \bsecret\( )?
    (?P<literal> (?:\b[bBrR]{1,2})? (?:"(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*') )
    """,
    re.VERBOSE,
)


class Variables:
    """Rewrites the statements of a test so that they read each secret from the environment."""

    def __init__(
        self,
        home: str | None = None,
        known: Iterable[KnownSecret] = (),
        *,
        env: Mapping[str, object] | None = None,
        command: Iterable[object] = (),
    ) -> None:
        """`known` is `Secrets.entries`. `env` and `command` are those of the app's launch."""
        self.names: dict[str, str] = {}  # of the environment variable for each text that is read
        self.whole_names: dict[str, str] = {}  # a locator's cut may go through a password
        self._home, self._pressed = home, set[str]()
        self._searches: dict[str, SecretSearch] = {}
        self._reserved: dict[str, str] = {}  # a value of `env` keeps the name that it has there
        self._stems: dict[str, str] = {}
        # The app's name and options are in the test whatever the password is.
        words = list(map(str, command))
        inside = [each.text for each in given.in_words(words)]
        self._public = " ".join(
            w for w in [*words, *(env or {})] if not any(t in w for t in inside)
        )
        for name, value in (env or {}).items():
            for text, public in given.in_variables({name: value}):
                self._reserved.setdefault(str(value), name)
                self._know(text, public)
        for text, name in given.in_words(words):
            self._know(text, name, _stem(name))
        for entry in known:
            self._pressed.update(entry.pressed)
            for text in entry.texts:
                self._know(text, entry.public)

    def secret(self, text: str, label: str, public: str = "") -> Code:
        """Return an expression that reads a password. `public` is the screen before it is typed."""
        stem = _stem(label)
        if "PASSWORD" in label.upper() or any(s.upper() in stem for s in (text, *self._searches)):
            stem = _stem("")
        self._know(text, f"{label} {public}", stem)
        return self._variable(text, stem)

    def instruction(self) -> str:
        """Return the line that tells a user what to set, or nothing if the test reads no secret."""
        names = ", ".join(self.names.values())
        return f"It reads its secrets from {names}; set that to run it\n" * bool(names)

    def shows_a_secret(self, text: str) -> bool:
        return any(search.in_text(text) for search in self._searches.values())

    def hidden_in(self, text: str) -> str:
        """Return a comment, a name or a message with dots for the secrets."""
        return hidden(text, (run for each in self._searches.values() for run in each.in_text(text)))

    def would_leak(self, text: str) -> bool:
        """Tell whether a secret is in it in a form that `substituted` does not replace."""
        return self.shows_a_secret(re.sub(_any_of(self._searches), "\0", text))

    def substituted(self, statement: str) -> str:
        """Return a line of source, or a comment, without the secrets and the scratch HOME.

        The app may show a password, and the user may also type it where it is not masked.
        """
        if statement.startswith("#"):
            return self.hidden_in(statement).replace(HIDDEN, "***")  # a comment is ASCII
        is_launch = "terminal.launch(" in statement
        return _STRING.sub(lambda string: self._replaced(string, is_launch=is_launch), statement)

    def _know(self, text: str, public: str, stem: str = "TEST_PASSWORD") -> None:
        if len(text) >= SHORTEST and text not in self._searches:
            self._searches[text] = SecretSearch(text, f"{public} {self._public}")
            self._stems[text] = stem

    def _replaced(self, string: re.Match[str], *, is_launch: bool) -> str:
        opening, value = string["call"] or "", ast.literal_eval(string["literal"])
        is_bytes = isinstance(value, bytes)
        text = value.decode(errors="surrogateescape") if is_bytes else value
        if opening in ("os.environ[", "get_by_role("):
            return string[0]
        if opening.startswith("press"):
            is_known = wording.without_pressed(string[0], self._pressed) != string[0]
            if is_known or (self.shows_a_secret(text) and not wording.names_keys(text)):
                return opening + self._variable(text, "TEST_KEYS")
            return string[0]
        code = self._expression(self.whole_names.get(text, text), marks=is_launch and not opening)
        if code is None:
            return string[0]
        return opening + (call("os.fsencode", code) if is_bytes else code)

    def _expression(self, text: str, *, marks: bool) -> Code | None:
        """Return what to write for a text, or None if it can stand as it is.

        `marks` says that nothing else would tell the generated test that these are secrets.
        """

        def read(piece: str, stem: str) -> Code:
            code = self._variable(piece, stem)
            return call("secret", code) if marks and piece not in self._reserved else code

        if text in self._reserved or self.would_leak(text):  # a step cannot be left out
            return read(text, "TEST_SHOWN_PASSWORD")
        homes = [self._home] if self._home else []
        parts = re.split(f"({_any_of([*self._searches, *homes])})", text)
        for index in range(1, len(parts), 2):
            piece = parts[index]
            parts[index] = (
                Code("str(app.home)") if piece in homes else read(piece, self._stems[piece])
            )
        if len(parts) == 1:
            return None
        parts = [each for each in parts if each]
        return call('"".join', parts) if len(parts) > 1 else Code(parts[0])

    def _variable(self, text: str, stem: str) -> Code:
        if text not in self.names:
            taken = {*self.names.values(), *self._reserved.values()}
            names = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(2)))
            self.names[text] = self._reserved.get(text) or next(n for n in names if n not in taken)
        return Code(f"os.environ[{literal(self.names[text])}]")


def _stem(label: str) -> str:
    words = re.findall("[A-Z]+", label.upper())[:_MOST_WORDS]
    return "_".join(["TEST", *(words or ["PASSWORD"])])


def _any_of(texts: Iterable[str]) -> str:
    """Return a pattern for the longest of these texts."""
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"
