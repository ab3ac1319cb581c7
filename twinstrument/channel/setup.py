"""The app's side of `launch(now=, setup=)`: what happens before the app's first line."""

from __future__ import annotations

import json
import sys
from contextlib import ExitStack
from functools import lru_cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any, NoReturn

from twinstrument.channel import control
from twinstrument.errors import UserError

VARIABLE = "TWINSTRUMENT_SETUP"
"""A JSON object: `now`, `source` or `file` for the setup, `library` for time-machine's folder, and
`warnings`, which says whether to report those."""

_SOURCE_NAME = "<setup>"
_OPTIONAL_IMPORTS = ("pytest", "dateutil", "dateutil.parser")  # time-machine's; slow, and not ours

_settings: dict[str, Any] = {}


def take_settings(text: str) -> None:
    is_first = not _settings
    _settings.update(json.loads(text))
    if is_first and _settings.get("warnings") and sys.version_info >= (3, 11):
        import_module("twinstrument.channel.warning_reports").watch()


def set_now() -> None:
    """Call it while the app's folder is not on the import path."""
    if (now := _settings.get("now")) is None:
        return
    from datetime import datetime

    try:
        travel(datetime.fromisoformat(now).timestamp(), tick=True)  # naive: in the app's own zone
    except UserError as refusal:
        _fail(f"now= cannot be set: {refusal}")


def run_setup() -> None:
    """Run the test's code. Call it when the import path and `sys.argv` are the app's."""
    source, name = _settings.get("source"), _settings.get("file", _SOURCE_NAME)
    if source is None and name == _SOURCE_NAME:
        return
    import linecache
    import traceback

    module = sys.modules["__setup__"] = ModuleType("__setup__")  # patchers live as long as the app
    try:
        if source is None:
            module.__file__ = name
            with open(name, "rb") as file:
                source = file.read()
        else:
            linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
        exec(compile(source, name, "exec", dont_inherit=True), vars(module))
    except BaseException as error:
        frames = error.__traceback__ and error.__traceback__.tb_next
        lines = traceback.format_exception(type(error), error, frames)
        _fail(f"setup= failed in the app's process:\n{''.join(lines)}")


def travel(timestamp: float, *, tick: bool) -> None:
    """Set what `time` and `datetime` say. Raises UserError if time-machine cannot be loaded."""
    import time

    traveller = _traveller()
    if isinstance(traveller, str):
        raise UserError(traveller)
    traveller.move_to(timestamp, tick=tick)
    time.time_ns()  # it starts to tick when it is first read


@lru_cache(maxsize=1)  # Python 3.8 runs this too
def _traveller() -> Any:
    """Return time-machine's handle on the time, or the reason why there is none."""
    import time

    try:
        return _time_machine().travel(time.time()).start()
    except Exception as error:
        version = ".".join(map(str, sys.version_info[:2]))
        return (
            f"the app's Python {version} cannot load time-machine ({error}). It is a C extension, "
            f"so install it for that Python: {sys.executable} -m pip install time-machine"
        )


def _time_machine() -> Any:
    """The app's own copy comes first. Ours is loaded by its path, so nothing else comes with it."""
    with ExitStack() as blocked:
        for name in _OPTIONAL_IMPORTS:
            if name not in sys.modules:
                sys.modules[name] = None  # type: ignore[assignment]
                blocked.callback(sys.modules.pop, name, None)
        if "time_machine" not in sys.modules and find_spec("time_machine") is None:
            for name in ("_time_machine", "time_machine"):
                spec = PathFinder.find_spec(name, _settings.get("library", []))
                if spec is None or spec.loader is None:
                    raise ImportError("the test's own copy is built for another Python, or missing")
                module = sys.modules[name] = module_from_spec(spec)
                spec.loader.exec_module(module)
        return import_module("time_machine")


def _fail(reason: str) -> NoReturn:
    """An app that lacks its mocks must not run."""
    control.send("status", topic="setup", text=reason)
    sys.exit(reason)
