"""A negation sees all that a command showed, and passes only if the command has run."""

import re
from itertools import count

import pytest

from tests.support.playing import WITHOUT_TIMERS, start
from twinstrument.testing import expect
from twinstrument.testing._terminal.command_text import is_unfinished, starts_a_job
from twinstrument.testing._terminal.known_prompts import Cue, KnownPrompts

# Each line is Python.
REPL = r"""
import os, sys, threading, time
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.filters import has_completions
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.validation import Validator
os.mkfifo("gate")
def gate(): open("gate").read()
def show(form): print(form % "Error", end="", flush=True)
keys = KeyBindings()
@keys.add("enter", filter=has_completions)
def _(event): (b := event.current_buffer).apply_completion(b.complete_state.completions[0])
@keys.add("{")
def _(event): event.current_buffer.insert_text("{}"); event.current_buffer.cursor_left()
session = PromptSession(
    "> ", vi_mode=True, key_bindings=keys, completer=WordCompleter(["/saveall"], WORD=True),
    complete_while_typing=True, validator=Validator.from_callable(lambda text: text != "bad"),
)
read = (lambda: input("> ")) if "input" in sys.argv else session.prompt
while True:
    try: exec(read())
    except KeyboardInterrupt: print("\nStopped")
"""
# Each command's thread prints what it is given, while the next prompt is open.
WORKER = r"""
import os, sys, threading
from prompt_toolkit import prompt
os.mkfifo("gate")
def plain(text): input("\x1b[?2004h" + text); os.write(1, b"\x1b[?2004l")
for number in range(99):
    (plain if "plain" in sys.argv else prompt)(f"Notes\n[{number}] ")
    threading.Thread(target=lambda: os.write(1, open("gate", "rb").read())).start()
"""
FULL_SCREEN = """
from prompt_toolkit import Application
from prompt_toolkit.layout import HSplit, Layout
from prompt_toolkit.widgets import Label, TextArea
reply = Label("Ready")
def run(buffer): reply.text = f"Error: no {buffer.text}" if buffer.text == "bogus" else "Done"
field = TextArea(prompt="> ", multiline=False, accept_handler=run)
Application(Layout(HSplit([reply, field])), full_screen=True).run()
"""
OUT_OF_SIGHT = [
    r"\x1b[?1049h%s\x1b[?1049l",
    r"\x1b[A\x1b[2K%s\n",
    r"\x1b7\x1b[H%s\x1b8",
    r"%s\r\x1b[K",
    r"%s\rdone.\n",
    r"%s\b\b\b\b\b     \n",
    r"%s\n\x1b[A\x1b[J",
    r"%s ",
]


def launch(terminal, kind, source=REPL):
    env = {"TERMWRIGHT_TOKEN": None} if kind == "no probe" else {}
    return start(terminal, source, kind, env=env, timeout=15_000)


@pytest.mark.parametrize("kind", ["probe", "no probe", "input"])
def test_text_that_is_in_no_output_still_fails_a_negation(terminal, fails, kind):
    app = launch(terminal, kind, WITHOUT_TIMERS + REPL)
    for form in OUT_OF_SIGHT:
        output = app.submit(f"show('{form}')")
        with fails("failed: it was"):
            expect(output).not_to_contain_text("Error")
        with pytest.raises(AssertionError):
            expect(output).to_have_text("")
        expect(output).not_to_contain_text("Warning")
        expect(app.submit("pass  # Error")).not_to_contain_text("Error")


@pytest.mark.parametrize(
    "kind", ["probe", pytest.param("no probe", marks=pytest.mark.needs_proc), "plain"]
)
def test_what_a_worker_prints_at_the_prompt_is_not_taken_for_the_prompt(terminal, fails, kind):
    env = {"TERMWRIGHT_TOKEN": None} if kind == "no probe" else {}
    env["PROMPT_TOOLKIT_NO_CPR"] = "1"  # the answer would make it draw each prompt twice
    source = WITHOUT_TIMERS * (kind == "no probe") + WORKER
    app, numbers = start(terminal, source, kind, env=env, timeout=15_000), count(1)

    def run(command, printed):
        output = app.submit(command)
        expect(app).to_contain_text(f"[{next(numbers)}]")
        (app.home / "gate").write_text(printed)
        return output

    with fails("it was shown"):
        expect(run("say Error", "Error\r\x1b[K")).not_to_contain_text("Error")
    for _ in range(2):  # the second time, the first error is still in the editor's rows
        assert run("save", "Error 1\n").text() == "Error 1"
    for form in "\n%s\r\x1b[K", "\n%s\rSaved at last\n", "\r\x1b[K%s\n[0] ":
        expect(run("save", "\r\x1b[KError 1\n[0] ")).not_to_contain_text("Warning")
        with fails("failed: it was"):
            expect(run("save", form % "Error 2")).not_to_contain_text("Error")
    for _ in range(2):
        expect(run("find Error", "")).not_to_contain_text("Error")
    expect(run("save", "")).not_to_contain_text("Notes")


@pytest.mark.parametrize(
    ("prompt", "closing", "erased"),
    [
        ("> ", "", r"Error\r\x1b[K> "),
        ("Error log> ", r"\x1b[?2004l", r"\x1b[?2004hError\r\x1b[KError log> "),
        ("Error log> ", r"\x1b[?2004l", r"\x1b[?2004hError log> Error\r\x1b[KError log> "),
    ],
)
def test_erased_text_is_seen_though_the_prompt_has_its_words(
    terminal, fails, prompt, closing, erased
):
    source = rf"""if True:
    bare = "\x1b[?2004h{prompt}"
    line = input(bare)
    while True: line = input("{closing}" + ("{erased}" if "say" in line else bare))
    """
    app = start(terminal, source)
    expect(app.submit("find Error")).not_to_contain_text("Error")
    with fails("it was shown"):
        expect(app.submit("say Error")).not_to_contain_text("Error")


def test_the_same_unfinished_line_does_not_become_the_prompt(terminal, fails):
    app = launch(terminal, "input")
    for _ in range(2):
        output = app.submit("show('%s ')")
        with fails("failed: it was"):
            expect(output).not_to_contain_text("Error")
        with fails("not known"):
            output.text()


def test_an_unfamiliar_prompt_may_continue_the_command(terminal, fails):
    source = """if True:
    while True:
        line = input("calc> ")
        while not line.endswith(";"): line += input("more> ")
        print(eval(line[:-1]))
    """
    app = start(terminal, source)
    for line in "6", "*":
        with fails("may not have run", '"more>"', "launch(prompt=)"):
            expect(app.submit(line)).not_to_contain_text("42")
    assert app.submit("7;").text() == "42"
    expect(app.submit("1", until="more>")).not_to_contain_text("Error")


@pytest.mark.parametrize("prompt", ["calc> ", ""])
def test_an_unfinished_command_has_not_run_whatever_the_prompt(terminal, fails, prompt):
    source = """if True:
    import codeop, getpass, sys
    while True:
        text = input(sys.argv[1])
        while not (code := codeop.compile_command(text)): text += "\\n" + input(sys.argv[1])
        exec(code)
    """
    app = start(terminal, source, prompt)
    for line in "print('Err' + 'or', [", "1,", "2]":
        with fails("may not have run", "leaves a bracket"):
            expect(app.submit(line)).not_to_contain_text("Error")
    assert app.submit(")").text() == "Error [1, 2]"
    expect(app.submit("x = ['(',")).not_to_contain_text("Error", force=True)
    expect(app.submit("]")).not_to_contain_text("Error")
    app.submit("x = getpass.getpass()")
    expect(app.answer("Password", 'Zq7(x"')).not_to_contain_text("Error")


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("define f(x) {", True),
        ('say "two', True),
        ("1 + \\", True),
        ("add don't forget", False),
        ("""echo '(' "[" \\{ \\\\""", False),
        ("a) smile :)", False),
    ],
)
def test_what_is_unfinished(command, expected):
    assert is_unfinished(command) == expected


@pytest.mark.parametrize(
    ("line", "screen", "expected"),
    [
        ("$ save &", "", True),
        ("$ (save &); ls", "", True),
        ("$ sh -c 'save &'", "", True),
        ("$ save & ls", "[1] 4711", True),
        ("$ bg", "[1]+ save &", True),
        ("$ make && save 2>&1 &>log |& less", "[1] 4711", False),
        ("$ curl 'host?a&b'", "", False),
        (">>> 6 & 3", "2", False),
        ("> 1 + 1", "[1] 2", False),
    ],
)
def test_what_starts_a_job(line, screen, expected):
    assert starts_a_job(line, screen) == expected


@pytest.mark.parametrize(
    ("prompt", "command", "shown", "is_unfamiliar"),
    [
        ("> ", "if x then", ">> ", True),
        ("> ", "f(", "+ ", True),
        ("> ", "f(", "more> ", True),
        ("% ", "if {1} {", "", True),
        ("ghci> ", ":{", "ghci| ", True),
        ("db=*# ", "select (", "db(*# ", True),
        ("Enter SQL: ", "select", "Enter SQL... ", True),
        ("In [1]: ", "x = 1", "In [2]: ", False),
        ("~$ ", "cd ..", "/home$ ", False),
        ("db> ", "use shop", "shop> ", False),
        ("db> ", "drop", "Proceed? [y/N] ", False),
        ("db> ", "login", "Password: ", False),
        ("db> ", "pick", "? Choose one\n > Apple", False),
        ("Name: ", "Ada", "age> ", False),
        ("> ", "save", "Saved > ", False),
    ],
)
def test_which_prompts_are_unfamiliar(prompt, command, shown, is_unfamiliar):
    (prompts := KnownPrompts()).add(prompt)
    assert prompts.is_unfamiliar(shown, prompt, command) is is_unfamiliar


def test_a_new_number_in_a_toolbar_is_seen(terminal, fails):
    source = """if True:
    from prompt_toolkit import prompt
    for number in range(9): prompt(f"[{number}] ", bottom_toolbar=f"{number} failed")
    """
    output = start(terminal, source).submit("test")
    with fails("it was shown in a prompt"):
        expect(output).not_to_contain_text("1 failed")
    expect(output).not_to_contain_text("1")
    assert output.text() == ""


@pytest.mark.parametrize("kind", ["probe", pytest.param("no probe", marks=pytest.mark.needs_proc)])
def test_a_command_that_would_not_run_is_refused(terminal, fails, kind):
    app = launch(terminal, kind)
    for text, why in [
        ("print({1", "Enter was not pressed"),
        ("/save", "menu"),
        ("bad", "validator"),
    ]:
        with fails(*[why] * (kind == "probe")):
            app.submit(text)
        app.press("Control+c")
    app.press("Escape")
    with fails("Enter was not pressed"):
        app.submit("print('a' * 2)")
    app.press("Control+c")
    assert app.submit("print", force=True).text() == ""


@pytest.mark.parametrize(
    "command",
    [
        ["bash", "--norc"],
        # Without /proc these give no sign of a prompt, so the negation fails as not known.
        pytest.param(["sh"], marks=pytest.mark.needs_proc),
        pytest.param(["python", "-q"], marks=pytest.mark.needs_proc),
    ],
)
def test_no_negation_passes_between_the_lines_of_a_command(terminal, fails, command):
    app = terminal.launch(command, env={"PS1": "$ "}, timeout=15_000)
    lines = ["print(", "6 *", "7)"] if "python" in command else ["echo $((", "6 *", "7))"]
    for line in lines[:-1]:
        with fails("only began another line"):
            expect(app.submit(line)).not_to_contain_text("42")
    assert app.submit(lines[-1]).text() == "42"
    expect(app.submit("")).to_have_text("")


def test_a_full_screen_app_has_no_empty_output(terminal, fails):
    app = start(terminal, FULL_SCREEN)
    output = app.submit("bogus")
    with fails("it was shown"):
        expect(output).not_to_contain_text("Error")
    with fails("draws its answer in place"):
        output.text()
    output = app.submit("fine", until=app.get_by_text("Done"))
    expect(output).not_to_contain_text("Warning")


def test_a_stream_is_read_as_it_comes_and_keys_have_outputs(terminal, fails):
    app = launch(terminal, "probe")
    output = app.submit("print('one two', end=' ', flush=True); gate()")
    expect(output).to_contain_text("two")
    assert output.text(force=True) == "one two"
    expect(app.press("Control+c")).to_have_text("Stopped")

    for until in "ready", re.compile("r.ady$", re.M):
        output = app.submit("print('up', 'rea' + 'dy'); gate(); show('%s')", until=until)
        expect(output).not_to_contain_text("Error")
        (app.home / "gate").write_text("")
        expect(app).to_contain_text("Error")
        assert output.text() == "up ready"
    with fails('"never" has not appeared'):
        expect(app.submit("pass", until="never")).not_to_contain_text("Error", timeout=200)
    with pytest.raises(ValueError, match="matches any output"):
        app.submit("pass", until=re.compile("x*"))

    cut = app.submit("threading.Thread(target=gate).start()")
    app.submit("pass")
    (app.home / "gate").write_text("")
    with fails("the next command was entered while the thread gate"):
        expect(cut).not_to_contain_text("Error")


@pytest.mark.parametrize(
    ("line", "cue"), [("$ y", Cue.ECHO), ("Go on? y", Cue.NONE), ("Checking y", Cue.NONE)]
)
def test_only_an_echo_at_a_prompt_for_commands_lets_enter_go_at_once(line, cue):
    prompts = KnownPrompts()
    prompts.add("$ ")
    prompts.add("Go on? ")
    assert prompts.cue(line, "y", is_in_editor=False, is_new_editor=False) is cue
