"""The variables that inject this package into whichever Python a command starts.

`loader/entry/injected/sitecustomize.py` reads them.
"""

from __future__ import annotations

import json
import os
import sys
from functools import cache
from importlib.util import find_spec

from twinstrument.catalog.distributions import distributions
from twinstrument.catalog.files import PACKAGE
from twinstrument.channel import injector

FOLDER = str(PACKAGE / "loader" / "entry" / "injected")
# A program that imports one of these needs a census: from outside, a clock hides other timers.
_NEED_A_CENSUS = ("textual", "curses", "tty", "asyncio")


def variables(
    python_path: list[str], *, is_python: bool, children: bool, prepares: bool, warns: bool = False
) -> dict[str, str | None]:
    """`prepares` says that there is work to do before each Python's first line.

    With `warns`, each Python reports its warnings from that line on.
    """
    return {
        "PYTHONPATH": os.pathsep.join([FOLDER, *python_path]),
        injector.VARIABLE: json.dumps([sys.executable, *_import_path()]),
        "TWINSTRUMENT_PACKAGES": " ".join([*(d.package for d in distributions()), *_NEED_A_CENSUS]),
        "TWINSTRUMENT_APP": "first" if is_python else None,
        "TWINSTRUMENT_CHILDREN": "1" if children or not is_python else None,
        "TWINSTRUMENT_PREPARE": "setup" if prepares else "warnings" if warns else None,
    }


@cache
def _import_path() -> list[str]:
    """Not `sys.path`, where a test runner has put folders of the project's."""
    specs = filter(None, map(find_spec, ("termwright", "libcst", "packaging")))
    folders = [os.path.dirname(os.path.dirname(spec.origin)) for spec in specs if spec.origin]
    return list(dict.fromkeys([os.path.dirname(os.__file__), *folders]))
