"""Run an oracle in a process in which its framework is patched."""

import subprocess
import sys
from textwrap import dedent

from tests.support import REPOSITORY, clean_environment


def in_patched_process(distribution, source):
    """Return the last line of the traceback that the source ends in, or None."""
    opening = f"from twinstrument.loader import *; instrument_for_oracles({distribution!r})\n"
    done = subprocess.run(
        [sys.executable, "-c", opening + dedent(source)],
        cwd=REPOSITORY,
        env=clean_environment(LANG="C.UTF-8", TERM="xterm-256color"),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    return done.stderr.strip().rpartition("\n")[2] if done.returncode else None
