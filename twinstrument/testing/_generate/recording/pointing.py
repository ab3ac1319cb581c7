"""The assertions that the user asks for through the prefix key."""

from __future__ import annotations

import re

from twinstrument.testing._cells import screen_file
from twinstrument.testing._cells.grid import text_of
from twinstrument.testing._generate.recording.inputs import Assertion, Input, State
from twinstrument.testing._generate.recording.mouse_rules import node_at
from twinstrument.testing._generate.recording.recorder import Recorder
from twinstrument.testing._live.relay import Relay
from twinstrument.testing._query.source import call, literal
from twinstrument.testing._session.session import Session
from twinstrument.testing._terminal.events import MouseReport
from twinstrument.testing._terminal.screen import Row
from twinstrument.testing._tree.outline import lines_of, outline

COMMANDS = {"t": "assert text", "o": "tree", "s": "screen"}
_CLICKS = 1000  # the terminal mode that reports them
_PHRASE = re.compile(r"[^\s\u2500-\u259f]+(?: [^\s\u2500-\u259f]+)*")  # between gaps and borders


def point_out(key: str, relay: Relay, recorder: Recorder, session: Session) -> None:
    """Add an assertion that holds now, or say why there is none."""
    chosen = _ask_for_text(relay) if key == "t" else None
    with session.lock:
        state, screen = recorder.state(), session.screen(cells=True)
    result: Assertion | str = "there is no text there"
    if key == "s":
        result = Assertion(screen_file=screen_file.of_cells(screen.cells, styles=False).text())
    elif key == "o":
        text = outline(lines_of(state.tree.roots))
        result = Assertion(call("expect(app).to_match_tree", text)) if text else "there is no tree"
    elif isinstance(chosen, MouseReport):
        row, column = chosen.cell[0] + relay.mirror.top, chosen.cell[1]
        if row < screen.rows:
            result = _of_node(state, row, column) or _of_cells(screen.cells[row], column) or result
    elif not (chosen and chosen.strip()):
        result = "no text was given"
    elif chosen in screen.text or chosen in screen.unwrapped:
        result = Assertion(call("expect(app).to_contain_text", chosen))
    else:
        result = "that text is not on the screen"
    if isinstance(result, str):
        relay.say(f"Nothing added: {result}")
    else:
        recorder.add(result, state)
        relay.say(f"Added {result.statement or 'expect(app).to_match_screen(...)'}")


def _ask_for_text(relay: Relay) -> MouseReport | str | None:
    relay.mirror.extra_modes, text = [_CLICKS], ""
    try:
        while True:
            event = relay.ask(f"Click the text, or type it and press Enter: {text}")
            if isinstance(event, MouseReport):
                return event
            typed = Input(event, State())
            if typed.key in ("Enter", "Escape", "Control+c"):
                return text if typed.is_enter else None
            text = text[:-1] if typed.key in ("Backspace", "Control+h") else text + typed.text
    finally:
        relay.mirror.extra_modes = []


def _of_node(state: State, row: int, column: int) -> Assertion | None:
    node = node_at(state.tree, (row, column))
    if node is None or (locator := state.locator(node)) is None:
        return None
    subject = f"expect(app.{locator})"
    if node.value is not None:
        return Assertion(call(f"{subject}.to_have_value", node.value))
    if isinstance(checked := node.state.get("checked"), bool):
        return Assertion(f"{subject}.{'' if checked else 'not_'}to_be_checked()")
    if not node.children and literal(node.name.strip()) in subject:
        return Assertion(f"{subject}.to_be_visible()")
    return None


def _of_cells(cells: Row, column: int) -> Assertion | None:
    offset = len(text_of(cells[: column + 1])) - 1
    for phrase in _PHRASE.finditer(text_of(cells)):
        if phrase.start() <= offset < phrase.end():
            return Assertion(call("expect(app).to_contain_text", phrase[0]))
    return None
