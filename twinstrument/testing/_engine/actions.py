"""Operate a control with real terminal input."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from twinstrument.testing._engine.driver import Task
from twinstrument.testing._engine.errors import Never, NotYet
from twinstrument.testing._engine.queries import Query
from twinstrument.testing._engine.report import candidates
from twinstrument.testing._outline.lines import describe
from twinstrument.testing._protocol.deltas import Json
from twinstrument.testing._protocol.geometry import cells_of, nearest_to_centre
from twinstrument.testing._protocol.texts import quoted
from twinstrument.testing._protocol.tree import Node, Tree
from twinstrument.testing._terminal import mouse
from twinstrument.testing._terminal.keys import Chord, encode_keys, encode_text, parse_keys
from twinstrument.testing._terminal.mouse import Position

__tracebackhide__ = True

_APPLICATION_CURSOR, _BRACKETED_PASTE = 1, 2004
_PASTE_START, _PASTE_END = b"\x1b[200~", b"\x1b[201~"
_CONTROL_INPUT = re.compile(r"(\r\n|\x1b\[[0-?]*[@-~]|\x1bO[A-Z]|[\x00-\x1f])")
_PASSIVE_ROLES = ("text", "generic")
_OWNING_ROLES = ("button", "cell", "checkbox", "listitem", "menuitem", "radio", "row", "tab")
_BY_KEYBOARD = (
    'reach it with .press_until_focused("Tab") or .press_until_selected("ArrowDown"), with the key '
    "that the app uses; then check(), fill() and press() work by keyboard"
)
_MOST_TOGGLES = 2  # a checkbox with three states may pass through `mixed`


def at_most_one(query: Query, tree: Tree) -> tuple[Node | None, str | None]:
    nodes, doubt = query.find(tree)
    if len(nodes) > 1:
        raise Never(
            f"{len(nodes)} nodes match; narrow it with exact=True, a parent, .filter() or .nth()\n"
            + candidates(nodes)
        )
    return nodes[0] if nodes else None, doubt


def only(query: Query, tree: Tree) -> Node:
    node, doubt = at_most_one(query, tree)
    if node is None:
        raise NotYet(f"nothing matches, but {doubt}" if doubt else "nothing matches")
    return node


def _operable(query: Query, tree: Tree) -> Node:
    node = only(query, tree)
    if not node.displayed:
        raise NotYet(f"{describe(node)} is not displayed")
    if node.state.get("disabled"):
        raise NotYet(f"{describe(node)} is disabled")
    return node


def _target(task: Task, query: Query) -> Node:
    task.wait_until_ready()
    return task.until_tree(partial(_operable, query), newest=True)


def press(task: Task, chords: Sequence[Chord]) -> list[str]:
    """Send each key once the last has been dealt with. Return how a report may show them."""
    shown = []
    for chord in chords:
        task.wait_until_ready(chord.encode())
        data = chord.encode(task.session.emulator.mode(_APPLICATION_CURSOR))
        hidden = (
            chord.is_text and task.driver.redact_typed_text(data.decode(), is_key=True)[0] != '"'
        )
        shown.append("•" if hidden else chord.source)
        task.session.send(data)
    return shown


def type_text(task: Task, text: str) -> str:
    """Enter and Tab may move on to a masked field, so what follows one waits for its effect."""
    shown = []
    for piece in filter(None, _CONTROL_INPUT.split(text)):
        data = encode_text(piece)
        task.wait_until_ready(data)
        shown.append(task.driver.redact_typed_text(piece) if piece[0] >= " " else quoted(piece))
        task.session.send(data)
    return " ".join(shown)


def paste(task: Task, text: str) -> str:
    task.wait_until_ready()
    shown = task.driver.redact_typed_text(text)
    task.session.send(_pasted(task, text))
    return shown


def _pasted(task: Task, text: str) -> bytes:
    if not task.session.emulator.mode(_BRACKETED_PASTE):
        return encode_text(text)
    # As in a terminal, pasted text cannot close its own bracket.
    return _PASTE_START + encode_text(text.replace("\x1b", "")) + _PASTE_END


def click(task: Task, query: Query, times: int = 1) -> None:
    cell, node = _aim(task, query, inner_too=False)
    task.session.send(mouse.click(task.session.emulator.mode, cell))
    for _ in range(times - 1):
        task.wait_until_ready()
        tree = task.until_tree(lambda tree: tree, newest=True)
        now = tree.by_id.get(node.id)
        if now is None or cell not in _cells(tree, now, inner_too=False):
            raise Never("the first click moved it away, and the second would land on another node")
        task.session.send(mouse.click(task.session.emulator.mode, cell))


def wheel(task: Task, query: Query, notches: int) -> None:
    for _ in range(abs(notches)):
        cell, _ = _aim(task, query, inner_too=True)
        button = mouse.WHEEL_DOWN if notches > 0 else mouse.WHEEL_UP
        task.session.send(mouse.press(task.session.emulator.mode, button, cell))


def _aim(task: Task, query: Query, *, inner_too: bool) -> tuple[Position, Node]:
    """Wait for a cell of the target. The caller must send before it lets go of the lock."""
    session = task.session

    def choose(tree: Tree) -> tuple[Position, Node]:
        node = _operable(query, tree)
        if not mouse.is_on(session.emulator.mode):
            if not task.driver.pace.is_at_rest():
                raise NotYet("the app has the mouse off")
            raise Never(f"the app has the mouse off; {_BY_KEYBOARD}")
        if not node.visible or node.intended_rect is None:
            raise NotYet(f"{describe(node)} is out of sight; scroll to it, or {_BY_KEYBOARD}")
        if not (cells := _cells(tree, node, inner_too=inner_too)):
            raise NotYet(f"{describe(node)} owns no cell{_instead(tree, node)}")
        cell = nearest_to_centre(cells, node.intended_rect)
        rows = slice(cell[0], cell[0] + 1)
        now, then = (s.text.split("\n")[rows] for s in (session.screen(), session.last.screen))
        if session.half_paired or now != then:
            raise NotYet("the screen has changed there since the app's last frame")
        return cell, node

    task.wait_until_ready()
    return task.until_tree(choose, newest=True)


def _cells(tree: Tree, node: Node, *, inner_too: bool) -> list[Position]:
    """Return the node's visible cells on which a press reaches it."""
    owners = {each.id for each in node.walk()} if inner_too else {node.id}
    if node.role == "row":
        owners |= {cell.id for cell in node.children if cell.role == "cell"}
    if node.role in _PASSIVE_ROLES:  # the text of a row gives its cells to that row
        around = (above for above in node.ancestors() if above.role not in _PASSIVE_ROLES)
        if (owner := next(around, None)) and owner.role in _OWNING_ROLES:
            owners |= set() if owner.state.get("disabled") else {owner.id}
    visible = node.visible_rect
    return [
        cell
        for run, recipient in tree.hit_runs()
        if visible and recipient in owners
        for cell in cells_of(run.cut(visible))
    ]


def _instead(tree: Tree, node: Node) -> str:
    if not tree.on_viewport:
        return ", as the terminal has not yet told the app where its layout begins"
    for run, recipient in tree.hit_runs():
        if node.visible_rect and cells_of(run.cut(node.visible_rect)):
            other = tree.by_id[recipient]
            return f": a press there goes to {describe(other)} <{other.framework_type}>"
    return ": no press there reaches it"


def focus(task: Task, query: Query) -> Node:
    node = _target(task, query)
    if node.state.get("focused"):
        return node
    if node.role != "textbox":
        raise Never(
            f"{describe(node)} is not focused, and a click could set it off; {_BY_KEYBOARD}"
        )
    click(task, query)

    def focused(tree: Tree) -> Node:
        if not (now := only(query, tree)).state.get("focused"):
            raise NotYet(f"a click did not focus {describe(now)}; {_BY_KEYBOARD}")
        return now

    return task.until_tree(focused, newest=True)


def fill(task: Task, query: Query, text: str) -> str:
    node = _target(task, query)
    if node.role != "textbox" or node.state.get("readonly"):
        raise Never(f"{describe(node)} is not a textbox that can be edited")
    if node.masked:
        task.driver.secrets.add(node.id, text)
    text = text.replace("\r\n", "\n")
    if "\n" in text and node.state.get("multiline") is False:
        raise Never("the field has one line, and a line break would submit it; use press('Enter')")
    node = focus(task, query)
    shown = task.driver.redact_typed_text(text)
    if node.value != text:
        # Typed, a line break may indent or submit, and a tab may complete.
        typed = encode_text(text) if text.isprintable() else _pasted(task, text)
        _follow(task, node.recipe("setValue") or _emptying(node), typed)

    def filled(tree: Tree) -> None:
        now = tree.by_id.get(node.id) or at_most_one(query, tree)[0]
        if now is not None and now.value not in (None, text):
            raise NotYet(f"the field holds {quoted(now.value or '')}; type() does not check that")

    task.until_tree(filled)
    return shown


def _emptying(node: Node) -> list[Json]:
    """Without a recipe, try the usual keys, but only where the result can be seen."""
    if node.value is None:
        raise Never("no keys are known to empty this field; use press() and type()")
    keys = [{"key": "End" + " Backspace" * len(node.value)}] if node.value else []
    return [*keys, {"kind": "insert-action-value"}]


def _follow(task: Task, steps: list[Json], value: bytes = b"") -> None:
    cursor = task.session.emulator.mode(_APPLICATION_CURSOR)
    data = b"".join(encode_keys(s["key"], cursor) if "key" in s else value for s in steps)
    if data:
        task.session.send(data)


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
            _follow(task, recipe)
        elif node.state.get("focused") and not mouse.is_on(task.session.emulator.mode):
            press(task, parse_keys("Space"))
        else:
            click(task, query)
        if task.until_tree(partial(_toggled, query, node)) in (wanted, None):
            return
    raise Never(f"{describe(node)} does not stay {'checked' if wanted else 'unchecked'}")


def _toggled(query: Query, node: Node, tree: Tree) -> object:
    """Return the new state, or None if the control has gone, as when checking it answers."""
    now = tree.by_id.get(node.id) or at_most_one(query, tree)[0]
    if now is not None and now.state.get("checked") == node.state["checked"]:
        raise NotYet(f"the input did not change {describe(now)}")
    return None if now is None else now.state.get("checked", "unknown")
