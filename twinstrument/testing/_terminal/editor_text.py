"""Tell what a line editor draws by itself from what a program prints while the editor is open."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from twinstrument.testing._terminal.known_prompts import KnownPrompts
from twinstrument.testing._terminal.replay import Sighting
from twinstrument.testing._terminal.transcript import Transcript

_NUMBER = re.compile(r"\d+")


class Drawing(NamedTuple):
    """What the screen shows from the start of the open line editor on."""

    above: str = ""  # the cursor's line: a prompt's first lines, or what a worker has printed
    line: str = ""
    below: str = ""  # menus and toolbars

    @classmethod
    def of(cls, transcript: Transcript) -> Drawing:
        if (start := transcript.editor_start) is None or transcript.is_covered:
            return cls()
        above = transcript.read_lines(start, transcript.cursor())
        line, _, below = transcript.read(start).removeprefix(above).partition("\n")
        return cls(above, line, below)


class EditorText:
    """Judges one command's sightings, which have to be given in their order.

    A worker may print the same words for two commands, or the command's own. So a word that the
    editor showed before is taken for the editor's only where the editor would draw it again, and
    only in a line such as it has drawn.
    """

    def __init__(
        self,
        drawings: Sequence[Drawing],
        prompt: str,
        command: str,
        prompts: KnownPrompts,
        accepted_at: int | None,
    ) -> None:
        self._prompts, self._accepted_at = prompts, accepted_at
        above, line, below = ("\n".join(each) for each in zip(*drawings, strict=True))
        self._shown = "\n".join([above, line, below, prompt, command])
        self._all = _vocabulary(self._shown)
        self._echo = _vocabulary(line, below, prompt, command)
        self._prompt = _vocabulary(prompt, drawings[-1].line)
        self._opening = self._prompt | _vocabulary(above)
        self._lines = [_words(each) for each in "\n".join([above, line, below, prompt]).split("\n")]
        self._entered = _words(prompt + command.partition("\n")[0])
        # Each editor is named by how many had ended before it.
        self._rendering: set[int] = set()
        self._prompted: set[int] = set()

    def is_printed_over(self, sighting: Sighting) -> bool:
        """Tell whether an editor that draws with wrapping off cannot have drawn this."""
        if not sighting.is_in_editor or sighting.is_covering or self._may_echo(sighting):
            return False
        if sighting.is_rendered:
            self._rendering.add(sighting.editors_ended)
        return not sighting.is_rendered and sighting.editors_ended in self._rendering

    def has_drawn(self, line: str, sighting: Sighting) -> bool:
        """Tell whether a line of a sighting is the echo, the prompt, a menu or a toolbar."""
        if sighting.is_whole and self._prompts.text_after(line) is not None:
            self._prompted.add(sighting.editors_ended)
        if sighting.is_rendered:
            return self._all.issuperset(_words(line))
        if sighting.is_whole and not self._is_own_line(line):
            return False
        if self._may_echo(sighting):
            own = self._echo
        else:
            own = self._prompt if sighting.editors_ended in self._prompted else self._opening
        return own.issuperset(_words(line))

    def has_counted_to(self, line: str, is_in: Callable[[str], bool]) -> bool:
        """Tell whether a new number has made a text appear, as "1 failed" does in a toolbar.

        A text within one word, such as "42", is left out: a counter or a clock has it by chance.
        """
        if not is_in(line) or any(map(is_in, [*line.split(), *self._shown.split("\n")])):
            return False
        return not set(self._shown.split()).issuperset(line.split())

    def _is_own_line(self, line: str) -> bool:
        """A suggestion or a right-hand prompt may have gone from the command's line, or come."""
        words = _words(line)
        is_bare = self._prompts.text_after(line) == ""
        is_entered = bool(self._entered) and words[: len(self._entered)] == self._entered
        return not words or is_bare or is_entered or words in self._lines

    def _may_echo(self, sighting: Sighting) -> bool:
        return self._accepted_at is None or sighting.editors_ended < self._accepted_at


def _vocabulary(*texts: str) -> set[str]:
    words = set(_words("\n".join(texts)))
    return words | {word[:-1] for word in words}  # a row's last cell is drawn by itself


def _words(text: str) -> list[str]:
    """A prompt's counter and a toolbar's clock go on, so one number stands for any other."""
    return _NUMBER.sub("0", text).split()
