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
_WORD = re.compile(r"[^\W_]+|[/~]")
_QUESTION = re.compile(r"[^\W\d_].*(?:\?|[:\]]\s*\Z)|[^\W\d_]{2} +[^\W\d_]{2}", re.DOTALL)
_ASKS_FOR_COMMAND = re.compile(r"(?:[>$#]|(?<!\d)%|\A\(\w+\))\Z")
_PROGRESS = re.compile(r"(?:\A|\w[.…%]*)\s*\Z")  # a prompt ends with another mark
_SHELL_MARKS = ("$", "#", "%")


class Cue(Enum):
    """What a program has shown since the last input, to say that it waits for the next."""

    NONE = auto()
    PROMPT_GONE = auto()  # nothing, and the prompt of the last command has not come back
    ECHO = auto()  # the text that was typed, in a line editor or at a prompt for commands
    KNOWN_PROMPT = auto()  # one at which a command was entered before
    NEW_EDITOR = auto()  # it has turned bracketed paste on again, and drawn a prompt
    NAMED_END = auto()  # what the test has given as `prompt=` or `until=`


class KnownPrompts:
    """Tells a prompt from output on the cursor's line. A counter in a prompt may go on counting."""

    def __init__(self) -> None:
        self.named: str | re.Pattern[str] | None = None  # by `launch(prompt=)`
        self.unfinished_command = ""  # its lines so far, if the program seems to wait for more
        self._patterns: dict[str, None] = {}  # the newest last
        self._has_blank = False  # a command has been entered where no prompt was shown
        self._takes_commands = False  # the newest does, and is no question
        self._continuations: set[str] = set()
        self._unfamiliar: set[str] = set()  # these may be continuations too

    def add(self, prompt: str) -> None:
        self._has_blank |= not prompt.strip()
        if 0 < len(prompt := prompt.strip()) <= _LONGEST_PROMPT:
            self._patterns.pop(pattern := _pattern(prompt), None)
            self._patterns[pattern] = None
            self._takes_commands = _ASKS_FOR_COMMAND.search(prompt) is not None
            if len(self._patterns) > _MOST_PROMPTS:
                del self._patterns[next(iter(self._patterns))]

    def cue(self, line: str, typed: str, *, is_in_editor: bool, is_new_editor: bool) -> Cue:
        """Read the cursor's line, which was drawn after `typed` was sent."""
        if self.text_before_named(line) is not None:
            return Cue.NAMED_END
        if is_new_editor:
            return Cue.NEW_EDITOR
        if typed.isprintable() and typed and line.rstrip().endswith(typed.rstrip()):
            is_at_prompt = self._has_named(line) or self._has_command_prompt(line)
            return Cue.ECHO if is_in_editor or is_at_prompt else Cue.NONE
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

    def is_unfamiliar(self, shown: str, prompt: str, command: str) -> bool:
        """Tell whether what a silent command has led to may ask for more of that command.

        It does not if it is a prompt of old, a question, or the same prompt in another state.
        """
        line = shown.rpartition("\n")[2]
        if self.text_before_named(line) is not None:
            return False
        if _pattern(line.strip()) in self._unfamiliar:
            return True
        if self.is_known(line) or is_same_prompt(prompt, line) or not prompt.strip():
            return False
        if self._has_blank and is_question(prompt) and not line.strip():
            return False
        if before := self.text_before(line):  # output with no line break, or ">>" after ">"
            is_apart = any(map(str.isspace, line.strip()))
            return not is_apart and not (_WORD.search(before) and _WORD.search(prompt))
        old, new = _WORD.findall(prompt), _WORD.findall(shown)
        if not new or new == old:
            return True
        is_same_mark = prompt.rstrip()[-1:] == line.rstrip()[-1:]
        shows_argument = bool(set(_WORD.findall(command)[1:]) & set(new) - set(old))
        if is_same_mark and (shows_argument or _is_shell(prompt)):
            return False
        return not (is_question(shown) or is_question(prompt))

    def note_end(self, prompt: str, line: str, *, is_unfamiliar: bool, has_printed: bool) -> None:
        """Learn from the line to which a command that was entered at `prompt` has led."""
        pattern = _pattern(line.strip())
        if has_printed and is_same_prompt(prompt, line):
            self._unfamiliar.discard(pattern)
        elif is_unfamiliar or (
            # gdb explains how to go on. A shell or a question leads to a program's first prompt.
            self.is_continuation(line) and not (_is_shell(prompt) or is_question(prompt))
        ):
            self._unfamiliar.add(pattern)

    def is_awaited(self, later: str) -> bool:
        """Tell whether the text below a command lacks its prompt, and any other in its place."""
        if not self._takes_commands:
            return False
        line = later.rpartition("\n")[2]
        if "?" in line or not _PROGRESS.search(line):
            return False
        return not self.is_in(later)

    def is_in(self, text: str) -> bool:
        """Tell whether some line of a text begins with a known prompt."""
        return any(re.search(rf"(?m)^ *{each}", text) for each in self._patterns)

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

    def _has_command_prompt(self, line: str) -> bool:
        """A question may echo one key and go on, so its echo does not show that it still waits."""
        typed = self.text_after(line)
        return typed is not None and not is_question(line.removesuffix(typed))

    def _has_named(self, line: str) -> bool:
        if isinstance(self.named, re.Pattern):
            return self.named.search(line) is not None
        return self.named is not None and self.named.strip() in line


def is_same_prompt(prompt: str, line: str) -> bool:
    return _pattern(prompt.strip()) == _pattern(line.strip())


def is_question(prompt: str) -> bool:
    return _QUESTION.search(prompt) is not None


def _is_shell(prompt: str) -> bool:
    return prompt.rstrip().endswith(_SHELL_MARKS)


def _pattern(prompt: str) -> str:
    return r"\d+".join(map(re.escape, _NUMBER.split(prompt)))
