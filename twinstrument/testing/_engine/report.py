"""What a failure shows: the screen, the tree, and what may have been meant."""

from __future__ import annotations

import signal
import textwrap
from collections.abc import Sequence

from twinstrument.testing._engine.crashes import Crash, printed_traceback
from twinstrument.testing._engine.queries import Query
from twinstrument.testing._engine.session import Session
from twinstrument.testing._outline.lines import candidates, listing
from twinstrument.testing._protocol.logs import LogRecord
from twinstrument.testing._protocol.texts import printable
from twinstrument.testing._terminal.emulator import Screen

_MOST_TRACEBACKS = 3
_MOST_RECORDS, _MOST_RECORD_LINES = 20, 30
_MOST_TREE_LINES = 120


def framed(screen: Screen) -> str:
    rule = "─" * screen.columns
    return "\n".join([rule, printable(screen.text), rule])


def ending(status: int) -> str:
    if status < 0:
        return f"the app was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"the app exited with status {status}"


def crashed(session: Session, crash: Crash) -> str:
    status = session.exit_status
    what = ending(status) if crash.is_fatal and status is not None else "the app has crashed"
    expected = "If the test expects that, say so with expect(app).to_crash()"
    return (
        f"{what}. {expected}" if not crash.traceback else f"{what}: {_last_line(crash)}. {expected}"
    )


def _last_line(crash: Crash) -> str:
    return crash.traceback.rpartition("\n")[2]


def last_logs(session: Session) -> str:
    return "\n".join(map(_shortened, session.channels.logs.records(last=_MOST_RECORDS)))


def _shortened(record: LogRecord) -> str:
    """By whole lines, so that a secret is not cut in two before it is hidden."""
    lines = str(record).splitlines()
    if len(lines) > _MOST_RECORD_LINES:
        lines[1 : 2 - _MOST_RECORD_LINES] = ["  …"]
    return "\n".join(lines)


def statuses(session: Session, topic: str) -> list[str]:
    """Return what the probe has said on a topic."""
    return [printable(text) for text in session.control.statuses(topic)]


def report(
    session: Session,
    headline: str,
    query: Query | None,
    crashes: Sequence[Crash],
    printed: dict[str, str],
) -> str:
    tree = session.last.tree if session.frames else None
    nodes = listing(tree).splitlines() if tree else []
    if len(nodes) > _MOST_TREE_LINES:
        nodes[_MOST_TREE_LINES:] = [f"… and {len(nodes) - _MOST_TREE_LINES} more"]
    tracebacks = list(dict.fromkeys(crash.traceback for crash in crashes))
    sections = {
        "Near misses": candidates(query.near_misses(tree)) if query and tree else None,
        "The app's traceback": "\n\n".join(tracebacks[-_MOST_TRACEBACKS:])
        or ("" if printed and session.exit_status is None else printed_traceback(session)),
        "Bad annotations": "\n".join(statuses(session, "annotation")),
        "Not instrumented": "\n".join(statuses(session, "uninstrumented")),
        "The clock": "\n".join(statuses(session, "clock")),
        "Items left out": "\n".join(statuses(session, "items")),
        **printed,
        "Logs": last_logs(session),
        "Screen": framed(session.screen()),
        "Tree": "\n".join(nodes) or "(no nodes)",
    }
    shown = [f"{title}:\n{textwrap.indent(text, '  ')}" for title, text in sections.items() if text]
    return "\n\n".join([headline, *shown])
