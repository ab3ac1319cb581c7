"""Send keys and text, and operate a control with them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from twinstrument.testing._actions.clicks import click, operable
from twinstrument.testing._actions.key_delivery import KeyCheck, TextChange, is_being_completed
from twinstrument.testing._query.aiming import BY_KEYBOARD
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._query.queries import Query, at_most_one, only
from twinstrument.testing._secrets.secrets import HIDDEN
from twinstrument.testing._session.transport import EDITING_KEYS
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.keys import ESCAPE, Chord, parse_keys
from twinstrument.testing._tree.facts import has_state
from twinstrument.testing._tree.outline import describe
from twinstrument.testing._tree.snapshot import Json
from twinstrument.testing._tree.texts import quoted
from twinstrument.testing._tree.tree import Node, Tree

__tracebackhide__ = True

_CONTROL_INPUT = re.compile(r"(\r\n|\x1b\[[0-?]*[@-~]|\x1bO[A-Z]|[\x00-\x1f])")
_TYPED_KEYS = {" ": "Space", "\n": "Enter", "\r": "Enter", "\r\n": "Enter"}
_MOST_TOGGLES = 2  # a checkbox with three states may pass through `mixed`


def _target(step: Step, query: Query, *, in_chord: bool = False) -> Node:
    step.restart_timer()
    return step.ready_tree(partial(operable, query), in_chord=in_chord)


def _may_end_chord(step: Step) -> bool:
    """Tell whether the next key may join held keys. After a lone Escape it would turn into Alt."""
    return step.session.last_input.data != ESCAPE


def text_of(chords: Sequence[Chord]) -> str:
    """Return the characters that these keys type."""
    return "".join(chord.text for chord in chords if chord.is_text)


def press(
    step: Step, chords: Sequence[Chord], *, force: bool = False, to: Node | None = None
) -> list[str]:
    """Send each key once the last has been dealt with. Return how a report may show them.

    With `to`, it fails if the keys reach a field other than that node.
    """
    keyboard, shown, check = step.keyboard, list[str](), KeyCheck(step, None if force else to)
    for chord in chords:
        if not force:
            data = b""
            with suppress(ValueError):  # a busy app may yet ask for a mode that has this key
                data = keyboard.press(chord)
            step.wait_until_ready(data, in_chord=_may_end_chord(step))
        if not shown:  # refuse what cannot be sent before any key of the sequence has been
            for each in chords[1:]:
                keyboard.press(each)
        if chord.is_text and step.redact(chord.text, is_key=True) == HIDDEN:
            shown.append("•")
        elif other := keyboard.received_as(chord):
            shown.append(f"{chord.source} (arrives as {other.name})")
        else:
            shown.append(chord.source)
        change = TextChange.of(chord)
        with check.around(change, chord.name if change is None or chord.name == "Space" else ""):
            step.state.typed_secrets.next_is_pressed = chord.is_text
            step.session.send(keyboard.press(chord))
    return shown


def type_keys(step: Step, text: str, *, force: bool = False, to: Node | None = None) -> str:
    """Send each character when the app is ready for it. Return how a report may show the text.

    The rest of a line goes at once where nothing proves that the app is ready, and where the
    terminal collects the line, so that the app sees no single key.
    """
    if force:
        return type_text(step, text, force=True)
    keyboard, check, shown = step.keyboard, KeyCheck(step, to), []
    for piece in filter(None, _CONTROL_INPUT.split(text)):
        is_text, sent, is_hidden = piece[0] >= " ", 0, False
        while sent < len(piece):
            control = b"" if is_text else keyboard.type(piece)
            step.wait_until_ready(control, in_chord=_may_end_chord(step))
            is_single = is_text and not (
                step.verdict.is_guess or step.session.process.line_buffered
            )
            keys = piece[sent] if is_single else piece[sent:]
            is_hidden = is_hidden or (is_text and step.redact(keys, is_key=sent > 0) == HIDDEN)
            change = TextChange(keys) if keys.isprintable() else None
            with check.around(change, _TYPED_KEYS.get(keys, "")):
                _send_text(step, keyboard.type(keys))
            sent += len(keys)
        shown.append(HIDDEN if is_hidden else quoted(piece))
    return " ".join(shown)


def type_text(step: Step, text: str, *, force: bool = False) -> str:
    """Send text in bursts. Enter and Tab may move on to a masked field, so each ends a burst."""
    keyboard, shown = step.keyboard, []
    for piece in filter(None, _CONTROL_INPUT.split(text)):
        if not force:
            step.wait_until_ready(keyboard.type(piece), in_chord=_may_end_chord(step))
        shown.append(_redacted(step, piece, force) if piece[0] >= " " else quoted(piece))
        _send_text(step, keyboard.type(piece), force=force)
    return " ".join(shown)


def paste(step: Step, text: str, *, force: bool = False, to: Node | None = None) -> str:
    """Paste text, and return how a report may show it."""
    if not force:
        step.wait_until_ready()
    shown = _redacted(step, text, force)
    with KeyCheck(step, None if force else to).around(TextChange(text) if text else None):
        _send_text(step, step.keyboard.paste(text), force=force)
    return shown


def _send_text(step: Step, data: bytes, *, force: bool = False) -> None:
    """Send text, unless the terminal would drop the end of one of its lines."""
    session, most = step.session, step.session.process.longest_line
    lines = EDITING_KEYS.split(session.open_line + data)
    if max(map(len, lines)) > most:
        if session.process.line_buffered:
            raise Never(
                f"the terminal takes {most} bytes in a line at this prompt, and cuts the rest"
            )
        is_checked = not (force or step.is_forced or step.transcript.editor_start)
        if is_checked and session.process.foreground().is_relayed:
            raise Never(
                f"the terminal behind the relay may cut a line of more than {most} bytes; "
                "force=True sends it anyway"
            )
    session.send(data)


def _redacted(step: Step, text: str, force: bool) -> str:
    if force and not step.is_ready():  # it may reach any field, a masked one too
        step.secrets.add(text, step.session.screen().text)
        return HIDDEN
    return step.redact(text)


def focus(step: Step, query: Query, *, force: bool = False) -> Node:
    """Return the node once it is ready for keys. With `force`, a busy app's last frame counts."""
    if force and step.session.has_tree and not step.is_ready():
        node = operable(query, step.session.last.tree)
        if has_state(node, "focused") is not True:
            raise Never(f"{describe(node)} is not focused, and the app is too busy for a click")
        return node
    node = _target(step, query, in_chord=_may_end_chord(step))
    if (is_focused := has_state(node, "focused")) is True or is_being_completed(step, node):
        return node
    if node.role != "textbox":
        state = "is not focused" if is_focused is False else "is not known to be focused"
        raise Never(f"{describe(node)} {state}, and a click could set it off; {BY_KEYBOARD}")
    click(step, query)

    def focused(tree: Tree) -> Node:
        if not (now := only(query, tree)).state.get("focused"):
            raise NotYet(f"a click did not focus {describe(now)}; {BY_KEYBOARD}")
        return now

    return step.ready_tree(focused)


def follow(step: Step, recipe: list[Json]) -> None:
    """Press the keys of a recipe."""
    chords = [chord for each in recipe if "key" in each for chord in parse_keys(each["key"])]
    if data := b"".join(map(step.keyboard.press, chords)):
        step.send(data)


def set_checked(step: Step, query: Query, wanted: bool) -> None:
    for _ in range(_MOST_TOGGLES):
        node = _target(step, query)
        before = node.state.get("checked")
        if before is None:
            raise Never(f"it is not known whether {describe(node)} is checked")
        if before == wanted:
            return
        if node.role == "radio" and not wanted:
            raise Never("a radio button cannot be unchecked; check another one")
        if (recipe := node.recipe("toggle")) is not None:
            follow(step, recipe)
        elif node.state.get("focused") and not step.mouse.is_on:
            press(step, parse_keys("Space"))
        else:
            click(step, query)
        if step.ready_tree(partial(_toggled, query, node)) == wanted:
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
