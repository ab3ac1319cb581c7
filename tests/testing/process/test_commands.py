"""What `launch` makes of a command, and of its streams."""

import os
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from twinstrument.testing import expect
from twinstrument.testing._process import commands

PYTHON = sys.executable


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Files beside a test, an empty working directory, and another environment."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "cwd").mkdir()
    (folder / "empty").mkdir()
    venv.create(folder / "other", symlinks=True)
    other = folder / "other/bin/python"
    executables = {
        "start.sh": "#!/bin/sh",
        "env.py": "#!/usr/bin/env python3",
        "options": "#!/usr/bin/env -S python3 -X dev",
        "system.py": "#!/usr/bin/python3",
        "system": "#!/usr/bin/python3 -I",
        "pinned.py": f"#!{other}",
        "uv.py": "#!/usr/bin/env -S uv run --script",
        "other/bin/todo": f"#!{other} -E",
    }
    for name, line in {**executables, "app.py": "", "plain.sh": "#!/bin/sh -e"}.items():
        (folder / name).write_text(line + "\n")
        (folder / name).chmod(0o755 if name in executables else 0o644)
    return folder


def resolved(project, command, python=None, path=os.environ["PATH"]):
    resolver = commands.Resolver([project / "cwd", project], python, path)
    found = resolver.resolve(commands.split(command))
    return " ".join(found.argv).replace(PYTHON, "OURS").replace(f"{project}/", ""), found.is_python


@pytest.mark.parametrize(
    ("command", "python", "argv", "is_python"),
    [
        ("app.py -X", None, "OURS app.py -X", True),
        ("-X dev -uWerror app.py", None, "OURS -X dev -uWerror app.py", True),
        ("python3 -Bmpkg app.py", None, "OURS -Bmpkg app.py", True),
        ("python -c pass", "other/bin/python", "other/bin/python -c pass", True),
        ("other/bin/python app.py", None, "other/bin/python app.py", True),
        ("todo -v", "other/bin/python", "other/bin/python other/bin/todo -v", True),
        ("other/bin/todo", None, "other/bin/python other/bin/todo", True),
        ("env.py", None, "OURS env.py", True),
        ("options", None, "OURS -X dev options", True),
        ("system.py", None, "OURS system.py", True),
        ("system", None, "system", True),
        ("pinned.py", None, "pinned.py", True),
        ("pinned.py", PYTHON, "OURS pinned.py", True),
        ("uv.py", None, "uv.py", False),
        ("start.sh 'a|b'", None, "start.sh a|b", False),
        ("plain.sh", None, "/bin/sh -e plain.sh", False),
    ],
)
def test_which_interpreter_runs_a_command(project, command, python, argv, is_python):
    assert resolved(project, command, python) == (argv, is_python)


def test_a_shells_script_is_found_where_a_python_script_would_be(project):
    resolver = commands.Resolver([project / "cwd", project], None, os.defpath)
    assert resolver.resolve(["sh", "-e", "plain.sh"]).argv[1:] == ["-e", str(project / "plain.sh")]
    assert resolver.resolve(["sh", "-c", "app.py"]).argv[1:] == ["-c", "app.py"]


@pytest.mark.parametrize(
    ("command", "error", "message"),
    [
        ("app.py < in.txt", ValueError, "stdin="),
        ("cat x|app.py", ValueError, r"\['sh', '-c', 'cat x\|app.py'\]"),
        ("app.py > out", ValueError, "stdout="),
        ("cd x && app.py", ValueError, "not run by a shell"),
        ("no-such-program", FileNotFoundError, "nor a program on PATH"),
        ("sh gone.sh", FileNotFoundError, "no 'gone.sh' in"),
        ("-X dev gone.py", FileNotFoundError, "no 'gone.py' in"),
        ("gone/bin/python app.py", FileNotFoundError, "no interpreter"),
        ("./empty", FileNotFoundError, "no __main__.py"),
    ],
)
def test_a_bad_command_is_refused(project, command, error, message):
    with pytest.raises(error, match=message):
        resolved(project, command)


def test_what_only_the_system_can_tell_fails_the_launch(terminal, tmp_path):
    (script := tmp_path / "script").write_text("#!/no/such/interpreter\n")
    script.chmod(0o755)
    with pytest.raises(FileNotFoundError, match="#! line"):
        terminal.launch([script])
    with pytest.raises(ValueError, match="started with -I"):
        terminal.launch(["-I", "-c", "pass"], setup="pass")


SEEN = """
import os, sys, urwid
print(sys.argv, sys.orig_argv[1:], sys.path, sys.flags, sys.excepthook is sys.__excepthook__)
print(os.environ["PYTHONPATH"], sys.modules["sitecustomize"].RAN, "termwright" in sys.modules)
"""


def test_the_app_sees_what_python_would_show_it_with_its_own_sitecustomize(terminal, tmp_path):
    files = {"app.py": SEEN, "lib/sitecustomize.py": "RAN = True"}
    env, command = {"PYTHONPATH": str(tmp_path / "lib")}, ["-X", "dev", "app.py", "a b"]
    app = terminal.launch(command, home=tmp_path, files=files, env=env, stdout="logs/seen")
    expect(app).to_exit(timeout=30_000)
    env |= {"PYTHONUSERBASE": site.getuserbase(), "LANG": "C.UTF-8"}
    plain = subprocess.check_output([PYTHON, *command], cwd=tmp_path, env=env, text=True)
    assert (tmp_path / "logs/seen").read_text() == plain
    assert app.screen_text() == ""


PICKER = """
import sys
from prompt_toolkit import PromptSession
from prompt_toolkit.input import create_input
from prompt_toolkit.output import create_output
lines = sys.stdin.read().split()
session = PromptSession(input=create_input(open("/dev/tty")), output=create_output(sys.stderr))
print(lines[int(session.prompt(f"One of {len(lines)}: "))])
"""


def test_a_picker_reads_a_pipe_and_writes_a_file(terminal):
    lines = "".join(f"é{number}\n" for number in range(50_000))  # more than a pipe holds
    app = terminal.launch("pick.py", files={"pick.py": PICKER}, stdin=lines, stdout="out")
    app.get_by_role("textbox", name="One of 50000").fill("7", timeout=30_000)
    app.press("Enter")
    expect(app).to_exit(timeout=30_000)
    assert (app.home / "out").read_text() == "é7\n"


def test_stdin_may_be_bytes_or_a_file_and_is_never_emptied(terminal, tmp_path):
    (tmp_path / "in").write_bytes(b"\xff\0")
    for stdin in (b"\xff\0", Path("in")):
        app = terminal.launch(["od", "-An", "-tx1"], cwd=tmp_path, stdin=stdin)
        expect(app).to_contain_text("ff 00")
    with pytest.raises(ValueError, match="also stdin="):
        terminal.launch(["cat"], cwd=tmp_path, stdin=Path("in"), stdout="in")
    with pytest.raises(FileNotFoundError, match="no 'gone' in"):
        terminal.launch(["cat"], cwd=tmp_path, stdin=Path("gone"), stdout="in")
    assert (tmp_path / "in").read_bytes() == b"\xff\0"


def test_the_launchers_option_is_refused_with_the_remedy(terminal):
    with pytest.raises(ValueError, match=r"no --framework.*remove it"):
        terminal.launch("--framework urwid app.py")


@pytest.mark.parametrize(
    ("command", "script"),
    [
        ("python3 -X dev job.py -c config", "job.py"),
        ("python -um tools.job", "tools.job"),
        ("python -ISc print(1)", ""),
        ("bash -e job.sh", "job.sh"),
        ("bash -lc true", ""),
        ("node --no-warnings job.js", "job.js"),
        ("node -e 1", ""),
        ("sleep 5", ""),
    ],
)
def test_a_report_names_a_program_by_its_script_and_never_by_its_source(command, script):
    program, *arguments = command.split()
    assert commands.script_of(program, arguments) == script
