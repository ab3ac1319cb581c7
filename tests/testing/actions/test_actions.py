"""Actions are real input, and land on their target or nowhere."""

import pytest

from tests.support.playing import start
from twinstrument.testing import expect

pytestmark = pytest.mark.needs("urwid")


def test_a_click_waits_until_its_target_is_enabled_and_uncovered(form):
    app = form("""
        go = button("Go")
        slot = urwid.WidgetPlaceholder(urwid.WidgetDisable(go))
        under = urwid.Filler(slot, "top")
        covered = urwid.Overlay(button("Trap"), under, "left", 80, "top", "pack")
        body = urwid.WidgetPlaceholder(covered)
        def started():
            loop.set_alarm_in(0.05, lambda *_: setattr(slot, "original_widget", go))
            loop.set_alarm_in(0.15, lambda *_: setattr(body, "original_widget", under))
    """)
    app.get_by_role("button", name="Go").click()
    expect(app.get_by_text("pressed")).to_have_text("pressed Go")


def test_a_click_on_a_disabled_control_is_never_sent(form, fails):
    app = form('rows = [urwid.WidgetDisable(button("Go"))]')
    with fails("is disabled"):
        app.get_by_role("button").click(timeout=20)
    assert app._driver.session.last_input.data == b""


def test_the_second_click_of_two_never_lands_on_what_the_first_has_brought(form, fails):
    app = form("""
        def swap(_): slot.original_widget = button("Delete")
        slot = urwid.WidgetPlaceholder(urwid.Button("Open", swap))
        box = urwid.CheckBox("Twice", on_state_change=lambda _, on: say(status.text + str(int(on))))
        rows = [slot, box]
    """)
    app.get_by_role("checkbox").dblclick()
    expect(app.get_by_text("ready10")).to_be_visible()
    with fails("the second would land on another node"):
        app.get_by_role("button").dblclick()
    expect(app).not_to_contain_text("pressed Delete")


def test_with_the_mouse_off_the_keyboard_does_it_all(form, fails):
    app = form("""
        mouse = False
        rows = [button("Go"), urwid.CheckBox("All", True, True), urwid.Edit("Name", "old")]
    """)
    box, field = app.get_by_role("checkbox"), app.get_by_label("Name")
    for act in (box.click, box.uncheck, lambda **options: field.fill("x", **options)):
        with fails("mouse off", "press_until_focused", "press_until_selected"):
            act(timeout=60_000)
    box.press_until_focused("ArrowDown").uncheck()
    expect(box).to_be_checked(checked=False)
    field.press_until_focused("ArrowDown").fill("né 日本")
    field.fill("")
    expect(field).to_have_value("")


def test_focus_never_sets_a_button_off(form, fails):
    app = form('rows = [urwid.Edit("A"), urwid.Edit("B"), button("Go")]')
    app.get_by_label("B").focus()
    expect(app.get_by_label("B")).to_be_focused()
    with fails("a click could set it off"):
        app.get_by_role("button").focus()


def test_fill_fails_if_the_field_holds_something_else(form, fails):
    app = form('rows = [urwid.IntEdit("Age"), button("Go")]')
    with fails('the field holds "12"'):
        app.get_by_label("Age").fill("1x2", timeout=200)
    with fails("line break"):
        app.get_by_label("Age").fill("1\n")
    with fails("not a textbox"):
        app.get_by_role("button").fill("1")


def test_a_key_that_is_slow_or_late_never_overshoots(form):
    app = form("""
        rows = [inner := pile(*map(button, "ABCDE"))]
        def move(*_): inner.focus_position += 1
        keys["s"] = lambda: (time.sleep(0.25), move())
        keys["l"] = lambda: loop.set_alarm_in(0.25, move)
    """)
    app.get_by_role("button", name="B").press_until_focused("s")
    app.get_by_role("button", name="D").press_until_focused("l").press("Enter")
    expect(app.get_by_text("pressed")).to_have_text("pressed D")
    expect(app.get_by_role("button", name="D")).to_be_focused()


def test_a_key_that_circles_stalls_or_types_stops(form, fails):
    app = form("""
        rows = [inner := pile(button("A"), button("B"), urwid.Edit("C")), button("Far")]
        keys["tab"] = lambda: setattr(inner, "focus_position", (inner.focus_position + 1) % 3)
    """)
    far = app.get_by_role("button", name="Far")
    with fails("circle", 'button "B" [focused]'):
        far.press_until_focused("Tab")
    with fails("moves no further"):
        far.press_until_focused("ArrowUp")
    app.press("Tab Tab")
    with fails("edits textbox"):
        far.press_until_focused("j")


def test_the_wheel_and_a_paste(terminal):
    app = start(terminal, """
        from prompt_toolkit import Application
        from prompt_toolkit.layout import HSplit, Layout
        from prompt_toolkit.widgets import TextArea
        root = HSplit([TextArea(height=3), TextArea("\\n".join(f"Row {n}" for n in range(60)))])
        Application(Layout(root), full_screen=True, mouse_support=True).run()
    """)  # fmt: skip
    field, log = app.get_by_role("textbox").all()
    field.paste("  a\r\nb\x1b[201~c")
    expect(field).to_have_value("  a\nb[201~c")
    log.wheel(2)
    assert app.screen_text().splitlines()[3] == "Row 2"


def test_escape_does_not_merge_with_the_next_key(form):
    app = form("""
        rows = [button("Go")]
        for key in ("esc", "x", "meta x", "up"):
            keys[key] = lambda key=key: say(f"{status.text},{key}")
    """)
    app.press("Escape x")
    app.type("\x1b[Ax")  # a whole sequence is one key
    expect(app.get_by_text("ready")).to_have_text("ready,esc,x,up,x")
