"""A suite of a real app, from pytest's start to its exit, as each tool would write it."""

import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from tests.apps.conftest import interpreter_of

SUITE = Path(__file__).with_name("suite")


def seconds(file, *options, **variables):
    """Run one of `suite/`, with no plugin but the tool's own."""
    env = os.environ | variables | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # or each run would compile the checkout anew
    env["PUDB_PYTHON"] = str(interpreter_of("pudb"))
    command = [sys.executable, "-m", "pytest", "-c", os.devnull, "-p", "no:cacheprovider"]
    command += ["--rootdir", SUITE, SUITE / file, *options]
    started = time.perf_counter()
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    if done.returncode != 0 or "started cold" in done.stdout:
        raise SystemExit(done.stdout + done.stderr)
    return time.perf_counter() - started


_OURS = "with_twinstrument.py", "-p", "twinstrument.testing._pytest.plugin"
WAYS = {
    "pexpect, with its sleeps off": partial(seconds, "with_pexpect.py", PEXPECT_SLEEPS="off"),
    "pexpect, with its default sleeps": partial(seconds, "with_pexpect.py", PEXPECT_SLEEPS="on"),
    "twinstrument": partial(seconds, *_OURS),
    "twinstrument, warm": partial(seconds, *_OURS, "--terminal-warm"),
}


def measure(rounds):
    """Return each way's mean seconds. They take turns, so that noise falls on all alike."""
    seconds(*_OURS, "-k", "[1]")  # it fills the cache
    turns = [{name: run() for name, run in WAYS.items()} for _ in range(rounds)]
    return {name: sum(turn[name] for turn in turns) / rounds for name in WAYS}
