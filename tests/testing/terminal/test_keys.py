"""Keys, text, pastes and the mouse, as bytes and as the frameworks read them."""

import pytest

from tests.support.traces import unpacked
from twinstrument.testing import expect
from twinstrument.testing._terminal.emulator import Emulator
from twinstrument.testing._terminal.keys import parse_keys, parse_modifiers

KITTY, KITTY_WITH_RELEASES, OTHER_KEYS = "\x1b[>1u", "\x1b[>11u", "\x1b[>4;2m"


def terminal_in(modes="", size=(80, 24)):
    emulator = Emulator(size, reply=print)
    emulator.feed(modes.encode())
    return emulator


def pressed(keys, modes=""):
    return b"".join(map(terminal_in(modes).keyboard.press, parse_keys(keys)))


@pytest.mark.parametrize(
    ("keys", "data"),
    [
        ("Enter", b"\r"), ("enter", b"\r"), ("Shift+Tab", b"\x1b[Z"), ("Control+P", b"\x10"),
        ("Ctrl+c", b"\x03"), ("Alt+x", b"\x1bx"), ("Shift+KeyA", b"A"), ("Digit7", b"7"),
        (" ", b" "), ("+", b"+"), ("Alt++", b"\x1b+"), ("Control+Space", b"\0"),
        ("é", "é".encode()), ("Alt+É", "\x1bÉ".encode()), ("Shift+Slash", b"?"),
        ("F1", b"\x1bOP"), ("F10", b"\x1b[21~"), ("Control+End", b"\x1b[1;5F"),
        ("Shift+Delete", b"\x1b[3;2~"), ("Tab  Tab", b"\t\t"), ("ArrowUp", b"\x1b[A"),
        ("Backspace", b"\x7f"), ("Alt+ArrowLeft", b"\x1b[1;3D"), ("Control+^", b"\x1e"),
        # Left to itself, Ghostty sends something else for each of these.
        ("Shift+Enter", b"\r"), ("Shift+Escape", b"\x1b"), ("Control+i", b"\t"),
        ("Control+m", b"\r"), ("Control+[", b"\x1b"), ("Control+@", b"\0"),
        ("Control+Shift+a", b"\x01"), ("Alt+Shift+Tab", b"\x1b\x1b[Z"),
        ("Shift+F3", b"\x1b[1;2R"), ("Control+Alt+Shift+Backspace", b"\x1b\x08"),
    ],
)  # fmt: skip
def test_a_key_is_sent_as_an_xterm_sends_it(keys, data):
    assert pressed(keys) == data


@pytest.mark.parametrize(
    ("modes", "keys", "data"),
    [
        ("\x1b[?1h", "ArrowUp Home", b"\x1bOA\x1bOH"),
        (KITTY, "Shift+Enter Control+Enter Enter", b"\x1b[13;2u\x1b[13;5u\r"),
        (KITTY, "Control+P Control+Shift+p A Escape", b"\x1b[112;5u\x1b[112;6uA\x1b[27u"),
        (KITTY_WITH_RELEASES, "a", b"\x1b[97u\x1b[97;1:3u"),
        (KITTY + "\x1b[<u", "Shift+Enter", b"\r"),
        (OTHER_KEYS, "Shift+Enter Control+1", b"\x1b[27;2;13~\x1b[27;5;49~"),
    ],
)
def test_keys_follow_the_apps_modes(modes, keys, data):
    assert pressed(keys, modes) == data


def test_typed_text_is_keys_but_for_its_raw_sequences():
    assert terminal_in().keyboard.type("aB\r\n\x1b[A") == b"aB\r\x1b[A"
    every_key = terminal_in("\x1b[>9u").keyboard
    assert every_key.type("aB\n\x1b[A") == b"\x1b[97u\x1b[98;2u\x1b[13u\x1b[A"


def test_a_paste_cannot_close_its_bracket_or_send_a_signal():
    text = "a\r\nb\n\t\x1b[201~\x03" + "é" * 5000
    inside = ("a\rb\r\t[201~ " + "é" * 5000).encode()
    assert terminal_in().keyboard.paste(text) == inside
    assert terminal_in("\x1b[?2004h").keyboard.paste(text) == b"\x1b[200~" + inside + b"\x1b[201~"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("Entre", "did you mean 'Enter'"), ("hello", "use type"), ("Hyper+a", "unknown modifier"),
        ("Control+1", "no way to send"), ("", "name a key"), ("Shift+Tabb", "mean 'Shift+Tab'"),
        ("ctrl x", "mean 'Control+x'"), ("c-x c-e", "mean 'Control+x Control+e'"),
        ("page down", "mean 'PageDown'"), ("shift meta up", "mean 'Alt+Shift+ArrowUp'"),
        ("s-tab", "mean 'Shift+Tab'"), ("c-s-left", "mean 'Control+Shift+ArrowLeft'"),
        ("c-space", "mean 'Control+Space'"), ("ctrl page up", "mean 'Control+PageUp'"),
        ("shift f5", "mean 'Shift+F5'"), ("c-_", "mean 'Control+_'"), ("Ctrl-C", "'Control+c'"),
    ],
)  # fmt: skip
def test_a_bad_key_is_named(keys, message):
    with pytest.raises(ValueError) as raised:
        pressed(keys)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("modes", "data"),
    [
        ("1000;1015;1006", b"\x1b[<0;3;2M\x1b[<0;3;2m"),
        ("1000;1015", b"\x1b[32;3;2M\x1b[35;3;2M"),
        ("1000", b'\x1b[M #"\x1b[M##"'),
        ("1006", b""),
    ],
)
def test_a_click_is_in_the_encoding_that_the_app_asked_for(modes, data):
    assert terminal_in(f"\x1b[?{modes}h").mouse.click((1, 2)) == data


def test_the_mouse_reports_only_what_the_app_asked_for():
    presses, drags, moves = (terminal_in(f"\x1b[?{n};1006h").mouse for n in (1000, 1002, 1003))
    held = parse_modifiers(["Control", "Shift"])
    assert presses.press((0, 0), "right", held) == b"\x1b[<22;1;1M"
    assert presses.release((0, 0), "middle", parse_modifiers(["Alt"])) == b"\x1b[<9;1;1m"
    assert presses.wheel((23, 79), "down") == b"\x1b[<65;80;24M"
    assert (presses.move((1, 1), "left"), drags.move((1, 1))) == (b"", b"")
    assert drags.move((1, 1), "left") == b"\x1b[<32;2;2M"
    assert moves.move((1, 1)) == moves.move((1, 1)) == b"\x1b[<35;2;2M"
    with pytest.raises(ValueError, match="off the screen"):
        moves.press((24, 0))
    with pytest.raises(ValueError, match="ends at cell 223"):
        terminal_in("\x1b[?1000h", (300, 2)).mouse.press((0, 223))


KEY_LOG = """
import sys, urwid
seen = urwid.Text("")
options = {"extended_keys": True} if sys.argv[1:] else {}
urwid.MainLoop(
    urwid.Filler(seen),
    screen=urwid.display.raw.Screen(**options),
    unhandled_input=lambda key: seen.set_text(f"{seen.text}<{key}>"),
).run()
"""


@pytest.mark.needs("urwid>=5.4")
def test_an_app_that_asks_for_extended_keys_gets_them(terminal):
    app = terminal.launch(["app.py", "extended"], files={"app.py": KEY_LOG}, timeout=30_000)
    app.press("Shift+Enter Control+Enter Control+i Tab Escape x")
    app.type("A?\n")
    expect(app).to_contain_text("<shift enter><ctrl enter><ctrl i><tab><esc><x><A><?><enter>")


def test_the_trace_says_when_a_chord_arrives_as_another(terminal, tmp_path):
    trace = tmp_path / "trace.html"
    app = terminal.launch(["app.py"], files={"app.py": KEY_LOG}, trace=trace, timeout=30_000)
    with pytest.raises(ValueError, match="no way to send 'Control\\+Enter'"):
        app.press("x Control+Enter")
    app.press("Shift+Enter Control+i Shift+Tab")
    expect(app.get_by_text("<enter><tab><shift tab>", exact=True)).to_be_visible()
    app.close()
    assert "Shift+Enter (arrives as Enter) Control+i (arrives as Tab) Shift+Tab" in unpacked(trace)
