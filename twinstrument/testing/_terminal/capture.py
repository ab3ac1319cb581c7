"""Cut one command's output from the transcript: after its echo, and before the next prompt."""

from __future__ import annotations

from twinstrument.testing._terminal.transcript import Position, Transcript


class Capture:
    """Begins just before the key that submits a command is sent.

    `is_echoed`: the rest of the cursor's line belongs to the command. `key`: what is sent, if it
    is not Enter. `is_framework`: a probe vouches that an open line editor draws only itself.
    """

    def __init__(
        self, transcript: Transcript, prompt: str, *, is_echoed: bool, key: str, is_framework: bool
    ) -> None:
        self._transcript, self._prompt = transcript, prompt
        self._is_echoed, self._key, self._is_framework = is_echoed, key, is_framework
        self._cursor = transcript.cursor()
        line = transcript.line_before(self._cursor)
        self._line = line + " " * (self._cursor.column - len(line.encode()))
        self.began_covered = transcript.is_covered
        self._first_editor = transcript.editor_start
        self._start = self._first_editor or self._cursor
        self._earlier = ""  # printed above the prompt, before the editor had read the key
        self.is_accepted = False  # the editor has ended, and left the command on the screen
        self.before_prompt = ""  # on the next prompt's line, where it may be output or prompt
        self._ended: tuple[str, bool] | None = None
        transcript.on_editor_end.append(self._skip_echo)

    @property
    def has_ended(self) -> bool:
        return self._ended is not None

    @property
    def is_complete(self) -> bool:
        """Whether nothing of it is past the transcript's limit."""
        return self._ended[1] if self._ended else self._transcript.is_complete_from(self._start)

    def text(self) -> str:
        """Until the end, leave out whatever may turn out to be the echo or the next prompt."""
        if self._ended:
            return self._ended[0]
        return "" if self._is_in_first_editor() else self._until_prompt()

    def end(self, *, at_prompt: bool) -> None:
        if self._is_in_first_editor() and self._is_framework and at_prompt:
            text = ""  # Enter began a new line, or the input was refused
        elif self._is_in_first_editor():  # some programs never turn bracketed paste off
            self._first_editor, self._start = None, self._cursor
            text = self._until(
                self._transcript.cursor() if at_prompt else None, whole_lines=at_prompt
            )
        else:
            text = self._until_prompt() if at_prompt else self._until(None)
        if at_prompt and self._transcript.editor_start is None:
            cursor = self._transcript.cursor()
            line = self.without_question(self._transcript.line_before(cursor), cursor)
            if (prompt := self._prompt.strip()) and line.rstrip().endswith(prompt):
                self.before_prompt = line.rstrip().removesuffix(prompt)
        self._ended = text, self.is_complete
        self.discard()

    def without_question(self, line: str, cursor: Position) -> str:
        """With echo off, the next question may follow this one on its line."""
        is_same_line = self._transcript.is_on_one_line(self._cursor, cursor)
        return (line.removeprefix(self._line) or line) if is_same_line else line

    def discard(self) -> None:
        self._transcript.on_editor_end.remove(self._skip_echo)

    def _is_in_first_editor(self) -> bool:
        editor = self._first_editor
        return editor is not None and self._transcript.editor_start is editor

    def _skip_echo(self, start: Position, end: Position) -> None:
        """An editor that leaves nothing was erased, to print above it; it will be drawn again."""
        if self._first_editor is None or self.is_accepted or self.began_covered:
            return
        if self._transcript.read(start, end).strip():
            self._earlier = self._transcript.read(self._start, start)
            self._start, self.is_accepted = end, True

    def _until_prompt(self) -> str:
        editor, cursor = self._transcript.editor_start, self._transcript.cursor()
        if editor is None:
            return self._until(cursor, whole_lines=True)
        # zsh draws its prompt first. An empty prompt looks the same, and costs an unfinished line.
        is_drawn = self._transcript.is_covered or self._transcript.read(editor).strip()
        return self._until(editor, whole_lines=not is_drawn)

    def _until(self, end: Position | None, *, whole_lines: bool = False) -> str:
        transcript = self._transcript
        read = transcript.read_lines if whole_lines else transcript.read
        if self.began_covered:
            text = read(self._start, end)
        elif self._first_editor is not None:
            text = read(self._start, end)
            text = text.removeprefix("\n") if self._start.column else text
        else:
            text = self._without_echo(read(self._start._replace(column=0), end))
        return (self._earlier + text).rstrip()

    def _without_echo(self, text: str) -> str:
        """With echo off, or after a single key, the output may begin on the question's line."""
        first, newline, rest = text.partition("\n")
        if self._is_echoed or not self.is_complete:
            return rest
        first = "" if first == self._line.rstrip() else first.removeprefix(self._line)
        return rest if first.strip() in ("", self._key) else first + newline + rest
