"""The command line and the environment of a process under test."""

from __future__ import annotations

import os
import site
import sys

from twinstrument.catalog.settings import CACHE_VARIABLE, cache_folder
from twinstrument.testing._process import locales

StrPath = str | os.PathLike[str]

_INHERITED = ("PATH", "USER", "LOGNAME", "VIRTUAL_ENV", "LD_LIBRARY_PATH")
# Ours, then what coverage.py and pytest-cov before 7 need in order to measure a child.
_INHERITED_PREFIXES = ("TWINSTRUMENT_", "COVERAGE_", "COV_CORE_")


def launcher(*arguments: StrPath, python: StrPath = sys.executable) -> list[str]:
    """Return the command that runs a script, `-m` and a module, or a console script."""
    return [os.fspath(python), "-m", "twinstrument.run", *(os.fspath(a) for a in arguments)]


def clean_environment(home: StrPath, locale: str = locales.DEFAULT) -> dict[str, str]:
    """Keep only what finds code and measures it, so that a test runs alike on every machine."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if name in _INHERITED or name.startswith(_INHERITED_PREFIXES)
    }
    if search_path := os.environ.get("PYTHONPATH"):
        folders = map(os.path.abspath, search_path.split(os.pathsep))
        environment["PYTHONPATH"] = os.pathsep.join(folders)
    # These would follow HOME, and every launch would then miss its packages or build anew.
    environment["PYTHONUSERBASE"] = site.getuserbase()
    environment[CACHE_VARIABLE] = os.fspath(cache_folder())
    return environment | {
        "HOME": os.fspath(home),
        "LANG": locales.available(locale),
        "TERM": "xterm-256color",
        "COLORTERM": "truecolor",
    }
