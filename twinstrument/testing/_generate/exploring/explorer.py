"""Search, shrink what was found, confirm it, and write it down."""

from __future__ import annotations

import math
import random
import shlex
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from twinstrument.errors import UserError
from twinstrument.testing import _current
from twinstrument.testing._generate.exploring.choosing import Chooser
from twinstrument.testing._generate.exploring.moves import Move, Permissions
from twinstrument.testing._generate.exploring.problems import Problem
from twinstrument.testing._generate.exploring.resting import Resting
from twinstrument.testing._generate.exploring.run import AppRun
from twinstrument.testing._generate.exploring.shrinking import History, shrink, size
from twinstrument.testing._generate.module import Function, free_path, module_text
from twinstrument.testing._generate.scratch import Scratch
from twinstrument.testing._generate.statements import AWAIT_REST
from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._process.sandbox.denials import Denied
from twinstrument.testing._query.arguments import integer
from twinstrument.testing._secrets.secrets import Secrets
from twinstrument.testing._terminal.keys import parse_keys
from twinstrument.testing._tree.texts import checked_text, printable, quoted
from twinstrument.testing.app import App
from twinstrument.testing.assertions import expect

__tracebackhide__ = True

# A screen may have no way back, and a long run is slow to shrink.
_LONGEST_RUN, _MOST_MOVES_WITHOUT_NEWS = 150, 50
_SHRINKING_SECONDS = 45  # for each finding
_SHRINKING_A_HANG_MS = 1000
_MOST_NAMED = 8
_SEE_WHAT_IT_SHOWS = (
    "See what it shows with `twinstrument inspect`; it may need files in its HOME, or lines or "
    "keys to send"
)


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
        return [*steps, "app.tree()" if is_ours else str(AWAIT_REST)]


def _allowing(denied: Denied) -> str:
    """Return the option of the command that would let a denied call through."""
    if denied.folder:
        return f"--allow-write {shlex.quote(str(denied.folder))}"
    return "--allow-network" * denied.needs_network


@dataclass
class Explorer:
    launch: Callable[..., App]  # takes the keywords of `launch`
    app: Scratch
    limits: Permissions
    seconds: float
    seed: int | None = None
    moves: int | None = None
    first: bool = False
    say: Callable[[str], object] = lambda _: None  # news
    tick: Callable[[str], object] = lambda _: None  # the figures, after each move
    allowing: Callable[[Denied], str] = _allowing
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
        # Taken now, as what the explorer itself types into a masked field is no secret.
        self.variables = self.app.variables(known=_current.test.shared(Secrets).entries)
        self._made = self._launches = 0
        self._elapsed, self._is_all_prompts = 0.0, True
        names = self.app.options.get("background", ())
        self._resting = Resting([names] if isinstance(names, str) else names)
        self._denials: dict[str, Denied] = {}
        self._caused: dict[tuple[str, ...], Finding] = {}  # by a denial, so they are no findings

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
                if self._made or not is_stuck:
                    self._wander(run, goes_on)
                self._denials |= {str(each): each for each in run.denials}
            if run.problem:
                self._keep(run.problem, run.history)
            if not (self._made or self.findings):
                why = f"{run.why_no_tree or 'it shows no control'}. {_SEE_WHAT_IT_SHOWS}"
                lines = [f"there is nothing to explore: {why}", *self._about_the_sandbox()]
                raise UserError(self._shown("\n".join(lines)))
            if not (goes_on() and self._made):
                return

    def conclude(self, traces: Path | None) -> None:
        """Shrink and confirm each finding. Their traces are named after `traces`."""
        for finding in self.findings.values():
            self._tell(f"Shrinking {len(finding.history)} moves: {finding.problem.summary}")
            original = finding.history
            self._shrink(finding)
            finding.trace = traces and free_path(traces)
            if not self._confirm(finding) and finding.history is not original:
                finding.history = original
                self._confirm(finding)

    def shortfall(self) -> str:
        """Say why finding nothing means nothing, if too little was operated. Otherwise ""."""
        chooser = self._chooser
        tried, operated = ({c.family for c in each} for each in (chooser.tried, chooser.operated))
        if 2 * len(operated) < len(tried):
            what = f"only {len(chooser.operated)}" if operated else "none"
            what += f" of the {_count(len(chooser.tried), 'control')} that it tried"
        elif not (operated or chooser.sent):
            what = "no control, and sent no key or line of yours"
        else:
            return ""
        return f"too little was explored: it operated {what}. {_SEE_WHAT_IT_SHOWS}"

    def test_module(self, file: Path) -> str:
        """Return the text for this file, with a test of each finding."""
        tests = []
        for each in self.findings.values():
            suspects = self._suspects(each)
            background = [name for name in self._resting.background if name not in suspects]
            launch = self.app.statements(file, trace=None, warm=None, background=background)
            comments = (f"# {text}" for text in (_headline(each), each.problem.doubt) if text)
            tests.append(Function(each.problem.name, [*comments, *launch, *each.statements]))
        return module_text(tests, self.variables)

    def report(self) -> str:
        lines = []
        for number, finding in enumerate(self.findings.values(), 1):
            lines.append(f"{number}. {_headline(finding)}, first after {finding.seconds:.0f} s")
            lines += [f"     {statement}" for statement in finding.statements[:-1]]
            lines += [f"   {finding.problem.doubt}"] * bool(finding.problem.doubt)
            lines += [f"   Trace: {finding.trace}"] * bool(finding.trace) + [""]
        found = len(self.findings) or ("" if self.shortfall() else "nothing")
        lines.append(f"{self._figures(found)}. Seed {self.seed}.")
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
        if names := self._resting.background:
            lines.append(f"Not waited for, as its work goes on: {', '.join(names)}")
        if self._made and self._is_all_prompts and not self.limits.lines:
            lines.append("Nothing was submitted at its prompt, as no lines were given.")
        return self._shown("\n".join([*lines, *self._about_the_sandbox()]))

    def _shown(self, text: str) -> str:
        return printable(self.variables.hidden_in(text))

    def _tell(self, news: str) -> None:
        self.say(self._shown(news))

    def _about_the_sandbox(self) -> list[str]:
        lines = ["The sandbox did not let the app:"] * bool(self._denials)
        for action, each in list(self._denials.items())[:_MOST_NAMED]:
            option = self.allowing(each)
            lines.append(f"  {action}" + f" ({option} allows it)" * bool(option))
        if (more := len(self._denials) - _MOST_NAMED) > 0:
            lines.append(f"  and {more} more")
        for caused in self._caused.values():
            lines.append(f"A crash that the sandbox caused: {caused.problem.summary}")
            lines += [f"  after {statement}" for statement in caused.statements[-2:-1]]
        return lines

    def _wander(self, run: AppRun, goes_on: Callable[[], bool]) -> None:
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
            self.tick(self._figures(len(self.findings) or "nothing"))

    def _keep(self, problem: Problem, history: History) -> None:
        finding = Finding(problem, history, self._elapsed)
        if problem.kind == "denial":
            self._caused.setdefault(problem.identity, finding)
        elif (known := self.findings.get(problem.identity)) is not None:
            if size(history) < size(known.history):
                known.problem, known.history = problem, history
        elif problem.kind == "hang" and not self._confirm(finding):  # the machine may be busy
            self._tell(f"It was slow once, and did not hang in a replay: {problem.summary}")
        else:
            self.findings[problem.identity] = finding
            self._tell(f"Found a {problem.kind}: {problem.summary}")

    def _shrink(self, finding: Finding) -> None:
        deadline = monotonic() + _SHRINKING_SECONDS

        def replay(moves: list[Move]) -> History | None:
            if monotonic() > deadline:
                return None
            with self._run(is_hurried=finding.problem.kind == "hang") as run:
                run.follow(moves)
                run.rest(also_for=self._suspects(finding))
            return run.history if _is_same(run.problem, finding.problem) else None

        for shorter in shrink(finding.history, replay):
            finding.history = shorter

    def _confirm(self, finding: Finding) -> bool:
        if self._suspects(finding):  # its test leaves endless work undeclared, so rest never comes
            for made in finding.history:
                made.steps[:] = [step for step in made.steps if step != AWAIT_REST]
        with self._run(trace=finding.trace, is_exact=True) as run:
            run.repeat(finding.history)
            run.rest(also_for=self._suspects(finding))
        finding.is_confirmed = _is_same(run.problem, finding.problem)
        if run.problem and finding.is_confirmed:
            finding.problem = run.problem  # its message may name another value
        return finding.is_confirmed

    def _suspects(self, finding: Finding) -> set[str]:
        """Return the endless work that has crashed. Its test has to wait for that."""
        functions = finding.problem.functions
        return {name for name in self._resting.background if name.rpartition(".")[2] in functions}

    @contextmanager
    def _run(
        self, *, trace: Path | None = None, is_exact: bool = False, is_hurried: bool = False
    ) -> Iterator[AppRun]:
        options = self.app.launch_options()
        is_warm = not is_exact and options.get("warm") is not False
        app = self.launch(**options | {"trace": trace, "warm": is_warm})
        try:
            resting = self._resting
            if is_hurried:  # what outlasts this shorter timeout is not thereby endless
                resting = Resting(resting.background)
                app._driver.timeout = min(app._driver.timeout, _SHRINKING_A_HANG_MS)
            yield (run := AppRun(app, self.limits, resting))
            if trace and run.problem:  # so that the trace ends as the test does
                with suppress(AssertionError):
                    is_ours = run.problem.kind == "session failure"
                    app.tree() if is_ours else expect(app).not_to_crash(timeout=100)
        finally:
            app._driver.timeout = 0  # nothing more is to be waited for
            app._close(fails_on_crash=False)
            shutil.rmtree(app.home, ignore_errors=True)

    def _figures(self, found: int | str) -> str:
        chooser = self._chooser
        return (
            f"{self._elapsed:.0f} s, {_count(self._made, 'move')} in "
            f"{_count(self._launches, 'run')}, {_count(len(chooser.screens), 'screen')}, "
            f"{len(chooser.operated)} of {_count(len(chooser.seen), 'control')} operated"
        ) + f", {found} found" * bool(found)


def _is_same(problem: Problem | None, other: Problem) -> bool:
    return problem is not None and problem.identity == other.identity


def _headline(finding: Finding) -> str:
    doubt = "" if finding.is_confirmed else ", not confirmed by a replay"
    return f"{finding.problem.kind.capitalize()}{doubt}: {finding.problem.summary}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
