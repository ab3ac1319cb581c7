"""`terminal.explore`: what it finds, and what it leaves alone."""

import sys

import pytest

from tests.support import REPOSITORY
from tests.support.playing import script
from twinstrument.testing._generate.exploring import problems
from twinstrument.testing._process.sandbox.denials import Denied

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="explore's sandbox is Linux's")
PLANTED = REPOSITORY / "tests" / "support" / "planted_app.py"

REPL = """
import os
from prompt_toolkit import PromptSession

session = PromptSession("> ")
while True:
    line = session.prompt()
    with open(os.environ["LINES_FILE"], "a") as log:
        print(line, file=log)
"""
ONE_BUTTON = """
import time, urwid

def press(_):
    {}

urwid.MainLoop(urwid.Filler(urwid.Button("Go", press))).run()
"""


@pytest.fixture(autouse=True)
def output(request, monkeypatch, tmp_path):
    monkeypatch.setattr(request.config.option, "terminal_output", str(tmp_path / "found"))
    return tmp_path / "found"


def test_a_seed_repeats_a_run_by_keyboard_that_avoids_a_button(terminal, tmp_path):
    logs = [tmp_path / "first", tmp_path / "second"]
    for log in logs:
        options = {"env": {"PRESSED": log, "MOUSE": "off"}, "timeout": 30_000}
        options["sandbox"] = {"allow_write": tmp_path}
        covered = terminal.explore(
            [PLANTED],
            moves=25,
            seed=1,
            avoid=["Delete", "Pay"],
            keys=["Enter", "Control+s"],
            **options,
        )
    first, second = (log.read_text().splitlines() for log in logs)
    assert first == second
    assert "Shop" in first and "Delete account" not in first
    assert "25 moves" in covered and "nothing found" in covered
    assert 'Never sent: "Control+s"' in covered  # urwid leaves it to the terminal


def test_only_the_users_lines_are_submitted_at_a_prompt(terminal, tmp_path):
    log, app = tmp_path / "lines", script(tmp_path, REPL)
    options = {"env": {"LINES_FILE": log}, "seed": 1, "timeout": 30_000, "sandbox": False}
    assert "Nothing was submitted" in terminal.explore([app], moves=8, **options)
    assert not log.exists()
    terminal.explore([app], moves=20, lines=["select 1;"], keys=["Enter"], **options)
    assert set(log.read_text().splitlines()) - {""} == {"select 1;"}


def test_a_hang_is_found(terminal, tmp_path, output):
    app = script(tmp_path, ONE_BUTTON.format("time.sleep(600)"))
    with pytest.raises(AssertionError, match=r"1\. Hang: after button Go"):
        terminal.explore([app], first=True, seed=1, timeout=1500, trace=None)
    (file,) = output.iterdir()
    assert "sandbox=True" in file.read_text()
    assert ".click()\n    expect(app).not_to_crash()" in file.read_text()


def test_an_enter_that_another_button_takes_is_written_as_a_key_on_the_app(
    terminal, tmp_path, output
):
    source = """
        import urwid
        ok = urwid.Button("OK", lambda button: button.set_label("Saved"))
        class Form(urwid.Pile):
            def keypress(self, size, key):
                return 1 / 0 if (key, ok.label) == ("x", "Saved") else ok.keypress(size, key)
        form = urwid.Filler(Form([urwid.Button("Cancel"), ok]))
        urwid.MainLoop(form, handle_mouse=False).run()
    """
    options = {"first": True, "keys": ["x"], "seed": 1, "timeout": 30_000, "trace": None}
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        terminal.explore([script(tmp_path, source)], **options)
    (file,) = output.iterdir()
    assert 'app.press("Enter")' in file.read_text() and "Cancel" not in file.read_text()


def test_a_failed_session_is_not_blamed_on_the_app(terminal, tmp_path):
    fault = "import twinstrument.probes.urwid.screens as s; s.outlet.publish = None"
    app = script(tmp_path, ONE_BUTTON.format(f"{fault}; _.set_label('Gone')"))
    with pytest.raises(AssertionError, match=r"1\. Session failure: a fault of twinstrument's"):
        terminal.explore([app], first=True, seed=1, timeout=30_000, trace=None)


def test_crashes_differ_by_place_and_not_by_value():
    def identity(line, message):
        text = (
            f'Traceback (most recent call last):\n  File "/a/app.py", line {line}, in save\n'
            '    load(text)\n  File "/usr/lib/python3.11/json/decoder.py", line 9, in decode\n'
            f"    raise error\nValueError: {message}"
        )
        return problems.crash(text, 1).identity

    assert identity(1, "one") == identity(1, "two\nlines") != identity(2, "one")


@pytest.mark.parametrize(
    ("exception", "action", "is_recent", "is_denial"),
    [
        ("PermissionError: [Errno 13] Permission denied: '../log'", "write /a/log", False, True),
        ("PermissionError: [Errno 13] Permission denied: '/b/key'", "write /a/log", True, False),
        ("sqlite3.OperationalError: unable to open database file", "write /a/db", True, True),
        ("sqlite3.OperationalError: unable to open database file", "write /a/log", False, False),
        ("sqlite3.OperationalError: no such table: users", "write /a/log", True, False),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'log'", "write log", True, False),
        ("subprocess.CalledProcessError: Command 'rm' returned 1.", "remove /a/b", True, True),
        ("socket.gaierror: [Errno -3] Temporary failure", "connect to ::1 port 53", True, True),
        ("socket.gaierror: [Errno -2] Name or service not known", "write /a/log", True, False),
    ],
)
def test_a_denial_is_a_cause_only_if_the_traceback_tells_of_it(
    exception, action, is_recent, is_denial
):
    text = f'Traceback (most recent call last):\n  File "a.py", line 1, in f\n{exception}'
    denied = Denied(action, needs_network="port" in action)
    since = denied.time + (-1 if is_recent else 1)
    problem = problems.in_sandbox(problems.crash(text, 1), text, [denied], since)
    assert problem.kind == ("denial" if is_denial else "crash")
    assert action in (problem.summary if is_denial else problem.doubt)


def test_an_interrupted_call_may_be_the_sandboxs_doing():
    text = 'Traceback (most recent call last):\n  File "a.py", line 1, in f\nInterruptedError: x'
    assert "sandbox" in problems.in_sandbox(problems.crash(text, 1), text, [], 0).doubt


KEEPS_ALL_INPUT = """
import urwid
rows = urwid.Pile([urwid.Text("Help"), urwid.Button("Save"), urwid.Button("Load")])
rows.focus_position = 0
urwid.MainLoop(urwid.Filler(rows), input_filter=lambda keys, raw: []).run()
"""


def test_a_search_that_could_operate_nothing_is_no_clean_run(terminal, tmp_path):
    with pytest.raises(AssertionError, match="too little was explored: it operated none") as error:
        terminal.explore([script(tmp_path, KEEPS_ALL_INPUT)], moves=6, seed=1, timeout=30_000)
    assert "nothing found" not in str(error.value)


WORKS_FOR_EVER = """
import threading, time, urwid
box = urwid.CheckBox("Fast")
def watch():
    while not box.state:
        pass_time()
    time.sleep(0.2)
    raise ValueError("too fast")
def pass_time(): sum(range(1000)); time.sleep(0.01)
def start(_): threading.Thread(target=watch, daemon=True).start()
urwid.MainLoop(urwid.Filler(urwid.Pile([urwid.Button("Watch", start), box]))).run()
"""


def test_endless_work_that_crashes_is_not_excused_in_its_test(terminal, tmp_path, output):
    app = script(tmp_path, WORKS_FOR_EVER)
    with pytest.raises(AssertionError, match=r"1\. Crash: ValueError: too fast"):
        terminal.explore([app], first=True, seed=1, timeout=1500, trace=None)
    (file,) = output.iterdir()
    assert "background" not in file.read_text()


def test_a_known_crash_is_no_finding(terminal, tmp_path):
    fails = "import threading; threading.Thread(target=int, args=['x']).start()"
    app = script(tmp_path, ONE_BUTTON.format(fails))
    covered = terminal.explore([app], moves=3, seed=1, known_crashes="ValueError", timeout=30_000)
    assert "1 of 1 control operated, nothing found" in covered
