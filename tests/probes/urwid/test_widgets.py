"""What a test sees of urwid's widgets, and of the kinds of widget that apps write."""

from textwrap import dedent

import pytest

from tests.support.playing import frame_of, start
from twinstrument.testing import expect


@pytest.fixture
def show(terminal):
    """Run a source that sets `root`, or `rows` for a list of flow widgets."""

    def show(source, **options):
        ending = """
root = globals().get("root") or urwid.Filler(urwid.Pile(rows), "top")
urwid.MainLoop(root, pop_ups=True).run()
"""
        return start(terminal, f"import urwid\n{dedent(source)}{ending}", **options)

    return show


def test_the_widget_map(show):
    app = show("""
        from urwid.numedit import FloatEdit
        group = []
        rows = [
            urwid.LineBox(urwid.Edit("Name:  ", " Ada "), " Who "),
            urwid.IntEdit("Age", 36), FloatEdit("Height"), urwid.Edit("PIN", "1234", mask="*"),
            urwid.CheckBox("Some", "mixed", has_mixed=True),
            urwid.RadioButton(group, "One"), urwid.RadioButton(group, "Two"),
            urwid.Divider("-"), urwid.ProgressBar(None, None, 30, 60),
            urwid.WidgetDisable(urwid.Button("Off")),
            urwid.Padding(urwid.BigText("12", urwid.Thin3x3Font()), width="clip"),
        ]
    """)
    expect(app).to_match_tree("""
        - region "Who":
          - textbox "Name:" [focused]: " Ada "
        - textbox "Age": 36
        - textbox "Height"
        - textbox "PIN" [withheld]
        - checkbox "Some" [checked=mixed]
        - radio "One" [checked]
        - radio "Two"
        - separator
        - progressbar: 50
        - button "Off" [disabled]
        - text "12"
    """)


def test_a_home_made_mask_is_withheld_too(show):
    app = show("""
        class Secret(urwid.Edit):
            def get_text(self):
                return self.caption + "#" * len(self.edit_text), []
        class Plain(urwid.Edit):
            def get_text(self):
                return super().get_text()
        rows = [Secret("PIN ", "12#4"), Plain("Long ", "word " * 30), Plain("Empty ")]
    """)
    expect(app).to_contain_text("PIN ####")
    expect(app).to_match_tree("""
        - textbox "PIN" [focused] [withheld]
        - textbox "Long": /^word word/
        - textbox "Empty"
    """)


def test_rows_scroll_bars_and_overlays(show):
    app = show("""
        items = [urwid.Text("Head"), *(urwid.SelectableIcon(f"Row {n}") for n in range(30))]
        below = urwid.ScrollBar(urwid.ListBox(urwid.SimpleFocusListWalker(items)))
        top = urwid.LineBox(urwid.Button("OK"), "Sure?")
        root = urwid.Overlay(top, below, "center", 12, "middle", "pack")
    """, size=(30, 3))  # fmt: skip
    expect(app.get_by_role("dialog")).to_match_tree('- dialog "Sure?"\n  - button "OK" [focused]')
    expect(app.get_by_role("listitem").filter(visible=True)).to_have_text(["Row 0", "Row 1"])
    expect(app.get_by_role("scrollbar")).to_be_visible()
    with pytest.raises(AssertionError, match="owns no cell: a press there goes to"):
        app.get_by_text("Row 1").click(timeout=50)


def test_a_widget_shown_twice_and_one_that_is_no_widget(show):
    app = show("""
        class Duck:
            def rows(self, size, focus=False): return 1
            def pack(self, size, focus=False): return size[0], 1
            def sizing(self): return frozenset(["flow"])
            def selectable(self): return False
            def render(self, size, focus=False): return urwid.TextCanvas([b"quack"], maxcol=size[0])
        twice = urwid.Button("Again")
        rows = [twice, ("pack", Duck()), twice]
    """)
    expect(app.get_by_type("Duck")).to_have_text("quack")
    buttons = frame_of(app).tree.find("button", "Again")
    assert [(b.visible_rect.row, b.state["focused"]) for b in buttons] == [(0, True), (2, False)]


def test_keys_that_an_app_hands_past_its_own_layout(show):
    app = show("""
        class Search(urwid.WidgetWrap):
            def __init__(self):
                self.field = urwid.Edit("Find: ")
                inside = [urwid.Button("Other"), urwid.AttrMap(self.field, None)]
                super().__init__(urwid.Pile(inside))
            def keypress(self, size, key):
                return self.field.keypress(size, key)
        rows = [Search()]
    """)
    app.get_by_label("Find").fill("needle")
    expect(app.get_by_role("button")).not_to_be_focused()


def test_a_grid_keeps_its_focus_and_cells_after_it_was_measured_anew(show):
    app = show("""
        status = urwid.Text("")
        buttons = [urwid.Button(name, lambda b: status.set_text(b.label + "!")) for name in "ABC"]
        grid = urwid.GridFlow(buttons, 8, 1, 0, "left")
        class Meddler(urwid.Text):
            def render(self, size, focus=False):
                grid.rows((9,))
                return super().render(size, focus)
        rows = [grid, status, Meddler("end")]
    """)
    expect(app.get_by_role("button", name="A")).to_be_focused()
    app.get_by_role("button", name="C").click()
    expect(app.get_by_text("C!")).to_be_visible()


def test_an_override_that_keeps_presses_gets_no_click_past_it(show):
    app = show("""
        class Deaf(urwid.Pile):
            def mouse_event(self, size, event, button, col, row, focus):
                return True
        rows = [Deaf([urwid.Button("Unreachable")])]
    """)
    with pytest.raises(AssertionError, match="went to generic <Deaf>"):
        app.get_by_role("button").click()


def test_an_annotation_changes_although_its_canvas_is_cached(show):
    app = show("""
        from twinstrument import annotate
        field = urwid.Edit("Note")
        fixed = annotate(urwid.Text("fixed"), test_id="t", state=lambda: {"n": field.edit_pos})
        rows = [field, fixed]
    """)
    app.type("abc")
    expect.poll(app.get_by_test_id("t").domain_state).to_be({"n": 3})


def test_an_endless_list_is_asked_for_no_more_rows_than_without_us(terminal):
    source = """
        import pathlib, urwid
        class Endless(urwid.ListWalker):
            focus = calls = 0
            def __getitem__(self, position):
                self.calls += 1
                return urwid.Button(f"Row {position}")
            def next_position(self, position): return position + 1
            def prev_position(self, position): return position - 1
            def set_focus(self, position): self.focus = position
        rows, screen = Endless(), urwid.display.raw.Screen()
        with screen.start():
            screen.draw_screen((80, 24), urwid.ListBox(rows).render((80, 24), True))
        pathlib.Path("calls").write_text(str(rows.calls))
    """
    apps = [start(terminal, source, env=env) for env in ({}, {"TERMWRIGHT_TOKEN": None})]
    for app in apps:
        expect(app).to_exit(0)
    assert [app._driver.state.has_shown_a_tree for app in apps] == [True, False]
    assert len({(app.home / "calls").read_text() for app in apps}) == 1


def test_a_screen_over_the_limits_keeps_its_controls_and_says_so(show):
    app = show("""
        rows = [urwid.Columns([urwid.Text(f"{r}.{c}") for c in range(40)]) for r in range(78)]
        rows += [urwid.Edit("Last: "), urwid.Button("Go")]
    """, size=(240, 80), env={"TWINSTRUMENT_STRICT": "0"})  # fmt: skip
    app.get_by_label("Last").fill("kept")
    expect(app.get_by_role("button", name="Go")).to_be_visible()
    with pytest.raises(AssertionError, match="could not be published"):
        expect(app.get_by_text("77.39")).to_be_hidden(timeout=0)


@pytest.mark.needs("urwid>=5.3")
def test_urwid_5_widgets_by_role(show):
    app = show("""
        table = urwid.Table(
            [urwid.TableColumn("Name"), urwid.TableColumn("Age")],
            [["Bo", "9"], ["Ada", "36"]], sortable=True,
        )
        urwid.connect_signal(table, "header activated", lambda *_: notices.notify("Sorted"))
        notices = urwid.Notifications(timeout=None)
        more = urwid.Collapsible("More", urwid.DropDown(["Tea", "Coffee"]))
        root = urwid.Frame(urwid.Tabs([("People", table), ("Drinks", more)]), footer=notices)
    """)
    row = app.get_by_role("row", name="Ada")
    row.click()
    expect(row).to_be_selected()
    expect(row.get_by_role("cell")).to_have_text(["Ada", "36"])
    app.get_by_role("cell", name="Name").click()
    expect(app.get_by_role("status")).to_have_text("Sorted")
    app.get_by_role("tab", name="Drinks").click()
    app.get_by_role("button", name="More").click()
    app.get_by_role("button", name="Tea").click()
    app.get_by_role("menuitem", name="Coffee").click()
    expect(app.get_by_role("button", name="Coffee")).not_to_be_expanded()
