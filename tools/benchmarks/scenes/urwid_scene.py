"""urwid scenes: SCENE [SCALE]. Each "n" changes something and draws one frame."""

import sys
from itertools import count

import urwid


def form():
    fields = [urwid.Edit(f"Field {n}: ", "value") for n in range(10)]
    rest = [urwid.CheckBox(f"Option {n}") for n in range(5)]
    rest += [urwid.Button(f"Action {n}") for n in range(5)]
    root = urwid.LineBox(urwid.ListBox(urwid.SimpleFocusListWalker(fields + rest)), "Form")
    return root, lambda tick: fields[0].set_edit_text(f"value {tick:05}")


def grid(rows, columns=20):
    cells = [[urwid.Text(f"r{r}c{c}") for c in range(columns)] for r in range(rows)]
    return cells, urwid.ListBox(urwid.SimpleFocusListWalker([urwid.Columns(row) for row in cells]))


def table(rows=50):
    cells, root = grid(rows)
    return root, lambda tick: cells[tick % rows][tick % 20].set_text(f"{tick:05}")


def scroll():
    _, root = grid(600)

    def step(tick):
        root.set_focus(tick % 500)
        root.set_focus_valign("top")

    return root, step


class Rows(urwid.ListWalker):
    """Makes each row when it is asked for, however many there are."""

    def __init__(self, length):
        self.length, self.focus, self.made = length, 0, {}

    def __getitem__(self, position):
        if position not in self.made:
            self.made = {p: w for p, w in self.made.items() if abs(p - position) < 100}
            self.made[position] = urwid.Button(f"Row {position}")
        return self.made[position]

    def next_position(self, position):
        if position + 1 >= self.length:
            raise IndexError
        return position + 1

    def prev_position(self, position):
        if position == 0:
            raise IndexError
        return position - 1

    def set_focus(self, position):
        self.focus = position
        self._modified()


def long_list(length=1_000_000):
    root = urwid.ListBox(Rows(length))
    return root, lambda tick: root.set_focus(tick % 900)


def churn():
    rows = urwid.SimpleFocusListWalker([urwid.Text("empty")] * 10)

    def step(tick):
        rows[tick % 10] = urwid.Columns([urwid.Button(f"B{tick}"), urwid.Edit(f"E{tick}")])

    return urwid.ListBox(rows), step


root, step = globals()[sys.argv[1]](*map(int, sys.argv[2:]))
ticks = count(1)


def take_keys(keys, raw):
    for key in keys:
        if key == "n":
            step(next(ticks))
    return [key for key in keys if key == "window resize"]


urwid.MainLoop(root, input_filter=take_keys).run()
