"""What is not known of a real app passes nothing, and what is known beside it still does."""

import re

import pytest

from tests.support.playing import start
from twinstrument.testing import expect

TERMINAL = """
    term = urwid.Terminal(["sh", "-c", "echo ERROR disk full; read line"])
    log = urwid.BoxAdapter(urwid.LineBox(term, "Log"), 5)
    rows = [urwid.LineBox(button("Before"), "Menu"), log, urwid.LineBox(button("After"), "Other")]
    def started(): term.main_loop = loop
"""
LONG_VALUE = """
    from prompt_toolkit import Application
    from prompt_toolkit.layout import HSplit, Layout
    from prompt_toolkit.widgets import Button, Frame, TextArea
    log = TextArea("okay line\\n" * 2000 + "ERROR disk full", read_only=True, height=3)
    log.buffer.cursor_position = len(log.text)
    frames = [Frame(Button("Before"), "Menu"), Frame(log, "Log"), Frame(Button("After"), "Other")]
    Application(Layout(HSplit(frames)), full_screen=True).run()
"""
HIDING = """
    from prompt_toolkit import Application
    from prompt_toolkit.layout import ConditionalContainer, Float, FloatContainer, HSplit, Layout
    from prompt_toolkit.widgets import Box, Button, Frame
    shown, secret = Button("Shown"), Button("Secret")
    frames = [Frame({}, "Hiding"), Frame(Box(Frame(Button("Only"))), "Whole")]
    Application(Layout(HSplit(frames)), full_screen=True).run()
"""


@pytest.mark.parametrize("cause", ["a terminal", "a long value"])
def test_text_that_has_no_node_is_not_absent(terminal, form, fails, cause):
    app = (
        form(TERMINAL, background=["sh"]) if cause == "a terminal" else start(terminal, LONG_VALUE)
    )
    expect(app).to_contain_text("ERROR disk full")
    expect(app).not_to_contain_text("WARN")  # at rest, as the checks below have no time to wait
    regions, warning = app.get_by_role("region"), app.get_by_text("WARN")
    log, other = (app.get_by_role("region", name=name) for name in ("Log", "Other"))
    why = "content that has no nodes" if cause == "a terminal" else "is not known whole"
    # "WARN" is asked too, since the screen alone would give "ERROR" away.
    for check, *arguments in [
        (expect(log).not_to_contain_text, "ERROR"),
        (expect(log).not_to_contain_text, "WARN"),
        (expect(log).to_have_text, "Log"),
        (expect(log).to_contain_text, re.compile("Log$")),
        (expect(log.filter(has_not_text="WARN")).to_be_visible,),
        (expect(log.filter(has_not=warning)).to_be_visible,),
        (expect(log.get_by_text("WARN")).to_have_count, 0),
        (expect(regions.filter(has_text="ERROR")).to_have_count, 0),
        (expect(regions.filter(has_not_text="ERROR").nth(1)).to_have_text, "Other After"),
    ]:
        with fails(why):
            check(*arguments, timeout=0)
    with fails(why):
        log.text_content()
    expect(log).to_contain_text("Log")
    expect(log).not_to_have_text("Something else")
    expect(other).not_to_contain_text("ERROR")
    expect(other.get_by_text("ERROR")).to_be_hidden()
    expect(regions.filter(has_not_text="ERROR").first).to_have_text("Menu Before")
    expect(app.get_by_text("After")).to_be_visible()


def test_a_label_that_the_screen_shows_is_not_absent_from_its_parent(form, fails):
    app = form("""
        from twinstrument import annotate
        class Switch(urwid.Text): pass
        parts = [urwid.Edit("City ", "Oslo"), urwid.Edit("PIN ", "1234", mask="*"),
                 annotate(button("Erase"), name="Remove"), annotate(urwid.Text("Hot"), name="Hot")]
        rows = [urwid.LineBox(pile(*parts), "Form"), annotate(Switch("on"), role="checkbox"),
                urwid.CheckBox("Tea", True)]
    """)
    region = app.get_by_role("region")
    assert region.count() == 1  # a read waits for the app to settle, which `timeout=0` does not
    for shown in ("City", "Erase"):
        with fails("the screen shows it"):
            expect(region).not_to_contain_text(shown, timeout=0)
    with fails("the screen shows it"):
        expect(app.get_by_text("Hot")).to_be_hidden(timeout=0)
    expect(region).not_to_contain_text("Invalid")
    expect(region).not_to_contain_text("Tea")
    with fails("1 match, but `checked` is not known"):
        expect(app.get_by_role("checkbox", checked=True)).to_have_count(1, timeout=0)
    switch = expect(app.get_by_role("checkbox", name="on"))
    switch.to_match_tree('- checkbox "on" [checked=unknown]')
    for check in (switch.to_match_tree, switch.not_to_match_tree):
        with fails("`checked` is not known"):
            check('- checkbox "on"', timeout=0)


def test_text_is_as_it_stands_on_the_screen(form, fails):
    app = form("""
        name = urwid.Columns([("pack", urwid.Text("report")), ("pack", urwid.Text(".txt"))])
        clipped = urwid.Text("start " + "-" * 68 + " halfway out of sight", wrap="clip")
        rows = [urwid.LineBox(pile(name, urwid.Text("3 kB")), "File"), clipped]
    """)
    expect(app.get_by_role("region")).to_have_text("File report.txt 3 kB")
    expect(app.get_by_text("start")).to_be_visible()
    expect(app.get_by_text("sight")).to_be_hidden()
    expect(app.get_by_text("sight").filter(visible=True)).to_have_count(0)
    for check in ("to_be_visible", "to_be_hidden"):
        with fails("only a part of that text is drawn"):
            getattr(expect(app.get_by_text("halfway")), check)(timeout=0)


def test_rows_that_were_not_drawn_are_not_known(form, fails):
    app = form('body = urwid.ListBox([urwid.SelectableIcon(f"task {n:03}") for n in range(300)])')
    expect(app.get_by_role("listitem").filter(visible=True)).to_have_count(23)
    every, far = (
        app.get_by_role("listitem", name=name, include_hidden=True) for name in ("task", "task 100")
    )
    for check, argument in [
        (expect(far).to_have_count, 0),
        (expect(every).to_have_count, 23),
        (expect(every.last).to_have_text, "task 022"),
        (expect(app.get_by_role("list").filter(has_not=far)).to_have_count, 1),
    ]:
        with fails("may have rows that it has not drawn"):
            check(argument, timeout=0)
    expect(every.filter(visible=True)).to_have_count(23)
    expect(every).not_to_have_count(3)
    expect(far).to_be_hidden()


@pytest.mark.parametrize(
    "hidden",
    [
        "HSplit([shown, ConditionalContainer(secret, False)])",
        "HSplit([shown, ConditionalContainer(ConditionalContainer(secret, False), True)])",
        "FloatContainer(shown, [Float(ConditionalContainer(secret, False))])",
        "HSplit([shown, HSplit([secret], height=0)])",
        "HSplit([shown, Box(ConditionalContainer(secret, False))])",
    ],
)
def test_what_a_container_hides_is_not_known(terminal, fails, hidden):
    app = start(terminal, HIDING.format(hidden))
    hiding, whole = (app.get_by_role("region", name=name) for name in ("Hiding", "Whole"))
    for scope in (app, hiding):
        secret = scope.get_by_role("button", name="Secret", include_hidden=True)
        with fails("may have content that it has not drawn"):
            expect(secret).to_have_count(0, timeout=0)
        expect(secret).to_be_hidden()
        expect(scope.get_by_role("button", name="Secret")).to_have_count(0)
    expect(whole.get_by_role("button", include_hidden=True)).to_have_count(1)


def test_a_value_of_the_wrong_type_is_refused(form):
    app = form('rows = [urwid.CheckBox("Gift", True), urwid.Edit("Name")]')
    box, name = app.get_by_role("checkbox"), app.get_by_label("Name")
    for message, mistake in [
        ("`checked` is True, False or", lambda: app.get_by_role("checkbox", checked="true")),
        ("`checked` is True, False or", lambda: expect(box).not_to_be_checked(checked="on")),
        ("`selected` is True or False", lambda: app.get_by_role("tab", selected=1)),
        ("`level` is an int", lambda: app.get_by_role("listitem", level="1")),
        ("`exact` is True or False", lambda: app.get_by_text("Gift", exact="no")),
        ("`count` is an int", lambda: expect(box).not_to_have_count("1")),
        ("`count` is at least 0", lambda: expect(box).not_to_have_count(-1)),
        ("`index` is an int", lambda: box.nth("0")),
        ("use `has_not_text`", lambda: box.filter(has_not="Gift")),
        ("`visible` is True or False", lambda: box.filter(visible="yes")),
        ("`text` is a str, not int", lambda: name.fill(5)),
        ("`text` is a str, not int", lambda: app.type(5)),
        ("`status` is an int", lambda: expect(app).to_exit("0")),
        ("`notches` is an int", lambda: box.wheel(0.5)),
        ("not from bytes", lambda: app.get_by_text(re.compile(b"Gift"))),
        (
            "one of true, false, mixed",
            lambda: expect(app).not_to_match_tree("- tab [checked=True]"),
        ),
        (r"as \[level=1\]", lambda: expect(app).not_to_match_tree("- listitem [level]")),
        ("a str or a Path", lambda: expect(app).to_match_tree(["- checkbox"])),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            mistake()
