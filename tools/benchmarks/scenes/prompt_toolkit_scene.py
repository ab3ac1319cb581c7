"""prompt_toolkit scenes: SCENE [SCALE]. Each "n" changes something and draws one frame."""

import sys
from itertools import count

from prompt_toolkit import Application
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import HSplit, Layout, VSplit, Window, to_container
from prompt_toolkit.widgets import Button, Checkbox, Frame, Label, TextArea


def form():
    fields = [TextArea("value", prompt=f"Field {n}: ", multiline=False) for n in range(10)]
    rest = [Checkbox(f"Option {n}") for n in range(5)] + [Button(f"Action {n}") for n in range(5)]

    def step(tick):
        fields[0].text = f"value {tick:05}"

    return Frame(HSplit([*fields, *rest, Window()]), "Form"), step


def windows(rows=30):
    labels = [[Label(f"r{r}c{c}", dont_extend_width=False) for c in range(10)] for r in range(rows)]

    def step(tick):
        labels[tick % rows][tick % 10].text = f"{tick:05}"[: len(f"r{tick % rows}c0")]

    return HSplit([VSplit(row) for row in labels]), step


def buffer(kilobytes=5000):
    field = TextArea(("x" * 79 + "\n") * (kilobytes * 1000 // 80))
    return field, lambda tick: field.buffer.insert_text("a\n")


def churn():
    rows = HSplit([Window(), *(Label("empty") for _ in range(3))])

    def step(tick):
        rows.children[1 + tick % 3] = VSplit([Button(f"B{tick}"), TextArea(f"T{tick}")])

    return rows, step


root, step = globals()[sys.argv[1]](*map(int, sys.argv[2:]))
ticks, keys = count(1), KeyBindings()
keys.add("n", eager=True)(lambda event: step(next(ticks)))
layout = Layout(to_container(root))
Application(layout, key_bindings=keys, full_screen=True, mouse_support=True).run()
