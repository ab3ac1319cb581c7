"""An order form. It knows nothing of twinstrument."""

import sys

import urwid

PALETTE = [
    ("title", "white,bold", "dark blue"),
    ("field", "white", "dark gray"),
    ("focus", "black", "light cyan"),
    ("status", "black", "light gray"),
]


def main():
    status = urwid.Text("Choose an item. F10 quits.")
    customer, code = urwid.Edit("Customer: "), urwid.Edit("Voucher:  ", mask="*")
    speeds = []
    options = [
        urwid.CheckBox("Gift wrap"),
        urwid.RadioButton(speeds, "Standard"),
        urwid.RadioButton(speeds, "Express"),
    ]

    def pressed(button):
        status.set_text(f"{customer.edit_text or 'Somebody'} pressed {button.label}.")

    def leave(key):
        if key == "f10":
            sys.exit(3)

    def lit(widgets, style=None):
        return [urwid.AttrMap(widget, style, "focus") for widget in widgets]

    form = urwid.Pile([*lit([customer, code], "field"), urwid.Divider(), *lit(options)])
    stock = urwid.ListBox(lit(urwid.Button(f"Item {n}", pressed) for n in range(1, 41)))
    body = urwid.Columns(
        [urwid.LineBox(urwid.Filler(form, "top"), "Details"), urwid.LineBox(stock, "Stock")]
    )
    title = urwid.AttrMap(urwid.Text("New order", "center"), "title")
    page = urwid.Frame(body, title, urwid.AttrMap(status, "status"))
    urwid.MainLoop(page, PALETTE, unhandled_input=leave).run()


if __name__ == "__main__":
    main()
