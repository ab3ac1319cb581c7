"""A phrase that can be read on the screen fails every negation whose scope holds it.

The oracle is the painted screen. Each text is painted in a colour of its own, so its cells tell
which characters of it a person can read, however the framework wrapped, clipped or boxed it.
"""

import json
import random
import re
from collections import Counter, defaultdict
from contextlib import suppress

import pytest

from tests.support.playing import start
from twinstrument.testing import expect

TEXTS = """
import json, random, sys
LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGH0123456789éß" + "日本語"
def words(chance):
    lengths = [chance.choice([2, 4, 5, 7, 9, 19]) for _ in range(chance.randint(2, 9))]
    return " ".join("".join(chance.choices(LETTERS, k=length)) for length in lengths)
texts = []
def text(chance):
    texts.append(words(chance))
    json.dump(texts, open("texts.json", "w"))
    return 15 + len(texts), texts[-1]
def layout(chance, depth, leaf, groups):
    if depth == 0:
        return leaf(chance)
    parts = [layout(chance, depth - 1, leaf, groups) for _ in range(chance.randint(1, 2))]
    return chance.choice(groups)(chance, parts)
"""
URWID = """
import urwid
def joining(chance):
    colour, shown = text(chance)
    extra = urwid.Text((colour, shown))
    class Joins(chance.choice([urwid.Text, urwid.Edit])):
        def rows(self, size, focus=False): return 1 + extra.rows(size)
        def render(self, size, focus=False):
            parts = super().render(size, focus), extra.render(size)
            return urwid.CanvasCombine([(each, None, False) for each in parts])
    return Joins("-")
def leaf(chance):
    kind = chance.choice(["text", "text", "value", "caption", "button", "joins"])
    if kind == "joins":
        return joining(chance)
    colour, shown = text(chance)
    wrap = chance.choice(["space", "any"])
    if kind == "text":
        wrap = chance.choice([wrap, wrap, "clip"])
        align = chance.choice(["left", "center", "right"])
        return urwid.Text((colour, shown), wrap=wrap, align=align)
    if kind == "value":
        return urwid.AttrMap(urwid.Edit((0, "> "), shown, wrap=wrap), colour)
    if kind == "caption":
        return urwid.Edit((colour, shown), wrap=wrap)
    return urwid.Button((colour, shown))
GROUPS = [
    lambda chance, parts: urwid.Pile(parts),
    lambda chance, parts: urwid.Columns(parts, dividechars=chance.randint(0, 2)),
    lambda chance, parts: urwid.LineBox(urwid.Pile(parts), "Box"),
    lambda chance, parts: urwid.LineBox(urwid.Padding(urwid.Columns(parts), left=3, right=1)),
    lambda chance, parts: urwid.BoxAdapter(urwid.ListBox(parts), 5),
]
seeds = iter(range(999))
def scene():
    texts.clear()
    chance = random.Random(next(seeds))
    return urwid.Filler(urwid.Pile([layout(chance, 2, leaf, GROUPS) for _ in "ab"]), "top")
palette = [(n, "", "", "", f"h{n}", "") for n in range(16, 60)]
def advance(key): loop.widget = scene()
loop = urwid.MainLoop(scene(), palette, input_filter=lambda keys, _: [*map(advance, keys)] and [])
loop.screen.set_terminal_properties(256)
loop.run()
"""
PROMPT_TOOLKIT = """
from prompt_toolkit import Application
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import HSplit, Layout, VSplit
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.widgets import Box, Frame, Label, TextArea
def leaf(chance):
    colour, shown = text(chance)
    style = f"fg:#0000{colour:02x}"
    if chance.random() < 0.4:
        return Label(shown, style=style)
    margins = chance.choice([{}, {"scrollbar": True}, {"prompt": [("fg:default", "> ")]},
        {"get_line_prefix": lambda *_: [("fg:default", "... ")]}])
    return TextArea(shown, style=style, read_only=chance.random() < 0.4, **margins)
GROUPS = [
    lambda chance, parts: HSplit(parts),
    lambda chance, parts: VSplit(parts, padding=chance.randint(0, 2)),
    lambda chance, parts: Frame(HSplit(parts), "Box"),
    lambda chance, parts: Frame(Box(VSplit(parts), padding=0, padding_left=3)),
]
seeds, keys = iter(range(999)), KeyBindings()
def scene():
    texts.clear()
    chance = random.Random(next(seeds))
    return Layout(VSplit([layout(chance, 2, leaf, GROUPS) for _ in "ab"]))
keys.add("f2")(lambda event: setattr(event.app, "layout", scene()))
Application(scene(), key_bindings=keys, full_screen=True, color_depth=ColorDepth.TRUE_COLOR).run()
"""
SCENES, PHRASES = 5, 4


def painted(screen):
    """Return the cells of each colour that are not blank, in reading order."""
    cells = defaultdict(list)
    for row, line in enumerate(screen.cells):
        for column, cell in enumerate(line):
            text, colour = cell.text, cell.style.foreground
            if colour and text.isalnum():
                cells[colour if isinstance(colour, int) else colour[2]].append((text, row, column))
    return cells


def readable_phrases(chance, app):
    """Yield phrases that the screen shows whole, each with its cells."""
    texts = json.loads((app.home / "texts.json").read_text())
    found = painted(app._driver.session.screen(cells=True))
    tallest = sorted(found, key=lambda colour: found[colour][0][1] - found[colour][-1][1])
    for colour in tallest[:PHRASES]:
        text, cells = texts[colour - 16], found[colour]
        offsets = [index for index, character in enumerate(text) if character != " "]
        start = text.replace(" ", "").find("".join(cell[0] for cell in cells))
        if start >= 0 and len(cells) >= 8:
            first = chance.randrange(len(cells) - 7)
            last = chance.randrange(first + 7, len(cells))
            phrase = text[offsets[start + first] : offsets[start + last] + 1]
            yield phrase, [cell[1:] for cell in cells[first : last + 1]]


def scopes_around(app, cells):
    """Yield a locator for each node whose rectangle holds all of these cells."""
    tree, seen = app._driver.session.last.tree, Counter()
    for node in filter(lambda node: node.displayed, tree.nodes):
        top, left, width, height = node.visible_rect
        if all(top <= row < top + height and left <= at < left + width for row, at in cells):
            yield app.get_by_role(node.role).nth(seen[node.role])
        seen[node.role] += 1


def negations(app, phrase, cells):
    pattern = re.compile(r"\s*".join(map(re.escape, phrase.split())))
    yield expect(app).not_to_contain_text, phrase
    yield expect(app).not_to_contain_text, pattern
    for scope in (app, *scopes_around(app, cells)):
        yield (expect(scope.get_by_text(phrase)).to_be_hidden,)
        yield (expect(scope.get_by_text(phrase)).not_to_be_on_screen,)
        yield expect(scope.get_by_text(phrase)).to_have_count, 0
        yield expect(scope.get_by_screen_text(phrase)).to_have_count, 0
        if scope is not app:
            yield expect(scope).not_to_contain_text, phrase
            yield expect(scope).not_to_have_text, pattern
            yield expect(scope.filter(has_not_text=phrase)).to_have_count, 1
            yield expect(scope.filter(has_not=app.get_by_text(phrase))).to_have_count, 1


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(URWID, id="urwid", marks=pytest.mark.needs("urwid")),
        pytest.param(
            PROMPT_TOOLKIT, id="prompt_toolkit", marks=pytest.mark.needs("prompt_toolkit")
        ),
    ],
)
def test_no_negation_passes_on_a_phrase_that_can_be_read(terminal, source):
    app = start(terminal, TEXTS + source, size=(60, 30))
    chance, wrapped, passed = random.Random(26), 0, []
    for scene in range(SCENES):
        # These wait for rest, which `force` does not. They also show that a negation can pass.
        expect(app).not_to_contain_text("no such phrase")
        expect(app.get_by_screen_text("no such phrase")).to_have_count(0)
        for phrase, cells in readable_phrases(chance, app):
            wrapped += cells[0][0] != cells[-1][0]
            expect(app).to_contain_text(phrase, timeout=0)
            for check, *arguments in negations(app, phrase, cells):
                with suppress(AssertionError):
                    check(*arguments, force=True, timeout=0)
                    passed.append((scene, phrase, check.__self__._scope, check.__name__))
        assert not passed, "\n".join([app.screen_text(), *map(str, passed)])
        app.press("F2")
    assert wrapped > SCENES
