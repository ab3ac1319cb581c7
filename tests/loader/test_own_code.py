"""Without bytecode beside our source, only the first launch compiles it."""

import shutil
import subprocess
import sys

from tests.support import REPOSITORY

APP = """
import gc, sys
compiled = []
sys.addaudithook(lambda event, given: event == "compile" and compiled.append(str(given[1])))
from twinstrument.loader.entry.own_code import loading_ourselves
with loading_ourselves():
    from twinstrument.model import roles
assert gc.isenabled()
print(roles.__file__ in compiled, getattr(roles, "EDITED", False))
"""


def test_code_is_reused_only_while_it_is_whole_private_and_current(tmp_path):
    package, cache = tmp_path / "twinstrument", tmp_path / "cache"
    shutil.copytree(
        REPOSITORY / "twinstrument", package, ignore=shutil.ignore_patterns("*.pyc", "testing")
    )

    def run():
        command = [sys.executable, "-B", "-S", "-c", APP]
        env = {"TWINSTRUMENT_CACHE_DIR": str(cache)}
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True).split()

    compiles, reuses = ["True", "False"], ["False", "False"]
    assert [run(), run()] == [compiles, reuses]
    (entry,) = cache.glob("bytecode/twinstrument.model.roles-*")
    entry.write_bytes(entry.read_bytes()[:-9])
    assert [run(), run()] == [compiles, reuses]
    for shared in (entry, entry.parent):
        shared.chmod(0o777)
        assert run() == compiles
    entry.parent.chmod(0o700)
    with open(package / "roles.py", "a") as source:
        source.write("EDITED = True\n")
    assert run() == ["True", "True"]
    assert not list(package.rglob("*.pyc"))
