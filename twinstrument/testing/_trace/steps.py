"""The test and its steps as JSON. Moments are given by index, and are null once dropped."""

from __future__ import annotations

import os
from pathlib import Path
from urllib.parse import quote

from twinstrument.testing._trace import Helpers, Trace, TracedStep
from twinstrument.testing._trace.sources import Location, SourceExcerpt, Sources
from twinstrument.testing._tree.snapshot import Json
from twinstrument.testing._tree.texts import printable, quoted


class StepPacker:
    def __init__(self, trace: Trace, helpers: Helpers) -> None:
        self._trace, self._test, self._hidden_in = trace, trace.test, helpers.hidden_in
        self._hidden_in_report = helpers.hidden_in_report
        self._first = trace.moments[0].number if trace.moments else 0
        self._sources = Sources()
        self._locations: dict[Location, Json] = {}
        self._hiding = [s for each in self._test.traces for s in each.steps if s.hides_text]
        # A label leaves out text that may be a secret, so the source must not bring it back.
        self._withheld: dict[SourceExcerpt, set[str]] = {}
        for step in self._hiding:
            for statement in filter(None, map(self._sources.statement, step.stack)):
                values = (v for v in statement.values() if quoted(v) not in step.label)
                self._withheld.setdefault(statement, set()).update(values)

    def pack(self) -> Json:
        trace, test = self._trace, self._test
        name = test.name
        if name and self._hiding and "[" in name:  # a parameter may be what was typed
            name = f"{name.partition('[')[0]}[•••]"
        return {
            "title": trace.title,
            "test": name and printable(name),
            "outcome": test.outcome,
            "apps": [{"title": each.title, "link": self._link(each)} for each in test.traces],
            "dropped": self._first,
            "steps": [self._step(step) for step in trace.steps],
            "logs": [
                {"ms": self._ms(each.time), "level": each.level, "text": self._hidden_in(str(each))}
                for each in trace.logs
            ],
        }

    def _step(self, step: TracedStep) -> Json:
        def index(number: int) -> int | None:
            return number - self._first if number >= self._first else None

        def shown(text: str | None, *, is_ours: bool = False) -> str | None:
            hide = self._hidden_in_report if is_ours else self._hidden_in
            return text and printable(hide(text).expandtabs())

        return {
            "kind": step.kind,
            "label": shown(step.label, is_ours=True),
            "ms": self._ms(step.started),
            "took": round(step.seconds * 1000),
            "stack": [self._location(at) for at in step.stack],
            "before": index(step.before),
            "after": index(step.after),
            "target": step.target and step.target._asdict(),
            "output": shown(step.output),
            "tracebacks": [shown(text) for text in step.tracebacks],
            "error": shown(
                step.error, is_ours=not step.is_from_outside or step.failed_in is not None
            ),
            "failsTestIn": step.fails_test_in,
            "failedIn": step.failed_in and self._test.traces.index(step.failed_in),
        }

    def _ms(self, time: float) -> int:
        return round((time - self._trace.started) * 1000)

    def _location(self, at: Location) -> Json:
        if at not in self._locations:
            file, root = Path(at.file), self._test.root
            self._locations[at] = {
                "file": str(file.relative_to(root) if file.is_relative_to(root) else file),
                "line": at.line,
                "function": at.function,
                "source": self._source(at),
            }
        return self._locations[at]

    def _source(self, at: Location) -> str:
        if (statement := self._sources.statement(at)) is None:
            return ""
        withheld = self._withheld.get(statement, ())
        text = statement.text(lambda value: value in withheld or self._hidden_in(value) != value)
        return printable(self._hidden_in_report(text).expandtabs())

    def _link(self, other: Trace) -> str | None:
        if other is self._trace:
            return None
        return "./" + quote(os.fsencode(os.path.relpath(other.file, self._trace.file.parent)))
