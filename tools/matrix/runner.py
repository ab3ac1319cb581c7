"""Run one cell's tests, and judge the result."""

import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from tests.support import REPOSITORY, clean_environment
from tools.matrix.cells import RELEASE_CHECKS

CELL_VARIABLE = "MATRIX_RELEASE"
_PATIENCE_SECONDS = 600


class Verdict(NamedTuple):
    passed: bool
    summary: str
    output: str = ""


def run_cell(cell, python):
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.xml")
        options = [
            "-q",
            "-p",
            "no:cacheprovider",
            "--basetemp",
            f"{scratch}/t",
            "--junitxml",
            report,
        ]
        try:
            done = subprocess.run(
                [python, "-m", "pytest", *options, *cell.tests],
                cwd=REPOSITORY,
                env=clean_environment(**{CELL_VARIABLE: f"{cell.distribution}=={cell.version}"}),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=_PATIENCE_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return Verdict(False, f"took more than {_PATIENCE_SECONDS} s")
        outcomes = read_outcomes(report) if report.exists() else {}
    counts = sorted(Counter(outcomes.values()).items())
    summary = ", ".join(f"{count} {outcome}" for outcome, count in counts) or "no results"
    # The release checks always run, so they do not show that the version markers left anything.
    checks = RELEASE_CHECKS.removesuffix(".py").replace("/", ".")
    if not any(o != "skipped" and not test.startswith(checks) for test, o in outcomes.items()):
        return Verdict(False, f"none of the cell's own tests ran ({summary})", done.stdout)
    return Verdict(done.returncode == 0, summary, done.stdout)


def read_outcomes(report):
    """Each test of a JUnit report, with its outcome."""
    return {
        f"{case.get('classname')}::{case.get('name')}": next(
            (kind for kind in ("failure", "error", "skipped") if case.find(kind) is not None),
            "passed",
        )
        for case in ElementTree.parse(report).iter("testcase")
    }
