"""A framework is instrumented whole or not at all, and the debug log says which."""

import json

import coverage
import pytest

from tests.support.tiny_apps import (
    DRAWS,
    FRAMEWORKS,
    append_comment,
    command,
    copy_installed,
    installed,
    launch,
    python_under_driver,
    write_app,
)
from twinstrument.catalog.copies import matching_target

INSTALL = "import twinstrument; assert twinstrument.install() and twinstrument.install()"
NOTHING_IS_PATCHED = "assert 'twinstrument.loader.patching.sites' not in sys.modules"

both = pytest.mark.parametrize("framework", FRAMEWORKS)


@both
def test_install_instruments_without_importing_the_build(tmp_path, framework):
    lean = "assert not {'libcst', 'packaging', 'twinstrument.build'} & sys.modules.keys()"
    ended = python_under_driver(write_app(tmp_path, framework, INSTALL, lean))
    assert ended.has_tree
    assert f"instrumented {installed(framework).label} from" in ended.log
    assert ended.hello["probe"]["framework"] == "prompt_toolkit+urwid"


def test_choosing_a_framework_leaves_the_other_untouched(tmp_path):
    app = write_app(tmp_path, "urwid", after=NOTHING_IS_PATCHED)
    ended = launch("--framework", "Prompt-Toolkit", app)
    assert ended.hello["probe"]["framework"] == "prompt_toolkit"
    assert "another framework was chosen" in ended.log
    assert not ended.has_tree


@both
def test_a_framework_imported_before_install_runs_untouched(tmp_path, framework):
    app = write_app(tmp_path, framework, f"import {framework}; {INSTALL}", NOTHING_IS_PATCHED)
    ended = python_under_driver(app)
    assert "was imported before twinstrument.install(); call install() first" in ended.complaint
    assert framework not in ended.hello["probe"]["framework"]


@both
def test_one_changed_file_leaves_every_file_unpatched(tmp_path, framework):
    version = installed(framework).version
    changed = max(matching_target(installed(framework)).files)
    append_comment(copy_installed(framework, tmp_path, version) / changed)
    app = write_app(tmp_path, framework, after=NOTHING_IS_PATCHED)
    ended = launch("--framework", framework, app)
    assert f"`twinstrument certify {framework}=={version}`; changed: {changed}" in ended.complaint
    assert ended.hello is None
    assert ended.output == python_under_driver(app).output

    doctor = command("doctor", PYTHONPATH=tmp_path)
    assert doctor.returncode == 1
    assert f"{framework} {version}: not instrumented" in doctor.stdout
    assert f"changed: {changed}" in doctor.stdout
    assert f"it shadows {framework} {version}" in doctor.stdout


def test_an_uncertified_release_is_reported_only_if_the_app_imports_it(tmp_path):
    copy_installed("urwid", tmp_path, "99.0")
    ended = launch(write_app(tmp_path, "urwid", after=NOTHING_IS_PATCHED))
    assert "urwid 99.0 is not certified; run `twinstrument certify urwid==99.0`" in ended.complaint
    ended = launch(write_app(tmp_path, "prompt_toolkit"))
    assert (ended.has_tree, ended.complaint) == (True, "")


def test_an_uncertified_addon_costs_only_its_items(tmp_path):
    copy_installed("questionary", tmp_path, "99.0")
    ended = launch(write_app(tmp_path, "prompt_toolkit", "import questionary"))
    assert (ended.has_tree, ended.complaint) == (True, "")
    assert "publishes no items" in ended.log
    assert "twinstrument certify questionary==99.0" in ended.log


@both
def test_a_second_copy_on_the_path_is_judged_by_itself(tmp_path, framework):
    vendor = tmp_path / "vendor"
    copy_installed(framework, vendor)
    shadow = f"sys.path.insert(0, {str(vendor)!r})"
    ended = launch(write_app(tmp_path, framework, shadow, NOTHING_IS_PATCHED))
    assert f"twinstrument certify {framework}==VERSION --source" in ended.complaint


def test_a_certified_second_copy_is_patched_and_its_folder_is_left_as_it_was(tmp_path):
    root = copy_installed("urwid", tmp_path, installed("urwid").version)

    def contents():
        return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}

    app = write_app(tmp_path, "urwid", after=f"assert urwid.__path__ == [{str(root)!r}]")
    python_under_driver(app)  # Python writes its own .pyc files
    before = contents()
    assert launch(app).has_tree
    assert contents() == before


@both
def test_coverage_measures_the_frameworks_own_lines(tmp_path, framework):
    app = write_app(tmp_path, framework)
    root = installed(framework).root
    edited = {"urwid": "widget/text.py", "prompt_toolkit": "renderer.py"}[framework]

    def measured(name, *runner):
        options = [f"--data-file={tmp_path / name}", f"--include={root / edited}"]
        ended = python_under_driver("-m", "coverage", "run", *options, *runner, app)
        data = coverage.CoverageData(tmp_path / name)
        data.read()
        return ended.has_tree, set(data.lines(str(root / edited)))

    has_tree, lines = measured("ours", "-m", "twinstrument.run")
    assert has_tree
    assert lines == measured("plain")[1]


@both
def test_a_debugger_stops_on_a_line_of_patched_code(tmp_path, framework):
    function = {
        "urwid": "urwid.CompositeCanvas.__init__",
        "prompt_toolkit": "prompt_toolkit.renderer.Renderer.render",
    }[framework]
    debugger = f"""
import bdb, inspect, re, {framework}
source, first = inspect.getsourcelines({function})
line = first + next(n for n, text in enumerate(source) if re.match(" {{8}}if .*:$", text))
stops = []
class Debugger(bdb.Bdb):
    def user_line(self, frame):
        stops.append((frame.f_code.co_qualname, frame.f_lineno))
        self.set_continue()
debugger = Debugger()
debugger.set_break(inspect.getsourcefile({function}), line)
debugger.set_trace()
"""
    check = f"sys.settrace(None); assert ({function}.__qualname__, line) in stops, stops"
    assert launch(write_app(tmp_path, framework, debugger, check)).has_tree


@both
def test_pytests_import_hook_does_not_displace_ours(tmp_path, framework):
    (tmp_path / "conftest.py").write_text(
        f"import pytest; pytest.register_assert_rewrite({framework!r})"
    )
    (tmp_path / "test_app.py").write_text(f"{DRAWS[framework]}\ndef test(): assert 1 + 1 == 3\n")
    (tmp_path / "app.py").write_text(
        "import pytest\nraise SystemExit(6 + pytest.main(['-s', '-p', 'no:cacheprovider']))"
    )
    variables = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1, "PYTHONDONTWRITEBYTECODE": 1}
    ended = launch("app.py", cwd=tmp_path, **variables)
    assert ended.has_tree
    assert b"(1 + 1) == 3" in ended.output  # pytest still rewrote the test


def test_hello_is_out_before_the_apps_first_line_and_any_build(tmp_path):
    # In a launched app, install() only reports whether the driver has acknowledged us.
    (tmp_path / "app.py").write_text(f"{INSTALL}\nraise SystemExit(7)")
    ended = launch(tmp_path / "app.py", TWINSTRUMENT_CACHE_DIR=tmp_path / "cache")
    assert ended.hello is not None
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("setting", ["variable", "pyproject", "usual folder"])
def test_a_target_of_the_users_own_is_found(tmp_path, setting):
    project = tmp_path / "mon projet é"
    (project / "src").mkdir(parents=True)
    root = copy_installed("urwid", project / "src")  # as a checkout: no metadata
    folder = project / ("twinstrument-targets" if setting == "usual folder" else "our targets")
    path = matching_target(installed("urwid"))._replace(archive=None).write(folder)
    saved = json.dumps(json.loads(path.read_text()), indent="\t").replace("\n", "\r\n")
    path.write_text(saved, encoding="utf-8-sig")
    variables = {"TWINSTRUMENT_TARGETS": f"{folder}/" if setting == "variable" else ""}
    if setting == "pyproject":
        text = '[tool.twinstrument]\r\ntargets = "our targets"\r\n'
        (project / "pyproject.toml").write_text(text, encoding="utf-8-sig")
    ended = launch(write_app(project / "src", "urwid"), cwd=tmp_path, **variables)
    assert ended.has_tree
    assert f"instrumented urwid at {root}" in ended.log
