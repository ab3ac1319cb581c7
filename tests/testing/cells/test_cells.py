"""Search, styles, screen files and pictures, on the cells that a real emulator makes of bytes."""

import random
import re
import unicodedata
from xml.etree import ElementTree

import pytest

from twinstrument.model.ir import Rect
from twinstrument.testing._cells import grid, screen_file, svg
from twinstrument.testing._cells.search import compiled, search
from twinstrument.testing._cells.styles import StylePattern, describe_style
from twinstrument.testing._secrets.secrets import Secrets
from twinstrument.testing._terminal.emulator import Emulator
from twinstrument.testing._tree.geometry import cells_of


def screen_after(text, size=(10, 5)):
    emulator = Emulator(size, lambda reply: None)
    emulator.feed(text.replace("\n", "\r\n").encode())
    return emulator.screen(cells=True)


def found(screen, text, exact=False, wrapped_text=""):
    everywhere = cells_of(Rect(0, 0, screen.columns, screen.rows))
    matches = search(screen, compiled(text, exact=exact), everywhere, wrapped_text)
    return [(match.places[0], match.places[-1]) for match in matches]


@pytest.mark.parametrize(
    ("output", "text", "places"),
    [
        ("ab ab\nAB", "ab", [((0, 0), (0, 1)), ((0, 3), (0, 4)), ((1, 0), (1, 1))]),
        ("日本語 x", "本語 x", [((0, 2), (0, 7))]),
        ("123456789日本", "9日", [((0, 8), (1, 1))]),
        ("12345678wrapped", "wrapped", [((0, 8), (1, 4))]),
        ("12345678 a b", "a b", [((0, 9), (1, 1))]),
        ("12345678wr\napped", "wrapped", []),
        ("one\ntwo", "one two", []),
        ("a   b", "a b", [((0, 0), (0, 4))]),
        ("cafe\u0301!", "caf\u00e9!", [((0, 0), (0, 4))]),
        ("q\u0301", "q", []),
        ("a.c abc", "a.c", [((0, 0), (0, 2))]),
        ("a 12\n345 b", re.compile(r"\d+$"), [((0, 2), (0, 3))]),
        ("abc", re.compile("x*"), []),
    ],
)
def test_a_text_is_found_in_its_cells(output, text, places):
    assert found(screen_after(output), text) == places


def test_an_exact_text_is_whole_words_in_their_case():
    assert found(screen_after("ok OK oks\n(ok)"), "ok", exact=True) == [
        ((0, 0), (0, 1)),
        ((1, 1), (1, 2)),
    ]


def test_rows_are_joined_only_where_the_widget_wrapped_its_text():
    screen = screen_after("one two\nthree fo\nur\nfive")
    text = "one two three four\nfive"
    assert found(screen, "two three four", wrapped_text=text) == [((0, 4), (2, 1))]
    assert found(screen, "four five", wrapped_text=text) == []
    assert found(screen, "twothree", wrapped_text=text) == []


@pytest.mark.parametrize(
    ("codes", "holds", "does_not", "described"),
    [
        ("31", {"foreground": "red"}, {"foreground": "bright-red"}, "foreground=red"),
        ("38;5;1", {"foreground": 1}, {"foreground": "#cd0000"}, "foreground=red"),
        ("101", {"background": "bright-red"}, {"background": "default"}, "background=bright-red"),
        ("38;5;196", {"foreground": "#FF0000"}, {"foreground": "red"}, "foreground=196"),
        ("48;2;1;2;3", {"background": "#010203"}, {"foreground": "#010203"}, "background=#010203"),
        ("30", {"foreground": "black"}, {"foreground": "default"}, "foreground=black"),
        ("1;7", {"bold": True, "italic": False}, {"inverse": False}, "bold inverse"),
        ("4:3;5;53", {"underline": True}, {"blink": False}, "underline blink overline"),
        ("0", {"foreground": "default"}, {"foreground": 0}, "default"),
    ],
)
def test_a_style_is_what_the_app_sent(codes, holds, does_not, described):
    cell = screen_after(f"\x1b[{codes}mx").cells[0][0]
    assert StylePattern(holds).matches(cell)
    assert not StylePattern(does_not).matches(cell)
    assert describe_style(cell.style) == described


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs at least one"),
        ({"color": "red"}, "no 'color'; it has: foreground"),
        ({"bold": "yes"}, "True or False"),
        ({"foreground": "light red"}, "did you mean 'bright-red'"),
        ({"foreground": "ansiblue"}, "did you mean 'blue'"),
        ({"background": 256}, "from 0 to 255"),
        ({"background": True}, "unknown colour"),
        ({"background": "#fff"}, "#rrggbb"),
    ],
)
def test_a_style_that_cannot_be_is_refused(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        StylePattern(options)


@pytest.mark.parametrize(
    ("output", "secret", "rest"),
    [
        ("is hunter2.", "hunter2", ["is •••••••", "."]),
        ("1234567hunter2", "hunter2", ["1234567•••", "••••"]),
        ("│hunt│ a\n│er2 │ b", "hunter2", ["│••••│ a", "│••• │ b"]),
        ("x open\nsesame", "open sesame", ["x ••••", "••••••"]),
        ("a 合言葉 b", "合言葉", ["a •••••• b"]),
        ("hunt is\nover2", "hunter2", ["hunt is", "over2"]),
    ],
)
def test_a_secret_is_dotted_out_wherever_it_wraps(output, secret, rest):
    (secrets := Secrets()).add(secret)
    rows = secrets.hidden_on(screen_after(output).cells)
    assert [grid.text_of(row).rstrip() for row in rows][: len(rest)] == rest


def test_a_screen_that_almost_spells_a_secret_everywhere_is_left_alone():
    cells = screen_after("1 " * 960, (80, 25)).cells
    (secrets := Secrets()).add("1" * 20 + "9")
    assert secrets.hidden_on(cells) == cells


def test_no_half_of_a_wide_character_is_cut_out():
    box = Rect(0, 1, 4, 1)
    (row,) = grid.cut_out(screen_after("日本語").cells, box, cells_of(box))
    assert [cell.text for cell in row] == [" ", "本", "", " "]


FILE = """\
# twinstrument screen 1
size: 10x5
| # é|日   |
|          |
|a b  c    |
styles:
2:0-2 "a b" foreground=red bold
2:3-4 "" background=blue
"""
DRAWN = " # e\u0301|日\n\n\x1b[1;31ma\x1b[0m \x1b[1;31mb\x1b[0;32;44m  \x1b[0mc\x1b[33m  "


def test_a_screen_file_holds_only_what_shows():
    assert screen_file.of_cells(screen_after(DRAWN).cells, styles=True).text() == FILE


@pytest.mark.parametrize(
    "saved",
    [
        FILE.rstrip(),
        FILE.replace("\n", "  \n\n"),
        FILE.replace("\n", "\n\t"),
        FILE.replace("   |", "|"),
        FILE.replace("size", "# the form\nsize"),
        unicodedata.normalize("NFD", FILE),
    ],
)
def test_a_screen_file_reads_the_same_after_an_editor(saved):
    actual = screen_file.of_cells(screen_after(DRAWN).cells, styles=True)
    assert screen_file.parse(saved, "x").says_the_same_as(actual)
    assert not screen_file.parse(saved.replace("|a", "| a"), "x").says_the_same_as(actual)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("", "x is empty"),
        (FILE.replace("screen 1", "screen 2"), "line 1: this is format 2"),
        ('- button "OK"', "line 1: expected a size"),
        (FILE.replace("|          |", "<<<<<<< HEAD"), "line 4: expected a row"),
        (FILE.replace("c    |", "c\t|"), "line 5: a screen has no tabs"),
        (FILE + "red", "line 9: expected a style"),
    ],
)
def test_a_bad_screen_file_names_its_line(saved, message):
    with pytest.raises(ValueError, match=message):
        screen_file.parse(saved, "x")


def test_any_screen_survives_its_file_and_its_picture():
    chance = random.Random(0)
    pieces = [*'ab |#"\\<&日é\u00a0\u2028\u0301\uffff\n', "styles:", "]]>", "\x1b[0m", "\x1b[7m"]
    for _ in range(200):
        cells = screen_after("".join(chance.choices(pieces, k=25))).cells
        written = screen_file.of_cells(cells, styles=True)
        assert screen_file.parse(written.text(), "x") == written
        picture = ElementTree.fromstring(svg.render(cells, None, ""))
        shown = "".join(map(grid.text_of, cells)).replace("\uffff", "\ufffd")
        assert "".join("".join(picture.itertext()).split()) == "".join(shown.split())


def test_a_picture_places_each_text_and_leaves_out_the_concealed():
    screen = screen_after("日\x1b[31;7m<b>\x1b[0;8mpin")
    picture = ElementTree.fromstring(svg.render(screen.cells, None, "</title>\x1b"))
    texts = [(each.text, each.get("x"), each.get("fill")) for each in picture.findall(".//{*}text")]
    assert texts == [("日", "0", "#e5e5e5"), ("<b>", "18", "#000000")]
    assert picture.find(".//{*}rect[@fill='#cd0000']").get("width") == "27"
    assert picture.find("{*}title").text == "</title>\ufffd"
