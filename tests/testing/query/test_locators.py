"""Finding nodes, and asserting on them."""

import re

import pytest

from twinstrument.testing import expect

SHOP = """
    from twinstrument import annotate
    label, cafe = urwid.Text("Remark"), urwid.CheckBox("Café", True)
    rows = [
        urwid.LineBox(pile(button("Save"), button("Save as"), cafe), "File"),
        urwid.LineBox(pile(button("Save"), urwid.CheckBox("Tea")), "View"),
        urwid.Columns([urwid.Text("City"), urwid.Edit("", "Oslo")]),
        annotate(urwid.Edit("", "none"), test_id="remark", labelled_by=label),
        urwid.Divider(), label,
        urwid.Edit("PIN", "1234", mask="*"),
        annotate(urwid.Text("*"), name="Starred"),
        urwid.Columns([(70, urwid.Text("wide")), (70, button("Squeezed"))], 0, 0),
    ]
"""


@pytest.fixture
def app(form):
    return form(SHOP)


def test_names_match_as_substring_exactly_or_by_pattern(app):
    def count(**options):
        return app.get_by_role("button", **options).count()

    assert (count(), count(name="sAVE"), count(name="Save", exact=True)) == (3, 3, 2)
    assert (count(name="save", exact=True), count(name=re.compile("as$"))) == (0, 1)
    assert (count(focused=True), count(include_hidden=True)) == (1, 4)
    expect(app.get_by_role("checkbox", name="Cafe\u0301", checked=True)).to_be_visible()


def test_chaining_filters_and_positions(app):
    regions, buttons = app.get_by_role("region"), app.get_by_role("button")
    expect(regions.filter(has_text="tea").get_by_role("button")).to_have_count(1)
    expect(regions.filter(has_not=app.get_by_text("Save as"))).to_contain_text("View")
    expect(regions.filter(has=app.get_by_role("checkbox", checked=True))).to_contain_text("File")
    expect(buttons.first).to_be_focused()
    expect(buttons.nth(1)).to_have_text("Save as")
    expect(buttons.last).not_to_be_focused()
    assert [each.text_content() for each in buttons.all()] == ["Save", "Save as", "Save"]
    assert not buttons.nth(3).is_visible()


def test_labels_test_ids_and_types(app):
    expect(app.get_by_label("Remark")).to_have_value("none")
    expect(app.get_by_label("City")).to_have_value("Oslo")
    expect(app.get_by_test_id("remark")).not_to_have_value("non")
    expect(app.get_by_test_id("rem")).to_have_count(0)
    expect(app.get_by_type("CheckBox")).to_have_text(["Café", re.compile("^T")])
    expect(app.get_by_text("Starred")).to_be_hidden()  # an annotation's name is not on the screen


def test_an_ambiguous_match_fails_a_negated_assertion_too(app, fails):
    save = expect(app.get_by_role("button", name="Save"))
    for check in (
        save.to_be_visible,
        save.not_to_be_visible,
        save.to_be_hidden,
        save.not_to_be_checked,
    ):
        with fails("3 nodes match", 'button "Save as"'):
            check(timeout=60_000)


def test_what_is_not_known_passes_neither_an_assertion_nor_its_negation(app, fails):
    text, pin = expect(app.get_by_text("wide")), expect(app.get_by_label("PIN"))
    for state in ("checked", "selected", "enabled", "focused", "expanded"):
        for prefix in ("", "not_"):
            with fails("is not known"):
                getattr(text, f"{prefix}to_be_{state}")(timeout=0)
    with fails("masked"):
        pin.not_to_have_value("9999")
    with fails("not known whole"):
        pin.not_to_contain_text("1234", timeout=0)
    with fails("`checked` is not known of any such button"):
        expect(app.get_by_role("button", checked=True)).to_have_count(0, timeout=0)
    with fails("nothing matches"):
        expect(app.get_by_role("checkbox", name="Milk")).not_to_be_checked(timeout=0)
    with fails("the screen shows it outside any one node"):
        expect(app.get_by_text("[X] Café")).to_be_hidden(timeout=0)
    for read in (app.get_by_text("[X] Café").is_visible, app.get_by_text("[X] Café").count):
        with fails("outside any one node"):
            read()


def test_each_assertion_and_its_negation_disagree(app, fails):
    tea, city = app.get_by_role("checkbox", name="Tea"), app.get_by_label("City")
    true = [
        (tea, "to_be_visible"), (tea, "to_be_enabled"), (tea, "to_have_text", "Tea"),
        (tea, "to_have_count", 1), (city, "to_have_value", "Oslo"), (city, "to_contain_text", "sl"),
        (app.get_by_text("Squeezed"), "to_be_hidden"), (app, "to_contain_text", "[ ] Tea"),
    ]  # fmt: skip
    false = [
        (tea, "to_be_checked"), (tea, "to_be_focused"), (tea, "to_be_disabled"),
        (tea, "to_have_text", "Te"), (city, "to_have_value", "oslo"),
        (app, "to_contain_text", "tea"),
    ]  # fmt: skip
    for cases, passing, failing in ((true, "", "not_"), (false, "not_", "")):
        for subject, matcher, *arguments in cases:
            getattr(expect(subject), passing + matcher)(*arguments)
            with fails("timed out after 0 ms"):
                getattr(expect(subject), failing + matcher)(*arguments, timeout=0)


def test_a_failure_shows_what_was_waited_for_near_misses_screen_and_tree(app, fails):
    waited = 'expect(get_by_role("button", name="Svae as")).to_be_visible() timed out after 20 ms'
    with fails(waited, 'Near misses:\n  button "Save as"', "[X] Café", 'region "View"'):
        expect(app.get_by_role("button", name="Svae as")).to_be_visible(timeout=20)


def test_an_apps_text_stays_text_in_a_failure(form):
    app = form(r'rows = [urwid.Text("a\x1b]0;title\x07\x9bb")]')
    with pytest.raises(AssertionError) as failure:
        expect(app.get_by_role("button")).to_be_visible(timeout=0)
    assert r'"a\u001b]0;title\u0007\u009bb"' in str(failure.value)
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", str(failure.value))


def test_a_mistake_in_the_test_is_named(app):
    with pytest.raises(ValueError, match="did you mean 'textbox'"):
        app.get_by_role("textbx")
    with pytest.raises(TypeError, match=r"expect\.poll"):
        expect(app.screen_text())
    with pytest.raises(ValueError, match="milliseconds"):
        expect(app).to_exit(timeout="5s")
    with pytest.raises(ValueError, match="from 1 to 1000"):
        app.resize(10**6, 10**6)
