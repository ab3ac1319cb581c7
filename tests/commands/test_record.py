"""`twinstrument record`, used through a real terminal."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support import REPOSITORY, leaking_app
from tests.support.session import Session
from tests.support.tiny_apps import command
from twinstrument.testing._terminal.keyboard import encode_keys

PREFIX = "\x1d"
PASSWORD = "hunter 2'\"x"
EXAMPLES = REPOSITORY / "examples"


class User:
    """Sits at the terminal in which the command runs."""

    def __init__(self, folder, *arguments, replays=True):
        self.folder, self.file = folder, folder / "test_it.py"
        ours = {k: v for k, v in os.environ.items() if k.startswith("TWINSTRUMENT_")}
        argv = [sys.executable, "-m", "twinstrument", "record", "-o", "test_it.py"]
        argv += [*["--replay"] * replays, *arguments]
        self.session = Session(argv, env=ours, cwd=folder, driver=False, echo=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.session.close()

    def sees(self, text):
        self.session.wait_for_text(text, 60)
        return self

    def types(self, text):
        self.session.send(text)
        return self

    def presses(self, keys):
        return self.types(encode_keys(keys))

    def clicks(self, text):
        rows = self.sees(text).session.screen().text.split("\n")
        row = next(index for index, each in enumerate(rows) if text in each)
        place = f"\x1b[<0;{rows[row].index(text) + 1};{row + 1}"
        return self.types(f"{place}M{place}m")

    def waits_for_file(self, text):
        self.session.wait(lambda: self.file.exists() and text in self.file.read_text())

    def gets_test(self, status=0):
        """Return its statements after the launch."""
        actual, screen = self.session.wait_for_exit(90), self.session.screen().unwrapped
        assert self.file.exists(), screen
        assert actual == status, f"{screen}\n{self.file.read_text()}"
        assert ("The replay passed" in screen) == (status == 0)
        for check in (["check"], ["format", "--diff"]):
            ruff = [sys.executable, "-m", "ruff", *check, "--isolated", "--no-cache", self.file]
            subprocess.run(ruff, check=True)
        for path in filter(lambda each: each.is_file(), self.folder.rglob("*")):
            assert b"hunter" not in path.read_bytes()
        lines = [line.strip() for line in self.file.read_text().splitlines()]
        return lines[next(i for i, line in enumerate(lines) if "size=(80, 23)" in line) + 1 :]


def app_in(folder, source):
    (folder / "app.py").write_text(source)
    return User(folder, "app.py")


def in_order(lines, *wanted):
    """Line breaks depend on the length of the path to the app, and are not the subject."""
    text = "".join(lines).replace(",)", ")")
    for each in wanted:
        assert each in text, "\n".join(lines)
        text = text.partition(each)[2]


def test_the_urwid_example(tmp_path):
    with User(tmp_path, str(EXAMPLES / "urwid" / "order.py")) as user:
        user.sees("Customer").types("Adx\x7fa").presses("ArrowDown").types(f"{PASSWORD}z\x7f")
        user.presses("ArrowDown Space").clicks("Express").clicks("Item 2 ")
        user.presses("ArrowDown ArrowDown ArrowDown ArrowUp Enter").sees("pressed Item 4")
        user.types(f"{PREFIX}t").sees("Click the text").clicks("Ada pressed").sees("Added")
        user.types(f"{PREFIX}tnowhere\r").sees("not on the screen")
        user.types(f"{PREFIX}o{PREFIX}s").presses("F10")
        in_order(
            user.gets_test(),
            'app.get_by_role("textbox", name="Customer:").fill("Ada")',
            '.fill(os.environ["TEST_VOUCHER"])',
            'name="Gift wrap").press_until_focused("ArrowDown")',
            ".check()",
            'app.get_by_role("radio", name="Express").check()',
            'name="Item 2").click()',
            'name="Item 4"',
            '.press_until_focused("ArrowDown")',
            '.press("Enter")',
            'expect(app.get_by_text("Ada pressed Item 4.")).to_be_visible()',
            "expect(app).to_match_tree(",
            'expect(app).to_match_screen("test_it.screen")app.press("F10")expect(app).to_exit(3)',
        )
        assert "ArrowUp" not in user.file.read_text()


def test_the_prompt_toolkit_example(tmp_path):
    with User(tmp_path, str(EXAMPLES / "prompt_toolkit" / "order.py")) as user:
        user.clicks("Customer").types('da "\\ 界').presses("Home A Tab Space").clicks("Express")
        user.clicks("Item 3").types(f"{PREFIX}tpressed Item 3\r").presses("F10")
        in_order(
            user.gets_test(),
            """app.get_by_role("textbox", name="Customer:").fill('Ada "\\\\ 界')""",
            'name="Gift wrap").press_until_focused("Tab").check()',
            'app.get_by_role("radio", name="Express").check()',
            'name="Item 3", exact=True).click()',
            'expect(app).to_contain_text("pressed Item 3")app.press("F10")expect(app).to_exit(3)',
        )


QUESTIONS = """
import questionary as q
name = q.text("Your name?").ask()
password = q.password("Password:").ask()
size = q.select("Size?", ["Small", "Medium", "Large"]).ask()
extras = q.checkbox("Extras?", ["Ham", "Egg"]).ask()
sure = q.confirm("Sure?").ask()
print(name, size, *extras, sure, password)
"""


def test_a_questionary_flow_that_prints_the_password(tmp_path):
    with app_in(tmp_path, QUESTIONS) as user:
        user.sees("Your name").types(f"Ada\r{PASSWORD}\r").presses("ArrowDown ArrowDown Enter")
        user.presses("ArrowDown Space Enter y")
        in_order(
            user.gets_test(),
            'app.answer("Your name?", "Ada")app.answer("Password", os.environ["TEST_PASSWORD"])',
            'name="Large").press_until_focused("ArrowDown")',
            'app.answer("Size?", "")',
            ".check()",
            'expect(app.answer("Sure?", "y")).to_have_text(',
            '"Ada Large Egg True ", os.environ["TEST_PASSWORD"]',
            "expect(app).to_exit(0)",
        )


FUZZY = """
from InquirerPy import inquirer
print(inquirer.fuzzy("City?", ["Bergen", "Lisbon", "Porto"]).execute())
"""


def test_arrows_that_move_a_selection_while_a_field_keeps_the_focus(tmp_path):
    with app_in(tmp_path, FUZZY) as user:
        user.sees("Porto").presses("ArrowDown ArrowDown Enter")
        in_order(user.gets_test(), 'name="Porto").press_until_selected("ArrowDown")')


REPL = """
import getpass, os
from prompt_toolkit import PromptSession
print(len(getpass.getpass("PIN: ")))
print("Hello", input("Name: "))
session = PromptSession("calc> ")
while (line := session.prompt()) != "quit":
    print(eval(line))
"""


PAGER = r"""
import os, tty
tty.setraw(0)
os.write(1, b"\x1b[?1049h")
for page in range(5):
    os.write(1, b"\x1b[H" + b"page %d\r\n" % page * 3)
    os.read(0, 1)
"""


def test_hotkeys_of_an_app_without_a_tree_are_no_password(tmp_path):
    with app_in(tmp_path, PAGER) as user:
        for page, key in enumerate("jdGuq"):
            user.sees(f"page {page}").types(key)
        in_order(user.gets_test(), 'app.type("jdGuq")')


def test_outputs_are_asserted_and_a_failed_replay_names_its_line(tmp_path):
    with app_in(tmp_path, REPL) as user:
        user.sees("PIN").types(f"{PASSWORD}\rAdx\x7fa\r1+1\r").presses("ArrowUp 0 Enter")
        user.types("f'Done\\nTime: 0.{os.getpid()}s'\r")
        user.types("os.getcwd()\ros.getpid()\rquit\r")
        in_order(
            user.gets_test(status=1),
            'expect(app.answer("PIN", os.environ["TEST_PIN"])).to_have_text("11")',
            'expect(app.answer("Name", "Ada")).to_have_text("Hello Ada")',
            'expect(app.submit("1+1")).to_have_text("2")',
            'expect(app.submit("1+10")).to_have_text("11")',
            '.to_contain_text("Done")',
            'expect(app.submit("os.getcwd()")).to_have_text(str(app.home))',
        )
        before = user.file.read_text().partition('submit("os.getpid')[0]
        user.sees(f"failed at line {len(before.splitlines())} of test_it.py")


MANY_PROMPTS = """
import getpass, pydoc, readline, time
from prompt_toolkit import prompt
print(repr(getpass.getpass()))
print(prompt("sql> ", multiline=True).upper())
input("man> ")
pydoc.pipepager("\\n".join(f"Rule {n}" for n in range(100)), "less")
print(*range(100), sep="\\n")
print(input("> ")[::-1])
input("Last: ")
"""


def test_a_pager_history_and_a_password_that_is_printed_with_escapes(tmp_path):
    with app_in(tmp_path, MANY_PROMPTS) as user:
        user.sees("Password").types(f"{PASSWORD}\rselect\rx").presses("Alt+Enter")
        user.types("help\r").sees("Rule 1").types("q").sees("99")
        user.presses("ArrowUp s Enter").sees("Last").types(f"{PREFIX}s{PREFIX}q")
        in_order(
            user.gets_test(),
            'os.environ["TEST_PASSWORD"])# A check is left out',
            '.fill("select\\nx")app.press("Alt+Enter")expect(app.transcript).to_contain_text(',
            'output = app.submit("help")app.type("q")expect(output).to_contain_text("0\\n1',
            'app.press("ArrowUp")expect(app.submit("s")).to_have_text("spleh")',
            "expect(app).not_to_exit()",
        )


LONG_LABEL = """
import getpass, urwid
def leave(_): raise urwid.ExitMainLoop
button = urwid.Button(f"Sign in to the warehouse with {getpass.getpass()} now", leave)
urwid.MainLoop(urwid.Filler(button)).run()
"""


def test_a_long_name_is_not_cut_inside_a_password(tmp_path):
    with app_in(tmp_path, LONG_LABEL) as user:
        user.sees("Password").types(f"{PASSWORD}\r").clicks("Sign in")
        in_order(user.gets_test(), 'warehouse with ",', 'os.environ["TEST_PASSWORD"]', ".click()")


def test_a_name_that_respells_a_password_is_read_from_the_environment(tmp_path):
    with app_in(tmp_path, LONG_LABEL.replace("to the warehouse ", "")) as user:
        user.sees("Password").types("hunter   2x\r").clicks("Sign in")
        in_order(user.gets_test(), 'name=os.environ["TEST_SHOWN_PASSWORD"]', ".click()")
        user.sees("TEST_PASSWORD, TEST_SHOWN_PASSWORD")


WORKS = """
import socket, threading, time, urwid
server, status = socket.create_server(("127.0.0.1", 0)), urwid.Text("Offline")
def say(text): status.set_text(text); loop.draw_screen()
def load(_): loop.set_alarm_in(0.5, lambda *_: say("Loaded"))
def listen():
    assert status.text == "Loaded"
    time.sleep(0.5); say("Online")
    socket.create_connection(server.getsockname()).recv(1)
def send(_):
    assert status.text == "Online"
    say("Sent")
def start(_): threading.Thread(target=listen, daemon=True).start()
rows = [urwid.Button("load", load), urwid.Button("listen", start), urwid.Button("send", send)]
loop = urwid.MainLoop(urwid.Filler(urwid.Pile([*rows, status])))
loop.run()
"""


def test_what_the_user_waited_for_is_waited_for_and_endless_work_is_declared(tmp_path):
    with app_in(tmp_path, WORKS) as user:
        user.clicks("load").sees("Loaded").clicks("listen").sees("Online")
        user.clicks("send").sees("Sent").types(f"{PREFIX}q")
        user.gets_test()
        in_order(
            [line.strip() for line in user.file.read_text().splitlines()],
            'background=["listen"]',
            'name="load").click()expect(app).not_to_crash()',
            'name="listen").click()expect(app).to_contain_text("Online")',
            'name="send").click()expect(app).not_to_exit()',
        )


LISTENING_REPL = """
import socket, threading
server = socket.create_server(("127.0.0.1", 0))
def listen(): socket.create_connection(server.getsockname()).recv(1)
threading.Thread(target=listen, daemon=True).start()
while line := input("> "):
    print(line.upper())
"""


def test_outputs_are_asserted_beside_endless_work(tmp_path):
    with app_in(tmp_path, LISTENING_REPL) as user:
        in_order(
            user.sees(">").types("one\rtwo\r\r").gets_test(),
            'expect(app.submit("one")).to_have_text("ONE")',
            'expect(app.submit("two")).to_have_text("TWO")',
        )


OWN_WAYS = """
import urwid
class Date(urwid.Edit):
    def insert_text(self, text): super().insert_text(text + "-" * (len(self.edit_text) == 1))
class Form(urwid.Pile):
    def mouse_event(self, size, event, button, column, row, focus):
        self.focus_position = 1
        return status.set_text("Command ") or True
def on_key(key):
    if key == "enter": raise urwid.ExitMainLoop
    status.set_text(status.text + key)
status = urwid.Text("")
form = urwid.Filler(Form([Date("Date: "), urwid.Button("Menu"), status]))
urwid.MainLoop(form, unhandled_input=on_key).run()
"""


def test_an_app_that_rewrites_typing_and_keeps_clicks_gets_steps_that_replay(tmp_path):
    with app_in(tmp_path, OWN_WAYS) as user:
        user.sees("Date").types("0131").sees("01-31").clicks("Menu").types("find")
        in_order(
            user.sees("Command find").types(f"{PREFIX}o{PREFIX}q").gets_test(),
            'app.type("0131")',
            'name="Menu").click(force=True)app.type("find")',
        )


DEFAULT_BUTTON = """
import urwid
ok = urwid.Button("OK", lambda button: button.set_label("Saved"))
class Form(urwid.Pile):
    def keypress(self, size, key): return ok.keypress(size, key)
urwid.MainLoop(urwid.Filler(Form([urwid.Button("Cancel"), ok]))).run()
"""


def test_an_enter_that_another_button_takes_is_pressed_on_the_app(tmp_path):
    with app_in(tmp_path, DEFAULT_BUTTON) as user:
        user.sees("Cancel").types("\r").sees("Saved").types(f"{PREFIX}o{PREFIX}q")
        in_order(user.gets_test(), 'app.press("Enter")')


def test_nothing_is_done_twice_unasked(tmp_path):
    log = tmp_path / "log"
    (tmp_path / "app.py").write_text(f"open({str(log)!r}, 'a').write(input('Name: '))")
    with User(tmp_path, "app.py", replays=False) as user:
        assert user.sees("Name").types("Ada\r").session.wait_for_exit(90) == 0
        user.sees("    pytest test_it.py")
    assert log.read_text() == "Ada"


@pytest.mark.parametrize("way", ["drawn", "stored", "env"])
def test_a_secret_under_a_home_made_mask_or_in_a_variable_is_not_recorded(tmp_path, way):
    key = "hunter22-Zq7" if way == "env" else "another"
    arguments = ["--env", f"SHOP_API_KEY={key}", leaking_app.__file__, way]
    with User(tmp_path, *arguments) as user:
        if way != "env":
            user.sees("Code").types("hunter22-Zq7\r")
        user.sees(leaking_app.CANARY).types(f"{PREFIX}o{PREFIX}s{PREFIX}q")
        user.gets_test()
        assert user.file.read_text().count("os.environ[") == 1 + (way != "env")
        assert "unter" not in user.file.read_text()


def test_a_file_is_replaced_only_when_asked(tmp_path):
    (tmp_path / "test_it.py").write_text("mine")
    (tmp_path / "app.py").write_text("input('Name: ')")
    with User(tmp_path, "--overwrite", "app.py") as user:
        in_order(user.sees("Name").types("Ada\r").gets_test(), 'app.answer("Name", "Ada")')


def test_a_test_that_cannot_be_written_is_printed(tmp_path):
    (tmp_path / "app.py").write_text("input('Name: ')")
    (folder := tmp_path / "out").mkdir()
    with User(tmp_path, "-o", "out/test_it.py", "app.py") as user:
        user.sees("Name")
        folder.rmdir()
        folder.write_text("no folder")
        assert user.types("Ada\r").session.wait_for_exit(90) == 1
        user.sees("cannot be written").sees('app.answer("Name", "Ada")')


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_signal_loses_nothing(tmp_path, number):
    with app_in(tmp_path, REPL) as user:
        user.sees("PIN").types(f"{PASSWORD}\rAda\r").sees("calc>")
        if number == signal.SIGKILL:
            user.waits_for_file("Hello Ada")
        user.session.process.send_signal(number)
        lines = user.gets_test(status=-number if number == signal.SIGKILL else 128 + number)
        assert lines[-1] == 'expect(app.answer("Name", "Ada")).to_have_text("Hello Ada")'
        assert not user.session.emulator.transcript.is_covered or number == signal.SIGKILL


def test_a_crash_becomes_a_failing_test(tmp_path):
    with app_in(tmp_path, "print(1 / int(input('Divisor: ')))") as user:
        lines = user.sees("Divisor").types("0\r").gets_test(status=1)
        assert (lines[0], lines[-1]) == ('app.answer("Divisor", "0")', "expect(app).not_to_crash()")


def test_it_refuses_before_the_app_starts(tmp_path):
    (tmp_path / "test_mine.py").write_text("mine")
    assert "exists" in command("record", "-o", "test_mine.py", "app.py", cwd=tmp_path).stderr
    assert (tmp_path / "test_mine.py").read_text() == "mine"
    argv = [sys.executable, "-m", "twinstrument", "record", "app.py"]
    done = subprocess.run(argv, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True)
    assert (done.returncode, b"run it in a terminal" in done.stderr) == (1, True)
