"""`or_` and `and_` on a real app. test_law.py tries them where facts are missing."""

import pytest

from twinstrument.testing import expect

FORM = """
    cut = urwid.Text("start" + " " * 100 + "Hidden end", wrap="clip")
    boxes = [urwid.LineBox(button("OK"), "Left"), urwid.LineBox(button("No"), "Right")]
    rows = [button("Save"), urwid.CheckBox("Save a copy"), *boxes, button("Quit"), cut]
"""


def test_two_locators_are_joined_in_document_order(form, fails):
    app = form(FORM)
    buttons, copy = app.get_by_role("button"), app.get_by_role("checkbox")
    save, missing = app.get_by_text("Save"), app.get_by_role("dialog")
    expect(buttons.or_(copy).or_(save)).to_have_text(["Save", "Save a copy", "OK", "No", "Quit"])
    expect(buttons.and_(save)).to_have_text(["Save"])
    expect(copy.and_(buttons)).to_have_count(0)
    expect(copy.or_(buttons).first).to_be_focused()
    expect(missing.or_(app.get_by_text("Error"))).to_be_hidden()
    left, right = (app.get_by_role("region", name=name) for name in ("Left", "Right"))
    expect(right.or_(left).get_by_role("button")).to_have_text(["OK", "No"])
    has_it = missing.or_(app.get_by_text("No", exact=True))
    expect(app.get_by_role("region").filter(has=has_it)).to_have_count(1)
    missing.or_(app.get_by_text("Quit")).click()
    expect(missing.or_(app.get_by_screen_text("pressed Quit"))).to_be_on_screen()
    expect(app.get_by_screen_text("pressed").or_(copy)).to_have_count(2)

    with fails('get_by_role("dialog").or_(get_by_role("checkbox"))', "is visible"):
        expect(missing.or_(copy)).to_be_hidden(timeout=0)
    with fails("2 nodes match"):
        expect(left.or_(right)).to_be_visible()

    # A node that was found by a text is visible only where that text is.
    end, start = app.get_by_text("Hidden end"), app.get_by_text("start")
    expect(missing.or_(end)).to_be_hidden()
    expect(end.or_(missing)).to_be_hidden()
    expect(end.or_(start)).to_be_visible()
    expect(start.and_(end)).to_be_hidden()

    with pytest.raises(TypeError, match="could never match"):
        buttons.and_(app.get_by_screen_text("Save"))
    with pytest.raises(TypeError, match="or_ takes a locator of the same app, not 'Save'"):
        buttons.or_("Save")
