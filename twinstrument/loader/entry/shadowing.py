"""Keep what we import for ourselves from standing in for the app's own modules."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from importlib.machinery import PathFinder


def forget_shadowed(before: set[str], app_folder: str) -> None:
    """Take each module that we imported out of `sys.modules`, if the app has one of that name.

    The app's own `queue.py` then wins, and we keep our references to the other one. `before` names
    the modules that were imported before we came.
    """
    ours = sys.modules.keys() - before
    packages = {name.partition(".")[0] for name in ours} - before - {"twinstrument"}
    with suppress(OSError):  # it may be a zip file
        packages &= {entry.partition(".")[0] for entry in os.listdir(app_folder)}
    for package in packages:
        spec = PathFinder.find_spec(package, [app_folder])
        if spec is None or spec.origin is None or package in sys.builtin_module_names:
            continue
        loaded = getattr(sys.modules.get(package), "__file__", None) or ""
        if os.path.realpath(loaded) != os.path.realpath(spec.origin):
            for name in ours:
                if name.partition(".")[0] == package:
                    del sys.modules[name]
