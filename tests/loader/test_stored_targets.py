"""Targets that users have stored keep working. `stored/` was written by the release c4c9b3a."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import release_path
from tests.support.counters import counter_source
from tests.support.playing import start
from twinstrument.build.compiler import build_bundle
from twinstrument.build.patchsets import read_patch_set
from twinstrument.catalog.copies import Copy
from twinstrument.catalog.distributions import distribution_named
from twinstrument.catalog.targets import read_target
from twinstrument.errors import UserError
from twinstrument.testing import expect

STORED = Path(__file__).with_name("stored")
COPIES = {"urwid": ("5.4.0", "widget/pile.py"), "prompt_toolkit": ("3.0.53", "buffer.py")}


def stored(name):
    (path,) = (STORED / name).glob("*.json")
    assert json.loads(path.read_text())["format"] == 1
    return read_target(path)


@pytest.mark.parametrize("name", COPIES)
def test_a_patched_copy_keeps_its_roles_and_settles(terminal, tmp_path, fails, name):
    version, changed = COPIES[name]
    shutil.copytree(release_path(name, version), tmp_path / "copy")
    with open(tmp_path / "copy" / name / changed, "a") as file:
        file.write("# patched\n")
    slow = "import time\non('x')(lambda: (time.sleep(0.2), show('failed')))"
    env = {"PYTHONPATH": tmp_path / "copy", "TWINSTRUMENT_TARGETS": STORED}
    app = start(terminal, counter_source(name, slow), env=env)
    expect(app.get_by_role("button", name="Save")).to_be_visible()
    app.press("x")
    with fails("timed out"):
        expect(app.get_by_text("failed")).to_be_hidden(timeout=400)


@pytest.mark.parametrize("name", COPIES)
def test_a_file_that_a_target_does_not_pin_is_never_patched(name):
    target, distribution = stored(name), distribution_named(name)
    first, *_ = edited = read_patch_set(distribution, target.patch_set).edits_by_file()
    assert edited.keys() <= target.files.keys()
    fewer = target._replace(files={f: digest for f, digest in target.files.items() if f != first})
    with pytest.raises(UserError, match=f"does not pin {first}"):
        build_bundle(Copy(distribution, release_path(name, target.version) / name, ""), fewer)
