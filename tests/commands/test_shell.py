"""`twinstrument start`, `do`, `look`, `save`, `stop` and `mcp`, each as a process of its own."""

import json
import re
import signal
import socket
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.support import clean_environment
from tests.support.counters import FRAMEWORKS, counter
from tests.support.playing import script
from tests.support.tiny_apps import command
from tests.support.traces import unpacked
from twinstrument.testing import App, expect
from twinstrument.testing._generate.shell.parsing import parse_steps
from twinstrument.testing._generate.shell.running_app import RunningApp

SLOW_MACHINE = ("--timeout", "30000")
LOADING = """
    import threading, time
    done, say_done = os.pipe()
    def load(): time.sleep(0.3); os.write(say_done, b"loaded")
    def poll():
        while True: time.sleep(0.05)
    def spawn():
        daemon = __import__("subprocess").Popen(["cat"], stdin=done, start_new_session=True)
        show(f"pid {daemon.pid}")
    loop.watch_file(done, lambda: show(os.read(done, 9).decode()))
    on("l")(lambda: threading.Thread(target=load).start())
    on("p")(lambda: threading.Thread(target=poll, daemon=True).start())
    on("u")(lambda: add("used " + status.text))
    on("c")(lambda: 1 / 0)
    on("s")(spawn)
"""


@pytest.fixture
def run(tmp_path, runtime):
    def run(*arguments, status=0):
        done = command(*arguments, cwd=tmp_path, TWINSTRUMENT_RUNTIME_DIR=runtime)
        assert done.returncode == status, done.stdout + done.stderr
        assert "\x1b" not in done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


@contextmanager
def running(folder, source):
    """Yield `do` for an app in this process, which is quicker than a command for each step."""
    with closing(RunningApp([script(folder, source)], {"timeout": 30_000})) as app:
        app.look()
        yield lambda *steps: app.do(steps).text


def report_of(test_file, **variables):
    words = [sys.executable, "-m", "pytest", "-q", test_file, "--terminal-timeout", "30000"]
    env = clean_environment(PYTEST_DISABLE_PLUGIN_AUTOLOAD=1, **variables)
    words += ["-p", "twinstrument.testing._pytest.entry_point"]  # other plugins are slow to load
    return subprocess.run(words, env=env, capture_output=True, text=True).stdout


def passes(test_file, **variables):
    report = report_of(test_file, **variables)
    return re.search(r"(?m)^1 passed", report) or print(report, test_file.read_text())


def server_of(runtime, name="default"):
    return psutil.Process(int((runtime / f"{name}.lock").read_text()))


def have_ended(processes):
    def is_running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    expect.poll(lambda: any(map(is_running, processes)), timeout=30_000).to_be(False)


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_look_act_assert_and_save(run, tmp_path, framework):
    counter(tmp_path, framework, "on('t')(lambda: add('count 2 again'))")
    assert '- button "Save" [focused]' in run("start", *SLOW_MACHINE, "app.py")
    assert run("do", 'press("n")', "app.press('n')") == '- text "count 0"\n+ text "count 2"\n'
    assert run("do", "press('t')") == '+ text "count 2 again"\n'
    assert '- text "count 2"  # get_by_text("count 2", exact=True)\n' in run("look")
    assert run("look", "get_by_role('button')") == '- button "Save" [focused]\n'
    assert "nothing matches" in run("look", "get_by_role('dialog')", status=1)
    assert run("look", "--screen").startswith("Screen:\n  count 2\n")
    assert run("do", "get_by_role('text').count()", "logs") == "= 2\n= []\n"

    report = run(
        "do", "get_by_role('button', name='Svae').click(timeout=0)", "press('n')", status=1
    )
    assert 'Near misses:\n  button "Save"' in report
    assert 'Try:\n    press("n")' in run("do", "press('n')", "press n", status=2)
    assert "did you mean 'Enter'" in run("do", "press('Entre')", status=2)
    assert "Passed" in run("do", "expect(get_by_text('count 2 again')).to_be_visible()")
    assert "Passed" in run("do", "expect(get_by_text('count 3')).to_be_hidden()")  # none was sent

    field = "get_by_label('PIN').press_until_focused('ArrowDown')"
    run("do", f"{field}.fill('73-1942')")
    assert run("do", "press('q')").endswith("The app exited with status 7\n")
    assert "TEST_PASSWORD" in run("save", "test_it.py", "--trace", "it.html")
    saved = (tmp_path / "test_it.py").read_text()
    assert not re.search("Svae|Entre|1942|logs|count\\(", saved)
    assert saved.endswith("expect(app).to_exit(7)\n")
    assert "count 2 again" in (trace := unpacked(tmp_path / "it.html")) and "73-1942" not in trace
    assert "exists" in run("save", "test_it.py", status=1)
    assert "exists" in run("save", "test_other.py", "--trace", "it.html", status=1)
    assert not (tmp_path / "test_other.py").exists()
    assert passes(tmp_path / "test_it.py", TEST_PASSWORD="73-1942", TEST_KEYS="q")
    counter(tmp_path, framework, "on('t')(leave)")  # an app that stayed would be waited for
    report = report_of(tmp_path / "test_it.py", TEST_PASSWORD="73-1942", TEST_KEYS="q")
    assert re.search(r'(?m)^> +expect\(app.get_by_text\("count 2 again', report)


def test_work_is_waited_for_or_named_and_the_test_waits_where_do_did(run, tmp_path):
    counter(tmp_path, "urwid", LOADING)
    run("start", *SLOW_MACHINE, "app.py")
    assert '+ text "loaded"' in run("do", "press('l')")
    run("do", "press('u')", "expect(get_by_text('used loaded')).to_be_visible()")
    run("save", "test_it.py")
    assert passes(tmp_path / "test_it.py")
    assert re.match(
        r"The app crashed:\n(.*\n)*ZeroDivisionError", run("do", "press('c')", status=1)
    )
    assert "fails until it is mended" in run("save", "test_crash.py")
    assert re.search(r"ZeroDivisionError(?s:.*)\n1 failed", report_of(tmp_path / "test_crash.py"))

    run("start", "--name", "busy", "--timeout", "1500", "app.py")
    answer = run("do", "--name", "busy", "press('p')")
    assert "Still at work:\n  the thread poll" in answer and "--background poll" in answer
    facts = json.loads(run("do", "--name=busy", "--json", "press('n')"))
    assert "the thread poll" in facts["work"]
    assert {"change": "+", "role": "text", "name": "count 1", "depth": 0} in facts["changes"]


def test_a_repl_without_a_tree_and_a_long_answer(run, tmp_path):
    source = r"""
        print("\x1b[31mhello\x1b]0;title\a")
        while True: print(eval(input(">>> ")))
    """
    script(tmp_path, source)
    assert run("start", *SLOW_MACHINE, "app.py").startswith("Screen:\n  hello\n  >>>\n")
    assert run("do", "submit('6 * 7')").startswith("Output:\n  42\n")
    run("do", "expect(output).to_have_text('42')")
    run("do", "expect(output).to_have_text('41')", status=1)
    assert run("do", "type('1')") == "New on the screen:\n  >>> 1\n"
    pages = [run("do", "press('Backspace')", "submit('chr(10).join(map(str, range(2000)))')")]
    while "look --more" in pages[-1]:
        pages.append(run("look", "--more"))
    assert max(len(page.encode()) for page in pages) < 4000
    assert re.findall(r"(?m)^  (\d+)$", "".join(pages)) == list(map(str, range(2000)))
    run("look", "--picture", "it.svg")
    assert "1999" in (tmp_path / "it.svg").read_text()
    run("save")
    assert 'output = app.submit("6 * 7")' in (tmp_path / "test_app.py").read_text()
    assert passes(tmp_path / "test_app.py")


def test_changes_that_no_node_tells_of(tmp_path):
    source = r"""
        from prompt_toolkit import Application
        from prompt_toolkit.key_binding import KeyBindings
        from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, Window
        from prompt_toolkit.widgets import Label, TextArea
        keys, chosen, status = KeyBindings(), ["tea"], Label("ready")
        keys.add("c-n")(lambda event: chosen.append("milk"))
        keys.add("c-b")(lambda event: event.app.output.bell())
        @keys.add("c-g")
        def _(event): status.text, area.buffer.cursor_position = "moved", len(area.text)
        menu = lambda: [("reverse" * (e == chosen[-1]), e + "\n") for e in ("tea", "milk")]
        area = TextArea("\n".join(f"line {n}" for n in range(60)), height=2)
        rows = HSplit([Window(FormattedTextControl(menu), height=2), status, area])
        Application(Layout(rows, area), key_bindings=keys, full_screen=True).run()
    """
    with running(tmp_path, source) as do:
        assert do("press('Control+n')") == 'New styles:\n  "tea": default\n  "milk": inverse'
        assert do("press('ArrowDown')") == "The cursor is now at row 4, column 0."
        assert do("press('Control+b')") == "The bell rang."
        assert do("press('Control+g')") == (
            '- text "ready"\n+ text "moved"\nNew on the screen:\n  line 58\n  line 59'
        )
        assert do("type('!')").endswith("New on the screen:\n  line 59!")


def test_a_row_that_goes_while_another_changes_is_told(tmp_path):
    source = r"""
        for rows in ["alert", "body", "tick 1"], ["", "body", "tick 2"]:
            input("\x1b[?1049h\x1b[H\x1b[J" + "\n".join(rows))
    """
    with running(tmp_path, source) as do:
        assert (
            do("press('Enter')") == "New on the screen:\n  tick 2\nGone from the screen:\n  alert"
        )


def test_rows_that_go_are_told_and_a_bad_step_repeats_no_password(tmp_path):
    source = r"""
        import getpass
        while line := input("> "):
            print("\x1b[H\x1b[J" if line == "clear" else line * 2 + "\n", end="")
        getpass.getpass("Code: ")
    """
    with running(tmp_path, source) as do:
        assert "  aa\n" in do(r"type('a\n')", "submit('b')")
        assert do("submit('clear')").startswith("Gone from the screen:\n  > a\n")
        assert do("submit", "swordfish").endswith('submit("swordfish")')
        assert "swordfish" not in do("get_by_label('Password').fil('swordfish')")
        do("submit('')")
        assert do("answer('Code', 'swordfish'").endswith('answer("Code", "•••")')
        for steps in ["type(swordfish)"], ["type", "swordfish"], ["press('swordfish')"]:
            assert "•••" in (said := do(*steps)) and "sword" not in said


def test_an_apps_text_stays_text(run, tmp_path):
    text = "a\x1b]52;c;Zm9v\a\x9b2J\u202e\n- button"
    source = f"""
        import twinstrument
        twinstrument.annotate(status, name={text!r} * 500)
        @on("c")
        def _(): raise ValueError({text!r})
    """
    counter(tmp_path, "urwid", source)
    said = run("start", *SLOW_MACHINE, "app.py")
    assert '- button "Save"' in said  # the long text has not pushed it off the page
    said += run("look", "--json")
    said += run("do", "get_by_role('text').first.domain_state()", "press('c')", status=1)
    assert "]52;c" in said and all(each.isprintable() for each in said.split("\n"))


@pytest.mark.parametrize("ending", ["stop", "stop in a step", "kill", "idle"])
def test_nothing_is_left_and_the_name_is_free(run, tmp_path, runtime, ending):
    counter(tmp_path, "urwid", LOADING)
    run("start", *SLOW_MACHINE, *["--idle-minutes", "0.05"] * (ending == "idle"), "app.py")
    answer = run("do", "press('s')", "home")
    server, home = server_of(runtime), Path(re.search('= "(.*)"', answer)[1])
    processes = [server, *server.children(recursive=True)]
    assert int(re.search(r"pid (\d+)", answer)[1]) in [each.pid for each in processes]
    assert not [c for each in processes for c in each.net_connections("inet")]
    if ending == "stop":
        assert "is running" in run("start", "app.py", status=1)
        run("stop")
    elif ending == "stop in a step":
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(runtime / "default.sock"))
            steps = ["expect(app).to_exit(timeout=600000)"]
            request = {"verb": "do", "steps": steps, "cwd": "/", "json": False}
            client.sendall(json.dumps(request).encode() + b"\n")
            run("stop")
    elif ending == "kill":
        server.send_signal(signal.SIGKILL)
    have_ended(processes)
    assert "no app is running" in run("look", status=1)
    assert "count 0" in run("start", *SLOW_MACHINE, "app.py")
    assert not home.exists()


def test_bad_input_gets_a_message(run, tmp_path, runtime):
    counter(tmp_path, "urwid")
    script(tmp_path, "1 / 0", "crashes.py")
    assert "there is no 'gone.py'" in run("start", "gone.py", status=1)
    assert "ZeroDivisionError" in run("start", *SLOW_MACHINE, "crashes.py", status=1)
    assert "no app is running" in json.loads(run("stop", "--json", status=1))["error"]
    assert "letters, digits" in run("look", "--name", "../x", status=1)
    run("start", "--name", "one", *SLOW_MACHINE, "python app.py")
    assert "put the command first" in run("--name", "one", "look", status=2)
    assert "Zq7x" not in run("start", "--env", "TOKEN:Zq7x", "app.py", status=2)
    assert "give --name one of one" in run("do", "press('n')", status=1)
    assert "Try:" in run("look", "--name", "one", "get_by_role('button').click()", status=2)
    assert ".svg" in run("look", "--name", "one", "--picture", "a.png", status=1)
    assert "not a Python file" in run("save", "--name", "one", "-o", "notes.txt", status=1)
    runtime.chmod(0o755)
    assert "only you can enter" in run("look", "--name", "one", status=1)
    runtime.chmod(0o700)


def test_the_sandbox_holds_and_is_saved(run, tmp_path):
    outside = tmp_path / "outside"
    script(tmp_path, f"input('? ')\ntry: open({str(outside)!r}, 'w')\nexcept OSError: input('no')")
    run("start", "--sandbox", *SLOW_MACHINE, "app.py")
    assert "no" in run("do", "press('Enter')")
    run("save")
    assert "sandbox=True" in (tmp_path / "test_app.py").read_text()
    assert not outside.exists()


def test_the_client_imports_next_to_nothing(runtime):
    words = [sys.executable, "-X", "importtime", "-m", "twinstrument", "do", "tree()"]
    env = clean_environment(TWINSTRUMENT_RUNTIME_DIR=runtime)
    said = subprocess.run(words, env=env, capture_output=True, text=True).stderr
    assert "no app is running" in said
    assert not re.search(r"twinstrument\.testing|psutil|\| +(typing|pathlib)\n", said)


def test_mcp_serves_the_five_verbs(tmp_path, runtime):
    mcp, anyio = pytest.importorskip("mcp"), pytest.importorskip("anyio")
    counter(tmp_path, "urwid")
    server = mcp.StdioServerParameters(
        command=sys.executable,
        args=["-m", "twinstrument", "mcp"],
        cwd=tmp_path,
        env=clean_environment(TWINSTRUMENT_RUNTIME_DIR=runtime),
    )

    async def use():
        async with mcp.Client(server) as client:

            async def call(tool, is_error=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == is_error, result
                return result.content[0].text

            tools = (await client.list_tools()).tools
            assert {each.name for each in tools} == {"start", "do", "look", "save", "stop"}
            assert "count 0" in await call("start", command=["-m", "app"], options=SLOW_MACHINE)
            steps = ["press('n')", "expect(app).to_contain_text('count 1')"]
            assert '+ text "count 1"' in await call("do", steps=steps)
            assert "Try:" in await call("do", is_error=True, steps=["click Save"])
            assert (
                await call("look", locator="get_by_role('button')") == '- button "Save" [focused]'
            )
            assert await call("save", file="test_it.py") == "Wrote test_it.py"
            assert await call("stop") == "Stopped"
            assert "no app is running" in await call("look", is_error=True)

    anyio.run(use)
    assert passes(tmp_path / "test_it.py")


def test_the_skill_is_one_page_of_steps_that_parse():
    page = command("skill").stdout
    steps = re.findall(r"'(\w+\(.*?\))'(?= '|\n)", page)
    steps += re.findall(r"`((?:press|type|submit|answer|clock)\b[^`]*\))`", page)
    assert len(page.encode()) < 4000 and len(steps) > 6
    assert len(parse_steps(steps, {"app": App.__new__(App)})) == len(steps)
