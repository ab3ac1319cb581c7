"""Take one process through the script."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from twinstrument.conformance.recorded_session import RecordedSession
from twinstrument.testing._process.environment import StrPath
from twinstrument.testing._process.process import Job
from twinstrument.testing._protocol.server import Server
from twinstrument.testing._session.settling.settling import Settling
from twinstrument.testing._session.transport import Offer
from twinstrument.testing._terminal.keyboard import encode_keys
from twinstrument.testing._tree.texts import TextMatch, contains, quoted

REST_SECONDS = 2  # an app that is never idle is judged as it stands by then


class Script(NamedTuple):
    spawn: Sequence[StrPath]
    baseline: Sequence[StrPath] | None
    ready: TextMatch
    keys: bytes
    effect: TextMatch
    quit_keys: bytes
    status: int
    size: tuple[int, int]
    env: Mapping[str, str] | None
    cwd: StrPath | None
    test_id: str | None
    empty_textbox: str | None
    patience: float


class Stuck(Exception):
    """The app did not do what the script says it does."""


def keys_of(keys: str) -> bytes:
    """Names of keys, or raw input as Termwright's own suite takes it."""
    return encode_keys(keys) if keys.isprintable() else keys.encode()


class ProbeRun(RecordedSession):
    """Queries are answered only while the app is idle, or its own bytes would vary."""

    def __init__(self, script: Script, command: Sequence[StrPath], *, driver: bool) -> None:
        env = {"PYTHONHASHSEED": "0", **(script.env or {})}
        job = Job(command, env, script.size, script.cwd, echo=False)
        super().__init__(job, Server(), Offer(trees=driver, control=False), answers=False)
        self._script, self._settling = script, Settling(self)

    def holds(self, condition: Callable[[], object], patience: float | None = None) -> bool:
        """Wait for the condition, or until the app has ended."""

        def is_decided() -> bool:
            if self.held_replies and self._settling.judge().holds:
                self.answer()
            return bool(condition()) or self.exit_status is not None

        with suppress(TimeoutError):
            self.wait(is_decided, patience or self._script.patience)
        with self.lock:
            return bool(condition())

    def get_ready(self) -> None:
        self._show_up(self._script.ready)

    def interact(self) -> None:
        if contains(self._script.effect, self.screen().text):
            raise Stuck(f"{quoted(self._script.effect)} is on the screen before the interaction")
        self.send(self._script.keys)
        self._show_up(self._script.effect)

    def quit(self) -> None:
        self.send(self._script.quit_keys)
        if not self.holds(lambda: self.exit_status is not None):
            raise Stuck("the app did not exit")
        if self.exit_status != self._script.status:
            raise Stuck(f"the app exited with status {self.exit_status}, not {self._script.status}")

    def _show_up(self, text: TextMatch) -> None:
        if not self.holds(lambda: contains(text, self.screen().text)):
            ending = "" if self.exit_status is None else f" exited with {self.exit_status} and"
            raise Stuck(f"the app{ending} never showed {quoted(text)}:\n{self.screen().text}")
        self.holds(lambda: not self.held_replies and self._settling.judge().holds, REST_SECONDS)
