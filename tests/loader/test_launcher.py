"""The launcher against the interpreter itself."""

import py_compile
import subprocess
import sys
import zipapp
from pathlib import Path

import pytest

from tests.support import clean_environment
from tests.support.session import Session
from tests.support.tiny_apps import FRAMEWORKS, launch, python_under_driver, write_app
from twinstrument.testing._process.environment import launcher

REPORT = """
import signal, sys, threading, __main__
print(sys.argv, sys.orig_argv[1:], sys.path, __main__.__dict__ is globals())
print({k: v for k, v in globals().items() if k in ("__name__", "__file__", "__package__")})
print(list(globals()), type(__loader__), __spec__ and __spec__.name, type(__builtins__))
print([signal.getsignal(number) for number in (2, 13, 15, 28)], threading.active_count())
print(sys.excepthook is sys.__excepthook__, [type(finder) for finder in sys.meta_path])
"""
ENDINGS = {
    "status": "raise SystemExit(3)",
    "message": "raise SystemExit('bye')",
    "exception": "def f():\n    return 1 / 0\ntry: f()\nexcept Exception: {}['key']",
    "own hook": "import sys, traceback\nsys.excepthook = lambda *e: traceback.print_tb(e[2])\n1/0",
    "syntax": "def broken(:",
    "interrupt": "from signal import *\nsignal(SIGINT, default_int_handler)\nraise_signal(SIGINT)",
    "terminate": "import signal\nsignal.raise_signal(signal.SIGTERM)",
    "late work": "import atexit\nlate = 1\natexit.register(lambda: print(late))",
    "spawn": "import multiprocessing as m\ndef f(): print(__name__)\n"
    "if __name__ == '__main__': m.get_context('spawn').Process(target=f).start()",
}


def run(arguments, folder, flags=()):
    done = subprocess.run(
        [sys.executable, *flags, *arguments],
        cwd=folder,
        env=clean_environment(),
        capture_output=True,
    )
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def as_python(arguments, folder, flags=()):
    launched = run(["-m", "twinstrument.run", *arguments], folder, flags)
    assert launched == run(arguments, folder, flags)
    return launched


@pytest.fixture(scope="module")
def apps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("apps")
    (folder / "mes données").mkdir()
    (folder / "package").mkdir()
    for name in ("app.py", "mes données/café au lait.py", "package/__main__.py"):
        (folder / name).write_text(REPORT)
    (folder / "link.py").symlink_to("mes données/café au lait.py")
    (folder / "saved.py").write_bytes(b"\xef\xbb\xbf" + REPORT.replace("\n", "\r\n").encode())
    (folder / "latin.py").write_bytes(f"# coding: latin-1\nprint('é'){REPORT}".encode("latin-1"))
    zipapp.create_archive(folder / "package", folder / "app.pyz")
    py_compile.compile(folder / "app.py", folder / "compiled.pyc")
    return folder


@pytest.mark.parametrize(
    "app",
    [
        ["app.py"],
        ["./package/../app.py"],
        ["mes données/café au lait.py"],
        ["link.py"],
        ["saved.py"],
        ["latin.py"],
        ["compiled.pyc"],
        ["package"],
        ["app.pyz"],
        ["-m", "app"],
        ["-mpackage"],
    ],
    ids=" ".join,
)
def test_the_app_sees_what_python_would_show_it(apps, app):
    status, output, _ = as_python([*app, "--framework", "-m", "a b", ""], apps)
    assert status == 0
    assert "'--framework', '-m', 'a b', '']" in output


def test_an_isolated_interpreter_stays_isolated(apps):
    assert f"'{apps}'" not in as_python(["app.py"], apps, flags=["-I"])[1]


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_app_ends_as_it_would_in_python(tmp_path, ending):
    (tmp_path / "app.py").write_text(ENDINGS[ending])
    assert as_python(["app.py"], tmp_path) != (0, "", "")


@pytest.mark.parametrize("module", ["app", "missing"])
def test_a_module_fails_as_it_would_in_python(tmp_path, module):
    (tmp_path / "app.py").write_text(ENDINGS["exception"])
    assert as_python(["-m", module], tmp_path)[0] == 1


def test_a_console_script_runs_from_this_environment(tmp_path):
    script = Path(sys.executable).with_name("twinstrument")
    launched = run(["-m", "twinstrument.run", "twinstrument", "--version"], tmp_path)
    assert launched == run([script, "--version"], tmp_path)
    assert launched[1].startswith("twinstrument ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name the app"),
        (["-m"], "name the app"),
        (["missing.py"], "missing.py': no such file"),
        (["no-such-script"], "neither a file nor a console script"),
        (["."], "a folder with no __main__.py"),
        (["-u", "app.py"], "unknown option '-u'"),
        (["--framework"], "needs a name"),
        (["--framework", "textual", "app.py"], "unknown framework 'textual'; choose from"),
    ],
)
def test_a_bad_command_line_gets_a_message(tmp_path, arguments, message):
    status, output, complaint = run(["-m", "twinstrument.run", *arguments], tmp_path)
    assert (status, output) == (2, "")
    assert message in complaint
    assert "Traceback" not in complaint


@pytest.mark.parametrize("absent", ["TERMWRIGHT_ENDPOINT", "TERMWRIGHT_TOKEN"])
def test_one_variable_alone_leaves_it_dormant(tmp_path, absent):
    (tmp_path / "app.py").write_text(
        "import sys, twinstrument\nprint(twinstrument.install(), sorted(name for name in "
        "sys.modules if name.startswith(('twinstrument', 'termwright'))))"
    )
    with Session(launcher(tmp_path / "app.py"), env={absent: None}) as session:
        assert session.wait_for_exit() == 0
        assert session.output == b"False ['twinstrument', 'twinstrument.errors']\r\n"
        assert (session.server.connections, session.debug_log()) == ([], "")


def test_an_instrumented_traceback_through_patched_code_is_the_plain_one(tmp_path):
    app = tmp_path / "app.py"
    app.write_text(
        "import urwid\nclass Bad(urwid.Text):\n    def render(self, *_, **__): raise KeyError\n"
        "urwid.Filler(urwid.Padding(urwid.Pile([Bad('')]), left=1)).render((9, 9))\n"
    )
    with Session(launcher(app)) as ours, Session([sys.executable, app], driver=False) as plain:
        assert ours.wait_for_exit() == plain.wait_for_exit() == 1
        assert "instrumented urwid" in ours.debug_log()
        assert b"padding.py" in plain.output
        assert ours.output == plain.output


def test_the_apps_own_modules_win_over_those_that_we_imported(tmp_path):
    for name in ("tomllib", "termwright", "libcst"):
        (tmp_path / f"{name}.py").write_text("MINE = True")
    app = write_app(tmp_path, "urwid", "import termwright, tomllib; termwright.MINE, tomllib.MINE")
    assert launch(app.name, cwd=tmp_path).has_tree


CHILDREN = """
import multiprocessing, subprocess
def secrets(): return [name for name in os.environ if name.endswith(("_TOKEN", "_ENDPOINT"))]
assert not secrets()
assert b"TERMWRIGHT_TOKEN" not in subprocess.check_output(["env"])
assert os.system('test -z "$TERMWRIGHT_TOKEN$TERMWRIGHT_ENDPOINT"') == 0
with multiprocessing.get_context("fork").Pool(1) as pool: assert not pool.apply(secrets)
os.execvp("sh", ["sh", "-c", 'test -z "$TERMWRIGHT_TOKEN" && exit 7'])
"""


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_no_child_inherits_the_token(tmp_path, framework):
    assert launch(write_app(tmp_path, framework, after=CHILDREN)).hello is not None


def test_the_token_is_withheld_from_children_even_with_no_session(tmp_path):
    app = write_app(tmp_path, "urwid", "import twinstrument; twinstrument.install()", CHILDREN)
    assert python_under_driver(app, TERMWRIGHT_ENDPOINT=tmp_path / "gone").hello is None
