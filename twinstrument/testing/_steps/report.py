"""What a failure shows: the screen, the tree, and what may have been meant."""

from __future__ import annotations

import re
from itertools import groupby

from twinstrument.testing._cells.grid import text_of
from twinstrument.testing._protocol.logs import LogRecord
from twinstrument.testing._query.errors import NotYet
from twinstrument.testing._secrets.secrets import Secrets
from twinstrument.testing._session.crashes import printed_traceback
from twinstrument.testing._session.session import Session
from twinstrument.testing._session.settling import descriptions
from twinstrument.testing._steps.failure import Failure, Section
from twinstrument.testing._steps.step import Step
from twinstrument.testing._tree.outline import candidates, listing
from twinstrument.testing._tree.texts import printable

LOGS = "Logs"
_GUESS = (
    "A quiet period stood in for proof that the app had finished, as it could not be seen "
    "what it waits for."
)
_TOPICS = {
    "annotation": "Bad annotations",
    "uninstrumented": "Not instrumented",
    "clock": "The clock",
    "items": "Items left out",
}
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


def of_step(step: Step, label: str, complaint: Exception) -> Failure:
    """Gather what a report says of a step that has given up."""
    session, query, printed = step.session, step.query, step.printed()
    when = f"timed out after {step.timeout:g} ms" if isinstance(complaint, NotYet) else "failed"
    headline = f"{label} {when}: {complaint}"
    headline += f"\n{_GUESS}" * step.relied_on_a_guess
    headline += "\nThe clock is paused." * step.state.is_clock_paused
    tree = session.frame.tree if session.frame else None
    nodes = listing(tree).splitlines() if tree else []
    if len(nodes) > _MOST_TREE_LINES:
        nodes[_MOST_TREE_LINES:] = [f"… and {len(nodes) - _MOST_TREE_LINES} more"]
    tracebacks = list(dict.fromkeys(crash.traceback for crash in step.crashes.of_this_test()))
    traceback = "\n\n".join(tracebacks[-_MOST_TRACEBACKS:])
    is_reported = any(crash.traceback for crash in step.crashes.all())
    if not (is_reported or (printed and session.exit_status is None)):
        traceback = printed_traceback(session)
    near_misses = candidates(query.near_misses(tree)) if query and tree else ""
    sections = [
        Section("Near misses", near_misses, is_ours=True),
        Section("The app's traceback", traceback, is_state=True),
        Section("The sandbox did not let the app", _denials(session)),
        Section("Still at work", _unfinished(step, complaint), is_ours=True),
        Section("While waiting", step.wait_log.text(session.frame_count), is_ours=True),
        *(Section(title, "\n".join(statuses(session, topic))) for topic, title in _TOPICS.items()),
        *(Section(title, text) for title, text in printed.items()),
        Section(LOGS, last_logs(session), is_state=True),
        Section("Screen", framed(session, step.secrets), is_state=True),
        Section("Tree", "\n".join(nodes) or "(no nodes)", is_ours=True, is_state=True),
    ]
    return Failure(headline, sections)


def _denials(session: Session) -> str:
    actions = dict.fromkeys(map(str, list(session.denials)))
    return printable("\n".join(list(actions)[-_MOST_RECORDS:]))


def _unfinished(step: Step, complaint: Exception) -> str:
    """Name the work that kept a step from counting, or that may yet have made it hold."""
    is_running = step.session.exit_status is None and not step.settling.facts.is_stopped
    work = step.unfinished_work() if is_running and isinstance(complaint, NotYet) else []
    return descriptions.listing(work) if work else ""
