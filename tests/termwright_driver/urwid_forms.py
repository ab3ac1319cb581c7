"""A random form for each seed in turn. F8 shows the next, and F9 appends its state to a file."""

import json
import random
import sys

import urwid

import twinstrument


class NoClicks(urwid.WidgetWrap):
    def mouse_event(self, size, event, button, col, row, focus):
        return False


class ClicksPastTheFocus(urwid.Pile):
    def mouse_event(self, size, event, button, col, row, focus):
        return self.contents[0][0].mouse_event(size, event, button, col, row, focus)


class NoHome(urwid.WidgetWrap):
    def keypress(self, size, key):
        if key == "home":
            return None
        return super().keypress(size, key)


class NoArrows(urwid.WidgetWrap):
    def keypress(self, size, key):
        if key in ("up", "down"):
            return None
        return super().keypress(size, key)


class Form:
    def __init__(self, seed):
        self.random, self.controls, self.presses, self.spare = random.Random(seed), {}, {}, []
        rows = [self.row(is_plain=seed % 3 == 0) for _ in range(6)]
        if seed % 2:
            self.root = urwid.ListBox(urwid.SimpleFocusListWalker(rows))
        else:
            self.root = urwid.Filler(urwid.Pile(rows), "top")

    def row(self, is_plain):
        controls = [self.control() for _ in range(self.random.choice([1, 1, 2, 3]))]
        row = urwid.Columns(controls, 1) if len(controls) > 1 else controls[0]
        wrappers = [urwid.LineBox, lambda row: urwid.AttrMap(row, None)]
        if not is_plain:
            wrappers += [NoClicks, NoHome, NoArrows, lambda row: ClicksPastTheFocus([row])]
        return self.random.choice(wrappers)(row) if self.random.random() < 0.6 else row

    def control(self):
        name, choice = f"c{len(self.controls)}", self.random.choice
        text = choice(["", "old", "old text", "two\nlines"])
        edit = urwid.Edit(f"{name} ", text, "\n" in text, mask=choice([None, None, "*"]))
        button = urwid.Button(name, lambda _: self.presses.update({name: self.presses[name] + 1}))
        self.presses[name] = 0
        control = self.controls[name] = choice([edit, edit, button, urwid.CheckBox(name)])
        twinstrument.annotate(control, test_id=name, key=f"form @ {name}")
        return control

    def state(self):
        values = {
            name: self.presses[name]
            if isinstance(control, urwid.Button)
            else getattr(control, "edit_text", getattr(control, "state", None))
            for name, control in self.controls.items()
        }
        widget = self.root
        while widget is not None and widget not in self.controls.values():
            inner = getattr(widget, "original_widget", None) or getattr(widget, "_w", None)
            widget = widget.focus if inner is None else inner
        focus = next((name for name, each in self.controls.items() if each is widget), None)
        return {"values": values, "focus": focus, "spare": self.spare}


def on_key(key):
    global form, reports
    if key == "f8":
        form = Form(next(seeds))
        frame.body = form.root
    elif key == "f9":
        with open(sys.argv[1], "a") as file:
            print(json.dumps(form.state()), file=file)
        reports += 1
        frame.footer.set_text(f"report {reports}")
    elif isinstance(key, str):
        form.spare.append(key)


seeds, reports = iter(range(int(sys.argv[2]), 1 << 30)), 0
form = Form(next(seeds))
frame = urwid.Frame(form.root, footer=urwid.Text("report 0"))
urwid.MainLoop(frame, unhandled_input=on_key, handle_mouse=sys.argv[3] == "mouse").run()
