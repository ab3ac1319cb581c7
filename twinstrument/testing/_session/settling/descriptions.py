"""Say what is still at work, in words for a report."""

from __future__ import annotations

import ast
import linecache
import os
from collections.abc import Sequence
from contextlib import suppress

from twinstrument.testing._protocol.messages import Activity, ActivityState
from twinstrument.testing._session.settling.work import Work
from twinstrument.testing._tree.texts import printable, quoted

_MOST_LISTED, _MOST_REFERENCES = 8, 3
_KINDS = {"process": "program", "connection": "connection read by"}


def name_of(activity: Activity) -> str:
    """Return, for example, "the thread upload"."""
    if activity.is_main and activity.kind == "thread":
        return "the main thread"
    is_side_thread = activity.kind == "process" and activity.native_id not in (None, activity.pid)
    kind = "thread" if is_side_thread else _KINDS.get(activity.kind, activity.kind)
    return printable(f"the {kind} {activity.names[0]}") if activity.names else f"a {kind}"


def background_names(work: Sequence[Work]) -> list[str]:
    """Return what `background=` has to name for this to be no work."""
    return list(dict.fromkeys(each.activity.names[0] for each in work if can_excuse(each)))


def can_excuse(work: Work) -> bool:
    """Tell whether `background=` can name this.

    It cannot name a handler or a loop's turn. The launched program's name would excuse all it does.
    """
    activity = work.activity
    is_main_thread = activity.is_main and activity.kind == "thread"
    return bool(activity.names) and not (activity.is_turn or is_main_thread or activity.is_launched)


def is_worth_naming(work: Work) -> bool:
    """Tell whether this is more than a heartbeat's next tick, or a loop between two handlers."""
    activity = work.activity
    return not activity.is_turn or bool(activity.where and activity.state is ActivityState.RUNNING)


def listing(work: Sequence[Work]) -> str:
    """Return each piece of work with its place and its cause, and what the test can do about it."""
    lines = [entries(work)]
    if names := background_names(work):
        written = ", ".join(map(quoted, names))
        lines.append(f"If that is meant to go on, launch the app with background=[{written}].")
    return printable("\n".join([*lines, "To judge the current frame anyway, pass force=True."]))


def entries(work: Sequence[Work]) -> str:
    """Return each piece of work with its place and its cause."""
    lines = list(dict.fromkeys(map(_entry, work)))
    if len(lines) > _MOST_LISTED:
        lines[_MOST_LISTED:] = [f"… and {len(lines) - _MOST_LISTED} more"]
    return "\n".join(lines)


def _entry(work: Work) -> str:
    activity = work.activity
    where = f" at {_short(activity.where)}" if activity.where else ""
    if activity.origin:
        origin = f", from {_short(activity.origin)}"
    elif lines := _references(activity):
        origin = f"; the app names it at {', '.join(lines)}"
    else:
        origin = ""
    return (
        f"{name_of(activity)} {_doing(activity)}{where}\n  started by {work.started_by()}{origin}"
    )


def _doing(activity: Activity) -> str:
    if activity.state is ActivityState.HIDDEN:
        return "is alive, and the system does not tell what it does"
    if activity.kind == "timer" and activity.is_unmetered:
        return f"may be set in {printable(activity.names[1])}, which the system does not show"
    if activity.state is ActivityState.SLEEPING and activity.kind != "connection":
        is_due = activity.kind == "timer" and activity.due is not None
        return f"is due in {max(activity.due or 0, 0):.2g} s" if is_due else "is sleeping"
    if activity.state is ActivityState.RUNNING:
        return "is running"
    return "is waiting for a reply" if activity.kind == "connection" else "is waiting"


def _short(place: str) -> str:
    return os.path.basename(place)


def _references(activity: Activity) -> list[str]:
    """Return the lines of its file that name a function. Python records no task's or timer's."""
    if not activity.defined or activity.is_main:
        return []
    file, name = activity.defined.rpartition(":")[0], activity.names[0].rpartition(".")[2]
    if activity.names[0] == _short(activity.defined):  # a lambda stands where it is handed over
        return [activity.names[0]]
    with suppress(SyntaxError, ValueError):
        linecache.checkcache(file)
        lines = {
            node.lineno
            for node in ast.walk(ast.parse("".join(linecache.getlines(file))))
            if isinstance(node, ast.Name | ast.Attribute)
            and name == (node.id if isinstance(node, ast.Name) else node.attr)
        }
        return [f"{_short(file)}:{line}" for line in sorted(lines)[:_MOST_REFERENCES]]
    return []
