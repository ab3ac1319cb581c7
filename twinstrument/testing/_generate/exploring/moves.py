"""What may be done on a screen. Nothing is ever sent to an app that was not offered here."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Literal, NamedTuple

from twinstrument.model import roles
from twinstrument.testing._query import cells
from twinstrument.testing._query.aiming import aim
from twinstrument.testing._query.captions import captions
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._terminal.keys import parse_keys
from twinstrument.testing._tree.texts import TextMatch, matches, own_text
from twinstrument.testing._tree.tree import Node, Tree

# None is a path, a command, or a yes.
LIKELIEST_VALUES = ("", "-1", "x" * 200, "漢字🙂")
VALUES = (
    *LIKELIEST_VALUES, " ", "0", "1", "2.5", "9" * 20, "abc", "e\u0301ß", "2023-02-30",
    "%s {0} it's <b",
)  # fmt: skip
SIZES = ("80x24", "40x12", "20x6", "160x50")
_BROWSING_KEYS = (
    "Tab", "Shift+Tab", "ArrowDown", "ArrowUp", "ArrowRight", "ArrowLeft", "PageDown", "PageUp",
)  # fmt: skip
_PROMPT = re.compile(r"[>$#%\u276f\xbb]\s*$|^\s*[:!]\s*$|\[\d+\]|\b(command|shell|sql)\b", re.I)
_TOGGLES = ("checkbox", "radio")
_LONGEST_NAME = 60
_STOP_KEY = parse_keys("Control+s")[0].name


class Permissions(NamedTuple):
    """What the user forbids and allows."""

    avoid: Sequence[TextMatch] = ()
    keys: Sequence[str] = ()
    lines: Sequence[str] = ()


class Modes(NamedTuple):
    """How the app has set up the terminal."""

    has_mouse: bool = False
    is_inline: bool = True
    has_flow_control: bool = True


class Control(NamedTuple):
    """A node, as it is recognized again in another launch."""

    role: str
    name: str
    twin: int = 0  # how many with that role and name come before it

    @property
    def family(self) -> Control:
        """A number in a name is usually data, and makes no new kind of control."""
        return Control(self.role, re.sub(r"\d+", "#", self.name))


class Move(NamedTuple):
    """One thing to do. It may take several steps, as a control has to be reached first."""

    kind: Literal["click", "press", "fill", "browse", "key", "submit", "resize"]
    control: Control | None = None
    argument: str = ""
    was_checked: str = ""  # checking and unchecking are two moves

    @property
    def is_setting(self) -> bool:
        return self.kind in ("fill", "resize") or bool(self.was_checked)


class SettledScreen:
    """A settled screen, and the moves that it offers."""

    def __init__(self, tree: Tree, limits: Permissions, modes: Modes) -> None:
        self.tree, self._limits = tree, limits
        self._has_mouse, self._is_inline, self._has_flow_control = modes

    @cached_property
    def controls(self) -> dict[Control, Node]:
        """All that can be operated, avoided or not."""
        modal = [n for n in self.tree.nodes if n.state.get("modal") and n.visible]
        has_focus = [n for n in modal if any(each.state.get("focused") for each in n.walk())]
        found, twins = {}, Counter[tuple[str, str]]()
        for node in has_focus[-1].walk() if has_focus else self.tree.nodes:
            if _is_control(node):
                key = node.role, self._label(node)[:_LONGEST_NAME]
                found[Control(*key, twins[key])] = node
                twins[key] += 1
        return found

    @cached_property
    def screen(self) -> frozenset[Control]:
        """What tells this screen from others. The rows of a list are data, so they count as one."""
        titles = (Control(n.role, n.name) for n in self.tree.nodes if n.role == "dialog")
        return frozenset(
            Control(each.role, "") if each.role in roles.ITEMS | roles.PLAIN else each.family
            for each in (*self.controls, *titles)
            if not (each.role == "menuitem" and self.is_at_prompt)
        )

    @cached_property
    def is_at_prompt(self) -> bool:
        """Whether Enter may run what has been typed. In doubt, it may."""
        if (node := self.tree.focused) is None:
            return self._is_inline
        if _is_terminal(node):
            return True
        if node.role != "textbox":
            return self._is_inline and node.role not in roles.PRESSABLE - {"menuitem"}
        kinds = Counter(control.role for control in self.controls)
        is_form = kinds["button"] or (kinds["textbox"] > 1 and not self._is_inline)
        return not is_form or bool(_PROMPT.search(self._label(node)))

    def is_avoided(self, node: Node) -> bool:
        """By its own text, that of anything in it, or the name of anything around it."""
        if not self._limits.avoid:
            return False
        texts = [self._label(node), *(above.name for above in node.ancestors())]
        for each in node.walk():
            texts += [each.name, own_text(each) or "", each.wire.get("testId", "")]
        with suppress(NotYet, Never):
            texts.append(cells.screen_text(self.tree, node))
        return any(matches(avoided, text) for avoided in self._limits.avoid for text in texts)

    @cached_property
    def avoided(self) -> set[Control]:
        return {control for control, node in self.controls.items() if self.is_avoided(node)}

    @cached_property
    def moves(self) -> list[Move]:
        moves = [
            move
            for control, node in self.controls.items()
            if control not in self.avoided
            for move in self._operations(control, node)
        ]
        if self.tree.nodes and not ((node := self.tree.focused) and _is_terminal(node)):
            moves += [Move("browse", None, key) for key in _BROWSING_KEYS]
        moves += [Move("key", None, keys) for keys in self._limits.keys if self._may_press(keys)]
        if self.is_at_prompt and not self._is_focus_avoided():
            moves += [Move("submit", None, line) for line in self._limits.lines]
        return moves + [Move("resize", None, size) for size in SIZES]

    def may_confirm(self, node: Node) -> bool:
        """Whether Enter or Space may be pressed, now that this node has the focus."""
        if self.is_at_prompt or self.is_avoided(node) or self._is_focus_avoided():
            return False
        # In a field, Enter may stand for any of the form's buttons.
        return node.role != "textbox" or not any(c.role == "button" for c in self.avoided)

    def may_click(self, node: Node) -> bool:
        """Beside an avoided control, only where the press is proven to go."""
        if not self._has_mouse or self.is_avoided(node):
            return False
        try:
            return aim(self.tree, node).is_proven or not self.avoided
        except NotYet:
            return False

    def _operations(self, control: Control, node: Node) -> Iterator[Move]:
        if node.role == "textbox":
            yield from (Move("fill", control, value) for value in VALUES)
            if not (self.is_at_prompt and node is self.tree.focused):
                yield Move("press", control, "Enter")
            return
        checked = str(node.state.get("checked")) if node.role in _TOGGLES else ""
        if self._has_mouse:
            yield Move("click", control, "", checked)
        if self.is_at_prompt and node.role == "menuitem":  # a completion never has the focus
            return
        if checked or node.role in roles.ITEMS | roles.PLAIN:
            yield Move("press", control, "Space", checked)
        if not checked or self._is_inline:
            yield Move("press", control, "Enter")

    def _may_press(self, keys: str) -> bool:
        """Any key may be the one that submits, so at a prompt there must be nothing to submit."""
        chords = parse_keys(keys)
        if self._is_focus_avoided():
            return False
        if self._has_flow_control and any(chord.name == _STOP_KEY for chord in chords):
            return False  # it would never reach the app, which would then seem to hang
        if not self.is_at_prompt:
            return True
        if (node := self.tree.focused) is not None and node.role == "textbox":
            return node.value == "" or bool(node.state.get("readonly"))
        is_unseen = node is None or _is_terminal(node)  # what is typed there stays on its line
        return not (is_unseen and any(chord.is_text for chord in chords))

    def _is_focus_avoided(self) -> bool:
        if (node := self.tree.focused) is None:
            return bool(self.avoided)
        row = next((each for each in node.ancestors() if each.role in roles.ITEMS), node)
        return self.is_avoided(row if node.role in roles.PLAIN else node)

    def _label(self, node: Node) -> str:
        if node.name or node.role not in roles.LABELLED:
            return node.name
        return caption.name if (caption := self._captions.get(node)) else ""

    @cached_property
    def _captions(self) -> dict[Node, Node]:
        return captions(self.tree)


def _is_control(node: Node) -> bool:
    if node.visible is False or node.state.get("disabled") or _is_terminal(node):
        return False
    if node.role == "textbox":
        return not node.state.get("readonly")
    if node.role in roles.PRESSABLE - roles.ITEMS:
        return True
    if node.role not in roles.ITEMS | roles.PLAIN:
        return False
    # An app's own widget is a control if it takes the focus, and nothing in it does.
    inside = (each for each in node.walk() if each is not node)
    return ("focused" in node.state or "selected" in node.state) and not any(
        "focused" in each.state or each.role in roles.PRESSABLE - {"cell"} for each in inside
    )


def _is_terminal(node: Node) -> bool:
    return "Terminal" in node.framework_type
