"""The steps that have passed, as the statements of a test."""

from __future__ import annotations

from dataclasses import dataclass

from twinstrument.testing._generate.shell.parsing import LAST_OUTPUT, ParsedStep

_WAIT = "expect(app).not_to_crash()"
_WAIT_COMMENT = "# An action does not wait for background work, but this assertion does."
_FAILED_COMMENT = "# A step is left out here. It failed after it had sent some input."


@dataclass
class _Statement:
    source: str
    name: str | None = None


class PassedSteps:
    def __init__(self) -> None:
        self._statements: list[_Statement] = []
        self._last_output: _Statement | None = None
        self._owes_wait = False
        self.has_assertion = self.has_gap = False

    def add(self, step: ParsedStep, kinds: set[str]) -> None:
        """Take a step that has passed. `kinds` are those of the driver's steps that it made."""
        if (step.expression.is_read or kinds == {"read"}) and step.name is None:
            return
        if LAST_OUTPUT in step.uses and self._last_output is not None:
            self._last_output.name = LAST_OUTPUT
        if self._owes_wait and "action" in kinds:
            is_first = _Statement(_WAIT_COMMENT) not in self._statements
            self._statements += map(_Statement, [_WAIT_COMMENT] * is_first + [_WAIT])
            self._owes_wait = False
        self._statements.append(statement := _Statement(step.expression.source, step.name))
        if step.name == LAST_OUTPUT or (step.expression.is_command and step.name is None):
            self._last_output = statement
        self.has_assertion |= "assertion" in kinds

    def add_wait(self) -> None:
        """Take note that work has ended since the last action, which a test would not wait for."""
        self._owes_wait = True

    def add_gap(self) -> None:
        self._statements.append(_Statement(_FAILED_COMMENT))
        self.has_gap = True

    def statements(self) -> list[str]:
        return [f"{e.name} = {e.source}" if e.name else str(e.source) for e in self._statements]
