"""Assertions on what a text field and its completions offer, from the app's own model."""

from __future__ import annotations

from collections.abc import Callable

from twinstrument.testing._query import arguments
from twinstrument.testing._query.checks import Judgement
from twinstrument.testing._query.errors import Never, NotKnown
from twinstrument.testing._query.queries import only
from twinstrument.testing._query.source import call
from twinstrument.testing._tree.outline import describe
from twinstrument.testing._tree.texts import TextMatch, checked_text, matches, quoted
from twinstrument.testing._tree.tree import Node
from twinstrument.testing.assertions.base import Assertions, Patience, Timeout, is_empty

__tracebackhide__ = True


class FieldAssertions(Assertions):
    """The part of `expect(locator)` for carets, suggestions and descriptions."""

    def to_have_caret(self, index: int, *, force: bool = False, timeout: Timeout = None) -> None:
        """A textbox's caret is before this character of its value, counted from 0."""
        self._caret(True, index, Patience(timeout, force))

    def not_to_have_caret(
        self, index: int, *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """The caret is known to be elsewhere."""
        self._caret(False, index, Patience(timeout, force))

    def to_have_suggestion(
        self, text: TextMatch | None = None, *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """A textbox offers to add exactly this text to its value or, with no text, any."""
        self._suggestion(True, text, Patience(timeout, force))

    def not_to_have_suggestion(
        self, text: TextMatch | None = None, *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """It is known to offer another text or, with no text, none."""
        self._suggestion(False, text, Patience(timeout, force))

    def to_have_description(
        self, text: TextMatch, *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """The whole description, such as a completion's meta text, with whitespace collapsed."""
        self._description(True, text, Patience(timeout, force))

    def not_to_have_description(
        self, text: TextMatch, *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """The description is known, and is another."""
        self._description(False, text, Patience(timeout, force))

    def _caret(self, wanted: bool, index: int, patience: Patience) -> None:
        arguments.integer("index", index, least=0)

        def judge(node: Node) -> Judgement:
            caret = _field_fact(node, "caret")
            return Judgement(caret == index, f"the caret is at {caret}")

        self._judge_field(wanted, call("to_have_caret", index), judge, patience)

    def _suggestion(self, wanted: bool, text: TextMatch | None, patience: Patience) -> None:
        given = () if text is None else (checked_text(text),)

        def judge(node: Node) -> Judgement:
            if node.masked and text is not None:
                self._driver.secrets.add(str(text))
            offered = str(_field_fact(node, "suggestion"))
            if text is None:
                holds = bool(offered)
            elif isinstance(text, str):
                holds = offered == text
            else:
                holds = bool(offered) and matches(text, offered)
            return Judgement(
                holds, f"the suggestion is {quoted(offered)}" if offered else "there is none"
            )

        self._judge_field(
            wanted, call("to_have_suggestion", *given), judge, patience, of_nothing=is_empty(text)
        )

    def _description(self, wanted: bool, text: TextMatch, patience: Patience) -> None:
        checked_text(text)

        def judge(node: Node) -> Judgement:
            description = node.wire.get("description")
            if description is None or node.is_cut("description"):
                raise NotKnown(f"the description of {describe(node)} is not known")
            holds = matches(text, description, exact=True)
            return Judgement(holds, f"the description is {quoted(description)}")

        self._judge_field(
            wanted, call("to_have_description", text), judge, patience, of_nothing=is_empty(text)
        )

    def _judge_field(
        self,
        wanted: bool,
        matcher: str,
        judge: Callable[[Node], Judgement],
        patience: Patience,
        *,
        of_nothing: bool = False,
    ) -> None:
        with self._step(wanted, matcher, patience, is_absence=of_nothing or not wanted) as step:
            step.until_tree(lambda tree: judge(only(self._query, tree)).require(wanted))


def _field_fact(node: Node, name: str) -> object:
    """A probe that gives a field's caret also gives its suggestion, unless there is none."""
    if node.masked:
        raise Never(f"the field is masked, so its {name} never leaves the app")
    extended = node.wire.get("extended", {})
    if "twinstrument:caret" not in extended or node.is_cut(name):
        raise NotKnown(f"the {name} of {describe(node)} is not known")
    return extended.get(f"twinstrument:{name}", "")
