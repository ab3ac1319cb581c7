"""Cut one command's output from the transcript: after its echo, and before the next prompt."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto

from twinstrument.testing._terminal.command_text import is_unfinished
from twinstrument.testing._terminal.editor_text import Drawing, EditorText
from twinstrument.testing._terminal.known_prompts import is_question, is_same_prompt
from twinstrument.testing._terminal.pane import Pane
from twinstrument.testing._terminal.replay import Sighting
from twinstrument.testing._terminal.transcript import TextPosition, Transcript


class Ending(Enum):
    """What had become of a command when its output ended."""

    PRINTED = auto()  # it ran, and its output is the text up to the next prompt
    CONTINUED = auto()  # Enter began another line of it
    KEPT = auto()  # the line editor still holds it
    IN_PLACE = auto()  # the app redraws itself, and prints nothing
    SCROLLED = auto()  # a multiplexer's pane does not show all of it
    WRAPPED = auto()  # there, a full row may end its line or not
    UNDIVIDED = auto()  # the cursor's line may begin with output


class Capture:
    """Begins just before the key that submits a command is sent.

    `prompt`: the cursor's line before the command was typed, if that is known.
    `is_echoed`: the rest of the cursor's line belongs to the command.
    `key`: what is sent, if it is not Enter.
    `is_framework`: a probe vouches that an open line editor draws only itself.
    `pane`: where the command is entered, if that is in a multiplexer.
    """

    def __init__(
        self,
        transcript: Transcript,
        prompt: str | None,
        *,
        is_echoed: bool,
        key: str,
        is_framework: bool,
        pane: Pane | None = None,
    ) -> None:
        self._pane = pane
        self._transcript, self._prompt = transcript, prompt or ""
        self._is_echoed, self._key, self._is_framework = is_echoed, key, is_framework
        self._cursor = transcript.cursor()
        self.began_covered = transcript.is_covered
        line = "" if self.began_covered else transcript.line_before(self._cursor)
        self._line = line + " " * (self._cursor.column - len(line.encode()))
        self._first_editor = transcript.editor_start
        self._start = self._first_editor or self._cursor
        self._drawings = [Drawing.of(transcript)]
        self._prompt_lines = self._drawings[0].above.count("\n")
        self._command = ""
        self._lines_before = transcript.prompts.unfinished_command
        self._accepted_at: int | None = None  # how many editors had ended then
        self._earlier = ""  # printed above the prompt, before the editor had read the key
        self._right_prompt = ""  # what the editor has left after the cursor
        self.ending: Ending | None = None
        self.next_prompt = ""  # the cursor's line at the end
        self.after_prompt = ""  # the rest of that line, as a right-hand prompt
        self.may_be_continued = False  # it printed nothing, and that line may ask for more of it
        self.last_screen = (
            ""  # all that an app which draws in place showed, or a pane's joined rows
        )
        self.is_unfinished = False  # it printed nothing, and its text is no whole command
        self._text, self._was_complete, self._was_reopened = "", True, False
        self._first_mark = transcript.replay.mark()
        self._last_mark: int | None = None
        transcript.listeners.add(self)

    @property
    def has_ended(self) -> bool:
        return self.ending is not None

    @property
    def is_complete(self) -> bool:
        """Whether nothing of it is past the transcript's limit."""
        return self._was_complete if self.ending else self._transcript.is_complete_from(self._start)

    @property
    def is_in_first_editor(self) -> bool:
        """Whether the line editor that was open at the start has been open ever since."""
        return self._first_editor is not None and self._editor is self._first_editor

    @property
    def is_accepted(self) -> bool:
        """Whether the editor has ended, and left the command on the screen."""
        return self._accepted_at is not None

    @property
    def _open_pane(self) -> Pane | None:
        return self._pane if self._transcript.is_covered else None

    @property
    def _has_reopened(self) -> bool:
        """Whether the editor has opened again on the command's line, as rlwrap's does."""
        editor = self._transcript.editor_start
        if editor is None or not self.is_accepted:
            return False
        return self._transcript.is_on_one_line(self._cursor, editor)

    @property
    def _editor(self) -> TextPosition | None:
        """Where the open line editor began, if that tells where its prompt is."""
        return None if self._open_pane or self._has_reopened else self._transcript.editor_start

    def add_echo(self, command: str, before: Drawing) -> None:
        """Take note of the command, and of what the editor showed before it was typed."""
        self._command = command
        self._drawings.append(before)

    def text(self) -> str:
        """Until the end, leave out whatever may turn out to be the echo or the next prompt."""
        if self.ending:
            return self._text
        return "" if self.is_in_first_editor else self._until_prompt()

    def text_to_cursor(self) -> str:
        """Return all since the echo, with the cursor's line, which may be the next prompt."""
        if self.ending:
            return self._text
        if self.is_in_first_editor:  # some programs never turn bracketed paste off
            return self._transcript.read(self._cursor).partition("\n")[2].rstrip()
        return self._until(self._transcript.cursor(), keeps_blanks=True)

    def unfinished_text(self) -> str | None:
        """Return the text with its unfinished last line. None if that line looks like a prompt."""
        transcript = self._transcript
        if self.ending or self._editor or (transcript.is_covered and not self._pane):
            return None
        above, newline, line = self.text_to_cursor().rpartition("\n")
        before = transcript.prompts.text_before(line)
        if before is not None or transcript.prompts.text_before_named(line) is not None:
            return None
        return above + newline + line

    def ending_now(self) -> Ending:
        """Tell how the output would end, if the app were at its next prompt."""
        return self._at_prompt()[1]

    def end(
        self, *, at_prompt: bool, text: str | None = None, ending: Ending = Ending.PRINTED
    ) -> None:
        """Fix the output: as `text` if that is given, and else as what has been printed."""
        transcript = self._transcript
        if at_prompt and self._open_pane:
            self.next_prompt = transcript.cursor_line()
        elif at_prompt and not transcript.is_covered:
            cursor = transcript.cursor()
            self.next_prompt = self.without_question(transcript.line_before(cursor), cursor)
            self.after_prompt = transcript.read(cursor).partition("\n")[0]
        if text is not None:
            self._text = text.rstrip()
        elif at_prompt:
            self._text, ending = self._at_prompt()
        else:
            self._text = self._after_echo(None) if self.is_in_first_editor else self._until(None)
        if ending is Ending.CONTINUED:
            transcript.prompts.add_continuation(self.next_prompt)
        elif at_prompt and text is None and ending in (Ending.PRINTED, Ending.UNDIVIDED):
            self._learn_prompt()
        self._note_unfinished(at_prompt=at_prompt and text is None)
        self._was_reopened = self._has_reopened
        if ending is Ending.IN_PLACE:
            self.last_screen = transcript.shown_from(self._start)
        elif (pane := self._open_pane) and (rows := pane.printed()) and rows.joined != rows.broken:
            self.last_screen, ending = rows.joined, Ending.WRAPPED
        self._was_complete = self.is_complete
        self.ending, self._last_mark = ending, transcript.replay.mark()
        transcript.listeners.discard(self)

    def reopen(self) -> None:
        """Undo `end`."""
        self.ending = self._last_mark = None
        self._transcript.listeners.add(self)

    def sightings(self, is_in: Callable[[str], bool] | None = None) -> list[Sighting] | None:
        """Return all that was drawn, less the echo and the prompt. None if that is not known.

        A line of the prompt stays if its numbers have changed so that `is_in` holds for it.
        """
        found = self._transcript.replay.between(self._first_mark, self._last_mark)
        if found is None:
            return None
        prompts, asked = self._transcript.prompts, self._line.rstrip()
        editor = EditorText(self._drawings, self._prompt, self._command, prompts, self._accepted_at)
        is_reopened = self._was_reopened if self.ending else self._has_reopened

        def news(line: str, sighting: Sighting) -> str:
            if sighting.is_in_editor and not sighting.is_covering:
                if editor.has_drawn(line, sighting):
                    return line if is_in and editor.has_counted_to(line, is_in) else ""
            elif asked and line.startswith(asked):
                line = line.removeprefix(asked)
            is_echo_redrawn = not sighting.is_whole and self._command.endswith(line.strip())
            if is_echo_redrawn or line.strip() == self._key:
                return ""
            before = prompts.text_before(line) if line.strip() in self.next_prompt else None
            return line if before is None else before

        def cleaned(sighting: Sighting) -> Sighting:
            if self._pane and sighting.is_covering:
                sighting = sighting._replace(text=self._pane.news(sighting.text))
            if is_reopened:
                sighting = sighting._replace(is_in_editor=False)
            if editor.is_printed_over(sighting):
                return sighting._replace(is_in_editor=False)
            lines = (news(line, sighting) for line in sighting.text.split("\n"))
            return sighting._replace(text="\n".join(lines))

        return [each for each in map(cleaned, found) if each.text.strip()]

    def without_question(self, line: str, cursor: TextPosition) -> str:
        """With echo off, the next question may follow this one on its line."""
        is_same_line = self._transcript.is_on_one_line(self._cursor, cursor)
        return (line.removeprefix(self._line) or line) if is_same_line else line

    def on_editor_end(self, start: TextPosition, end: TextPosition) -> None:
        """Skip the echo. An editor that leaves nothing was erased, and may be drawn again."""
        if self._first_editor is None or self.is_accepted or self.began_covered:
            return
        if self._transcript.read(start, end).strip():
            self._earlier = self._transcript.read(self._start, start)
            self._right_prompt = self._transcript.read(end).partition("\n")[0]
            self._start, self._accepted_at = end, self._transcript.editors_ended

    def _at_prompt(self) -> tuple[str, Ending]:
        transcript = self._transcript
        if self.began_covered and transcript.is_covered:
            if self._pane is None:
                return "", Ending.IN_PLACE
            if not ((printed := self._pane.printed()) and printed.broken):
                is_in_place = printed is not None or self._pane.is_redrawn_in_place
                return "", Ending.IN_PLACE if is_in_place else Ending.SCROLLED
        if self.is_in_first_editor:
            return self._in_first_editor()
        text, prompts, line = self._until_prompt(), transcript.prompts, self.next_prompt
        before = None if self._editor else prompts.text_before(line)
        if before and before == prompts.text_before_named(line):
            prompt = line.rstrip().removeprefix(before)
            return self.text_to_cursor().rstrip().removesuffix(prompt), Ending.PRINTED
        if not (text or before) and self._prompt and prompts.is_continuation(line):
            return "", Ending.CONTINUED
        # A prompt may have gained a prefix for good, as in a virtual environment.
        is_undivided = before and not (text and is_same_prompt(self._prompt, line))
        return text, Ending.UNDIVIDED if is_undivided else Ending.PRINTED

    def _note_unfinished(self, *, at_prompt: bool) -> None:
        """A program may ask for another line with its usual prompt, or with none."""
        prompts, lines = self._transcript.prompts, self._lines_before + self._command
        is_silent = at_prompt and not (self._text or is_question(self._prompt))
        self.is_unfinished = is_silent and prompts.named is None and is_unfinished(lines)
        prompts.unfinished_command = f"{lines}\n" * self.is_unfinished

    def _learn_prompt(self) -> None:
        transcript, prompt = self._transcript, self._prompt
        if not (prompt.strip() or self._command) or transcript.is_covered != self.began_covered:
            return
        drawn = transcript.read(editor, transcript.cursor()) if (editor := self._editor) else ""
        self.may_be_continued = not self._text and transcript.prompts.is_unfamiliar(
            drawn or self.next_prompt, prompt, self._command
        )
        transcript.prompts.note_end(
            prompt,
            self.next_prompt,
            is_unfamiliar=self.may_be_continued,
            has_printed=bool(self._text),
        )

    def _in_first_editor(self) -> tuple[str, Ending]:
        """The editor has kept the command, or it is one that never turns bracketed paste off."""
        transcript, cursor = self._transcript, self._transcript.cursor()
        echo, _, rest = transcript.read(self._cursor._replace(column=0), cursor).partition("\n")
        if not echo.startswith(self._line.rstrip()) or self._line.strip() == self._prompt.strip():
            is_redrawn = self._is_framework or transcript.is_on_one_line(self._cursor, cursor)
        elif transcript.is_on_one_line(self._cursor, cursor):
            return "", Ending.KEPT
        elif "\n" not in rest and not is_same_prompt(self._prompt, rest):
            return "", Ending.CONTINUED
        else:
            is_redrawn = self._is_framework
        if is_redrawn:
            return "", Ending.IN_PLACE
        return self._after_echo(cursor), Ending.PRINTED

    def _after_echo(self, end: TextPosition | None) -> str:
        """Return the whole lines below the cursor's, where no editor has marked the echo's end."""
        read = self._transcript.read_lines if end else self._transcript.read
        return self._without_echo(read(self._cursor._replace(column=0), end)).rstrip()

    def _until_prompt(self) -> str:
        transcript = self._transcript
        editor, cursor = self._editor, transcript.cursor()
        if editor is None:
            return self._until(cursor, whole_lines=True)
        # Some editors draw their prompt first. An empty prompt looks the same.
        is_drawn = transcript.is_covered or transcript.read(editor).strip()
        text = self._until(editor, whole_lines=not is_drawn)
        return (
            f"{text}\n{late}".lstrip("\n") if (late := self._printed_in(editor, cursor)) else text
        )

    def _printed_in(self, editor: TextPosition, cursor: TextPosition) -> str:
        """Return what a worker has printed into the open editor, after its prompt or over it."""
        prompts = self._transcript.prompts
        *above, line = self._transcript.read(editor, cursor).split("\n")
        if not above or self._transcript.is_covered:
            return ""
        # What was printed into the last editor has made its prompt look taller than it is.
        for skipped in range(self._prompt_lines if line.strip() else 0, self._prompt_lines + 1):
            after = prompts.text_after("\n".join(above[skipped:]))
            if after is not None and (prompts.is_known(line) or not line.strip()):
                return after.strip("\n")
        if prompts.is_known(line) and not self._is_framework:
            return "\n".join(above[: max(len(above) - self._prompt_lines, 0)]).strip("\n")
        return ""

    def _until(
        self, end: TextPosition | None, *, whole_lines: bool = False, keeps_blanks: bool = False
    ) -> str:
        transcript = self._transcript
        read = transcript.read_lines if whole_lines else transcript.read
        if pane := self._open_pane:
            text = printed.broken if (printed := pane.printed()) else ""
            text = text.rpartition("\n")[0] if whole_lines else text
        elif self.began_covered:
            text = read(self._start, end)
        elif self._first_editor is not None and not self._has_reopened:
            text = read(self._start, end)
            if self._start.column:
                text = text.removeprefix(self._right_prompt).removeprefix("\n")
        else:
            text = self._without_echo(read(self._start._replace(column=0), end))
        text = self._earlier + text
        return text if keeps_blanks else text.rstrip()

    def _without_echo(self, text: str) -> str:
        """With echo off, or after a single key, the output may begin on the question's line."""
        first, newline, rest = text.partition("\n")
        if self._is_echoed or not self.is_complete:
            return rest
        first = "" if first == self._line.rstrip() else first.removeprefix(self._line)
        if self._key.startswith("^") and len(self._key) > 1:  # as the terminal echoes Control+c
            first = first.lstrip().removeprefix(self._key) if self._key in first else first
        return rest if first.strip() in ("", self._key) else first + newline + rest
