"""Assertions on the screen and the process."""

from __future__ import annotations

import re
from functools import partial

from twinstrument.testing._query import arguments
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._query.source import call
from twinstrument.testing._session import exits
from twinstrument.testing._terminal.screen import Screen
from twinstrument.testing._tree.reading import Search, may_read, shows_wrapped
from twinstrument.testing._tree.snapshot import NO_NODES
from twinstrument.testing._tree.texts import (
    TextMatch,
    checked_text,
    contains,
    matches,
)
from twinstrument.testing._tree.tree import Tree
from twinstrument.testing.assertions.base import Patience, Timeout
from twinstrument.testing.assertions.terminal import TerminalAssertions

__tracebackhide__ = True

_SCROLLED_AWAY = (
    "It was printed, and has scrolled away or been cleared or covered. Look in app.transcript, or "
    "in the output that app.submit() returns."
)


class AppAssertions(TerminalAssertions):
    """Returned by `expect(app)`. Each retries until its timeout, in milliseconds."""

    def to_contain_text(
        self,
        text: TextMatch,
        *,
        ignore_case: bool = False,
        force: bool = False,
        timeout: Timeout = None,
    ) -> None:
        """Look for text on the screen, also where a widget has wrapped it. This needs no tree."""
        self._screen(True, text, ignore_case, Patience(timeout, force))

    def not_to_contain_text(
        self,
        text: TextMatch,
        *,
        ignore_case: bool = False,
        force: bool = False,
        timeout: Timeout = None,
    ) -> None:
        """This text cannot be read on the screen, neither across wraps nor inside a border."""
        self._screen(False, text, ignore_case, Patience(timeout, force))

    def to_exit(self, status: int = 0, *, timeout: Timeout = None) -> None:
        """Wait for this exit status. Death by a signal is minus its number."""
        with self._step(
            True, call("to_exit", arguments.integer("status", status)), Patience(timeout)
        ) as step:
            step.claims_exit = True

            def exited() -> None:
                if (actual := step.session.exit_status) is None:
                    raise NotYet("the app is still running")
                if actual != status:
                    raise Never(exits.ending(actual))

            step.until(exited)
            step.state.is_exit_expected = True

    def not_to_exit(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """The app is at rest, and goes on."""
        with self._step(False, "to_exit()", Patience(timeout, force)) as step:

            def goes_on() -> None:
                step.require_rest()
                if step.session.exit_status is not None:
                    raise Never(exits.ending(step.session.exit_status))

            step.until(goes_on)

    def to_crash(self, match: TextMatch = "", *, timeout: Timeout = None) -> None:
        """Wait for an unhandled exception or a fatal signal, which then fails no other step.

        `match` is looked for in the traceback.
        """
        label = call("to_crash", *[match] if checked_text(match) else [])
        with self._step(True, label, Patience(timeout)) as step:
            step.fails_on_crash, crashes = False, step.crashes

            def crashed() -> None:
                if not crashes.unreported(wanted=match) and (step.is_time_up or step.is_at_rest()):
                    crashes.collect_outstanding()
                if not (
                    unreported := crashes.unreported(wanted=match)
                    or crashes.all()[-1:] * crashes.ended_the_app()
                ):
                    raise NotYet("the app has not crashed")
                crashes.mark_reported()
                if not all(contains(match, crash.traceback) for crash in unreported):
                    raise Never("it has crashed in another way")

            step.until(crashed)
            step.state.is_exit_expected |= crashes.ended_the_app()

    def not_to_crash(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """The app is at rest, and has not crashed."""
        with self._step(False, "to_crash()", Patience(timeout, force)) as step:
            step.until(step.require_rest)
            step.until(step.crashes.collect_outstanding)
            if step.crashes.ended_the_app():
                raise Never(exits.ending(step.session.exit_status or 0))

    def _screen(self, wanted: bool, text: TextMatch, ignore_case: bool, patience: Patience) -> None:
        label = call("to_contain_text", checked_text(text), ignore_case=ignore_case)
        if ignore_case and isinstance(text, re.Pattern):
            text = re.compile(text.pattern, text.flags | re.IGNORECASE)
        search: Search = matches if ignore_case else contains
        is_in, session = partial(search, text), self._driver.session

        def is_shown(screen: Screen) -> bool:
            if is_in(screen.text) or is_in(screen.unwrapped):
                return True
            frame = (
                session.last_input.frame if screen is session.last_input.screen else session.frame
            )
            tree = frame.tree if frame else Tree(NO_NODES)
            if shows_wrapped(tree, screen.text, screen.columns, text, search):
                return True
            return not wanted and may_read(tree, None, text, search, screen.text)

        def check(screen: Screen) -> None:
            if is_shown(screen) != wanted:
                raise NotYet(f"it is {'not ' if wanted else ''}on the screen")

        with self._step(wanted, label, patience) as step:
            try:
                step.until_screen(check, is_negative=not wanted)
            except (NotYet, Never) as error:
                screen, transcript = step.session.screen(), step.transcript
                if wanted and not is_shown(screen) and any(map(is_in, transcript.pages())):
                    raise type(error)(f"{error}\n{_SCROLLED_AWAY}") from None
                raise
