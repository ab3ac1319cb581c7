"""Keep a test's secrets out of all that we write, as docs/how-to/secrets.md promises."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from twinstrument.model.secret_names import HIDDEN
from twinstrument.model.secret_search import SHORTEST, Parts, SecretSearch, hidden
from twinstrument.testing import _current
from twinstrument.testing._cells.grid import painted_over, text_of
from twinstrument.testing._secrets import given, wording
from twinstrument.testing._terminal.screen import Cell, Row, Style

__all__ = [
    "HIDDEN",
    "KnownSecret",
    "Secrets",
    "end_test_without_apps",
    "is_marked_for_all",
    "mark",
    "secrets_for_launch",
]

_DOT = Cell("•", Style())
_MOST_EARLIER = 64
# What a test runner puts before a line of an exception's message.
_MARGIN = re.compile(r"(?:E\s|[\s|])*(?:AssertionError: )?")
# A frame of a traceback: its place, and the source lines and locals that are indented below it.
_FRAME = re.compile(r'(?m)^(([ |]*)File ".*", line \d+(?:, in \S+)?\n)((?:\2 .*\n)*)')


class KnownSecret(NamedTuple):
    """One secret, or all that one field has held."""

    texts: Sequence[str]
    public: str = ""  # what was shown before the app had it
    pressed: str = ""  # those of its characters that `press` sent
    is_masked: bool = False  # it was typed where it is not shown


class Secrets:
    """What one test has to keep secret, and the ways to hide it in each kind of text.

    Each instance also hides the secrets of the running test and of every open app, since an app
    may outlive its test. Apps on several threads may share one, so methods work on copies.
    """

    def __init__(self) -> None:
        self._entries: dict[Hashable, KnownSecret] = {}
        self._searches: dict[tuple[str, str, bool], SecretSearch] = {}
        self._whole_searches: dict[str, SecretSearch] = {}
        self._withheld: dict[str, SecretSearch] = {}
        self._report_lines: set[str] = set()
        # Those of the apps that were open during this test. Its last report comes after their end.
        self._of_apps: dict[Secrets, None] = {}
        self._changes = 0

    def __bool__(self) -> bool:
        return bool(_earlier) or any(each._entries or each._withheld for each in self._related())

    @property
    def additions(self) -> int:
        """A number that changes whenever more is to be hidden."""
        return sum(each._changes for each in self._related())

    @property
    def has_apps(self) -> bool:
        """Whether the test has launched an app, or has had one open."""
        self._related()
        return bool(self._of_apps)

    @property
    def entries(self) -> list[KnownSecret]:
        """Every secret that it hides in full."""
        return [entry for each in self._related() for entry in list(each._entries.values())]

    def add(self, text: str, public: str = "", *, is_masked: bool = True) -> None:
        """Take a secret. `public` is what is shown before the app has it."""
        if (text, is_masked) not in self._entries:
            self.put((text, is_masked), KnownSecret([text], public, is_masked=is_masked))

    def add_given(self, env: Mapping[str, object], arguments: Iterable[object] = ()) -> None:
        """Take the secrets in an app's environment and command line."""
        for text, name in (*given.in_variables(env), *given.in_words(arguments)):
            self.add(text, name, is_masked=False)

    def put(self, key: Hashable, entry: KnownSecret | None) -> None:
        """Set what a field has held, or with None take back what turned out to be no secret."""
        if entry is None:
            self._entries.pop(key, None)
        elif self._entries.get(key) != entry:
            self._entries[key] = entry
            self._changes += 1

    def withhold(self, text: str, public: str = "", parts: Parts = "any") -> None:
        """Take text that no app is known to have had, so that only the test's own words show it."""
        if len(text) >= SHORTEST and text not in self._withheld:
            self._withheld[text] = SecretSearch(text, public, parts=parts, spares_words=True)
            self._changes += 1

    def note_report(self, report: str) -> None:
        """Remember a report of ours, so that its words are spared where a runner repeats it."""
        self._report_lines.update(map(_without_margin, report.split("\n")))

    def hidden_in(self, text: str) -> str:
        """Hide secrets in text that is all the app's."""
        return hidden(text, self.runs_in(text))

    def hiding_masked(self) -> Callable[[str], str]:
        """Return a function that hides only what was typed unseen, as the probes do in logs.

        Its other forms stay, so that a test can assert that the app does not log them.
        """
        known = self._whole_searches
        texts = [text for each in self.entries if each.is_masked for text in each.texts]
        self._whole_searches = {t: known.get(t) or SecretSearch(t, parts="whole") for t in texts}
        searches = list(self._whole_searches.values())
        return lambda text: hidden(text, (run for each in searches for run in each.in_text(text)))

    def hidden_in_report(self, text: str) -> str:
        """Hide secrets in a sentence of ours or an outline, where the app's text is quoted."""
        return self._hidden_among_words(text, lambda _: ())

    def hidden_in_source(self, code: str) -> str:
        """Hide secrets and withheld text in a test's code. Its names stay."""
        return self._hidden_among_words(code, self._withheld_runs)

    def hidden_in_output(self, text: str) -> str:
        """Hide secrets and withheld text in what a test or its runner has printed."""
        ours = set[str]().union(*(each._report_lines for each in self._related())) - {""}
        runs, start = [*self.runs_in(text), *self._withheld_runs(text)], 0
        parts = []
        for is_ours, lines in groupby(
            text.split("\n"), lambda line: bool(ours) and _without_margin(line) in ours
        ):
            part = "\n".join(lines)
            inside = (run for run in runs if start <= run.start < start + len(part))
            own = [range(run.start - start, run.stop - start) for run in inside]
            parts.append(hidden(part, wording.outside_own_words(part, own) if is_ours else own))
            start += len(part) + 1
        return "\n".join(parts)

    def hidden_in_traceback(self, text: str) -> str:
        """Hide secrets and withheld text in a traceback as Python prints it. Its places stay."""
        parts, start = list[str](), 0
        for frame in _FRAME.finditer(text):
            before = self.hidden_in_output(text[start : frame.start()])
            parts += before, frame[1], self.hidden_in_source(frame[3])
            start = frame.end()
        return "".join([*parts, self.hidden_in_output(text[start:])])

    def hidden_on(self, rows: Sequence[Row], paint: Cell = _DOT) -> tuple[Row, ...]:
        """Paint over each cell that shows a secret."""
        if not self:
            return tuple(rows)
        lines, places = list(map(text_of, rows)), set[tuple[int, int]]()
        spans = [
            span for search in self._searches_for(self.entries) for span in search.in_lines(lines)
        ]
        spans += [
            span
            for search in list(_earlier.values())
            for span in search.in_lines(lines)
            if not wording.is_ordinary(lines[span.line], range(span.start, span.end))
        ]
        for row, start, end in spans:
            columns = [column for column, cell in enumerate(rows[row]) for _ in cell.text]
            places.update((row, column) for column in columns[start:end])
        return tuple(painted_over(rows, places, paint) if places else rows)

    def _hidden_among_words(self, text: str, more: Callable[[str], Iterable[range]]) -> str:
        text = wording.without_pressed(text, {*"".join(e.pressed for e in self.entries)})
        return hidden(text, wording.outside_own_words(text, [*self.runs_in(text), *more(text)]))

    def runs_in(self, text: str) -> list[range]:
        """Return where a text shows a secret. The runs may overlap."""
        runs = [run for search in self._searches_for(self.entries) for run in search.in_text(text)]
        return [*runs, *_unusual_runs(list(_earlier.values()), text)]

    def _withheld_runs(self, text: str) -> list[range]:
        searches = [search for each in self._related() for search in list(each._withheld.values())]
        runs = (run for search in searches for run in search.in_text(text))
        return [run for run in runs if not wording.is_part_of_a_word(text, run)]

    def _related(self) -> list[Secrets]:
        test = _current.test.shared(Secrets)
        for driver in list(_current.test.drivers):
            if not driver.session.closed:
                test._of_apps[driver.secrets] = None
        return list(dict.fromkeys([self, _lasting, test, *test._of_apps.copy()]))

    def _searches_for(self, entries: Sequence[KnownSecret]) -> list[SecretSearch]:
        publics = {text: entry.public for entry in reversed(entries) for text in entry.texts}
        masked = {text for entry in entries if entry.is_masked for text in entry.texts}
        keys = [(t, public, t not in masked) for t, public in publics.items() if len(t) > 1]
        known = self._searches
        self._searches = now = {
            key: known.get(key) or SecretSearch(*key[:2], spares_words=key[2]) for key in keys
        }
        return list(now.values())


_lasting = Secrets()  # what `secret` has marked for every test
_earlier: dict[str, SecretSearch] = {}  # of tests that are over: hidden except in ordinary words


def mark(text: str) -> None:
    """Take a secret for the running test or, outside one, for all."""
    if _current.test.is_known and not _current.test.is_in_wide_fixture:
        _current.test.shared(Secrets).add(text, is_masked=False)
        _remember([text])  # the test may have cached it for others
    else:
        _lasting.add(text, is_masked=False)


def is_marked_for_all(text: str) -> bool:
    """Tell whether a text holds what `secret` has marked outside any test."""
    return any(
        each in text
        for entry in _lasting._entries.values()
        for each in entry.texts
        if len(each) >= SHORTEST
    )


def secrets_for_launch() -> Secrets:
    """Return the secrets that a new app joins."""
    end_test_without_apps()
    secrets = _current.test.shared(Secrets)
    secrets._of_apps[secrets] = None
    return secrets


def end_test_without_apps() -> None:
    """Without a runner to say where a test ends, it has ended when none of its apps is open."""
    test = _current.test
    if not test.is_known and all(each.session.closed for each in list(test.drivers)):
        _remember(t for entry in list(test.shared(Secrets)._entries.values()) for t in entry.texts)
        test.forget(Secrets)


def _remember(texts: Iterable[str]) -> None:
    for text in texts:
        _earlier.pop(text, None)  # so that it is the newest
        _earlier[text] = SecretSearch(text, parts="long")
    for text in list(_earlier)[:-_MOST_EARLIER]:
        _earlier.pop(text, None)


def _unusual_runs(searches: Iterable[SecretSearch], text: str) -> Iterator[range]:
    runs = (run for search in searches for run in search.in_text(text))
    return (run for run in runs if not wording.is_ordinary(text, run))


def _without_margin(line: str) -> str:
    return _MARGIN.sub("", line, count=1).rstrip()
