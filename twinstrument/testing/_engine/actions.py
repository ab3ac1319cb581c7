"""Send keys and text, and operate a control with them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from twinstrument.testing._engine.aiming import BY_KEYBOARD
from twinstrument.testing._engine.clicks import click, operable
from twinstrument.testing._engine.errors import Never, NotYet
from twinstrument.testing._engine.queries import Query, at_most_one, only
from twinstrument.testing._engine.secrets import HIDDEN
from twinstrument.testing._engine.task import Task
from twinstrument.testing._outline.lines import describe
from twinstrument.testing._protocol.deltas import Json
from twinstrument.testing._protocol.facts import has_state
from twinstrument.testing._protocol.texts import quoted
from twinstrument.testing._protocol.tree import Node, Tree
from twinstrument.testing._terminal.keys import ESCAPE, Chord, parse_keys

__tracebackhide__ = True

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
    keyboard, shown = task.session.emulator.keyboard, list[str]()
    for chord in chords:
        if not force:
            data = b""
            with suppress(ValueError):  # a busy app may yet ask for a mode that has this key
                data = keyboard.press(chord)
            task.wait_until_ready(data, in_chord=_may_end_chord(task))
        if not shown:  # refuse what cannot be sent before any key of the sequence has been
            for each in chords[1:]:
                keyboard.press(each)
        if chord.is_text and task.driver.redact_typed_text(chord.text, is_key=True) == HIDDEN:
            shown.append("•")
        elif other := keyboard.received_as(chord):
            shown.append(f"{chord.source} (arrives as {other.name})")
        else:
            shown.append(chord.source)
        task.session.send(keyboard.press(chord))
    return shown


def type_text(task: Task, text: str, *, force: bool = False) -> str:
    """Enter and Tab may move on to a masked field, so what follows one waits for its effect."""
    keyboard, shown = task.session.emulator.keyboard, []
    for piece in filter(None, _CONTROL_INPUT.split(text)):
        if not force:
            task.wait_until_ready(keyboard.type(piece), in_chord=_may_end_chord(task))
        shown.append(_redacted(task, piece, force) if piece[0] >= " " else quoted(piece))
        task.session.send(keyboard.type(piece))
    return " ".join(shown)


def paste(task: Task, text: str, *, force: bool = False) -> str:
    if not force:
        task.wait_until_ready()
    shown = _redacted(task, text, force)
    task.session.send(task.session.emulator.keyboard.paste(text))
    return shown


def _redacted(task: Task, text: str, force: bool) -> str:
    if force and not task.is_settled():  # it may reach any field, a masked one too
        task.driver.secrets.add(text)
        return HIDDEN
    return task.driver.redact_typed_text(text)


def focus(task: Task, query: Query, *, force: bool = False) -> Node:
    """With `force`, a busy app is taken at its last frame."""
    if force and task.driver.settling.has_tree and not task.is_settled():
        node = operable(query, task.session.last.tree)
        if has_state(node, "focused") is not True:
            raise Never(f"{describe(node)} is not focused, and the app is too busy for a click")
        return node
    node = _target(task, query, in_chord=_may_end_chord(task))
    if (is_focused := has_state(node, "focused")) is True:
        return node
    if node.role != "textbox":
        state = "is not focused" if is_focused is False else "is not known to be focused"
        raise Never(f"{describe(node)} {state}, and a click could set it off; {BY_KEYBOARD}")
    click(task, query)

    def focused(tree: Tree) -> Node:
        if not (now := only(query, tree)).state.get("focused"):
            raise NotYet(f"a click did not focus {describe(now)}; {BY_KEYBOARD}")
        return now

    return task.settled_tree(focused)


def follow(task: Task, steps: list[Json]) -> None:
    """Press the keys of a recipe."""
    chords = [chord for step in steps if "key" in step for chord in parse_keys(step["key"])]
    if data := b"".join(map(task.session.emulator.keyboard.press, chords)):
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
        elif node.state.get("focused") and not task.session.emulator.mouse.is_on:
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
