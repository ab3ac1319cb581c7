"""Publish each frame: its tree, then the commit, then the marker."""

from __future__ import annotations

import json
import os
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from threading import RLock
from typing import Any

from termwright.limits import ProtocolLimits
from termwright.marker import encode_marker
from termwright.messages import protocol_error
from termwright.validate import validate_snapshot

from twinstrument import diagnostics
from twinstrument.ir import Frame
from twinstrument.probes import outlet
from twinstrument.probes.outlet import Writer
from twinstrument.session.attendant import Attendant
from twinstrument.session.channel import Channel, ChannelError
from twinstrument.session.composer import Composer, LimitError, Snapshot
from twinstrument.session.delta import delta_members
from twinstrument.session.fields import DEPTH_FOR_DELTAS, quote

MOST_BACKLOG = 32 << 20  # past this many unsent bytes, frames are skipped until the driver reads
EXIT_PATIENCE = 3.0  # at exit, give up on a driver that has read nothing for this many seconds
_LONGEST_ERROR = 1000


class Publisher:
    """The process's one session. Every framework and every thread publishes through it."""

    def __init__(
        self, channel: Channel, token: str, ack: Mapping[str, Any], *, deltas: bool, strict: bool
    ) -> None:
        self._limits = ProtocolLimits.from_wire(ack["limits"])
        self._session_id: str = ack["sessionId"]
        self._composer = Composer(self._limits, self._session_id)
        self._channel, self._token, self._strict = channel, token, strict
        self._marks: bool = ack["marker"]["enabled"]
        self._deltas = deltas and self._limits.maxDepth >= DEPTH_FOR_DELTAS
        self._lock = RLock()  # reentrant, as a signal handler may draw
        self._attendant: Attendant | None = None
        self._open = True
        self._revision = 0
        self._base: Snapshot | None = None  # the driver's tree, if that got its marker
        self._on_screen: tuple[Frame, Writer] | None = None
        self._owed = False  # the driver lacks the tree of what is on screen
        self._drawing = 0
        self._publishing = False

    def begin_draw(self) -> None:
        with self._lock:
            self._drawing += 1

    def end_draw(self) -> None:
        with self._lock:
            self._drawing = max(self._drawing - 1, 0)
            if self._owed and not self._drawing and self._attendant:
                self._attendant.wake()

    def publish(self, frame: Frame, writer: Writer) -> None:
        with self._lock:
            self._on_screen, self._owed = (frame, writer), True
            self._guarded(lambda: self._pay(idle=False))
            if self._open:
                self._attend()

    def fail(self, error: BaseException) -> None:
        """End the session with a typed error. An exception's own text may hold a password."""
        calls = traceback.extract_tb(error.__traceback__)[:-5:-1]
        places = [
            f"{call.name} ({os.path.basename(call.filename)}:{call.lineno})" for call in calls
        ]
        reason = f"{type(error).__name__} while observing a frame, in {', from '.join(places)}"
        self._end(ChannelError(reason, "adapter-guarantee-violation"))

    def handle(self, messages: list[dict[str, Any]]) -> None:
        """Act on what the driver sent after its acknowledgement."""
        for message in messages:
            if message["type"] == "error":
                raise ChannelError(f"the driver reported {message['code']}: {message['message']}")
            if message["type"] != "semantic-resync-request":
                raise ChannelError(f"an unexpected {message['type']} from the driver", "malformed")
            if message["sessionId"] == self._session_id:
                self._base, self._owed = None, self._on_screen is not None

    def before_fork(self) -> None:
        attendant, self._attendant = self._attendant, None
        if attendant is not None:
            attendant.join()

    def after_fork_in_parent(self) -> None:
        # Otherwise the next frame starts it: some Pythons count threads only after this hook.
        with self._lock:
            if self._open and (self._owed or self._channel.backed_up):
                self._attend()

    def after_fork_in_child(self) -> None:
        """The session is the parent's. The lock may be held by a thread that is not here."""
        self._lock = RLock()
        self._open, self._token = False, ""
        self._channel.close()
        self._withdraw()

    def at_exit(self) -> None:
        """Let a slow driver have the last frames."""
        self.before_fork()
        with self._lock, suppress(KeyboardInterrupt, ChannelError):
            channel = self._channel
            while channel.backed_up:
                if not channel.wait(channel.last_progress + EXIT_PATIENCE, to_read=False):
                    diagnostics.log("the driver has stopped reading: leaving without it")
                    break
                channel.flush()
                self._guarded(lambda: self._pay(idle=True))

    def _attend(self) -> None:
        if self._attendant is None:
            channel = self._channel
            self._attendant = Attendant(channel.fileno(), self._serve, lambda: channel.backed_up)
        elif self._channel.backed_up:
            self._attendant.wake()

    def _serve(self, readable: bool) -> None:
        def serve() -> None:
            self._channel.flush()
            if readable:
                self.handle(self._channel.receive())
            if not self._drawing:
                self._pay(idle=True)

        with self._lock:
            if self._open:
                self._guarded(serve)
            else:
                self._see_off(readable)

    def _guarded(self, step: Callable[[], None]) -> None:
        try:
            step()
        except ChannelError as error:
            self._end(error)
        except LimitError as error:
            self._end(ChannelError(f"the driver's limits are too small: {error}", "limit-exceeded"))
        except Exception as error:
            self.fail(error)

    def _pay(self, *, idle: bool) -> None:
        """Publish what is on screen, if that is owed and the driver is taking it."""
        if self._publishing:  # a signal handler drew: the interrupted call takes its frame next
            return
        try:
            self._publishing = True
            while self._open and self._owed and self._on_screen and self._has_room():
                self._owed = False
                self._commit(*self._on_screen, idle=idle)
        except KeyboardInterrupt:  # an app that survives it may not draw again
            self._owed = True
            raise
        finally:
            self._publishing = False

    def _has_room(self) -> bool:
        if self._channel.backed_up and self._channel.backlog_size > MOST_BACKLOG:
            if self._base is not None:
                diagnostics.log("the driver has stopped reading: skipping frames until it does")
            self._base = None
            return False
        return True

    def _commit(self, frame: Frame, writer: Writer, *, idle: bool) -> None:
        snapshot = self._composer.compose(frame)
        base, self._base = self._base, None
        self._revision = revision = self._revision + 1
        if self._strict:
            self._validate(snapshot)
        commit = f'{{"type":"revision-commit","revision":{revision}}}'
        self._channel.send(self._tree_message(base, snapshot), commit)
        # If another frame is owed already, this one is no longer what the terminal shows.
        if self._marks and not self._owed and self._mark(writer, idle=idle) and self._deltas:
            self._base = snapshot

    def _tree_message(self, base: Snapshot | None, snapshot: Snapshot) -> str:
        if base is not None and (members := delta_members(base, snapshot)) is not None:
            head = f'"v":3,"sessionId":{quote(self._session_id)},"revision":{self._revision}'
            delta = f'{{{head},"baseRevision":{self._revision - 1}{members}}}'
            message = f'{{"type":"semantic-delta","delta":{delta}}}'
            if len(message) < snapshot.size:
                return message
        whole = snapshot.text(self._session_id, self._revision)
        return f'{{"type":"semantic-full","snapshot":{whole}}}'

    def _mark(self, writer: Writer, *, idle: bool) -> bool:
        marker = encode_marker(self._token, self._session_id, self._revision)
        try:
            if not idle:
                writer.send(marker)
                return True
            # The framework's writer is not for other threads, and its descriptor may since have
            # been closed and given to a file.
            if os.isatty(writer.fileno):
                return os.write(writer.fileno, marker.encode()) == len(marker)
        except (OSError, ValueError) as error:
            diagnostics.log(f"revision {self._revision} got no marker: {error}")
        return False

    def _validate(self, snapshot: Snapshot) -> None:
        tree = json.loads(snapshot.text(self._session_id, self._revision))
        if not (result := validate_snapshot(tree, self._limits)).ok:
            reason = f"an invalid tree ({result.code}): {result.detail}"
            raise ChannelError(reason, "adapter-guarantee-violation")

    def _end(self, error: ChannelError) -> None:
        with self._lock:
            if not self._open:
                return
            self._open = False
            self._withdraw()
            diagnostics.log_uninstrumented(str(error).replace(self._token, "<token>"))
            if say_farewell(self._channel, error):
                self._attend()  # the driver is behind, and the error waits its turn
            else:
                self._hang_up()

    def _see_off(self, readable: bool) -> None:
        try:
            self._channel.flush()
        except ChannelError:
            readable = True
        if readable or not self._channel.backed_up:
            self._hang_up()

    def _hang_up(self) -> None:
        if self._attendant is not None:
            self._attendant.dismiss()
        self._channel.close()

    def _withdraw(self) -> None:
        self._on_screen = self._base = None
        if outlet.consumer is self:
            outlet.consumer = None


def say_farewell(channel: Channel, error: ChannelError) -> bool:
    """Send the typed error, if any. Return whether some of it is still waiting to be sent."""
    if error.code is None:
        return False
    with suppress(ChannelError):
        text = str(error)[:_LONGEST_ERROR].encode("ascii", "replace").decode()
        channel.send(json.dumps(protocol_error(error.code, text)))
        return channel.backed_up
    return False
