"""Attach a process to which our driver has lent this package. `lent/sitecustomize.py` calls it."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Mapping

from twinstrument import lender
from twinstrument.loader.own_code import loading_ourselves


def attach(
    variables: Mapping[str, str],
    app_folder: str | None,
    modules_before: set[str],
    end_imports: Callable[[], None],
) -> None:
    """`variables` are the driver's, as they were at start-up.

    Until `end_imports` is called, the app's own modules cannot be mistaken for those that we need.
    """
    lender.python, *lender.path = json.loads(variables[lender.VARIABLE])
    with loading_ourselves():
        import twinstrument.publishing  # noqa: F401
        from twinstrument import world
        from twinstrument.loader import shadowing, startup

    end_imports()
    lender.terminal, lender.session = map(int, variables["TWINSTRUMENT_TERMINAL"].split())
    startup.start_lent(variables, app_folder)
    world.take_settings(variables.get(world.VARIABLE, "{}"))
    shadowing.forget_shadowed(modules_before, app_folder or sys.path[0])
