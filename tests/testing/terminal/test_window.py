"""What a running app gets from its terminal, and what a test can do to the window."""

import re
import shutil
import signal
import subprocess

import pytest

from tests.support import traces
from tests.support.playing import start
from twinstrument.testing import expect

# It writes its arguments, and then shows all that it reads.
ECHO = r"""
    import os, sys, tty
    tty.setcbreak(0)
    os.write(1, sys.argv[1].replace("^", "\x1b").encode())
    while True:
        print(os.read(0, 999).decode().replace("\x1b", "^"), *os.get_terminal_size(), flush=True)
"""


@pytest.mark.parametrize(
    ("theme", "background", "scheme"), [("dark", "0000", "1"), ("light", "ffff", "2")]
)
def test_the_theme_is_in_replies_and_pictures(terminal, tmp_path, theme, background, scheme):
    app = start(terminal, ECHO, "^]11;?^\\^[?996n", theme=theme, trace=tmp_path / "trace.html")
    expect(app).to_contain_text(f"]11;rgb:{background}/{background}/{background}")
    expect(app).to_contain_text(f"[?997;{scheme}n")
    app.screenshot(tmp_path / "screen.svg")
    assert f'rx="6" fill="#{background[:2] * 3}"' in (tmp_path / "screen.svg").read_text()
    app.close()
    papers = [paper for _, paper, _ in traces.loaded(tmp_path / "trace.html")["styles"]]
    assert papers == [None if theme == "dark" else [255, 255, 255]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"theme": "Light"}, 'theme is "dark" or "light"'),
        ({"locale": None}, "locale is a name"),
        ({"locale": "xx_XX.ISO-8859-1"}, "is not installed"),
        ({"env": {"LC_ALL": "xx_XX.KOI8-R"}}, "is not installed"),
    ],
)
def test_a_terminal_that_cannot_be_is_refused(terminal, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        terminal.launch(["true"], **options)


def test_the_pty_has_the_size_of_the_window(terminal):
    app = start(terminal, ECHO, "^[?2048h^[?40h")
    expect(app).to_contain_text("^[48;24;80;384;640t 80 24")
    app.resize(50, 10)
    expect(app).to_contain_text("^[48;10;50;160;400t 50 10")
    app = start(terminal, ECHO, "^[?40h^[?3h^[18t")
    expect(app).to_contain_text("^[8;24;132t 132 24")


def test_focus_and_the_wheel_reach_an_app_that_has_asked(terminal):
    app = start(terminal, ECHO, "^[?1004h^[?1049h^[?1007h")
    app.blur_window()
    app.focus_window()
    app.mouse.wheel(-1)
    assert app.screen_text().split()[::3] == ["^[O", "^[I", "^[A"]
    app = start(terminal, ECHO, "")
    app.blur_window()
    app.press("a")
    assert app.screen_text() == "a 80 24"


def test_the_cursor_has_a_shape_and_a_cell_a_link(terminal, fails):
    source = r"""
        from prompt_toolkit import prompt
        from prompt_toolkit.cursor_shapes import ModalCursorShapeConfig
        link = lambda to, text: f"\x1b]8;;https://example.test/{to}\a{text}\x1b]8;;\a"
        print(link("a", "one"), link("b", "one界"), "plain")
        prompt("> ", vi_mode=True, cursor=ModalCursorShapeConfig())
    """
    app = start(terminal, source)
    expect(app).to_have_cursor(row=1, shape="bar")
    app.press("Escape")
    expect(app).to_have_cursor(shape="block")
    expect(app).not_to_have_cursor(shape="bar")
    with fails('with shape "block"'):
        expect(app).to_have_cursor(shape="underline", timeout=0)
    with pytest.raises(ValueError, match='"block", "bar" or "underline"'):
        expect(app).to_have_cursor(shape="beam")

    text = app.get_by_screen_text
    expect(text("one").first).to_have_style(link="https://example.test/a")
    expect(text("one界")).to_have_style(link="https://example.test/b")
    expect(text("one one")).to_have_style(link=re.compile("example"))
    expect(text("plain")).to_have_style(link=False)
    expect(text("界 plain")).not_to_have_style(link=re.compile(""))
    with fails('default link="https://example.test/a": "one"'):
        expect(text("one").first).to_have_style(link="https://example.test/", timeout=0)


LEFT_ON = {
    "stty -echo": "echo is off",
    "stty -icanon -isig": "line editing (ICANON) is off, signalling by keys (ISIG) is off",
    "stty intr undef": "the interrupt key has been changed",
    r"printf '\033[?1049h'": "the alternate screen is shown",
    r"printf '\033[?1002h'": "mouse reporting is on",
    r"printf '\033[?25l\033[5 q'": "the cursor is hidden, the cursor is not a block",
    r"printf '\033[?2004h\033[?1004h'": "bracketed paste is on, focus reporting is on",
    r"printf '\033[>1u\033[31m\033[2;5r'": "keyboard protocol is on, a colour or text style is "
    "still set, only some rows scroll",
}


@pytest.mark.parametrize(("command", "finding"), LEFT_ON.items())
def test_what_is_left_switched_on_is_named(terminal, fails, command, finding):
    app = terminal.launch(["sh", "-c", command])
    expect(app).to_exit()
    expect(app).not_to_have_restored_terminal()
    with fails(finding):
        expect(app).to_have_restored_terminal()


FULL_SCREEN = {
    "urwid": """
        import urwid
        def leave(key):
            raise urwid.ExitMainLoop
        urwid.MainLoop(urwid.Filler(urwid.Edit("Name: ")), unhandled_input=leave).run()
    """,
    "prompt_toolkit": """
        from prompt_toolkit import prompt
        prompt("Name: ", mouse_support=True, enable_suspend=True)
    """,
}


@pytest.mark.parametrize("framework", FULL_SCREEN)
def test_a_framework_restores_the_terminal_unless_it_is_killed(terminal, fails, framework):
    app = start(terminal, FULL_SCREEN[framework])
    expect(app).not_to_have_restored_terminal()
    app.suspend()
    expect(app).to_have_restored_terminal()
    app.resume()
    app.press("Enter")
    expect(app).to_exit()
    expect(app).to_have_restored_terminal()

    app = start(terminal, FULL_SCREEN[framework])
    app.send_signal(signal.SIGKILL)
    expect(app).to_exit(-signal.SIGKILL)
    with fails("echo is off", "mouse reporting is on"):
        expect(app).to_have_restored_terminal()


@pytest.mark.parametrize("framework", FULL_SCREEN)
def test_hanging_up_kills_an_app_that_does_not_handle_it(terminal, framework):
    app = start(terminal, FULL_SCREEN[framework])
    if framework == "urwid":
        app.suspend()
    app.hang_up()
    expect(app).to_exit(-signal.SIGHUP)


@pytest.mark.needs_proc
def test_an_app_that_outlives_its_terminal_has_none(terminal, fails):
    source = """
        import os, signal, threading, time
        def on_hang_up(*_):
            time.sleep(0.2)
            try:
                os.write(1, b"bye")
            except OSError as error:
                open("seen", "w").write(f"{error.errno} {os.read(0, 9)}")
        signal.signal(signal.SIGHUP, on_hang_up)
        try:
            input("Name: ")
        except (EOFError, OSError):
            threading.Event().wait()
    """
    app = start(terminal, source)
    app.hang_up()
    expect(app).not_to_exit()
    assert (app.home / "seen").read_text() == "5 b''"
    expect(app).to_contain_text("Name:")
    refused = [app.hang_up, app.blur_window, expect(app).to_have_restored_terminal]
    for act in (*refused, lambda: app.press("a"), lambda: app.resize(9, 9)):
        with fails("hang_up() has closed the terminal"):
            act()
    app.send_signal(signal.SIGTERM)
    expect(app).to_exit(-signal.SIGTERM)


def test_the_terminal_has_the_encoding_of_the_locale(terminal, fails, tmp_path):
    build = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"]
    if not shutil.which("localedef") or subprocess.run(build).returncode:
        pytest.skip("needs glibc's localedef and its sources")
    source = """
        import getpass, urwid
        print("Grüße", ascii(input("Name: ")), ascii(getpass.getpass()))
        input()
        urwid.MainLoop(urwid.Filler(urwid.Edit("Straße: "))).run()
    """
    app = start(terminal, source, locale="de_DE", env={"LOCPATH": tmp_path, "PYTHONUTF8": "0"})
    app.type("a°")  # in UTF-8 this byte would continue a character, and Backspace would take both
    app.press("Backspace é Enter")
    app.type("geheimnüss\n")
    expect(app).to_contain_text(r"Grüße 'a\xe9' 'geheimn\xfcss'")
    with pytest.raises(AssertionError) as failure:
        expect(app).not_to_contain_text("Grüße", timeout=0)
    assert "geheimn" not in str(failure.value)
    app.press("Enter")
    app.get_by_role("textbox", name="Straße").fill("Zoë")
    expect(app).to_contain_text("Straße: Zoë")
    with pytest.raises(ValueError, match="iso8859-1, the encoding of the app's locale, lacks"):
        app.type("€")
