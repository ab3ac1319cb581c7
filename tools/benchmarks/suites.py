"""A suite of a real app, from pytest's start to its exit, as each tool would write it."""

import os
import subprocess
import sys
import time
from pathlib import Path

from tests.apps.conftest import interpreter_of

SUITE = Path(__file__).with_name("suite")


def seconds(file, *options, **variables):
    """Run one of `suite/`, with no plugin but the tool's own."""
    env = os.environ | variables | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    env["PUDB_PYTHON"] = str(interpreter_of("pudb"))
    command = [sys.executable, "-m", "pytest", "-c", os.devnull, "-p", "no:cacheprovider"]
    command += ["--rootdir", SUITE, SUITE / file, *options]
    started = time.perf_counter()
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    if done.returncode != 0 or "started cold" in done.stdout:
        raise SystemExit(done.stdout + done.stderr)
    return time.perf_counter() - started


def with_twinstrument(*options):
    plugin = "-p", "twinstrument.testing._pytest.plugin"
    seconds("with_twinstrument.py", *plugin, "-k", "[1]")  # it fills the cache
    return seconds("with_twinstrument.py", *plugin, *options)


def with_pexpect(sleeps):
    return seconds("with_pexpect.py", PEXPECT_SLEEPS=sleeps)
