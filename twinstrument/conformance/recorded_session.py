"""A session that keeps all that a command sent, so that its probe can be judged afterwards."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from termwright.debug import ENV_DEBUG_FILE

from twinstrument.testing._process.environment import clean_environment
from twinstrument.testing._process.process import Job
from twinstrument.testing._protocol.pairing import PairedFrame
from twinstrument.testing._protocol.server import Server
from twinstrument.testing._session.session import Session
from twinstrument.testing._session.transport import Offer


class Marker(NamedTuple):
    revision: int | None  # None: it only looks like a marker
    offset: int  # into `RecordedSession.output`


class RecordedSession(Session):
    """Runs a job in a new HOME, with its variables laid over a clean environment."""

    def __init__(self, job: Job, server: Server, offer: Offer, *, answers: bool) -> None:
        """Without `answers`, replies to the command's queries wait for `answer`."""
        self.answers, self.held_replies = answers, bytearray()
        self.raw_output = bytearray()
        self.output = bytearray()  # less the authentic markers
        self.markers: list[Marker] = []
        self.frames: list[PairedFrame] = []
        self._scratch = tempfile.TemporaryDirectory("", "twinstrument-", ignore_cleanup_errors=True)
        self.home = Path(self._scratch.name, "home")
        self.home.mkdir()
        log = {ENV_DEBUG_FILE: f"{self._scratch.name}/debug.log"}
        env = {**clean_environment(self.home), **log, **job.env}
        self._debug_file = Path(job.cwd or "", env[ENV_DEBUG_FILE] or os.devnull)
        self._last_log = ""
        super().__init__(job._replace(env=env, temporary=[self._scratch.name]), server, offer)
        self.on_frame.append(self.frames.append)

    def debug_log(self) -> str:
        try:
            return self._debug_file.read_text(encoding="utf-8", errors="replace")
        except FileNotFoundError:
            return self._last_log

    def answer(self) -> None:
        """Send the terminal's replies that were held back."""
        with self.lock:
            self._write(bytes(self.held_replies))
            self.held_replies.clear()

    def hang_up_channel(self) -> None:
        """Close the probe's connection, as a driver that has died would."""
        with self.lock:
            self.server.hang_up()
            self._pump.wake()

    def close(self) -> None:
        super().close()
        self._last_log = self.debug_log()
        self._scratch.cleanup()

    def _reply(self, data: bytes) -> None:
        if self.answers:
            super()._reply(data)
        else:
            self.held_replies += data

    def _take_output(self, data: bytes) -> None:
        self.raw_output += data
        super()._take_output(data)

    def _take_marker(self, payload: str) -> int | None:
        revision = super()._take_marker(payload)
        self.markers.append(Marker(revision, self.output_length))
        return revision

    def _show(self, data: bytes) -> None:
        self.output += data
        super()._show(data)
