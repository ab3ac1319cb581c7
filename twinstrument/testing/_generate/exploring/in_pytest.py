"""`terminal.explore`: the explorer, as one test."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from twinstrument.errors import UserError
from twinstrument.testing._generate.exploring.explorer import Explorer
from twinstrument.testing._generate.writing import module
from twinstrument.testing._generate.writing.source import Code, call, literal
from twinstrument.testing._process import homes
from twinstrument.testing.app import App

__tracebackhide__ = True

T = TypeVar("T")


def listed(given: T | Iterable[T]) -> list[T]:
    """One text is not a sequence of letters."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def starter(launch: Callable[..., App], options: dict[str, Any]) -> Callable[..., App]:
    """Each launch gets a copy of `home`, as it must start from the same files."""

    def start(*, trace: Path | None, warm: bool) -> App:
        home = homes.new_home()
        if options.get("home") is not None:
            shutil.copytree(options["home"], home, dirs_exist_ok=True)
        is_warm = warm and options.get("warm") is not False
        return launch(**options | {"home": home, "trace": trace, "warm": is_warm})

    return start


def explore(explorer: Explorer, command: object, options: dict[str, Any], output: Path) -> str:
    """Return what was covered, or fail with the findings."""
    launch = _statements(command, options, output.parent)
    try:
        explorer.search()
    except UserError as refusal:
        raise AssertionError(str(refusal)) from None
    trace = options.get("trace", output.with_suffix(".html"))
    explorer.conclude(None if trace is None else Path(trace))
    if not explorer.findings:
        return explorer.report()
    file = module.write(output, module.module_text(explorer.tests(launch)))
    raise AssertionError(f"explore has found:\n\n{explorer.report()}\nFailing tests: {file}")


def _statements(command: object, options: dict[str, Any], folder: Path) -> list[str]:
    def from_test(path: str | Path) -> Code:
        return Code(f"HERE / {literal(os.path.relpath(Path(path).resolve(), folder.resolve()))}")

    written = {name: value for name, value in options.items() if name not in ("trace", "warm")}
    written["search"] = [from_test(each) for each in options["search"]]
    before = []
    if options.get("cwd") is not None:
        written["cwd"] = from_test(options["cwd"])
    if options.get("home") is not None:
        copy = call("shutil.copytree", from_test(options["home"]), Code('tmp_path / "home"'))
        before, written["home"] = [f"home = {copy}"], Code("home")
    return [*before, f"app = {call('terminal.launch', command, **written)}"]
