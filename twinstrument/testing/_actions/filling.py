"""`fill`: replace a textbox's text, and never type on once the field has gone."""

from __future__ import annotations

import sys
from functools import partial

from twinstrument.testing._actions import keyboard as actions
from twinstrument.testing._actions.clicks import operable
from twinstrument.testing._actions.key_delivery import (
    KeyCheck,
    TextChange,
    has_hints_open,
    require_not_diverted,
    was_edited,
)
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._query.queries import Query, at_most_one
from twinstrument.testing._steps.step import Step
from twinstrument.testing._tree.outline import describe
from twinstrument.testing._tree.snapshot import Json
from twinstrument.testing._tree.texts import quoted
from twinstrument.testing._tree.tree import Node, Tree

__tracebackhide__ = True

# Any key may answer a prompt or move the focus. After this many, the rest go at once.
_TYPED_SINGLY = 64


def fill(step: Step, query: Query, text: str, *, singly: int = _TYPED_SINGLY) -> str:
    """Replace a field's text, and return the new text as a report may show it."""
    node = step.ready_tree(partial(operable, query))
    if node.role != "textbox" or node.state.get("readonly"):
        raise Never(f"{describe(node)} is not a textbox that can be edited")
    if node.masked:  # even if it is never typed
        step.secrets.add(text, step.session.screen().text)
    text = text.replace("\r\n", "\n")
    if "\n" in text and node.state.get("multiline") is False:
        raise Never("the field has one line, and a line break would submit it; use press('Enter')")
    node = actions.focus(step, query)
    shown = step.redact(text)
    if node.value == text:
        return shown
    if node.value != "":
        with KeyCheck(step, node).around(TextChange(deleted=sys.maxsize)):
            actions.follow(step, node.recipe("setValue") or _emptying(node))
    keyboard = step.keyboard
    if text.isprintable():
        pieces = [*text[:singly], text[singly:]]
        _enter(step, query, node, [(each, keyboard.type(each)) for each in pieces if each])
    else:  # typed, a line break may indent or submit, and a tab may complete
        _enter(step, query, node, [(text, keyboard.paste(text))])

    def filled(tree: Tree) -> None:
        now = _same_field(query, node, tree)
        if now is not None and now.value not in (None, text):
            raise NotYet(f"after fill() the field holds {quoted(now.value or '')}")

    step.ready_tree(filled)
    return shown


def _emptying(node: Node) -> list[Json]:
    """Return the usual keys that empty a field, for one with no recipe and a known value."""
    if node.value is None:
        raise Never("no keys are known to empty this field; empty it with press() first")
    return [{"key": "End" + " Backspace" * len(node.value)}]


def _enter(step: Step, query: Query, field: Node, pieces: list[tuple[str, bytes]]) -> None:
    """Send each piece of text, as its bytes, and stop as soon as the field does not get one."""
    tree = step.ready_tree(lambda tree: tree)
    has_left = False
    for count, (text, data) in enumerate(pieces):
        now = _same_field(query, field, tree)
        is_focused = now is not None and bool(now.state.get("focused"))
        # A prompt that is asked again has the same field, and is empty.
        if (
            now is None
            or not (is_focused or has_hints_open(now, tree))
            or (has_left and not now.value)
        ):
            raise Never(
                f"the field lost the focus after {count} of the characters, so the rest were not "
                "sent; to answer with one key, use press()"
            )
        step.restart_timer()
        step.state.arrivals.clear()
        step.session.send(data)
        before, tree = tree, step.ready_tree(lambda tree: tree)
        has_left = any(not frame.snapshot["nodes"] for frame in step.state.arrivals)
        require_not_diverted(now, TextChange(text), before, tree)
        if not (is_focused or was_edited(now, before, tree)):
            raise Never(
                f"a pop-up has the focus and kept character {count + 1} from the field, so the "
                "rest were not sent"
            )
        if now.masked and not has_left and not _has_taken(now, before, tree, is_first=not count):
            raise Never(f"the masked field shows no sign of having taken character {count + 1}")


def _same_field(query: Query, field: Node, tree: Tree) -> Node | None:
    """Find the field in a later frame. An app may rebuild its widgets as it is typed into."""
    if now := tree.by_id.get(field.id):
        return now
    now = at_most_one(query, tree)[0]
    return now if now is not None and now.name == field.name else None


def _has_taken(field: Node, before: Tree, after: Tree, *, is_first: bool) -> bool:
    """Tell whether a masked field took a key: its cursor moves on, until it is full and scrolls."""
    rect, now = field.visible_rect, after.by_id.get(field.id)
    if rect is None or now is None or not now.state.get("focused"):
        return True  # it has acted on the key
    cursor, moved = (tree.snapshot.get("cursor") for tree in (before, after))
    rows = slice(rect.row, rect.row + rect.height)
    was, shown = (tree.screen_text.split("\n")[rows] for tree in (before, after))
    may_be_full = cursor is None or cursor["column"] >= rect.column + rect.width - 2
    return cursor != moved or was != shown or (may_be_full and not is_first)
