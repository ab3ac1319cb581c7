"""Check, by what each key does to the text fields, that a locator's keys reach no other field.

The focus only says where the framework would send a key. An app can send it elsewhere in ways that
no hook sees, such as a call of `insert_text`, but the next frame shows which field took it.
Other keys, such as Enter, may leave no such trace, so the probe watches where those go.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from twinstrument.model import roles
from twinstrument.model.ir import Rect, id_for_key
from twinstrument.testing._protocol.messages import Delivery
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.keys import Chord
from twinstrument.testing._tree.facts import has_state, named
from twinstrument.testing._tree.geometry import area
from twinstrument.testing._tree.reading import rows_in
from twinstrument.testing._tree.tree import Node, Tree

__tracebackhide__ = True

# On anything but a field, a letter is a command, whose handler may block until the test goes on.
_COMMAND_SECONDS = 1.0
_ANYWHERE = "keys that are sent to the app, and not to a locator, may go anywhere"


class TextChange(NamedTuple):
    """What some input does to the text field that takes it."""

    inserted: str = ""
    deleted: int = 0  # at most so many characters

    @classmethod
    def of(cls, chord: Chord) -> TextChange | None:
        """Return None for a key that edits no text."""
        if chord.is_text:
            return cls(chord.text)
        return cls(deleted=1) if chord.name in ("Backspace", "Delete") else None

    def explains(self, before: str, after: str) -> bool:
        """Tell whether all or part of this change turns one value into the other, in any case."""
        if not self.inserted:
            return 0 < len(before) - len(after) <= self.deleted
        old, new = Counter(before.casefold()), Counter(after.casefold())
        return old < new and new - old <= Counter(self.inserted.casefold())


class KeyCheck:
    """Follows the keys of one action to its node, until one of them leads away from that node."""

    def __init__(self, step: Step, node: Node | None) -> None:
        """Without a node it checks nothing."""
        self._step, self._node = step, node
        self._before: Tree | None = None  # the frame on which the last key was sent
        self._was_text = False  # that key is one that a field takes as text

    @contextmanager
    def around(self, change: TextChange | None, key: str = "") -> Iterator[None]:
        """Enter this when the app is ready, and send the input inside. `key` is a named key."""
        before = self._before = self._start(change)
        self._was_text = bool(change and change.inserted)
        node = self._node
        is_watched = before and node and key and watch(self._step, before, node, key)
        yield
        if before and node and is_watched:
            require_arrival(self._step, before, node, key)
        if change and before and node and _other_fields(before, node):
            _wait_for_answer(self._step, None if is_editable(node) else _COMMAND_SECONDS)
            if self._step.session.has_tree:
                require_not_diverted(node, change, before, self._step.session.last.tree)

    def _start(self, change: TextChange | None) -> Tree | None:
        session, node = self._step.session, self._node
        if node is None or not session.has_tree:
            return None
        tree, before = session.last.tree, self._before
        now = counterpart(node, tree)
        if now is not None and (before is None or has_state(now, "focused") is True):
            self._node = now
        elif now is None or before is None or not self._was_for_field(node, before, tree):
            self._node = None  # a key such as Tab was meant to move on
        elif change and (focused := tree.focused) and is_editable(focused):
            raise Never(
                f"the focus has moved on to {named(focused)}, so the rest was not sent; {_ANYWHERE}"
            )
        else:
            self._node = now
        return tree

    def _was_for_field(self, node: Node, before: Tree, after: Tree) -> bool:
        """Tell whether the last key was meant as the field's text, even if a shortcut took it."""
        return (self._was_text and is_editable(node)) or was_edited(node, before, after)


def watch(step: Step, tree: Tree, node: Node, key: str) -> bool:
    """Have the probe follow the named key that is sent next, if it could go astray. Tell if so."""
    if may_stray := bool(_rivals(tree, node, key)):
        step.session.control.watch_next_key(key)
    return may_stray


def require_arrival(step: Step, before: Tree, node: Node, key: str) -> None:
    """Raise if a watched key has operated another control, and has not reached the node."""
    session, own, reached = step.session, set(node.walk()), list[Node]()
    may_toggle = key == "Space" and "checked" in node.state

    def is_decided() -> bool:
        messages = session.control.take(Delivery)
        reached.extend(n for each in messages for n in nodes_of(before, each.path or ()))
        is_unseen = any(each.watching is False for each in messages) and not may_toggle
        return is_unseen or not own.isdisjoint(reached)

    _wait_for_answer(step, _COMMAND_SECONDS, until=is_decided)
    is_decided()  # a report may have come with the frame
    if not own.isdisjoint(reached):
        return
    others = [each for stop in reached for each in (stop, *stop.ancestors())]
    if may_toggle and session.has_tree and node.id in session.last.tree.by_id:
        toggled = _toggled(before, session.last.tree)
        others += [] if node in toggled else toggled
    rivals = _rivals(before, node, key)
    if other := next((each for each in others if each in rivals), None):
        raise Never(f"{key} went to {named(other)}, not to {named(node)}; {_ANYWHERE}")


def _wait_for_answer(step: Step, at_most: float | None, until: Callable[[], bool] = bool) -> None:
    session = step.session

    def has_answered() -> None:
        has_drawn = session.has_drawn_since_input and session.control.was_busy
        if not (until() or has_drawn or step.is_ready(in_chord=True)):
            raise NotYet("the app is busy")

    step.restart_timer()
    with suppress(NotYet), crash_deferred(step):
        step.until(has_answered, at_most=at_most)


def _rivals(tree: Tree, node: Node, key: str) -> set[Node]:
    """Return the other controls that must not get a named key that is meant for a node.

    Enter on anything but a button may press a form's default button, and in a field it may also
    choose from a list of hints.
    """
    if key == "Space" and is_editable(node):  # it is text
        return set()
    if key not in ("Enter", "Space") or is_editable(node):
        return set(_other_fields(tree, node))
    way = [node, *node.ancestors()]
    kinds = roles.PRESSABLE | {"textbox"}
    if key == "Enter" and all(each.role != "button" for each in way):
        kinds -= {"button"}
    return {each for each in tree.nodes if each.role in kinds} - {*way, *node.walk()}


def _toggled(before: Tree, after: Tree) -> list[Node]:
    """Return the nodes whose `checked` has changed, those that are now checked first."""
    pairs = [(each, after.by_id.get(each.id)) for each in before.nodes if "checked" in each.state]
    changed = [
        old for old, new in pairs if new and new.state.get("checked") != old.state["checked"]
    ]
    return sorted(changed, key=lambda each: bool(each.state["checked"]))


@contextmanager
def crash_deferred(step: Step) -> Iterator[None]:
    """Leave a crash to the next step, which may expect it, while an input is only being checked."""
    fails_on_crash, step.fails_on_crash = step.fails_on_crash, False
    try:
        yield
    finally:
        step.fails_on_crash = fails_on_crash


def require_not_diverted(node: Node, change: TextChange, before: Tree, after: Tree) -> None:
    """Raise if another field took the input, or the part of it that the node did not take."""
    if any(was_edited(each, before, after) for each in node.walk() if is_editable(each)):
        if not (lost := _not_taken(node, change, before, after)):
            return
        change = TextChange(lost)
    for field in _other_fields(before, node):
        if was_edited(field, before, after) and (now := counterpart(field, after)):
            old, new = field.value, now.value
            if old is None or new is None or change.explains(old, new):
                raise Never(f"the keys went to {named(field)}, not to {named(node)}; {_ANYWHERE}")


def _not_taken(field: Node, change: TextChange, before: Tree, after: Tree) -> str:
    """Return the characters that a field has left out, if it has inserted only the others."""
    old, new = (getattr(counterpart(field, tree), "value", None) for tree in (before, after))
    if old is None or new is None:
        return ""
    taken, lost = Counter(new) - Counter(old), ""
    for character in change.inserted:
        if taken[character]:
            taken[character] -= 1
        else:
            lost += character
    return lost if len(new) - len(old) == len(change.inserted) - len(lost) else ""


def nodes_of(tree: Tree, path: Sequence[int | str]) -> list[Node]:
    """Return the nodes at the end of a path. An object without one belongs to the one above."""
    found: list[Node] = []
    for name in path:
        key = f"n{name}" if isinstance(name, int) else id_for_key(name)
        below = [each for above in found for each in above.walk()] or tree.nodes
        # What is shown twice has a number after its id.
        found = [each for each in below if key in (each.id, _unnumbered(each.id))] or found
    return found


def _unnumbered(node_id: str) -> str:
    start, _, number = node_id.rpartition(".")
    return start if number.isdigit() else node_id


def is_editable(node: Node) -> bool:
    return node.role == "textbox" and not node.state.get("readonly")


def counterpart(node: Node, tree: Tree) -> Node | None:
    """Find a node in another frame. An app may rebuild its widgets as it is typed into."""
    if now := tree.by_id.get(node.id):
        return now
    alike = tree.find(node.role, node.name)
    return next((each for each in alike if each.intended_rect == node.intended_rect), None)


def was_edited(field: Node, before: Tree, after: Tree) -> bool:
    """Tell whether a field's value has changed. Of a masked one, the screen has to tell."""
    old, new = counterpart(field, before), counterpart(field, after)
    if old is None or new is None or not is_editable(old):
        return False
    if old.value is not None or new.value is not None:
        return old.value != new.value
    is_in_place = old.visible_rect == new.visible_rect and not _have_pop_ups_moved(before, after)
    return is_in_place and rows_in(before, old) != rows_in(after, new)


def has_hints_open(field: Node, tree: Tree) -> bool:
    """Tell whether the focus is in a pop-up that may complete this field and pass letters on.

    Such a pop-up has no field of its own. It holds a list, or touches the field.
    """
    focused, rect = tree.focused, field.visible_rect
    if focused is None or is_editable(focused) or rect is None:
        return False
    way = [focused, *focused.ancestors()]
    pop_up = next((each for each in way if each.role in roles.POP_UPS), None)
    if pop_up is None or pop_up in field.ancestors() or pop_up.visible_rect is None:
        return False
    around = Rect(rect.row - 1, rect.column - 1, rect.width + 2, rect.height + 2)
    has_list = any(each.role in roles.COLLECTIONS for each in way[: way.index(pop_up) + 1])
    is_beside = area(around.cut(pop_up.visible_rect)) and not area(rect.cut(pop_up.visible_rect))
    return has_list or bool(is_beside)


def is_being_completed(step: Step, field: Node) -> bool:
    """Tell whether the field took the last key, and has lost the focus only to its hints."""
    last, tree = step.session.last_input, step.session.last.tree
    is_typed = last.data == b"\x7f" or last.data.decode(errors="replace").isprintable()
    return (
        is_typed
        and last.frame is not None
        and has_hints_open(field, tree)
        and was_edited(field, last.frame.tree, tree)
    )


def _have_pop_ups_moved(before: Tree, after: Tree) -> bool:
    """Tell whether a pop-up came or went, which changes the cells of a field under it."""
    old, new = (
        [n.visible_rect for n in t.nodes if n.role in roles.POP_UPS] for t in (before, after)
    )
    return old != new


def _other_fields(tree: Tree, node: Node) -> list[Node]:
    fields = [each for each in tree.find("textbox") if is_editable(each) and each.id != node.id]
    return [each for each in fields if all(above.id != node.id for above in each.ancestors())]
