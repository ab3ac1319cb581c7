"""What a failure shows: the screen, the tree, and what may have been meant."""

from __future__ import annotations

import signal
import textwrap
from collections.abc import Sequence

from twinstrument.diagnostics import UNINSTRUMENTED
from twinstrument.testing._engine.queries import Query
from twinstrument.testing._engine.session import Session
from twinstrument.testing._outline.lines import describe, listing, place_of
from twinstrument.testing._protocol.texts import printable
from twinstrument.testing._protocol.tree import Node
from twinstrument.testing._terminal.emulator import Screen

_TRACEBACK = "Traceback (most recent call last):"
_ANNOTATION = "annotation: "
_MOST_TREE_LINES, _MOST_LISTED = 120, 10


def framed(screen: Screen) -> str:
    rule = "─" * screen.columns
    return "\n".join([rule, printable(screen.text), rule])


def traceback_of(session: Session) -> str | None:
    """Return the last traceback that the app printed, even if it has scrolled away."""
    _, heading, rest = session.emulator.contents().rpartition(_TRACEBACK)
    return printable(heading + rest).rstrip() if heading else None


def has_crashed(session: Session) -> bool:
    status = session.exit_status
    return status is not None and (status < 0 or (status > 0 and bool(traceback_of(session))))


def ending(status: int) -> str:
    if status < 0:
        return f"the app was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"the app exited with status {status}"


def logged(session: Session, opening: str) -> list[str]:
    lines = (line.partition(opening)[2] for line in session.debug_log().splitlines())
    return [printable(line) for line in dict.fromkeys(lines) if line]


def annotation_problems(session: Session) -> list[str]:
    return logged(session, _ANNOTATION)


def candidates(nodes: Sequence[Node]) -> str:
    lines = [f"{describe(node)}  {place_of(node)}" for node in nodes[:_MOST_LISTED]]
    return "\n".join(lines + ["…"] * (len(nodes) > _MOST_LISTED))


def report(session: Session, headline: str, query: Query | None) -> str:
    tree = session.last.tree if session.frames else None
    nodes = listing(tree).splitlines() if tree else []
    if len(nodes) > _MOST_TREE_LINES:
        nodes[_MOST_TREE_LINES:] = [f"… and {len(nodes) - _MOST_TREE_LINES} more"]
    sections = {
        "Near misses": candidates(query.near_misses(tree)) if query and tree else None,
        "The app's traceback": traceback_of(session),
        "Bad annotations": "\n".join(annotation_problems(session)),
        "Not instrumented": "\n".join(logged(session, UNINSTRUMENTED)),
        "Items left out": "\n".join(logged(session, "publishes no items: ")),
        "Screen": framed(session.screen()),
        "Tree": "\n".join(nodes) or "(no nodes)",
    }
    shown = [f"{title}:\n{textwrap.indent(text, '  ')}" for title, text in sections.items() if text]
    return "\n\n".join([headline, *shown])
