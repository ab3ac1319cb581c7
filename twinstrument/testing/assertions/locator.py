"""Assertions on the nodes that a locator finds."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Literal

from twinstrument.testing._engine.errors import Never, NotYet
from twinstrument.testing._engine.queries import at_most_one, call, only
from twinstrument.testing._outline.lines import candidates, describe
from twinstrument.testing._protocol.texts import (
    TextMatch,
    checked_text,
    contains,
    matches,
    quoted,
    text_content,
)
from twinstrument.testing._protocol.tree import Node, Tree
from twinstrument.testing.assertions.base import Assertions, Timeout

__tracebackhide__ = True


class LocatorAssertions(Assertions):
    """Returned by `expect(locator)`. Each retries until its timeout, in milliseconds."""

    def to_be_visible(self, *, timeout: Timeout = None) -> None:
        """Some of it is on the screen. Being covered by a dialog does not hide it."""
        self._visible(True, "to_be_visible()", True, timeout)

    def not_to_be_visible(self, *, timeout: Timeout = None) -> None:
        """The same as `to_be_hidden`."""
        self._visible(False, "to_be_visible()", False, timeout)

    def to_be_hidden(self, *, timeout: Timeout = None) -> None:
        """Nothing matches, or none of it is on the screen."""
        self._visible(True, "to_be_hidden()", False, timeout)

    def not_to_be_hidden(self, *, timeout: Timeout = None) -> None:
        """The same as `to_be_visible`."""
        self._visible(False, "to_be_hidden()", True, timeout)

    def to_be_focused(self, *, timeout: Timeout = None) -> None:
        """The keys go to this node."""
        self._state(True, "to_be_focused()", "focused", True, timeout)

    def not_to_be_focused(self, *, timeout: Timeout = None) -> None:
        """The keys are known to go elsewhere."""
        self._state(False, "to_be_focused()", "focused", True, timeout)

    def to_be_checked(
        self, *, checked: bool | Literal["mixed"] = True, timeout: Timeout = None
    ) -> None:
        """A checkbox or radio button is checked, or has the state given as `checked`."""
        self._state(True, _checked_call(checked), "checked", checked, timeout)

    def not_to_be_checked(
        self, *, checked: bool | Literal["mixed"] = True, timeout: Timeout = None
    ) -> None:
        """It is known to have another state than `checked`."""
        self._state(False, _checked_call(checked), "checked", checked, timeout)

    def to_be_selected(self, *, timeout: Timeout = None) -> None:
        """It is the current item of its list, menu, table or tabs."""
        self._state(True, "to_be_selected()", "selected", True, timeout)

    def not_to_be_selected(self, *, timeout: Timeout = None) -> None:
        """It can be selected, and is not."""
        self._state(False, "to_be_selected()", "selected", True, timeout)

    def to_be_expanded(self, *, timeout: Timeout = None) -> None:
        """It shows what it can fold away."""
        self._state(True, "to_be_expanded()", "expanded", True, timeout)

    def not_to_be_expanded(self, *, timeout: Timeout = None) -> None:
        """It can be expanded, and is not."""
        self._state(False, "to_be_expanded()", "expanded", True, timeout)

    def to_be_enabled(self, *, timeout: Timeout = None) -> None:
        """It is known not to be disabled."""
        self._state(True, "to_be_enabled()", "disabled", False, timeout)

    def not_to_be_enabled(self, *, timeout: Timeout = None) -> None:
        """The same as `to_be_disabled`."""
        self._state(False, "to_be_enabled()", "disabled", False, timeout)

    def to_be_disabled(self, *, timeout: Timeout = None) -> None:
        """The framework or an annotation says that it takes no input."""
        self._state(True, "to_be_disabled()", "disabled", True, timeout)

    def not_to_be_disabled(self, *, timeout: Timeout = None) -> None:
        """The same as `to_be_enabled`."""
        self._state(False, "to_be_disabled()", "disabled", True, timeout)

    def to_have_value(self, value: TextMatch, *, timeout: Timeout = None) -> None:
        """The whole value of a textbox or progress bar. A masked one is never known."""
        self._value(True, value, timeout)

    def not_to_have_value(self, value: TextMatch, *, timeout: Timeout = None) -> None:
        """The value is known, and is another."""
        self._value(False, value, timeout)

    def to_have_text(
        self, text: TextMatch | Sequence[TextMatch], *, timeout: Timeout = None
    ) -> None:
        """The whole text, with whitespace collapsed. A list gives one text for each match."""
        self._text(True, "to_have_text", _is_whole, text, timeout)

    def not_to_have_text(
        self, text: TextMatch | Sequence[TextMatch], *, timeout: Timeout = None
    ) -> None:
        """The text is known to be another."""
        self._text(False, "to_have_text", _is_whole, text, timeout)

    def to_contain_text(self, text: TextMatch, *, timeout: Timeout = None) -> None:
        """The text of the node, or of what is in it, has this part, in this case."""
        self._text(True, "to_contain_text", contains, checked_text(text), timeout)

    def not_to_contain_text(self, text: TextMatch, *, timeout: Timeout = None) -> None:
        """The whole text is known, and lacks this part."""
        self._text(False, "to_contain_text", contains, checked_text(text), timeout)

    def to_have_count(self, count: int, *, timeout: Timeout = None) -> None:
        """Only the rows of a list that are on the screen have nodes to count."""
        self._count(True, count, timeout)

    def not_to_have_count(self, count: int, *, timeout: Timeout = None) -> None:
        """The number of matches is known to be another."""
        self._count(False, count, timeout)

    def _hold(
        self, wanted: bool, matcher: str, check: Callable[[Tree], None], timeout: Timeout
    ) -> None:
        with self._task(wanted, matcher, timeout) as task:
            task.until_tree(check)

    def _visible(self, wanted: bool, matcher: str, visible: bool, timeout: Timeout) -> None:
        def check(tree: Tree) -> None:
            node, doubt = at_most_one(self._query, tree)
            if node is None and not visible and not doubt:
                return
            node = node or only(self._query, tree)
            if node.visible is not visible:
                seen = {True: "visible", False: "hidden", None: "not known to be either"}
                raise NotYet(f"{describe(node)} is {seen[node.visible]}")

        self._hold(wanted, matcher, check, timeout)

    def _state(
        self, wanted: bool, matcher: str, state: str, value: object, timeout: Timeout
    ) -> None:
        def check(tree: Tree) -> None:
            node = only(self._query, tree)
            if state not in node.state:
                raise NotYet(f"`{state}` is not known of {describe(node)}")
            if (node.state[state] == value) != wanted:
                raise NotYet(f"`{state}` is {node.state[state]} for {describe(node)}")

        self._hold(wanted, matcher, check, timeout)

    def _value(self, wanted: bool, value: TextMatch, timeout: Timeout) -> None:
        checked_text(value)

        def check(tree: Tree) -> None:
            node = only(self._query, tree)
            if node.masked:
                self._scope._driver.secrets.add(f"expected of {node.id}", str(value))
                raise Never("the field is masked, so its value never leaves the app")
            if node.value is None:
                why = "is too long to publish" if node.is_cut("value") else "is not known"
                raise NotYet(f"the value of {describe(node)} {why}")
            same = node.value == value if isinstance(value, str) else matches(value, node.value)
            if same != wanted:
                raise NotYet(f"the value is {quoted(node.value)}")

        self._hold(wanted, call("to_have_value", value), check, timeout)

    def _text(
        self,
        wanted: bool,
        matcher: str,
        compare: Callable[[TextMatch, str], bool],
        text: TextMatch | Sequence[TextMatch],
        timeout: Timeout,
    ) -> None:
        is_list = isinstance(text, list | tuple)
        expected = [checked_text(each) for each in (text if is_list else [text])]  # type: ignore[union-attr]

        def check(tree: Tree) -> None:
            nodes, doubt = self._query.find(tree) if is_list else ([only(self._query, tree)], None)
            texts = [text_content(node) for node in nodes]
            same = len(texts) == len(expected) and all(map(compare, expected, texts))
            is_proof = same and compare is contains
            if not is_proof and (doubt := doubt or _unknown_text(nodes)):
                raise NotYet(f"it cannot be told, as {doubt}")
            if same != wanted:
                raise NotYet(f"the text is {', '.join(map(quoted, texts)) or 'missing'}")

        self._hold(wanted, call(matcher, text), check, timeout)

    def _count(self, wanted: bool, count: int, timeout: Timeout) -> None:
        def check(tree: Tree) -> None:
            nodes, doubt = self._query.find(tree)
            if doubt and len(nodes) <= count:
                raise NotYet(f"{len(nodes)} match, but {doubt}")
            if (len(nodes) == count) != wanted:
                raise NotYet(f"{len(nodes)} match\n{candidates(nodes)}".rstrip())

        self._hold(wanted, call("to_have_count", count), check, timeout)


def _checked_call(checked: object) -> str:
    return call("to_be_checked", checked=None if checked is True else checked)


def _is_whole(wanted: TextMatch, text: str) -> bool:
    return matches(wanted, text, exact=not isinstance(wanted, re.Pattern))


def _unknown_text(nodes: list[Node]) -> str | None:
    for top in nodes:
        for node in top.walk():
            is_unread = node.role == "textbox" and node.value is None and node is top
            if is_unread or node.is_cut("name") or node.is_cut("children"):
                return f"the text of {describe(node)} is not known whole"
        if top.source_of("name") == "annotation" and not top.children and top.role != "textbox":
            return f"an annotation has replaced the text of {describe(top)}"
    return None
