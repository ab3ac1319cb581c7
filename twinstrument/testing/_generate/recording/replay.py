"""Run a recorded test once, as the user will."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

_MOST_LINES = 12


class ReplayFailure(NamedTuple):
    line: int | None  # None: pytest did not get as far as the test
    message: str


def replay(path: Path, variables: Mapping[str, str]) -> ReplayFailure | None:
    """Nothing of the run is kept, as the app may have stored a password in its HOME."""
    with tempfile.TemporaryDirectory(prefix="twinstrument-", ignore_cleanup_errors=True) as folder:
        options = ["-q", "--tb=short", "--color=no", "-o", "addopts=", "-p", "no:cacheprovider"]
        done = subprocess.run(
            [sys.executable, "-B", "-m", "pytest", *options, f"--basetemp={folder}/pytest",
             path.absolute()],
            env={**os.environ, "PYTEST_ADDOPTS": "", **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )  # fmt: skip
    if done.returncode == 0:
        return None
    output = done.stdout
    for name, value in sorted(variables.items(), key=lambda each: -len(each[1])):
        output = output.replace(value, f"${name}") if len(value) > 2 else output
    place = re.search(rf"{re.escape(path.name)}:(\d+): in test_", output)
    lines = re.findall(r"(?m)^E {0,3}(.*)", output) or output.splitlines()[-_MOST_LINES:]
    return ReplayFailure(int(place[1]) if place else None, "\n".join(lines[:_MOST_LINES]).rstrip())
