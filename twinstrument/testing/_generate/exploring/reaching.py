"""Choose the keys that bring the focus to a control, and say them in few steps."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from twinstrument.testing._generate.statements import Statement, statement
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._query.queries import Query, at_most_one
from twinstrument.testing._tree.facts import has_state
from twinstrument.testing._tree.tree import Node, Tree


def keys_towards(tree: Tree, target: Node) -> list[str]:
    """Return the keys that may lead there, the likeliest first."""
    focused, there = tree.focused, target.visible_rect
    if focused is None or there is None or (here := focused.visible_rect) is None:
        return ["Tab", "ArrowDown", "ArrowUp"]
    keys, in_field = [], focused.role == "textbox"
    if there.column >= here.column + here.width:
        keys.append("End ArrowRight" if in_field else "ArrowRight")
    elif there.column + there.width <= here.column:
        keys.append("Home ArrowLeft" if in_field else "ArrowLeft")
    if there.row != here.row:
        keys.insert(0, "ArrowDown" if there.row > here.row else "ArrowUp")
    return [*keys, "Tab"]


def as_steps(presses: Sequence[tuple[Tree, str]], query: Query | None) -> list[Statement]:
    """`presses` has each key with the tree before it. `query` finds what the last one focused."""
    runs = [list(run) for _, run in groupby(presses, key=lambda press: press[1])]
    last = []
    if query and runs and all(_leads_on(tree, key, query) for tree, key in runs[-1]):
        last = [statement(query, "press_until_focused", runs.pop()[0][1])]
    keys = " ".join(key for run in runs for _, key in run)
    return [statement("app", "press", keys)] * bool(keys) + last


def _leads_on(tree: Tree, key: str, query: Query) -> bool:
    """Whether `press_until_focused` would press the key on this tree too."""
    try:
        node, _ = at_most_one(query, tree)
    except (NotYet, Never):
        return False
    return " " not in key and (node is None or has_state(node, "focused") is not True)
