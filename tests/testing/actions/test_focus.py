"""Focused means one thing to navigation, to actions, to assertions and to locators."""

from twinstrument.testing import expect


def test_a_row_with_a_focused_child_is_reached_pressed_and_asserted(form, fails):
    app = form("""
        def row(name): return urwid.Columns([(8, urwid.Text(name)), button(f"open {name[0]}")])
        body = urwid.ListBox([row("a.py"), row("b.py")])
    """)
    first, second = (app.get_by_role("listitem", name=name) for name in ("a.py", "b.py"))
    second.press_until_focused("ArrowDown").press("Enter")
    expect(app.get_by_text("pressed open b")).to_be_visible()
    expect(second).to_be_focused()
    expect(second.get_by_text("b.py")).to_be_selected()
    expect(app.get_by_role("listitem", focused=True)).to_have_text("b.py open b")
    expect(first).not_to_be_focused()
    with fails("is not focused"):
        first.press("Enter")
    with fails("`focused` is True"):
        expect(second).not_to_be_focused(timeout=0)
