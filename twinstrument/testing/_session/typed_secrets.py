"""Notice input that goes where it is not shown, and say what a report may show of typed text."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from twinstrument.model.secret_names import asks_for_a_secret
from twinstrument.model.secret_search import SHORTEST
from twinstrument.testing._secrets import echo
from twinstrument.testing._secrets.extended_keys import as_legacy
from twinstrument.testing._secrets.line_editor import LineEditor
from twinstrument.testing._secrets.secrets import HIDDEN, KnownSecret, Secrets
from twinstrument.testing._session.session import Session
from twinstrument.testing._tree.texts import quoted
from twinstrument.testing._tree.tree import Node

_LONGEST_PASSWORD = 512  # more text than this is a document, unless a mask is drawn for it
_ENDS_OF_A_FIELD = ("\r", "\n", "\t")
_MOVES = ("\t", "\x1b[Z", "\x1b[A", "\x1b[B", "\x1bOA", "\x1bOB")  # these submit nothing


@dataclass(eq=False)
class _Typing:
    """Keys that went to one place."""

    place: str
    screen: str  # before the first of them
    value: str | None = None  # of the textbox, likewise
    line: LineEditor = field(default_factory=LineEditor)
    keys: list[str] = field(default_factory=list)
    pressed: str = ""
    has_mask: bool = False  # one was drawn for it
    shown: str = ""  # the last text that the app was seen to show
    is_in_clear: bool = False  # a textbox has shown some of it, so it shows the rest
    is_asked_for: bool = False  # a question stood at the cursor, or a labelled row took it
    has_acted: bool = False  # a key has changed more than a field would

    def entry(self) -> KnownSecret:
        return KnownSecret(self.line.texts, self.screen, self.pressed, is_masked=self.has_mask)

    def were_commands(self, screen: str, *, is_followed_by_text: bool) -> bool:
        """Tell whether these were single keys that the app has acted on, as "q" in a pager.

        A field that hides its text changes one row at most.
        """
        if not self.pressed or self.pressed != self.line.text:
            return False
        has_acted = len(echo.changed_rows(self.screen, screen)) > (0 if is_followed_by_text else 1)
        return has_acted and not asks_for_a_secret(self.screen)

    def are_hotkeys(self, screen: str, *, is_entered: bool) -> bool:
        """Tell whether an app without a tree has taken text that nothing asked for as commands.

        It has acted on the first of them, or they are letters that no Enter has submitted.
        """
        if self.is_asked_for:
            return False
        text, rows = self.line.text, echo.changed_rows(self.screen, screen)
        if len(rows) > 1:  # later, this may be the answer to a code that needs no Enter
            is_early = len(self.keys) < SHORTEST and not (len(text) >= SHORTEST and text.isdigit())
            self.has_acted = self.has_acted or is_early
        elif not self.has_acted and any(map(echo.has_a_label, rows)):
            self.is_asked_for = True
        is_taken = is_entered or self.is_asked_for or asks_for_a_secret(self.screen)
        return self.has_acted or (text.isalpha() and not is_taken)


class TypedSecrets:
    """Follows a session's input. Use it with the session's lock held.

    Text is a secret at once where the probe or the terminal says that it is not shown. Elsewhere it
    is one for as long as the app has not shown it, since a widget may mask it in its own way.
    """

    def __init__(self, session: Session, secrets: Secrets) -> None:
        self._session, self._secrets = session, secrets
        self._masked: dict[str, _Typing] = {}
        self._unproven: _Typing | None = None
        # Fields that were left before an app without a tree had drawn them.
        self._left: list[_Typing] = []
        self.next_is_pressed = False  # the test has named the next input as a key, not as text
        session.on_input.append(self._follow)
        session.on_frame.append(lambda _: self.look())

    def redact(self, text: str, *, is_key: bool = False) -> str:
        """Return text that is about to be typed, as a report may show it."""
        focused = self._focused
        if self.is_unseen:
            return HIDDEN
        is_echoed = self._session.process.line_buffered  # by the terminal itself
        if focused is None and not (is_echoed or (is_key and self._session.has_tree)):
            return HIDDEN  # the program that reads it may not show it
        return quoted(text)

    def withhold(self, text: str, question: str, label: str) -> None:
        """Take what a failed step was to enter, unless its label or the screen shows it anyway.

        Nobody has seen whether the field that it was meant for would have masked it.
        """
        screen = self._session.screen().text if text else ""
        for line in re.findall(r"[^\x00-\x1f]+", re.sub(r"\x1b[\[O][0-?]*[@-~]", "\n", text)):
            if not (line in screen or quoted(line) in label) or asks_for_a_secret(question):
                self._secrets.withhold(line, screen)

    def look(self) -> None:
        """Judge the text that is being typed by what the app shows now."""
        if (typing := self._unproven) is not None and len(typing.line.text) >= SHORTEST:
            self._judge(typing, self._session.screen().text)
        if self._left:
            self._clear_drawn(self._session.screen().text)

    def _clear_drawn(self, screen: str) -> None:
        for typing in list(self._left):
            if echo.is_on_screen(typing.line.text.strip(), typing.screen, screen):
                self._left.remove(typing)
                self._secrets.put(typing, None)

    @property
    def is_unseen(self) -> bool:
        """Whether the probe or the terminal says that text which is typed now is not shown."""
        focused = self._focused
        return (focused is not None and focused.masked) or self._reads_a_line_unechoed

    @property
    def _focused(self) -> Node | None:
        return self._session.last.tree.focused if self._session.has_tree else None

    @property
    def _reads_a_line_unechoed(self) -> bool:
        process = self._session.process
        return process.line_buffered and not process.echoes

    @property
    def _is_at_a_prompt(self) -> bool:
        screen = self._session.last_input.screen
        row, column = screen.cursor
        if not screen.cursor_visible:
            return asks_for_a_secret(screen.text)
        above, line, *_ = [*f"\n{screen.text}".split("\n")[row : row + 2], "", ""]
        return echo.ends_in_a_label(line[:column]) or asks_for_a_secret(f"{above} {line}")

    def _place_of(self, node: Node | None) -> str:
        return f"{self._session.channels.owner.session_id} {node.id}" if node else ""

    def _follow(self, data: bytes) -> None:
        keys = as_legacy(data.decode(self._session.emulator.encoding, "replace"))
        pressed, self.next_is_pressed = keys * self.next_is_pressed, False
        is_text = not keys.startswith("\x1b") or "200~" in keys
        if self._left and not (keys.isprintable() or keys in _MOVES):
            self._clear_drawn(self._session.last_input.screen.text)
            self._left.clear()  # what the app shows after a submission may be a leak
        if not (is_text or self._masked or self._unproven):
            return  # there is nothing to edit yet, and a large tree is slow to build
        screen, node, typing = self._session.last_input.screen.text, self._focused, self._unproven
        is_unechoed = self._reads_a_line_unechoed
        is_asked = not self._session.has_tree and self._is_at_a_prompt
        place = "line" if is_unechoed else self._place_of(node)
        if typing is not None:
            is_typed = is_text and not pressed and keys[:1] >= " " and keys != "\x7f"
            were_commands = typing.were_commands(screen, is_followed_by_text=is_typed)
            self._judge(typing, screen, is_entered=keys in _ENDS_OF_A_FIELD and not were_commands)
            is_masked = node is not None and node.masked
            if keys in _MOVES and not (typing.has_mask or self._session.has_tree):
                self._left.append(typing)
            were_commands = were_commands or (is_asked and typing.has_acted)  # they opened a prompt
            if typing.place != place or (were_commands and not (typing.has_mask or is_masked)):
                self._unproven = typing = None
        if is_unechoed or (node is not None and node.masked):
            self._unproven = None
            if typing is not None:  # a probe sees a home-made mask once there is text under it
                self._add_masked(place, "".join(typing.keys), typing.pressed, typing.screen)
            self._add_masked(place, keys, pressed, screen)
        elif typing is not None or (is_text and not self._session.process.line_buffered):
            value = node.value if node is not None and node.role == "textbox" else None
            typing = typing or _Typing(place, screen, value, is_asked_for=is_asked)
            self._add_unproven(typing, keys, pressed)

    def _add_masked(self, place: str, keys: str, pressed: str, screen: str) -> None:
        """After Enter or a click the field may or may not have been emptied, so follow both."""
        for name in (place, "any"):
            typing = self._masked.setdefault(name, _Typing(name, screen, has_mask=True))
            typing.line.feed(keys, is_emptied_by_others=name == "any")
            typing.pressed += pressed
            self._secrets.put(typing, typing.entry())

    def _add_unproven(self, typing: _Typing, keys: str, pressed: str) -> None:
        is_paste = keys.startswith("\x1b[200~")
        goes_on = typing.line.feed(keys.replace("\r", " ").replace("\n", " ") if is_paste else keys)
        self._unproven = typing if goes_on else None
        typing.keys.append(keys)
        typing.pressed += pressed
        if keys.isprintable() or is_paste:
            self._judge(typing, None)

    def _judge(self, typing: _Typing, screen: str | None, *, is_entered: bool = False) -> None:
        """Decide anew whether this is a secret. Without a screen, the app has not answered yet."""
        text, has_tree = typing.line.text.strip(), self._session.has_tree
        now = typing.screen if screen is None else screen
        are_hotkeys = not has_tree and typing.are_hotkeys(now, is_entered=is_entered)
        if len(text) < SHORTEST or text == typing.shown or typing.is_in_clear:
            return
        if screen is not None and echo.is_masked(text, typing.screen, screen):
            typing.has_mask = True
        if typing.has_mask:
            is_secret = True
        elif len(text) > _LONGEST_PASSWORD or (typing.pressed and not is_entered):
            is_secret = False  # single keys are commands, unless Enter submits them
        elif are_hotkeys and (screen is not None or typing.has_acted):
            is_secret = False
        elif screen is not None and self._is_shown(typing, text, screen):
            is_secret, typing.shown = False, text
        else:
            is_secret = len(set(text)) >= SHORTEST or text.isdigit()  # and not as "jjj"
        self._secrets.put(typing, typing.entry() if is_secret else None)

    def _is_shown(self, typing: _Typing, text: str, screen: str) -> bool:
        if (node := self._focused) is not None and self._place_of(node) == typing.place:
            if node.masked:
                return False
            if node.value is not None and typing.value is not None:
                typing.is_in_clear = echo.is_in_value(text, typing.value, node.value)
                return typing.is_in_clear
        return echo.is_on_screen(text, typing.screen, screen)
