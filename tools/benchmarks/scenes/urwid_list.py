"""An ordinary app: a list of 300 rows and five columns, with a status line. q quits."""

import urwid


class Row(urwid.Columns):
    def selectable(self):
        return True

    def keypress(self, size, key):
        return key


def cells(n):
    return [f"Order {n:03}", f"Client {n * 7 % 101}", f"{n * 13 % 97} kg", f"Zone {n % 9}", "open"]


def show_position():
    status.set_text(f"At {rows.focus:03} of 300")


def quit_on_q(key):
    if key == "q":
        raise urwid.ExitMainLoop


rows = urwid.SimpleFocusListWalker(
    [urwid.AttrMap(Row([*map(urwid.Text, cells(n))]), None, "chosen") for n in range(300)]
)
status = urwid.Text("At 000 of 300")
urwid.connect_signal(rows, "modified", show_position)
root = urwid.Frame(urwid.ListBox(rows), urwid.Text("Orders"), status)
urwid.MainLoop(root, [("chosen", "standout", "")], unhandled_input=quit_on_q).run()
