"""Whatever state the cache is in, the app runs instrumented with the same bytes."""

import os
import resource
import shutil
import signal
import sys
from pathlib import Path

import pytest

from tests.support.session import Session
from tests.support.tiny_apps import FRAMEWORKS, finish, installed, launch, write_app
from twinstrument.catalog.copies import matching_target
from twinstrument.loader.patching import cache as cache_module
from twinstrument.loader.patching.cache import Bundle, CacheEntry
from twinstrument.testing._process.environment import launcher

BUNDLE = Bundle({"a.py": compile("x = 1", "a.py", "exec")}, frozenset({"quirk"}))


def entry_of(framework, cache):
    copy = installed(framework)
    return CacheEntry(cache, copy.distribution, matching_target(copy))


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "my caché"


@pytest.fixture
def entry(cache):
    entry = entry_of("urwid", cache)
    entry.write(BUNDLE)
    assert entry.read() == BUNDLE
    return entry


def test_sixteen_cold_starts_at_once_all_get_their_tree(tmp_path, cache):
    apps = []
    for framework in FRAMEWORKS:
        (tmp_path / framework.upper()).mkdir()
        apps += [write_app(tmp_path / framework.upper(), framework)] * 8
    variables = {"TWINSTRUMENT_CACHE_DIR": str(cache)}
    sessions = [Session(launcher(app), env=variables) for app in apps]
    try:
        ended = [finish(session) for session in sessions]
    finally:
        for session in sessions:
            session.close()
    assert all(each.has_tree for each in ended)
    assert len({each.output for each in ended[:8]}) == 1
    assert all(entry_of(framework, cache).read().modules for framework in FRAMEWORKS)
    assert list(cache.glob("*.part")) == []
    assert "cache miss" not in launch(apps[0], **variables).log


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_killed_build_and_a_torn_entry_are_mended_by_the_next_launch(tmp_path, cache, framework):
    app, entry = write_app(tmp_path, framework), entry_of(framework, cache)
    with Session(launcher(app), env={"TWINSTRUMENT_CACHE_DIR": str(cache)}) as doomed:
        doomed.wait(Path(f"{entry.path}.lock").exists)
        doomed.process.send_signal(signal.SIGKILL)
    entry.write(BUNDLE)
    os.truncate(entry.path, 40)
    ended = launch(app, TWINSTRUMENT_CACHE_DIR=cache)
    assert ended.has_tree
    assert "truncated or corrupt" in ended.log
    assert ended.output == launch(app).output
    assert len(entry.read().modules) > 3


def test_a_folder_that_cannot_be_written_means_running_from_memory(tmp_path):
    app = write_app(tmp_path, "prompt_toolkit")
    # Permissions do not stop root, but nobody can create a folder inside a file.
    ended = launch(app, TWINSTRUMENT_CACHE_DIR=app / "cache")
    assert ended.has_tree
    assert "from memory" in ended.log


def test_a_full_disk_means_running_from_memory(tmp_path, cache):
    limit = f"import resource; resource.setrlimit({resource.RLIMIT_FSIZE}, (20_000, 20_000))"
    app = write_app(tmp_path, "urwid", limit)
    ended = launch(app, TWINSTRUMENT_CACHE_DIR=cache, PYTHONDONTWRITEBYTECODE=1)
    assert ended.has_tree
    assert "from memory" in ended.log
    assert [path.suffix for path in cache.iterdir() if path.name != "memos"] == [".lock"]


def test_any_damage_makes_an_entry_a_miss(entry):
    whole = entry.path.read_bytes()
    for place in range(len(whole)):
        flipped = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        for damaged in (whole[:place], flipped):
            entry.path.write_bytes(damaged)
            with pytest.raises(OSError, match="truncated or corrupt"):
                entry.read()


def test_an_entry_under_the_name_of_another_is_a_miss(entry, cache):
    other = entry_of("prompt_toolkit", cache)
    entry.path.rename(other.path)
    with pytest.raises(OSError, match="truncated or corrupt"):
        other.read()


@pytest.mark.parametrize("mode", [0o775, 0o757, 0o1777])
@pytest.mark.parametrize("part", ["folder", "file"])
def test_code_is_not_loaded_from_where_others_can_write(entry, part, mode):
    (entry.path if part == "file" else entry.path.parent).chmod(mode)
    with pytest.raises(PermissionError, match="other users can write"):
        entry.read()


def test_code_is_not_loaded_from_another_users_cache(entry, monkeypatch):
    if os.geteuid() == 0:
        os.chown(entry.path, 4242, -1)
    else:
        monkeypatch.setattr(os, "geteuid", lambda: 4242)
    with pytest.raises(PermissionError, match="belongs to another user"):
        entry.read()


def test_a_launch_does_not_run_code_from_an_open_cache(tmp_path, cache):
    planted = Bundle({"__init__.py": compile("raise SystemExit(99)", "", "exec")}, frozenset())
    entry_of("prompt_toolkit", cache).write(planted)
    cache.chmod(0o777)
    ended = launch(write_app(tmp_path, "prompt_toolkit"), TWINSTRUMENT_CACHE_DIR=cache)
    assert ended.has_tree
    assert "other users can write" in ended.log


def test_an_upgrade_of_anything_that_shapes_the_code_is_a_miss(tmp_path, cache, monkeypatch):
    copy = installed("urwid")
    target = matching_target(copy)
    patches = shutil.copytree(copy.distribution.patches, tmp_path / "patches")
    package = tmp_path / "package"
    shutil.copytree(cache_module.PACKAGE / "build", package / "build")
    shutil.copytree(cache_module.PACKAGE / "loader", package / "loader")
    shutil.copy(cache_module.PACKAGE / "__init__.py", package)
    monkeypatch.setattr(cache_module, "PACKAGE", package)

    def place(target=target):
        return CacheEntry(cache, copy.distribution._replace(patches=patches), target).path

    places = [place()]
    assert places == [place()]
    places.append(place(target._replace(version="99")))
    places.append(place(target._replace(files={**target.files, min(target.files): "0" * 64})))
    for file in (
        next(patches.glob("edits/*")),
        package / "build/codemod.py",
        package / "loader/patching/positions.py",
        package / "__init__.py",
    ):
        file.write_text(file.read_text() + "#")
        places.append(place())
    monkeypatch.setattr(cache_module, "MAGIC_NUMBER", b"next")
    places.append(place())
    assert len(set(places)) == len(places)
    assert sys.implementation.cache_tag in places[0].name
