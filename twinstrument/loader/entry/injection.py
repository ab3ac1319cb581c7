"""Attach a process into which our driver has injected this package, for `sitecustomize.py`."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Mapping

from twinstrument.channel import injector
from twinstrument.loader.entry.own_code import loading_ourselves


def attach(
    variables: Mapping[str, str],
    app_folder: str | None,
    modules_before: set[str],
    end_imports: Callable[[], None],
) -> None:
    """`variables` are the driver's, as they were at start-up.

    Until `end_imports` is called, the app's own modules cannot be mistaken for those that we need.
    """
    injector.python, *injector.path = json.loads(variables[injector.VARIABLE])
    with loading_ourselves():
        import twinstrument.publishing  # noqa: F401
        from twinstrument.channel import setup as launch_setup
        from twinstrument.loader.entry import shadowing, startup

    end_imports()
    injector.terminal, injector.session = map(int, variables["TWINSTRUMENT_TERMINAL"].split())
    startup.start_injected(variables, app_folder)
    launch_setup.take_settings(variables.get(launch_setup.VARIABLE, "{}"))
    shadowing.forget_shadowed(modules_before, app_folder or sys.path[0])
