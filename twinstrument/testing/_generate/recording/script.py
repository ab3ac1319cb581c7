"""Turn a recording into the statements of a test."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence

from twinstrument.testing._generate.recording import key_rules, mouse_rules, text_rules
from twinstrument.testing._generate.recording.inputs import Assertion, Input
from twinstrument.testing._generate.recording.rules import RuleContext, Written
from twinstrument.testing._generate.statements import AWAIT_REST, Statement
from twinstrument.testing._generate.variables import Variables
from twinstrument.testing._query.source import call

# The first that applies is taken. The last two send what was sent.
_RULES = (
    key_rules.job_control,
    mouse_rules.click_or_drag,
    mouse_rules.wheel,
    text_rules.in_a_field,
    text_rules.at_a_plain_prompt,
    text_rules.one_key_answer,
    key_rules.navigation,
    key_rules.toggle,
    text_rules.as_typed,
    key_rules.as_pressed,
)
LEFT_OUT = "# A check is left out here, as it would have shown a password."
_TRANSCRIPT = "app.transcript"
_TIMING = re.compile(r"(?m)^.{0,60}\d\.\d+ ?(?:[m\u00b5]?s|secs?|seconds)\b.{0,20}$")
_WIDTH = 84  # of a statement that fits its line
_MOST_KEYS = 60  # characters in one `press`
_MOST_LINES, _MOST_CHARACTERS, _EXCERPT_LINES = 40, 4000, 5


def statements(
    inputs: Sequence[Input],
    variables: Variables,
    screen_file: Callable[[Assertion], str],
    background: Collection[str],
) -> list[str]:
    """`screen_file` returns the statement for an assertion of the screen."""
    # All steps come first, as a password may be shown before it is typed.
    runs = list(_runs(RuleContext(inputs, variables)))
    for state in (state for each in inputs for state in (each.before, each.after)):
        variables.whole_names |= state.whole_names
    lines: list[Statement | str] = []
    postponed: dict[int, list[str]] = defaultdict(list)
    names = (f"output_{count}" if count > 1 else "output" for count in itertools.count(1))
    waits, start = _Waits(set(background), variables), 0
    for end, steps in runs:
        lines += waits.before(inputs[start:end], has_steps=bool(steps))
        start, last = end, inputs[end - 1]
        if isinstance(event := last.event, Assertion):
            leaks = variables.would_leak(event.statement)
            lines.append(LEFT_OUT if leaks else event.statement or screen_file(event))
        for each in steps:
            _append(lines, each)
        output = last.capture.text() if last.capture and last.ended_at else None
        method, is_due = steps[-1].method if steps else "", last.ended_at == end
        checks = [] if output is None else _checks(_TRANSCRIPT, output, variables)
        if output and (not checks or variables.would_leak(output)):
            lines.append(LEFT_OUT)
        elif (output and method == "answer") or (output is not None and method == "submit"):
            waits.has_rested = is_due
            if is_due and len(checks) == 1 and len(f"expect({lines[-1]}).to_have_text(") <= _WIDTH:
                lines += _checks(str(lines.pop()), output, variables)
            else:  # a pager may have to be left first
                lines.append(f"{(name := next(names))} = {lines.pop()}")
                postponed[last.ended_at or end] += _checks(name, output, variables)
        elif output and last.ends_prompt and is_due and last.key != "Control+c":
            lines += checks
        for index in sorted(index for index in postponed if index <= end):
            lines += postponed.pop(index)
    return list(map(str, lines))


class _Waits:
    """Writes what the user waited for, as an action waits for no work."""

    def __init__(self, background: set[str], variables: Variables) -> None:
        self._background, self._variables = background, variables
        self._has_work_ended = False
        self.has_rested = False  # the last line has waited for rest, as a check of an output does

    def before(self, run: Sequence[Input], *, has_steps: bool) -> list[str]:
        """Return the lines that go before the steps of the next run of inputs."""
        first, *others = run
        has_ended = self._has_work_ended or self._follows_work(first)
        lines = []
        if self.has_rested:
            has_ended = False
        elif has_steps and has_ended and first.before.rests(self._background):
            lines, has_ended = [str(AWAIT_REST)], False
        if has_steps and not lines and (text := first.waited.text):
            is_needed = first.before.work or first.waited.ended & self._background
            if is_needed and not self._variables.would_leak(text):
                lines = [call("expect(app).to_contain_text", text)]
        self._has_work_ended = has_ended or any(map(self._follows_work, others))
        self.has_rested = False
        return lines

    def _follows_work(self, this: Input) -> bool:
        return bool(this.waited.ended - self._background)


def _runs(context: RuleContext) -> Iterator[Written]:
    start = 0
    while start < len(context.inputs):
        rules = () if isinstance(context.inputs[start].event, Assertion) else _RULES
        answers = filter(None, (rule(context, start) for rule in rules))
        yield (written := next(answers, Written(start + 1, [])))
        start = written.end
        _follow_modes(context, context.inputs[start - 1])


def _follow_modes(context: RuleContext, last: Input) -> None:
    if (node := last.before.textbox) is None:
        return
    if last.ends_prompt:  # the next prompt may have the same field
        context.unfillable.discard(node.id)
    elif last.key == "Escape" or (node.masked and last.text):
        now = last.after.textbox
        if node.masked or (now is not None and now.id == node.id):
            context.unfillable.add(node.id)


def _append(lines: list[Statement | str], new: Statement) -> None:
    """Join a step with the one before it, where a person would."""
    last = lines[-1] if lines else None
    if (
        isinstance(last, Statement)
        and last.receiver == new.receiver
        and not (last.keywords or new.keywords)
    ):
        keys = f"{''.join(map(str, last.arguments))} {''.join(map(str, new.arguments))}"
        if last.method == new.method == "press" and new.subject == "app" and len(keys) < _MOST_KEYS:
            new = new._replace(arguments=(keys,))
            lines.pop()
        elif (last.method, new.method) == ("click", "fill"):
            lines.pop()
        elif last.method.startswith("press_until_"):
            lines.pop()
            if len(str(new := new._replace(subject=str(last)))) > _WIDTH:
                role = re.match(r'app\.get_by_role\("(button|checkbox|radio|textbox)"', str(last))
                new = new._replace(subject=role[1] if role else "control")
                lines.append(f"{new.subject} = {last}")
    lines.append(new)


def _is_short(output: str) -> bool:
    return output.count("\n") < _MOST_LINES and len(output) <= _MOST_CHARACTERS


def _repeatable_parts(output: str) -> list[str]:
    """Leave out the lines that say how long something took, and the middle of a long output."""
    parts = [part.strip() for part in _TIMING.split(output) if part.strip()] or [output.strip()]
    if _is_short(output):
        return parts
    head, tail = parts[0].split("\n")[:_EXCERPT_LINES], parts[-1].split("\n")[-_EXCERPT_LINES:]
    room = _MOST_CHARACTERS // 10
    return [*dict.fromkeys(["\n".join(head)[:room].strip(), "\n".join(tail)[-room:].strip()])]


def _checks(subject: str, output: str, variables: Variables) -> list[str]:
    parts = _repeatable_parts(output)
    is_whole = parts == [output.strip()] and subject != _TRANSCRIPT
    method = f"expect({subject}).{'to_have_text' if is_whole else 'to_contain_text'}"
    # A cut may go through a password.
    return [call(method, part) for part in parts if not variables.would_leak(part)]
