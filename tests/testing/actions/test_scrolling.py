"""`scroll_into_view`."""

import pytest

from tests.support.playing import start
from twinstrument.testing import expect
from twinstrument.testing._actions import scrolling

TWO_LISTS = """
    class Row(urwid.Button):
        def mouse_event(self, size, event, *rest):
            say("a row was pressed")
    tasks = urwid.ListBox([Row(f"task {n:03}", lambda _: say("pressed")) for n in range(200)])
    notes = urwid.ListBox([urwid.Text(f"note {n:03}") for n in range(60)])
    body = urwid.Columns([urwid.LineBox(tasks, "Tasks"), urwid.LineBox(notes, "Notes")])
"""
LAZY = """
    class Numbers(urwid.ListWalker):
        focus = 0
        def __getitem__(self, n): return urwid.SelectableIcon(f"number {n}")
        def next_position(self, n): return n + 1
        def prev_position(self, n): return n - 1
        def set_focus(self, n): self.focus = n; self._modified()
    body, mouse = urwid.LineBox(urwid.ListBox(Numbers())), False
"""
PROMPT_TOOLKIT = """
    from prompt_toolkit import Application
    from prompt_toolkit.key_binding import KeyBindings
    from prompt_toolkit.key_binding.bindings.focus import focus_next, focus_previous
    from prompt_toolkit.layout import HSplit, Layout, ScrollablePane, VSplit
    from prompt_toolkit.widgets import Button, RadioList
    keys = KeyBindings()
    keys.add("tab")(focus_next), keys.add("s-tab")(focus_previous)
    cities = RadioList([(n, f"city {n:02}") for n in range(90)])
    pane = ScrollablePane(HSplit([Button(f"go {n:02}", lambda: 1 / 0) for n in range(30)]))
    Application(Layout(VSplit([cities, pane])), key_bindings=keys, full_screen=True).run()
"""


def test_it_goes_both_ways_by_keys_or_by_wheel_and_presses_nothing(form, fails):
    app = form(TWO_LISTS)
    tasks, notes = (app.get_by_role("region", name=name) for name in ("Tasks", "Notes"))
    for name in ("task 150", "task 003", "task 199"):
        expect(app.get_by_role("button", name=name).scroll_into_view()).to_be_visible()
    expect(notes.get_by_text("note 040").scroll_into_view()).to_be_visible()
    expect(app.get_by_text("task 199")).to_be_visible()  # the other list was left alone
    with fails("did not come into view", "scrolled to both ends"):
        tasks.get_by_text("task 200").scroll_into_view()
    expect(app.get_by_text("ready")).to_be_visible()


def test_an_endless_list_has_a_bound_each_way(form, fails, monkeypatch):
    monkeypatch.setattr(scrolling, "MOST_ROWS", 120)
    app = form(LAZY)
    expect(app.get_by_text("number -70").scroll_into_view()).to_be_visible()
    with fails("went on for 120 rows"):
        app.get_by_text("number 5000").scroll_into_view()


def test_the_focus_stays_in_a_list_that_takes_only_arrows(form, fails):
    app = form("""
        class Walker(urwid.SimpleFocusListWalker):
            def __getitem__(self, n): return super().__getitem__(n)
            def next_position(self, n): return super().next_position(n)
        class Arrows(urwid.ListBox):
            def keypress(self, size, key):
                if key.startswith("page"):
                    return key
                return super().keypress(size, key)
        items = Arrows(Walker([button(f"item {n:02}") for n in range(12)]))
        rows, mouse = [urwid.BoxAdapter(items, 4), button("Below")], False
    """)
    with fails("scrolled to both ends"):
        app.get_by_text("item 99").scroll_into_view()
    expect(app.get_by_text("item 09").scroll_into_view()).to_be_focused()
    app.get_by_role("button", name="Below").press_until_focused("ArrowDown")
    with fails("neither keys nor the wheel reach"):
        app.get_by_text("item 00").scroll_into_view(timeout=300)


def test_it_stops_when_a_key_changes_a_control(form, fails):
    app = form("""
        boxes = [urwid.CheckBox(f"box {n}") for n in range(99)]
        class Ticking(urwid.ListBox):
            def keypress(self, size, key):
                boxes[0].toggle_state()
                return super().keypress(size, "down")
        body = Ticking(boxes)
    """)
    with fails('PageDown changed checkbox "box 0"'):
        app.get_by_label("box 98").scroll_into_view()


@pytest.mark.needs("prompt_toolkit")
def test_a_radio_list_and_a_pane_that_follows_the_focus(terminal):
    app = start(terminal, PROMPT_TOOLKIT)
    expect(app.get_by_role("radio", name="city 77").scroll_into_view()).not_to_be_checked()
    expect(app.get_by_role("radio", name="city 00").scroll_into_view()).to_be_checked()
    app.press("Tab")
    for name in ("go 28", "go 01"):
        expect(app.get_by_role("button", name=name)).to_be_hidden()
        expect(app.get_by_role("button", name=name).scroll_into_view()).to_be_visible()


def test_the_keys_are_tried_on_a_pane_that_scrolls_in_its_own_way(form, fails):
    app = form("""
        class Pane(urwid.WidgetDecoration):
            offset = 0
            def sizing(self): return frozenset(["box"])
            def selectable(self): return True
            def render(self, size, focus=False):
                canvas = urwid.CompositeCanvas(self.original_widget.render(size[:1], focus))
                self.offset = min(self.offset, canvas.rows() - size[1])
                canvas.trim(self.offset, size[1])
                return canvas
            def keypress(self, size, key):
                self.offset = max(0, self.offset + {"down": 9, "up": -9}.get(key, 0))
                self._invalidate()
        body = Pane(pile(*(urwid.Text(f"line {n}.") for n in range(90))))
    """)
    for text in ("line 70.", "line 3."):
        app.get_by_text(text).scroll_into_view()
        assert text in app.screen_text()


def test_a_key_that_leads_away_from_a_row_says_where_that_lies(form, fails):
    app = form('body = urwid.ListBox([button(f"Task {n}.") for n in range(40)])')
    app.press("End")
    with fails("the node lies above"):
        app.get_by_text("Task 38.").press_until_focused("ArrowDown")


def test_a_page_that_any_key_closes_is_not_said_to_have_been_scrolled(form, fails):
    app = form("""
        class Page(urwid.ListBox):
            def keypress(self, size, key): root.body = urwid.ListBox([button("Back")])
        body = Page([urwid.Text("\\n".join(f"line {n}" for n in range(60)))])
    """)
    with fails("was replaced by another on PageDown"):
        app.get_by_text("line 55").scroll_into_view()


@pytest.mark.needs("prompt_toolkit")
def test_a_line_that_a_window_has_not_drawn(terminal):
    app = start(terminal, r"""
        from prompt_toolkit import Application
        from prompt_toolkit.data_structures import Point
        from prompt_toolkit.key_binding import KeyBindings
        from prompt_toolkit.layout import FormattedTextControl, Layout, Window
        keys, at = KeyBindings(), [0]
        keys.add("down")(lambda event: at.append(min(at[-1] + 1, 29)))
        text = "\n".join(f"line {n}" for n in range(30))
        def cursor(): return Point(0, at[-1])
        page = FormattedTextControl(text, "", True, keys, get_cursor_position=cursor)
        Application(Layout(Window(page)), full_screen=True).run()
    """)  # fmt: skip
    expect(app.get_by_text("line 28").scroll_into_view()).to_be_on_screen()


def test_a_list_in_the_last_row_of_a_list(form):
    app = form("""
        inner = urwid.BoxAdapter(urwid.ListBox([button(f"Job {n}") for n in range(50)]), 5)
        body = urwid.ListBox([*(urwid.Text("above") for _ in range(30)), inner])
    """)
    expect(app.get_by_text("Job 35").scroll_into_view()).to_be_on_screen()
