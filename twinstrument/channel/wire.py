"""Termwright's protocol code, for the app's process, which must not import `termwright`.

The app's environment may lack that package or have another release of it, and its `__init__`
imports asyncio and ssl. So the few modules that we need are loaded as submodules of this one.
"""

import os
from importlib import import_module
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING

from twinstrument.channel import injector

__all__ = [
    "ABSOLUTE_LIMITS",
    "CAPABILITY_SET",
    "DEFAULT_LIMITS",
    "FRAME_HEADER_BYTES",
    "DebugLog",
    "FrameDecoder",
    "ProtocolLimits",
    "ProtocolViolation",
    "encode_marker",
    "hello",
    "parse_driver_message",
    "project_dto",
    "protocol_error",
    "validate_snapshot",
]

if TYPE_CHECKING:
    from termwright.debug import DebugLog
    from termwright.errors import ProtocolViolation
    from termwright.framing import FRAME_HEADER_BYTES, FrameDecoder, project_dto
    from termwright.limits import ABSOLUTE_LIMITS, DEFAULT_LIMITS, ProtocolLimits
    from termwright.marker import encode_marker
    from termwright.messages import hello, parse_driver_message, protocol_error
    from termwright.roles import CAPABILITY_SET
    from termwright.validate import validate_snapshot
else:
    _spec = PathFinder.find_spec("termwright", injector.path or None)
    if _spec is None:
        raise ModuleNotFoundError("No module named 'termwright'", name="termwright")
    __path__ = [os.path.dirname(_spec.origin)]

    _MODULES = ("debug", "errors", "framing", "limits", "marker", "messages", "roles", "validate")
    for _name in _MODULES:
        _module = vars(import_module(f"{__name__}.{_name}"))
        globals().update({name: _module[name] for name in __all__ if name in _module})
