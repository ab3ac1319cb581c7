"""What a child process of a test starts with."""

import os
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
HAS_PROC = os.path.exists("/proc/self/syscall")  # without it, only our Pythons are seen to rest

# Settings of the developer's shell or of CI that would change how a child behaves.
_DROPPED = ("PYTHON", "TERMWRIGHT_", "PYTEST_", "COVERAGE_", "COV_CORE_", "TWINSTRUMENT_TARGETS")


def clean_environment(**variables):
    """This process's environment without those settings, plus `variables` (paths are welcome)."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_DROPPED)}
    if "TWINSTRUMENT_COVERAGE_DIR" in os.environ:  # `make coverage` measures every child
        kept["COVERAGE_PROCESS_START"] = os.environ["COVERAGE_PROCESS_START"]
    return kept | {name: str(value) for name, value in variables.items()}
