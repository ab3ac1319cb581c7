"""Hand an app to the user's terminal: its screen goes there, and their input comes back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

from twinstrument.testing._live.console import Console
from twinstrument.testing._live.mirror import Mirror
from twinstrument.testing._session.session import Session
from twinstrument.testing._terminal.events import (
    InputEvent,
    InputParser,
    Key,
    MouseReport,
    Paste,
    Wheel,
)

PREFIX, PREFIX_NAME = Key(b"\x1d"), "Ctrl+]"
_ESCAPE_SECONDS, _IDLE_SECONDS = 0.03, 0.05
_FOCUS_REPORTS = (Key(b"\x1b[I"), Key(b"\x1b[O"))
_LINE_KEYS = {b"\x1b[A": -1, b"\x1bOA": -1, b"k": -1, b"\x1b[B": 1, b"\x1bOB": 1, b"j": 1}
_PAGE_KEYS = {b"\x1b[5~": -1, b"b": -1, b"\x1b[6~": 1, b" ": 1}


class PrefixCommand(NamedTuple):
    key: str  # pressed after the prefix


class Resize(NamedTuple):
    """The user's terminal has a new size."""

    columns: int
    rows: int


class Relay:
    """Nothing reaches the app until it is given to `send`. Use it without the session's lock.

    with Console() as console, Relay(session, console, "Paused", {"c": "continue"}) as relay:
        for event in relay.events():
            if isinstance(event, Command):
                break
            relay.send(event)
    """

    def __init__(
        self, session: Session, console: Console, title: str, commands: Mapping[str, str]
    ) -> None:
        """`commands` says what each key does after the prefix."""
        self._session, self._console, self._commands = session, console, commands
        self._menu = ", ".join(f"{key}: {what}" for key, what in commands.items())
        self._title = title
        self._parser = InputParser()
        self._parsed: Iterator[InputEvent] = iter(())
        self._size = console.size
        self.mirror = Mirror(session, console, sets_input_modes=True)
        self.say(self._usual_status)

    def __enter__(self) -> Self:
        self.mirror.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self.mirror.__exit__()

    def events(self) -> Iterator[InputEvent | Resize | PrefixCommand]:
        """Yield what the user does, until the app ends or the terminal is closed."""
        commands = self._commands
        with suppress(EOFError):
            while self._session.exit_status is None:
                if (size := self._console.size) != self._size:
                    self._size = size
                    yield Resize(*size)
                if (event := self._poll()) is None:
                    continue
                if _is_deliberate(event):
                    self.mirror.status, self.mirror.insists = self._usual_status, False
                if event != PREFIX:
                    yield from self._on_the_app(event)
                elif (key := self.ask(f"{self._menu}, {PREFIX_NAME}: send it")) == PREFIX:
                    yield PREFIX
                elif isinstance(key, Key) and (name := key.data.decode("latin-1")) in commands:
                    yield PrefixCommand(name)

    def send(self, event: InputEvent | Resize) -> None:
        """Pass an event on at once, encoded for the modes that the app has set."""
        session = self._session
        with session.lock:
            if isinstance(event, Resize):
                session.resize(*event)
            elif session.process.is_stopped:  # there is no shell here in which to type `fg`
                session.continue_job()
            elif data := self._encoded(event):
                session.send(data)

    def say(self, text: str) -> None:
        """Show a line until the user's next input."""
        self.mirror.status, self.mirror.insists = text, True

    def ask(self, question: str) -> InputEvent:
        """Show a line, and return the next key, paste or press, which the app does not get.

        A press is at a cell of the terminal: add `mirror.top` to its row. Raises EOFError.
        """
        self.say(question)
        while (event := self._poll()) is None or not _is_deliberate(event):
            pass
        self.mirror.status, self.mirror.insists = self._usual_status, False
        return event

    def page(self, lines: Sequence[str]) -> None:
        """Show text in place of the app, until a key is pressed that does not scroll it."""
        top = 0
        with suppress(EOFError):
            while True:
                height = max(self._console.size[1] - 1, 1)
                top = max(min(top, len(lines) - height), 0)
                self.mirror.page = lines[top : top + height]
                place = f"Lines {top + 1}-{min(top + height, len(lines))} of {len(lines)}"
                match self.ask(f"{place}. Arrows and Space scroll, any other key goes back"):
                    case Key(data) if data in _LINE_KEYS or data in _PAGE_KEYS:
                        top += _LINE_KEYS.get(data, 0) + _PAGE_KEYS.get(data, 0) * height
                    case Wheel(_, direction, _):
                        top += {"up": -3, "down": 3}.get(direction, 0)
                    case Key():
                        break
        self.mirror.page = None

    @property
    def _usual_status(self) -> str:
        return f"{self._title}. {PREFIX_NAME} then {self._menu}"

    def _poll(self) -> InputEvent | None:
        if (event := next(self._parsed, None)) is None:
            data = self._console.read(_ESCAPE_SECONDS if self._parser.is_in_key else _IDLE_SECONDS)
            self._parsed = self._parser.feed(data)
            event = next(self._parsed, None)
        return event

    def _on_the_app(self, event: InputEvent) -> Iterator[InputEvent]:
        if isinstance(event, MouseReport | Wheel):
            screen = self._session.screen()
            row, column = event.cell[0] + self.mirror.top, event.cell[1]
            nearest = min(max(row, 0), screen.rows - 1), min(max(column, 0), screen.columns - 1)
            # A drag that ends beside the app must still end.
            if nearest == (row, column) or not _is_deliberate(event):
                yield event._replace(cell=nearest)
        else:
            yield event

    def _encoded(self, event: InputEvent) -> bytes:
        emulator = self._session.emulator
        with suppress(ValueError):  # the app's mouse encoding does not reach that cell
            match event:
                case Key(data):
                    return data
                case Paste(text):
                    return emulator.keyboard.paste(text)
                case Wheel(cell, direction, modifiers):
                    return emulator.mouse.wheel(cell, direction, modifiers)
                case MouseReport("move", cell, button, modifiers):
                    return emulator.mouse.move(cell, button, modifiers)
                case MouseReport(action, cell, button, modifiers) if button:
                    report = emulator.mouse.press if action == "press" else emulator.mouse.release
                    return report(cell, button, modifiers)
        return b""


def _is_deliberate(event: InputEvent) -> bool:
    return (
        event.action == "press" if isinstance(event, MouseReport) else event not in _FOCUS_REPORTS
    )
