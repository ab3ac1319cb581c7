"""`terminal.explore`: the explorer, as one test."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from twinstrument.errors import UserError
from twinstrument.testing._generate import module
from twinstrument.testing._generate.exploring.explorer import Explorer
from twinstrument.testing._generate.scratch import Scratch
from twinstrument.testing.app import App

__tracebackhide__ = True

T = TypeVar("T")


def listed(given: T | Iterable[T]) -> list[T]:
    """Return a list of the values, or of the one value: a text is not taken for its letters."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def starter(launch: Callable[..., App], scratch: Scratch) -> Callable[..., App]:
    """Return the function with which the explorer launches the app."""

    def start(*, trace: Path | None, warm: bool) -> App:
        is_warm = warm and scratch.options.get("warm") is not False
        return launch(**scratch.launch_options() | {"trace": trace, "warm": is_warm})

    return start


def explore(explorer: Explorer, scratch: Scratch, output: Path) -> str:
    """Return what was covered, or fail with the findings."""
    launch = scratch.statements(output, trace=None, warm=None)
    try:
        explorer.search()
    except UserError as refusal:
        raise AssertionError(str(refusal)) from None
    trace = scratch.options.get("trace", output.with_suffix(".html"))
    explorer.conclude(None if trace is None else Path(trace))
    if not explorer.findings:
        return explorer.report()
    file = module.write(output, module.module_text(explorer.tests(launch)))
    raise AssertionError(f"explore has found:\n\n{explorer.report()}\nFailing tests: {file}")
