"""Find a node by what a user sees, and act on it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal, NamedTuple, TypeVar

from twinstrument.testing._actions import clicks, filling, navigation, prompts, scrolling
from twinstrument.testing._actions import keyboard as actions
from twinstrument.testing._query import arguments, cells, checks, combining, queries, selectors
from twinstrument.testing._query.errors import Never, NotKnown
from twinstrument.testing._query.queries import Query, Selector
from twinstrument.testing._query.screen_text import by_screen_text
from twinstrument.testing._query.source import call
from twinstrument.testing._session.settling.claims import Claim
from twinstrument.testing._steps.driver import Driver
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.keys import parse_keys
from twinstrument.testing._terminal.mouse import Button
from twinstrument.testing._tree import undrawn
from twinstrument.testing._tree.answers import Unknown
from twinstrument.testing._tree.content import text_of
from twinstrument.testing._tree.texts import TextMatch, checked_text
from twinstrument.testing._tree.tree import Tree
from twinstrument.testing.mouse import Offset, gesture
from twinstrument.testing.output import Output

__tracebackhide__ = True

T = TypeVar("T")


class BoundingBox(NamedTuple):
    """A rectangle of cells. Rows and columns count from 0."""

    row: int
    column: int
    width: int
    height: int


class Scope:
    """The whole app, or a part of it, in which to look."""

    def __init__(self, driver: Driver, query: Query) -> None:
        self._driver, self._query = driver, query

    def get_by_role(
        self,
        role: str,
        *,
        name: TextMatch | None = None,
        exact: bool = False,
        include_hidden: bool = False,
        checked: bool | Literal["mixed"] | None = None,
        disabled: bool | None = None,
        expanded: bool | None = None,
        focused: bool | None = None,
        level: int | None = None,
        selected: bool | None = None,
    ) -> Locator:
        """Find nodes by their role, and by their name and states if those are given.

        `name` is a substring in any case, the whole name with `exact`, or a pattern. `focused` is
        about the framework's own focus, and does not promise where the app sends a key.
        """
        states = {
            "checked": checked, "disabled": disabled, "expanded": expanded, "focused": focused,
            "level": level, "selected": selected,
        }  # fmt: skip
        return self._then(selectors.by_role(role, name, exact, include_hidden, states))

    def get_by_text(self, text: TextMatch, *, exact: bool = False) -> Locator:
        """Find the innermost node that shows this text. It may be this locator's own."""
        return self._then(selectors.by_text(text, exact))

    def get_by_label(self, text: TextMatch, *, exact: bool = False) -> Locator:
        """Find a field by its name or annotated label. Failing both, by the text next to it."""
        return self._then(selectors.by_label(text, exact))

    def get_by_test_id(self, test_id: TextMatch) -> Locator:
        """Find a node by the whole `test_id` of its annotation."""
        return self._then(selectors.by_field("get_by_test_id", "testId", test_id))

    def get_by_type(self, framework_type: TextMatch) -> Locator:
        """Find a widget by the name of its class."""
        return self._then(selectors.by_field("get_by_type", "frameworkType", framework_type))

    def get_by_screen_text(self, text: TextMatch, *, exact: bool = False) -> Locator:
        """Find each run of the terminal's cells that spells a text. On `app` it needs no tree.

        A string matches any part of a line in any case, or with `exact` whole words in their case.
        """
        return self._then(by_screen_text(text, exact))

    def _then(self, selector: Selector) -> Locator:
        return Locator(self._driver, self._query.then(selector))

    @contextmanager
    def _action(
        self, label: str, timeout: float | None, text: str = "", *, force: bool = False
    ) -> Iterator[Step]:
        """`text` is what it is to enter. If it fails, that may have been a secret."""
        label, step = f"{self!r}.{label}", None
        try:
            with self._driver.step("action", label, timeout, self._query, force=force) as step:
                yield step
        except BaseException:
            with self._driver.session.lock:
                self._driver.state.typed_secrets.withhold(text, label, step.label if step else "")
            raise

    def _relabel(self, step: Step, method: str, shown: str) -> None:
        step.label = f"{self!r}.{method}({shown})"

    def _submit(
        self,
        opening: str,
        text: str,
        until: TextMatch | Locator | None,
        force: bool,
        timeout: float | None,
        question: TextMatch | None = None,
    ) -> Output:
        prompts.check_text(text)
        if isinstance(until, Locator) and until._driver is not self._driver:
            raise ValueError("`until` is a locator of another app")
        end = until._query if isinstance(until, Locator) else prompts.checked_end("until", until)
        label = f"{self!r}.{opening}"
        with self._action(f"{opening}…)", timeout, text, force=force) as step:
            if self._query.selectors:
                actions.focus(step, self._query, force=force)
            return Output(self._driver, prompts.submit(step, text, label, end, question))

    def _output_of_keys(self, step: Step, press: Callable[[], list[str]]) -> Output:
        def send_keys() -> None:
            self._relabel(step, "press", f'"{" ".join(press())}"')

        return Output(self._driver, prompts.output_of(step, send_keys))


class Locator(Scope):
    """Finds nodes in the app's tree, again on every frame. Timeouts are in milliseconds."""

    def __repr__(self) -> str:
        return str(self._query)

    def filter(
        self,
        *,
        has_text: TextMatch | None = None,
        has_not_text: TextMatch | None = None,
        has: Locator | None = None,
        has_not: Locator | None = None,
        visible: bool | None = None,
    ) -> Locator:
        """Keep the nodes that hold, or lack, a text or another locator's node."""
        texts = [(has_text, True), (has_not_text, False)]
        wanted_texts = [(checked_text(text), on) for text, on in texts if text is not None]
        inner = []
        for name, each, on in (("has", has, True), ("has_not", has_not, False)):
            if isinstance(each, Locator):
                inner.append((each._query, on))
            elif each is not None:
                raise TypeError(f"`{name}` is a locator, not {each!r}; for text use `{name}_text`")
        if visible is not None:
            arguments.flag("visible", visible)
        source = call(
            "filter", has_text=has_text, has_not_text=has_not_text, has=has, has_not=has_not,
            visible=visible,
        )  # fmt: skip
        return self._then(selectors.filtering(source, self._query, wanted_texts, inner, visible))

    def or_(self, other: Locator) -> Locator:
        """Match what either locator matches. If both match, add `.first` to assert on one."""
        return self._then(combining.either(self._query_of("or_", other)))

    def and_(self, other: Locator) -> Locator:
        """Match the nodes that both locators match."""
        return self._then(combining.both(self._query, self._query_of("and_", other)))

    def _query_of(self, method: str, other: Locator) -> Query:
        if not isinstance(other, Locator) or other._driver is not self._driver:
            raise TypeError(f"{method} takes a locator of the same app, not {other!r}")
        return other._query

    @property
    def first(self) -> Locator:
        """The first match, in document order."""
        return self._then(selectors.at("first", 0))

    @property
    def last(self) -> Locator:
        """The last match, in document order."""
        return self._then(selectors.at("last", -1))

    def nth(self, index: int) -> Locator:
        """Count from zero, in document order."""
        return self._then(selectors.at(call("nth", index), arguments.integer("index", index)))

    def count(self, *, force: bool = False, timeout: float | None = None) -> int:
        """Count the matches, once the app is at rest. To wait for a number, use `to_have_count`.

        Rows that a list has not drawn are not counted. If only they may match, it fails.
        """

        def count(tree: Tree) -> int:
            found = self._query.find_for_count(tree)
            if found.doubt:
                raise Never(f"{len(found.nodes)} match, but {found.doubt}")
            return len(found.nodes)

        return self._read("count", count, force, timeout, Claim.READ)

    def all(self, *, force: bool = False, timeout: float | None = None) -> list[Locator]:
        """Return a locator for each match, once the app is at rest."""
        return [self.nth(index) for index in range(self.count(force=force, timeout=timeout))]

    def is_visible(self, *, force: bool = False, timeout: float | None = None) -> bool:
        """Tell whether some of it is on the screen now. To wait, use `to_be_visible`."""

        def visible(tree: Tree) -> bool:
            if isinstance(answer := checks.visible(self._query, tree).answer, Unknown):
                raise Never(f"it cannot be told, as {answer.reason}")
            return answer

        return self._read("is_visible", visible, force, timeout)

    def text_content(self, *, force: bool = False, timeout: float | None = None) -> str:
        """Return the text of the node and of all that is displayed in it.

        Rows that a list has not drawn are left out. `not_to_contain_text` covers them too.
        """

        def whole(tree: Tree) -> str:
            node = queries.only(self._query, tree)
            if (text := text_of(node)).gaps:
                raise Never(text.gaps[0].why.reason)
            if not text.pieces[0] and (why := undrawn.text_in(tree, node)) is not None:
                raise Never(why.reason)
            return text.pieces[0]

        return self._read("text_content", whole, force, timeout)

    def screen_text(self, *, force: bool = False, timeout: float | None = None) -> str:
        """Return what the terminal shows of it, a line for each row. What is covered is blank."""
        label = f"{self!r}.screen_text()"
        with self._driver.step(
            "read", label, timeout, self._query, cells=[], force=force, claim=Claim.NODE_READ
        ) as step:
            return step.read_tree(lambda t: cells.screen_text(t, queries.only(self._query, t)))

    def bounding_box(
        self, *, force: bool = False, timeout: float | None = None
    ) -> BoundingBox | None:
        """Return (row, column, width, height) of its visible part, or None if it is hidden."""

        def box(tree: Tree) -> BoundingBox | None:
            rect = cells.bounding_box(tree, queries.only(self._query, tree))
            return rect and BoundingBox(*rect)

        return self._read("bounding_box", box, force, timeout)

    def input_value(self, *, force: bool = False, timeout: float | None = None) -> str:
        """Return the value of a textbox or progress bar. A masked one is never known."""

        def value(tree: Tree) -> str:
            if (text := queries.only(self._query, tree).value) is None:
                raise NotKnown("its value is not known")
            return text

        return self._read("input_value", value, force, timeout)

    def domain_state(self, *, force: bool = False, timeout: float | None = None) -> dict[str, Any]:
        """Return the `state` of the node's annotation."""
        return self._read(
            "domain_state", partial(queries.only, self._query), force, timeout
        ).domain_state

    def click(
        self,
        *,
        button: Button = "left",
        modifiers: Sequence[str] = (),
        position: Offset | None = None,
        force: bool = False,
        timeout: float | None = None,
    ) -> None:
        """Wait until the node is visible and enabled, click it, and check that the press arrived.

        `position` is `(row, column)` within `bounding_box()`. `force` waits and checks for nothing.
        """
        how = gesture(button, modifiers, position, force)
        shown = call("click", button=button, modifiers=modifiers, position=position, force=force)
        with self._action(shown, timeout) as step:
            clicks.click(step, self._query, how)

    def dblclick(
        self,
        *,
        button: Button = "left",
        modifiers: Sequence[str] = (),
        position: Offset | None = None,
        force: bool = False,
        timeout: float | None = None,
    ) -> None:
        """Click twice. It fails if the first click moves the node away."""
        how = gesture(button, modifiers, position, force)
        options = {"button": button, "modifiers": modifiers, "position": position, "force": force}
        with self._action(call("dblclick", **options), timeout) as step:
            clicks.click(step, self._query, how, times=2)

    def hover(
        self,
        *,
        modifiers: Sequence[str] = (),
        position: Offset | None = None,
        force: bool = False,
        timeout: float | None = None,
    ) -> None:
        """Move the mouse onto the node. It fails if the app asks for no moves, or diverts this."""
        how = gesture("left", modifiers, position, force)
        shown = call("hover", modifiers=modifiers, position=position, force=force)
        with self._action(shown, timeout) as step:
            clicks.hover(step, self._query, how)

    def drag_to(
        self,
        target: Locator,
        *,
        source_position: Offset | None = None,
        target_position: Offset | None = None,
        force: bool = False,
        timeout: float | None = None,
    ) -> None:
        """Press the left button on this node, move onto the target, and release it there."""
        self._query_of("drag_to", target)
        start = gesture(position=source_position, force=force)
        end = gesture(position=target_position, force=force)
        name = f"{self!r}.{call('drag_to', target, force=force)}"
        others = [target._query] if self._query.reads_cells or target._query.reads_cells else None
        with self._driver.step("action", name, timeout, self._query, cells=others) as step:
            clicks.drag(step, self._query, target._query, start, end)

    def wheel(self, notches: int, *, force: bool = False, timeout: float | None = None) -> None:
        """Turn the wheel over the node: down, or up for a negative number.

        It fails if a notch goes to a widget elsewhere, unless `force` is given.
        """
        arguments.integer("notches", notches)
        with self._action(
            call("wheel", notches, force=arguments.flag("force", force)), timeout
        ) as step:
            clicks.wheel(step, self._query, notches, force=force)

    def check(self, *, timeout: float | None = None) -> None:
        """Use the keyboard if the control is focused, and otherwise the mouse."""
        with self._action("check()", timeout) as step:
            actions.set_checked(step, self._query, True)

    def uncheck(self, *, timeout: float | None = None) -> None:
        """Clear a checkbox, as `check` sets it, and wait for the new state."""
        with self._action("uncheck()", timeout) as step:
            actions.set_checked(step, self._query, False)

    def fill(self, text: str, *, timeout: float | None = None) -> None:
        """Focus a textbox, replace its text, and wait until it holds the new one."""
        arguments.string("text", text)
        with self._action("fill(…)", timeout, text) as step:
            self._relabel(step, "fill", filling.fill(step, self._query, text))

    def submit(
        self,
        text: str,
        *,
        until: TextMatch | Locator | None = None,
        force: bool = False,
        timeout: float | None = None,
    ) -> Output:
        """Focus a field, and enter a command as `app.submit` does."""
        return self._submit("submit(", text, until, force, timeout)

    def focus(self, *, timeout: float | None = None) -> None:
        """Click a textbox that is not focused. Any other control must be reached by keyboard."""
        with self._action("focus()", timeout) as step:
            actions.focus(step, self._query)

    def press(self, keys: str, *, force: bool = False, timeout: float | None = None) -> Output:
        """Focus the node and press keys, such as "Enter" or "Control+a Delete".

        It fails if they reach another field or control, unless a key such as Tab has led there.
        """
        chords = parse_keys(arguments.string("keys", keys))
        with self._action("press(…)", timeout, actions.text_of(chords)) as step:
            node = actions.focus(step, self._query, force=force)
            return self._output_of_keys(
                step, lambda: actions.press(step, chords, force=force, to=node)
            )

    def type(self, text: str, *, force: bool = False, timeout: float | None = None) -> None:
        """Focus the node and type at its cursor, key by key. It fails if another field gets one."""
        arguments.string("text", text)
        with self._action("type(…)", timeout, text) as step:
            node = actions.focus(step, self._query, force=force)
            self._relabel(step, "type", actions.type_keys(step, text, force=force, to=node))

    def paste(self, text: str, *, force: bool = False, timeout: float | None = None) -> None:
        """Focus the node and paste at its cursor, bracketed if the app has asked for that."""
        arguments.string("text", text)
        with self._action("paste(…)", timeout, text) as step:
            node = actions.focus(step, self._query, force=force)
            self._relabel(step, "paste", actions.paste(step, text, force=force, to=node))

    def scroll_into_view(self, *, timeout: float | None = None) -> Locator:
        """Scroll its list, by keys or by the wheel, until it is visible. Return this locator."""
        with self._action("scroll_into_view()", timeout) as step:
            scrolling.scroll_into_view(step, self._query)
        return self

    def press_until_focused(self, key: str, *, timeout: float | None = None) -> Locator:
        """Press a key until the node has the focus, and return this locator."""
        return self._press_until("focused", key, timeout)

    def press_until_selected(self, key: str, *, timeout: float | None = None) -> Locator:
        """Press a key until the item is the selected one, and return this locator."""
        return self._press_until("selected", key, timeout)

    def _press_until(self, state: str, key: str, timeout: float | None) -> Locator:
        chords = parse_keys(arguments.string("key", key))
        with self._action(call(f"press_until_{state}", key), timeout) as step:
            navigation.press_until(step, self._query, chords, state)
        return self

    def _read(
        self,
        method: str,
        read: Callable[[Tree], T],
        force: bool,
        timeout: float | None,
        claim: Claim = Claim.NODE_READ,
    ) -> T:
        label, claim = f"{self!r}.{method}()", Claim.READ if self._query.is_negated else claim
        with self._driver.step(
            "read", label, timeout, self._query, force=force, claim=claim
        ) as step:
            return step.read_tree(read)
