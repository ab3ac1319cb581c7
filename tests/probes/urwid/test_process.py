"""In a pty: the same bytes, and a marker after each frame, however the app draws."""

import re
import sys
from textwrap import dedent

import pytest

from tests.support.playing import Play, assert_labels_in_place, assert_parity, script, start
from tests.support.session import Session
from twinstrument.testing import expect
from twinstrument.testing._process.environment import launcher

FORM = """
import asyncio, urwid
from urwid.display import curses, raw
status = urwid.Text("count 0")
root = urwid.Frame(urwid.ListBox([urwid.Button("Save 日本"), urwid.CheckBox("All")]), status)
def handle(key):
    if key == "q":
        raise urwid.ExitMainLoop
    if key == "n":
        status.set_text(f"count {int(status.text.split()[1]) + 1}")
"""
OWN_LOOP = """
screen = raw.Screen()
screen.start(%s)
try:
    while True:
        size = screen.get_cols_rows()
        screen.draw_screen(size, root.render(size, focus=True))
        for key in screen.get_input():
            handle(key)
except urwid.ExitMainLoop:
    screen.stop()
"""
LOOPS = {
    "select": "urwid.MainLoop(root, unhandled_input=handle).run()",
    "asyncio": (
        "events = urwid.AsyncioEventLoop(loop=asyncio.new_event_loop())\n"
        "urwid.MainLoop(root, unhandled_input=handle, event_loop=events).run()"
    ),
    "curses": "urwid.MainLoop(root, screen=curses.Screen(), unhandled_input=handle).run()",
    "direct": OWN_LOOP % "",
}
STEPS = [("n", "count 1"), ("n", "count 2")]


@pytest.mark.parametrize("loop", LOOPS)
def test_the_bytes_are_the_same_and_each_marker_follows_its_frame(tmp_path, loop):
    run = assert_parity([script(tmp_path, FORM + LOOPS[loop])], "count 0", STEPS, "q", cells=True)
    *drawn, last = run.frames
    assert {assert_labels_in_place(frame) for frame in drawn} == {3}
    assert {frame.tree.find("text")[0].name for frame in drawn} == {f"count {n}" for n in range(3)}
    assert last.tree.nodes == []


def test_a_partial_screen_is_never_placed_wrongly(tmp_path):
    app = script(tmp_path, f"print('one\\ntwo')\n{FORM}{OWN_LOOP % 'alternate_buffer=False'}")
    run = assert_parity([app], "count 0", STEPS, "q", cells=True)
    frames = [frame for frame in run.frames if frame.tree.nodes]
    assert frames[-1].tree.find("text", "count 2")
    for frame in frames:
        if frame.tree.on_viewport:
            assert assert_labels_in_place(frame)
        else:
            assert not list(frame.tree.hit_runs())


@pytest.mark.parametrize("loop", LOOPS)
def test_a_resize_brings_a_frame_of_the_new_size(terminal, loop):
    app = start(terminal, FORM + LOOPS[loop])
    app.resize(40, 2)
    expect(app.get_by_role("checkbox")).to_be_hidden()
    assert app._driver.session.last.tree.find("button")[0].visible_rect == (1, 0, 40, 1)


def test_curses_hears_of_a_resize_that_comes_right_after_a_key(terminal):
    slow_to_read = """
class Screen(curses.Screen):
    def _getch(self, tenths):
        sum(range(300_000))
        return super()._getch(tenths)
urwid.MainLoop(root, screen=Screen(), unhandled_input=handle).run()
"""
    app = start(terminal, FORM + slow_to_read)
    for columns in range(40, 46):
        app.press("n")
        app.resize(columns, 5)
        expect.poll(lambda: app.get_by_role("button").bounding_box().width).to_be(columns)


@pytest.mark.parametrize("loop", ["select", "curses"])
def test_a_click_reaches_its_control(terminal, loop):
    app = start(terminal, FORM + LOOPS[loop])
    app.get_by_role("checkbox", name="All").click()
    expect(app).to_contain_text("[X] All")


@pytest.mark.needs("urwid>=5.4")
def test_synchronized_output_and_in_band_resize(tmp_path):
    with Play([script(tmp_path, FORM + LOOPS["select"])], cells=True) as run:
        run.rest("count 0")
        assert run.emulator.mode(2048)
        run.resize(50, 9)
        run.rest()
        frame = run.wait_for_frame(lambda frame: frame.snapshot["columns"] == 50)
    assert b"\x1b[?2026h" in run.output
    assert assert_labels_in_place(frame) == 3
    assert not any(frame.screen.synchronizing for frame in run.frames)


OTHER_DISPLAYS = {
    "html": """
        from urwid.display import html_fragment
        screen = html_fragment.HtmlGenerator()
        screen.draw_screen((20, 3), root.render((20, 3)))
        print("Save" in screen.fragments[0])
    """,
    "another terminal": """
        import os
        ours, theirs = os.openpty()
        screen = raw.Screen(open(theirs), open(theirs, "w", closefd=False))
        screen.start()
        screen.draw_screen((20, 3), root.render((20, 3)))
        screen.stop()
        os.write(theirs, b"END")
        drawn = b""
        while b"END" not in drawn:
            drawn += os.read(ours, 1 << 16)
        print(b"Save" in drawn and b"8487" not in drawn)
    """,
}


@pytest.mark.parametrize("display", OTHER_DISPLAYS)
def test_other_displays_run_unharmed_and_publish_nothing(tmp_path, display):
    with Session(launcher(script(tmp_path, FORM + dedent(OTHER_DISPLAYS[display])))) as run:
        assert run.wait_for_exit() == 0, run.screen().text
    assert bytes(run.output).split()[-1] == b"True"
    assert (run.frames, run.server.errors) == ([], [])


@pytest.mark.needs("urwid>=5.4")
def test_a_multi_display_publishes_the_terminal_that_is_attached_to_it(tmp_path):
    ending = """
from urwid.display import multi
screen = multi.Screen()
screen.attach(raw.Screen())
urwid.MainLoop(root, screen=screen, unhandled_input=handle).run()
"""
    run = assert_parity([script(tmp_path, FORM + ending)], "count 0", STEPS, "q", cells=True)
    assert {assert_labels_in_place(frame) for frame in run.frames[:-1]} == {3}


def test_the_web_display_answers_a_request_as_it_does_without_us(tmp_path):
    ending = f"""
from urwid.display import web
web.set_preferences("test", pipe_dir={str(tmp_path)!r})
screen = web.Screen()
screen.start()
screen.draw_screen((20, 3), root.render((20, 3)))
screen.stop()
"""
    app, request, answers = script(tmp_path, FORM + ending), "window resize 20 3\n", []
    env = {"HTTP_X_URWID_METHOD": "multipart", "CONTENT_LENGTH": str(len(request))}
    for command in ([sys.executable, app], launcher(app)):
        with Session(["sh", "-c", 'printf "$0" | "$@"', request, *command], env=env) as run:
            assert run.wait_for_exit() == 0, run.screen().text
        answers.append(re.sub(rb"X-Urwid-ID: \S+", b"", run.raw_output))
    assert b"Save" in answers[0]
    assert (answers[1], run.frames, run.server.errors) == (answers[0], [], [])
