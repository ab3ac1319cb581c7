"""A shop whose checkout crashes if "Express" is on and the count is negative.

Each button adds its label to the file that PRESSED names. MOUSE=off leaves only the keyboard.
"""

import os

import urwid

express, count = urwid.CheckBox("Express"), urwid.Edit("Count: ", "1")
status = urwid.Text("")


def button(label, action=lambda: None):
    def pressed(_):
        with open(os.environ.get("PRESSED", os.devnull), "a") as log:
            print(label, file=log)
        action()

    return urwid.Button(label, pressed)


def show(*widgets):
    loop.widget = urwid.Filler(urwid.Pile([*widgets, status]), "top")


def leave():
    raise urwid.ExitMainLoop


def home():
    show(
        urwid.Edit("Name: "),
        urwid.CheckBox("Newsletter"),
        button("Help", lambda: show(urwid.Text("Order something."), button("Back", home))),
        button("Shop", shop),
        button("Delete account"),
        button("Quit", leave),
    )


def shop():
    show(urwid.CheckBox("Gift wrap"), express, button("Basket", basket), button("Back", home))


def basket():
    show(urwid.Edit("Note: "), count, button("Checkout", checkout), button("Back", shop))


def checkout():
    show(button("Print"), button("Pay", pay), button("Back", basket), button("Cancel", home))


def pay():
    if express.state and count.edit_text.startswith("-"):
        raise ValueError(f"cannot send {count.edit_text} parcels")
    status.set_text("Paid")


loop = urwid.MainLoop(urwid.SolidFill(), handle_mouse=os.environ.get("MOUSE") != "off")
home()
loop.run()
