"""Keys reach the node that is published as focused, and its recipes do what they say."""

from __future__ import annotations

import random
from functools import partial
from typing import Any

from prompt_toolkit.application import Application
from prompt_toolkit.enums import EditingMode
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.key_binding.bindings.focus import focus_next, focus_previous
from prompt_toolkit.layout import ConditionalContainer, HSplit, Layout, ScrollablePane
from prompt_toolkit.widgets import Button, Checkbox, Dialog, Frame, RadioList, TextArea

from twinstrument.certify.oracles.prompt_toolkit.stage import (
    StagedApplication,
    blaming,
    perform,
    require_judged,
)
from twinstrument.testing._tree.tree import Node

_ACTIONS = {"button": "activate", "checkbox": "toggle", "radio": "toggle", "textbox": "setValue"}
_JUMPS = 5
_RIVAL_KEYS = ("enter", " ", "end", "c-u", "c-end", "backspace")


class Form:
    """Random controls, among bindings that compete with theirs at every level."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.controls: list[Any] = []
        self.pressed: list[int] = []
        self.judged = 0  # recipes tried
        self.contested = seed % 2 == 1
        self.mode = EditingMode.VI if seed % 4 > 1 else EditingMode.EMACS

    def app(self) -> Application[None]:
        groups = [
            Frame(HSplit([self._control() for _ in range(3)]), key_bindings=self._rivals())
            for _ in range(2)
        ]
        bindings = self._rivals()
        bindings.add("f6")(focus_next)
        layout = Layout(ScrollablePane(HSplit(groups)))
        return Application(
            layout,
            key_bindings=bindings,
            full_screen=True,
            editing_mode=self.mode,
            enable_page_navigation_bindings=self.random.choice([False, True]),
        )

    def state(self) -> list[object]:
        return [
            self.pressed.count(number)
            if isinstance(control, Button)
            else control.text
            if isinstance(control, TextArea)
            else (control.current_value, *control.current_values)
            for number, control in enumerate(self.controls)
        ]

    def _rivals(self) -> KeyBindings:
        bindings = KeyBindings()
        if self.contested:
            for key in self.random.sample(_RIVAL_KEYS, 2):
                eager, active = self.random.random() < 0.4, self.random.random() < 0.8
                bindings.add(key, eager=eager, filter=active)(lambda event: None)
        return bindings

    def _control(self) -> Any:
        number = len(self.controls)
        text = self.random.choice(["", "one", "one two\n\nthree"])
        field = TextArea(text, multiline="\n" in text, height=2)
        field.buffer.cursor_position = self.random.randint(0, len(text))
        radios = RadioList([(1, "first"), (2, "second")])
        radios.current_value = 2
        button = Button("go", partial(self.pressed.append, number))
        self.controls.append(self.random.choice([field, field, radios, button, Checkbox("box")]))
        return self.controls[-1]


class _TabbedForm(Form):
    """Tab moves the focus, unless a group keeps it. Some groups are hidden, and some modal."""

    def app(self) -> Application[None]:
        def group(is_first: bool) -> Any:
            body, bindings = HSplit([self._control() for _ in range(2)]), self._rivals()
            if self.contested and self.random.random() < 0.4:
                key = self.random.choice(["tab", "s-tab", "down"])
                bindings.add(key, eager=True)(lambda event: None)
            shape = self.random.randrange(8)
            if shape == 0 and not is_first:
                return ConditionalContainer(body, self.random.random() < 0.5)
            return Dialog(body) if shape == 1 else Frame(body, key_bindings=bindings)

        bindings = KeyBindings()
        for key, move in (("f6", focus_next), ("tab", focus_next), ("s-tab", focus_previous)):
            bindings.add(key)(move)
        layout = Layout(ScrollablePane(HSplit([group(number == 0) for number in range(3)])))
        return Application(layout, key_bindings=bindings, full_screen=True, editing_mode=self.mode)


def check(seeds: range = range(8)) -> None:
    judged = jumps = 0
    for seed in seeds:
        form = Form(seed)
        with blaming(f"the form of seed {seed}"):
            perform(form.app, partial(_walk, form))
            tabbed = _TabbedForm(seed)
            perform(tabbed.app, partial(_jump, tabbed), (40, 24))
        judged += form.judged
        jumps += tabbed.judged
    require_judged(judged, 3 * len(seeds), "recipes")
    require_judged(jumps, 2 * len(seeds), "focus recipes")


def _jump(form: _TabbedForm, stage: StagedApplication) -> None:
    """Send a focus recipe and the control's own with no frame between, as the driver does."""
    for _ in range(_JUMPS):
        offers = [
            (number, node)
            for number, control in enumerate(form.controls)
            if (owner := stage.node_of(control)) is not None
            for node in owner.walk()
            if node.recipe("focus") and not (node.role == "radio" and node.state["checked"])
        ]
        if offers:
            number, node = form.random.choice(offers)
            before, action = form.state(), _ACTIONS[node.role]
            if node.recipe(action) is not None and form.random.random() < 0.7:
                value = f"new{form.judged}"
                stage.perform(node, "focus", action, value=value)
                assert _changed(form, before) == [number], f"{action} of {node} went astray"
                assert node.role != "textbox" or form.state()[number] == value, form.state()
            else:
                stage.perform(node, "focus")
                assert not _changed(form, before), f"focusing {node} had an effect"
            assert stage.tree.by_id[node.id].state["focused"], f"{node} did not get the focus"
            form.judged += 1
        stage.press("F6")


def _changed(form: Form, before: list[object]) -> list[int]:
    return [index for index, now in enumerate(form.state()) if now != before[index]]


def _walk(form: Form, stage: StagedApplication) -> None:
    for number, control in enumerate(form.controls):
        focused = [node for node in stage.tree.nodes if node.state.get("focused")]
        assert len(focused) == 1, f"{len(focused)} nodes are focused"
        node, owner = focused[0], stage.node_of(control)
        assert owner in (node, node.parent), f"{node} is focused, not control {number}"
        if node.recipe(_ACTIONS[node.role]) is not None:
            _try_recipe(form, stage, node, number)
            form.judged += 1
        else:
            assert form.contested, f"{node} has no recipe"
        stage.press("F6")


def _try_recipe(form: Form, stage: StagedApplication, node: Node, number: int) -> None:
    before = form.state()
    stage.perform(node, _ACTIONS[node.role], value="new")
    after, changed = form.state(), _changed(form, before)
    assert changed == [number], f"the recipe of {node}, control {number}, changed {changed}"
    now = stage.tree.by_id[node.id]
    if node.role == "textbox":
        assert after[number] == now.value == "new", f"setValue left {after[number]!r}"
    elif node.role != "button":
        assert now.state["checked"] and not node.state["checked"], f"{node} was not toggled"
