"""A form for Termwright's own probe."""

from textual.app import App
from textual.widgets import Button, Label


class Form(App):
    BINDINGS = (("x", "mark"), ("q", "quit"))

    def compose(self):
        yield Label("Pending", id="status")
        yield Button("Save")

    def action_mark(self):
        self.query_one("#status").update("Marked")


Form().run()
