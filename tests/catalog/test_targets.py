"""Targets and settings, as shipped and as people edit them."""

import json

import pytest

from tests.support.tiny_apps import installed
from twinstrument.build.patchsets import patch_sets, read_patch_set
from twinstrument.catalog.copies import Copy, matching_target
from twinstrument.catalog.distributions import distribution_named, distributions
from twinstrument.catalog.files import TARGETS
from twinstrument.catalog.settings import target_folders
from twinstrument.catalog.targets import read_target, read_targets
from twinstrument.errors import UserError

GOOD = json.loads((TARGETS / "urwid" / "2.6.16.json").read_text())


@pytest.mark.parametrize("distribution", distributions(), ids=lambda each: each.name)
def test_each_shipped_target_passed_its_oracles_and_pins_what_its_set_edits(distribution):
    targets, problems = read_targets(distribution, [TARGETS])
    assert problems == []
    sets = {each.name: each for each in patch_sets(distribution)}
    assert {target.patch_set for target in targets} == sets.keys()
    for target in targets:
        assert "parity" in target.oracles, f"run `twinstrument certify --new` for {target.label}"
        assert target.archive is not None
        assert sets[target.patch_set].edits_by_file().keys() <= target.files.keys()


@pytest.mark.parametrize("distribution", distributions(), ids=lambda each: each.name)
def test_the_installed_release_is_pinned_as_its_set_now_asks(distribution):
    copy = installed(distribution.name)
    target = matching_target(copy)
    pinned = read_patch_set(distribution, target.patch_set).pinned_files(copy.root)
    assert sorted(target.files) == pinned, "run `twinstrument certify --all`"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON"),
        (b"<<<<<<< HEAD\n{}", "not valid JSON: .*line 1"),
        (b"[" * 100_000, "not valid JSON"),
        (b" " * 2_000_000, "limit of 1 MiB"),
        (b"[]", "one JSON object"),
        (json.dumps(GOOD).encode("utf-16"), "save it as UTF-8"),
        ({"format": 2}, "format is 2"),
        ({"files": {}}, "`files`"),
        ({"files": {"../../other.py": "0" * 64}}, "`files`"),
        ({"files": {"canvas.py": "abc"}}, "`files`"),
        ({"patch_set": "../edits/canvas"}, "`patch_set`"),
        ({"version": 2.6}, "`version`"),
        ({"archive": "urwid.whl"}, "`archive`"),
        ({"results": None}, "`results`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_target_is_named_with_its_fault(tmp_path, content, message):
    path = tmp_path / "target.json"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(GOOD | content).encode())
    with pytest.raises(UserError, match=f"target.json.*{message}"):
        read_target(path)


def test_a_bad_target_of_the_users_is_named_in_the_mismatch(tmp_path, monkeypatch):
    (tmp_path / "urwid").mkdir()
    (tmp_path / "urwid" / "99.json").write_text("{")
    (tmp_path / "urwid" / "._99.json").write_bytes(b"\0\5")
    monkeypatch.setenv("TWINSTRUMENT_TARGETS", f"{tmp_path}:{tmp_path / 'typo'}")
    with pytest.raises(
        UserError, match=r"certify urwid==99.*/99.json is not.*typo does not"
    ) as caught:
        matching_target(Copy(distribution_named("urwid"), tmp_path, "99"))
    assert "._99" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[tool.twinstrument]\ntarget = 'x'", 'takes one key: targets = "FOLDER"'),
        ("[tool.twinstrument]\ntargets = 3", 'takes one key: targets = "FOLDER"'),
        ("[tool.twinstrument]\ntargets = x", "not valid TOML: .*line 2"),
    ],
)
def test_a_bad_setting_is_named_but_spares_certified_releases(tmp_path, monkeypatch, text, message):
    monkeypatch.delenv("TWINSTRUMENT_TARGETS", raising=False)
    (tmp_path / "pyproject.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        target_folders(tmp_path)
    assert matching_target(installed("urwid"), tmp_path).version == installed("urwid").version


def test_a_target_that_could_not_be_read_again_is_not_written(tmp_path):
    target = read_target(TARGETS / "urwid" / "2.6.16.json")
    assert read_target(target.write(tmp_path / "good")) == target
    with pytest.raises(ValueError, match="results"):
        target._replace(oracles=("two words",)).write(tmp_path / "bad")
    assert not (tmp_path / "bad").exists()
