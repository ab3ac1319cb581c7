"""What each assertion on a locator asks of one tree. They are pure, and may run on old trees."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from twinstrument.testing._query.errors import NotKnown, NotYet
from twinstrument.testing._query.queries import Query, only, unambiguous
from twinstrument.testing._tree import content
from twinstrument.testing._tree.answers import Answer, Unknown, all_of, equals
from twinstrument.testing._tree.facts import state_of
from twinstrument.testing._tree.outline import candidates, describe
from twinstrument.testing._tree.texts import TextMatch, contains, matches, quoted, with_form_shown
from twinstrument.testing._tree.tree import Tree

__tracebackhide__ = True

_composed = partial(unicodedata.normalize, "NFC")


class Judgement(NamedTuple):
    answer: Answer
    seen: str  # what a failure says, if the answer is known

    def require(self, wanted: bool) -> None:
        """Raise unless the answer is known, and is the wanted one."""
        if isinstance(self.answer, Unknown):
            raise NotKnown(f"it cannot be told, as {self.answer.reason}")
        if self.answer != wanted:
            raise NotYet(self.seen)


def visible(query: Query, tree: Tree) -> Judgement:
    found = unambiguous(query, tree)
    answer = found.drawn().where(query.visibility(tree)).exists
    word = "visible" if answer is True else "hidden"
    seen = f"{describe(found.nodes[0])} is {word}" if found.nodes else "nothing matches"
    return Judgement(answer, seen)


def state(query: Query, name: str, wanted: object, tree: Tree) -> Judgement:
    node = only(query, tree)
    actual = state_of(node, name)
    return Judgement(equals(actual, wanted), f"`{name}` is {actual} for {describe(node)}")


def value(query: Query, wanted: TextMatch, tree: Tree) -> Judgement:
    node = only(query, tree)
    if node.value is None:
        why = "is too long to publish" if node.is_cut("value") else "is not known"
        return Judgement(Unknown(f"the value of {describe(node)} {why}"), "")
    same = node.value == wanted if isinstance(wanted, str) else matches(wanted, node.value)
    seen = f"the value is {with_form_shown(quoted(node.value))}"
    if not same and isinstance(wanted, str) and _composed(wanted) == _composed(node.value):
        seen += f", which is another Unicode form of {with_form_shown(quoted(wanted))}"
    return Judgement(same, seen)


def whole_text(query: Query, wanted: TextMatch, tree: Tree) -> Judgement:
    node = only(query, tree)
    answer = content.is_whole_text(tree, node, wanted)
    return Judgement(answer, f"the text is {quoted(str(content.text_of(node)))}")


def part_of_text(query: Query, wanted: TextMatch, tree: Tree) -> Judgement:
    node = only(query, tree)
    answer = content.has_text(tree, node, wanted, contains)
    return Judgement(answer, f"the text is {quoted(str(content.text_of(node)))}")


def texts(query: Query, wanted: Sequence[TextMatch], tree: Tree) -> Judgement:
    found = query.find_for_count(tree, len(wanted))
    actual = [content.text_of(node) for node in found.nodes]
    answer = found.numbers(len(wanted))
    if answer is True:
        answer = all_of(map(partial(content.is_whole_text, tree), found.nodes, wanted))
    listed = ", ".join(quoted(str(text)) for text in actual)
    return Judgement(answer, f"the text is {listed or 'missing'}")


def count(query: Query, wanted: int, tree: Tree) -> Judgement:
    found = query.find_for_count(tree, wanted)
    seen = f"{len(found.nodes)} match"
    answer = found.numbers(wanted)
    if isinstance(answer, Unknown):
        answer = Unknown(f"{seen}, but {answer.reason}")
    return Judgement(answer, f"{seen}\n{candidates(found.nodes)}".rstrip())
