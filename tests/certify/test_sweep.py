"""What `certify` does short of a whole examination."""

import shutil

import pytest
from packaging.version import Version

from tests.support.tiny_apps import command
from twinstrument.build.requirements import parse_requirement
from twinstrument.catalog.distributions import distribution_named
from twinstrument.catalog.files import TARGETS
from twinstrument.certify import sweep, trial


def test_a_target_outlives_an_examination_that_the_watchdog_ended(tmp_path, monkeypatch):
    shutil.copytree(TARGETS / "InquirerPy", tmp_path / "InquirerPy")
    monkeypatch.setattr(trial, "_PATIENCE_SECONDS", 0)
    outcome = sweep._certify_release(distribution_named("InquirerPy"), "0.3.4", tmp_path)
    assert (outcome.verdict, "took over 0 s" in outcome.detail) == ("NOT EXAMINED", True)
    assert (tmp_path / "InquirerPy/0.3.4.json").exists()


def test_all_takes_a_certified_release_that_the_index_no_longer_lists(tmp_path, monkeypatch):
    monkeypatch.setattr(sweep, "released_versions", lambda _: [Version("2.1.1"), Version("9")])
    wanted = parse_requirement("questionary>=2.1")
    assert sweep.due_releases(wanted, tmp_path, again=True) == ["9", "2.1.1", "2.1.0"]
    assert sweep.due_releases(wanted, tmp_path, again=False) == ["9"]


@pytest.mark.parametrize(
    "words", ["doctor", "certify urwid", "certify urwid==2.5", "build --framework urwid==2.1.2"]
)
def test_below_the_floor_the_advice_is_to_upgrade(tmp_path, words):
    (tmp_path / "urwid").mkdir()
    (tmp_path / "urwid/__init__.py").touch()
    (tmp_path / "urwid-2.1.2.egg-info").mkdir()  # as Debian 12 lays it out
    done = command(*words.split(), cwd=tmp_path, PYTHONPATH=tmp_path, PIP_NO_INDEX=1)
    said = done.stdout + done.stderr
    assert (done.returncode, "is older than 2.6.0" in said) == (1, True), said
    assert "`twinstrument certify urwid" not in said
