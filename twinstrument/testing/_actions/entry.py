"""Put one command into a prompt, and see that the prompt holds it and then takes it."""

from __future__ import annotations

import re
from contextlib import suppress

from twinstrument.model import roles
from twinstrument.testing._actions import filling
from twinstrument.testing._actions import keyboard as actions
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._query.queries import Query
from twinstrument.testing._query.selectors import by_role
from twinstrument.testing._secrets.secrets import HIDDEN
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.capture import Capture, Ending
from twinstrument.testing._terminal.editor_text import Drawing
from twinstrument.testing._terminal.keys import parse_keys
from twinstrument.testing._terminal.pane import Pane
from twinstrument.testing._tree.outline import describe
from twinstrument.testing._tree.texts import quoted
from twinstrument.testing._tree.tree import Node, Tree

__tracebackhide__ = True

_CHOICES = roles.PRESSABLE | roles.COLLECTIONS
_ONE_KEY_WORDS = ("yes", "no")
_LONGEST_ECHO = 200  # of a longer text, the start may have scrolled away
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f]")
_CLOSERS = re.compile(r"""[)\]}"'`]+""")
_UNCHECKED = "force=True does not check that"


def focused(step: Step) -> Node | None:
    return step.session.last.tree.focused if step.session.has_tree else None


class CommandEntry:
    """Some prompts take one key and no Enter, which would then answer the next question."""

    def __init__(self, step: Step, text: str) -> None:
        self._step, self._session, self._text = step, step.session, text
        self._transcript = transcript = step.transcript
        self._field = focused(step)
        self._cursor = transcript.cursor()
        self._prompt = self._transcript.cursor_line()
        self._drawing = Drawing.of(transcript)
        self._screen = step.session.screen()
        self._before_enter: Tree | None = None
        self._has_pressed_enter = False
        self._is_one_key = len(text) == 1 or text.casefold() in _ONE_KEY_WORDS
        self.is_in_pager = step.outputs.is_in_pager()
        self._has_pane = step.outputs.is_in_multiplexer() and Pane.can_read(transcript)
        self.shown = HIDDEN

    def send(self) -> Capture:
        """Type the text and press Enter. Return the output, which has only just begun."""
        step, text, field = self._step, self._text, self._field
        if step.is_forced:
            try:
                step.until(lambda: step.require_ready(for_input=True), at_most=step.limits.quiet)
            except NotYet:
                return self._type_ahead()
        if field is None or not field.value:
            self._transcript.note_prompt()
        if field is not None or not text:
            self.shown = step.redact(text) if text else quoted(text)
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
        kept = field.value if field is not None and field.role == "textbox" else None
        if _is_to_be_replaced(kept):
            query = Query().then(by_role("textbox", None, False, False, {"focused": True}))
            filling.fill(step, query, kept := "")
        if _CONTROL_CHARACTER.search(text):
            self._paste()
        elif (capture := self._type(kept)) is not None:
            return capture
        step.wait_until_ready()
        if field is None:
            with suppress(NotYet):
                step.until(self._require_echo, at_most=step.limits.key_poll)
            self._judge_echo()
        elif kept is not None and not step.is_forced:
            step.until(lambda: self._require_value(kept))
        return self._enter(is_echoed=self._session.screen() != self._screen)

    def require_taken(self, capture: Capture) -> None:
        """Fail if Enter has not run the command. A slow handler is not waited for."""
        step, session = self._step, self._session
        has_editor = capture.is_in_first_editor and not capture.began_covered
        if not (self._has_pressed_enter and (self._before_enter or has_editor)):
            return

        def has_reacted() -> None:
            has_left = has_editor and not capture.is_in_first_editor
            if not (
                capture.is_accepted
                or session.has_drawn_since_input
                or (has_left and not self._field)
            ):
                step.require_ready(for_input=True)

        with suppress(NotYet):
            step.until(has_reacted, at_most=step.limits.enter)
        if capture.is_accepted or session.exit_status is not None:
            return
        if self._before_enter is not None and session.has_tree and session.has_drawn_since_input:
            self._compare(self._before_enter, session.last.tree, capture)
        elif (
            self._field is None
            and capture.is_in_first_editor
            and self._only_waits()
            and capture.ending_now() is Ending.KEPT
        ):
            raise Never(f"the prompt has not taken the command, and still holds it; {_UNCHECKED}")

    def _only_waits(self) -> bool:
        """Tell whether the app has no work but a timeout on its wait for the terminal."""
        if self._step.is_at_rest():
            return True
        work = self._step.verdict.work
        return bool(work) and all(each.activity.on_terminal for each in work)

    def _compare(self, before: Tree, after: Tree, capture: Capture) -> None:
        """Tell from the frames on both sides of Enter what it has done."""
        field, now = before.focused, after.focused
        if field is None or now is None or (now.id != field.id and now.role == "textbox"):
            return
        for alert in after.find("alert"):
            if alert.visible and "Validation" in alert.framework_type:
                raise Never(
                    f"the app's validator has refused the text: {quoted(alert.name)}; to test a "
                    'refusal, use fill() and press("Enter")'
                )
        if now.id != field.id or field.value is None or not now.value:
            return
        if (
            now.value.count("\n") > field.value.count("\n")
            and now.value.split() == field.value.split()
        ):
            capture.end(at_prompt=True, text="", ending=Ending.CONTINUED)
        elif _has_menu(before) and (now.value != field.value or not _has_menu(after)):
            raise Never(
                f"a menu has taken the Enter, and the field now holds {quoted(now.value)}; "
                'submit("") runs that'
            )

    def _type_ahead(self) -> Capture:
        self.shown = actions.type_text(self._step, self._text, force=True) or quoted("")
        return self._enter(is_echoed=self._session.process.echoes, waits=False)

    def _send_line(self) -> Capture:
        """The terminal edits the line, as for `input()` and `getpass`."""
        is_echoed = self._session.process.echoes
        if "\n" in self._text or "\r" in self._text:
            raise Never("this prompt reads one line, and a line break would submit it")
        self.shown = quoted(self._text) if is_echoed else HIDDEN
        actions.type_text(self._step, self._text)
        return self._enter(is_echoed=is_echoed)

    def _paste(self) -> None:
        if self._transcript.editor_start is None:
            raise Never("this prompt would take a line break or a tab for a key; use type()")
        actions.paste(self._step, self._text)

    def _type(self, kept: str | None) -> Capture | None:
        """Return the output if the text ended the prompt by itself."""
        first, rest = self._text[0], self._text[1:]
        if (capture := self._try(first, is_first=True)) is None:
            now = focused(self._step)
            is_unchanged = now is not None and kept is not None and now.value == kept
            if is_unchanged and not self._step.is_forced:  # the rest could be commands too
                self._step.until(lambda: self._require_value(kept or "", typed=first))
            return self._try(rest, is_first=False) if rest else None
        if not self._is_one_key:
            raise Never("the prompt took the first character for the whole answer")
        self.shown = quoted(self._text) if self._field is None else self.shown
        return capture

    def _try(self, text: str, *, is_first: bool) -> Capture | None:
        step, session, transcript = self._step, self._session, self._transcript
        capture = self._capture(is_echoed=not is_first, key=text)
        editor, cursor = transcript.editor_start, transcript.cursor()
        raw_at = step.settling.clock()

        def has_ended() -> bool:
            # The command may run for long, so this is not left until the app has settled.
            # Some editors, such as irb's, pass through line mode between any two keys.
            nonlocal raw_at
            if editor is not None or not session.process.line_buffered:
                raw_at = step.settling.clock()
            is_back = self._is_one_key and step.settling.clock() - raw_at > step.limits.hand_off
            if capture.is_accepted or is_back:
                return True
            step.require_ready(for_input=True)
            if capture.is_accepted or session.exit_status is not None:
                return True
            if session.process.line_buffered or transcript.is_covered != capture.began_covered:
                return True
            if (field := self._field) is not None:
                now = focused(step)
                return now is None or (now.id != field.id and now.role not in _CHOICES)
            if editor is not None or not is_first or "\n" not in transcript.read(cursor).rstrip():
                return False
            return not transcript.is_on_one_line(cursor, transcript.cursor())  # or it is a menu

        actions.type_text(step, text)
        return capture if step.until(has_ended) else None

    def _require_value(self, kept: str, *, typed: str | None = None) -> None:
        """`kept` is what the field held already. A paste may lose its indent or last line break."""
        self._step.require_ready(for_input=True, in_chord=typed is not None)
        now, wanted = focused(self._step), kept + (self._text if typed is None else typed)
        if now is None or now.value is None or now.value.split() == wanted.split():
            return
        has_new_line = self._transcript.cursor_line() != self._prompt
        if self._is_one_key and now.value == kept and has_new_line:
            return  # a confirmation shows the answer in its question, and keeps no text
        complaint = f"the field holds {quoted(now.value)}, so Enter was not pressed; {_UNCHECKED}"
        if typed is not None and self._step.observer.holds_chord:
            return  # the key may begin a chord, and is typed once the next has come
        raise (Never if self._step.is_at_rest() else NotYet)(complaint)

    def _require_echo(self) -> None:
        """An editor may put off drawing by a timer, to tell a paste from keys."""
        processes = self._step.settling.facts.processes
        timeouts = (each.timeout for each in (processes.foreground.readers if processes else ()))
        has_timer = any(
            each is not None and each <= self._step.limits.key_poll for each in timeouts
        )
        if has_timer and not self._is_on_screen(self._last_line()):
            raise NotYet("the text has not been shown")

    def _last_line(self) -> str:
        return _squeezed(self._text.strip().rpartition("\n")[2])[-_LONGEST_ECHO:]

    def _is_on_screen(self, text: str) -> bool:
        before, after = _squeezed(self._screen.text), _squeezed(self._session.screen().text)
        return after.count(text) > before.count(text)

    def _judge_echo(self) -> None:
        """With no tree to ask, text is a secret if it is not shown, and wrong if other text is."""
        step, transcript = self._step, self._transcript
        last_line = self._last_line()
        is_shown = self._is_on_screen(last_line)
        echo = rest = ""
        if transcript.editor_start is not None and not transcript.is_covered:
            cursor = transcript.cursor()
            echo = _squeezed(transcript.read(self._cursor._replace(column=0), cursor))
            echo = echo.removeprefix(_squeezed(self._prompt))
            rest = transcript.read(cursor).partition("\n")[0].partition("  ")[0].strip()
        if self._is_one_key:  # a confirmation may show "No" for "n"
            echo, last_line = echo.casefold(), last_line.casefold()
        characters = iter(echo)  # an editor may put a margin into each row of a long line
        is_shown = is_shown or all(each in characters for each in last_line)
        if is_shown:
            self.shown = quoted(self._text)
        else:
            step.secrets.add(self._text, self._screen.text)
        is_garbled = (
            _CLOSERS.fullmatch(rest)
            if is_shown
            else len(set(echo)) > 1 and any(map(str.isalnum, echo))
        )
        if is_garbled and not step.is_forced:
            raise Never(f"the prompt shows other text, so Enter was not pressed; {_UNCHECKED}")

    def _enter(self, *, is_echoed: bool, waits: bool = True) -> Capture:
        session = self._session
        if waits:
            self._step.wait_until_ready()
        capture = self._capture(is_echoed=is_echoed)
        self._before_enter = session.last.tree if session.has_tree else None
        self._has_pressed_enter = True
        actions.press(self._step, parse_keys("Enter"), force=True)
        return capture

    def _capture(self, *, is_echoed: bool, key: str = "") -> Capture:
        capture = Capture(
            self._transcript,
            self._prompt,
            is_echoed=is_echoed,
            key=key,
            is_framework=self._session.has_tree,
            pane=Pane(self._transcript) if self._has_pane and not key else None,
        )
        capture.add_echo(self._text, self._drawing)
        return capture


def _is_to_be_replaced(value: str | None) -> bool:
    """A default is, but not the lines of a command that Enter has continued."""
    _, newline, last_line = (value or "").rpartition("\n")
    return bool(last_line.strip() if newline else last_line)


def _has_menu(tree: Tree) -> bool:
    return any(menu.visible for menu in tree.find("menu"))


def _squeezed(text: str) -> str:
    return "".join(text.split())
