"""The frameworks and loops that the adversary's app runs on, behind one interface."""

import asyncio
import logging
import os
import select
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import contextmanager, nullcontext

from handoffs import in_thread

TICK = 0.05
FINE = "All is well"
_FORMS = {
    "erased": "\n%s\r\x1b[K",
    "overwritten": "\n%s\rSaved at last.\n",
    "alternate screen": "\x1b[?1049h%s\x1b[?1049l",
    "over the echo": "\x1b7\x1b[A\r\x1b[K%s\x1b8",
    "top row": "\x1b7\x1b[H%s\x1b8",
    "no line break": "%s ",
}


class Host:
    """A program without a loop of its own. Subclasses use their framework's means instead.

    `shows` has the ways to show an error, which any thread may call. Any thread may also call
    `call_soon` and the `spawn` methods. The others belong to the thread that `call_soon` uses.
    """

    sleep = staticmethod(asyncio.sleep)

    def __init__(self, scene):
        self.name, self.loop, self.tasks = scene["host"], None, set()
        self.shows = {"crash": self.crash}

    def call_soon(self, function):
        function()

    def call_later(self, seconds, function):
        timer = threading.Timer(seconds, function)
        timer.daemon = True
        timer.start()

    def watch(self, descriptor, function):
        def read():
            while True:
                function()

        in_thread(read)

    def asyncio_loop(self):
        if self.loop is None:
            self.loop = asyncio.new_event_loop()
            in_thread(self.loop.run_forever)
        return self.loop

    def spawn_in_asyncio(self, function):
        def create():
            self.tasks.add(task := self.loop.create_task(function()))
            task.add_done_callback(self.tasks.discard)

        self.asyncio_loop().call_soon_threadsafe(create)

    spawn = spawn_in_asyncio

    def draw(self):
        """Draw now, from inside a handler."""

    def crash(self, text):
        def fail():
            raise ValueError(text)

        in_thread(fail)


class Lines(Host):
    """Reads lines and prints, with `input`, `select`, a child, asyncio or a prompt."""

    def __init__(self, scene):
        super().__init__(scene)
        self.shows |= {
            "print": print,
            "stderr": lambda text: print(text, file=sys.stderr),
            "descriptor": lambda text: os.write(1, f"{text}\n".encode()),
            "log": lambda text: logging.getLogger("app").error(text),
        }
        for name, form in _FORMS.items():
            self.shows[name] = lambda text, form=form: os.write(1, (form % text).encode())

    def clear(self):
        pass

    def notice(self, text):
        print(text, flush=True)

    def start_clock(self):
        def tick():
            while True:
                time.sleep(TICK)
                os.write(1, f"\x1b]2;{time.time()}\a".encode())

        in_thread(tick)

    def run(self, start, handle_input):
        if self.name == "asyncio":
            self.loop = asyncio.new_event_loop()
            self.loop.add_reader(0, lambda: (os.read(0, 99), handle_input(), os.write(1, b"> ")))
            start()
            os.write(1, b"> ")
            self.loop.run_forever()
        read, context = self.reader()
        start()
        with context:
            while True:
                read()
                with _listening_for_a_key() if self.name == "cancel key" else nullcontext():
                    handle_input()

    def reader(self):
        if self.name == "repl":
            from prompt_toolkit import PromptSession
            from prompt_toolkit.patch_stdout import patch_stdout

            return PromptSession("> ").prompt, patch_stdout()
        if self.name == "remote relay":
            return lambda: input("\x1b[?2004h> ") and os.write(1, b"\x1b[?2004l"), nullcontext()
        return {
            "select": lambda: (os.write(1, b"> "), select.select([0], [], []), os.read(0, 99)),
            "sh": lambda: subprocess.run(["sh", "-c", "printf '> '; read line"]),
        }.get(self.name, lambda: input("> ")), nullcontext()


@contextmanager
def _listening_for_a_key():
    def listen():
        while 0 in select.select([0, stopped], [], [])[0]:
            os.read(0, 1)

    stopped, stop = os.pipe()
    (listener := threading.Thread(target=listen)).start()
    yield
    os.close(stop)
    listener.join()
    os.close(stopped)


class Screen(Host):
    """A full-screen app. Subclasses draw `rows` in `render`."""

    def __init__(self, scene):
        super().__init__(scene)
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115 (a traceback would spoil the screen)
        self.rows = {"result": FINE, "notice": "", "clock": "", "field": ""}
        self.dialog = self.for_next_tick = None
        self.shows |= {
            "label": lambda text: self.call_soon(lambda: self.put(result=text, field=text)),
            "dialog": lambda text: self.call_soon(lambda: self.open_dialog(text)),
            "next tick": lambda text: setattr(self, "for_next_tick", text),
        }

    def put(self, **rows):
        self.rows |= rows
        self.render()

    def open_dialog(self, text):
        self.dialog = text
        self.render()

    def clear(self):
        if self.dialog or self.rows["result"] != FINE:
            self.dialog = None
            self.put(result=FINE, field="")

    def notice(self, text):
        self.put(notice=text)

    def tick(self):
        if text := self.for_next_tick:
            self.for_next_tick = None
            self.put(result=text, field=text)
        self.put(clock=str(time.time()))


class Urwid(Screen):
    def __init__(self, scene):
        import urwid

        super().__init__(scene)
        self.urwid, self.calls = urwid, deque()
        self.texts = {name: urwid.Text("") for name in ("result", "notice", "clock")}
        self.field = urwid.Edit("Problem: ")
        rows = urwid.Pile([urwid.Button("Save"), *self.texts.values(), self.field])
        self.form = urwid.Filler(rows, "top")
        self.top = urwid.WidgetPlaceholder(self.form)
        self.render()

    def render(self):
        urwid = self.urwid
        for name, widget in self.texts.items():
            widget.set_text(self.rows[name])
        self.field.set_edit_text(self.rows["field"])
        if not self.dialog:
            self.top.original_widget = self.form
        elif self.top.original_widget is self.form:
            box = urwid.LineBox(urwid.Filler(urwid.Text(self.dialog)))
            self.top.original_widget = urwid.Overlay(box, self.form, "center", 30, "bottom", 3)

    def call_soon(self, function):
        has_tasks = self.name in ("Asyncio", "urwid-uvloop", "Trio")  # no redraw follows a task
        if threading.current_thread() is threading.main_thread() and not has_tasks:
            function()
        else:
            self.calls.append(function)
            os.write(self.pipe, b".")

    def call_later(self, seconds, function):
        self.main.set_alarm_in(seconds, lambda *_: function())

    def watch(self, descriptor, function):
        self.main.watch_file(descriptor, function)

    def draw(self):
        self.main.draw_screen()

    def start_clock(self):
        def tick(*_):
            self.tick()
            self.main.set_alarm_in(TICK, tick)

        tick()

    def spawn(self, function):
        if self.name == "Trio":
            self.call_soon(lambda: self.main.event_loop._nursery.start_soon(function))
        else:
            self.spawn_in_asyncio(function)

    def options(self):
        urwid = self.urwid
        if self.name == "curses":
            from urwid.display.curses import Screen

            return {"screen": Screen()}
        if self.name == "urwid-uvloop":
            import uvloop

            self.loop = uvloop.new_event_loop()
        elif self.name == "Asyncio":
            self.loop = asyncio.new_event_loop()
        elif self.name == "Trio":
            import trio

            self.sleep = trio.sleep
        if self.loop:
            return {"event_loop": urwid.AsyncioEventLoop(loop=self.loop)}
        return {"event_loop": getattr(urwid, f"{self.name}EventLoop")()}

    def run(self, start, handle_input):
        def on_key(key):
            if key in ("n", "esc"):
                handle_input()

        def take_calls(data):
            for _ in data:
                self.calls.popleft()()

        self.main = self.urwid.MainLoop(self.top, unhandled_input=on_key, **self.options())
        if self.name != "curses":
            self.pipe = self.main.watch_pipe(take_calls)
        self.call_later(0, start)
        self.main.run()


class OwnLoop(Urwid):
    """urwid's widgets and display, in a loop of the app's own."""

    timeout = None

    def start_clock(self):
        self.timeout = TICK

    def draw(self):
        size = self.screen.get_cols_rows()
        self.screen.draw_screen(size, self.top.render(size, focus=True))

    call_later = Host.call_later

    def run(self, start, handle_input):
        start()
        self.screen, polls = self.urwid.display.raw.Screen(), self.name == "own-polling"
        self.screen.set_input_timeouts(0 if polls else self.timeout)
        with self.screen.start():
            while True:
                if self.timeout:
                    self.tick()
                self.draw()
                for key in self.screen.get_input():
                    if key in ("n", "esc"):
                        handle_input()
                time.sleep(0.005 * polls)


class InAsyncio(Screen):
    def call_soon(self, function):
        self.loop.call_soon_threadsafe(function)

    def call_later(self, seconds, function):
        self.loop.call_later(seconds, function)

    def watch(self, descriptor, function):
        self.loop.add_reader(descriptor, function)

    def start_clock(self):
        self.tick()
        self.loop.call_later(TICK, self.start_clock)


class PromptToolkit(InAsyncio):
    def __init__(self, scene):
        super().__init__(scene)
        self.shows["from its thread"] = lambda text: self.put(result=text, field=text)

    def render(self):
        self.app.invalidate()

    def draw(self):
        if asyncio._get_running_loop() is self.loop:
            self.app._redraw()

    def run(self, start, handle_input):
        from prompt_toolkit import Application
        from prompt_toolkit.completion import Completer, ThreadedCompleter
        from prompt_toolkit.filters import Condition
        from prompt_toolkit.key_binding import KeyBindings
        from prompt_toolkit.layout import (
            ConditionalContainer,
            Float,
            FloatContainer,
            HSplit,
            Layout,
        )
        from prompt_toolkit.widgets import Frame, Label, TextArea

        class Saving(Completer):
            def get_completions(self, document, event):
                handle_input()
                return []

        def begin():
            self.loop = asyncio.get_running_loop()
            start()

        def fill_field(_):
            if field.text != self.rows["field"]:
                field.text = self.rows["field"]

        keys = KeyBindings()
        for key in ("n", "escape", "c-x"):  # the last two are prefixes as well
            keys.add(key)(lambda event: handle_input())
        keys.add("tab")(lambda event: event.current_buffer.start_completion())
        focused = TextArea(multiline=False, completer=ThreadedCompleter(Saving()))
        field = TextArea(prompt="Problem: ", multiline=False)
        labels = [Label(lambda row=row: self.rows[row]) for row in ("result", "notice", "clock")]
        dialog = ConditionalContainer(
            Frame(Label(lambda: self.dialog or "")), Condition(lambda: bool(self.dialog))
        )
        floats = [Float(dialog, top=8, width=30)]
        self.app = Application(
            Layout(FloatContainer(HSplit([focused, *labels, field, Label("\n" * 8)]), floats)),
            key_bindings=keys,
            full_screen=True,
            before_render=fill_field,
            min_redraw_interval=0.05 if self.name == "min-redraw" else None,
        )
        if self.name == "prompt_toolkit-uvloop":
            import uvloop

            uvloop.run(self.app.run_async(pre_run=begin))
        self.app.run(pre_run=begin, in_thread=self.name == "in-thread")


class Textual(InAsyncio):
    """A framework for which we have no probe."""

    def render(self):
        self.text.update("\n".join([*self.rows.values(), self.dialog or ""]))

    def run(self, start, handle_input):
        from textual.app import App
        from textual.widgets import Static

        host = self

        class Form(App):
            def compose(self):
                host.text = Static(FINE)
                yield host.text

            def on_mount(self):
                host.loop = asyncio.get_running_loop()
                start()

            def key_n(self):
                handle_input()

        Form().run()


_URWID = [
    "Select",
    "GLib",
    "Asyncio",
    "Tornado",
    "Twisted",
    "Trio",
    "ZMQ",
    "urwid-uvloop",
    "curses",
]
_PROMPT_TOOLKIT = ["prompt_toolkit", "min-redraw", "in-thread", "prompt_toolkit-uvloop"]
HOSTS = (
    dict.fromkeys(_URWID, Urwid)
    | dict.fromkeys(["own", "own-polling"], OwnLoop)
    | dict.fromkeys(_PROMPT_TOOLKIT, PromptToolkit)
    | dict.fromkeys(["repl", "input", "select", "sh", "asyncio", "cancel key"], Lines)
    | dict.fromkeys(["relay", "remote relay"], Lines)
    | {"textual": Textual}
)
