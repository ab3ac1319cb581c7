"""Assertions on the nodes that a locator finds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

from twinstrument.testing._query import arguments, checks
from twinstrument.testing._query.checks import Judgement
from twinstrument.testing._query.errors import Never
from twinstrument.testing._query.queries import only
from twinstrument.testing._query.source import call
from twinstrument.testing._tree.texts import (
    TextMatch,
    checked_text,
)
from twinstrument.testing._tree.tree import Tree
from twinstrument.testing.assertions.base import Patience, Timeout, is_empty
from twinstrument.testing.assertions.fields import FieldAssertions
from twinstrument.testing.assertions.looks import LooksAssertions

__tracebackhide__ = True


class LocatorAssertions(FieldAssertions, LooksAssertions):
    """Returned by `expect(locator)`. Each retries until its timeout, in milliseconds."""

    def to_be_visible(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """Some of it is on the screen. Being covered by a dialog does not hide it."""
        self._visible(True, "to_be_visible()", True, Patience(timeout, force))

    def not_to_be_visible(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """The same as `to_be_hidden`."""
        self._visible(False, "to_be_visible()", False, Patience(timeout, force))

    def to_be_hidden(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """Nothing matches, or none of it is on the screen.

        A row that has scrolled away is hidden. To show that it is gone, use `to_have_count(0)`.
        """
        self._visible(True, "to_be_hidden()", False, Patience(timeout, force))

    def not_to_be_hidden(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """The same as `to_be_visible`."""
        self._visible(False, "to_be_hidden()", True, Patience(timeout, force))

    def to_be_focused(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """The framework's focus is on this node, in this row, or on the row that has this text.

        An app's own code may still keep a key, or send it elsewhere.
        """
        self._state(True, "to_be_focused()", "focused", True, Patience(timeout, force))

    def not_to_be_focused(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """The framework's focus is known to be elsewhere."""
        self._state(False, "to_be_focused()", "focused", True, Patience(timeout, force))

    def to_be_checked(
        self,
        *,
        checked: bool | Literal["mixed"] = True,
        force: bool = False,
        timeout: Timeout = None,
    ) -> None:
        """A checkbox or radio button is checked, or has the state given as `checked`."""
        self._state(True, _checked_call(checked), "checked", checked, Patience(timeout, force))

    def not_to_be_checked(
        self,
        *,
        checked: bool | Literal["mixed"] = True,
        force: bool = False,
        timeout: Timeout = None,
    ) -> None:
        """It is known to have another state than `checked`."""
        self._state(False, _checked_call(checked), "checked", checked, Patience(timeout, force))

    def to_be_selected(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """It is the current item of its list, menu, table or tabs."""
        self._state(True, "to_be_selected()", "selected", True, Patience(timeout, force))

    def not_to_be_selected(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """It can be selected, and is not."""
        self._state(False, "to_be_selected()", "selected", True, Patience(timeout, force))

    def to_be_expanded(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """It shows what it can fold away."""
        self._state(True, "to_be_expanded()", "expanded", True, Patience(timeout, force))

    def not_to_be_expanded(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """It can be expanded, and is not."""
        self._state(False, "to_be_expanded()", "expanded", True, Patience(timeout, force))

    def to_be_enabled(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """It is known not to be disabled."""
        self._state(True, "to_be_enabled()", "disabled", False, Patience(timeout, force))

    def not_to_be_enabled(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """The same as `to_be_disabled`."""
        self._state(False, "to_be_enabled()", "disabled", False, Patience(timeout, force))

    def to_be_disabled(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """The framework or an annotation says that it takes no input."""
        self._state(True, "to_be_disabled()", "disabled", True, Patience(timeout, force))

    def not_to_be_disabled(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """The same as `to_be_enabled`."""
        self._state(False, "to_be_disabled()", "disabled", True, Patience(timeout, force))

    def to_have_value(
        self, value: TextMatch, *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """The whole value of a textbox or progress bar. A masked one is never known."""
        self._value(True, value, Patience(timeout, force))

    def not_to_have_value(
        self, value: TextMatch, *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """The value is known, and is another."""
        self._value(False, value, Patience(timeout, force))

    def to_have_text(
        self, text: TextMatch | Sequence[TextMatch], *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """The whole text, with whitespace collapsed. A list gives one text for each match."""
        self._text(True, text, Patience(timeout, force))

    def not_to_have_text(
        self, text: TextMatch | Sequence[TextMatch], *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """The text is known to be another."""
        self._text(False, text, Patience(timeout, force))

    def to_contain_text(
        self, text: TextMatch, *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """The text of the node, or of what is in it, has this part, in this case."""
        self._contains(True, text, Patience(timeout, force))

    def not_to_contain_text(
        self, text: TextMatch, *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """The whole text is known and lacks this part, which the screen does not show there.

        The rows that a list has not drawn are a part of its text.
        """
        self._contains(False, text, Patience(timeout, force))

    def to_have_count(self, count: int, *, force: bool = False, timeout: Timeout = None) -> None:
        """So many nodes match. Rows that a list has not drawn are not counted.

        A count of 0 also needs that none of those rows may match.
        """
        self._count(True, count, Patience(timeout, force))

    def not_to_have_count(
        self, count: int, *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """The number of matches is known to be another."""
        self._count(False, count, Patience(timeout, force))

    def _hold(
        self,
        wanted: bool,
        matcher: str,
        check: Callable[[Tree], Judgement],
        patience: Patience,
        *,
        of_nothing: bool = False,
    ) -> None:
        with self._step(wanted, matcher, patience, is_absence=of_nothing or not wanted) as step:
            step.until_tree(lambda tree: check(tree).require(wanted))

    def _visible(self, wanted: bool, matcher: str, visible: bool, patience: Patience) -> None:
        with self._step(wanted, matcher, patience, is_absence=not visible) as step:
            step.until_tree(lambda tree: checks.visible(self._query, tree).require(visible))

    def _state(
        self, wanted: bool, matcher: str, state: str, value: object, patience: Patience
    ) -> None:
        check = partial(checks.state, self._query, state, arguments.state(state, value))
        self._hold(wanted, matcher, check, patience)

    def _value(self, wanted: bool, value: TextMatch, patience: Patience) -> None:
        def check(tree: Tree) -> Judgement:
            if only(self._query, tree).masked:
                self._driver.secrets.add(str(value))
                raise Never("the field is masked, so its value never leaves the app")
            return checks.value(self._query, value, tree)

        self._hold(
            wanted,
            call("to_have_value", checked_text(value)),
            check,
            patience,
            of_nothing=is_empty(value),
        )

    def _text(
        self, wanted: bool, text: TextMatch | Sequence[TextMatch], patience: Patience
    ) -> None:
        if isinstance(text, list | tuple):
            check = partial(checks.texts, self._query, [checked_text(each) for each in text])
        else:
            check = partial(checks.whole_text, self._query, checked_text(text))
        self._hold(wanted, call("to_have_text", text), check, patience, of_nothing=is_empty(text))

    def _contains(self, wanted: bool, text: TextMatch, patience: Patience) -> None:
        check = partial(checks.part_of_text, self._query, checked_text(text))
        self._hold(wanted, call("to_contain_text", text), check, patience)

    def _count(self, wanted: bool, count: int, patience: Patience) -> None:
        check = partial(checks.count, self._query, arguments.integer("count", count, least=0))
        self._hold(wanted, call("to_have_count", count), check, patience, of_nothing=count == 0)


def _checked_call(checked: object) -> str:
    return call("to_be_checked", checked=None if checked is True else checked)
