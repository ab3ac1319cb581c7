"""Each capability of our TERM's terminfo entry, and each mode that the terminal says it has.

The expected values are those of "XTerm Control Sequences", or Ghostty's for what xterm lacks.
In an output, `{cup 1 2}` is a capability with its parameters, and `^` is Escape. In a screen,
`|` ends a row and `@row,column` is the cursor. The terminal has 10 columns and 4 rows.
"""

import curses
import os
import re
import subprocess

import pytest

from twinstrument.testing._cells.styles import describe_style
from twinstrument.testing._terminal.emulator import Emulator
from twinstrument.testing._terminal.keys import parse_keys

TERM = "xterm-256color"
FULL = "1\r\n2\r\n3\r\n4"

SCREENS = {
    "a{cr}b{cud1}c{nel}d": "b| c|d@2,1",
    "{cup 2 3}a{home}b": "b||   a@0,1",
    "{cud 3}{cuf 4}{cuu 2}{cub 2}a{cuu1}{cuf1}b{cub1}": "    b|  a@0,4",
    "{hpa 4}{vpa 2}a": "||    a@2,5",
    "a{sc}{cup 2 2}b{rc}c": "ac||  b@0,2",
    "a{ht}b{cbt}{cbt}c": "c       b@0,1",
    "{tbc}{hpa 3}{hts}{cr}{ht}a{ht}": "   a@0,9",
    "abc{clear}": "@0,0",
    "abcd{hpa 2}{el}": "ab@0,2",
    "abcd{hpa 1}{el1}": "  cd@0,1",
    FULL + "{cup 1 0}{ed}": "1@1,0",
    "abcd{hpa 1}{ech 2}": "a  d@0,1",
    "abcde{hpa 1}{dch 2}{dch1}": "ae@0,1",
    "abc{hpa 1}{ich 2}": "a  bc@0,1",
    "abc{cr}{smir}x{rmir}y": "xybc@0,2",
    FULL + "{home}{dl 2}{dl1}": "4@0,0",
    FULL + "{home}{il 2}{il1}": "|||1@0,0",
    FULL + "{ind}{indn 2}": "4@3,1",
    FULL + "{home}{ri}{rin 2}": "|||1@0,0",
    FULL + "{csr 1 2}{cup 2 0}{ind}": "1|3||4@2,0",
    FULL + "{cup 1 0}{meml}{indn 1}": "1|3|4@1,0",
    FULL + "{cup 1 0}{meml}{memu}{indn 1}": "2|3|4@1,0",
    "{smglr 2 4}{cup 0 2}abcd": "  abc|  d@1,3",
    "{smglp 2}{cup 0 8}abc": "        ab|  c@1,3",
    "{smgrp 2}abcd": "abc|d@1,1",
    "{smglr 2 4}{mgc}{home}abcdef": "abcdef@0,6",
    "{rep 120 4}": "xxxx@0,4",
    "0123456789\r\na": "0123456789|a@1,1",  # xenl: the wrap waits for one more character
    "{rmam}0123456789ab": "012345678b@0,9",
    "{rmam}{smam}0123456789ab": "0123456789|ab@1,2",
    "{smacs}lqk{rmacs}q": "┌─┐q@0,4",
    "a{smcup}b": " b@0,2",
    "a{smcup}b{rmcup}": "a@0,1",
    "a{E3}{mc0}": "a@0,1",
    "a{mc5}b{clear}{mc4}c": "ac@0,2",
    "abc{smir}{smacs}{rs1}q": "q@0,1",
    # A soft reset keeps the text and the cursor, and forgets the rest.
    "abc{hpa 1}{smir}{smacs}{is2}q": "aqc@0,2",
    FULL + "{csr 1 2}^[?6h{rs2}{indn 1}": "2|3|4@1,0",
    "{cup 2 2}{sc}^[!p{rc}a": "a@0,1",
    "{rmam}{smglr 2 4}^[!p0123456789a": "0123456789|a@1,1",
    # Modes
    "^[20ha\nb": "a|b@1,1",
    "{csr 1 2}^[?6ha": "|a@1,1",
    "a^[?3h": "a@0,1",  # ignored without mode 40
    "^[?45h0123456789a\b\bb": "012345678b|a@0,9",
    "^[?1045ha\r\n\bb": "a        b@0,9",
    "a^[?47hb^[?47l": "a@0,2",
    "a^[?1047hb^[?1047l^[?1047h": "@0,2",
    "a^[?1048hbc^[?1048l": "abc@0,1",
    "^[?69h^[1;2sabc": "ab|c@1,1",
    "^[?2027h👩\u200d🚀": "👩\u200d🚀@0,2",
}

REPLIES = {
    "{cup 1 2}{u7}": "^[2;3R",
    "{cup 1 2}^[?6n": "^[?2;3;1R",
    "{csr 1 2}^[?6h^[?6n": "^[?1;1;1R",
    "{u9}": "^[?62;22c",
    "^[5n": "^[0n",
    "^[11t": "^[1t",
    "^[13t": "^[3;0;0t",
    "^[14t": "^[4;64;80t",
    "^[14;2t": "^[4;64;80t",
    "^[15t": "^[5;64;80t",
    "^[16t": "^[6;16;8t",
    "^[18t": "^[8;4;10t",
    "^[19t": "^[9;4;10t",
    "^]10;?\a": "^]10;rgb:e5e5/e5e5/e5e5\a",
    "^]11;?^\\": "^]11;rgb:0000/0000/0000^\\",
    "^]11;#102030\a^]11;?\a": "^]11;rgb:1010/2020/3030\a",
    "^]12;#102030\a^]12;?\a": "^]12;rgb:1010/2020/3030\a",
    "^]12;#102030\a{Cr}^]12;?\a": "^]12;rgb:e5e5/e5e5/e5e5\a",
    "^]4;4;?\a": "^]4;4;rgb:0000/0000/eeee\a",
    "^]4;110;?\a": "^]4;110;rgb:8787/afaf/d7d7\a",
    "{initc 1 0 1000 0}^]4;1;?\a": "^]4;1;rgb:0000/ffff/0000\a",
    "{initc 1 0 1000 0}{oc}^]4;1;?\a": "^]4;1;rgb:cdcd/0000/0000\a",
    "^P+q544e^\\": "^P1+r544E=787465726D2D323536636F6C6F72^\\",  # its terminfo name
    "{cvvis}^[?12$p{cnorm}^[?12$p": "^[?12;1$y^[?12;2$y",
    "{smkx}^[?66$p{rmkx}^[?66$p": "^[?66;1$y^[?66;2$y",
    "{smkx}{civis}^[!p^[?1$p^[?66$p^[?25$p": "^[?1;2$y^[?66;2$y^[?25;1$y",
    "{flash}^[?5$p": "^[?5;2$y",
    "^[?996n": "^[?997;1n",
    "^[?2031h": "",  # the theme never changes
    "^[?2033h": "^[?999;1n",  # the window is visible
    "^[?2048h": "^[48;4;10;64;80t",
}

STYLES = {
    "{bold}{dim}{sitm}{blink}": "bold italic faint blink",
    "{rev}{invis}{smul}{smxx}": "inverse invisible strikethrough underline",
    "{smso}": "inverse",
    "{smso}{smul}{sitm}{smxx}{rmso}{rmul}{ritm}{rmxx}": "default",
    "{setaf 1}{setab 12}": "foreground=red background=bright-blue",
    "{setaf 110}{setab 200}": "foreground=110 background=200",
    "{setaf 1}{setab 2}{bold}{op}": "bold",
    "{sgr 0 1 0 0 0 1 0 0 0}": "bold underline",
    "{bold}{setaf 1}{sgr0}": "default",
    "{bold}{setaf 1}^[!p": "default",
}

# An output, a field of the screen, and its value.
FIELDS = [
    ("{bel}", "bells", 1),
    ("{civis}", "cursor_visible", False),
    ("{civis}{cnorm}", "cursor_visible", True),
    ("{Ss 4}", "cursor_shape", "underline"),
    ("{Ss 5}", "cursor_shape", "bar"),
    ("{Ss 6}{Ss 9}", "cursor_shape", "bar"),
    ("{Ss 6}{Se}", "cursor_shape", "block"),
    ("{Ss 6}^[ q", "cursor_shape", "block"),
    ("{Ss 6}^[!p", "cursor_shape", "block"),
    ("{Ss 6}^c", "cursor_shape", "block"),
    ("^]52;c;aGk=\a", "clipboard", "hi"),
    ("^]2;shell\a{smcup}^]2;app\a", "title", "app"),
    ("^]2;shell\a{smcup}^]2;app\a{rmcup}", "title", "shell"),
    ("{smcup}^]2;app\a{rmcup}", "title", ""),
    ("^[?2026h", "synchronizing", True),
    ("^[?5h", "colours", ((0, 0, 0), (229, 229, 229))),
]

CELL = 1, 2
ACTIONS = {
    "click": lambda terminal: terminal.mouse.click(CELL),
    "drag": lambda terminal: terminal.mouse.move(CELL, "left"),
    "hover": lambda terminal: terminal.mouse.move(CELL),
    "wheel": lambda terminal: terminal.mouse.wheel(CELL, "down"),
    "paste": lambda terminal: terminal.keyboard.paste("a"),
    "focus": lambda terminal: terminal.focus_report(has_focus=True),
    "blur": lambda terminal: terminal.focus_report(has_focus=False),
}
# An output, an action or keys, and what the app gets.
INPUTS = [
    ("{XM 1}", "click", "{kmous}0;3;2M^[<0;3;2m"),
    ("{XM 1}{XM 0}", "click", ""),
    ("^[?9h", "click", '^[M #"'),
    ("^[?1000h", "click", '^[M #"^[M##"'),
    ("^[?1000h", "drag", ""),
    ("^[?1002h", "drag", '^[M@#"'),
    ("^[?1002h", "hover", ""),
    ("^[?1003h", "hover", '^[MC#"'),
    ("^[?1000;1005h", "wheel", '^[Ma#"'),
    ("^[?1000;1015h", "wheel", "^[97;3;2M"),
    ("^[?1000;1016h", "wheel", "^[<65;20;24M"),
    ("{smcup}", "wheel", ""),
    ("^[?1007h", "wheel", ""),
    ("{smcup}^[?1007h", "wheel", "^[B"),
    ("{smcup}{smkx}^[?1007h", "wheel", "{kcud1}"),
    ("{BE}", "paste", "{PS}a{PE}"),
    ("{BE}{BD}", "paste", "a"),
    ("", "blur", ""),
    ("^[?1004h", "blur", "^[O"),
    ("^[?1004h", "focus", "^[I"),
    ("^[20h", "Enter", "\r\n"),
    ("^[?67h", "Backspace", "\b"),
    ("^[?1036l", "Alt+a", "a"),
    ("{smm}", "Alt+a", "^a"),  # mode 1036 is set, and comes first
    ("{rmm}", "Alt+a", "^a"),
    ("^[>4;2m^[!p", "Shift+Enter", "\r"),
]

MODIFIERS = ["Shift+", "Alt+", "Alt+Shift+", "Control+", "Control+Shift+", "Control+Alt+"]
EDITING_KEYS = {
    "DC": "Delete", "IC": "Insert", "HOM": "Home", "END": "End", "PRV": "PageUp", "NXT": "PageDown",
    "LFT": "ArrowLeft", "RIT": "ArrowRight", "UP": "ArrowUp", "DN": "ArrowDown",
}  # fmt: skip
FUNCTION_KEYS = [
    f"{held}F{number}"
    for held in ("", "Shift+", "Control+", "Control+Shift+", "Alt+", "Alt+Shift+")
    for number in range(1, 13)
]
KEYS = {
    "kbs": "Backspace", "kcbt": "Shift+Tab", "kdch1": "Delete", "kich1": "Insert", "khome": "Home",
    "kend": "End", "kpp": "PageUp", "knp": "PageDown", "kcub1": "ArrowLeft", "kcuf1": "ArrowRight",
    "kcuu1": "ArrowUp", "kcud1": "ArrowDown", "kri": "Shift+ArrowUp", "kind": "Shift+ArrowDown",
    **{f"kf{number}": keys for number, keys in enumerate(FUNCTION_KEYS[:63], 1)},
    **{
        f"k{short}{'' if number == 2 else number}": held + key
        for short, key in EDITING_KEYS.items()
        for number, held in enumerate(MODIFIERS, 2)
    },
}  # fmt: skip

KEYPAD = re.compile(r"k[abc][123]|kbeg|kent|kp[A-Z5].*")  # `press` has no names for these keys
# Formats of replies, and what the tables spell out: curses cannot fill in a text, and only newer
# entries have the rest.
SPELLED_OUT = {
    "u6", "u8", "xm", "acsc", "Cs", "Ms", "fe", "fd", "kxIN", "kxOUT", "RV", "XR", "rv", "xr",
}  # fmt: skip

TESTED_BY_CAPABILITY = {"4", "?1", "?7", "?12", "?25", "?66", "?1006", "?1049", "?2004"}
WITHOUT_A_KEY = {"?1035", "?1039"}  # Num Lock, and an Alt key that is not Meta
OUTPUTS = [*SCREENS, *REPLIES, *STYLES, *(row[0] for row in FIELDS + INPUTS)]


@pytest.fixture(scope="module", autouse=True)
def terminfo():
    with open(os.devnull, "w") as nowhere:
        curses.setupterm(TERM, nowhere.fileno())


def expanded(template):
    def capability(match):
        name, *parameters = match[1].decode().split()
        if (text := curses.tigetstr(name)) is None:
            pytest.skip(f"this system's {TERM} has no {name}")
        return re.sub(rb"\$<.*?>", b"", curses.tparm(text, *map(int, parameters)))  # less delays

    return re.sub(rb"\{(.*?)\}", capability, template.replace("^", "\x1b").encode())


def terminals_after(output):
    """Yield a terminal that got the output whole, and one that got it a byte at a time."""
    data = expanded(output)
    for pieces in ([data], [bytes([byte]) for byte in data]):
        replies = []
        terminal = Emulator((10, 4), replies.append)
        for piece in pieces:
            terminal.feed(piece)
        yield terminal, b"".join(replies)


@pytest.mark.parametrize(("output", "shown"), SCREENS.items())
def test_the_screen(output, shown):
    for terminal, _ in terminals_after(output):
        screen = terminal.screen()
        assert "{}@{},{}".format(screen.text.replace("\n", "|"), *screen.cursor) == shown


@pytest.mark.parametrize(("output", "reply"), REPLIES.items())
def test_a_reply(output, reply):
    for _, replies in terminals_after(output):
        assert replies == expanded(reply)


@pytest.mark.parametrize(("output", "style"), STYLES.items())
def test_a_style(output, style):
    for terminal, _ in terminals_after(output + "a"):
        assert describe_style(terminal.screen(cells=True).cells[0][0].style) == style


@pytest.mark.parametrize(("output", "field", "value"), FIELDS)
def test_the_window(output, field, value):
    for terminal, _ in terminals_after(output):
        assert getattr(terminal.screen(cells=True), field) == value


@pytest.mark.parametrize(("output", "action", "data"), INPUTS)
def test_an_input(output, action, data):
    act = ACTIONS.get(action, lambda terminal: terminal.keyboard.press(*parse_keys(action)))
    for terminal, _ in terminals_after(output):
        assert act(terminal) == expanded(data)


def test_each_key_sends_what_terminfo_says():
    terminal, _ = next(terminals_after("{smkx}"))
    wanted = {name: data for name in KEYS if (data := curses.tigetstr(name))}
    wanted["kbs"] = b"\x7f"  # systems differ here, and follow their tty's erase key
    assert {name: terminal.keyboard.press(*parse_keys(KEYS[name])) for name in wanted} == wanted


def test_erasing_fills_with_the_background():
    for terminal, _ in terminals_after("{setab 4}{clear}"):
        assert terminal.screen(cells=True).cells[3][9].style.background == 4


def test_every_line_drawing_character_is_drawn():
    names = curses.tigetstr("acsc").decode()[::2]
    drawn = [next(terminals_after(f"^(0{name}"))[0].screen().text for name in names]
    assert [each for each in drawn if each.isascii()] == []


def test_the_tables_have_every_capability():
    entry = subprocess.run(
        ["infocmp", "-x", "-1", TERM], capture_output=True, text=True, check=True
    )
    templates = " ".join([*OUTPUTS, *(data for _, _, data in INPUTS)])
    covered = {*re.findall(r"\{(\w+)", templates), *KEYS, *SPELLED_OUT}
    names = re.findall(r"^\t(\w+)=", entry.stdout, re.MULTILINE)
    assert len(names) > 100
    assert [name for name in names if name not in covered and not KEYPAD.fullmatch(name)] == []


def test_the_tables_have_every_mode_that_is_reported_as_changeable():
    queries = "".join(f"^[{number}$p^[?{number}$p" for number in range(1, 3000))
    terminal = Emulator((10, 4), (replies := []).append)
    terminal.feed(expanded(queries))
    claimed = set(re.findall(r"\[(\??\d+);[12]\$y", b"".join(replies).decode()))
    covered = {
        private + number
        for private, numbers in re.findall(r"\^\[(\??)([\d;]+)[hl]", " ".join(OUTPUTS))
        for number in numbers.split(";")
    }
    # Mode 40 resizes the pty, so test_window.py has it.
    assert claimed == covered | TESTED_BY_CAPABILITY | WITHOUT_A_KEY | {"?40"}
