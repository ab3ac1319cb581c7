"""An order form. It knows nothing of twinstrument."""

import sys
from functools import partial

from prompt_toolkit import Application
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.key_binding.bindings.focus import focus_next, focus_previous
from prompt_toolkit.layout import HSplit, Layout, ScrollablePane, VSplit, Window
from prompt_toolkit.widgets import Button, Checkbox, Frame, Label, RadioList, TextArea


def main():
    status = Label("Choose an item. F10 quits.", style="reverse")
    customer = TextArea(prompt="Customer: ", multiline=False, focus_on_click=True)
    speed = RadioList([("standard", "Standard"), ("express", "Express")])

    def pressed(label):
        status.text = f"{customer.text or 'Somebody'} pressed {label}."

    labels = [f"Item {number}" for number in range(1, 41)]
    stock = ScrollablePane(HSplit([Button(label, partial(pressed, label)) for label in labels]))
    form = HSplit([customer, Checkbox("Gift wrap"), speed, Window()])
    page = HSplit([VSplit([Frame(form, "Details"), Frame(stock, "Stock", width=30)]), status])

    keys = KeyBindings()
    keys.add("tab")(focus_next)
    keys.add("s-tab")(focus_previous)
    keys.add("f10")(lambda event: event.app.exit(3))
    return Application(Layout(page), key_bindings=keys, full_screen=True, mouse_support=True).run()


if __name__ == "__main__":
    sys.exit(main())
