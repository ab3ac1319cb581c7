"""`twinstrument inspect`."""

import json
import sys

import pytest
from termwright.validate import validate_snapshot

from tests.support.counters import counter
from tests.support.playing import script
from tests.support.tiny_apps import command
from tests.support.traces import unpacked


def test_it_prints_the_screen_and_a_readable_tree(tmp_path):
    counter(tmp_path, "urwid")
    done = command(
        "inspect", "--size", "30x5", "--press", "n", "--press", "n", "app.py", cwd=tmp_path
    )
    lines = done.stdout.splitlines()
    assert (done.returncode, lines[1]) == (0, "count 2")
    assert 'button "Save" [focused]  <Button> 30x1 at 1,0' in lines
    assert "<Pile>" not in done.stdout
    assert "  generic  <Pile> 80x3" in command("inspect", "--all", "-m", "app", cwd=tmp_path).stdout


def test_text_and_keys_are_sent_in_order(tmp_path):
    app = script(tmp_path, "from prompt_toolkit import prompt\nprompt('Name: ')")
    done = command("inspect", "--type", "da L", "--press", "Home", "--type=A", app)
    assert 'textbox "Name:" [focused]: "Ada L"' in done.stdout


def test_json_is_a_valid_snapshot_and_html_a_trace(tmp_path):
    app = counter(tmp_path, "prompt_toolkit")
    done = command("inspect", "--json", "--html", tmp_path / "t.html", "--press", "n", app)
    assert validate_snapshot(json.loads(done.stdout)).ok
    assert "count 1" in unpacked(tmp_path / "t.html")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--press", "Entre", "app.py"], "did you mean 'Enter'"),
        (["--press", "Control+1", "app.py"], "no way to send"),
        (["--size", "big", "app.py"], "COLUMNSxROWS"),
        (["--size", "99999x5", "app.py"], "from 1 to 1000"),
        (["--html", "no/where.html", "app.py"], "does not exist"),
        (["gone.py"], "there is no 'gone.py'"),
        ([], "name the app"),
    ],
)
def test_bad_input_gets_a_message(tmp_path, arguments, message):
    counter(tmp_path, "urwid")
    done = command("inspect", *arguments, cwd=tmp_path)
    assert done.returncode != 0
    assert message in done.stderr


def test_an_app_that_crashes_shows_its_traceback(tmp_path):
    done = command("inspect", script(tmp_path, "import urwid\n1 / 0"))
    assert (done.returncode, "ZeroDivisionError" in done.stdout) == (1, True)
    assert "exited with status 1" in done.stderr


def test_home_file_env_and_python_and_work_that_never_ends(tmp_path):
    extra = """
        import threading, time
        def poll(): time.sleep(600)
        on("p")(lambda: threading.Thread(target=poll, daemon=True).start())
        show(f"{open('a').read()} {open('b').read()} {os.environ['C']}")
        open("left", "w")
    """
    counter(tmp_path, "urwid", extra)
    (tmp_path / "seed").mkdir()
    (tmp_path / "seed/a").write_text("one")
    (tmp_path / "b").write_text("two")
    options = ["--home", "seed", "--file", "b", "--env", "C=3", "--python", sys.executable]
    done = command("inspect", *options, "--timeout=2000", "--press", "p", "app.py", cwd=tmp_path)
    assert (done.returncode, 'text "one two 3"' in done.stdout) == (0, True)
    assert "the thread poll is sleeping" in done.stderr
    assert not list(tmp_path.rglob("left"))
