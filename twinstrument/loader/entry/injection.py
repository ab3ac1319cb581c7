"""Attach a process into which our driver has injected this package, for `sitecustomize.py`."""

import sys

from twinstrument.loader.entry.collector import RestingCollector
from twinstrument.loader.entry.submodules import HiddenImports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping


def attach(
    variables: "Mapping[str, str]",
    app_folder: str | None,
    modules_before: set[str],
    end_imports: "Callable[[], None]",
) -> None:
    """Load our modules and connect to the driver, whose `variables` are as at start-up.

    Until `end_imports` is called, the app's own modules cannot be mistaken for those that we need.
    """
    with RestingCollector(), HiddenImports():
        from twinstrument.loader.entry.own_code import loading_ourselves

        with loading_ourselves():
            import json

            from twinstrument.channel import injector

            injector.python, *injector.path = json.loads(variables[injector.VARIABLE])
            import twinstrument.publishing  # noqa: F401
            from twinstrument.channel import setup as launch_setup
            from twinstrument.loader.entry import shadowing, startup

            end_imports()
            terminal = variables["TWINSTRUMENT_TERMINAL"]
            injector.terminal, injector.session = map(int, terminal.split())
            startup.start_injected(variables, app_folder)
    launch_setup.take_settings(variables.get(launch_setup.VARIABLE, "{}"))
    shadowing.forget_shadowed(modules_before, app_folder or sys.path[0])
