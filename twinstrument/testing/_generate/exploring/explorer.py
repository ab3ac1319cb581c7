"""Search, shrink what was found, confirm it, and write it down."""

from __future__ import annotations

import math
import random
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from twinstrument.errors import UserError
from twinstrument.testing._generate.exploring.choosing import Chooser
from twinstrument.testing._generate.exploring.moves import Limits, Move
from twinstrument.testing._generate.exploring.problems import Problem
from twinstrument.testing._generate.exploring.run import Run
from twinstrument.testing._generate.exploring.shrinking import History, shrink, size
from twinstrument.testing._generate.module import Function, free_path
from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._query.arguments import integer
from twinstrument.testing._terminal.keys import parse_keys
from twinstrument.testing._tree.texts import checked_text, printable, quoted
from twinstrument.testing.app import App
from twinstrument.testing.assertions import expect

__tracebackhide__ = True

Start = Callable[..., App]
"""Launches the app in a new scratch HOME. It takes `trace` and `warm`."""

# A screen may have no way back, and a long run is slow to shrink.
_LONGEST_RUN, _MOST_MOVES_WITHOUT_NEWS = 150, 50
_SHRINKING_SECONDS = 45  # for each finding
_SHRINKING_A_HANG_MS = 1000
_MOST_NAMED = 8


@dataclass
class Finding:
    problem: Problem
    history: History
    seconds: float  # into the search
    is_confirmed: bool = False
    trace: Path | None = None

    @property
    def statements(self) -> list[str]:
        is_ours = self.problem.kind == "session failure"
        steps = [str(step) for made in self.history for step in made.steps]
        return [*steps, "app.tree()" if is_ours else "expect(app).not_to_crash()"]


@dataclass
class Explorer:
    start: Start
    limits: Limits
    seconds: float
    seed: int | None = None
    moves: int | None = None
    first: bool = False
    say: Callable[[str], object] = lambda _: None  # news
    tick: Callable[[str], object] = lambda _: None  # the figures, after each move
    findings: dict[tuple[str, ...], Finding] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.seconds, int | float) or not 0 < self.seconds < math.inf:
            raise ValueError(f"seconds is a number above 0, not {self.seconds!r}")
        if self.moves is not None and integer("moves", self.moves) < 1:
            raise ValueError(f"moves is 1 or more, not {self.moves}")
        for text in map(checked_text, self.limits.avoid):
            if isinstance(text, str) and not text.strip():
                raise ValueError("an empty text to avoid would match every control")
        for keys in self.limits.keys:
            parse_keys(keys)
        self.seed = random.randrange(10**6) if self.seed is None else integer("seed", self.seed)
        self._chooser = Chooser(self.seed)
        self._made = self._launches = 0
        self._elapsed, self._is_all_prompts = 0.0, True

    def search(self) -> None:
        """Raise a UserError if there is nothing to explore, which must not pass for a clean run."""
        started = 0.0

        def goes_on() -> bool:
            self._elapsed = monotonic() - started
            has_moves = self.moves is None or self._made < self.moves
            return self._elapsed < self.seconds and has_moves and not (self.first and self.findings)

        while True:
            with self._run() as run:
                self._launches += 1
                started = started or monotonic()  # the first launch may have to build
                is_stuck = run.is_over or all(move.kind == "resize" for move in run.view.moves)
                if is_stuck and not (run.problem or self._made):
                    raise UserError(
                        f"there is nothing to explore: {run.why_no_tree or 'it shows no control'}. "
                        "See what it shows with `twinstrument inspect`; it may need files in its "
                        "HOME, or lines or keys to send"
                    )
                self._wander(run, goes_on)
            if run.problem:
                self._keep(run.problem, run.history)
            if not goes_on() or (is_stuck and not self._made):
                return

    def conclude(self, traces: Path | None) -> None:
        """Shrink and confirm each finding. Their traces are named after `traces`."""
        for finding in self.findings.values():
            self.say(f"Shrinking {len(finding.history)} moves: {finding.problem.summary}")
            original = finding.history
            self._shrink(finding)
            finding.trace = traces and free_path(traces)
            if not self._confirm(finding) and finding.history is not original:
                finding.history = original
                self._confirm(finding)

    def tests(self, launch: Sequence[str]) -> list[Function]:
        """`launch` has the statements that start the app."""
        return [
            Function(each.problem.name, [f"# {_headline(each)}", *launch, *each.statements])
            for each in self.findings.values()
        ]

    def report(self) -> str:
        lines = []
        for number, finding in enumerate(self.findings.values(), 1):
            lines.append(f"{number}. {_headline(finding)}, first after {finding.seconds:.0f} s")
            lines += [f"     {statement}" for statement in finding.statements[:-1]]
            lines += [f"   Trace: {finding.trace}"] * bool(finding.trace) + [""]
        lines.append(f"{self._figures()}. Seed {self.seed}.")
        chooser = self._chooser
        missed = chooser.seen - chooser.operated - chooser.avoided
        for title, controls in (("Avoided", chooser.avoided), ("Not operated", missed)):
            names = sorted({f"{each.role} {quoted(each.name)}" for each in controls})
            more = f", and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
            lines += [f"{title}: {', '.join(names[:_MOST_NAMED])}{more}"] * bool(names)
        unsent = [
            each for each in (*self.limits.keys, *self.limits.lines) if each not in chooser.sent
        ]
        lines += [f"Never sent: {', '.join(map(quoted, unsent))}"] * bool(unsent)
        if self._made and self._is_all_prompts and not self.limits.lines:
            lines.append("Nothing was submitted at its prompt, as no lines were given.")
        return printable("\n".join(lines))

    def _wander(self, run: Run, goes_on: Callable[[], bool]) -> None:
        chooser = self._chooser
        chooser.restart()
        for _ in range(_LONGEST_RUN):
            if run.is_over or chooser.moves_since_news > _MOST_MOVES_WITHOUT_NEWS:
                return
            view = run.view
            self._is_all_prompts &= view.is_at_prompt
            was_made = run.make(move := chooser.choose(view))
            chooser.learn(view.screen, move, None if run.is_over else run.view, was_made=was_made)
            self._made += 1
            if not goes_on():
                return
            self.tick(self._figures())

    def _keep(self, problem: Problem, history: History) -> None:
        finding = Finding(problem, history, self._elapsed)
        if (known := self.findings.get(problem.identity)) is not None:
            if size(history) < size(known.history):
                known.problem, known.history = problem, history
        elif problem.kind == "hang" and not self._confirm(finding):  # the machine may be busy
            self.say(f"It was slow once, and did not hang in a replay: {problem.summary}")
        else:
            self.findings[problem.identity] = finding
            self.say(f"Found a {problem.kind}: {problem.summary}")

    def _shrink(self, finding: Finding) -> None:
        deadline = monotonic() + _SHRINKING_SECONDS

        def replay(moves: list[Move]) -> History | None:
            if monotonic() > deadline:
                return None
            with self._run(is_hurried=finding.problem.kind == "hang") as run:
                run.follow(moves)
            return run.history if _is_same(run.problem, finding.problem) else None

        for shorter in shrink(finding.history, replay):
            finding.history = shorter

    def _confirm(self, finding: Finding) -> bool:
        with self._run(trace=finding.trace, is_exact=True) as run:
            run.repeat(finding.history)
        finding.is_confirmed = _is_same(run.problem, finding.problem)
        if run.problem and finding.is_confirmed:
            finding.problem = run.problem  # its message may name another value
        return finding.is_confirmed

    @contextmanager
    def _run(
        self, *, trace: Path | None = None, is_exact: bool = False, is_hurried: bool = False
    ) -> Iterator[Run]:
        app = self.start(trace=trace, warm=not is_exact)
        try:
            if is_hurried:
                app._driver.timeout = min(app._driver.timeout, _SHRINKING_A_HANG_MS)
            yield (run := Run(app, self.limits))
            if trace and run.problem:  # so that the trace ends as the test does
                with suppress(AssertionError):
                    is_ours = run.problem.kind == "session failure"
                    app.tree() if is_ours else expect(app).not_to_crash(timeout=100)
        finally:
            app._driver.timeout = 0  # nothing more is to be waited for
            app._close(fails_on_crash=False)
            shutil.rmtree(app.home, ignore_errors=True)

    def _figures(self) -> str:
        chooser = self._chooser
        return (
            f"{self._elapsed:.0f} s, {_count(self._made, 'move')} in "
            f"{_count(self._launches, 'run')}, {_count(len(chooser.screens), 'screen')}, "
            f"{len(chooser.operated)} of {_count(len(chooser.seen), 'control')} operated, "
            f"{len(self.findings) or 'nothing'} found"
        )


def _is_same(problem: Problem | None, other: Problem) -> bool:
    return problem is not None and problem.identity == other.identity


def _headline(finding: Finding) -> str:
    doubt = "" if finding.is_confirmed else ", not confirmed by a replay"
    return f"{finding.problem.kind.capitalize()}{doubt}: {finding.problem.summary}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
