"""Compare with a file of a tree or a screen, and write it when the test runner says so."""

from __future__ import annotations

import fcntl
import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from twinstrument.testing._process.environment import StrPath
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._session import exits
from twinstrument.testing._session.settling.claims import Claim
from twinstrument.testing._steps.driver import Runner
from twinstrument.testing._steps.step import Step
from twinstrument.testing._tree.tree import Tree

__tracebackhide__ = True

UPDATE_FLAG = "--terminal-update-snapshots"

Comparison = Callable[[str, str], Callable[[Tree], None]]
"""Makes a check from a file's text and its path."""


def match_file(
    step: Step,
    runner: Runner,
    name: StrPath,
    comparison: Comparison,
    contents: Callable[[Tree], str] | None,
) -> None:
    """Compare the app with a file, or update the file. Without `contents` none is written."""
    path = runner.snapshot_folder / name
    if path.is_dir():
        raise ValueError(f"{path} is a folder; name a file")
    if runner.updates_snapshots and runner.run_folder and contents is not None:
        _update(step, path, runner.run_folder, comparison, contents)
    elif path.exists():
        try:
            step.until_tree(comparison(_read(path), str(path)))
        except NotYet as difference:
            advice = f"\nTo accept it, pass {UPDATE_FLAG}" if contents else ""
            raise type(difference)(f"{difference}{advice}") from None
    elif contents is None:
        raise Never(f"{path} does not exist, and {UPDATE_FLAG} writes only for an exact match")
    else:
        raise Never(f"{path} does not exist; pytest writes it with {UPDATE_FLAG}")


def _update(
    step: Step, path: Path, claims: Path, comparison: Comparison, contents: Callable[[Tree], str]
) -> None:
    """The first assertion of a run that matches or writes a file claims it. Others must match."""
    with _claim(claims, path) as claim:
        text, claimant = _read(path), claim.read()
    difference = _difference(step, comparison(text, str(path))) if text else "it is empty"
    if claimant:
        if difference:
            raise Never(
                f"{claimant} needs {path} as it is, so it was not updated; if the two are meant "
                f"to differ, give each a file of its own. Here {difference}"
            )
        return
    step.restart_timer()
    new_text = _contents_at_rest(step, path, contents) if difference else None
    with _claim(claims, path) as claim:
        if not claim.read():
            if new_text is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(new_text, encoding="utf-8")
            claim.write(os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0] or "a test")
            return
        if _read(path) == (new_text or text):
            return
    _update(step, path, claims, comparison, contents)  # another process has claimed it meanwhile


def _difference(step: Step, check: Callable[[Tree], None]) -> str | None:
    try:
        step.until_tree(check)
    except NotYet as difference:
        return str(difference)
    except Never as difference:
        if step.session.exit_status is None or step.crashes.all():
            raise
        return str(difference)  # an exit only cuts the wait short
    return None


def _contents_at_rest(step: Step, path: Path, contents: Callable[[Tree], str]) -> str:
    def read(tree: Tree) -> str:
        state, status = step.state, step.session.exit_status
        # A program that only prints and ends has done all that it is for.
        only_printed = status == 0 and not (step.session.has_had_input or state.has_shown_a_tree)
        if status is not None and not (only_printed or state.is_exit_expected):
            raise Never(f"{exits.ending(status)}; if it should, say so with expect(app).to_exit()")
        return contents(tree)

    step.claim = Claim.READ  # no earlier assertion makes a frame count
    try:
        return step.read_tree(read)
    except (NotYet, Never) as reason:
        raise type(reason)(f"{path} was not written: {reason}") from None


@contextmanager
def _claim(claims: Path, path: Path) -> Iterator[TextIO]:
    """Lock and open the record of who has claimed a file. xdist's workers share it."""
    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()
    with open(claims / f"snapshot-{name}", "a+", encoding="utf-8") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        record.seek(0)
        yield record


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8; save it as that") from None
