"""What a failure shows: the screen, the tree, and what may have been meant."""

from __future__ import annotations

import re
import signal
import textwrap
from collections.abc import Sequence
from itertools import groupby

from twinstrument.testing._cells.grid import text_of
from twinstrument.testing._protocol.logs import LogRecord
from twinstrument.testing._query.queries import Query
from twinstrument.testing._secrets.secrets import Secrets
from twinstrument.testing._session.crashes import Crash, printed_traceback
from twinstrument.testing._session.session import Session
from twinstrument.testing._tree.outline import candidates, listing
from twinstrument.testing._tree.texts import printable

_MOST_TRACEBACKS = 3
_MOST_RECORDS, _MOST_RECORD_LINES = 20, 30
_MOST_TREE_LINES = 120
_MOST_EMPTY_ROWS, _EMPTY_ROW = 2, re.compile(r"[ |~│┃║]*")


def framed(session: Session, secrets: Secrets, *, folds: bool = True) -> str:
    """Return the screen between two rules. `folds` gives a run of empty rows one line."""
    screen = session.screen(cells=bool(secrets))
    text, rule, lines = screen.text, "─" * screen.columns, list[str]()
    if secrets:
        text = "\n".join(map(text_of, secrets.hidden_on(screen.cells))).rstrip()
    for row, run in groupby(each.rstrip() for each in text.split("\n")):
        count = len(list(run))
        if folds and count > _MOST_EMPTY_ROWS and _EMPTY_ROW.fullmatch(row):
            lines.append(f"⋮ {count} empty rows")
        else:
            lines += [row] * count
    return printable("\n".join([rule, *lines, rule]))


def ending(status: int) -> str:
    if status < 0:
        return f"the app was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"the app exited with status {status}"


def crashed(session: Session, crash: Crash, secrets: Secrets) -> str:
    status = session.exit_status
    what = ending(status) if crash.is_fatal and status is not None else "the app has crashed"
    expected = "If the test expects that, say so with expect(app).to_crash()"
    last_line = secrets.hidden_in(crash.traceback).rpartition("\n")[2]
    return f"{what}: {last_line}. {expected}" if last_line else f"{what}. {expected}"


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
    waited: str,
    secrets: Secrets,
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
        "While waiting": waited,
        "Bad annotations": "\n".join(statuses(session, "annotation")),
        "Not instrumented": "\n".join(statuses(session, "uninstrumented")),
        "The clock": "\n".join(statuses(session, "clock")),
        "Items left out": "\n".join(statuses(session, "items")),
        **printed,
        "Logs": last_logs(session),
        "Screen": framed(session, secrets),
        "Tree": "\n".join(nodes) or "(no nodes)",
    }
    shown = [f"{title}:\n{textwrap.indent(text, '  ')}" for title, text in sections.items() if text]
    return secrets.hidden_in_report("\n\n".join([headline, *shown]))
