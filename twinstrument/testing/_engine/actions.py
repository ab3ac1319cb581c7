"""Send keys and text, and operate a control with them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from twinstrument.testing._engine.clicks import BY_KEYBOARD, click, operable
from twinstrument.testing._engine.errors import Never, NotYet
from twinstrument.testing._engine.queries import Query, at_most_one, only
from twinstrument.testing._engine.secrets import HIDDEN
from twinstrument.testing._engine.task import Task
from twinstrument.testing._outline.lines import describe
from twinstrument.testing._protocol.deltas import Json
from twinstrument.testing._protocol.texts import quoted
from twinstrument.testing._protocol.tree import Node, Tree
from twinstrument.testing._terminal import mouse
from twinstrument.testing._terminal.keys import ESCAPE, Chord, encode_keys, encode_text, parse_keys

__tracebackhide__ = True

_APPLICATION_CURSOR, _BRACKETED_PASTE = 1, 2004
_PASTE_START, _PASTE_END = b"\x1b[200~", b"\x1b[201~"
_CONTROL_INPUT = re.compile(r"(\r\n|\x1b\[[0-?]*[@-~]|\x1bO[A-Z]|[\x00-\x1f])")
_MOST_TOGGLES = 2  # a checkbox with three states may pass through `mixed`


def _target(task: Task, query: Query, *, in_chord: bool = False) -> Node:
    task.restart_timer()
    return task.settled_tree(partial(operable, query), in_chord=in_chord)


def _may_end_chord(task: Task) -> bool:
    """A terminal sends Alt as Escape, so a key after a lone Escape would turn into another."""
    return task.session.last_input.data != ESCAPE


def press(task: Task, chords: Sequence[Chord], *, force: bool = False) -> list[str]:
    """Send each key once the last has been dealt with. Return how a report may show them."""
    shown = []
    for chord in chords:
        if not force:
            task.wait_until_ready(chord.encode(), in_chord=_may_end_chord(task))
        data = chord.encode(task.session.emulator.mode(_APPLICATION_CURSOR))
        text = task.driver.redact_typed_text(data.decode(), is_key=True) if chord.is_text else ""
        shown.append("•" if text == HIDDEN else chord.source)
        task.session.send(data)
    return shown


def type_text(task: Task, text: str, *, force: bool = False) -> str:
    """Enter and Tab may move on to a masked field, so what follows one waits for its effect."""
    shown = []
    for piece in filter(None, _CONTROL_INPUT.split(text)):
        data = encode_text(piece)
        if not force:
            task.wait_until_ready(data, in_chord=_may_end_chord(task))
        shown.append(_redacted(task, piece, force) if piece[0] >= " " else quoted(piece))
        task.session.send(data)
    return " ".join(shown)


def paste(task: Task, text: str, *, force: bool = False) -> str:
    if not force:
        task.wait_until_ready()
    shown = _redacted(task, text, force)
    task.session.send(pasted(task, text))
    return shown


def _redacted(task: Task, text: str, force: bool) -> str:
    if force and not task.is_settled():  # it may reach any field, a masked one too
        task.driver.secrets.add("typed ahead", text)
        return HIDDEN
    return task.driver.redact_typed_text(text)


def pasted(task: Task, text: str) -> bytes:
    if not task.session.emulator.mode(_BRACKETED_PASTE):
        return encode_text(text)
    # As in a terminal, pasted text cannot close its own bracket.
    return _PASTE_START + encode_text(text.replace("\x1b", "")) + _PASTE_END


def focus(task: Task, query: Query, *, force: bool = False) -> Node:
    """With `force`, a busy app is taken at its last frame."""
    if force and task.driver.settling.has_tree and not task.is_settled():
        node = operable(query, task.session.last.tree)
        if not node.state.get("focused"):
            raise Never(f"{describe(node)} is not focused, and the app is too busy for a click")
        return node
    node = _target(task, query, in_chord=_may_end_chord(task))
    if node.state.get("focused"):
        return node
    if node.role != "textbox":
        raise Never(f"{describe(node)} is not focused, and a click could set it off; {BY_KEYBOARD}")
    click(task, query)

    def focused(tree: Tree) -> Node:
        if not (now := only(query, tree)).state.get("focused"):
            raise NotYet(f"a click did not focus {describe(now)}; {BY_KEYBOARD}")
        return now

    return task.settled_tree(focused)


def follow(task: Task, steps: list[Json]) -> None:
    """Press the keys of a recipe."""
    cursor = task.session.emulator.mode(_APPLICATION_CURSOR)
    if data := b"".join(encode_keys(step["key"], cursor) for step in steps if "key" in step):
        task.send(data)


def set_checked(task: Task, query: Query, wanted: bool) -> None:
    for _ in range(_MOST_TOGGLES):
        node = _target(task, query)
        before = node.state.get("checked")
        if before is None:
            raise Never(f"it is not known whether {describe(node)} is checked")
        if before == wanted:
            return
        if node.role == "radio" and not wanted:
            raise Never("a radio button cannot be unchecked; check another one")
        if (recipe := node.recipe("toggle")) is not None:
            follow(task, recipe)
        elif node.state.get("focused") and not mouse.is_on(task.session.emulator.mode):
            press(task, parse_keys("Space"))
        else:
            click(task, query)
        if task.settled_tree(partial(_toggled, query, node)) == wanted:
            return
    raise Never(f"{describe(node)} does not stay {'checked' if wanted else 'unchecked'}")


def _toggled(query: Query, node: Node, tree: Tree) -> object:
    """Return the new state."""
    now = tree.by_id.get(node.id) or at_most_one(query, tree)[0]
    if now is None or not now.displayed:
        raise NotYet(
            f"{describe(node)} went away, so its state is not known; if that is what it should do, "
            'use click() or press("Space")'
        )
    if now.state.get("checked") == node.state["checked"]:
        raise NotYet(f"the input did not change {describe(now)}")
    return now.state.get("checked", "unknown")
