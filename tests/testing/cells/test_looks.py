"""What a test can say of how an app looks, on real apps."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.playing import start
from twinstrument.testing import expect
from twinstrument.testing._terminal.emulator import Emulator

URWID = """
import time, urwid
palette = [("error", "dark red", ""), ("ok", "dark green,bold", "")]
palette += [("box", "dark red", "dark blue")]
status, clock = urwid.Text(("ok", "all good")), urwid.Text(f"at {time.time_ns()}")
short = urwid.Text("shrt")
rows = urwid.Pile([
    status,
    urwid.Columns([(10, urwid.Text("left")), (6, urwid.Text(("error", "under"))), short]),
    urwid.Text(("ok", "a line that passes under it")),
    urwid.Text([("error", "Error:"), " 日本 disk full"]),
    urwid.Columns([(12, urwid.Text("some words that wrap")), (4, urwid.Text(""))]),
    urwid.Edit("PIN: ", mask="*"),
    urwid.Button("Echo", lambda _: status.set_text("got " + rows.contents[5][0].edit_text)),
    clock,
])
body = urwid.Filler(rows, "top")
def handle(key):
    if key == "f1":
        top = urwid.AttrMap(urwid.Filler(urwid.Text("sure?"), "bottom"), "box")
        loop.widget = urwid.Overlay(top, body, "left", 10, "top", 2, left=10, top=1)
    elif key == "f2":
        loop.widget = body
    elif key == "f3":
        time.sleep(0.2)
        status.set_text(("error", "all good"))
loop = urwid.MainLoop(body, palette, unhandled_input=handle)
loop.run()
"""

PROMPT_TOOLKIT = """
from prompt_toolkit import Application
from prompt_toolkit.layout import *
def text(words, colour, z_index=None):
    return Window(FormattedTextControl([(colour, words)]), height=1, width=8, z_index=z_index)
def floating(words, colour, top, z_index=None, **options):
    return Float(text(words, colour, z_index), top, left=0, **options)
rows = [VSplit([text(word, "ansigreen")]) for word in ("hidden", "through", "plain", "free")]
floats = [
    floating("cover", "ansired", 0),
    floating("ab", "ansired", 1, transparent=True),
    floating("high", "ansired", 2, z_index=10**9),
    floating("low", "ansiblue", 2),
]
Application(Layout(FloatContainer(HSplit(rows), floats)), full_screen=True).run()
"""

NO_FRAMEWORK = r"""
import sys, tty
tty.setcbreak(0)
def show(text): print(text, end="", flush=True)
show("\x1b[?1000h\x1b[?1006h\x1b]2;one\a")
show("." * 36 + "\x1b[4;38;2;1;2;3mwrapped\x1b[0m\r\n日本 go go\r\n")
while key := sys.stdin.read(1):
    if key == "!":
        show("\a\x1b]2;two\a\x1b]52;c;Y29waWVk\a\x1b[?25l")
    elif key == "~":
        show("\x1b[31mworking")
        while True: pass
    else:
        show(key.strip("\x1b"))
"""


@pytest.fixture
def app(terminal):
    return start(terminal, URWID, size=(40, 10))


def test_a_style_must_hold_for_every_cell_that_is_not_blank(app, fails):
    good, error = app.get_by_text("all good"), app.get_by_text("disk full")
    expect(good).to_have_style(foreground="green", background="default", bold=True)
    expect(error).not_to_have_style(foreground="red")
    with fails('foreground=red: "Error:"', 'default: "日本 disk full"'):
        expect(error).to_have_style(foreground="red", timeout=0)
    with fails("foreground=green bold"):
        expect(good).not_to_have_style(bold=True, timeout=0)
    expect(error.get_by_screen_text("error")).to_have_style(foreground="red")
    blank = app.get_by_type("Text").filter(has_not_text=re.compile(r"\S"))
    for assertion in ("to_have_style", "not_to_have_style"):
        with fails("only blanks"):
            getattr(expect(blank), assertion)(bold=False, timeout=0)
        with fails("nothing matches"):
            getattr(expect(app.get_by_screen_text("absent")), assertion)(bold=False, timeout=0)

    app.press("F3")
    with fails('foreground=red: "all good"'):
        expect(good).to_have_style(foreground="green", timeout=1500)


def test_what_a_dialog_covers_is_visible_and_not_on_screen(app, fails):
    under, line = app.get_by_text("under", exact=True), app.get_by_text("a line")
    expect(under).to_be_on_screen()
    with fails("is on the screen"):
        expect(under).not_to_be_on_screen(timeout=0)
    app.press("F1")
    expect(under).not_to_be_on_screen()
    expect(under).to_be_visible()
    expect(app.get_by_text("sure?")).to_be_on_screen()
    expect(app.get_by_text("absent")).not_to_be_on_screen()
    expect(app.get_by_text("shrt")).not_to_be_on_screen()  # only its blanks show
    expect(line).to_be_on_screen()
    assert (under.bounding_box(), under.screen_text()) == ((1, 10, 6, 1), "")
    for assertion in (expect(under).to_have_style, expect(under).not_to_have_style):
        with fails("wholly covered"):
            assertion(foreground="red", timeout=0)
    with fails("wholly covered"):
        expect(under).to_be_on_screen(timeout=0)

    assert line.screen_text() == "a line tha          nder it"
    expect(line).to_have_style(foreground="green")
    expect(line.get_by_screen_text("sure")).to_have_count(0)
    expect(app.get_by_screen_text("sure")).to_have_style(background="blue")
    app.press("F2")
    expect(under).to_have_style(foreground="red")


def test_floats_cover_in_the_order_and_only_where_they_were_painted(terminal, fails):
    app = start(terminal, PROMPT_TOOLKIT, size=(8, 4))
    assert app.screen_text().split() == ["cover", "abrough", "high", "free"]
    shown = {"hidden": "", "cover": "cover", "through": "  rough", "plain": "", "low": ""}
    for name, text in (shown | {"high": "high", "free": "free"}).items():
        node = app.get_by_text(name, exact=True)
        assert node.screen_text() == text
        if name != "through":
            (expect(node).to_be_on_screen if text else expect(node).not_to_be_on_screen)()
    expect(app.get_by_text("rough")).to_be_on_screen()
    expect(app.get_by_text("th")).not_to_be_on_screen()
    partly = expect(app.get_by_text("through"))
    for check in (partly.to_be_on_screen, partly.not_to_be_on_screen):
        with fails("a part of that text is covered"):
            check(timeout=0)
    expect(app.get_by_text("through")).to_have_style(foreground="green")


def test_screen_text_is_found_inside_a_locator_and_across_its_wraps(app, fails):
    words = app.get_by_text("some words")
    assert words.screen_text() == "some words\nthat wrap"
    assert words.get_by_screen_text("words that").bounding_box() == (4, 0, 10, 2)
    with fails("may show it over several rows"):
        app.get_by_screen_text("words that").count()
    assert app.get_by_screen_text("本 disk").bounding_box() == (3, 9, 7, 1)
    assert app.get_by_screen_text("that").count() == 2
    assert words.get_by_screen_text("that").count() == 1
    expect(app.get_by_type("Text").filter(has=app.get_by_screen_text("日本"))).to_have_count(1)
    with fails("2 nodes match"):
        expect(app.get_by_screen_text("that")).not_to_be_visible()
    app.get_by_screen_text("Echo").click()
    expect(app.get_by_screen_text("got")).to_be_visible()
    app.get_by_label("PIN").drag_to(app.get_by_screen_text("under").first)
    expect(app.get_by_label("PIN")).to_be_focused()
    with pytest.raises(TypeError, match="hold no nodes"):
        app.get_by_screen_text("Echo").get_by_role("button")
    with pytest.raises(ValueError, match="not blank"):
        app.get_by_screen_text(" ")


def test_a_program_without_a_tree_can_be_looked_at(terminal, fails):
    app = start(terminal, NO_FRAMEWORK, size=(40, 6))
    expect(app.get_by_screen_text("wrapped")).to_have_style(foreground="#010203", underline=True)
    expect(app.get_by_screen_text("go")).to_have_count(2)
    expect(app.get_by_screen_text("stop")).to_be_hidden()
    assert app.cursor == (3, 0)
    app.get_by_screen_text("go").last.click()
    expect(app).to_contain_text("[<0;9;3M")
    app.get_by_screen_text("本").dblclick()
    expect(app.get_by_screen_text("[<0;3;3M", exact=True)).to_have_count(2)

    same = expect(app)
    before = {"cursor": {"row": 4}, "title": {"title": "one"}, "bell_count": {"count": 0}}
    after = {"title": {"title": "two"}, "bell_count": {"count": 1}, "clipboard": {"text": "copied"}}
    for holding, failing in ((before, after), (after, before)):
        for name, arguments in holding.items():
            getattr(same, f"to_have_{name}")(**arguments)
            with fails(f"not_to_have_{name}"):
                getattr(same, f"not_to_have_{name}")(**arguments, timeout=0)
        for name, arguments in failing.items():
            getattr(same, f"not_to_have_{name}")(**arguments)
            with fails(f"to_have_{name}"):
                getattr(same, f"to_have_{name}")(**arguments, timeout=0)
        if holding is before:
            same.not_to_have_cursor(row=3, column=0)
            app.press("!")
    assert app.cursor is None

    app.press("~")
    expect(app.get_by_screen_text("working")).to_have_style(foreground="red")
    with fails("timed out"):
        expect(app.get_by_screen_text("done")).to_be_hidden(timeout=100)


def test_screen_files_and_pictures_hold_no_secret(app, fails, tmp_path):
    driver, saved = app._driver, tmp_path / "screens" / "form.screen"
    options = {"mask": [app.get_by_text(re.compile("^at "))], "styles": True}
    with fails("does not exist", "--terminal-update-snapshots"):
        expect(app).to_match_screen(saved, **options)
    app.get_by_label("PIN").fill("hunter2")
    app.get_by_role("button").click()
    expect(app).to_contain_text("got hunter2")

    runner, driver.runner = driver.runner, driver.runner._replace(updates_snapshots=True)
    expect(app).to_match_screen(saved, **options)
    expect(app.get_by_text("some words")).to_match_screen(tmp_path / "part.screen")
    driver.runner = runner
    text = saved.read_text()
    assert f"|got ▚▚▚▚▚▚▚{' ' * 29}|\n" in text
    assert f"|{'░' * 40}|\n" in text
    assert '3:0-5 "Error:" foreground=red\n' in text
    assert (tmp_path / "part.screen").read_text().endswith("12x2\n|some words  |\n|that wrap   |\n")

    saved.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    expect(app).to_match_screen(saved, **options)
    with fails("the screen matches"):
        expect(app).not_to_match_screen(saved, **options, timeout=0)
    saved.write_text(text.replace('"Error:" foreground=red', '"Error:" bold'))
    expect(app).to_match_screen(saved, mask=options["mask"])
    expect(app).not_to_match_screen(saved, **options)
    with fails('-3:0-5 "Error:" bold\n+3:0-5 "Error:" foreground=red', "To accept it"):
        expect(app).to_match_screen(saved, **options, timeout=0)
    with fails("-|░░░", "+|at "):
        expect(app).to_match_screen(saved, timeout=0)

    app.screenshot(picture := tmp_path / "pictures" / "form.svg")
    assert "got•••••••" in "".join("".join(ElementTree.parse(picture).getroot().itertext()).split())
    with pytest.raises(ValueError, match=r"\.svg"):
        app.screenshot(Path("form.png"))


def test_no_cell_is_read_until_a_test_asks(terminal, monkeypatch):
    rows_read, read = [], Emulator._row
    monkeypatch.setattr(Emulator, "_row", lambda *given: rows_read.append(1) or read(*given))
    app = start(terminal, URWID, size=(40, 10))
    app.get_by_role("button").click()
    expect(app).to_contain_text("got")
    expect(app).to_have_title("")
    assert (app.get_by_text("got").bounding_box(), app.cursor) == ((0, 0, 40, 1), (7, 2))
    assert not rows_read
    assert app.get_by_text("got").screen_text() == "got"
    assert rows_read


def test_cells_that_the_framework_does_not_account_for_pass_nothing(terminal, fails):
    source = """
    import os
    from prompt_toolkit import Application
    from prompt_toolkit.key_binding import KeyBindings
    from prompt_toolkit.layout import *
    class Stain(Container):
        def reset(self): pass
        def get_children(self): return []
        def preferred_width(self, *_): return D.exact(5)
        def preferred_height(self, *_): return D.exact(1)
        def write_to_screen(self, screen, handlers, position, style, erase_bg, z_index): pass
    rows = HSplit([Window(FormattedTextControl(word), height=1) for word in ("first", "second")])
    keys = KeyBindings()
    @keys.add("p")
    def behind_its_back(event):
        event.app.after_render += lambda _: os.write(1, b"\\x1b7\\x1b[2;1Hstray!\\x1b8")
    layout = Layout(FloatContainer(rows, [Float(Stain(), top=0, left=0)]))
    Application(layout, key_bindings=keys, full_screen=True).run()
    """
    app = start(terminal, source)
    first, second = expect(app.get_by_text("first")), expect(app.get_by_text("second"))
    second.to_have_style(bold=False)
    for assertion in (first.to_be_on_screen, first.not_to_be_on_screen):
        with fails("not known what"):
            assertion(timeout=0)
    app.press("p")
    expect(app.get_by_screen_text("stray")).to_have_count(1)
    with fails("the screen has changed"):
        second.to_have_style(bold=False, timeout=1000)
