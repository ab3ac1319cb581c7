"""An ordinary app: a list of 300 rows and five columns, with a status line. q quits."""

from prompt_toolkit import Application
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import HSplit, Layout
from prompt_toolkit.widgets import Label, RadioList


def cells(n):
    return [f"Order {n:03}", f"Client {n * 7 % 101}", f"{n * 13 % 97} kg", f"Zone {n % 9}", "open"]


rows = RadioList([(n, "".join(f"{cell:14}" for cell in cells(n))) for n in range(300)])
status = Label(lambda: f"At {rows._selected_index:03} of 300")
keys = KeyBindings()
keys.add("q", eager=True)(lambda event: event.app.exit())
layout = Layout(HSplit([Label("Orders"), rows, status]))
Application(layout, key_bindings=keys, full_screen=True).run()
