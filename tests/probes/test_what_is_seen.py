"""A node says what a person sees, on both frameworks."""

import re
import signal

import pytest

from tests.support.playing import frame_of, start
from tests.support.session import wait_for_frame
from twinstrument.testing import expect

URWID_ROWS = """
import urwid
def row(*texts, gap=0):
    first, *rest = texts
    cells = [urwid.SelectableIcon(first), *map(urwid.Text, rest)]
    return urwid.Columns([("pack", cell) for cell in cells], gap)
def digits(left, right):
    return urwid.Columns([(3, urwid.SelectableIcon(left, align="right")), urwid.Text(right)])
def nested(name):
    return urwid.BoxAdapter(urwid.ListBox([urwid.SelectableIcon(name)]), 1)

class Toggle(urwid.Button):
    def __init__(self):
        super().__init__("Start", lambda _: icon.set_text("Stop"))
        icon = urwid.SelectableIcon("Start")
        self._w = urwid.AttrMap(icon, None)
class Boxed(urwid.CheckBox):
    def __init__(self):
        super().__init__("Kept")
        self._w = urwid.LineBox(self._w)
class Drawn(urwid.Button):
    def render(self, size, focus=False):
        return urwid.TextCanvas([b"Painted"], maxcol=size[0])
class Copy(urwid.Widget):
    _sizing = frozenset(["flow"])
    def __init__(self):
        self.button = urwid.Button("Copied")
    def rows(self, size, focus=False):
        return 1
    def render(self, size, focus=False):
        return urwid.TextCanvas(self.button.render(size).text, maxcol=size[0])
class Endless(urwid.SimpleListWalker):
    def next_position(self, position):
        return 0

rows = [
    Toggle(), row("report", ".txt"), row("a", "b", gap=1), digits("2", "1"), row("漢字", "x ", "y"),
    nested("Monday"), nested("Friday"), Boxed(), Drawn("Unseen"),
]
long = urwid.ListBox([urwid.SelectableIcon(f"task {n}") for n in range(300)])
endless = urwid.ListBox(Endless([urwid.Text("again")]))
beside = urwid.Pile([long, (1, endless), ("pack", Copy())])
urwid.MainLoop(urwid.Columns([urwid.ListBox(rows), beside])).run()
"""


def test_urwid_names_and_selections(terminal):
    app = start(terminal, URWID_ROWS, timeout=15_000)
    tree = frame_of(app).tree
    main, *_, long, endless = tree.find("list")
    assert [row.name for row in main.children] == [
        "Start", "report.txt", "a b", "21", "漢字x y", "", "", "Kept", "Painted",
    ]  # fmt: skip
    assert tree.find("generic", "< Copied >")[0].opaque
    assert [row.state["positionInSet"] for row in main.children] == list(range(1, 10))
    assert (main.opaque, long.opaque, endless.opaque) == (False, True, True)
    assert long.children[0].state.items() >= {"setSize": 300, "selected": True}.items()
    assert "setSize" not in endless.children[0].state

    app.press("Enter")
    rows = app.get_by_role("list").first
    expect(rows.get_by_role("button").first).to_have_text("Stop")
    monday, friday = (rows.get_by_role("listitem", name=day) for day in ("Monday", "Friday"))
    expect(monday).not_to_be_selected()
    friday.press_until_selected("ArrowDown")
    expect(friday).to_be_focused()
    expect(monday).not_to_be_selected()


FIELDS = """
from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import Completer, Completion
from prompt_toolkit.history import InMemoryHistory

class Words(Completer):
    def get_completions(self, document, event):
        yield Completion("one", display_meta="a number")
        yield Completion("red", display_meta=lambda: "a colour")

def ask(message, **options):
    history = InMemoryHistory(["git status"])
    PromptSession(history=history, auto_suggest=AutoSuggestFromHistory(), **options).prompt(message)

ask("Line: ")
ask("Block: ", multiline=True)
for style in ("COLUMN", "MULTI_COLUMN"):
    ask(f"{style}: ", completer=Words(), complete_style=style)
ask("Password: ", is_password=True)
"""


def fails(assertion, *arguments, saying):
    with pytest.raises(AssertionError, match=saying):
        assertion(*arguments, timeout=50)


def test_what_a_prompt_offers(terminal):
    app = start(terminal, FIELDS, timeout=15_000)
    line = app.get_by_role("textbox", name="Line")
    line.type("git")
    expect(line).to_have_suggestion(" status")
    expect(line).to_have_suggestion(re.compile("stat"))
    expect(line).to_have_caret(3)
    fails(expect(line).not_to_have_suggestion, saying='the suggestion is " status"')
    fails(expect(line).to_have_suggestion, "status", saying='the suggestion is " status"')
    app.press("ArrowLeft")
    expect(line).not_to_have_caret(3)
    expect(line).not_to_have_suggestion()
    fails(expect(line).to_have_caret, 3, saying="the caret is at 2")
    with pytest.raises(TypeError, match="is an int"):
        expect(line).to_have_caret("2")

    app.press("End Control+u Control+r")
    app.type("stat")
    expect(line).to_have_value("git status")
    expect(app.get_by_role("textbox", name="search")).to_have_value("stat")
    app.press("Enter Enter")
    block = app.get_by_role("textbox", name="Block")
    block.press("Control+r")
    app.type("stat")
    expect(block).to_have_value("git status")
    expect(block).to_have_caret(4)
    app.press("Enter Alt+Enter")

    one, red = (app.get_by_role("menuitem", name=name) for name in ("one", "red"))
    app.get_by_role("textbox", name="COLUMN:", exact=True).type("x")
    expect(one).to_have_description("a number")
    expect(red).to_have_description("a colour")
    fails(expect(one).not_to_have_description, "a number", saying='is "a number"')
    app.press("Enter")
    app.get_by_role("textbox", name="MULTI_COLUMN").type("x")
    expect(one).not_to_have_description("a colour")
    expect(one).to_have_description("a number")
    fails(expect(red).not_to_have_description, "a colour", saying="not known")
    app.press("Enter")

    password = app.get_by_role("textbox", name="Password")
    password.type("git")
    fails(expect(password).not_to_have_caret, 0, saying="masked")
    fails(expect(password).to_have_suggestion, saying="masked")
    assert "extended" not in frame_of(app).tree.find("textbox")[0].wire


def test_an_urwid_caret_counts_characters(terminal):
    source = """
        import urwid
        fields = [urwid.Edit(b"Name", "żółw".encode()), urwid.Edit("Pin", "12", mask="*")]
        urwid.MainLoop(urwid.Filler(urwid.Pile(fields))).run()
    """
    app = start(terminal, source)
    name = app.get_by_label("Name")
    expect(name).to_have_caret(4)
    app.press("ArrowLeft ArrowLeft")
    expect(name).to_have_caret(2)
    expect(name).not_to_have_suggestion()
    fails(expect(app.get_by_label("Pin")).to_have_caret, 2, saying="masked")


TWO_APPS = """
import asyncio, os
from prompt_toolkit.shortcuts import ProgressBar, message_dialog

with ProgressBar() as bar:
    counter = bar(label="Copying", total=10)
    dialog = message_dialog("On hold", "Carry on?")
    async def watch():
        while not os.path.exists("answered"):
            await asyncio.sleep(0.02)
        dialog.exit()
    dialog.run(pre_run=lambda: dialog.create_background_task(watch()))
    bar._thread.join()
"""


def test_two_applications_that_draw_at_once_are_both_published(terminal, tmp_path):
    answered = tmp_path / "answered"
    app = start(terminal, TWO_APPS.replace('"answered"', repr(str(answered))))
    dialog, bar = app.get_by_role("dialog"), app.get_by_role("progressbar", name="Copying")
    session = app._driver.session
    frame = wait_for_frame(session, lambda f: f.tree.find("dialog") and f.tree.find("progressbar"))
    assert (frame.tree.focused, frame.tree.on_viewport) == (None, False)
    with pytest.raises(AssertionError):
        expect(dialog).to_be_hidden(timeout=700)  # the bar draws again every 0.3 s
    answered.touch()
    expect(dialog).to_be_hidden()
    expect(bar).to_be_visible()


@pytest.mark.parametrize(("lines_before", "hides_cursor"), [(0, True), (40, False)])
def test_a_layout_that_a_print_has_moved_is_not_placed_until_it_is_drawn_anew(
    terminal, lines_before, hides_cursor
):
    source = f"""
        import signal
        from prompt_toolkit import PromptSession
        print("before\\n" * {lines_before}, end="")
        signal.signal(signal.SIGUSR1, lambda *_: print("stray"))
        session = PromptSession()
        session.layout.current_window.always_hide_cursor = lambda: {hides_cursor}
        session.prompt("Name: ")
    """
    app = start(terminal, source)
    session = app._driver.session
    wait_for_frame(session, lambda frame: frame.tree.nodes and frame.tree.on_viewport)
    app.send_signal(signal.SIGUSR1)
    expect(app).to_contain_text("stray")
    assert not session.last.tree.on_viewport  # though nothing was drawn
    app.press("a")
    expect(app.get_by_role("textbox")).to_have_value("a")
    assert not frame_of(app).tree.on_viewport
    app.press("Control+l")
    wait_for_frame(session, lambda frame: frame.tree.nodes and frame.tree.on_viewport)


URWID_CLIPPED = """
import urwid
lines = urwid.Text("\\n".join(f"line {n}" for n in range(200)) + "\\nTHE END")
row = urwid.Columns([urwid.SelectableIcon("a row of a list with its TAIL", wrap="clip")])
rows = [
    urwid.Text("shown and then CUT OFF", wrap="clip"),
    urwid.Text("漢字漢字漢字漢字漢字漢字末尾", wrap="ellipsis"),
    urwid.Text("wrapped at a space and inthemiddleofalongword"),
    urwid.Button("a label with an EDGE", wrap="clip"),
    urwid.BoxAdapter(urwid.ListBox([row]), 1),
    urwid.Edit("Caption ", "typed far past its start", wrap="clip"),
]
body = urwid.Pile([*(("pack", each) for each in rows), urwid.ListBox([lines])], 5)
urwid.MainLoop(body).run()
"""
PROMPT_TOOLKIT_CLIPPED = """
from prompt_toolkit import Application
from prompt_toolkit.layout import HSplit, Layout
from prompt_toolkit.widgets import Button, Label, RadioList, TextArea
lines = "\\n".join(f"line {n}" for n in range(200)) + "\\nTHE END"
rows = [
    Label("shown and then CUT OFF", wrap_lines=False),
    Label("漢字漢字漢字漢字漢字漢字末尾", wrap_lines=False),
    Label("wrapped at a space and inthemiddleofalongword"),
    Button("a label with an EDGE", width=16),
    RadioList([(1, "a row of a list with its TAIL")]),
    TextArea(lines, read_only=True),
]
rows[4].window.wrap_lines = lambda: False
Application(Layout(HSplit(rows)), full_screen=True).run()
"""


@pytest.mark.needs("prompt_toolkit>=3.0.36")  # for the options of Label
@pytest.mark.parametrize("source", [URWID_CLIPPED, PROMPT_TOOLKIT_CLIPPED], ids=["urwid", "ptk"])
def test_only_text_that_is_drawn_is_visible(terminal, source):
    app = start(terminal, source, size=(16, 14))
    drawn = ["shown and", "漢字", "space and inthemiddleofalong", "a label", "a row", "line 3"]
    for text in [*drawn, re.compile(r"line 1\b")]:
        expect(app.get_by_text(text)).to_be_visible()
    for text in ["OFF", "末尾", "EDGE", "TAIL", "THE END", "Caption", re.compile(r"line 1\d\d")]:
        expect(app.get_by_text(text)).to_be_hidden()
        assert not app.get_by_text(text).is_visible()
    half = expect(app.get_by_text("then CUT OFF"))
    fails(half.to_be_visible, saying="only a part")
    fails(half.to_be_hidden, saying="only a part")


def test_prompt_toolkit_gaps_and_faces(terminal):
    source = """
        from prompt_toolkit import Application
        from prompt_toolkit.layout import HSplit, Layout, VSplit
        from prompt_toolkit.widgets import Button, Checkbox, Frame, Label
        class Toggle(Button):
            def _get_text_fragments(self):
                return [("", "Stop")]
        class Reworded(Checkbox):
            def _get_text_fragments(self):
                stock = super()._get_text_fragments()
                return [(style, text.replace("Old", "New")) for style, text, *_ in stock]
        def row(*texts, gap):
            return VSplit([Label(text, dont_extend_width=True) for text in texts], padding=gap)
        body = HSplit([row("report", ".txt", gap=0), row("a", "b", gap=1)])
        faces = [Toggle("Start"), Button("Go", left_symbol="["), Reworded("Old")]
        Application(Layout(HSplit([Frame(body, "Files"), *faces])), full_screen=True).run()
    """
    app = start(terminal, source)
    expect(app.get_by_role("region")).to_have_text("Files report.txt a b")
    expect(app.get_by_role("button")).to_have_text(["Stop", "Go"])
    expect(app.get_by_role("checkbox")).to_have_text("[ ] New")
