"""Judge any `termwright/3` probe from outside, by its bytes and messages alone."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from twinstrument.conformance import deviations
from twinstrument.conformance.checks import examine
from twinstrument.conformance.runs import Script, keys_of
from twinstrument.testing._process.environment import StrPath
from twinstrument.testing._tree.texts import TextMatch, printable
from twinstrument.testing.app import checked_size

__tracebackhide__ = True

Spawn = Sequence[StrPath] | Callable[[], Sequence[StrPath]]


@dataclass(frozen=True)
class Report:
    """What each check found. Printed, it gives a line for each."""

    name: str
    faults: Mapping[str, Sequence[str]]  # by check; none for one that passed

    @property
    def failed(self) -> list[str]:
        """The names of the checks that found a fault."""
        return [check for check, faults in self.faults.items() if faults]

    def __str__(self) -> str:
        lines = []
        for check, faults in self.faults.items():
            lines.append(f"{'FAILED' if faults else 'ok':7}{check}")
            lines += [f"       {line}" for fault in faults for line in fault.splitlines()]
        passed = len(self.faults) - len(self.failed)
        return printable("\n".join([*lines, f"{self.name}: {passed} of {len(self.faults)} passed"]))


class ConformanceError(AssertionError):
    """A check has failed. `report` has them all."""

    def __init__(self, report: Report) -> None:
        super().__init__(f"\n{report}")
        self.report = report


def run_adapter_conformance(
    name: str,
    spawn: Spawn,
    baseline: Spawn | None,
    ready: TextMatch,
    interaction: tuple[str, TextMatch],
    quit: tuple[str, int] | str,
    columns: int = 80,
    rows: int = 24,
    *,
    env: Mapping[str, str] | None = None,
    cwd: StrPath | None = None,
    test_id: str | None = None,
    empty_textbox: str | None = None,
    readme: StrPath | None = None,
    timeout: float = 10_000,
) -> Report:
    """Return the report, or raise an AssertionError that has it as `report`.

    spawn: the command that runs the app with its probe.
    baseline: the command that runs it without. None leaves out the comparison of their bytes.
    ready: text on the first screen.
    interaction: keys, and text that is on the screen only after them.
    quit: keys that end the app, and its exit status if that is not 0.
    test_id, empty_textbox: an annotated test id and a textbox's name that the first tree must have.
    readme: a Markdown file whose "Deviations" section Termwright's suite must be able to read.
    timeout: of each wait, in milliseconds.
    """

    def command(given: Spawn) -> Sequence[StrPath]:
        if isinstance(found := given() if callable(given) else given, str) or not found:
            raise ValueError('a command is a list of arguments, such as ["python", "app.py"]')
        return found

    quit_keys, status = (quit, 0) if isinstance(quit, str) else quit
    script = Script(
        spawn=command(spawn),
        baseline=None if baseline is None else command(baseline),
        ready=ready,
        keys=keys_of(interaction[0]),
        effect=interaction[1],
        quit_keys=keys_of(quit_keys),
        status=status,
        size=checked_size((columns, rows)),
        env=env,
        cwd=cwd,
        test_id=test_id,
        empty_textbox=empty_textbox,
        patience=timeout / 1000,
    )
    of_readme = {} if readme is None else {"deviations": list(deviations.faults_in(_text(readme)))}
    report = Report(name, examine(script) | of_readme)
    if report.failed:
        raise ConformanceError(report)
    return report


def _text(readme: StrPath) -> str:
    try:
        return Path(readme).read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise ValueError(f"cannot read the README {str(readme)!r}: {error.strerror}") from None
