"""Run a project's tests in a pytest of their own, and read its JUnit file."""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from tests.support import clean_environment


class Case(NamedTuple):
    outcome: str  # "passed", or JUnit's words, such as "failure error"
    text: str
    traces: list[Path]


class Run(NamedTuple):
    status: int
    output: str
    cases: dict[str, Case]

    @property
    def outcomes(self):
        return {name: case.outcome for name, case in self.cases.items()}


def run_suite(folder, *options):
    (junit := folder / "junit.xml").unlink(missing_ok=True)
    usual = ["-q", "-p", "no:cacheprovider", f"--junitxml={junit}"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *usual, *options],
        cwd=folder,
        env=clean_environment(PYTHONDONTWRITEBYTECODE=1),
        capture_output=True,
        text=True,
        timeout=150,
    )
    cases = {}
    for case in ElementTree.parse(junit).iter("testcase") if junit.exists() else ():
        name = case.get("name", "").removeprefix("test_")
        ends = [each for each in case if each.tag in ("failure", "error", "skipped")]
        traces = case.findall("properties/property[@name='terminal-trace']")
        cases[name] = Case(
            " ".join(each.tag for each in ends) or "passed",
            "".join(each.text or "" for each in ends),
            [Path(each.get("value")) for each in traces],
        )
    return Run(done.returncode, done.stdout + done.stderr, cases)
