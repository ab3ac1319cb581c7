"""`terminal.explore`: what it finds, and what it leaves alone."""

import pytest

from tests.support import REPOSITORY
from tests.support.playing import script
from twinstrument.testing._generate.exploring import problems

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
    options = {"env": {"LINES_FILE": log}, "seed": 1, "timeout": 30_000}
    assert "Nothing was submitted" in terminal.explore([app], moves=8, **options)
    assert not log.exists()
    terminal.explore([app], moves=20, lines=["select 1;"], keys=["Enter"], **options)
    assert set(log.read_text().splitlines()) - {""} == {"select 1;"}


def test_a_hang_is_found(terminal, tmp_path, output):
    app = script(tmp_path, ONE_BUTTON.format("time.sleep(600)"))
    with pytest.raises(AssertionError, match=r"1\. Hang: after button Go"):
        terminal.explore([app], first=True, seed=1, timeout=1500, trace=None)
    (file,) = output.iterdir()
    assert ".click()\n    expect(app).not_to_crash()" in file.read_text()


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
