"""An output ends when the command has finished, whoever waits on the terminal meanwhile."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from functools import partial
from pathlib import Path

import psutil
import pytest

from tests.support.playing import start
from tests.support.remote import behind_a_connection
from tests.support.users import ordinary_user, python_for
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

    output = app.submit("print('Cancel? ', end='', flush=True); has_key(60); input()")
    stays_open(app, output, "until=", timeout=100)  # it may be a countdown
    app.answer("Cancel?", "")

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
    with pytest.raises(AssertionError, match="may cut a line"):
        app.submit("#" * 5000)


MULTIPLEXERS = {"tmux": ["-S", "socket", "-f", "/dev/null", "new"], "screen": ["-c", "/dev/null"]}


@pytest.mark.needs_proc
@pytest.mark.parametrize("name", [pytest.param(each, marks=needs(each)) for each in MULTIPLEXERS])
def test_a_multiplexers_pane_gives_the_real_text_or_none(terminal, fails, tmp_path, name):
    (sockets := tmp_path / "s").mkdir(0o700)
    command = [name, *MULTIPLEXERS[name], sys.executable, "app.py"]
    options = {"size": (40, 12), "env": {"SCREENDIR": str(sockets)}, "timeout": 12_000}
    app = terminal.launch(command, files={"app.py": REPL}, **options)
    output = app.submit("print('Busy'); fail()")
    expect(output).to_contain_text("Busy")
    with fails("timed out"):
        expect(output).not_to_contain_text("Error", timeout=600)
    release(app)
    assert output.text() == "Busy\nError"
    output = app.submit("pass  # Error")
    expect(output).not_to_contain_text("Error")
    expect(output).to_have_text("")
    assert app.submit("print('word ' * 9)").text() == "word " * 8 + "word"
    for _ in range(5):  # the screen comes to repeat itself
        assert app.submit("print('a\\n\\nb')").text() == "a\n\nb"
    output = app.submit("print('-' * 38 + 'Err' + 'or')")  # tmux draws this as two lines
    expect(output).not_to_contain_text("Warning")
    with fails("failed: it was"):
        expect(output).not_to_contain_text("Error")
    assert app.submit("print('u' + 'p'); gate()", until="up").text() == "up"
    release(app)
    output = app.submit("print('Err' + 'or', *range(999), 'e' + 'nd', sep='\\n')", until="end")
    with fails("does not show it whole"):
        expect(output).not_to_contain_text("Warning")
    with fails("does not show it whole"):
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
    asks = "print(len(getpass.getpass('PIN: ')), input('Name? ' if sys.argv else ''))"
    assert app.submit(asks).text() == ""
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

    output = app.submit("(read < ~/gate; echo Err''or) &")
    stays_open(app, output, "is still at work", timeout=100)
    release(app)
    assert "Error" in output.text()

    with pytest.raises(AssertionError, match="the program bash is alive") as failure:
        app.submit("read < ~/gate").text(timeout=700)
    assert "background=" not in str(failure.value)  # it would excuse the whole app


@needs("bash")
def test_a_job_that_prints_and_ends_just_before_a_census_is_in_the_output(
    terminal, no_proc, stays_open, monkeypatch
):
    app = terminal.launch(["bash", "--norc"], env={"PS1": "$ "}, timeout=12_000)
    os.mkfifo(app.home / "gate")
    output = app.submit("(read < gate; echo Err''or) &")
    stays_open(app, output, "is still at work")
    taker, shell = app._driver.state.settling.observer._census, psutil.Process(app.pid)

    def take_late(take=taker.take):
        if jobs := shell.children():
            release(app)
            psutil.wait_procs(jobs)
        return take()

    monkeypatch.setattr(taker, "take", take_late)
    assert "Error" in output.text()


def run_as_nobody(request):
    """Run this test again as that user, with an interpreter that the user can run."""
    user, root = ordinary_user(), request.config.rootpath
    python, packages = python_for(user), sysconfig.get_path("purelib")
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        os.chown(home, user["user"], user["group"])
        env = dict.fromkeys(["HOME", "TMPDIR", "TWINSTRUMENT_CACHE_DIR"], home)
        env |= {"PATH": os.defpath, "LANG": "C.UTF-8", "PYTHONPATH": f"{root}:{packages}"}
        run = partial(subprocess.run, env=env, cwd="/", **user)
        if run([python, "-c", "import twinstrument.testing._terminal.bindings"]).returncode:
            pytest.skip("an ordinary user cannot use this checkout and its packages")
        options = ["-q", "-p", "no:cacheprovider", request.node.nodeid]
        inner = run([python, "-m", "pytest", *options], cwd=root, capture_output=True, text=True)
        assert "1 passed" in inner.stdout, inner.stdout + inner.stderr


@pytest.mark.needs_proc
def test_a_child_that_we_may_not_inspect_proves_nothing(terminal, stays_open, request):
    if os.geteuid() == 0:
        run_as_nobody(request)
        return
    app = start(terminal, REPL)
    # Linux hides a program that its user cannot read, just as it hides a setuid one.
    Path(shutil.copy(shutil.which("sh"), app.home)).chmod(0o111)
    script = "printf Saving...; read x < gate; printf ' Name? '; read x; echo Err''or, $x"
    output = app.submit(f"subprocess.run(['./sh', '-c', {script!r}])")
    expect(output).to_contain_text("Saving")
    stays_open(app, output, "the system does not tell", "until=", timeout=1000)
    release(app)
    assert app.answer("Name?", "Ada").text() == "Error, Ada"

    # Like sudo, the outer one waits while its shell has the terminal.
    app.submit("subprocess.run(['./sh', '-c', 'PS1=\"in> \" ./sh -i; true'])")
    assert app.answer("in>", "echo $((6 * 7))").text() == "42"
    stays_open(app, app.submit("read x < gate &"), "the program sh is alive", timeout=1000)
    app.close(force=True)


@pytest.mark.needs_proc
@needs("node")
def test_a_timer_in_another_runtime_keeps_an_output_open(terminal):
    app = terminal.launch(["node"], timeout=12_000)
    first = app.submit("1 + 1")
    expect(app.submit("void setTimeout(console.log, 900, 'Err' + 'or')")).to_contain_text("Error")
    assert first.text() == "2"
    app.submit("void setInterval(() => {}, 100)").text()
    output = app.submit("void setTimeout(console.log, 900, 'Err' + 'or')")
    with pytest.raises(AssertionError, match="it was printed"):
        expect(output).not_to_contain_text("Error")
    assert app.submit("await new Promise(done => setTimeout(done, 1900, 7))").text() == "7"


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
        time.sleep(1.7)
        print("Error")
    while input("> "): threading.Thread(target=save).start()
    """
    app = terminal.launch(RELAYS["pty.spawn"], files={"app.py": source}, timeout=15_000)
    expect(app).not_to_contain_text("Error")
    with pytest.raises(AssertionError, match="failed: it was"):
        expect(app.submit("save")).not_to_contain_text("Error")


@pytest.mark.needs_proc
@pytest.mark.parametrize(
    ("command", "unfinished"),
    [
        pytest.param(["zsh", "-f"], "Error[#%]", marks=needs("zsh")),
        pytest.param(["rlwrap", "sh"], None, marks=needs("rlwrap")),
    ],
)
def test_other_line_editors(terminal, fails, command, unfinished):
    app = terminal.launch(command, timeout=12_000)
    assert app.submit("echo a; echo b").text() == "a\nb"
    expect(app.submit("true Error")).not_to_contain_text("Error")
    for _ in range(2):
        output = app.submit("printf Err''or")
        with fails("failed: it was"):
            expect(output).not_to_contain_text("Error")
        if unfinished:
            assert re.fullmatch(unfinished, output.text())
    assert app.submit("echo Err''or").text() == "Error"


@pytest.mark.needs_proc
@needs("irb")
def test_an_editor_that_polls_and_draws_late(terminal, fails):
    app = terminal.launch(["irb"], timeout=12_000)
    output = app.submit("Object.name")  # its first letter opens a menu
    assert (repr(output), output.text()) == ('app.submit("Object.name")', '=> "Object"')
    output = app.submit("[1,")
    # The reason depends on whether a look has caught it in its one blocking read, for the cursor.
    with fails("until="):
        expect(output).not_to_contain_text("Error", timeout=4000)


@pytest.mark.needs_proc
def test_another_programs_timer_descriptor_is_work_and_its_own_connection_is_not(terminal):
    source = """if True:
    import ctypes, os, select, socket, struct
    server = socket.create_server(("127.0.0.1", 0))
    client, libc = socket.create_connection(server.getsockname()), ctypes.CDLL(None)
    accepted, timer = server.accept(), libc.timerfd_create(1, 0)
    while True:
        print("> ", end="", flush=True)
        if timer in select.select([0, timer, client], [], [])[0]:
            print("Error", len(os.read(timer, 8)))
        else:
            libc.timerfd_settime(timer, 0, struct.pack("4q", 0, 0, 0, int(input())), None)
    """
    app = terminal.launch([sys.executable, "-I", "app.py"], files={"app.py": source})
    assert app.submit("400000000").text(timeout=12_000) == "> Error 8"


@needs("zsh")
def test_no_part_of_zshs_prompt_is_output(terminal):
    app = terminal.launch(["zsh", "-f"], timeout=12_000)
    assert app.submit(r"RPROMPT='%? Error'; PS1=$'top Error\n%~> '").text() == ""
    assert app.submit("echo a").text() == "a"
    expect(app.submit("true")).not_to_contain_text("Error")
