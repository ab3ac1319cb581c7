"""A running app, as a test sees it."""

from __future__ import annotations

import signal
import warnings
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple, Self

from twinstrument.testing._actions import jobs, window
from twinstrument.testing._actions import keyboard as actions
from twinstrument.testing._cells import svg
from twinstrument.testing._live import live
from twinstrument.testing._live.console import NoTerminal
from twinstrument.testing._process.environment import StrPath
from twinstrument.testing._protocol.logs import LogRecord
from twinstrument.testing._query import arguments
from twinstrument.testing._query.queries import Query
from twinstrument.testing._query.source import call
from twinstrument.testing._steps import lifetime, logs, report
from twinstrument.testing._steps.driver import Driver
from twinstrument.testing._terminal.keys import parse_keys
from twinstrument.testing._trace.tracing import Tracer
from twinstrument.testing._tree.outline import lines_of, outline
from twinstrument.testing._tree.texts import TextMatch, checked_text, quoted
from twinstrument.testing.clock import Clock
from twinstrument.testing.locator import Locator, Scope
from twinstrument.testing.mouse import Mouse
from twinstrument.testing.output import Output

__tracebackhide__ = True

MOST_CELLS_A_SIDE = 1000
_TO_SAVE_COVERAGE_SECONDS = 5


def checked_size(size: tuple[int, int]) -> tuple[int, int]:
    match size:
        case (int(columns), int(rows)) if min(size) >= 1 and max(size) <= MOST_CELLS_A_SIDE:
            return columns, rows
    raise ValueError(f"a size is (columns, rows), each from 1 to {MOST_CELLS_A_SIDE}, not {size!r}")


class Cursor(NamedTuple):
    """A cell of the screen, counted from 0."""

    row: int
    column: int


class App(Scope):
    """Returned by `launch`. It runs until it exits or is closed. Timeouts are in milliseconds."""

    def __init__(
        self, driver: Driver, home: Path, tracer: Tracer | None, *, is_measured: bool
    ) -> None:
        super().__init__(driver, Query())
        self._home, self._tracer, self._is_measured = home, tracer, is_measured
        self._mouse = Mouse(driver)
        self._judged_input: object = None  # the last one of a test whose end has been judged

    def __repr__(self) -> str:
        return "app"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, failure: BaseException | None, __: object) -> None:
        try:
            if isinstance(failure, Exception):
                live.after_failure(self._driver, failure)
        finally:
            self._close(fails_on_crash=failure is None)

    @property
    def clock(self) -> Clock:
        """The app's timers and time: `run_for`, `pause` and `resume`."""
        return Clock(self._driver)

    @property
    def logs(self) -> list[LogRecord]:
        """The app's `logging` records so far, once it is at rest."""
        return logs.read(self._driver)

    @property
    def home(self) -> Path:
        """The app's HOME, and by default its working directory."""
        return self._home

    @property
    def mouse(self) -> Mouse:
        """The mouse, for a cell that no locator finds."""
        return self._mouse

    @property
    def pid(self) -> int:
        """The id of the launched process, and of its process group."""
        return self._driver.session.process.pid

    @property
    def transcript(self) -> Output:
        """All that the main screen has shown, even what has scrolled away or was cleared."""
        return Output(self._driver)

    def submit(
        self,
        text: str,
        *,
        until: TextMatch | Locator | None = None,
        force: bool = False,
        timeout: float | None = None,
    ) -> Output:
        """Enter a command at the current prompt, and return its output without waiting for it.

        The output ends when the app is at rest or, with `until`, when that is printed or visible.
        `force` waits for no prompt, and does not check that the prompt holds and takes the text.
        """
        return self._submit("submit(", text, until, force, timeout)

    def answer(
        self,
        prompt: TextMatch,
        text: str,
        *,
        until: TextMatch | Locator | None = None,
        force: bool = False,
        timeout: float | None = None,
    ) -> Output:
        """Wait until the app is asking this, then `submit` the text.

        `prompt` is looked for in the focused field's name, or else on the cursor's line.
        """
        opening = f"answer({quoted(checked_text(prompt))}, "
        return self._submit(opening, text, until, force, timeout, prompt)

    def press(self, keys: str, *, force: bool = False, timeout: float | None = None) -> Output:
        """Press keys, named as in Playwright and separated by spaces: "Tab Tab Enter".

        Each key waits until the app has finished with the last one, unless `force` types ahead.
        The result is what the app prints from the first key on.
        """
        chords = parse_keys(arguments.string("keys", keys))
        with self._action("press(…)", timeout, actions.text_of(chords)) as step:
            return self._output_of_keys(step, lambda: actions.press(step, chords, force=force))

    def type(self, text: str, *, force: bool = False, timeout: float | None = None) -> None:
        """Type text wherever the focus is, each key when the app is ready for it.

        A line break is Enter. `force` types into a busy app. For long text, `paste` is quicker.
        """
        arguments.string("text", text)
        with self._action("type(…)", timeout, text) as step:
            self._relabel(step, "type", actions.type_keys(step, text, force=force))

    def paste(self, text: str, *, force: bool = False, timeout: float | None = None) -> None:
        """Paste text, bracketed if the app has asked for that. `force` pastes into a busy app."""
        arguments.string("text", text)
        with self._action("paste(…)", timeout, text) as step:
            self._relabel(step, "paste", actions.paste(step, text, force=force))

    def resize(self, columns: int, rows: int, *, timeout: float | None = None) -> None:
        """Resize the terminal, once the app has finished with the last input."""
        size = checked_size((columns, rows))
        with self._action(call("resize", *size), timeout) as step:
            window.resize(step, *size)

    def blur_window(self, *, timeout: float | None = None) -> None:
        """Switch to another window. The app hears of it only if it has asked for focus reports."""
        with self._action("blur_window()", timeout) as step:
            window.set_focus(step, has_focus=False)

    def focus_window(self, *, timeout: float | None = None) -> None:
        """Switch back to the terminal's window."""
        with self._action("focus_window()", timeout) as step:
            window.set_focus(step, has_focus=True)

    def hang_up(self, *, timeout: float | None = None) -> None:
        """Close the terminal's window: the app's reads end, its writes fail, and it gets SIGHUP."""
        with self._action("hang_up()", timeout) as step:
            window.hang_up(step)

    def send_signal(self, number: int, *, timeout: float | None = None) -> None:
        """Send a signal to the launched process. Later steps wait for its effect."""
        if arguments.integer("number", number) not in signal.valid_signals():
            raise ValueError(f"{number} is no signal; give one such as signal.SIGHUP")
        with self._action(f"send_signal({getattr(number, 'name', number)})", timeout) as step:
            jobs.send_signal(step, number)

    def suspend(self, *, timeout: float | None = None) -> None:
        """Press Control+z, and wait until the app has stopped, as it would under a shell."""
        with self._action("suspend()", timeout) as step:
            jobs.suspend(step)

    def resume(self, *, timeout: float | None = None) -> None:
        """Let a suspended app go on, as a shell's `fg` does."""
        with self._action("resume()", timeout) as step:
            jobs.resume(step)

    def screen_text(self, *, force: bool = False, timeout: float | None = None) -> str:
        """Return what the terminal shows, once the app is at rest."""
        with self._driver.step("read", "app.screen_text()", timeout, force=force) as step:
            return step.read_screen().text

    @property
    def cursor(self) -> Cursor | None:
        """The (row, column) of the cursor once the app is at rest, or None if it is hidden."""
        with self._driver.step("read", "app.cursor", None) as step:
            screen = step.read_screen()
        return Cursor(*screen.cursor) if screen.cursor_visible else None

    def screenshot(
        self, path: StrPath, *, force: bool = False, timeout: float | None = None
    ) -> None:
        """Write the screen as an SVG picture once the app is at rest. Secrets are left out."""
        if (file := Path(path)).suffix.lower() != ".svg":
            raise ValueError(f"a screenshot is an SVG picture; name it {file.stem}.svg")
        with self._driver.step(
            "read", "app.screenshot()", timeout, self._query, cells=[], force=force
        ) as step:
            screen, secrets = step.read_screen(), self._driver.secrets
        rows = secrets.hidden_on(screen.cells)
        cursor = screen.cursor if screen.cursor_visible else None
        picture = svg.render(rows, cursor, secrets.hidden_in(screen.title), screen.colours)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(picture, encoding="utf-8")

    def tree(self, *, force: bool = False, timeout: float | None = None) -> str:
        """Return the tree as the outline that `to_match_tree` reads, once the app is at rest."""
        with self._driver.step("read", "app.tree()", timeout, force=force) as step:
            return step.read_tree(lambda tree: outline(lines_of(tree.roots)))

    def pause(self) -> None:
        """Hand the app to your own terminal, until you press Ctrl+] and then `c`."""
        if self._driver.session.closed:
            raise RuntimeError("app.pause(): the app has been closed")
        try:
            live.pause(self._driver)
        except NoTerminal as reason:
            raise NoTerminal(
                f"app.pause() needs your terminal, but {reason}. Remove the call, or run the test "
                "in a terminal and without -n"
            ) from None

    def close(self, *, force: bool = False) -> None:
        """End the app and everything that it started. Fail if it has crashed unnoticed.

        It first waits for the app to be at rest, up to the timeout, unless `force` is given.
        """
        self._close(fails_on_crash=True, force=arguments.flag("force", force))

    def _finish(self, *, force: bool = False) -> None:
        if not self._driver.session.closed:
            lifetime.finish(self._driver, force=force)

    def _end_test(self) -> None:
        self._finish()
        self._judged_input = self._driver.session.last_input

    @property
    def _is_judged(self) -> bool:
        """Whether a crash now is no fault of a test's, as when a fixture stops the app's server."""
        return self._judged_input is self._driver.session.last_input

    def _close(self, *, fails_on_crash: bool, force: bool = False) -> None:
        driver, session = self._driver, self._driver.session
        if session.closed:
            return
        live.stop_watching(lingers=True)
        try:
            # A last key is not lost just because no assertion follows it.
            with nullcontext() if fails_on_crash else suppress(AssertionError):
                self._finish(force=force)
        finally:
            try:
                self._stop()
            finally:
                session.close()
            if self._tracer and driver.runner.writes_trace_on_close:
                self._tracer.write()
        for problem in report.statuses(session, "annotation"):
            warnings.warn(f"bad annotation: {problem}", stacklevel=3)

    def _stop(self) -> None:
        session = self._driver.session
        if self._tracer:
            self._tracer.close()
        if self._is_measured and session.exit_status is None:
            jobs.terminate(session, _TO_SAVE_COVERAGE_SECONDS)
