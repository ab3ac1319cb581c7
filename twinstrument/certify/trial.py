"""Run every oracle against a candidate, and give its target only if all of them pass."""

from __future__ import annotations

import json
import platform
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path

from twinstrument.build.fitting import fitting_targets
from twinstrument.catalog.distributions import distribution_named
from twinstrument.catalog.targets import Target
from twinstrument.certify.candidates import Candidate
from twinstrument.certify.errors import Failed, Inconclusive
from twinstrument.certify.scene import Exchange, ParityScene
from twinstrument.certify.stage import Stage
from twinstrument.errors import UserError

Progress = Callable[[str], object]

_PATIENCE_SECONDS = 180


def certify(candidate: Candidate, scratch: Path, progress: Progress) -> Target:
    distribution = candidate.copy.distribution
    stage = Stage(candidate, scratch / "stage")
    failures = []
    progress("fitting the patch sets")
    try:
        for target in fitting_targets(candidate.copy, candidate.version, candidate.archive):
            progress(f"patch set {target.patch_set} fits")
            try:
                passed = run_oracles(distribution.name, stage.environment_for(target), progress)
            except Failed as failure:
                failures.append(f"with patch set {target.patch_set}, {failure}")
            else:
                return target._replace(oracles=passed, python=platform.python_version())
    except Inconclusive:
        raise
    except UserError as misfit:
        failures.append(str(misfit))
    raise Failed(failures[0])  # the best fit's: the later ones add nothing


def run_oracles(name: str, environment: Mapping[str, str], progress: Progress) -> tuple[str, ...]:
    """Examine the copy that `environment` leads to. Return the oracles' names, or raise Failed."""
    # These need a POSIX terminal.
    from twinstrument.certify.parity import check_parity
    from twinstrument.certify.settling import check_settling

    passed, parity_scene = _examine(name, environment, progress)
    oracles = import_module(f"twinstrument.certify.oracles.{distribution_named(name).framework}")
    checks = {
        "parity": [partial(check_parity, name, parity_scene)],
        "settling": [partial(check_settling, scene) for scene in oracles.settling_scenes(name)],
    }
    for oracle in filter(checks.get, checks):
        try:
            for check in checks[oracle]:
                check(environment)
        except Inconclusive:
            raise
        except UserError as refusal:
            raise Failed(f"the {oracle} oracle failed: {refusal}") from None
        passed.append(oracle)
        progress(f"{oracle} passed")
    return tuple(passed)


def _examine(
    name: str, environment: Mapping[str, str], progress: Progress
) -> tuple[list[str], ParityScene]:
    passed, doing = [], f"loading {name}"
    command = [sys.executable, "-P", "-m", "twinstrument.certify.examiner", name]
    with (
        tempfile.TemporaryFile() as noise,
        subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=noise
        ) as examiner,
    ):
        watchdog = threading.Timer(_PATIENCE_SECONDS, examiner.kill)
        watchdog.start()
        try:
            for line in examiner.stdout or ():
                match json.loads(line):
                    case {"running": oracle}:
                        doing = f"the {oracle} oracle"
                    case {"passed": oracle}:
                        passed.append(oracle)
                        progress(f"{oracle} passed")
                    case {"failed": reason}:
                        raise Failed(f"{doing} failed: {reason}")
                    case {"scene": [script, steps, *rest]}:
                        return passed, ParityScene(
                            Path(script), [Exchange(*s) for s in steps], *rest
                        )
            if examiner.wait() in (-signal.SIGKILL, -signal.SIGTERM):
                raise Inconclusive(
                    f"{doing} was killed, or took over {_PATIENCE_SECONDS} s; try again"
                )
            noise.seek(0)
            last_words = noise.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise Failed(f"{doing} ended with status {examiner.wait()}: {last_words}")
        finally:
            watchdog.cancel()
            examiner.kill()
