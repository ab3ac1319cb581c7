"""What one launch has worked out from files serves the next, while those files are unchanged."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import REPOSITORY
from twinstrument.catalog import memos

APP = """
import collections, dataclasses, gc, sys
from twinstrument.loader.entry.own_code import loading_ourselves
from twinstrument.catalog import memos
compiled = []
sys.addaudithook(lambda event, given: event == "compile" and compiled.append(str(given[1])))
memos._is_recent = lambda *_: False
with loading_ourselves():
    from twinstrument.model import ir, roles
assert gc.isenabled() and ir.Child(None, row=3).row == 3
assert not hasattr(collections, "eval") and not hasattr(dataclasses, "exec")
if sys.argv[1:]:
    sys.exit("<string>" in compiled)
print(roles.__file__ in compiled, getattr(roles, "EDITED", False))
"""


def test_code_is_reused_only_while_it_is_whole_private_and_current(tmp_path):
    package, cache = tmp_path / "twinstrument", tmp_path / "cache"
    shutil.copytree(
        REPOSITORY / "twinstrument", package, ignore=shutil.ignore_patterns("*.pyc", "testing")
    )

    def run(*arguments):
        command = [sys.executable, "-B", "-S", "-c", APP, *arguments]
        env = {"TWINSTRUMENT_CACHE_DIR": str(cache)}
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True).split()

    compiles, reuses = ["True", "False"], ["False", "False"]
    assert [run(), run()] == [compiles, reuses]
    run("fails if the source of a NamedTuple or a dataclass is compiled again")
    (entry,) = cache.glob("memos/code*")
    entry.write_bytes(entry.read_bytes()[:-9])
    assert [run(), run()] == [compiles, reuses]
    for shared in (entry, entry.parent):
        shared.chmod(0o777)
        assert run() == compiles
    entry.parent.chmod(0o700)
    with open(package / "model" / "roles.py", "a") as source:
        source.write("EDITED = True\n")
    assert run() == ["True", "True"]
    assert not list(package.rglob("*.pyc"))


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(memos, "_folder", None)
    assert memos.keep_in(tmp_path / "cache")
    (tmp_path / "file").write_text("one")
    return tmp_path / "file"


def read_at(file, monkeypatch, *, seconds_after_change, computed):
    now = file.stat().st_ctime_ns + int(seconds_after_change * 1e9)
    monkeypatch.setattr(memos.time, "time_ns", lambda: now)
    return memos.remembered("text", [str(file)], lambda: computed)


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(file, monkeypatch):
    assert read_at(file, monkeypatch, seconds_after_change=5, computed="one") == "one"
    assert read_at(file, monkeypatch, seconds_after_change=5, computed="unused") == "one"
    before = file.stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        file.write_text("two")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert read_at(file, monkeypatch, seconds_after_change=5, computed="two") == "two"


def test_a_file_that_may_still_change_within_its_tick_is_not_remembered(file, monkeypatch):
    assert read_at(file, monkeypatch, seconds_after_change=0.001, computed="one") == "one"
    assert read_at(file, monkeypatch, seconds_after_change=5, computed="two") == "two"


def test_the_emulators_declarations_are_parsed_once(tmp_path):
    source = """if True:
        import sys
        from twinstrument.testing._terminal.keyboard import encode_keys
        print(encode_keys("Control+ArrowUp"), "pycparser" in sys.modules)
    """
    env = {"TWINSTRUMENT_CACHE_DIR": str(tmp_path)}
    runs = [subprocess.check_output([sys.executable, "-c", source], env=env) for _ in range(2)]
    assert runs == [rb"b'\x1b[1;5A' True" + b"\n", rb"b'\x1b[1;5A' False" + b"\n"]
