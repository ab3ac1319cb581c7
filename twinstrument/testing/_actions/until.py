"""`until=`: end an output when a text has been printed, or a locator has become visible."""

from __future__ import annotations

import re

from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._query import checks
from twinstrument.testing._query.cells import ScreenTree
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._query.queries import Query
from twinstrument.testing._session.app_state import AppState
from twinstrument.testing._session.outputs import Command, Until
from twinstrument.testing._tree.snapshot import NO_NODES
from twinstrument.testing._tree.texts import TextMatch, quoted
from twinstrument.testing._tree.tree import Tree

_REST_PER_SEARCH = 4  # searching a flood anew after each read would take quadratic time


def of_text(state: AppState, wanted: TextMatch) -> Until:
    """The output ends with the line that has the text. A prompt that has it is left out."""
    session, transcript = state.session, state.session.emulator.transcript
    pattern = wanted if isinstance(wanted, re.Pattern) else re.compile(re.escape(wanted))
    searched_length, resting_until = -1, 0.0

    def end(command: Command) -> None:
        nonlocal searched_length, resting_until
        capture, started = command.capture, monotonic()
        is_resting = started < resting_until and session.exit_status is None
        if session.output_length == searched_length or is_resting:
            return
        searched_length, text = session.output_length, capture.text_to_cursor()
        if match := pattern.search(text):
            line_end = text.find("\n", max(match.end() - 1, 0))
            if line_end >= 0 and match.start() < len(capture.text()):
                capture.end(at_prompt=True, text=text[:line_end])
            elif capture.unfinished_text() is None:
                capture.end(at_prompt=True)
            else:
                capture.end(at_prompt=False, text=text)
        elif (transcript.is_covered or capture.is_in_first_editor) and any(
            pattern.search(each.text) for each in capture.sightings() or ()
        ):
            capture.end(at_prompt=True)
        resting_until = monotonic() + (monotonic() - started) * _REST_PER_SEARCH

    return Until(quoted(wanted), end)


def of_locator(state: AppState, query: Query) -> Until:
    """The output ends when the node is visible: anew, or still once the app is at rest."""
    session = state.session
    has_been_hidden = not _is_visible(state, query)

    def end(command: Command) -> None:
        nonlocal has_been_hidden
        if session.output_length == command.last_key.output_length:
            return
        if not _is_visible(state, query):
            has_been_hidden = True
        elif has_been_hidden or (
            # Judging takes in more output, so the node is looked for again.
            state.settling.judge(state.rest()._replace(in_chord=True)).holds
            and _is_visible(state, query)
        ):
            command.capture.end(at_prompt=True)

    return Until(str(query), end)


def _is_visible(state: AppState, query: Query) -> bool:
    session = state.session
    tree = session.last.tree if session.has_tree else Tree(NO_NODES)
    if query.reads_cells:
        tree = ScreenTree(tree, session.screen(cells=True), None)
    try:
        return checks.visible(query, tree).answer is True
    except NotYet:
        return False
    except Never:  # several nodes match
        return True
