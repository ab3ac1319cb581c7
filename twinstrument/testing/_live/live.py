"""Pause a test and hand its app to the user, or let the user watch it."""

from __future__ import annotations

import re
import time
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from twinstrument.testing._live.console import Console
from twinstrument.testing._live.mirror import Mirror
from twinstrument.testing._live.relay import Command, Relay, Resize
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.events import Key
from twinstrument.testing._tree.outline import listing

if TYPE_CHECKING:
    from twinstrument.testing._steps.driver import Driver

__tracebackhide__ = True

_COMMANDS = {"c": "continue", "t": "tree", "f": "fit", "q": "quit"}
_DEBUGGER_PROMPT = re.compile(r"\(Pdb\+*\) $")
_KEY_WAIT_MS, _TREE_WAIT_MS = 100, 1000


class Live:
    """The user's terminal is one to a process. A test runner sets the attributes."""

    def __init__(self) -> None:
        self.terminal = 0  # a descriptor, as a runner may have redirected standard input
        self.watch_ms: float | None = None  # how long each action is shown before it is done
        self.pauses_on_failure = False
        self._watching = ExitStack()
        self._mirror: Mirror | None = None

    def reset(self) -> None:
        self.stop_watching()
        self.terminal, self.watch_ms, self.pauses_on_failure = 0, None, False

    def before_step(self, driver: Driver, kind: str, label: str) -> None:
        if self.watch_ms is None or not kind or driver.session.closed:
            return
        if self._mirror is None:
            console = self._watching.enter_context(Console(self.terminal, takes_input=False))
            mirror = Mirror(driver.session, console, sets_input_modes=False)
            self._mirror = self._watching.enter_context(mirror)
        self._mirror.session = driver.session
        self._mirror.status = driver.secrets.hidden_in_report(label)
        if kind == "action":
            time.sleep(self.watch_ms / 1000)

    def stop_watching(self, *, lingers: bool = False) -> None:
        """Give the terminal back until the next step."""
        with self._watching:
            mirror, self._mirror = self._mirror, None
            if mirror and lingers:
                time.sleep((self.watch_ms or 0) / 1000)

    def after_failure(self, driver: Driver, error: BaseException) -> None:
        """An app that has ended has nothing more to show than the report has."""
        session = driver.session
        if self.pauses_on_failure and not session.closed and session.exit_status is None:
            self.pause(driver, driver.secrets.hidden_in_report(f"{type(error).__name__}: {error}"))

    def pause(self, driver: Driver, failure: str = "") -> None:
        """Raises NoTerminal, and KeyboardInterrupt if the user quits."""
        self.stop_watching()
        session, console = driver.session, Console(self.terminal)
        screen = session.screen()
        size = screen.columns, screen.rows
        commands = _COMMANDS | ({"e": "error"} if failure else {})
        title = "Failed" if failure else "Paused"
        try:
            with console, Relay(session, console, title, commands) as relay:
                _serve(driver, relay, console, failure)
        finally:
            screen = session.screen()
            if size != (screen.columns, screen.rows) and session.exit_status is None:
                session.resize(*size)


user = Live()


def _serve(driver: Driver, relay: Relay, console: Console, failure: str) -> None:
    debugger, is_fitted = _DebuggerLine(driver), False
    for event in relay.events():
        match event:
            case Command("c"):
                return
            case Command("q"):
                raise KeyboardInterrupt
            case Command("t"):
                relay.page(_tree(driver).splitlines())
            case Command("e"):
                relay.page(_wrapped(failure, console.size[0]))
            case Command() | Resize():
                if is_fitted := is_fitted or isinstance(event, Command):
                    relay.send(Resize(*console.size))
            case Key(data) if debugger.takes(data):
                pass
            case _:
                # The last key may be moving the focus to a masked field, which makes this a secret.
                with driver.session.lock, suppress(NotYet, Never):
                    step = _step(driver, _KEY_WAIT_MS * isinstance(event, Key))
                    step.until(lambda: step.require_settled(in_chord=True))  # noqa: B023
                relay.send(event)


def _step(driver: Driver, timeout: float) -> Step:
    step = Step(driver, timeout)
    step.fails_on_crash = False  # the test's next step tells of one
    return step


def _tree(driver: Driver) -> str:
    with driver.session.lock:
        try:
            text = _step(driver, _TREE_WAIT_MS).read_tree(listing)
        except (NotYet, Never) as reason:
            text = f"There is no current tree: {reason}"
            if driver.session.frames:
                text += f"\nThe last was:\n{listing(driver.session.last.tree)}"
    return driver.secrets.hidden_in_report(text) or "(no nodes)"


def _wrapped(text: str, columns: int) -> list[str]:
    lines = text.splitlines()
    return [line[at : at + columns] for line in lines for at in range(0, len(line) or 1, columns)]


class _DebuggerLine:
    """An app stops at `breakpoint()` with its terminal raw, so nothing would echo pdb's input."""

    def __init__(self, driver: Driver) -> None:
        self._session = driver.session
        self._typed: str | None = None

    def takes(self, key: bytes) -> bool:
        session, text = self._session, key.decode(errors="replace")
        with session.lock:
            if self._typed is None and not self._is_at_silent_prompt():
                return False
            typed = self._typed or ""
            if text in ("\r", "\n"):
                session.echo(b"\r\n")
                session.send(f"{typed}\n")
                self._typed = None
            elif text in ("\x7f", "\b") and typed:
                session.echo(b"\b \b")
                self._typed = typed[:-1] or None
            elif text.isprintable():
                session.echo(key)
                self._typed = typed + text
            else:
                return bool(typed)
            return True

    def _is_at_silent_prompt(self) -> bool:
        """Python's readline turns the terminal's echo off, and echoes only if that was on."""
        session = self._session
        screen = session.screen(cells=True)
        row, column = screen.cursor
        before = "".join(cell.text for cell in screen.cells[row][:column])
        is_in_loop = session.control.loop.state != "outside"
        return is_in_loop and not session.process.echoes and bool(_DEBUGGER_PROMPT.search(before))
