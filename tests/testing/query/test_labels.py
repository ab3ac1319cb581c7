"""`get_by_label` for a field whose label is a text next to it."""

import pytest

from twinstrument.testing import expect


def test_labels_in_columns(form):
    app = form("""
        T, E, C = urwid.Text, lambda value: urwid.Edit("", value), urwid.Columns
        rows = [
            C([T("First name"), T("Last name")]), C([E("Ada"), E("Lovelace")]),
            C([pile(T("Street"), T("Town")), pile(E("Strand"), E("London"))]),
            E("below the town"),
            T("Phones"), C([E("home"), E("work")]),
            C([urwid.LineBox(pile(T("Help"), T("More help"))), urwid.LineBox(E("another pane"))]),
        ]
    """)
    values = {
        "First": "Ada",
        "Last": "Lovelace",
        "Street": "Strand",
        "Town": "London",
        "Phones": "home",
    }
    for label, value in values.items():
        expect(app.get_by_label(label)).to_have_value(value)
    expect(app.get_by_label("Help")).to_have_count(0)


@pytest.mark.needs("urwid>=5")
def test_a_drop_down_beside_its_label(form):
    app = form("""
        def choice(label, *options):
            return urwid.Columns([urwid.Text(label), urwid.DropDown(list(options))])
        rows = [choice("Size", "Small", "Large"), choice("Colour", "Red", "Blue"),
                urwid.Columns([urwid.Text("Done?"), button("Save")])]
    """)
    expect(app.get_by_label("Size")).to_have_text("Small")
    expect(app.get_by_label("Colour")).to_have_text("Red")
    expect(app.get_by_label("Done?")).to_have_count(0)
