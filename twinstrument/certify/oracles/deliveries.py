"""Hear what a probe would tell our driver of a press."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from twinstrument.channel import control
from twinstrument.model.ir import Frame
from twinstrument.probes import outlet


class _Listener:
    def __init__(self) -> None:
        self.paths: list[list[int]] = []

    def send(self, kind: str, **fields: Any) -> None:
        if kind == "delivered" and "path" in fields:
            self.paths.append(fields["path"])


@contextmanager
def deliveries(frame: Frame) -> Iterator[list[list[int]]]:
    """Collect, for each handler that is entered, the identities from the root down to it."""
    listener, before = _Listener(), (control.channel, outlet.frame)
    control.channel, outlet.frame = cast(control.ControlConnection, listener), frame
    try:
        yield listener.paths
    finally:
        control.channel, outlet.frame = before
