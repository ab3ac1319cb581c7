"""Pause a test and hand its app to the user, or let the user watch it."""

from __future__ import annotations

import re
import time
from contextlib import ExitStack, suppress

from twinstrument.testing import _current
from twinstrument.testing._live.console import Console
from twinstrument.testing._live.mirror import Mirror
from twinstrument.testing._live.relay import PrefixCommand, Relay, Resize
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._session.session import Session
from twinstrument.testing._steps.driver import Driver, StepListener
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.events import Key
from twinstrument.testing._tree.outline import listing

__tracebackhide__ = True

_COMMANDS = {"c": "continue", "t": "tree", "f": "fit", "q": "quit"}
_DEBUGGER_PROMPT = re.compile(r"\(Pdb\+*\) $")
_KEY_WAIT_MS, _TREE_WAIT_MS = 100, 1000


class _View:
    """The user's terminal, while it shows the app on which a test's last step was made."""

    def __init__(self) -> None:
        self._resources = ExitStack()
        self._mirror: Mirror | None = None

    def show(self, session: Session, status: str) -> None:
        if self._mirror is None:
            terminal = _current.test.settings.user_terminal
            console = self._resources.enter_context(Console(terminal, takes_input=False))
            mirror = Mirror(session, console, sets_input_modes=False)
            self._mirror = self._resources.enter_context(mirror)
        self._mirror.session, self._mirror.status = session, status

    def close(self, linger_ms: float) -> None:
        with self._resources:
            mirror, self._mirror = self._mirror, None
            if mirror:
                time.sleep(linger_ms / 1000)


class Watcher(StepListener):
    """Shows each step in the user's terminal, under `--terminal-watch`."""

    def before_step(self, step: Step) -> None:
        watch_ms = _current.test.settings.watch_ms
        if watch_ms is None or not step.kind or step.session.closed:
            return
        _current.test.shared(_View).show(step.session, step.secrets.hidden_in_report(step.label))
        if step.kind == "action":
            time.sleep(watch_ms / 1000)


def stop_watching(*, lingers: bool = False) -> None:
    """Give the terminal back until the next step."""
    if (watch_ms := _current.test.settings.watch_ms) is not None:
        _current.test.shared(_View).close(watch_ms * lingers)


def after_failure(driver: Driver, error: BaseException) -> None:
    """Pause, if the user asked for that. An app that has ended has nothing more to show."""
    session = driver.session
    is_running = not session.closed and session.exit_status is None
    if _current.test.settings.pauses_on_failure and is_running:
        pause(driver, driver.secrets.hidden_in_report(f"{type(error).__name__}: {error}"))


def pause(driver: Driver, failure: str = "") -> None:
    """Hand the app to the user. Raises NoTerminal, and KeyboardInterrupt if the user quits."""
    stop_watching()
    session, console = driver.session, Console(_current.test.settings.user_terminal)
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
            _resize(driver, size)


def _resize(driver: Driver, size: tuple[int, int]) -> None:
    """Wait for the redraw too, as the test's next step may take any frame since this input."""
    driver.session.resize(*size)
    step = Step(driver.state, driver.timeout)
    step.fails_on_crash = False
    with driver.session.lock, suppress(NotYet, Never):
        step.until(step.require_ready)


def _serve(driver: Driver, relay: Relay, console: Console, failure: str) -> None:
    debugger, is_fitted = _DebuggerLine(driver), False
    for event in relay.events():
        match event:
            case PrefixCommand("c"):
                return
            case PrefixCommand("q"):
                raise KeyboardInterrupt
            case PrefixCommand("t"):
                relay.page(_tree(driver).splitlines())
            case PrefixCommand("e"):
                relay.page(_wrapped(failure, console.size[0]))
            case PrefixCommand() | Resize():
                if is_fitted := is_fitted or isinstance(event, PrefixCommand):
                    relay.send(Resize(*console.size))
            case Key(data) if debugger.takes(data):
                pass
            case _:
                # The last key may be moving the focus to a masked field, which makes this a secret.
                with driver.session.lock, suppress(NotYet, Never):
                    step = _step(driver, _KEY_WAIT_MS * isinstance(event, Key))
                    step.until(lambda: step.require_ready(in_chord=True))  # noqa: B023
                relay.send(event)


def _step(driver: Driver, timeout: float) -> Step:
    step = Step(driver.state, timeout)
    step.fails_on_crash = False  # the test's next step tells of one
    return step


def _tree(driver: Driver) -> str:
    with driver.session.lock:
        try:
            text = _step(driver, _TREE_WAIT_MS).read_tree(listing)
        except (NotYet, Never) as reason:
            text = f"There is no current tree: {reason}"
            if driver.session.frame_count:
                text += f"\nThe last was:\n{listing(driver.session.last.tree)}"
    return driver.secrets.hidden_in_report(text) or "(no nodes)"


def _wrapped(text: str, columns: int) -> list[str]:
    lines = text.splitlines()
    return [line[at : at + columns] for line in lines for at in range(0, len(line) or 1, columns)]


class _DebuggerLine:
    """An app stops at `breakpoint()` with its terminal raw, so nothing would echo pdb's input."""

    def __init__(self, driver: Driver) -> None:
        self._session, self._observer = driver.session, driver.state.settling.observer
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
        is_in_loop = self._observer.is_in_loop
        return is_in_loop and not session.process.echoes and bool(_DEBUGGER_PROMPT.search(before))
