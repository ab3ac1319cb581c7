"""A random form for each seed in turn. F8 shows the next, and F9 appends its state to a file."""

import json
import random
import sys

from prompt_toolkit import Application
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.key_binding.bindings.focus import focus_next, focus_previous
from prompt_toolkit.layout import HSplit, Layout, VSplit
from prompt_toolkit.widgets import Button, Checkbox, Frame, Label, TextArea

import twinstrument


class Form:
    def __init__(self, seed):
        self.random, self.controls, self.presses = random.Random(seed), {}, {}
        tabs = KeyBindings()
        if seed % 3 != 1:
            tabs.add("tab")(focus_next)
            tabs.add("s-tab")(focus_previous)
        rows = [self.row(is_plain=seed % 3 == 0) for _ in range(5)]
        self.layout = Layout(HSplit([*rows, footer], key_bindings=tabs), self.controls["c0"])

    def row(self, is_plain):
        row = VSplit([self.control() for _ in range(self.random.choice([1, 2, 3]))], padding=1)
        rivals = KeyBindings()
        if not is_plain:
            rivals.add(self.random.choice(["tab", "s-tab", "end", "c-u"]))(lambda event: None)
        return Frame(row, key_bindings=rivals) if self.random.random() < 0.5 else row

    def control(self):
        name, choice = f"c{len(self.controls)}", self.random.choice
        text = choice(["", "old", "old text", "two\nlines"])
        field = TextArea(
            text,
            multiline="\n" in text,
            height=text.count("\n") + 1,
            password=choice([False, False, True]),
            focus_on_click=choice([False, False, True]),
        )
        button = Button(name, lambda: self.presses.update({name: self.presses[name] + 1}))
        self.presses[name] = 0
        control = self.controls[name] = choice([field, field, button, Checkbox(name)])
        twinstrument.annotate(control, test_id=name, key=f"form @ {name}")
        return control

    def state(self):
        values = {
            name: self.presses[name]
            if isinstance(control, Button)
            else control.checked
            if isinstance(control, Checkbox)
            else control.text
            for name, control in self.controls.items()
        }
        focus = next(name for name, each in self.controls.items() if self.layout.has_focus(each))
        return {"values": values, "focus": focus, "spare": []}


keys = KeyBindings()


@keys.add("f8")
def _(event):
    global form
    form = Form(next(seeds))
    event.app.layout = form.layout
    form.layout.update_parents_relations()  # for a key that comes before the next frame


@keys.add("f9")
def _(event):
    global reports
    with open(sys.argv[1], "a") as file:
        print(json.dumps(form.state()), file=file)
    reports += 1


seeds, reports = iter(range(int(sys.argv[2]), 1 << 30)), 0
footer = Label(lambda: f"report {reports}")
form = Form(next(seeds))
has_mouse = sys.argv[3] == "mouse"
Application(form.layout, key_bindings=keys, full_screen=True, mouse_support=has_mouse).run()
