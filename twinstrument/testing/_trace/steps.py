"""The test and its steps as JSON. Moments are given by index, and are null once dropped."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from twinstrument.testing._secrets.secrets import HIDDEN
from twinstrument.testing._secrets.wording import names_keys
from twinstrument.testing._trace import Helpers, Trace, TracedStep
from twinstrument.testing._trace.sources import Location, SourceExcerpt, Sources
from twinstrument.testing._tree.snapshot import Json
from twinstrument.testing._tree.texts import printable, quoted


class StepPacker:
    def __init__(self, trace: Trace, helpers: Helpers) -> None:
        self._trace, self._test, self._hidden_in = trace, trace.test, helpers.hidden_in
        self._helpers = helpers
        self._first = trace.moments[0].number if trace.moments else 0
        self._sources = Sources()
        self._outputs: dict[str, int] = {}
        self._locations: dict[Location, Json] = {}
        steps = [step for each in self._test.traces for step in each.steps]
        self._labels = {step: helpers.hidden_in_report(step.label) for step in steps}
        self._hiding = [step for step in steps if _hides_text(step, self._labels[step])]
        # A label leaves out text that may be a secret, so the source must not bring it back.
        self._withheld: dict[SourceExcerpt, set[str]] = {}
        for step in self._hiding:
            for statement in filter(None, map(self._sources.statement, step.stack)):
                values = (v for v in statement.values() if not _is_in(v, self._labels[step]))
                self._withheld.setdefault(statement, set()).update(values)

    def pack(self) -> Json:
        trace, test, hidden = self._trace, self._test, self._helpers.hidden_in_report
        return {
            "title": hidden(trace.title),
            "test": test.name and printable(self._test_id(test.name)),
            "outcome": test.outcome,
            "apps": [{"title": hidden(e.title), "link": self._link(e)} for e in test.traces],
            "dropped": self._first,
            "steps": [self._step(step) for step in trace.steps],
            "outputs": list(self._outputs),
            "logs": [
                {"ms": self._ms(each.time), "level": each.level, "text": self._hidden_in(str(each))}
                for each in trace.logs
            ],
        }

    def _test_id(self, name: str) -> str:
        """A parameter may be what was typed, in any form. It stays if a step shows it."""
        function, bracket, parameters = name.removesuffix("]").partition("[")
        if not bracket:
            return name
        parts = self._helpers.hidden_in_output(parameters).split("-")
        if self._hiding:
            labels = "\n".join(self._labels.values())
            parts = [each if names_keys(each) or _is_in(each, labels) else HIDDEN for each in parts]
        return f"{function}[{'-'.join(parts)}]"

    def _step(self, step: TracedStep) -> Json:
        def index(number: int) -> int | None:
            return number - self._first if number >= self._first else None

        def shown(text: str | None, hide: Callable[[str], str] = self._hidden_in) -> str | None:
            return text and printable(hide(text).expandtabs())

        ours, is_ours = self._helpers.hidden_in_report, not step.is_from_outside or step.failed_in

        return {
            "kind": step.kind,
            "label": shown(step.label, ours),
            "ms": self._ms(step.started),
            "took": round(step.seconds * 1000),
            "stack": [self._location(at) for at in step.stack],
            "before": index(step.before),
            "after": index(step.after),
            "target": step.target and step.target._asdict(),
            "output": shown(step.output),
            "wholeOutput": self._whole_output(shown(step.whole_output), shown(step.output)),
            "tracebacks": [shown(text) for text in step.tracebacks],
            "error": shown(step.error, ours if is_ours else self._helpers.hidden_in_output),
            "failsTestIn": step.fails_test_in,
            "failedIn": step.failed_in and self._test.traces.index(step.failed_in),
        }

    def _whole_output(self, whole: str | None, excerpt: str | None) -> int | None:
        """Return an index into `outputs`, which has each text once."""
        if whole is None or whole == excerpt:
            return None
        return self._outputs.setdefault(whole, len(self._outputs))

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

        def is_secret(value: str) -> bool:
            """Find what the text does not spell out, as with escapes or `1_234`."""
            return (value in withheld or self._hidden_in(value) != value) and not names_keys(value)

        return printable(self._helpers.hidden_in_source(statement.text(is_secret)).expandtabs())

    def _link(self, other: Trace) -> str | None:
        if other is self._trace:
            return None
        return "./" + quote(os.fsencode(os.path.relpath(other.file, self._trace.file.parent)))


def _hides_text(step: TracedStep, label: str) -> bool:
    """Tell whether a step has entered, or was to enter, text that its label leaves out."""
    is_left_out = HIDDEN in label or label.endswith("…)")
    return step.kind == "action" and is_left_out and ".press(" not in label  # keys are known singly


def _is_in(value: str, labels: str) -> bool:
    is_number = value.isdigit() and re.search(rf"[(= ]{value}[,)]", labels)
    return bool(is_number) or quoted(value) in labels
