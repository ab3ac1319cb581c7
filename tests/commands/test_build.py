"""`twinstrument build`, `doctor` and the requirements that people type."""

import zipfile

import pytest

from tests.support import release_path
from tests.support.tiny_apps import command, installed, launch, write_app
from twinstrument.build.requirements import parse_requirement, resolve
from twinstrument.cli import main


@pytest.mark.parametrize(
    ("typed", "release"),
    [
        ("urwid==2.6", "urwid 2.6.0"),
        ("urwid==2.6.*", "urwid 2.6.16"),
        ("urwid>=2.6,<3", "urwid 2.6.16"),
        ("urwid~=2.6.1", "urwid 2.6.16"),
        (" URWID[curses]==v2.6.16\n", "urwid 2.6.16"),
        ("'urwid==2.6.16'", "urwid 2.6.16"),
        ("Prompt-Toolkit == 3.0.53", "prompt_toolkit 3.0.53"),
        ("prompt.toolkit\N{NO-BREAK SPACE}(==3.0.36)", "prompt_toolkit 3.0.36"),
        ("inquirerpy==0.3.4", "InquirerPy 0.3.4"),
    ],
)
def test_a_requirement_resolves_to_the_newest_certified_release(typed, release):
    assert resolve(parse_requirement(typed)).label == release


@pytest.mark.parametrize(
    ("typed", "reason", "nearest"),
    [
        ("urwid==2.6.99", "run `twinstrument certify urwid==2.6.99`", "2.6.16"),
        ("urwid<2", "no certified release matches urwid<2", "2.6.0"),
        ("urwid=2.6.16", "not a requirement", "2.6.16"),
        ("urwid 2.6.16", "not a requirement", "2.6.16"),
        ("urwid-2.6.16", "unknown framework", "2.6.16"),
        ("prompt toolkit@3.0.36", "not a requirement", "3.0.36"),
        ("textual==1", "unknown framework 'textual'", "prompt_toolkit==3.0."),
        ("", "not a requirement", "urwid=="),
    ],
)
def test_a_bad_requirement_gets_one_line_with_the_nearest_releases(capsys, typed, reason, nearest):
    assert main(["build", "--framework", typed]) == 1
    output, complaint = capsys.readouterr()
    assert (output, complaint.count("\n")) == ("", 1)
    assert reason in complaint
    assert nearest in complaint.partition("certified releases")[2]


def test_a_release_that_is_not_installed_is_downloaded_and_then_starts_warm(tmp_path):
    cache = {"TWINSTRUMENT_CACHE_DIR": tmp_path / "cache"}
    built = command("build", "--framework", "urwid", "==", "2.6", **cache)
    assert built.returncode == 0
    summary, note = built.stdout.splitlines()
    assert summary.startswith("built urwid 2.6.0 ")
    assert f"`twinstrument build --framework urwid=={installed('urwid').version}`" in note

    app = write_app(tmp_path, "urwid")
    ended = launch(app, PYTHONPATH=release_path("urwid", "2.6.0"), **cache)
    assert ended.has_tree
    assert "cache miss" not in ended.log


def test_a_download_with_another_hash_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "urwid-2.6.16-py3-none-any.whl", "w") as wheel:
        wheel.writestr("urwid/__init__.py", "")
    index = {"PIP_NO_INDEX": 1, "PIP_FIND_LINKS": tmp_path}
    cache = tmp_path / "cache"
    refused = command("build", "--framework=urwid==2.6.16", TWINSTRUMENT_CACHE_DIR=cache, **index)
    assert refused.returncode == 1
    assert "do not match the hashes" in refused.stderr.lower()
    assert [path for path in cache.rglob("*") if path.is_file()] == []


def test_the_diff_is_the_same_every_time():
    first, second = (
        command("build", "--framework", "questionary", "--diff", PYTHONHASHSEED=seed).stdout
        for seed in (1, 2)
    )
    assert first == second
    assert first.startswith("--- a/questionary/")
    assert "+import twinstrument.loader.patching.sites as _tw\n" in first


def test_with_no_argument_it_builds_what_is_installed_and_doctor_agrees():
    built, doctor = command("build"), command("doctor")
    assert (built.returncode, doctor.returncode) == (0, 0)
    for name in ("urwid", "prompt_toolkit", "questionary", "InquirerPy"):
        assert f" {installed(name).label} (patch set" in built.stdout
        assert f"{installed(name).label}: will be instrumented" in doctor.stdout
    assert doctor.stdout.count("; built)") == 4


def test_a_cache_that_cannot_be_written_is_an_error_here(tmp_path):
    (tmp_path / "file").touch()
    failed = command(
        "build", "--framework", "questionary", TWINSTRUMENT_CACHE_DIR=tmp_path / "file"
    )
    assert failed.returncode == 1
    assert "set TWINSTRUMENT_CACHE_DIR" in failed.stderr
