"""`terminal.explore`: the explorer, as one test."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from twinstrument.errors import UserError
from twinstrument.testing._generate import module
from twinstrument.testing._generate.exploring.explorer import Explorer
from twinstrument.testing._process.sandbox.denials import Denied
from twinstrument.testing._query.source import literal

__tracebackhide__ = True

T = TypeVar("T")


def listed(given: T | Iterable[T]) -> list[T]:
    """Return a list of the values, or of the one value: a text is not taken for its letters."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def allowing(denied: Denied) -> str:
    """Return the argument of `terminal.explore` that would let a denied call through."""
    if denied.folder:
        return f"sandbox={literal({'allow_write': [str(denied.folder)]})}"
    return f"sandbox={literal({'allow_network': True})}" * denied.needs_network


def explore(explorer: Explorer, output: Path) -> str:
    """Return what was covered, or fail with the findings."""
    try:
        explorer.search()
    except UserError as refusal:
        raise AssertionError(str(refusal)) from None
    trace = explorer.app.options.get("trace", output.with_suffix(".html"))
    explorer.conclude(None if trace is None else Path(trace))
    if not explorer.findings:
        if shortfall := explorer.shortfall():
            raise AssertionError(f"{shortfall}\n\n{explorer.report()}")
        return explorer.report()
    file = module.write(output, explorer.test_module(output))
    found = f"explore has found:\n\n{explorer.report()}\nFailing tests: {file}\n"
    raise AssertionError((found + explorer.variables.instruction()).rstrip())
