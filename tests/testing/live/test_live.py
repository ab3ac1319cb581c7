"""docs/how-to/debugging.md, with pytest itself in a terminal."""

import os
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager

import pytest

from tests.support import clean_environment
from tests.support.playing import script
from tests.support.session import Session
from twinstrument.testing._terminal.events import InputParser, Key, MouseReport, Paste

APP = """
import urwid
said = urwid.Text("ready")
def stop(_):
    answer = 6
    breakpoint()
    said.set_text("went on")
rows = [urwid.Edit("Name "), urwid.Edit("PIN ", mask="*"), said]
rows += [urwid.Button("Go", lambda _: said.set_text("gone")), urwid.Button("Stop", stop)]
urwid.MainLoop(urwid.Filler(urwid.Pile(rows), "top")).run()
"""
HEAD = """
import pytest
from twinstrument.testing import expect
@pytest.fixture
def app(terminal):
    return terminal.launch(["app.py"], size=(60, 12), timeout=30_000)
def test_it(app):
"""
PREFIX = "\x1d"


@pytest.fixture
def command(tmp_path):
    def write(body, *options):
        script(tmp_path, APP)
        (tmp_path / "test_app.py").write_text(HEAD + "".join(f"    {line}\n" for line in body))
        return [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *options]

    return write


@pytest.fixture
def in_terminal(command, tmp_path):
    @contextmanager
    def run(body, *options):
        # The shell outlives pytest, as the user's does.
        shell = ["sh", "-c", '"$@"; echo "status $?"; read line', "sh", *command(body, *options)]
        with Session(shell, cwd=tmp_path, driver=False, echo=True, size=(100, 50)) as user:
            yield user
            user.wait(lambda: is_restored(user))

    return run


def rows_of(user):
    return user.screen().text.split("\n")


def is_restored(user):
    emulator, modes = user.emulator, termios.tcgetattr(user.process._slave)
    is_plain = not any(map(emulator.mode, (1, 1000, 1002, 1006, 1049, 2004)))
    is_cooked = modes[:4] == user.process._shell_modes[:4]
    return is_cooked and is_plain and emulator.mode(25) and emulator.mode(7)


def test_a_pause_relays_keys_and_the_mouse_shows_the_tree_and_serves_pdb(in_terminal):
    body = [
        "app.pause()",
        "expect(app.get_by_label('Name')).to_have_value('Zoë')",
        "app.get_by_role('button', name='Stop').click()",
        "app.pause()",
        "expect(app.get_by_text('went on')).to_be_visible()",
    ]
    with in_terminal(body) as user:
        user.wait_for_text("Paused. Ctrl+] then")
        user.send("Zoë")
        user.send(user.emulator.mouse.click((3, 3)))
        user.wait_for_text("gone")
        user.send(PREFIX + "t")
        user.wait_for_text('button "Go" [focused]')
        user.send("q" + PREFIX + "c")
        user.wait_for_text("(Pdb)")
        user.send("p answer * 7000\r")
        user.wait_for_text("42000")
        assert "p answer * 7000" in user.screen().text
        user.send("c\r" + PREFIX + "c")
        user.wait_for_text("status 0")


def test_a_watched_test_pauses_where_it_fails_and_pdb_stops_in_the_test(in_terminal, tmp_path):
    body = [
        "mine = 'a local'",
        "with pytest.raises(AssertionError): expect(app).to_contain_text('caught', timeout=0)",
        "app.get_by_label('Name').fill('Ada')",
        "expect.poll(__import__('pathlib').Path('go').exists).to_be_truthy()",
        "expect(app, 'it should greet').to_contain_text('Hello', timeout=0)",
    ]
    options = "--terminal-pause-on-failure", "--pdb", "--terminal-watch", "test_app.py"
    with in_terminal(body, *options) as user:
        user.wait_for_text("Name Ada")
        assert "Failed" not in user.screen().text
        (tmp_path / "go").touch()
        user.wait_for_text("Failed. Ctrl+] then")
        user.send(PREFIX + "e")
        user.wait_for_text("AssertionError: it should greet")
        user.send("q" + PREFIX + "c")
        user.wait_for_text("(Pdb)")
        user.send("p mine.upper()\r")
        user.wait_for_text("A LOCAL")
        user.send("c\r")
        user.wait_for_text("status 1")


def test_a_pause_fits_the_app_relays_a_paste_and_quits_pytest(in_terminal):
    body = [
        "app.pause()",
        "expect(app.get_by_label('Name')).to_have_value('pasted')",
        "assert app.get_by_label('Name').bounding_box().width == 60",
        "app.get_by_label('Name').fill('again')",
        "app.pause()",
        "pytest.fail('it went on')",
    ]
    with in_terminal(body) as user:
        user.wait_for_text("Paused")
        user.send(PREFIX + "f")
        user.wait(lambda: any(len(row) == 100 and "Go" in row for row in rows_of(user)))
        user.send(user.emulator.keyboard.paste("pasted") + f"{PREFIX}c".encode())
        user.wait_for_text("Name again")
        user.send(PREFIX + "q")
        user.wait_for_text("status 2")


def test_the_live_options_are_refused_under_xdist(in_terminal):
    with in_terminal(["pass"], "-n1", "--terminal-pause-on-failure") as user:
        user.wait_for_text("status 4")
        assert "--terminal-pause-on-failure" in user.screen().unwrapped


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_terminal_is_restored_when_pytest_is_killed(in_terminal, tmp_path, number):
    body = ["open('pid', 'w', buffering=1).write(f'{__import__(\"os\").getpid()}\\n')"]
    with in_terminal([*body, "app.pause()"]) as user:
        user.wait_for_text("Paused")
        assert not is_restored(user)
        os.kill(int((tmp_path / "pid").read_text()), number)


def test_without_a_terminal_each_fails_clearly_and_a_report_is_short_and_safe(command, tmp_path):
    def run(*arguments):
        return subprocess.run(
            command(*arguments), cwd=tmp_path, env=clean_environment(), text=True,
            stdin=subprocess.DEVNULL, capture_output=True, timeout=120,
        )  # fmt: skip

    assert "--terminal-watch needs your terminal" in run(["pass"], "--terminal-watch=5").stderr
    body = [
        "app.pause()\ndef test_step(app):",
        "app.get_by_label('PIN').fill(pin := 'hunter2')",
        "expect(app.get_by_text('gone'), 'Go was pressed').to_be_visible(timeout=50)",
        "pass\ndef test_assert(app):",
        "app.get_by_label('PIN').fill(pin := 'hunter2')",
        "assert pin == 'other'",
    ]
    said = run(body, "-l").stdout
    assert "app.pause() needs your terminal, but standard input is not a terminal" in said
    assert "E       AssertionError: Go was pressed\n" in said
    assert "ms  the app is idle; " in said.partition("While waiting:")[2]
    assert "3 failed" in said
    assert "contextlib" not in said
    assert "hunter2" not in said


def test_input_is_split_alike_however_it_arrives():
    data = "é\x1b[A\x1b[<0;3;2M\x1b[200~a\x1d\x1b[201~\x1bx\x1b".encode()
    expected = [Key("é".encode()), Key(b"\x1b[A"), MouseReport("press", (1, 2), "left", 0)]
    expected += [Paste("a\x1d"), Key(b"\x1bx"), Key(b"\x1b")]
    for cut in range(1, len(data)):
        parser = InputParser()
        parts = data[:cut], data[cut:], b""
        assert [event for part in parts for event in parser.feed(part)] == expected
