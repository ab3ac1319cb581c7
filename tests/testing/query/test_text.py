"""Text that is, or may be, there passes no negation."""

import re

import pytest

from tests.support.playing import start
from twinstrument.testing import expect

pytestmark = pytest.mark.needs("urwid")


def assert_not_absent(fails, app, scope, text, reason):
    expect(app).not_to_contain_text("no such text")  # it waits for rest, as `timeout=0` does not
    for check, *arguments in [
        (expect(scope).not_to_contain_text, text),
        (expect(scope).not_to_have_text, re.compile(text)),
        (expect(scope.get_by_text(text)).to_have_count, 0),
        (expect(scope.filter(has_not_text=text)).to_have_count, 1),
        (expect(scope.filter(has_not=app.get_by_text(text))).to_have_count, 1),
    ]:
        with fails(reason):
            check(*arguments, timeout=0)


def test_the_rows_that_a_list_has_not_drawn(form, fails):
    app = form("""
        class Walker(urwid.ListWalker):
            focus = 0
            def __init__(self, count): self.rows = [urwid.Text(f"Job {n}") for n in range(count)]
            def __getitem__(self, at): return self.rows[at]
            def next_position(self, at): return at + 1
            def prev_position(self, at): return range(at)[-1]
            def set_focus(self, at): self.focus = at
        walkers = {"Long": [button(f"Job {n}") for n in range(40)], "Lazy": Walker(40)}
        walkers |= {"Short": [button("Job 0")], "Brief": Walker(2)}
        body = urwid.Columns([urwid.LineBox(urwid.ListBox(w), t) for t, w in walkers.items()])
    """)
    for title in ("Long", "Lazy"):
        box = app.get_by_role("region", name=title)
        for scope in (box, box.get_by_role("list")):
            assert_not_absent(fails, app, scope, "Job 35", "rows that it has not drawn")
        expect(box.get_by_text("Job 35")).to_be_hidden()
    long = app.get_by_role("region", name="Long")
    rows = long.get_by_role("button").filter(has_text="Job 35")
    for row in (long.get_by_role("button", name="Job 35"), rows):
        with fails("rows that it has not drawn"):
            expect(row).to_have_count(0, timeout=0)
    for row in (rows.filter(visible=True), long.get_by_role("dialog", name="Job 35")):
        expect(row).to_have_count(0)
    for title in ("Short", "Brief"):
        box = app.get_by_role("region", name=title)
        expect(box).not_to_contain_text("Job 35")
        expect(box.get_by_role("button", name="Job 35")).to_have_count(0)


@pytest.mark.needs("prompt_toolkit")
def test_the_rows_that_prompt_toolkit_has_not_drawn(terminal, fails):
    app = start(terminal, r"""
        from prompt_toolkit import Application
        from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, ScrollablePane
        from prompt_toolkit.layout import VSplit, Window
        from prompt_toolkit.widgets import Frame, Label, RadioList, TextArea
        jobs = [f"Job {n}" for n in range(40)]
        text = "\n".join(jobs)
        panes = [
            RadioList(list(enumerate(jobs))), Label(text), TextArea(text),
            TextArea(text, read_only=True), Window(FormattedTextControl(text, focusable=True)),
            ScrollablePane(HSplit([Label(job) for job in jobs])), Label("long " * 50 + "\nJob 35"),
        ]
        Application(Layout(VSplit([Frame(p, "Pane") for p in panes])), full_screen=True).run()
    """, size=(120, 12))  # fmt: skip
    for index in range(7):
        assert_not_absent(fails, app, app.get_by_role("region").nth(index), "Job 35", "timed out")
    with fails("rows that it has not drawn"):
        expect(app.get_by_role("radio", name="Job 35")).to_have_count(0, timeout=0)


@pytest.mark.parametrize("base", ["Text", "Edit", "Button", "CheckBox", "SelectableIcon"])
def test_what_a_widget_joins_to_its_canvas(form, fails, base):
    app = form(f"""
        class Bar(urwid.{base}):
            counter = urwid.Text("3 errors")
            def render(self, size, focus=False):
                parts = super().render((20,), focus), self.counter.render((size[0] - 20,))
                return urwid.CanvasJoin([(each, None, False, each.cols()) for each in parts])
        rows = [Bar("idle")]
    """)
    bar = app.get_by_type("Bar")
    assert_not_absent(fails, app, bar, "3 errors", "timed out")
    expect(bar.get_by_text("3 errors")).to_be_visible()
    with fails():
        expect(bar).to_have_text("idle", timeout=0)
    if base == "Edit":
        bar.click()
        bar.fill("x")
        expect(bar).to_be_focused()


def test_a_node_holds_the_text_that_it_draws_itself(form):
    app = form("""
        body = urwid.ListBox([urwid.SelectableIcon(name) for name in ("fig", "lime")])
    """)
    rows = app.get_by_role("listitem")
    expect(rows.first.get_by_text("fig")).to_be_visible()
    expect(rows.first.get_by_text("lime")).to_be_hidden()
    expect(rows.filter(has_not=app.get_by_text("fig"))).to_have_text("lime")


def test_on_screen_is_about_the_text_that_was_asked_for(form, fails):
    app = form("""
        bill = pile(urwid.Text("Total due: 1234567 EUR"), button("Pay by card"))
        page = urwid.Filler(bill, "top")
        shadow = urwid.Overlay(urwid.SolidFill("#"), page, "left", 40, "top", 3, left=9, top=1)
        dialog = urwid.LineBox(urwid.Filler(urwid.Text("Sure?")))
        body = urwid.Overlay(dialog, shadow, "left", 40, "top", 3, left=8)
    """)
    expect(app.get_by_role("dialog")).to_have_text("Sure?")  # the shadow is no second one
    for text in ("Total", "Pay by"):
        expect(app.get_by_text(text)).to_be_on_screen()
    for text in ("1234567", "card", re.compile(r"\d+ EUR")):
        expect(app.get_by_text(text)).to_be_visible()
        expect(app.get_by_text(text)).not_to_be_on_screen()
        with fails("wholly covered"):
            expect(app.get_by_text(text)).to_be_on_screen(timeout=0)


def test_a_wrapped_phrase_is_found_although_its_tree_comes_after_its_text(form):
    app = form("""
        import itertools
        counts, box = itertools.count(), urwid.Columns([])
        def show():
            n = next(counts)  # so many new nodes take a while to publish
            cells = [urwid.Columns([urwid.Text("x") for _ in range(60)]) for _ in range(15)]
            parts = urwid.LineBox(urwid.Text(f"number {n} does not fit")), pile(*cells)
            box.contents = [(part, box.options("given", w)) for part, w in zip(parts, (12, 60))]
        rows, keys["n"] = [box], show
    """)
    for number in range(3):
        app.press("n")
        expect(app).to_contain_text(f"number {number} does not fit", timeout=8000)
