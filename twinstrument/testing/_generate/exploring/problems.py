"""What can be found, and when two are the same."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from twinstrument.testing._session import exits

_FRAME = re.compile(r'^[ |]*File "(.*)", line (\d+), in (.*)$', re.M)
_EXCEPTION = re.compile(r"^(?: *\| )?([A-Za-z_][\w.<>]*)(?::.*)?$", re.M)
_LIBRARY = re.compile(r"/(urwid|prompt_toolkit|twinstrument)/|/lib/python[\d.]+t?/(?!\w+-packages)")


class Problem(NamedTuple):
    kind: Literal["crash", "hang", "session failure"]
    identity: tuple[str, ...]  # equal for one fault, whatever value set it off
    summary: str
    name: str  # for its test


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
    return Problem("crash", identity, summary, f"{line[1].rpartition('.')[2]} in {own[3]}")


def hang(cause: str, reason: str) -> Problem:
    """Nothing says where an app is stuck, so hangs differ by what was done last."""
    return Problem("hang", ("hang", cause), f"after {cause}, {reason}", f"hang after {cause}")


def session_failure(reason: str) -> Problem:
    identity = ("session failure", re.sub(r"\d+", "#", reason))
    return Problem("session failure", identity, f"a fault of twinstrument's: {reason}", "session")
