"""Text that is, or may be, there passes no negation."""

import re
from functools import partial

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


WALKER = """
class Walker(urwid.ListWalker):
    focus = 0
    def __init__(self, count): self.rows = [urwid.Text(f"Job {n}") for n in range(count)]
    def __getitem__(self, at): return self.rows[at]
    def next_position(self, at): return at + 1
    def prev_position(self, at): return range(at)[-1]
    def set_focus(self, at): self.focus = at
"""


def assert_not_known(fails, *locators):
    for locator in locators:
        with fails("rows that it has not drawn"):
            locator.count()


def test_the_rows_that_a_list_has_not_drawn(form, fails):
    app = form(f"""{WALKER}
walkers = dict(Long=[button(f"Job {{n}}") for n in range(40)], Lazy=Walker(40))
walkers |= dict(Short=[button("Job 0")], Brief=Walker(2))
body = urwid.Columns([urwid.LineBox(urwid.ListBox(w), t) for t, w in walkers.items()])
    """)
    long, lazy = (app.get_by_role("region", name=title) for title in ("Long", "Lazy"))
    for box in (long, lazy):
        for scope in (box, box.get_by_role("list")):
            assert_not_absent(fails, app, scope, "Job 35", "rows that it has not drawn")
        expect(box.get_by_text("Job 35")).to_be_hidden()
    expect(long).not_to_contain_text("Error")
    assert_not_known(fails, app.get_by_text("Error"), lazy.get_by_role("checkbox"))
    for known in (app.get_by_role("dialog"), app.get_by_text("Error").filter(visible=True)):
        expect(known).to_have_count(0)
    expect(app.get_by_role("button", focused=True)).to_have_count(1)
    for title in ("Short", "Brief"):
        box = app.get_by_role("region", name=title)
        expect(box).not_to_contain_text("Job 35")
        expect(box.get_by_role("button", name="Job 35")).to_have_count(0)


def test_the_undrawn_rows_of_a_plain_list_are_read_on_demand(form, fails):
    app = form("""
        class Row(urwid.WidgetWrap): pass
        class Painted(urwid.Text):
            def render(self, size, focus=False): return super().render(size, focus)
        far = urwid.Text("Disk")
        cells = [urwid.Text("Ada"), urwid.CheckBox("Paid"), urwid.Edit("Pin", "4711", mask="*")]
        rows = [button(f"Job {n}") for n in range(40) if n != 3]
        rows += [urwid.AttrMap(Row(urwid.Columns(cells)), None), far, urwid.Text("is full")]
        body = urwid.ListBox(rows)
        keys = {"e": lambda: far.set_text("Error"), "p": lambda: body.body.append(Painted("x"))}
    """)
    rows, buttons = app.get_by_role("list"), app.get_by_role("button")
    for absent in [
        *(app.get_by_text(text) for text in ("Error", "4711", re.compile("^Job$"))),
        app.get_by_role("button", name="Job 3", exact=True),
        app.get_by_role("checkbox", name="Job"),
        app.get_by_role("checkbox", checked=True),
        app.get_by_role("radio").or_(app.get_by_test_id("x")).or_(app.get_by_type("Other")),
        buttons.and_(app.get_by_text("Ada")),
        app.get_by_role("listitem").filter(has=app.get_by_text("Job 35")),
    ]:
        assert absent.count() == 0, absent
    assert buttons.first.count() == app.get_by_text("Job 0").count() == 1
    assert_not_known(
        fails,
        *(app.get_by_text(text) for text in ("job 35", "Ada", re.compile("^Job 35$"))),
        *(buttons.nth(30), buttons.filter(has_text="Job 35"), app.get_by_label("Pin")),
        app.get_by_role("listitem", name="Ada Paid"),
        app.get_by_role("checkbox", checked=False),
        app.get_by_role("radio").or_(app.get_by_type("Row")),
        rows.filter(has_not=app.get_by_role("checkbox")),
    )
    expect(rows).not_to_contain_text(re.compile(r"\bJob 3\b"))
    expect(app).not_to_match_tree('- button "Job 3"', partial=True)
    drawn = [each.text_content() for each in buttons.all()]
    expect(buttons).to_have_count(23)
    expect(buttons).to_have_text(drawn)
    expect(rows).to_have_text(rows.text_content())
    for check in [
        partial(expect(rows).not_to_contain_text, "Disk is full"),
        partial(expect(rows).not_to_contain_text, re.compile(r"\bDisk is\b")),
        partial(expect(rows).not_to_have_text, " ".join([*drawn, "< Job 24 >"])),
        partial(expect(buttons).not_to_have_count, 39),
        partial(expect(app).not_to_match_tree, '- button "Job 35"', partial=True),
    ]:
        with fails("rows that it has not drawn"):
            check(timeout=0)
    for key, text in [("e", "Error"), ("p", "anything")]:
        expect(app.get_by_text(text)).to_have_count(0)
        app.press(key)
        assert_not_known(fails, app.get_by_text(text))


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
    assert_not_known(fails, app.get_by_role("radio", name="Job 35"))
    with fails("rows that it has not drawn"):
        expect(app.get_by_role("radio")).not_to_have_count(40, timeout=0)
    for absent in (app.get_by_text("Error"), app.get_by_role("radio", name="Job 40")):
        expect(absent).to_have_count(0)
    expect(app.get_by_role("region").nth(1)).not_to_contain_text("Error")
    expect(app.get_by_role("region").nth(1).get_by_text("Job")).to_have_count(1)


STRAY = {
    "urwid": """
        import threading, urwid
        def later(key): threading.Timer(0.05, print, [TEXTS[key]], ENDS).start()
        root = urwid.Filler(urwid.LineBox(urwid.Button("Submit")), "top")
        urwid.MainLoop(root, unhandled_input=later).run()
    """,
    "prompt_toolkit": """
        import threading
        from prompt_toolkit import Application, key_binding, layout, widgets
        keys = key_binding.KeyBindings()
        keys.add("<any>")(lambda e: threading.Timer(0.05, print, [TEXTS[e.data]], ENDS).start())
        root = layout.HSplit([widgets.Frame(widgets.Button("Submit")), layout.Window()])
        Application(layout.Layout(root), key_bindings=keys, full_screen=True).run()
    """,
}


@pytest.mark.needs("prompt_toolkit")
@pytest.mark.parametrize("framework", STRAY)
def test_what_is_printed_over_a_full_screen_app(terminal, fails, framework):
    texts = repr({"o": "Oops: disk full", "n": "\n" * 30})
    source = STRAY[framework].replace("TEXTS", texts).replace("ENDS", "dict(end='', flush=True)")
    app = start(terminal, source)
    app.press("o")
    assert_not_absent(fails, app, app.get_by_role("region"), "disk full", "the screen shows it")
    with fails("the screen shows it"):
        expect(app.get_by_text("disk full")).to_be_hidden(timeout=0)
    app.press("n")
    expect(app).not_to_contain_text("disk full")
    for gone in (app.get_by_text("Submit"), app.get_by_role("button")):
        for check in (expect(gone).to_be_visible, expect(gone).to_be_on_screen):
            with fails("has overwritten or moved"):
                check(timeout=0)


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
