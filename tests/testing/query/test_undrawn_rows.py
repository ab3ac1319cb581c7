"""What is said of a list's undrawn rows, against a terminal that is tall enough to draw them."""

import random
import re

import pytest

from twinstrument.testing import expect

pytestmark = pytest.mark.needs("urwid")

WORDS = ["fig", "Lime", "plum", "date", "pear", "kiwi", "yuzu", "sloe", "nut", "oat"]
ROLES = ["button", "checkbox", "radio", "textbox", "listitem", "text", "region", "separator"]
SCENE = """
import random
chance, WORDS = random.Random({seed}), {words}
class Own(urwid.WidgetWrap): pass
class Chosen(urwid.Text):
    def selectable(self): return True
def words(): return " ".join(chance.sample(WORDS, chance.randint(1, 2)))
def leaf():
    return chance.choice([
        urwid.Text, urwid.SelectableIcon, urwid.Button, Chosen, lambda _: urwid.Divider("-"),
        lambda text: urwid.CheckBox(text, chance.random() < 0.5),
        lambda text: urwid.RadioButton([], text), lambda text: urwid.Edit(text + " ", words()),
    ])(words())
def row(depth=0):
    if depth == 2 or chance.random() < 0.3: return leaf()
    return chance.choice([
        Own, urwid.Padding, lambda inner: urwid.AttrMap(inner, None),
        lambda inner: urwid.LineBox(inner, words()), lambda inner: pile(inner, leaf()),
        lambda inner: urwid.Columns([leaf(), inner, leaf()], 1),
    ])(row(depth + 1))
body = urwid.ListBox([urwid.Text("top\\n\\n\\n"), *(row() for _ in range(6))])
"""


def some_locator(chance, app, rows):
    phrase = " ".join(chance.sample(WORDS, chance.randint(1, 2)))
    name = chance.choice([phrase, phrase, re.compile(f"^{phrase}"), re.compile(phrase)])
    # The names that the tall terminal shows are the likeliest to be missed.
    name = chance.choice([name, chance.choice(rows)])
    role, exact = chance.choice(ROLES), chance.random() < 0.4
    return chance.choice([
        app.get_by_text(name, exact=exact),
        app.get_by_label(name, exact=exact),
        app.get_by_role(role),
        app.get_by_role(role, name=name, exact=exact),
        app.get_by_role("listitem", name=name, exact=exact),
        app.get_by_role("checkbox", checked=exact),
        app.get_by_role(role).filter(has_text=name),
        app.get_by_role("list").filter(has_not_text=name),
    ])  # fmt: skip


def count_of(locator):
    try:
        return locator.count()
    except AssertionError:
        return None


@pytest.mark.parametrize("seed", range(3))
def test_no_absence_or_negation_of_a_count_passes_for_lack_of_room(form, seed):
    app, chance = form(SCENE.format(seed=seed, words=WORDS), size=(160, 60)), random.Random(seed)
    names = re.findall(r'- \w+ "([^"]+)"', app.tree())
    locators = [some_locator(chance, app, names) for _ in range(100)]
    whole = list(map(count_of, locators))
    app.resize(160, 4)
    answers = list(zip(locators, whole, map(count_of, locators), strict=True))
    assert [locator for locator, before, now in answers if before and now == 0] == []
    for locator, before, _ in answers:
        if before is not None:
            with pytest.raises(AssertionError):
                expect(locator).not_to_have_count(before, timeout=0)
    assert sum(count is not None for _, _, count in answers) > 15
