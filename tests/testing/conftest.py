from textwrap import dedent

import pytest

from tests.support.playing import start

URWID = """
import os, sys, time, urwid
status = urwid.Text("ready")
say = status.set_text
def button(name): return urwid.Button(name, lambda _: say(f"pressed {name}"))
def pile(*rows): return urwid.Pile(list(rows))
keys, mouse, started = {}, True, lambda: None
%s
def handle(key): return keys[key]() if key in keys else None
root = urwid.Frame(globals().get("body") or urwid.Filler(pile(*rows), "top"), footer=status)
loop = urwid.MainLoop(root, unhandled_input=handle, handle_mouse=mouse)
started()
loop.run()
"""


@pytest.fixture
def form(terminal):
    """Launch an urwid app whose source sets `rows`, or `body`."""
    return lambda source, **options: start(terminal, URWID % dedent(source), **options)
