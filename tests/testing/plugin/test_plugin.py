"""The pytest plugin as a user meets it, in a pytest of its own."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import clean_environment
from tests.support.counters import counter_source
from tests.support.playing import script, start
from twinstrument.testing import expect, launch
from twinstrument.testing.launching import LaunchOptions


@pytest.fixture
def project(tmp_path):
    """A folder with an app. Call it with the body of a test, and pytest's options."""
    script(tmp_path, counter_source("urwid"))

    def run(body, *options):
        head = "from pathlib import Path\nfrom twinstrument.testing import expect\n"
        head += "def test_it(terminal):\n    app = terminal.launch(['app.py'], timeout=30_000)\n"
        (tmp_path / "test_app.py").write_text(head + "".join(f"    {line}\n" for line in body))
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *options]
        env = clean_environment(PYTHONDONTWRITEBYTECODE=1)
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_a_plain_assert_that_fails_shows_the_apps_logs(project, tmp_path):
    script(tmp_path, counter_source("urwid", "import logging; logging.error('disk full')"))
    done = project(["assert (app.home / 'saved').exists()"])
    assert re.search("Captured log of app.py -+\nERROR root: disk full", done.stdout), done.stdout


def test_a_run_that_does_not_use_it_imports_nothing_more(project, tmp_path):
    script(tmp_path, """
        import sys
        def test():
            packages = ("twinstrument", "pyghostty", "termwright")
            ours = {name for name in sys.modules if name.startswith(packages)}
            ours = {name for name in ours if "._pytest" not in name}
            assert ours == {"twinstrument", "twinstrument.testing", "twinstrument.testing._current"}
    """, "test_other.py")  # fmt: skip
    done = project([], "test_other.py")
    assert done.returncode == 0, done.stdout


def test_a_trace_is_kept_on_failure_and_its_path_is_printed(project, tmp_path):
    assert project(["app.press('n')"], "--terminal-trace=retain-on-failure").returncode == 0
    assert not list(tmp_path.glob("test-results/*"))
    typed = "app.get_by_label('PIN').fill('hunter' + '2')"
    failing = "expect(app.get_by_text('count 9')).to_be_visible(timeout=0)"
    done = project([typed, failing], "--terminal-trace=retain-on-failure", "-n", "1", "-l")
    (trace,) = tmp_path.glob("test-results/*.html")
    assert f"Trace: {trace}" in done.stdout
    assert "hunter2" not in done.stdout
    assert "twinstrument/testing/" not in done.stdout, "the traceback should end at the test's line"
    assert project([], "--terminal-trace=on", "--terminal-output=elsewhere").returncode == 0
    assert len(list(tmp_path.glob("elsewhere/*.html"))) == 1


def test_the_update_flag_writes_exact_outlines_and_never_a_partial_one(project, tmp_path):
    exact = "expect(app).to_match_tree(Path('trees/a.tree'), timeout=300)"
    assert project([exact], "--terminal-update-snapshots").returncode == 0
    saved = tmp_path / "trees" / "a.tree"
    assert saved.read_text().startswith('# twinstrument tree 1\n- text "count 0"\n')
    changed = ["app.press('n')", "expect(app).to_contain_text('count 1')"]
    assert '+- text "count 1"' in project([*changed, exact]).stdout
    partial = exact.replace("timeout", "partial=True, timeout")
    assert project([*changed, partial], "--terminal-update-snapshots").returncode == 1
    assert "count 0" in saved.read_text()
    screen = "expect(app).to_match_screen('a.screen', timeout=300)"
    assert project([*changed, exact, screen], "--terminal-update-snapshots").returncode == 0
    assert "\n|count 1 " in (tmp_path / "a.screen").read_text()
    assert "count 1" in saved.read_text()


def test_coverage_measures_an_app_that_is_still_running_at_the_end(project, tmp_path):
    settings = '[tool.coverage.run]\npatch = ["subprocess"]\nsigterm = true\nsource_dirs = ["."]\n'
    (tmp_path / "pyproject.toml").write_text(settings)
    done = project(["app.press('n')"], "--cov", "--cov-report=json")
    assert done.returncode == 0, done.stdout
    executed = json.loads((tmp_path / "coverage.json").read_text())["files"]["app.py"][
        "executed_lines"
    ]
    assert counter_source("urwid").splitlines().index("    count += 1") + 1 in executed


def test_the_app_imports_from_pytests_pythonpath(project, tmp_path):
    (tmp_path / "src").mkdir()
    script(tmp_path / "src", "GREETING = 'from src'", "words.py")
    script(tmp_path, counter_source("urwid", "import words; show(words.GREETING)"))
    done = project(["expect(app).to_contain_text('from src')"], "-o", "pythonpath=src")
    assert done.returncode == 0, done.stdout


def test_a_bad_annotation_is_told_to_the_tests_author(terminal, fails):
    extra = "from twinstrument import annotate; annotate(status, role='lable')"
    app = start(terminal, counter_source("urwid", extra))
    with fails("Bad annotations", "app.py:", "`role` of Text is 'lable'"):
        expect(app.get_by_role("heading")).to_be_visible(timeout=0)
    with pytest.warns(UserWarning, match="bad annotation: app.py:.* 'lable'"):
        app.close()


def test_launch_works_without_the_fixture_and_sets_the_scene(tmp_path, monkeypatch):
    (package := tmp_path / "my project é" / "tool").mkdir(parents=True)
    script(package, """
        import os, pathlib, sys
        print(sys.argv[1:], os.environ["LANG"], os.environ.get("MODE"), os.environ.get("SECRET"))
        print(tuple(os.get_terminal_size()), os.getcwd() == os.environ["HOME"])
        print(pathlib.Path("~/.config/rc").expanduser().read_text())
        input()
    """, "__main__.py")  # fmt: skip
    monkeypatch.chdir(package.parent)
    monkeypatch.setenv("SECRET", "outer")
    options = {"env": {"MODE": "x"}, "files": {".config/rc": "seeded"}, "locale": "C"}
    with launch("-m tool 'a b'", size=(60, 9), **options) as app:
        expect(app).to_contain_text(re.compile(r"\['a b'\] C x None\n\(60, 9\) True\nseeded"))
        assert app.home != Path.home()
    with pytest.raises(ProcessLookupError):
        os.kill(app.pid, 0)
    with pytest.raises(RuntimeError, match="closed"):
        app.press("Enter")
    with pytest.raises(ValueError, match="outside HOME"):
        launch(["-m", "tool"], files={"../rc": ""})


def test_the_fixture_takes_the_options_that_launch_has_and_documents(terminal):
    assert list(LaunchOptions.__annotations__) == list(launch.__kwdefaults__)
    assert re.findall(r"(?m)^\s*(\w+): ", launch.__doc__) == ["command", *launch.__kwdefaults__]
    with pytest.raises(TypeError, match="no option 'sise'; it has size, "):
        terminal.launch(["app.py"], sise=(1, 1))
