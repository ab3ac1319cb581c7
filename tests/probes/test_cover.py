"""What is said to be covered, against the letters that the framework leaves on the screen."""

import pytest

from tests.support.playing import frame_of, start
from twinstrument.testing._query.cells import uncovered

# Each leaf is filled with a letter of its own, and each key draws another layout.
SHARED = """
import random
chance = random.Random(0)
def letters(): return iter([chr(code) for code in range(0x100, 0x17F)])
"""
URWID = """
import urwid
class Toast(urwid.Pile):
    def render(self, size, focus=False):
        canvas = urwid.CompositeCanvas(super().render(size, focus))
        canvas.overlay(urwid.CompositeCanvas(urwid.TextCanvas([b"!"])), 0, 0)
        return canvas
def make(depth, names):
    kind = chance.randrange(5) if depth else None
    if kind in (None, 0):
        return urwid.Filler(urwid.Text(next(names) * 1200, wrap="any"), "top")
    a, b = make(depth - 1, names), make(depth - 1, names)
    if kind == 1: return chance.choice([urwid.Pile, Toast])([a, b])
    if kind == 2: return urwid.Columns([a, b])
    size = ("relative", chance.randrange(60, 100))
    a = chance.choice([a, urwid.Padding(a, left=1)])
    return urwid.Overlay(a, b, chance.choice(["left", "center"]), size, "bottom", size)
def again(key): loop.widget = make(3, letters())
loop = urwid.MainLoop(make(3, letters()), unhandled_input=again)
loop.run()
"""
PROMPT_TOOLKIT = """
from prompt_toolkit import Application
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import *
def make(depth, names):
    kind = chance.randrange(6) if depth else None
    if kind in (None, 0):
        text = "\\n".join([next(names) * 40] * 30)
        return Window(FormattedTextControl(text), width=D(preferred=9), height=D(preferred=9))
    a, b = make(depth - 1, names), make(depth - 1, names)
    if kind == 1: return HSplit([a, b])
    if kind == 2: return VSplit([a, b])
    def floating(content):
        return Float(content, top=chance.randrange(6), left=chance.randrange(9), width=14, height=8,
                     z_index=chance.randrange(1, 4), transparent=chance.random() < 0.3)
    last = make(0, names)
    last = chance.choice([last, ScrollablePane(last, show_scrollbar=False)])
    return FloatContainer(a, [floating(b), floating(last)])
keys = KeyBindings()
@keys.add("n")
def again(event): event.app.layout = Layout(make(3, letters()))
Application(Layout(make(3, letters())), key_bindings=keys, full_screen=True).run()
"""


@pytest.mark.parametrize("source", [URWID, PROMPT_TOOLKIT], ids=["urwid", "prompt_toolkit"])
def test_a_node_is_uncovered_exactly_where_its_letter_shows(terminal, source):
    app, covered = start(terminal, SHARED + source, size=(40, 30)), 0
    for _ in range(15):
        frame = frame_of(app)
        rows = frame.screen.text.split("\n")
        for node in frame.tree.find("text"):
            shown = [
                (row, column)
                for row, text in enumerate(rows)
                for column, letter in enumerate(text)
                if letter == node.name[0]
            ]
            assert uncovered(frame.tree, node) == shown, frame.screen.text
            covered += len(shown) < node.visible_rect.width * node.visible_rect.height
        app.press("n")
    assert covered > 15
