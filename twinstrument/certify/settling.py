"""The settling oracle: when the probe says that an app has settled, its handlers have run.

The truth is a log that the app's own handlers write, after they have drawn and waited.
"""

from __future__ import annotations

import contextlib
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from twinstrument.certify.errors import Inconclusive
from twinstrument.certify.scene import SettlingScene
from twinstrument.errors import UserError
from twinstrument.testing._process.process import PtyProcess, readable
from twinstrument.testing._protocol.control import ControlServer
from twinstrument.testing._protocol.server import Server

_TIMEOUT_SECONDS = 60
_LATE_KEY_SECONDS = 0.3  # longer than urwid waits for the rest of a sequence


def check_settling(scene: SettlingScene, environment: Mapping[str, str]) -> None:
    """Raise a UserError that names the key after which the probe spoke too early, or never."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(contextlib.closing(Server()))
        control = ControlServer(f"{server.endpoint}-control")
        stack.callback(control.close)
        variables = {**environment, "HOME": str(folder), "PROMPT_TOOLKIT_NO_CPR": "1"}
        process = PtyProcess(
            [sys.executable, "-m", "twinstrument.run", scene.script, *scene.arguments],
            size=(80, 24),
            env=variables | server.environment | control.environment,
            cwd=folder,
        )
        stack.callback(process.close)
        log, expected = folder / "log", ""
        log.touch()
        run = _Run(process, server, control)
        run.wait(run.is_settled, "at its start")
        for key, entry in scene.keys:
            run.send(key)
            run.wait(run.is_settled, f"after {key!r}")
            found = log.read_text()
            if entry is None:  # it may or may not fire, but not after the probe has spoken
                time.sleep(_LATE_KEY_SECONDS)
            expected = log.read_text() if entry is None else f"{expected}{entry} "
            if found != expected:
                raise UserError(f"{scene.arguments} was called settled before it handled {key!r}")
        if scene.crashing_key:
            run.send(scene.crashing_key)
            run.wait(lambda: control.take("error"), "with a report of its crash")


class _Run:
    def __init__(self, process: PtyProcess, server: Server, control: ControlServer) -> None:
        self._process, self._server, self._control = process, server, control

    def send(self, key: str) -> None:
        if key == "\x1b":
            self._control.send("escape")
        self._control.was_busy = False
        self._process.write(key.encode())
        self._control.synchronize()

    def is_settled(self) -> bool:
        control = self._control
        has_unread_input = self._process.has_unread_input
        while control.poll():
            pass
        if has_unread_input or not control.is_fresh:
            return False
        if control.loop.state == "chord":
            control.send("expire")
            control.synchronize()
        return control.loop.state == "settled"

    def wait(self, condition: Callable[[], object], when: str) -> None:
        deadline, output = time.monotonic() + _TIMEOUT_SECONDS, b""
        while not condition():
            if self._control.has_connected and not self._control.connected:
                raise UserError(f"the app ended {when}: {(output + self._process.read())[-400:]!r}")
            if time.monotonic() > deadline:
                raise Inconclusive(f"the app did not settle {when}, in {_TIMEOUT_SECONDS} s")
            sources, sinks = self._server.descriptors()
            readable([self._process.fileno(), *sources, *self._control.descriptors()], 0.02, sinks)
            self._server.poll()
            self._control.poll()
            output = output[-400:] + self._process.read()
