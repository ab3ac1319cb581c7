"""The problems that explore can meet, and when two of them are the same."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from twinstrument.testing._process.sandbox.denials import Denied
from twinstrument.testing._session import exits

_FRAME = re.compile(r'^[ |]*File "(.*)", line (\d+), in (.*)$', re.M)
_EXCEPTION = re.compile(r"^(?: *\| )?([A-Za-z_][\w.<>]*)(?::.*)?$", re.M)
_LIBRARY = re.compile(r"/(urwid|prompt_toolkit|twinstrument)/|/lib/python[\d.]+t?/(?!\w+-packages)")
_REFUSED = re.compile(  # the system's words, and SQLite's
    r"(?i)permission denied|not permitted|cross-device|readonly database|unable to open database"
)
_FILE_NAME = re.compile(r"\[Errno \d+\] [^:]*: b?'(?:[^']*/)?([^'/]+)'")


class Problem(NamedTuple):
    kind: Literal["crash", "hang", "session failure", "denial"]
    identity: tuple[str, ...]  # equal for one fault, whatever value set it off
    summary: str
    name: str  # for its test
    doubt: str = ""  # what a sandbox did that may be its cause
    functions: frozenset[str] = frozenset()  # those in its traceback


def crash(traceback: str, exit_status: int | None) -> Problem:
    """One fault is one type of exception, from one line, through one line of the app's own."""
    frames = list(_FRAME.finditer(traceback))
    if not frames or (line := _EXCEPTION.search(traceback, frames[-1].end())) is None:
        summary = traceback.rpartition("\n")[2] or exits.ending(exit_status or 0)
        return Problem("crash", (summary,), summary, "crash")
    own = next((each for each in reversed(frames) if not _LIBRARY.search(each[1])), frames[-1])
    places = [f"{each[1].rpartition('/')[2]}:{each[2]}" for each in (frames[-1], own)]
    identity = (line[1],) if line[1] == "RecursionError" else (line[1], *places)
    summary = f"{line[0].lstrip(' |')[:200]} ({', from '.join(dict.fromkeys(places))})"
    name, functions = f"{line[1].rpartition('.')[2]} in {own[3]}", frozenset(f[3] for f in frames)
    return Problem("crash", identity, summary, name, functions=functions)


def in_sandbox(
    problem: Problem, traceback: str, denials: Sequence[Denied], since: float
) -> Problem:
    """Return a problem as a denial if its traceback tells of one. `since` is when its move began.

    An app may get over a denial and then meet a fault of its own, so a denial alone is no cause.
    """
    raised = [each[0] for each in _EXCEPTION.finditer(traceback)]
    causes = [each for each in denials if any(_tells_of(each, line, since) for line in raised)]
    if causes:
        summary = f"it did not let the app {causes[-1]}. Then: {problem.summary}"
        return Problem("denial", ("denial", *problem.identity), summary, problem.name)
    if any(line.startswith("InterruptedError") for line in raised):
        return problem._replace(doubt="A sandbox may cause this, if a signal comes during the call")
    doubts = [f"It may be because the sandbox did not let the app {each}" for each in denials[-1:]]
    return problem._replace(doubt="".join(doubts))


def _tells_of(denied: Denied, exception: str, since: float) -> bool:
    is_recent = denied.time >= since
    if _REFUSED.search(exception):
        file = _FILE_NAME.search(exception)
        return file[1] in str(denied) if file else is_recent
    if exception.startswith("socket.gaierror"):  # no name server could be asked
        return is_recent and denied.needs_network
    return is_recent and exception.startswith("subprocess.CalledProcessError")


def hang(cause: str, reason: str) -> Problem:
    """Nothing says where an app is stuck, so hangs differ by what was done last."""
    return Problem("hang", ("hang", cause), f"after {cause}, {reason}", f"hang after {cause}")


def session_failure(reason: str) -> Problem:
    identity = ("session failure", re.sub(r"\d+", "#", reason))
    return Problem("session failure", identity, f"a fault of twinstrument's: {reason}", "session")
