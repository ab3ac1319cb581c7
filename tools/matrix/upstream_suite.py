"""A framework's own tests, from its source distribution, end alike patched and unpatched."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import clean_environment, sdist_path
from tools.matrix.runner import CELL_VARIABLE, read_outcomes
from twinstrument.build.requirements import parse_requirement

PATCHED_PYTEST = Path(__file__).with_name("patched_pytest.py")
# These drive a shell or an event loop against the clock, so their results vary unpatched too.
TIMED = ("test_vterm.py", "test_event_loops.py")


def test_the_frameworks_own_suite_gives_the_same_results(tmp_path):
    wanted = parse_requirement(os.environ[CELL_VARIABLE])
    name = wanted.distribution.name
    # Only the tests are copied, so that they import the installed release.
    tests = sdist_path(name, wanted.exact_version) / "tests"
    shutil.copytree(tests, tmp_path / "tests", ignore=shutil.ignore_patterns(*TIMED))

    def outcomes(*runner):
        report = tmp_path / "report.xml"
        report.unlink(missing_ok=True)
        options = ["-q", "--tb=short", "--continue-on-collection-errors", "--junitxml", report]
        subprocess.run(
            [sys.executable, *runner, *options, "tests"],
            cwd=tmp_path,
            env=clean_environment(LANG="C.UTF-8", TERM="xterm-256color"),
            stdin=subprocess.DEVNULL,
        )
        return read_outcomes(report)

    plain = outcomes("-m", "pytest")
    patched = outcomes(PATCHED_PYTEST, name, tmp_path / "probe.json")
    assert list(plain.values()).count("passed") > 100
    assert patched == plain
    probe = json.loads((tmp_path / "probe.json").read_text())
    assert probe["patched"], "no patched module was imported"
    assert probe["faults"] == []
