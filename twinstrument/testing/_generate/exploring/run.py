"""One launch of the app: make moves, keep the steps that they took, and notice a problem."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from itertools import filterfalse
from typing import NamedTuple

from twinstrument.testing._actions import clicks, filling
from twinstrument.testing._generate.exploring import problems, reaching
from twinstrument.testing._generate.exploring.moves import (
    Control,
    Modes,
    Move,
    Permissions,
    SettledScreen,
)
from twinstrument.testing._generate.exploring.resting import Resting
from twinstrument.testing._generate.statements import AWAIT_REST, Statement, statement
from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._process.sandbox.denials import Denied
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._query.generating import LocatorGenerator
from twinstrument.testing._query.queries import Query
from twinstrument.testing._session import exits
from twinstrument.testing._steps.step import NoTree
from twinstrument.testing._tree.facts import has_state
from twinstrument.testing._tree.snapshot import NO_NODES
from twinstrument.testing._tree.tree import Node, Tree
from twinstrument.testing.app import App
from twinstrument.testing.locator import Locator

_MOST_PRESSES = 40  # to reach one control


class Made(NamedTuple):
    """A move that was made."""

    screen: frozenset[Control]
    move: Move
    steps: list[Statement]


class _Over(Exception):
    """The app has exited or failed, or has handed the terminal to another program."""


class AppRun:
    def __init__(self, app: App, limits: Permissions, resting: Resting) -> None:
        self._resting, self._has_waited = resting, False
        self._app, self._driver, self._limits = app, app._driver, limits
        self.history: list[Made] = []
        self.problem: problems.Problem | None = None
        self.is_over = False
        self._move_began = -math.inf
        self.why_no_tree = ""
        self._idle_keys: set[tuple[str, str]] = set()  # what last did nothing in a kind of widget
        self.view = SettledScreen(Tree(NO_NODES), limits, Modes())
        with suppress(_Over):
            self._look()
        self.rest()

    @property
    def denials(self) -> list[Denied]:
        return list(self._driver.session.denials)

    def make(self, move: Move) -> bool:
        """Make one of `view.moves`. Return whether it was carried through."""
        self.history.append(Made(self.view.screen, move, []))
        self._move_began = monotonic()
        try:
            was_made = self._make(move)
        except _Over:
            was_made = True
        if not (steps := self.history[-1].steps):
            self.history.pop()
        elif self._has_waited:
            steps.insert(0, AWAIT_REST)
        self._has_waited &= not steps
        self.rest()
        return was_made

    def rest(self, *, also_for: Collection[str] = ()) -> None:
        """Wait for the app's work, so that a late crash is put down to the move that caused it."""
        if not self.is_over:
            self._has_waited |= self._resting.wait(self._driver, also_for=also_for)
            with suppress(_Over):
                self._look()

    def follow(self, moves: Sequence[Move]) -> None:
        """Make those of an earlier run's moves that are on offer when their turn comes."""
        for move in moves:
            if not self.is_over and (offered := self._offered(move)):
                self.make(offered)

    def repeat(self, history: Sequence[Made]) -> None:
        """Take the very steps of an earlier run, as its test will, while they are allowed."""
        with suppress(_Over):
            for made in history:
                if AWAIT_REST in made.steps:
                    self.rest()
                if self.is_over or not self._offered(made.move):
                    return
                self.history.append(made._replace(steps=[]))
                self._move_began = monotonic()
                for step in filter(lambda each: each != AWAIT_REST, made.steps):
                    if not (self._is_allowed(step) and self._take(step, exactly=True)):
                        return

    def _offered(self, move: Move) -> Move | None:
        if move in self.view.moves:
            return move
        alike = [each for each in self.view.moves if _loosely(each) == _loosely(move)]
        return alike[0] if len(alike) == 1 else None

    def _is_allowed(self, step: Statement) -> bool:
        if step.query is None or step.method == "press_until_focused":
            return True
        if len(nodes := step.query.find(self.view.tree).nodes) != 1:
            return False
        if step.method == "click":
            return self.view.may_click(nodes[0])
        if step.method == "press":
            return self.view.may_confirm(nodes[0])
        return not self.view.is_avoided(nodes[0])

    def _make(self, move: Move) -> bool:
        if move.kind == "resize":
            return self._take(statement("app", "resize", *map(int, move.argument.split("x"))))
        if move.control is None:
            method = "submit" if move.kind == "submit" else "press"
            return self._take(statement("app", method, move.argument))
        if move.kind == "click":
            return self._click(self.view.controls[move.control])
        node = self._focus(move.control)
        if node is None or self.view.is_avoided(node) or (query := self._locator(node)) is None:
            return False
        if move.kind == "fill":
            return self._take(statement(query, "fill", move.argument))
        return self.view.may_confirm(node) and self._take(statement(query, "press", move.argument))

    def _click(self, node: Node) -> bool:
        query = self._locator(node) if self.view.may_click(node) else None
        return query is not None and self._take(statement(query, "click"))

    def _focus(self, control: Control) -> Node | None:
        steps, node = self.history[-1].steps, self.view.controls[control]

        def find() -> Node | None:
            same = self.view.tree.by_id.get(node.id)
            return same if same and same.role == node.role else self.view.controls.get(control)

        is_clicked = node.role == "textbox" and not _has_focus(node) and self._click(node)
        if is_clicked and (target := find()) is not None and _has_focus(target):
            steps.pop()  # the step that follows does that by itself
            return target
        start, presses, tried = len(steps), list[tuple[Tree, str]](), set[Hashable]()
        while (target := find()) is not None and not _has_focus(target):
            tree, place = self.view.tree, _place(self.view.tree)
            keys = [k for k in reaching.keys_towards(tree, target) if (place, k) not in tried]
            if not keys or len(presses) == _MOST_PRESSES:
                break
            kind = tree.focused.framework_type if tree.focused else ""
            key = next((each for each in keys if (kind, each) not in self._idle_keys), keys[0])
            tried.add((place, key))
            self._take(statement("app", "press", key))
            if (place, tree.screen_text) == (_place(self.view.tree), self.view.tree.screen_text):
                self._idle_keys.add((kind, key))
            else:
                self._idle_keys.discard((kind, key))
                presses.append((tree, key))
        target = target if target and _has_focus(target) else None
        query = self._locator(target) if target and presses else None
        steps[start:] = reaching.as_steps(presses, query)
        return target

    def _locator(self, node: Node) -> Query | None:
        return LocatorGenerator(self.view.tree).locator(node)

    def _take(self, step: Statement, *, exactly: bool = False) -> bool:
        """Return whether the step passed. One that fails may have sent input all the same."""
        session, steps = self._driver.session, self.history[-1].steps
        before, has_passed = session.last_input, False
        steps.append(step)
        try:
            (_run if exactly else _attempt)(step, self._app)
            has_passed = True
        except (AssertionError, ValueError):  # refused, or the look below finds out why
            pass
        except Exception as error:
            self.problem = problems.session_failure(f"{type(error).__name__}: {error}")
            self.is_over = True
            raise _Over from None
        if not has_passed and session.last_input is before:
            steps.pop()
        self._look()
        if not (has_passed or exactly or session.last_input is before):
            steps[-1:] = _unchecked(step)
        return has_passed

    def _look(self) -> None:
        driver, session = self._driver, self._driver.session
        tree, stuck = None, ""
        with driver.step("", "explore", None) as step:
            step.fails_on_crash = False
            try:
                step.until(step.require_ready)
            except (NotYet, Never) as error:
                stuck = str(error)
            else:
                try:
                    tree = step.current_tree()
                except (NotYet, Never) as error:
                    self.why_no_tree = error.reason if isinstance(error, NoTree) else str(error)
                    # What has the terminal in the app's place may be an editor or a shell.
                    tree = None if driver.state.has_shown_a_tree else Tree(NO_NODES)
            self.problem = self._problem(stuck)
            if (status := session.exit_status) is not None:
                self.why_no_tree = exits.ending(status)
            if (
                tree is None
                or self.problem
                or status is not None
                or driver.state.settling.is_suspended
            ):
                self.is_over = True
                raise _Over
            is_inline = not session.emulator.transcript.is_covered
            modes = Modes(session.emulator.mouse.is_on, is_inline, session.process.has_flow_control)
        self.view = SettledScreen(tree, self._limits, modes)

    def _problem(self, stuck: str) -> problems.Problem | None:
        session = self._driver.session
        crashes = self._driver.state.crashes
        for crash in filterfalse(crashes.is_tolerated, crashes.all()):
            problem = problems.crash(crash.traceback, session.exit_status)
            if problem.identity[0] != "KeyboardInterrupt":
                return problems.in_sandbox(problem, crash.traceback, self.denials, self._move_began)
        if failures := session.channels.failures():
            return problems.session_failure(failures[0])
        if not stuck:
            return None
        cause = "the start"
        if self.history:
            move = self.history[-1].move
            cause = " ".join(move.control.family[:2]) if move.control else move.argument
            cause = "a resize" if move.kind == "resize" else cause.strip()
        return problems.in_sandbox(problems.hang(cause, stuck), "", self.denials, self._move_began)


def _run(line: Statement, app: App) -> None:
    """Do just what the written line does."""
    subject = app if line.query is None else Locator(app._driver, line.query)
    getattr(subject, line.method)(*line.arguments, **line.keywords)


def _attempt(line: Statement, app: App) -> None:
    """Like `_run`, but faster: a refused value is not waited for, and few keys go singly."""
    if line.query is None or line.method not in ("click", "fill"):
        return _run(line, app)
    with app._driver.step("action", str(line), None, line.query) as step:
        step.retries = False
        if line.method == "click":
            return clicks.click(step, line.query)
        filling.fill(step, line.query, str(line.arguments[0]), singly=2)
    return None


def _unchecked(step: Statement) -> list[Statement]:
    """Return steps that send the same input, and do not mind what comes of it."""
    if step.method == "fill":
        return [step._replace(arguments=("",)), statement("app", "type", *step.arguments)]
    if step.method == "press":
        return [statement("app", "press", *step.arguments)]
    return [step._replace(keywords={"force": True}) if step.method == "click" else step]


def _has_focus(node: Node) -> bool:
    return has_state(node, "focused") is True


def _place(tree: Tree) -> Hashable:
    node = tree.focused
    where = node and (node.role, node.name, node.visible_rect)
    return where, tree.snapshot.get("cursor", {}).get("row")


def _loosely(move: Move) -> Move:
    return move._replace(control=move.control and move.control.family)
