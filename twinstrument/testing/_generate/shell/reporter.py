"""Wait for an app to come to rest, and say what it shows, or what has changed."""

from __future__ import annotations

import shlex
from contextlib import suppress

from twinstrument.testing._generate.shell.answers import FAILED, Answer
from twinstrument.testing._generate.shell.views import REMOVED, Appearance
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._query.queries import Query
from twinstrument.testing._session import exits
from twinstrument.testing._session.settling import descriptions
from twinstrument.testing._steps import report
from twinstrument.testing._steps.driver import Driver
from twinstrument.testing._steps.step import NoTree, Step
from twinstrument.testing._terminal.screen import Screen
from twinstrument.testing._tree.texts import quoted
from twinstrument.testing._tree.tree import Node

_MOST_REMOVED = 8  # when a whole screen has gone, its nodes are no news
_MOST_STYLES = 8
_CRASH_LINES = 16
_NO_SCREEN = Screen("", 0, 0, (0, 0), cursor_visible=False, synchronizing=False)


class Reporter:
    """Remembers what has been said of one app."""

    def __init__(self, driver: Driver) -> None:
        self._driver, self._secrets = driver, driver.secrets
        self.view = self._told = Appearance(None, _NO_SCREEN, driver.secrets, is_full_screen=False)
        self.why_no_tree = ""  # empty if there is one, or if the app has only left the screen
        self.unfinished = ""
        self._lasting: set[str] = set()  # the names of work that has outlasted a wait
        self._crashes_told, self._is_exit_told = 0, False

    def wait(self, *, timeout: float | None = None) -> None:
        """Wait for rest, up to the timeout, and take a new view."""
        state = self._driver.state
        with self._driver.step("", "look", timeout) as step:
            step.fails_on_crash, declared = False, state.background
            state.background = declared | self._lasting
            try:
                with suppress(NotYet, Never):
                    step.until(step.require_rest)
            finally:
                state.background = declared
            is_done = step.verdict.holds and not (self._lasting and not step.is_at_rest())
            work = [] if is_done else step.unfinished_work()
            self._lasting = set(descriptions.background_names(work))
            self.unfinished = "" if is_done else descriptions.entries(work) or step.verdict.reason
            self.view = self._view(step)

    def _view(self, step: Step) -> Appearance:
        session, tree, self.why_no_tree = step.session, None, ""
        try:
            tree = step.current_tree()
        except NoTree as error:
            self.why_no_tree = self._secrets.hidden_in_report(error.reason)
        except (NotYet, Never) as error:
            self.why_no_tree = self._secrets.hidden_in_report(str(error))
        is_full_screen = session.emulator.transcript.is_covered
        tree = tree if tree and tree.nodes else None
        return Appearance(
            tree, session.screen(cells=True), self._secrets, is_full_screen=is_full_screen
        )

    def show(self, answer: Answer, *, screen: bool = False, part: Query | None = None) -> None:
        """Add the outline of all or of a part, and the screen if the outline may lack some text."""
        view = self.view
        roots = None if part is None else self._found(part)
        if screen or not (part or (view.tree and view.is_full_screen)):
            with self._driver.session.lock:
                folded = report.framed(self._driver.session, self._secrets).split("\n")[1:-1]
            answer.add("\n".join(folded) or "(empty)", title="Screen", screen=list(view.rows))
        if view.tree and not screen:
            entries = view.entries(roots)
            lines = (f"{'  ' * each.depth}- {view.line(each.node)}" for each in entries)
            answer.add("\n".join(lines), nodes=list(map(view.facts, entries)))
            has_mouse = self._driver.session.emulator.mouse.is_on
            is_news = view.is_full_screen and not (has_mouse or part)
            answer.add("The app has the mouse off, so use keys." * is_news, mouse=has_mouse)
        elif not screen and self._driver.session.exit_status is None and self.why_no_tree:
            answer.add(f"No tree: {self.why_no_tree}", no_tree=self.why_no_tree)
        if part is None:
            self._told = view
        self._is_exit_told = False

    def _found(self, query: Query) -> list[Node]:
        """Return what a locator finds, without the nodes that are inside another of them."""
        with self._driver.step("", f"look at {query}", 0, query):
            if not (nodes := query.find(self.view.tree).nodes if self.view.tree else []):
                raise Never(self.why_no_tree or "nothing matches")
        return [node for node in nodes if not any(above in nodes for above in node.ancestors())]

    def show_changes(self, answer: Answer, printed: list[str], *, has_other_input: bool) -> None:
        """Add what is new, apart from the outputs of commands, which are `printed` already."""
        view, earlier = self.view, self._told
        changes = list(view.changes_since(earlier)) if view.tree or view.is_full_screen else []
        lines = [f"{sign} {view.line(each.node)}" for sign, each in changes if sign != REMOVED]
        gone = [each for sign, each in changes if sign == REMOVED]
        said = [f"{REMOVED} {earlier.description(each.node)}" for each in gone]
        said = said if len(gone) <= _MOST_REMOVED else [f"{REMOVED} {len(gone)} nodes have gone"]
        facts = [
            {"change": sign} | (earlier if sign == REMOVED else view).facts(each)
            for sign, each in changes
        ]
        answer.add("\n".join(said + lines), changes=facts)
        told = {n for sign, each in changes if sign != REMOVED for n in view.rows_of(each.node)}
        if view.is_full_screen:  # elsewhere, printed text takes the place of nodes that have gone
            told.update(n for each in gone for n in earlier.rows_of(each.node))
        rows = view.rows_since(earlier, told)
        if printed and has_other_input and not view.is_full_screen:
            known = {line.rstrip() for text in printed for line in text.split("\n")}
            rows = [row for row in rows if row not in known]
        elif printed and not view.is_full_screen:  # that is all but the next prompt
            rows = [] if view.tree else [row for row in view.rows if row][-1:]
        if rows:
            answer.add("\n".join(rows), title="New on the screen", rows=rows)
        self._show_styles(answer, told)
        is_quiet = not (changes or rows or printed)
        if is_quiet or (
            view.is_full_screen and earlier.is_full_screen
        ):  # else rows just scroll off
            self._show_gone(answer, told)
        self._show_terminal(answer, is_quiet=is_quiet and "gone" not in answer.facts)
        self._told = view

    def _show_styles(self, answer: Answer, told: set[int]) -> None:
        """Many apps show which item is chosen by its colours alone. A border's say little."""
        if styles := list(self.view.styles_since(self._told, told)):
            styles = [each for each in styles if any(map(str.isalnum, each[0]))] or styles[:1]
            lines = [f"{quoted(text)}: {style}" for text, style in styles]
            if len(lines) > _MOST_STYLES:
                lines[_MOST_STYLES:] = [f"and {len(lines) - _MOST_STYLES} more"]
            facts = [{"text": text, "style": style} for text, style in styles]
            answer.add("\n".join(lines), title="New styles", styles=facts)

    def _show_gone(self, answer: Answer, told: set[int]) -> None:
        if gone := self.view.rows_gone_since(self._told, told):
            # A secret may have become known since they were shown.
            gone = self._secrets.hidden_in("\n".join(gone)).split("\n")
            text = "\n".join(gone) if len(gone) <= _MOST_REMOVED else f"{len(gone)} rows"
            answer.add(text, title="Gone from the screen", gone=gone)

    def _show_terminal(self, answer: Answer, *, is_quiet: bool) -> None:
        """Add the bell, and the cursor's move if no text has changed."""
        now, before = self.view.screen, self._told.screen
        if now.bells > before.bells:
            answer.add("The bell rang.", bells=now.bells - before.bells)
        if is_quiet and now.cursor_visible and now.cursor != before.cursor:
            row, column = now.cursor
            text = f"The cursor is now at row {row}, column {column}."
            answer.add(text, cursor={"row": row, "column": column})

    def skip_changes(self) -> None:
        """Take note that a failure's report has shown all there is."""
        with self._driver.session.lock:
            self._told, self._crashes_told = self.view, len(self._driver.state.crashes.all())

    def show_state(self, answer: Answer) -> None:
        """Add new crashes, the exit, and the work that goes on."""
        with self._driver.session.lock:
            status, crashes = self._driver.session.exit_status, self._driver.state.crashes.all()
            new, self._crashes_told = crashes[self._crashes_told :], len(crashes)
        if tracebacks := [self._secrets.hidden_in(each.traceback) for each in new]:
            ends = ("\n".join(each.split("\n")[-_CRASH_LINES:]) for each in tracebacks)
            answer.parts.insert(0, "The app crashed:\n" + "\n\n".join(ends))  # before any cut
            answer.add("", crashes=tracebacks)
            answer.status = FAILED
        if status is not None:
            ending = exits.ending(status)
            answer.add(
                ending[0].upper() + ending[1:] if not self._is_exit_told else "", exit=status
            )
            self._is_exit_told = True
        self.show_work(answer)

    def show_work(self, answer: Answer) -> None:
        if self.unfinished:
            work = self._secrets.hidden_in_report(self.unfinished)
            options = " ".join(f"--background {shlex.quote(n)}" for n in sorted(self._lasting))
            advice = f"\nIf that is meant to go on, start the app with {options}" * bool(options)
            answer.add(work + self._secrets.hidden_in(advice), title="Still at work", work=work)
