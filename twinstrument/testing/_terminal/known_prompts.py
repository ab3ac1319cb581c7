"""The prompts at which a test has entered commands, and the one that it has named."""

from __future__ import annotations

import re
from enum import Enum, auto

_NUMBER = re.compile(r"(?<=\D)\d+")
_MOST_PROMPTS, _LONGEST_PROMPT = 32, 500
# What Python, sqlite3, node, psql, mysql, sh and zsh show when a command goes on in the next line.
_CONTINUATION = re.compile(
    r"\s*(?:\.{3,}[>:]?|[-'\"`(]?>|\||\S+[-('\"][#>]"
    r"|(?:\w+ )*(?:d?quote|for|if|then|while|pipe|cmdand|cmdor|heredoc|function)>)\s*"
)


class Cue(Enum):
    """What a program has shown since the last input, to say that it waits for the next."""

    NONE = auto()
    ECHO = auto()  # the text that was typed, in a line editor or at the named prompt
    KNOWN_PROMPT = auto()  # one at which a command was entered before
    NEW_EDITOR = auto()  # it has turned bracketed paste on again, and drawn a prompt
    NAMED_END = auto()  # what the test has given as `prompt=` or `until=`


class KnownPrompts:
    """Tells a prompt from output on the cursor's line. A counter in a prompt may go on counting."""

    def __init__(self) -> None:
        self.named: str | re.Pattern[str] | None = None  # by `launch(prompt=)`
        self._patterns: dict[str, None] = {}  # the newest last
        self._continuations: set[str] = set()

    def add(self, prompt: str) -> None:
        if 0 < len(prompt := prompt.strip()) <= _LONGEST_PROMPT:
            self._patterns.pop(pattern := _pattern(prompt), None)
            self._patterns[pattern] = None
            if len(self._patterns) > _MOST_PROMPTS:
                del self._patterns[next(iter(self._patterns))]

    def cue(self, line: str, typed: str, *, is_in_editor: bool, is_new_editor: bool) -> Cue:
        """Read the cursor's line, which was drawn after `typed` was sent."""
        if self.text_before_named(line) is not None:
            return Cue.NAMED_END
        if is_new_editor and line.strip():
            return Cue.NEW_EDITOR
        if typed.isprintable() and typed and line.rstrip().endswith(typed.rstrip()):
            return Cue.ECHO if is_in_editor or self._has_named(line) else Cue.NONE
        # An editor that has stayed open shows its prompt whatever goes on.
        is_back = not is_in_editor and self.text_before(line) is not None
        return Cue.KNOWN_PROMPT if is_back else Cue.NONE

    def add_continuation(self, line: str) -> None:
        self._continuations.add(_pattern(line.strip()))

    def is_continuation(self, line: str) -> bool:
        """Tell whether a line asks for more of a command. An app's first prompt may be ">" too."""
        if not _CONTINUATION.fullmatch(line):
            return False
        is_ordinary = self.is_known(line) and _pattern(line.strip()) not in self._continuations
        return "..." in line or not is_ordinary

    def is_known(self, line: str) -> bool:
        return self.text_before(line) == ""

    def text_before(self, line: str) -> str | None:
        """Return what precedes a known prompt at the end of a line. None if there is none."""
        line = line.rstrip()
        start = max(len(line) - 2 * _LONGEST_PROMPT, 0)
        found = (re.compile(rf"\s*{each}\Z").search(line, start) for each in self._patterns)
        starts = [match.start() for match in found if match]
        return line[: min(starts)] if starts else None

    def text_after(self, text: str) -> str | None:
        """Return what follows a known prompt at the start of a text. None if there is none."""
        found = (re.match(rf"\s*{each} ?", text) for each in self._patterns)
        ends = [match.end() for match in found if match]
        return text[max(ends) :] if ends else None

    def text_before_named(self, line: str) -> str | None:
        """Return what precedes the named prompt at the end of a line. None if it is not there."""
        if self.named is None:
            return None
        if isinstance(self.named, str):
            line, named = line.rstrip(), self.named.strip()
            return line.removesuffix(named).rstrip() if line.endswith(named) else None
        for form in (line, line.rstrip(), f"{line.rstrip()} "):  # a last blank may not be kept
            for match in self.named.finditer(form):
                if match[0] and not form[match.end() :].strip():
                    return form[: match.start()].rstrip()
        return None

    def _has_named(self, line: str) -> bool:
        if isinstance(self.named, re.Pattern):
            return self.named.search(line) is not None
        return self.named is not None and self.named.strip() in line


def is_same_prompt(prompt: str, line: str) -> bool:
    return _pattern(prompt.strip()) == _pattern(line.strip())


def _pattern(prompt: str) -> str:
    return r"\d+".join(map(re.escape, _NUMBER.split(prompt)))
