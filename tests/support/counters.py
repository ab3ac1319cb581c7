"""One app in both frameworks. "n" counts, "q" ends it, and a test adds keys with `@on(key)`."""

from textwrap import dedent

from tests.support.playing import script

STATUS = 7
FRAMEWORKS = ["urwid", "prompt_toolkit"]

_OPENINGS = {
    "urwid": """
import os, sys, urwid
handlers = {}
status = urwid.Text("count 0")
secret = urwid.Edit("PIN: ", mask="*")
rows = urwid.Pile([status, urwid.Button("Save"), secret])
show = status.set_text
def add(text): rows.contents.append((urwid.Text(text), rows.options()))
def leave(): raise urwid.ExitMainLoop
def take(keys, raw): return [key for key in keys if key not in handlers or handlers[key]()]
loop = urwid.MainLoop(urwid.Filler(rows, "top"), input_filter=take)
def run(): loop.run()
""",
    "prompt_toolkit": """
import os, sys
from prompt_toolkit import Application
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import HSplit, Layout, Window, to_container
from prompt_toolkit.widgets import Button, Label, TextArea
handlers = {}
status = Label("count 0")
secret = TextArea(prompt="PIN: ", password=True, multiline=False)
rows = HSplit([status, Button("Save"), secret])
def show(text): status.text = text
def add(text): rows.children.append(to_container(Label(text)))
def leave(): app.exit()
keys = KeyBindings()
keys.add("down")(lambda event: app.layout.focus_next())
keys.add("c-c")(lambda event: app.exit(exception=KeyboardInterrupt))
keys.add("c-z")(lambda event: app.suspend_to_background())
layout = Layout(HSplit([rows, Window()]))
app = Application(layout, key_bindings=keys, full_screen=True, mouse_support=True)
def run():
    for key, handler in handlers.items():
        keys.add(key, eager=True)(lambda event, handler=handler: handler())
    app.run(set_exception_handler=False)
""",
}
_COMMON = """
on = lambda key: lambda handler: handlers.__setitem__(key, handler)
count = 0
@on("n")
def _():
    global count
    count += 1
    show(f"count {count}")
on("q")(leave)
"""


def counter_source(framework, extra=""):
    return f"{_OPENINGS[framework]}{_COMMON}{dedent(extra)}\nrun()\nsys.exit({STATUS})\n"


def counter(folder, framework, extra=""):
    return script(folder, counter_source(framework, extra))
