"""An output ends when the command has finished, whoever waits on the terminal meanwhile."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.support.playing import start
from tests.support.remote import behind_a_connection
from twinstrument.testing import expect
from twinstrument.testing._process import readers

# Each line is Python. `gate()` holds a command up until the test calls `release`.
REPL = """
import getpass, os, select, subprocess, sys, termios, threading, time, tty
from contextlib import contextmanager
os.mkfifo("gate")
def gate(): open("gate").read()
def fail(): gate(); print("Err" + "or")
def has_key(seconds): return select.select([0], [], [], seconds)[0]
@contextmanager
def keys():
    modes = termios.tcgetattr(0); tty.setcbreak(0)
    yield
    termios.tcsetattr(0, termios.TCSANOW, modes)
def watched():
    done = threading.Event()
    def watch():
        while not done.is_set():
            if has_key(0.05): print("heard", os.read(0, 1).decode())
    with keys():
        (watcher := threading.Thread(target=watch)).start()
        fail(); done.set(); watcher.join()
def polled():
    with keys():
        while not os.path.exists("done"): has_key(0.05)
    print("Err" + "or")
def approve():
    with keys():
        print("Allow it? ", end="", flush=True)
        while not has_key(0): time.sleep(0.01)
        print("\\ngot", os.read(0, 1).decode())
while True: exec(input("db> "))
"""
RELAYS = {
    "pty.spawn": [sys.executable, "-c", "import pty, sys; pty.spawn([sys.executable, 'app.py'])"],
    "script": ["script", "-qc", f"{sys.executable} app.py", "/dev/null"],
}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def release(app):
    (app.home / "gate").write_text("")


@pytest.fixture
def no_proc(monkeypatch, tmp_path):
    monkeypatch.setattr(readers, "PROC", str(tmp_path / "no-proc"))


@pytest.fixture
def stays_open(fails):
    """Check that nothing is concluded from an output, for longer than any quiet period."""

    def stays_open(app, output, *fragments, timeout=800):
        with fails("timed out", *fragments):
            expect(output).not_to_contain_text("Error", timeout=timeout)
        with fails("timed out"):
            expect(app).not_to_contain_text("Error", timeout=50)

    return stays_open


@pytest.mark.needs_proc
def test_a_command_that_listens_for_a_key_has_not_finished(terminal, fails, stays_open):
    app = start(terminal, REPL)
    output = app.submit("watched()")
    with fails("may only be listening for a key"):
        app.submit("print(1)", timeout=1000)
    stays_open(app, output, "the main thread", timeout=100)
    app.press("x")
    expect(output).to_contain_text("heard x")
    release(app)
    assert output.text() == "heard x\nError"

    output = app.submit("polled()")
    stays_open(app, output, "polls the keyboard", "until=", timeout=2500)  # it is no heartbeat
    (app.home / "done").touch()
    assert output.text() == "Error"

    app.submit("approve()")
    assert app.answer("Allow it?", "y").text() == "got y"


@pytest.mark.needs_proc
@pytest.mark.parametrize("relay", ["pty.spawn", pytest.param("script", marks=needs("script"))])
def test_a_local_relay_is_followed(terminal, stays_open, relay):
    app = terminal.launch(RELAYS[relay], files={"app.py": REPL}, timeout=12_000)
    output = app.submit("fail()")
    assert repr(output) == 'app.submit("fail()")'  # and not a secret
    stays_open(app, output, timeout=600)
    release(app)
    assert output.text() == "Error"
    assert app.submit("print(len(getpass.getpass('PIN: ')))").text() == ""
    output = app.answer("PIN", "8642")
    assert (repr(output), output.text()) == ('app.answer("PIN", •••)', "4")


@pytest.mark.needs_proc
@needs("tmux")
def test_tmux_takes_keys_and_its_pane_has_to_rest(terminal, fails):
    command = ["tmux", "-S", "socket", "-f", "/dev/null", "new", sys.executable, "app.py"]
    app = terminal.launch(command, files={"app.py": REPL}, timeout=12_000)
    app.type("fail()\n")
    with fails("timed out"):
        expect(app).not_to_contain_text("Error", timeout=800)
    release(app)
    expect(app).to_contain_text("Error")
    output = app.submit("print(6 * 7)")
    with fails("it was shown"):
        expect(output).not_to_contain_text("42")
    with fails("not known"):
        output.text()


@pytest.fixture
def remote(terminal, tmp_path):
    (tmp_path / "app.py").write_text(REPL)
    with behind_a_connection([sys.executable, "app.py"], cwd=tmp_path) as relay:
        yield partial(terminal.launch, relay, timeout=12_000)


@pytest.mark.parametrize("has_proc", [True, False])
def test_behind_a_connection_only_a_prompt_ends_an_output(
    remote, stays_open, tmp_path, request, has_proc
):
    if not has_proc:
        request.getfixturevalue("no_proc")
    app = remote()
    output = app.answer("db>", "print('Saving... ', end='', flush=True); fail()")
    stays_open(app, output, "until= or launch(prompt=)", timeout=1500)
    (tmp_path / "gate").write_text("")
    assert output.text() == "Saving... Error"
    output = app.submit("print('Sa' + 'ved'); gate()", until="Saved")
    expect(output).not_to_contain_text("Error")
    assert output.text() == "Saved"


def test_a_named_prompt_ends_an_output(remote):
    app = remote(prompt=re.compile(r"\w+> "))
    assert app.submit("print('a', end=' b ')").text() == "a b"
    assert app.submit("print('on'); input('other> ')").text() == "on"


def test_python_says_for_itself_that_it_asks(terminal, no_proc, stays_open):
    app = start(terminal, REPL)
    expect(app).not_to_contain_text("Error")
    output = app.submit("print('Saving... ', end='', flush=True); fail()")
    stays_open(app, output)
    release(app)
    assert output.text() == "Saving... Error"
    assert app.submit("print(len(getpass.getpass('PIN: ')), input('Name? '))").text() == ""
    assert app.answer("PIN", "8642").text() == ""
    assert app.answer("Name", "Ada").text() == "4 Ada"


@needs("bash")
def test_a_line_editor_that_opens_again_ends_an_output(terminal, no_proc, stays_open):
    app = terminal.launch(["bash", "--norc"], env={"PS1": r"\W$ "}, timeout=12_000)
    os.mkfifo(app.home / "gate")
    output = app.submit("printf 'Saving... '; read < gate; echo Err''or; cd /")
    stays_open(app, output, "until=")
    release(app)
    assert output.text() == "Saving... Error"


def drop_privileges():
    """Leave root's next program no capability, so that it may inspect what any user may."""
    for capability in range(64):
        ctypes.CDLL(None).prctl(24, capability, 0, 0, 0)  # PR_CAPBSET_DROP


@pytest.mark.needs_proc
def test_a_child_that_we_may_not_inspect_proves_nothing(terminal, stays_open, request, tmp_path):
    if not re.search(r"CapEff:\s0+\n", Path("/proc/self/status").read_text()):
        options = ["-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'inner'}"]
        command = [sys.executable, "-m", "pytest", *options, request.node.nodeid]
        subprocess.run(command, cwd=request.config.rootpath, preexec_fn=drop_privileges, check=True)
        return
    child = """import ctypes; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)  # not dumpable, as if setuid
print("Saving... ", end="", flush=True); open("gate").read()"""
    app = start(terminal, REPL, files={"child.py": child})
    output = app.submit("subprocess.run([sys.executable, 'child.py']); print('Err' + 'or')")
    expect(output).to_contain_text("Saving")
    stays_open(app, output, "the system does not tell", "until=", timeout=1500)
    release(app)
    assert output.text() == "Saving... Error"


@pytest.mark.needs_proc
@needs("node")
def test_a_timer_in_another_runtime_keeps_an_output_open(terminal):
    app = terminal.launch(["node"], timeout=12_000)
    first = app.submit("1 + 1")
    expect(app.submit("void setTimeout(console.log, 900, 'Err' + 'or')")).to_contain_text("Error")
    assert first.text() == "2"


@pytest.mark.needs_proc
@needs("vim")
def test_escape_costs_vim_only_its_own_wait(terminal):
    app = terminal.launch(["vim", "-u", "NONE", "-N", "--cmd", "set ttimeout ttm=10 showmode"])
    app.type("ione")
    app.press("Escape")
    app.press("x", timeout=1500)
    expect(app).to_contain_text(re.compile(r"^on$", re.M))


@pytest.mark.needs_proc
def test_behind_a_relay_a_heartbeat_does_not_hide_another_threads_sleep(terminal):
    source = """if True:
    import threading, time
    def beat():
        while True: time.sleep(0.3)
    threading.Thread(target=beat, daemon=True).start()
    def save():
        for _ in range(4): time.sleep(0.3)
        print("Error")
    while input("> "): threading.Thread(target=save).start()
    """
    app = terminal.launch(RELAYS["pty.spawn"], files={"app.py": source}, timeout=15_000)
    expect(app).not_to_contain_text("Error")
    with pytest.raises(AssertionError, match="failed: it was"):
        expect(app.submit("save")).not_to_contain_text("Error")
