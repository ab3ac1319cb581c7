"""Enter a command or an answer at the prompt that the app shows now."""

from __future__ import annotations

import re

from twinstrument.model import roles
from twinstrument.testing._actions import filling
from twinstrument.testing._actions import keyboard as actions
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._query.queries import Query
from twinstrument.testing._query.selectors import by_role
from twinstrument.testing._secrets.secrets import HIDDEN
from twinstrument.testing._session.outputs import Command
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.capture import Capture
from twinstrument.testing._terminal.keys import parse_keys
from twinstrument.testing._tree.outline import describe
from twinstrument.testing._tree.texts import TextMatch, matches, quoted
from twinstrument.testing._tree.tree import Node

__tracebackhide__ = True

_CHOICES = roles.PRESSABLE | roles.COLLECTIONS
_ONE_KEY_WORDS = ("yes", "no")
_LONGEST_QUESTION = 200
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f]")


def check_text(text: object) -> None:
    if not isinstance(text, str):
        raise TypeError(f"give the text as a str, not {type(text).__name__}")


def wait_for_prompt(step: Step, question: TextMatch | None = None) -> None:
    def asks() -> None:
        step.require_ready(for_input=True)
        if step.session.exit_status is not None:
            raise NotYet("there is nothing to send input to")
        if step.outputs.shows_progress_bar():
            raise NotYet("the app shows a progress bar, and no prompt")
        if question is not None:
            asked = questions(step)
            if not any(matches(question, each) for each in asked):
                shown = next(filter(str.strip, asked), "")[-_LONGEST_QUESTION:]
                raise NotYet(f"the app is asking {quoted(shown.strip())}")

    step.until(asks)


def _focused(step: Step) -> Node | None:
    return step.session.last.tree.focused if step.session.has_tree else None


def questions(step: Step) -> list[str]:
    """Return the names of the focused field and of its list, and the cursor's line."""
    names = []
    if (node := _focused(step)) is not None:
        names = [each.name for each in node.ancestors() if each.role in roles.COLLECTIONS]
        names += [node.name] if node.role not in roles.ITEMS else []
    return [*names, _cursor_line(step)]


def _cursor_line(step: Step) -> str:
    transcript, screen = step.transcript, step.session.screen()
    if transcript.is_covered:
        return "".join(screen.text.split("\n")[screen.cursor[0] :][: screen.cursor_visible])
    cursor, last = transcript.cursor(), step.outputs.last
    if transcript.editor_start and (drawn := transcript.read(transcript.editor_start, cursor)):
        *above, line = drawn.split("\n")
        # An editor breaks a long prompt into rows itself. A blank at the break is not kept.
        while above and len(above[-1]) >= screen.columns - 1:
            line = above.pop().ljust(screen.columns) + line
        return line
    line = transcript.line_before(cursor)
    return last.capture.without_question(line, cursor) if last else line


def submit(step: Step, text: str, opening: str) -> Command:
    """Type at a prompt that is waiting. `opening` is the call as far as the text."""
    entry = _Entry(step, text)
    capture = entry.send()
    command = Command(
        f"{opening}{entry.shown})", capture, step.session.last_input, entry.is_in_pager
    )
    step.label, step.command = command.label, command
    step.outputs.add(command)
    return command


def _is_to_be_replaced(value: str | None) -> bool:
    """A default is, but not the lines of a command that Enter has continued."""
    _, newline, last_line = (value or "").rpartition("\n")
    return bool(last_line.strip() if newline else last_line)


class _Entry:
    """Some prompts take one key and no Enter, which would then answer the next question."""

    def __init__(self, step: Step, text: str) -> None:
        self._step, self._session, self._text = step, step.session, text
        self._transcript = step.transcript
        self._field = _focused(step)
        self._prompt = self._transcript.line_before(self._transcript.cursor())
        self._screen = step.session.screen()
        self.is_in_pager = step.outputs.is_in_pager()
        self.shown = HIDDEN

    def send(self) -> Capture:
        text, field = self._text, self._field
        if field is not None or not text:
            self.shown = self._step.redact(text) if text else quoted(text)
        if not text:
            return self._enter(is_echoed=self._session.process.echoes)
        if self._session.process.line_buffered:
            if field is None:
                return self._send_line()
            raise Never(
                f"the terminal is in line mode, so keys do not reach {describe(field)}; the app "
                "has not set it up again after a suspend or a child process"
            )
        if field is not None and field.role in _CHOICES:
            raise Never(
                f"the focus is on {describe(field)}, which takes no text; choose with "
                '.press_until_selected("ArrowDown"), and then give "" as the text'
            )
        if field is not None and field.role == "textbox" and _is_to_be_replaced(field.value):
            query = Query().then(by_role("textbox", None, False, False, {"focused": True}))
            filling.fill(self._step, query, "")
        if _CONTROL_CHARACTER.search(text):
            self._paste()
        elif (capture := self._type()) is not None:
            return capture
        self._step.wait_until_ready()
        is_echoed = self._session.screen() != self._screen
        if field is None:
            self._judge_secrecy()
        return self._enter(is_echoed=is_echoed)

    def _send_line(self) -> Capture:
        """The terminal edits the line, as for `input()` and `getpass`."""
        is_echoed = self._session.process.echoes
        if "\n" in self._text or "\r" in self._text:
            raise Never("this prompt reads one line, and a line break would submit it")
        if len(self._step.keyboard.type(self._text)) > (most := self._session.process.longest_line):
            raise Never(f"the terminal takes {most} bytes in a line at this prompt")
        self.shown = quoted(self._text) if is_echoed else HIDDEN
        actions.type_text(self._step, self._text)
        return self._enter(is_echoed=is_echoed)

    def _paste(self) -> None:
        if self._transcript.editor_start is None:
            raise Never("this prompt would take a line break or a tab for a key; use type()")
        actions.paste(self._step, self._text)

    def _type(self) -> Capture | None:
        """Return the output if the text ended the prompt by itself."""
        first, rest = self._text[0], self._text[1:]
        if (capture := self._try(first, is_first=True)) is None:
            return self._try(rest, is_first=False) if rest else None
        if rest and self._text.casefold() not in _ONE_KEY_WORDS:
            capture.discard()
            raise Never("the prompt took the first character for the whole answer")
        self.shown = quoted(self._text) if self._field is None else self.shown
        return capture

    def _try(self, text: str, *, is_first: bool) -> Capture | None:
        step, session, transcript = self._step, self._session, self._transcript
        capture = self._capture(is_echoed=not is_first, key=text)
        editor, cursor = transcript.editor_start, transcript.cursor()

        def has_ended() -> bool:
            # The command may run for long, so this is not left until the app has settled.
            if capture.is_accepted or (editor is None and session.process.line_buffered):
                return True
            step.require_ready(for_input=True)
            if capture.is_accepted or session.exit_status is not None:
                return True
            if session.process.line_buffered or transcript.is_covered != capture.began_covered:
                return True
            if (field := self._field) is not None:
                now = _focused(step)
                return now is None or (now.id != field.id and now.role not in _CHOICES)
            return editor is None and is_first and "\n" in transcript.read(cursor).rstrip()

        try:
            actions.type_text(step, text)
            if step.until(has_ended):
                return capture
        except BaseException:
            capture.discard()
            raise
        capture.discard()
        return None

    def _judge_secrecy(self) -> None:
        """With no tree to say so, text is a secret if the program did not show it."""
        last_line = self._text.strip().rpartition("\n")[2]  # each may get a prompt of its own
        before, after, text = (
            "".join(each.split())
            for each in (self._screen.text, self._session.screen().text, last_line)
        )
        if after.count(text[-_LONGEST_QUESTION:]) > before.count(text[-_LONGEST_QUESTION:]):
            self.shown = quoted(self._text)
        else:
            self._step.secrets.add(self._text)

    def _enter(self, *, is_echoed: bool) -> Capture:
        self._step.wait_until_ready()
        capture = self._capture(is_echoed=is_echoed)
        actions.press(self._step, parse_keys("Enter"), force=True)
        return capture

    def _capture(self, *, is_echoed: bool, key: str = "") -> Capture:
        has_tree = self._step.session.has_tree
        return Capture(
            self._transcript, self._prompt, is_echoed=is_echoed, key=key, is_framework=has_tree
        )
