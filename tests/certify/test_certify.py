"""`twinstrument certify`, on a release without a target and on copies that were changed."""

import json
import os
import shutil
import subprocess
import sys

import importlib_metadata
import pytest

from tests.support import REPOSITORY, clean_environment
from tests.support.environments import new_environment, uv
from tests.support.tiny_apps import command, copy_installed, installed, write_app
from twinstrument.testing import expect

CHANGES = {
    "urwid routing": (
        "urwid",
        "widget/padding.py",
        ("col - left, row", "col, row"),
        "the pointer oracle failed: seed",
    ),
    "urwid layout": (
        "urwid",
        "canvas/_composite.py",
        ("shards_trim_top(self.shards, top)", "shards_trim_rows(self.shards, self.rows() - top)"),
        "the geometry oracle failed: seed",
    ),
    "prompt_toolkit routing": (
        "prompt_toolkit",
        "key_binding/bindings/mouse.py",
        ("        x -= 1\n", "        x -= 2\n"),
        "the pointer oracle failed: a press",
    ),
    "a function that is gone": (
        "urwid",
        "canvas/_composite.py",
        ("def trim_end(", "def cut_end("),
        "CompositeCanvas.trim_end",
    ),
}  # fmt: skip


@pytest.mark.parametrize("kind", CHANGES)
def test_a_changed_copy_is_refused_with_the_cause(tmp_path, kind):
    name, file, (old, new), complaint = CHANGES[kind]
    path = copy_installed(name, tmp_path / "checkout") / file
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    wanted = f"{name}=={installed(name).version}"
    done = command("certify", wanted, "--source", "checkout", cwd=tmp_path)
    assert (done.returncode, complaint in done.stderr) == (1, True), done.stderr
    assert "No target was written" in done.stderr
    assert not list(tmp_path.glob("twinstrument-targets/*/*"))


def test_a_distributions_patched_copy_is_certified_and_then_instrumented(tmp_path, terminal):
    version = installed("prompt_toolkit").version
    root = copy_installed("prompt_toolkit", tmp_path / "site", version)
    (root / "renderer.py").write_text((root / "renderer.py").read_text() + "\nPATCHED = True\n")
    done = command("certify", "Prompt-Toolkit", "==", version, cwd=tmp_path, PYTHONPATH=root.parent)
    assert done.returncode == 0, done.stderr
    for oracle in ("geometry", "pointer", "focus", "parity"):
        assert f"{oracle} passed" in done.stdout
    (target,) = tmp_path.glob("twinstrument-targets/prompt_toolkit/*.json")
    assert json.loads(target.read_text())["archive"] is None

    source = "from prompt_toolkit import prompt; prompt('Name: ')"
    options = {"env": {"PYTHONPATH": root.parent}, "search": [tmp_path], "timeout": 30_000}
    app = terminal.launch(["app.py"], files={"app.py": source}, **options)
    expect(app.get_by_label("Name")).to_be_focused()


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    """The working tree as a git repository of its own, less one shipped target."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    folder = tmp_path_factory.mktemp("snapshot")
    for name in ("twinstrument", "patches", "targets"):
        shutil.copytree(
            REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(REPOSITORY / name, folder)
    (folder / "targets" / "urwid" / "2.6.16.json").unlink()
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "snapshot"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout_it_builds_and_runs(snapshot, tmp_path, terminal, source):
    python = new_environment(tmp_path / "venv", sys.executable)
    if source == "wheel":
        uv("build", "--wheel", "--out-dir", tmp_path, snapshot)
        (package,) = tmp_path.glob("*.whl")
    else:
        package = f"git+{snapshot.as_uri()}"
    version = "2.6.16" if source == "wheel" else "2.6.0"
    uv("pip", "install", "--python", python, package, f"urwid=={version}")
    assert not {"patches", "targets"} & set(
        os.listdir(next(tmp_path.glob("venv/lib/*/site-packages")))
    )
    variables = {"cwd": tmp_path, "python": python, "TWINSTRUMENT_CACHE_DIR": tmp_path / "cache"}

    if source == "wheel":
        assert "twinstrument certify urwid==2.6.16" in command("doctor", **variables).stdout
        done = command("certify", "urwid==2.6.16", **variables)
        assert done.returncode == 0, done.stderr
        made = json.loads((tmp_path / "twinstrument-targets/urwid/2.6.16.json").read_text())
        shipped = json.loads((REPOSITORY / "targets/urwid/2.6.16.json").read_text())
        assert (made["archive"], made["files"]) == (shipped["archive"], shipped["files"])
        assert "[testing] extra" in command("inspect", "app.py", **variables).stderr
    else:
        assert (
            "built urwid 2.6.0" in command("build", "--framework", "urwid==2.6", **variables).stdout
        )
    assert json.loads(command("targets", "--json", **variables).stdout)["frameworks"]
    app = terminal.launch(
        [write_app(tmp_path, "urwid")],
        python=python,
        search=[tmp_path],
        env={"TWINSTRUMENT_CACHE_DIR": tmp_path / "cache"},
        timeout=30_000,
    )
    expect(app).to_exit(7)
    assert app._driver.state.has_shown_a_tree


@pytest.mark.parametrize(
    ("version", "summary", "message"),
    [("6.2.5", "1 failed, 1 passed, 1 error", "pytest>=8"), ("7.0.0", "1 failed, 2 passed", "")],
)
def test_an_old_pytest_that_has_us_installed_still_runs(tmp_path, version, summary, message):
    old = tmp_path / "old"
    uv("pip", "install", "--python", sys.executable, "--target", old, f"pytest=={version}")
    (tmp_path / "test_it.py").write_text(
        "def test_passes(): pass\ndef test_fails(): assert 0\ndef test_ours(terminal): pass\n"
    )
    (entry,) = importlib_metadata.entry_points(group="pytest11", name="twinstrument")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", entry.module, "test_it.py"],
        cwd=tmp_path,
        env=clean_environment(PYTHONPATH=old, PYTEST_DISABLE_PLUGIN_AUTOLOAD=1),
        capture_output=True,
        text=True,
    )
    assert summary in done.stdout, done.stdout + done.stderr
    assert message in done.stdout


FIRST_USE = """
import pytest
from twinstrument.testing import expect

@pytest.mark.parametrize("number", range(4))
def test(terminal, number):
    source = "from prompt_toolkit import prompt; prompt('Name: ')"
    app = terminal.launch(["app.py"], files={"app.py": source}, timeout=30_000)
    expect(app.get_by_label("Name")).to_be_focused()
"""


def test_pytest_certifies_an_unknown_release_once_among_its_workers(tmp_path):
    copy_installed("prompt_toolkit", tmp_path / "site", "3.0.999+new")
    # One that cannot be certified, and that the app does not use, must not stop the run.
    copy_installed("urwid", tmp_path / "site", "2.1.2")
    (tmp_path / "pytest.ini").write_text("[pytest]\npythonpath = site\n")
    (tmp_path / "test_it.py").write_text(FIRST_USE)

    def run(*options):
        return subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "--junitxml=report.xml", "test_it.py", *options],
            cwd=tmp_path,
            env=clean_environment(),
            capture_output=True,
            text=True,
        ).stdout

    assert "3.0.999+new is not certified" in run("-x")
    first = run("--terminal-certify", "-n2")
    assert "4 passed" in first, first
    assert "twinstrument: certified prompt_toolkit 3.0.999+new" in first
    assert "twinstrument: urwid 2.1.2 could not be certified" in first
    assert (tmp_path / "report.xml").read_text().count('"terminal-certify"') == 2
    assert len(list(tmp_path.glob("twinstrument-targets/*/*.json"))) == 1
    again = run("--terminal-certify", "-k0")
    assert ("1 passed" in again, "certified prompt_toolkit" in again) == (True, False)
