"""`--terminal-certify`: certify the releases that an app would import, before its first launch."""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from twinstrument.catalog.copies import Copy, copy_at, matching_target
from twinstrument.catalog.distributions import distributions
from twinstrument.catalog.settings import TARGETS_VARIABLE, USUAL_TARGETS_FOLDER, target_folders
from twinstrument.errors import UserError

_FIND_PACKAGES = """
import importlib.util, json, sys
specs = map(importlib.util.find_spec, sys.argv[1:])
print(json.dumps([spec and spec.origin for spec in specs]))
"""


def certify_unknown(
    python: str, import_path: str, projects: Sequence[Path], shared: Path
) -> Iterator[str]:
    """Yield a line for each attempt made here.

    Targets go where a launch from `projects` looks for them, or else into the last of those.
    All processes of a test run share the folder `shared`. Each copy is tried once among them, and
    the others wait for that.
    """
    for copy in _copies(python, import_path):
        if copy.version is None or _is_certified(copy, projects):
            continue
        name = hashlib.sha256(os.fsencode(copy.root)).hexdigest()[:16]
        with open(shared / f"certify-{name}", "a+") as attempt:
            fcntl.flock(attempt, fcntl.LOCK_EX)
            if os.fstat(attempt.fileno()).st_size == 0:
                outcome = _certify(copy, projects)
                print(outcome, file=attempt, flush=True)
                yield outcome


@cache
def _copies(python: str, import_path: str) -> list[Copy]:
    """Ask the app's interpreter, which need not be ours. Frameworks come before their add-ons."""
    command = [python, "-P", "-c", _FIND_PACKAGES, *(each.package for each in distributions())]
    try:
        output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": import_path})
    except (OSError, subprocess.CalledProcessError):
        return []  # the launch says what is wrong with this interpreter
    origins = zip(distributions(), json.loads(output.splitlines()[-1]), strict=True)
    return [copy_at(each, Path(origin).absolute().parent) for each, origin in origins if origin]


def _is_certified(copy: Copy, projects: Sequence[Path]) -> bool:
    try:
        matching_target(copy, *projects)
    except UserError:
        return False
    return True


def _certify(copy: Copy, projects: Sequence[Path]) -> str:
    try:
        targets = target_folders(*projects) or [projects[-1] / USUAL_TARGETS_FOLDER]
    except UserError as refusal:
        return f"{copy.label} could not be certified. {refusal}"
    wanted = f"{copy.distribution.name}=={copy.version}"
    command = [sys.executable, "-P", "-m", "twinstrument", "certify", wanted]
    done = subprocess.run(
        [*command, "--source", copy.root.parent],
        env=os.environ | {TARGETS_VARIABLE: os.pathsep.join(map(str, targets))},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode != 0:
        return f"{copy.label} could not be certified. {done.stderr.strip()}"
    return f"{done.stdout.splitlines()[-1]}; commit that file"
