"""Keys reach the node that is published as focused, and its recipes do what they say."""

from __future__ import annotations

import random
from functools import partial
from typing import Any

from prompt_toolkit.application import Application
from prompt_toolkit.enums import EditingMode
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.key_binding.bindings.focus import focus_next
from prompt_toolkit.layout import HSplit, Layout, ScrollablePane
from prompt_toolkit.widgets import Button, Checkbox, Frame, RadioList, TextArea

from twinstrument.certify.oracles.prompt_toolkit.stage import (
    Stage,
    blaming,
    perform,
    require_judged,
)
from twinstrument.testing._protocol.tree import Node

_ACTIONS = {"button": "activate", "checkbox": "toggle", "radio": "toggle", "textbox": "setValue"}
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


def check(seeds: range = range(8)) -> None:
    judged = 0
    for seed in seeds:
        form = Form(seed)
        with blaming(f"the form of seed {seed}"):
            perform(form.app, partial(_walk, form))
        judged += form.judged
    require_judged(judged, 3 * len(seeds), "recipes")


def _walk(form: Form, stage: Stage) -> None:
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


def _try_recipe(form: Form, stage: Stage, node: Node, number: int) -> None:
    before = form.state()
    stage.perform(node, _ACTIONS[node.role], "new")
    after = form.state()
    changed = [index for index, old in enumerate(before) if old != after[index]]
    assert changed == [number], f"the recipe of {node}, control {number}, changed {changed}"
    now = stage.tree.by_id[node.id]
    if node.role == "textbox":
        assert after[number] == now.value == "new", f"setValue left {after[number]!r}"
    elif node.role != "button":
        assert now.state["checked"] and not node.state["checked"], f"{node} was not toggled"
