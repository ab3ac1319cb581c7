"""On random forms, a focus recipe brings urwid's keys to its control and does nothing else."""

from __future__ import annotations

import random
from typing import Any

import urwid as _urwid

from twinstrument.certify.oracles.urwid.controls import perform
from twinstrument.certify.oracles.urwid.scenes import expect, expect_most, observing
from twinstrument.probes.subjects import identity_of
from twinstrument.probes.urwid.frames import frame_of
from twinstrument.publishing import snapshot_of

urwid: Any = _urwid

_SIZE = (72, 16)
_ROUNDS = 6
_OTHER_KEYS = ("home", "end", "left", "right", "up", "down", "x")


class _Forwarding(urwid.WidgetWrap):  # type: ignore[misc]
    def keypress(self, size: Any, key: str) -> Any:
        if key == "f1":
            return None
        return self._w.keypress(size, key)


class _Keeping(urwid.WidgetWrap):  # type: ignore[misc]
    def keypress(self, size: Any, key: str) -> None:
        super().keypress(size, key)


class _Turning(urwid.WidgetWrap):  # type: ignore[misc]
    def keypress(self, size: Any, key: str) -> Any:
        return super().keypress(size, {"up": "down", "left": "right"}.get(key, key))


class _Form:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.controls: list[Any] = []
        self.pressed: list[Any] = []
        rows = [self._widget(2) for _ in range(self.random.randint(3, 7))]
        if seed % 2:
            self.root = urwid.Frame(urwid.ListBox(urwid.SimpleFocusListWalker(rows)))
        else:
            self.root = urwid.Filler(urwid.Pile(rows), "top")

    def state(self) -> list[object]:
        return [
            self.pressed.count(each)
            if isinstance(each, urwid.Button)
            else getattr(each, "state", None) or getattr(each, "edit_text", None)
            for each in self.controls
        ]

    def _widget(self, depth: int) -> Any:
        choice, number = self.random.choice, self.random.randint
        if depth == 0 or self.random.random() < 0.4:
            return self._control()
        inner = [self._widget(depth - 1) for _ in range(number(1, 3))]
        if (shape := number(0, 4)) == 0:
            group = urwid.GridFlow(inner, 22, 1, 0, choice(["left", "center"]))
        elif shape == 1:
            group = urwid.Pile(inner)
        else:
            group = urwid.Columns([("weight", number(2, 3), each) for each in inner], number(0, 2))
        wrap: Any = choice([
            *[lambda: group] * 6,
            lambda: urwid.AttrMap(group, None),
            lambda: urwid.BoxAdapter(urwid.ListBox(urwid.SimpleListWalker([group])), 4),
            lambda: urwid.LineBox(group),
            lambda: urwid.Padding(group, left=number(0, 4), right=1),
            lambda: choice([_Forwarding, _Keeping, _Turning])(group),
        ])  # fmt: skip
        return wrap()

    def _control(self) -> Any:
        choice = self.random.choice
        if self.random.random() < 0.15:
            return choice([urwid.Text("t"), urwid.WidgetDisable(urwid.Button("off"))])
        edit = urwid.Edit("e:", choice(["", "", "ab", "a\nb", "long enough"]))
        button = urwid.Button("b", self.pressed.append)
        self.controls.append(choice([edit, edit, button, button, urwid.CheckBox("c")]))
        return self.controls[-1]


def check(seeds: range = range(16)) -> None:
    with observing():
        judged = sum(_play(seed) > 0 for seed in seeds)
    expect_most(judged, len(seeds), "forms had a focus recipe")


def _play(seed: int) -> int:
    """Return the number of recipes that were tried."""
    form, tried = _Form(seed), 0
    for _ in range(_ROUNDS):
        try:
            form.root.render(_SIZE, focus=True)
            form.root.keypress(_SIZE, form.random.choice(_OTHER_KEYS))
            canvas = form.root.render(_SIZE, focus=True)
        except Exception:  # urwid raises errors of many types for a layout with too little room
            break
        nodes = {node["id"]: node for node in snapshot_of(frame_of(canvas, _SIZE))["nodes"]}
        offers = [
            (index, node)
            for index, control in enumerate(form.controls)
            if "focus" in (node := nodes.get(f"n{identity_of(control)}", {})).get("actions", ())
        ]
        if offers:
            _try(form, *form.random.choice(offers), seed)
            tried += 1
    return tried


def _try(form: _Form, index: int, node: dict[str, Any], seed: int) -> None:
    where = f"seed {seed}: {node['inputRecipes']} of control {index}"
    before = form.state()
    spare = perform(node, "focus", form.root, size=_SIZE)
    expect(not spare and form.state() == before, lambda: f"{where} left {spare}, or had an effect")
    if others := [each["action"] for each in node["inputRecipes"] if each["action"] != "focus"]:
        value = f"{form.random.randrange(1000)}{len(str(before[index]))}"
        perform(node, others[0], form.root, value, size=_SIZE)
        is_filled = others[0] != "setValue" or form.state()[index] == value
        expect(is_filled, lambda: f"{where} gave {form.state()}")
    else:
        form.root.keypress(_SIZE, " ")
    changed = [number for number, now in enumerate(form.state()) if now != before[number]]
    expect(changed == [index], lambda: f"{where} led to {changed}")
