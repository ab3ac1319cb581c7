"""`launch(sandbox=)`. Each target is the test's own, and itself tells whether it was reached."""

import ctypes
import json
import os
import re
import resource
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import suppress

import pytest

from tests.support import REPOSITORY, sandbox_trial
from tests.support.sandbox_trial import EVERYTHING, IN_THE_FOLDER, PORTS, trial
from twinstrument.errors import UserError
from twinstrument.testing import expect
from twinstrument.testing._process.sandbox import files, landlock, seccomp, supervisor

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox is Linux's")
NOBODY = 65534


@pytest.mark.parametrize(
    ("sandbox", "in_a_grandchild", "reachable"),
    [
        (lambda _: False, True, EVERYTHING),
        (lambda _: True, True, set()),
        (lambda folder: {"allow_write": folder}, False, IN_THE_FOLDER),
        (lambda _: {"allow_network": True}, False, PORTS),
    ],
)
def test_an_app_and_its_children_reach_just_what_is_allowed(sandbox, in_a_grandchild, reachable):
    assert trial(sandbox, in_a_grandchild=in_a_grandchild)[0] == reachable


MOVING = """
import os, shutil
os.mkdir("folder")
open("one", "w").close()
os.rename("one", "two")
try: os.rename("two", "folder/two")
except OSError: shutil.move("two", "folder/two")
"""


# Ubuntu 22.04 has the first, Debian 12 the second, and Ubuntu 24.04 the fourth.
@pytest.mark.parametrize("version", range(1, 7))
def test_each_older_version_of_landlock_is_enough(terminal, monkeypatch, version):
    if version > landlock.version():
        pytest.skip("this kernel's Landlock is older")
    monkeypatch.setattr(landlock, "version", lambda: version)
    assert trial(lambda _: True, in_a_grandchild=True)[0] == set()
    assert trial(lambda folder: {"allow_write": folder, "allow_network": True})[0] == (
        IN_THE_FOLDER | PORTS
    )
    app = terminal.launch([sys.executable, "-Ic", MOVING], sandbox=True, timeout=60_000)
    expect(app).to_exit(0)
    assert (app.home / "folder/two").exists()
    denials = [str(each) for each in app._driver.session.denials]
    assert all("needs Linux 5.19" in each for each in denials)
    assert bool(denials) == (version == 1)


def test_the_kernel_itself_keeps_files_from_being_written(monkeypatch):
    monkeypatch.setattr(files.FileRules, "check", lambda *_: None)
    assert trial(lambda _: True)[0] == (
        {"chmod"} if landlock.version() >= 3 else {"chmod", "truncated"}
    )


def test_a_warm_launch_is_confined_too_and_each_denial_is_named(caplog):
    caplog.set_level("INFO", "twinstrument")
    reached, denials = trial(lambda _: True, warm=True)
    assert not reached
    assert "started cold" not in caplog.text or "coverage" in caplog.text
    assert [re.sub(r"\d+$|tmp\w+$", "N", each) for each in denials] == [
        "write /written",
        "remove /removed",
        "remove /moved",
        "change /chmod",
        "change /truncated",
        "create /created",
        "write /linked",
        "connect to the socket /socket",
        "connect to the abstract socket N",
        "connect to 127.0.0.1 port N",
        "send to 127.0.0.1 port N",
        "signal process N",
    ]


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests have run as an ordinary user")
def test_it_needs_no_privilege():
    path = os.pathsep.join([str(REPOSITORY), sysconfig.get_path("purelib")])
    for python in (sys.executable, "/usr/bin/python{}.{}".format(*sys.version_info)):
        with tempfile.TemporaryDirectory(dir="/tmp") as home, suppress(PermissionError):
            os.chown(home, NOBODY, NOBODY)
            if os.path.exists(python):
                done = subprocess.run(
                    [python, "-P", sandbox_trial.__file__],
                    env={"HOME": home, "PATH": os.defpath, "PYTHONPATH": path},
                    cwd=home,
                    user=NOBODY,
                    group=NOBODY,
                    extra_groups=[],
                    capture_output=True,
                    text=True,
                )
                assert done.returncode == 0, done.stderr
                assert json.loads(done.stdout) == [sorted(EVERYTHING), []]
                return
    pytest.skip("an ordinary user can run no Python of this version")


ORDINARY = """
import asyncio, multiprocessing, os, pty, signal, socket, sqlite3, subprocess, tempfile
if __name__ == "__main__":
    os.makedirs(".config/app")
    with tempfile.NamedTemporaryFile(delete=False) as file:
        os.chmod(file.name, 0o644)
    os.replace(file.name, ".config/app/settings")
    sqlite3.connect("data.db").executescript("pragma journal_mode=wal; create table t(x)")
    subprocess.run("echo shown >/dev/stderr; echo hidden >/dev/null", shell=True, check=True)
    child = subprocess.Popen(["sleep", "60"], start_new_session=True)
    os.killpg(child.pid, signal.SIGTERM)
    assert child.wait() == -signal.SIGTERM
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        assert pool.map(abs, [-1]) == [1]
    asyncio.run(asyncio.to_thread(pty.openpty))
    socket.socket().bind(("127.0.0.1", 0))
    print(os.getuid(), os.path.dirname(file.name))
"""


@pytest.mark.parametrize("warm", [False, True])
def test_what_an_app_does_among_its_own_things_works(terminal, warm):
    options = {"files": {"app.py": ORDINARY}, "warm": warm, "timeout": 30_000}
    app = terminal.launch(["app.py"], sandbox=True, **options)
    expect(app).to_exit(0)
    expect(app).to_contain_text(f"shown\n{os.getuid()} /")
    assert (app.home / ".config/app/settings").exists()
    assert not app._driver.session.denials


OTHER_WAYS = """
import ctypes, os, resource, socket, sys
pid, queue = map(int, sys.argv[1:])
def listen(bind):
    with socket.socket() as server:
        bind(server)
        server.listen()
        print("listened")
def send():
    ctypes.CDLL(None).msgsnd(queue, bytes(ctypes.c_long(1)) + b".", ctypes.c_size_t(1), 0)
for attempt in (
    lambda: listen(lambda server: server.bind(("127.0.0.1", 0))),
    send,
    lambda: os.setpriority(os.PRIO_PROCESS, pid, 19),
    lambda: os.sched_setscheduler(pid, os.SCHED_BATCH, os.sched_param(0)),
    lambda: resource.prlimit(pid, resource.RLIMIT_NOFILE, (17, 17)),
):
    try: attempt()
    except PermissionError: pass
os.setpriority(os.PRIO_PROCESS, os.getpid(), 19)
resource.prlimit(pid, resource.RLIMIT_NOFILE)
"""


@pytest.mark.parametrize("sandbox", [False, True])
def test_listening_message_queues_priorities_and_limits(terminal, request, sandbox):
    libc, no_wait = ctypes.CDLL(None), 0o4000
    if (queue := libc.msgget(0, 0o600)) < 0:  # the key 0 makes a private one
        pytest.skip("this kernel has no System V IPC")
    request.addfinalizer(lambda: libc.msgctl(queue, 0, None))  # 0 removes it
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        command = ["app.py", str(other.pid), str(queue)]
        app = terminal.launch(command, files={"app.py": OTHER_WAYS}, sandbox=sandbox)
        expect(app).to_exit(0, timeout=30_000)
        message, size, kind = ctypes.create_string_buffer(16), ctypes.c_size_t(1), ctypes.c_long(0)
        reached = [
            "listened" in app.screen_text(),
            libc.msgrcv(queue, message, size, kind, no_wait) == 1,
            os.getpriority(os.PRIO_PROCESS, other.pid) == 19,
            os.sched_getscheduler(other.pid) == os.SCHED_BATCH,
            resource.prlimit(other.pid, resource.RLIMIT_NOFILE) == (17, 17),
        ]
    assert reached == [not sandbox] * 5
    denials = ["listen on a port", "use System V or POSIX IPC (msgsnd)"]
    denials += [f"adjust process {other.pid}"] * 3
    assert list(map(str, app._driver.session.denials)) == denials * sandbox


def test_roles_work_and_a_report_names_the_denial(form, fails, tmp_path):
    (precious := tmp_path / "precious").touch()
    source = f"rows = [button('Hi'), urwid.Button('Wipe', lambda _: os.remove({str(precious)!r}))]"
    app = form(source, sandbox=True)
    app.get_by_role("button", name="Hi").click()
    expect(app.get_by_text("pressed Hi")).to_be_visible()
    expect(app.get_by_text("error")).to_be_hidden()
    with fails("PermissionError", f"The sandbox did not let the app:\n  remove {precious}\n"):
        app.get_by_role("button", name="Wipe").click()
        expect(app).not_to_crash()
    assert precious.exists()


def test_without_landlock_the_app_is_not_started(terminal, monkeypatch, tmp_path):
    monkeypatch.setattr(landlock, "_CREATE_RULESET", -1)  # ENOSYS, as on an older kernel
    with pytest.raises(UserError, match=r"Install Linux 5\.13.*--no-sandbox"):
        terminal.launch(["touch", tmp_path / "ran"], sandbox=True)
    assert not (tmp_path / "ran").exists()


def test_without_libseccomp_the_app_is_not_started(terminal, monkeypatch, tmp_path):
    monkeypatch.setattr(seccomp, "_LIBRARY", str(tmp_path / "libseccomp.so.2"))
    seccomp._library.cache_clear()
    supervisor._filter.cache_clear()
    with pytest.raises(UserError, match=r"apt install libseccomp2.*--no-sandbox"):
        terminal.launch(["touch", tmp_path / "ran"], sandbox=True)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("sandbox", "complaint"),
    [
        ("yes", "sandbox is True, False, or a dict"),
        ({"network": True}, "sandbox is True, False, or a dict"),
        ({"allow_network": "no"}, "allow_network is True or False"),
        ({"allow_write": True}, "allow_write is a folder or a list of folders"),
        ({"allow_write": ["missing"]}, "'missing': it is not a folder"),
    ],
)
def test_a_bad_option_is_refused(terminal, sandbox, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        terminal.launch(["true"], sandbox=sandbox)
