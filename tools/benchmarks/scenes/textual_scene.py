"""Like scenes for Termwright's own probe: SCENE. Each "n" changes one widget."""

import sys
from itertools import count

from textual.app import App
from textual.containers import Horizontal
from textual.widgets import Button, Checkbox, Input, Static

ticks = count(1)


class BenchmarkApp(App):
    BINDINGS = (("n", "step"),)
    AUTO_FOCUS = None
    CSS = """
    Input, Checkbox, Button, Horizontal { height: 1; border: none; }
    Horizontal Static { width: 10; }
    """

    def compose(self):
        if sys.argv[1] == "form":
            self.changing = [Input("value", compact=True) for _ in range(10)]
            yield from self.changing
            yield from (Checkbox(f"Option {n}", compact=True) for n in range(5))
            yield from (Button(f"Action {n}", compact=True) for n in range(5))
        else:
            self.changing = [Static(f"r{r}c{c}") for r in range(50) for c in range(20)]
            yield from (Horizontal(*self.changing[at : at + 20]) for at in range(0, 1000, 20))

    def action_step(self):
        if sys.argv[1] == "form":
            self.changing[0].value = f"value {next(ticks):05}"
        else:
            self.changing[0].update(f"{next(ticks):05}", layout=False)


BenchmarkApp().run()
