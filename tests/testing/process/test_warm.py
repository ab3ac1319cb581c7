"""Warm launches. The oracle is the same app, launched cold."""

import json
import os
import re
import signal
import subprocess
import sys
from functools import partial

import psutil
import pytest

from tests.support import clean_environment
from tests.support.playing import script, start
from twinstrument.testing import expect

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or any(name.startswith("COVERAGE_PROCESS") for name in os.environ),
    reason="every launch is cold",
)

REPORT = """
    import sys
    was_imported = "urwid" in sys.modules
    import fcntl, json, locale, os, random, shutil, signal, urwid
    same = {
        "argv": sys.argv,
        "command": sys.orig_argv,
        "path": [each.replace(os.getcwd(), "") for each in sys.path],
        "main": [sorted(globals()), __file__.replace(os.getcwd(), ""), type(__loader__).__name__],
        "environment": {k: v.replace(os.getcwd(), "") for k, v in os.environ.items()},
        "streams": [
            (s.isatty(), s.line_buffering, s.encoding, s.errors, s.seekable())
            for s in (sys.stdin, sys.stdout, sys.stderr)
        ],
        "descriptors": len(os.listdir("/proc/self/fd")),
        "signals": [repr(signal.getsignal(n)) for n in range(1, 32)],
        "wakeup": signal.set_wakeup_fd(-1),
        "job": [os.tcgetpgrp(0) == os.getpgrp() == os.getpid(), os.getsid(0) == os.getppid()],
        "size": os.get_terminal_size(),
        "locale": [locale.setlocale(locale.LC_ALL), urwid.detected_encoding, sys.flags.utf8_mode],
        "removes trees safely": shutil.rmtree.avoids_symlink_attacks,
        "left by the last": hasattr(urwid, "left"),
    }
    urwid.left = True
    with open("report", "w") as file:
        json.dump({"same": same, "warm": was_imported, "random": random.random()}, file)
    sys.exit(int(sys.argv[1]))
"""
FORM = """
    import sys
    was_imported = "urwid" in sys.modules
    import datetime, os, subprocess, urwid, weather
    daemon = subprocess.Popen(["sleep", "600"], start_new_session=True)
    print(was_imported, weather.fetch(), datetime.date.today(), f"daemon {daemon.pid}.")
    name = input("Name? ")
    button = urwid.Button(name, lambda _: 1 / 0)
    urwid.MainLoop(urwid.Filler(button)).run()
"""


@pytest.fixture
def reasons(request):
    """Call it for why the launches since the last call were cold."""

    def take():
        found = [text.partition(": ")[2] for _, text in request.node.user_properties]
        request.node.user_properties.clear()
        return found

    yield take
    assert take() == []


@pytest.fixture
def listing(request, monkeypatch):
    """Call it with the modules that the ini option is to list."""
    getini, listed = request.config.getini, []
    monkeypatch.setattr(
        request.config,
        "getini",
        lambda name: listed if name == "terminal_warm_modules" else getini(name),
    )
    return lambda *modules: listed.__setitem__(slice(None), modules)


def test_each_fork_finds_what_a_cold_start_does_and_nothing_of_the_last(terminal, reasons):
    def report(status, **options):
        app = start(terminal, REPORT, str(status), **options)
        expect(app).to_exit(status)
        return json.loads((app.home / "report").read_text())

    first = report(3, warm=True, env={"ONLY_FIRST": "1", "COLOUR": "red"}, locale="C")
    options = {"env": {"COLOUR": "blue"}, "size": (50, 9), "locale": "C"}
    warm, cold = report(7, warm=True, **options), report(7, warm=False, **options)
    assert (first["warm"], warm["warm"], cold["warm"]) == (True, True, False)
    assert warm["same"] == cold["same"]
    assert first["random"] != warm["random"]


def test_mocks_the_date_settling_job_control_crashes_and_reaping(terminal, reasons, listing):
    listing("weather")
    setup = "import weather; weather.fetch = lambda: 'sunny'"
    files = {"weather.py": "def fetch(): raise OSError"}
    app = start(terminal, FORM, warm=True, files=files, setup=setup, now="2031-03-04")
    expect(app).to_contain_text("True sunny 2031-03-04")
    daemon = psutil.Process(int(app.screen_text().partition("daemon ")[2].partition(".")[0]))
    leader = psutil.Process(app.pid).parent()
    foreground = app._driver.session.process.foreground()
    assert (foreground.is_known, [each.pid for each in foreground.readers]) == (True, [app.pid])
    app.type("Ada\n")
    button = app.get_by_role("button", name="Ada")
    expect(button).to_be_visible()
    app.suspend()
    assert psutil.Process(app.pid).status() == psutil.STATUS_STOPPED
    app.resume()
    button.click()
    expect(app).to_crash(re.compile(r'^Traceback .*\n  File "[^"]*/app.py", line 9'))
    expect(app).to_exit(1)
    assert "twinstrument/run.py" not in app.transcript.text()
    app.close()
    assert psutil.wait_procs([daemon, leader], timeout=30)[1] == []


@pytest.mark.parametrize(
    "source",
    [
        "file = open('saved', 'w'); file.write('kept')",
        "class Saver:\n  def __del__(self, open=open): open('saved', 'wb').write(b'kept')\n"
        "it = Saver()",
    ],
    ids=["a file that is not closed", "a finalizer"],
)
def test_what_an_imported_object_holds_is_finalized_at_exit(terminal, reasons, source):
    source += "\nimport urwid; urwid.Widget.hook = lambda: None"
    app = start(terminal, source, warm=True)
    expect(app).to_exit(0)
    assert (app.home / "saved").read_text() == "kept"


def test_a_listed_module_is_imported_again_only_if_it_would_differ(
    terminal, reasons, listing, tmp_path
):
    source = """
        import os, random
        PID, MODE, dice = os.getpid(), os.environ.get("MODE"), random.Random()
    """
    library = script(tmp_path, source, "library.py")
    shown = "import library as it; print(it.PID, it.MODE, it.dice.random(), end='.')"
    script(tmp_path, shown, "main.py")
    listing("library")

    def run(**env):
        app = terminal.launch(["-m", "main"], cwd=tmp_path, env=env, warm=True, timeout=30_000)
        expect(app).to_exit(0)
        return app.screen_text().split()

    first, second, other = run(MODE="a"), run(MODE="a", UNREAD="1"), run(MODE="b")
    assert first[:2] == second[:2]
    assert first[2] != second[2]
    assert other[1] == "b"
    library.write_text(library.read_text() + "MODE = 'edited'")
    edited = run(MODE="b")
    assert edited[1] == "edited"
    os.kill(int(edited[0]), signal.SIGKILL)
    assert run(MODE="b")[1] == "edited"


@pytest.fixture
def without_frameworks(tmp_path):
    """A template is quicker to start where neither can be patched."""
    for name in ("urwid", "prompt_toolkit"):
        script(tmp_path, "", f"{name}.py")
    return {"PYTHONPATH": tmp_path}


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import pathlib; pathlib.Path.home()", "reads HOME"),
        ("import os; os.path.abspath('notes')", "reads the working directory"),
        ("import os; os.path.exists('local.cfg')", "looks for 'local.cfg' in the working"),
        ("import glob; glob.glob('*.cfg')", "looks for '.' in the working directory"),
        ("import os; os.mkdir('logs')", "looks for 'logs' in the working directory"),
        ("import sys; DEBUG = '--debug' in sys.argv", "reads sys.argv"),
        ("import __main__; SCRIPT = __main__.__file__", "looks at __main__"),
        ("import subprocess; subprocess.run(['pwd'], capture_output=True)", "starts a program"),
        ("import os; os.environ.copy()", "reads the whole environment"),
        ("log = open('/dev/null')", "leaves a file or a socket open"),
        ("import threading; t = threading.Timer(99, int); t.daemon = True; t.start()", "a thread"),
        ("import random; random.seed(1)", "seeds or draws random numbers"),
        ("import secrets; secrets.token_hex()", "draws random numbers"),
        ("print('hello')", "prints 'hello'"),
        ("import absent", "fails with ModuleNotFoundError"),
    ],
)
def test_an_import_that_cannot_be_shared_makes_the_launch_cold(
    terminal, reasons, listing, tmp_path, without_frameworks, source, reason
):
    script(tmp_path, source, "library.py")
    listing("library")
    app_source = "import sys; sys.exit('library' in sys.modules)"
    expect(start(terminal, app_source, warm=True, env=without_frameworks)).to_exit(0)
    [told] = reasons()
    assert reason in told


def test_a_launch_that_a_fork_would_change_is_cold(terminal, reasons, tmp_path):
    launch = partial(start, terminal, "import secrets; print(secrets.OWN)", warm=True)
    expect(launch(files={"secrets.py": "OWN = 'mine'"})).to_contain_text("mine")
    expect(start(terminal, "print(input())", warm=True, stdin="piped\n")).to_contain_text("piped")
    expect(terminal.launch(["sh", "-c", "exit 4"], warm=True)).to_exit(4)
    script(tmp_path, "import os; PID = os.getpid()", "sitecustomize.py")
    source = "import os, sitecustomize; assert sitecustomize.PID == os.getpid()"
    expect(start(terminal, source, warm=True, env={"PYTHONPATH": tmp_path})).to_exit(0)
    fragments = ["module secrets", "stdin=", "not start with a Python", "sitecustomize.py"]
    for told, fragment in zip(reasons(), fragments, strict=True):
        assert fragment in told
    with pytest.raises(TypeError, match="warm is True or False"):
        terminal.launch(["true"], warm="yes")


TESTS = """
    import os, psutil, pytest
    from twinstrument.testing import expect

    @pytest.mark.parametrize("turn", range(2))
    def test_app(terminal, turn):
        app = terminal.launch(["app.py"], timeout=30_000)
        expect(app).to_contain_text(os.environ["EXPECTED"])
        with open("templates", "a") as file:
            print(psutil.Process(app.pid).parent().ppid(), file=file)
"""


@pytest.mark.parametrize(
    ("option", "expected", "summary"),
    [("-n2", "shared True", ""), ("--cov", "shared False", "started cold: coverage measures it")],
)
def test_the_option_and_the_ini_under_xdist_and_coverage(
    tmp_path, without_frameworks, option, expected, summary
):
    script(tmp_path, TESTS, "test_app.py")
    script(tmp_path, "import os; PID = os.getpid()", "library.py")
    script(tmp_path, "import library, os; print('shared', library.PID != os.getpid()); input()")
    script(tmp_path, "[pytest]\nterminal_warm_modules = library", "pytest.ini")
    script(tmp_path, "[run]\npatch = subprocess\nsigterm = true\nsource_dirs = .", ".coveragerc")
    command = [sys.executable, "-m", "pytest", "-q", "--terminal-warm", option]
    env = clean_environment(EXPECTED=expected, **without_frameworks)
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert summary in done.stdout
    assert ("started cold" in done.stdout) == bool(summary)
    assert not any(map(psutil.pid_exists, map(int, (tmp_path / "templates").read_text().split())))
