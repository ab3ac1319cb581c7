"""`submit`, `answer` and `transcript`, on real prompts of every kind."""

import json
import re
import shutil
import sys
from textwrap import dedent

import pytest

from tests.support.playing import WITHOUT_TIMERS, start
from tests.support.processes import HAS_PROC
from tests.support.traces import unpacked
from twinstrument.testing import expect

# Each line is Python. `gate()` holds a command up until the test calls `release`.
REPL = """
import os, subprocess, sys, threading, time
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.patch_stdout import patch_stdout
from prompt_toolkit.shortcuts import ProgressBar
from prompt_toolkit.validation import Validator
os.mkfifo("gate"); os.mkfifo("second")
def gate(): open("gate").read()
def bar():
    with ProgressBar() as progress:
        gate()
        for _ in progress([1]): open("second").read()
    print("copied")
session = PromptSession(
    "> ", bottom_toolbar="TOOLBAR", rprompt="RIGHT", completer=WordCompleter(["print", "pass"]),
    validator=Validator.from_callable(lambda text: text != "bad"),
)
def run():
    while True: exec(session.prompt(), globals())
if "patched" in sys.argv:
    with patch_stdout(): run()
run()
"""
MIXED = """
import getpass, click, questionary, rich.prompt, prompt_toolkit
from prompt_toolkit.shortcuts import confirm
def key():
    click.echo("Key? ", nl=False)
    return click.getchar()
for ask in [
    lambda: prompt_toolkit.prompt("Name: ", default="Bob"),
    lambda: input("Name again: "),
    lambda: getpass.getpass("Password: ")[::-1],
    lambda: questionary.confirm("Sure?").ask(),
    lambda: questionary.confirm("Really?", auto_enter=False).ask(),
    lambda: confirm("Quite?"),
    lambda: click.prompt("Port", type=int, default=80),
    lambda: click.confirm("Go on?"),
    key,
    lambda: rich.prompt.Prompt.ask("Colour", choices=["red", "blue"]),
    lambda: prompt_toolkit.prompt("PIN: ", is_password=True),
    lambda: questionary.select("Meal?", ["Soup", "Pie"]).ask(),
]:
    print("got", ask())
"""


def release(app, gate="gate"):
    (app.home / gate).write_text("")


def launch(terminal, source, *arguments, probe=True, **options):
    env = {} if probe else {"TERMWRIGHT_TOKEN": None}
    source = source if probe else WITHOUT_TIMERS + dedent(source)
    return start(terminal, source, *arguments, env=env, timeout=15_000, **options)


@pytest.mark.parametrize("probe", [True, False])
def test_an_output_is_what_that_command_printed(terminal, fails, probe):
    app = launch(terminal, REPL, probe=probe, size=(40, 12))
    saved = app.submit("print('saved')")
    for command, printed in {
        "pass": "",
        "": "",
        "print('> '); print('a  b   '); print(); print('> x', file=sys.stderr)": ">\na  b\n\n> x",
        "print('no line break', end='')": "no line break",
        "print('界 ab' * 50)": "界 ab" * 50,
        r"print('10%\r\x1b[1mdone\x1b[m')": "done",
        "subprocess.run(['seq', '3000'])": "\n".join(map(str, range(1, 3001))),
        r"print('one\n\x1b[H\x1b[2J\x1b[3Jtwo')": "one\ntwo",
        "for n in 1, 2:\n    print(n)": "1\n2",
    }.items():
        assert app.submit(command).text() == printed
    assert saved.text() == "saved"
    with fails("ended without it", "Output of app.submit(\"print('full')\"):\n  full"):
        expect(app.submit("print('full')")).to_contain_text("saved")

    slow = app.submit("print('early'); gate(); print('la' + 'te')")
    expect(slow).to_contain_text("EARLY", ignore_case=True)
    for unfinished in (
        lambda: expect(slow).to_contain_text("gate", timeout=50),
        lambda: expect(slow).not_to_contain_text("late", timeout=50),
        lambda: expect(slow).to_have_text("early", timeout=50),
        lambda: slow.text(timeout=50),
    ):
        with fails("timed out", "so far:\n  early"):
            unfinished()
    release(app)
    expect(slow).to_have_text("early\nlate")
    expect(slow).not_to_have_text("early late")
    expect(slow).not_to_contain_text(re.compile("TOOLBAR|RIGHT|>"))
    with fails('line 2 is "late", not "later"'):
        expect(slow).to_have_text("early\nlater")
    with fails("it was printed"):
        expect(slow).not_to_contain_text("late")
    with fails("that is the output"):
        expect(slow).not_to_have_text("early\nlate")

    copying = app.submit("bar()")
    with fails("timed out"):  # the bar has no counter yet
        copying.text(timeout=300)
    release(app)
    expect(app).to_contain_text("0.0%")
    with fails("timed out"):
        expect(copying).not_to_contain_text("copied", timeout=300)
    with fails("timed out"):
        app.submit("pass", timeout=100)
    release(app, "second")
    expect(copying).to_have_text(re.compile(r"\A.*100.0%.*\s+copied\Z"))

    expect(app.transcript).to_contain_text("saved\n")
    with fails("it was printed"):
        expect(app.transcript).not_to_contain_text("2999")
    with fails("scrolled away", "app.transcript"):
        expect(app).to_contain_text("2999", timeout=50)
    app.submit("'" + "x" * 33 + "hunter2'")
    with fails("it was printed"):
        expect(app.transcript).not_to_contain_text("hunter2")
    app.submit("print('x' * 36 + 'Wrap' + 'ped'.upper() * 2)")
    expect(app).to_contain_text("wrapped", ignore_case=True)
    with fails("it is on the screen"):
        expect(app).not_to_contain_text("WrapPED", timeout=50)
    assert app.submit("print('bye', end=''); sys.exit(3)").text() == "bye"
    expect(app).to_exit(3)
    with fails("exited with status 3"):
        app.submit("pass")


def test_patch_stdout_redraws_are_no_prompts(terminal, fails):
    app = launch(terminal, REPL, "patched")
    for number in range(3):
        assert app.submit(f"print({number}); print('b')").text() == f"{number}\nb"
    late = app.submit("threading.Thread(target=lambda: (gate(), print('ti' + 'ck'))).start()")
    field = app.get_by_role("textbox")
    field.fill("half typed")
    release(app)
    assert late.text() == "tick"
    assert field.submit("print('next')").text() == "next"
    app.submit("print(PromptSession().prompt('a long question ' * 6 + 'again? ', multiline=True))")
    assert app.answer("question again?", "one").text() == ""
    app.submit("two")
    expect(field).to_have_value("one\ntwo\n")
    app.press("Alt+Enter")
    with fails("validator has refused"):
        app.submit("bad")
    expect(field).to_have_value("bad")


@pytest.mark.parametrize("probe", [True, pytest.param(False, marks=pytest.mark.needs_proc)])
def test_every_kind_of_question(terminal, fails, probe, tmp_path):
    app = launch(terminal, MIXED, probe=probe, trace=tmp_path / "trace.html")
    assert app.answer("Name:", "Ada").text() == ("got Ada" if probe else "got BobAda")
    with fails('the app is asking "Name again:"'):
        app.answer("Name:", "old", timeout=100)
    for question, text, printed in [
        ("again", "Eve", "got Eve"),
        ("Password", "hunter2", "got 2retnuh"),
        ("Sure?", "n", "got False"),
        ("Really?", "n", "got False"),
        ("Quite?", "yes", "got True"),
        ("Port", "many", "Error: 'many' is not a valid integer."),
        ("Port", "", "got 80"),
        (re.compile(r"Go on\? \[y/N\]"), "y", "got True"),
        ("Key?", "k", "got k"),
        ("Colour", "blue", "got blue"),
        ("PIN", "8642", "got 8642"),
    ]:
        assert app.answer(question, text).text() == printed
    expect(app.transcript).not_to_contain_text("hunter2")
    with pytest.raises(AssertionError) as failure:
        expect(app.transcript).to_contain_text("hunter2", timeout=50)
    assert not re.search("hunter2|8642", str(failure.value))
    if probe:
        with fails("takes no text"):
            app.answer("Meal?", "Pie")
    app.press("ArrowDown")
    assert (app.answer("Meal?", "") if probe else app.submit("")).text() == "got Pie"
    app.close()
    app._tracer.write()
    steps = json.loads(unpacked(tmp_path / "trace.html"))["steps"]
    outputs = {step["label"]: step["output"] for step in steps}
    assert outputs['app.answer("again", "Eve")'] == "got Eve"
    assert outputs['app.answer("PIN", •••)'] == "got •••"
    assert "hunter2" not in json.dumps(steps)


def test_a_line_that_the_terminal_edits(terminal, fails):
    source = """
    import termios
    while line := input("> "): print(line, end="")
    modes = termios.tcgetattr(0); modes[3] &= ~termios.ECHO; termios.tcsetattr(0, 0, modes)
    input("First: "); input("Second: "); print("ok")
    """
    app = launch(terminal, source)
    most = 1023 if sys.platform == "darwin" else 4095
    with fails("a line break would submit it"):
        app.submit("a\nb")
    with fails(f"{most} bytes"):
        app.submit("a" * (most + 1))
    app.type("a" * (most - 9))
    for send in app.type, app.paste:
        with fails(f"{most} bytes"):
            send("b" * 10)
    app.press("Control+u")
    with fails("left in a prompt"):
        expect(app.submit("word")).not_to_contain_text("word")
    app.submit("")
    app.answer("First", "one")
    with fails('asking "Second:"'):
        app.answer("First", "again", timeout=100)
    assert app.answer("Second", "two").text() == "ok"


def test_past_the_limit_a_negation_is_not_known(terminal, fails):
    app = launch(terminal, "while True: print(*range(int(input('> '))), sep='\\n')")
    app._driver.session.emulator.transcript._limit = 5000  # 128 MiB would take ten seconds
    flood = app.submit("5000")
    for output in flood, app.transcript:
        expect(output).to_contain_text("4999")
        with fails("not known", "128 MiB"):
            expect(output).not_to_contain_text("absent")
        with fails("not known"):
            output.text()
    assert app.submit("2").text() == "0\n1"


@pytest.mark.skipif(not (shutil.which("bash") and shutil.which("less")), reason="needs bash, less")
def test_the_output_goes_on_after_a_pager(terminal, fails):
    app = terminal.launch(["bash", "--norc"], env={"PS1": "$ "}, timeout=30_000)
    assert app.submit("echo " + "long " * 40).text() == " ".join(["long"] * 40)
    for options, paged in ("", []), ("-X", [str(number) for number in range(1, 24)]):
        output = app.submit(f"echo before; seq 500 | less {options}; echo after")
        expect(app).to_contain_text("22\n23\n:")
        with fails("a pager" if HAS_PROC else "the program less"):
            output.text(timeout=500)
        app.press("q")
        assert output.text().split("\n") == ["before", *paged, "after"]
    app.submit("read -p 'Who? ' who; echo hi $who")
    assert app.answer("Who?", "Ada").text() == "hi Ada"
