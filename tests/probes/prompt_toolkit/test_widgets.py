"""What a test sees of prompt_toolkit's widgets, and of the items inside its controls."""

from textwrap import dedent

import pytest

from tests.support.playing import assert_labels_in_place, assert_parity, frame_of, script, start
from twinstrument.testing import expect

OPENING = """
from prompt_toolkit import Application, prompt
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.key_binding.bindings.focus import focus_next
from prompt_toolkit.layout import *
from prompt_toolkit.widgets import *
keys, mouse = KeyBindings(), True
keys.add("tab")(focus_next)
keys.add("c-q")(lambda event: event.app.exit())
"""
ENDING = (
    "\nApplication(Layout(root), key_bindings=keys, full_screen=True, mouse_support=mouse).run()"
)
WIDGETS = """
    class Badge:
        def __init__(self): self.label = Label("New")
        def __pt_container__(self): return self.label.window
    class Primary(Button): pass
    bar = ProgressBar()
    bar.percentage = 40
    root = HSplit([
        Frame(TextArea("Ada", prompt="Name: ", multiline=False), "Who"),
        TextArea("fixed", read_only=True, height=1), TextArea("s3cret", password=True, height=1),
        Checkbox("All", checked=True), CheckboxList([(1, "One"), (2, "Two")]),
        Primary("Go"), Badge(), HorizontalLine(), Box(bar, height=1, padding=0),
        ConditionalContainer(Label("never"), False), FormattedTextToolbar("Help"), Window(),
    ])
"""


@pytest.fixture
def show(terminal):
    return lambda source, **options: start(terminal, OPENING + dedent(source) + ENDING, **options)


def test_the_widget_map(show):
    app = show(WIDGETS)
    expect(app).to_match_tree("""
        - region "Who":
          - textbox "Name:" [focused]: Ada
        - textbox: fixed
        - textbox [withheld]
        - checkbox "All" [checked]
        - list:
          - checkbox "One" [selected]
          - checkbox "Two"
        - button "Go"
        - text "New"
        - separator
        - progressbar: 40
        - status "Help"
    """)
    expect(app.get_by_type("Primary")).to_have_text("Go")
    expect(app.get_by_type("Badge")).to_have_text("New")
    assert [node.state["readonly"] for node in frame_of(app).tree.find("textbox")] == [0, 1, 0]


def test_the_bytes_are_the_same_and_each_marker_follows_its_frame(tmp_path):
    app = script(tmp_path, OPENING + dedent(WIDGETS) + ENDING)
    run = assert_parity([app], "Help", [("x", "xAda"), ("\t\t\t ", "[ ] All")], "\x11", cells=True)
    assert min(assert_labels_in_place(frame) for frame in run.frames[:-1]) == 5


def test_with_the_mouse_off_no_cell_has_a_recipient(show):
    assert not list(frame_of(show("root, mouse = Button('Go'), False")).tree.hit_runs())


def test_menus(show):
    app = show("""
        status = Label("")
        pick = lambda name: MenuItem(name, lambda: setattr(status, "text", name + "!"))
        recent = MenuItem("Recent", children=[pick("a.txt")])
        file = MenuItem("File", children=[pick("Open"), MenuItem("Lock", disabled=True), recent])
        root = MenuContainer(HSplit([TextArea(), status]), [file, MenuItem("Edit")])
    """)
    app.get_by_role("menuitem", name="File").click()
    expect(app.get_by_role("menuitem", name="Lock")).to_be_disabled()
    app.get_by_role("menuitem", name="Recent").press_until_selected("ArrowDown")
    app.get_by_role("menu", name="Recent").get_by_role("menuitem", name="a.txt").click()
    expect(app.get_by_text("a.txt!")).to_be_visible()


def test_an_app_that_replaces_the_frameworks_own_drawing(show):
    app = show("""
        import inspect
        from prompt_toolkit.layout import containers
        source = inspect.getsource(Window).replace("(Container):", "(Window):", 1)
        own = {**vars(containers), "__name__": "app"}
        exec("from __future__ import annotations\\n" + source, own)
        class Painter(UIControl):
            def create_content(self, width, height):
                return UIContent(lambda line: [("", "painted")], line_count=1)
        from prompt_toolkit.buffer import Buffer
        controls = [FormattedTextControl("Title"), BufferControl(Buffer()), Painter()]
        root = HSplit([own["Window"](control, height=1) for control in controls] + [Window()])
    """)
    app.get_by_role("textbox").fill("typed")
    assert frame_of(app).tree.find("generic", "Title")[0].visible_rect == (0, 0, 80, 1)
    with pytest.raises(AssertionError, match="draws content that has no nodes"):
        expect(app.get_by_role("button")).to_be_hidden(timeout=0)


def test_annotations_on_widgets_that_nobody_holds(show):
    app = show("""
        from twinstrument import annotate, semantic
        @semantic(role="status", test_id="meter", state=lambda self: {"length": len(self.of.text)})
        class Meter:
            def __init__(self, of): self.of, self.label = of, Label("meter")
            def __pt_container__(self): return self.label.window
        label = Label("Note")
        field = annotate(TextArea(height=1), labelled_by=label, key="note")
        root = HSplit([field, annotate(HorizontalLine(), name="End"), Meter(field), label])
    """)
    app.get_by_label("Note").fill("four")
    expect.poll(app.get_by_test_id("meter").domain_state).to_be({"length": 4})
    expect(app.get_by_role("status")).to_have_text("meter")
    expect(app.get_by_role("separator", name="End")).to_be_visible()
    assert frame_of(app).tree.focused.id == "k:note"


def test_fill_in_vi_mode(terminal):
    source = "import prompt_toolkit as p; print('got', p.prompt('> ', default='old', vi_mode=True))"
    app = start(terminal, source)
    app.press("Escape")
    app.get_by_role("textbox").fill("new")
    app.press("Enter")
    expect(app).to_contain_text("got new")


def test_a_suggestion_is_no_part_of_the_value(terminal):
    app = start(terminal, """
        from prompt_toolkit import prompt
        from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
        from prompt_toolkit.history import InMemoryHistory
        history = InMemoryHistory()
        history.append_string("hello there")
        prompt("Say: ", history=history, auto_suggest=AutoSuggestFromHistory())
    """)  # fmt: skip
    app.type("hel")
    expect(app).to_contain_text("hello there")
    expect(app.get_by_label("Say")).to_have_value("hel")


def test_a_value_over_the_limit_passes_no_assertion_and_costs_little(show):
    app = show('root = TextArea("a line of text\\n" * 350_000)')
    for check in ("to_have_value", "not_to_have_value"):
        with pytest.raises(AssertionError, match="too long to publish"):
            getattr(expect(app.get_by_role("textbox")), check)("a line", timeout=0)
    assert len(str(frame_of(app).snapshot)) < 20_000


def test_fill_replaces_several_lines_without_indenting_them(show):
    app = show('root = TextArea("old\\n  text")')
    app.get_by_role("textbox").fill("  one\n\ttwo")
    expect(app).not_to_contain_text("old")


@pytest.mark.needs("prompt_toolkit>=3.0.52")
def test_choice(terminal):
    app = start(terminal, """
        from prompt_toolkit.shortcuts import choice
        print("took", choice("Dish?", options=[("s", "Soup"), ("p", "Pie")]))
    """)  # fmt: skip
    pie = app.get_by_role("list", name="Dish?").get_by_role("radio", name="Pie")
    pie.press_until_focused("ArrowDown").press("Enter")
    expect(app).to_contain_text("took p")
