"""The byte-parity oracle: instrumented, a terminal gets the same bytes plus markers."""

from __future__ import annotations

import contextlib
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from termwright.debug import ENV_DEBUG_FILE

from twinstrument.certify.errors import Inconclusive
from twinstrument.certify.scene import ParityScene
from twinstrument.errors import UserError
from twinstrument.testing._process.process import PtyProcess, readable
from twinstrument.testing._protocol.markers import MarkerScanner, first_difference
from twinstrument.testing._protocol.server import Server

_SIZE = (80, 24)
_PATIENCE_SECONDS = 60


def check_parity(name: str, scene: ParityScene, environment: Mapping[str, str]) -> None:
    """Raise a UserError unless the bytes agree and the distribution really was instrumented."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Server()) as server:
        log = Path(scratch, "debug.log")
        log.touch()
        environment = {**environment, "HOME": scratch, ENV_DEBUG_FILE: str(log)}
        environment |= scene.environment
        app = [str(scene.script), *scene.arguments]
        plain = _Run(app, environment, server).play(scene)
        roles: set[str] = set()
        server.on_commit = lambda tree: roles.update(node["role"] for node in tree["nodes"])
        run = _Run(["-m", "twinstrument.run", *app], environment | server.environment, server)
        instrumented = run.play(scene)
        diary = log.read_text(errors="replace")
    if fault := server.violation or "; ".join(error["message"] for error in server.errors):
        raise UserError(f"the session failed: {fault}")
    if not (roles and run.markers and scene.role in (None, *roles)):
        raise UserError(f"{name} published no tree with its marker; the debug log says:\n{diary}")
    if instrumented != plain:
        raise UserError(first_difference(instrumented, plain))


class _Run:
    """A pty with no emulator behind it, so that certifying does not need the [testing] extra."""

    def __init__(
        self, arguments: Sequence[str], environment: Mapping[str, str], server: Server
    ) -> None:
        self.markers = 0
        self._output = bytearray()
        self._scanner = MarkerScanner()
        self._server = server
        self._process = PtyProcess(
            [sys.executable, *arguments],
            size=_SIZE,
            env=environment,
            cwd=environment["HOME"],
            echo=False,
        )
        self._deadline = time.monotonic() + _PATIENCE_SECONDS
        self._exit = threading.Thread(target=self._process.wait, daemon=True)
        self._exit.start()

    def play(self, scene: ParityScene) -> bytes:
        """Return all that the app wrote, less authentic markers."""
        with contextlib.closing(self._process):
            start = 0
            for step in scene.steps:
                while step.wait_for.encode() not in self._output[start:]:
                    if not self._advance():
                        raise self._failure(f"ended before it wrote {step.wait_for!r}")
                start = len(self._output)
                self._process.write(step.send.encode())
            while self._advance():
                pass
            if (status := self._process.wait()) != 0:
                raise self._failure(f"exited with status {status}")
        return bytes(self._output + self._scanner.flush())

    def _advance(self) -> bool:
        """Take in what comes next. False once the app has ended and all of it has been read."""
        if time.monotonic() > self._deadline:
            late = self._failure(f"did not finish in {_PATIENCE_SECONDS} s")
            raise Inconclusive(f"the parity oracle was stopped; try again: {late}")
        alive = self._exit.is_alive()
        sources, sinks = self._server.descriptors()
        readable([self._process.fileno(), *sources], 0.02 if alive else 0, sinks)
        heard = self._server.poll()
        data = self._process.read()
        for piece, payload in self._scanner.split(data):
            if payload is not None and self._server.revision_of(payload) is not None:
                self.markers += 1
            else:
                self._output += piece
        return alive or heard or bool(data)

    def _failure(self, what: str) -> UserError:
        return UserError(f"the app {what}; its last output was {bytes(self._output[-400:])!r}")
