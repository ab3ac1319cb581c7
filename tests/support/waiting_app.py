"""An app whose handler waits in many ways and then counts: LOOP CLOCK(0|1) PLANS(JSON).

It imports nothing of ours. Each step takes the next plan, a list of [way, seconds].
"""

import asyncio
import json
import os
import select
import socket
import subprocess
import sys
import threading
import time

LOOP, HAS_CLOCK, PLANS = sys.argv[1], sys.argv[2] == "1", iter(json.loads(sys.argv[3]))
TICK = 0.02
count = 0


def on_socket(seconds):
    near, far = socket.socketpair()
    with near, far:
        threading.Timer(seconds, far.send, [b"."]).start()
        near.recv(1)


def on_lock(seconds):
    (lock := threading.Lock()).acquire()
    threading.Timer(seconds, lock.release).start()
    lock.acquire()


def in_nested_loop(seconds):
    loop = asyncio.new_event_loop()
    outer = asyncio._get_running_loop()
    asyncio._set_running_loop(None)
    try:
        loop.run_until_complete(asyncio.sleep(seconds))
    finally:
        asyncio._set_running_loop(outer)
        loop.close()


def computing(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def on_another_terminal(seconds):
    master, slave = os.openpty()
    threading.Timer(seconds, os.write, [master, b"\n"]).start()
    os.read(slave, 1)
    os.close(slave), os.close(master)


WAYS = {
    "sleep": time.sleep,
    "socket": on_socket,
    "lock": on_lock,
    "loop": in_nested_loop,
    "child": lambda seconds: subprocess.run(["sleep", str(seconds)], stdin=subprocess.DEVNULL),
    "select": lambda seconds: select.select([], [], [], seconds),
    "compute": computing,
    "terminal": on_another_terminal,
}


def step(draw):
    global count
    for way, seconds in next(PLANS):
        if way == "draw":
            draw()
        WAYS.get(way, time.sleep)(seconds)
    count += 1


def state():
    return f"state {count}."


def run_urwid():
    import urwid

    status, clock = urwid.Text(state()), urwid.Text("")
    top = urwid.Filler(urwid.Pile([status, clock]), "top")

    def handle(key, draw):
        if key in ("n", "esc"):
            step(lambda: (clock.set_text("working"), draw()))
            status.set_text(state())

    if LOOP.startswith("own"):
        screen = urwid.display.raw.Screen()
        screen.set_input_timeouts(0 if LOOP == "own-polling" else TICK if HAS_CLOCK else None)

        def draw():
            size = screen.get_cols_rows()
            screen.draw_screen(size, top.render(size, focus=True))

        with screen.start():
            while True:
                clock.set_text(str(time.time()) * HAS_CLOCK)
                draw()
                for key in screen.get_input():
                    handle(key, draw)
                time.sleep(0.005 * (LOOP == "own-polling"))

    options = {}
    if LOOP == "curses":
        from urwid.display.curses import Screen

        options["screen"] = Screen()
    elif LOOP == "urwid-uvloop":
        import uvloop

        options["event_loop"] = urwid.AsyncioEventLoop(loop=uvloop.new_event_loop())
    elif LOOP != "Select":
        options["event_loop"] = getattr(urwid, f"{LOOP}EventLoop")()
    loop = urwid.MainLoop(top, unhandled_input=lambda key: handle(key, loop.draw_screen), **options)

    def tick(*_):
        clock.set_text(str(time.time()))
        loop.set_alarm_in(TICK, tick)

    if HAS_CLOCK:
        tick()
    loop.run()


def run_prompt_toolkit():
    from prompt_toolkit import Application
    from prompt_toolkit.completion import Completer, ThreadedCompleter
    from prompt_toolkit.key_binding import KeyBindings
    from prompt_toolkit.layout import HSplit, Layout
    from prompt_toolkit.widgets import Label, TextArea

    class Counting(Completer):
        def get_completions(self, document, event):
            step(app.invalidate)
            app.invalidate()
            return []

    keys = KeyBindings()
    for key in ("n", "escape", "c-x"):  # the last two are prefixes as well
        keys.add(key)(lambda event: step(app._redraw))
    keys.add("tab")(lambda event: event.current_buffer.start_completion())
    field = TextArea(multiline=False, completer=ThreadedCompleter(Counting()))
    app = Application(
        Layout(HSplit([Label(state), Label(lambda: str(time.time()) * HAS_CLOCK), field])),
        key_bindings=keys,
        full_screen=True,
        refresh_interval=TICK if HAS_CLOCK else None,
        min_redraw_interval=0.05 if LOOP == "min-redraw" else None,
    )
    if LOOP == "prompt_toolkit-uvloop":
        import uvloop

        uvloop.run(app.run_async())
    app.run(in_thread=LOOP == "in-thread")


def run_repl():
    from prompt_toolkit import PromptSession

    session = PromptSession(refresh_interval=TICK * HAS_CLOCK)
    while True:
        print(f"\x1b[H\x1b[2J{state()}", flush=True)
        session.prompt("> ") if LOOP == "repl" else READS[LOOP]()
        step(lambda: print("working", flush=True))


READS = {
    "input": lambda: input("> "),
    "select": lambda: (print("> ", end="", flush=True), select.select([0], [], []), os.read(0, 99)),
    "child": lambda: subprocess.run(["sh", "-c", "printf '> '; read line"]),
}

if LOOP in ("prompt_toolkit", "min-redraw", "in-thread", "prompt_toolkit-uvloop"):
    run_prompt_toolkit()
elif LOOP == "repl" or LOOP in READS:
    run_repl()
else:
    run_urwid()
