"""The terminal gives flags, skin tones and joined emoji the width that the framework does."""

import pytest

from tests.support import release_path
from twinstrument.testing import expect

TEXTS = [
    "\U0001f1f3\U0001f1f4",
    "\U0001f44d\U0001f3fd",
    "\U0001f469\u200d\U0001f52c",
    "\u26a0\ufe0f",
]
URWID = f"""
import urwid
box = urwid.LineBox(urwid.Pile([urwid.Text(text * 3 + ".") for text in {TEXTS!a}]))
def leave(key):
    raise urwid.ExitMainLoop
urwid.MainLoop(urwid.Filler(urwid.Padding(box, width=30), "top"), unhandled_input=leave).run()
"""
PROMPT_TOOLKIT = f"""
from prompt_toolkit.application import Application
from prompt_toolkit.layout import HSplit, Layout, VSplit, Window
from prompt_toolkit.widgets import Frame, Label
box = Frame(HSplit([Label(text * 3 + ".") for text in {TEXTS!a}]), width=30)
Application(Layout(VSplit([box, Window()])), full_screen=True).run()
"""


def right_borders(app):
    """The column in which each row's last border stands, short of the screen's own edge."""
    borders = app.get_by_screen_text("│")
    expect(borders.first).to_be_visible()
    return list(dict(each.bounding_box()[:2] for each in borders.all()).values())[: len(TEXTS)]


def launch(terminal, source, **options):
    files = {"app.py": source}
    return terminal.launch(["app.py"], files=files, size=(40, 12), timeout=30_000, **options)


def test_the_terminal_follows_the_framework_that_draws(terminal):
    app = launch(terminal, URWID + PROMPT_TOOLKIT)
    assert right_borders(app) == [29] * 4
    app.press("q")
    expect(app.get_by_type("Label").first).to_be_visible()
    assert right_borders(app) == [29] * 4


def test_it_follows_an_urwid_that_counts_code_points(terminal):
    app = launch(terminal, URWID, env={"PYTHONPATH": release_path("urwid", "2.6.16")})
    assert right_borders(app) == [29] * 4


@pytest.mark.parametrize(
    ("source", "chosen"), [(URWID, False), (PROMPT_TOOLKIT, True)], ids=["off", "on"]
)
def test_a_test_may_choose_a_terminal_that_disagrees(terminal, source, chosen):
    assert right_borders(launch(terminal, source, grapheme_clusters=chosen)) != [29] * 4
