"""Job control, and what is left when a test ends."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support import clean_environment
from twinstrument.testing import expect

URWID = """
import urwid
urwid.MainLoop(urwid.Filler(urwid.Edit("Name: "))).run()
"""
PROMPT = """
import sys, prompt_toolkit
prompt_toolkit.prompt("Name: ", enable_suspend="suspends" in sys.argv)
"""


@pytest.mark.parametrize(
    ("source", "command"),
    [(URWID, ["sh", "-c", "python app.py; exit"]), (PROMPT, ["app.py", "suspends"])],
    ids=["urwid under a shell", "prompt_toolkit"],
)
def test_an_app_is_stopped_and_goes_on_where_it_was(terminal, fails, source, command):
    app = terminal.launch(command, files={"app.py": source}, timeout=30_000)
    field = app.get_by_role("textbox", name="Name")
    with fails("not suspended"):
        app.resume(timeout=50)
    for typed in ("a", "aa"):
        app.type("a")
        app.suspend()
        job = [process := psutil.Process(app.pid), *process.children()]
        assert {each.status() for each in job} == {psutil.STATUS_STOPPED}
        expect(field).to_be_hidden()
        with fails("call app.resume()"):
            app.type("x", timeout=50)
        app.resume()
        assert field.input_value() == typed


def test_an_app_that_takes_ctrl_z_for_a_key_is_not_stopped(terminal, fails):
    app = terminal.launch(["app.py"], files={"app.py": PROMPT}, timeout=30_000)
    with fails("has not stopped the app"):
        app.suspend(timeout=200)


def test_as_under_a_shell_the_app_must_set_the_terminal_up_again(terminal):
    source = "import os, tty; tty.setcbreak(0); print(os.read(0, 99))"
    app = terminal.launch(["-c", source], timeout=30_000)
    app.suspend()
    app.resume()
    app.type("ab\n")
    expect(app).to_contain_text(r"b'ab\n'")


def test_a_prompt_that_was_left_in_line_mode_takes_no_command(terminal, fails):
    source = "from prompt_toolkit import prompt; print('got', prompt('> '))"
    app = terminal.launch(["-c", source], timeout=30_000)
    expect(app.get_by_role("textbox")).to_be_focused()
    os.kill(app._driver.session.process.pid, signal.SIGSTOP)
    app._driver.session.continue_job()
    with fails("the terminal is in line mode"):
        app.submit("1")


# The daemon leaves the session, its parent and its environment.
FAMILY = "(env -i setsid sleep 600 & echo $! > daemon); trap '' HUP; echo $$ > app; cat; sleep 600"
TEST = f"""
import os
from twinstrument.testing import launch
def test_waits():
    with launch(["true"]): pass
    app = launch(["sh", "-c", {FAMILY!r}])
    app.screen_text()
    session = app._driver.session
    pids = [(app.home / name).read_text().strip() for name in ("daemon", "app")]
    print("\\nready", session.server.folder, *pids, os.getsid(app.pid), flush=True)
    input()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets us adopt a daemon")
def test_closing_leaves_not_even_a_zombie(terminal):
    app = terminal.launch(["sh", "-c", FAMILY], timeout=30_000)
    app.screen_text()
    pids = [int((app.home / "daemon").read_text()), app.pid, os.getsid(app.pid)]
    assert all(map(psutil.pid_exists, pids))
    app.close()
    assert not any(map(psutil.pid_exists, pids))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets us adopt a daemon")
def test_nothing_is_left_after_sigterm_of_pytest(tmp_path):
    (tmp_path / "test_waits.py").write_text(TEST)
    (temporary := tmp_path / "tmp").mkdir()
    with subprocess.Popen(
        [sys.executable, "-m", "pytest", "-s"],
        cwd=tmp_path,
        env=clean_environment(TMPDIR=temporary, PYTEST_DISABLE_PLUGIN_AUTOLOAD=1),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as run:
        _, sockets, *pids = next(line for line in run.stdout if line.startswith("ready")).split()
        processes = [psutil.Process(int(pid)) for pid in pids]
        assert len(os.listdir(temporary)) == 1
        os.killpg(run.pid, signal.SIGTERM)
        assert run.wait() == -signal.SIGTERM

    def left():
        return [*filter(is_alive, processes), *temporary.iterdir(), *Path(sockets).glob("*")]

    expect.poll(left, timeout=30_000).to_be([])
    assert not Path(sockets).exists()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
