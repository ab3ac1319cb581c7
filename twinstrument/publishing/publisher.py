"""Publish each frame: its tree, then the commit, then the marker."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` makes an enum of each result
import json
import os
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from threading import RLock
from typing import Any

from twinstrument.channel import diagnostics
from twinstrument.channel.socket_thread import SocketThread
from twinstrument.channel.wire import (
    ProtocolLimits,
    encode_marker,
    protocol_error,
    validate_snapshot,
)
from twinstrument.model.ir import Frame
from twinstrument.probes import outlet
from twinstrument.probes.outlet import Writer
from twinstrument.publishing import outside
from twinstrument.publishing.composer import Composer, LimitError, Snapshot
from twinstrument.publishing.connection import Connection, SessionError
from twinstrument.publishing.delta import delta_members
from twinstrument.publishing.fields import DEPTH_FOR_DELTAS, quote
from twinstrument.publishing.splice import checksum_of, splice_message

MOST_BACKLOG = 32 << 20  # past this many unsent bytes, frames are skipped until the driver reads
EXIT_TIMEOUT = 3.0  # at exit, give up on a driver that has read nothing for this many seconds
_LONGEST_ERROR = 1000


class Publisher:
    """The process's one session. Every framework and every thread publishes through it."""

    def __init__(
        self,
        connection: Connection,
        token: str,
        ack: Mapping[str, Any],
        *,
        deltas: bool,
        strict: bool,
    ) -> None:
        self._limits = ProtocolLimits.from_wire(ack["limits"])
        self._session_id: str = ack["sessionId"]
        self._composer = Composer(self._limits, self._session_id)
        self._connection, self._token, self._strict = connection, token, strict
        self._marks: bool = ack["marker"]["enabled"]
        self._deltas = deltas and self._limits.maxDepth >= DEPTH_FOR_DELTAS
        self._splices = ack.get("twinstrument") == {"splices": 1}
        self._lock = RLock()  # reentrant, as a signal handler may draw
        self._socket_thread: SocketThread | None = None
        self._open = True
        self.revision = 0
        self._base: Snapshot | None = None  # the driver's tree, if that got its marker
        self._on_screen: tuple[Frame, Writer] | None = None
        # The framework's way to write, during its draw only: it is not for other threads, and it
        # would keep the screen and its widgets alive.
        self._send: Callable[[str], object] | None = None
        self._dirty = False  # the driver lacks the tree of what is on screen
        self._drawing = 0
        self._publishing = False
        self._queued_logs = 0
        self._outside: outside.Outside | None = None

    def watch_outside(self, framework: str) -> None:
        """From now on, also publish the empty trees that are due outside a framework's loop."""
        with self._lock:
            self._outside = outside.Outside(framework)
            self._wake_socket_thread()

    def begin_draw(self) -> None:
        with self._lock:
            self._drawing += 1

    def end_draw(self) -> None:
        with self._lock:
            self._drawing = max(self._drawing - 1, 0)
            if self._dirty and not self._drawing and self._socket_thread:
                self._socket_thread.wake()

    def publish(self, frame: Frame, writer: Writer) -> None:
        # A handler for Ctrl+Z withdraws the tree and stops the process. If it interrupted this
        # frame, the withdrawal would have to wait for that to finish, and so for `fg`.
        mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, ())
        try:
            _signal.pthread_sigmask(_signal.SIG_BLOCK, [_signal.SIGTSTP])
            with self._lock:
                self._send, self._on_screen = writer.send, (frame, writer._replace(send=None))
                self._dirty = True
                self._guarded(self._publish_pending)
                if self._open:
                    self._wake_socket_thread()
        finally:
            _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)

    def send_log(self, message_at: Callable[[int], str | None]) -> None:
        """Send what `message_at` makes of the revision, unless the driver is far behind."""
        with self._lock:
            if not self._open or (message := message_at(self.revision)) is None:
                return
            self._queued_logs = self._queued_logs + 1 if self._connection.backed_up else 0
            if self._queued_logs < self._limits.maxLogQueue:
                self._guarded(lambda: self._connection.send(message))
            if self._open and self._connection.backed_up:
                self._wake_socket_thread()

    def fail(self, error: BaseException) -> None:
        """End the session with a typed error. An exception's own text may hold a password."""
        calls = traceback.extract_tb(error.__traceback__)[:-5:-1]
        places = [
            f"{call.name} ({os.path.basename(call.filename)}:{call.lineno})" for call in calls
        ]
        reason = f"{type(error).__name__} while observing a frame, in {', from '.join(places)}"
        self._end(SessionError(reason, "adapter-guarantee-violation"))

    def handle(self, messages: list[dict[str, Any]]) -> None:
        """Act on what the driver sent after its acknowledgement."""
        for message in messages:
            if message["type"] == "error":
                raise SessionError(f"the driver reported {message['code']}: {message['message']}")
            if message["type"] != "semantic-resync-request":
                raise SessionError(f"an unexpected {message['type']} from the driver", "malformed")
            if message["sessionId"] == self._session_id:
                self._base, self._dirty = None, self._on_screen is not None

    def before_fork(self) -> None:
        socket_thread, self._socket_thread = self._socket_thread, None
        if socket_thread is not None:
            socket_thread.join()

    def after_fork_in_parent(self) -> None:
        # Otherwise the next frame starts it: some Pythons count threads only after this hook.
        with self._lock:
            if self._open and (self._dirty or self._connection.backed_up):
                self._wake_socket_thread()

    def after_fork_in_child(self) -> None:
        """The session is the parent's. The lock may be held by a thread that is not here."""
        self._lock = RLock()
        self._open, self._token = False, ""
        self._connection.close()
        self._withdraw()

    def at_exit(self) -> None:
        """Let a slow driver have the last frames."""
        self.before_fork()
        with self._lock, suppress(KeyboardInterrupt, SessionError):
            connection = self._connection
            while connection.backed_up:
                if not connection.wait(connection.last_progress + EXIT_TIMEOUT, to_read=False):
                    diagnostics.log("the driver has stopped reading: leaving without it")
                    break
                connection.flush()
                self._guarded(self._publish_pending)

    def detach(self) -> None:
        """Publish nothing more, as the interpreter is about to shut down."""
        self.before_fork()
        with self._lock:
            self._open = False
            self._withdraw()
            self._connection.detach()

    def _wake_socket_thread(self) -> None:
        if self._socket_thread is None:
            connection = self._connection
            self._socket_thread = SocketThread(
                connection.fileno(), self._serve, lambda: connection.backed_up, self._poll_timeout
            )
        elif self._connection.backed_up or self._poll_timeout():
            self._socket_thread.wake()

    def _poll_timeout(self) -> int | None:
        shown = self._on_screen
        is_outside = self._open and self._outside and not (shown and shown[0].roots)
        return outside.INTERVAL_MS if is_outside else None

    def _serve(self, readable: bool) -> None:
        def serve() -> None:
            self._connection.flush()
            if readable:
                self.handle(self._connection.receive())
            if self._drawing:
                return
            last = self._on_screen[0] if self._on_screen else None
            if self._outside and self._poll_timeout() and (due := self._outside.due(last)):
                self._on_screen, self._dirty = due, True
            self._publish_pending()

        with self._lock:
            if self._open:
                self._guarded(serve)
            else:
                self._flush_and_close(readable)

    def _guarded(self, step: Callable[[], None]) -> None:
        try:
            step()
        except SessionError as error:
            self._end(error)
        except LimitError as error:
            self._end(SessionError(f"the driver's limits are too small: {error}", "limit-exceeded"))
        except Exception as error:
            self.fail(error)

    def _publish_pending(self) -> None:
        """Publish what is on screen, if that is owed and the driver is taking it."""
        if self._publishing:  # a signal handler drew: the interrupted call takes its frame next
            return
        try:
            self._publishing = True
            while self._open and self._dirty and self._on_screen and self._has_room():
                self._dirty = False
                self._commit(*self._on_screen)
        except KeyboardInterrupt:  # an app that survives it may not draw again
            self._dirty = True
            raise
        finally:
            self._send, self._publishing = None, False

    def _has_room(self) -> bool:
        if self._connection.backed_up and self._connection.backlog_size > MOST_BACKLOG:
            if self._base is not None:
                diagnostics.log("the driver has stopped reading: skipping frames until it does")
            self._base = None
            return False
        return True

    def _commit(self, frame: Frame, writer: Writer) -> None:
        snapshot = self._composer.compose(frame)
        # A driver that has just resized would take such a repeat for the app's answer.
        if writer.is_silent and self._base and delta_members(self._base, snapshot) == []:
            return
        base, self._base = self._base if self._deltas else None, None
        self.revision = revision = self.revision + 1
        checksum = checksum_of(self._validated(snapshot)) if self._strict else None
        commit = f'{{"type":"revision-commit","revision":{revision}}}'
        self._connection.send(self._tree_message(base, snapshot, checksum), commit)
        # If another frame is owed already, this one is no longer what the terminal shows.
        if self._marks and not self._dirty and self._mark(writer):
            self._base = snapshot

    def _tree_message(self, base: Snapshot | None, snapshot: Snapshot, checksum: int | None) -> str:
        if base is not None and self._splices:
            message = splice_message(base, snapshot, self.revision, checksum)
            if len(message) < snapshot.size:
                return message
        elif base is not None and (members := delta_members(base, snapshot)) is not None:
            head = f'"v":3,"sessionId":{quote(self._session_id)},"revision":{self.revision}'
            opening = f'{{"type":"semantic-delta","delta":{{{head},"baseRevision":'
            message = "".join([opening, str(self.revision - 1), *members, "}}"])
            if len(message) < snapshot.size:
                return message
        whole = snapshot.text(self._session_id, self.revision)
        return f'{{"type":"semantic-full","snapshot":{whole}}}'

    def _mark(self, writer: Writer) -> bool:
        marker = encode_marker(self._token, self._session_id, self.revision)
        try:
            if (send := self._send) is not None:
                send(marker)
                return True
            # The descriptor may since have been closed, and given to a file.
            if os.isatty(writer.fileno):
                return os.write(writer.fileno, marker.encode()) == len(marker)
        except (OSError, ValueError) as error:
            diagnostics.log(f"revision {self.revision} got no marker: {error}")
        return False

    def _validated(self, snapshot: Snapshot) -> object:
        tree = json.loads(snapshot.text(self._session_id, self.revision))
        if not (result := validate_snapshot(tree, self._limits)).ok:
            reason = f"an invalid tree ({result.code}): {result.detail}"
            raise SessionError(reason, "adapter-guarantee-violation")
        return tree

    def _end(self, error: SessionError) -> None:
        with self._lock:
            if not self._open:
                return
            self._open = False
            self._withdraw()
            diagnostics.log_uninstrumented(str(error).replace(self._token, "<token>"))
            if send_error(self._connection, error):
                self._wake_socket_thread()  # the driver is behind, and the error waits its turn
            else:
                self._close()

    def _flush_and_close(self, readable: bool) -> None:
        try:
            self._connection.flush()
        except SessionError:
            readable = True
        if readable or not self._connection.backed_up:
            self._close()

    def _close(self) -> None:
        if self._socket_thread is not None:
            self._socket_thread.request_stop()
        self._connection.close()

    def _withdraw(self) -> None:
        self._on_screen = self._base = self._send = None
        if outlet.consumer is self:
            outlet.consumer = None


def send_error(connection: Connection, error: SessionError) -> bool:
    """Send the typed error, if any. Return whether some of it is still waiting to be sent."""
    if error.code is None:
        return False
    with suppress(SessionError):
        text = str(error)[:_LONGEST_ERROR].encode("ascii", "replace").decode()
        connection.send(json.dumps(protocol_error(error.code, text)))
        return connection.backed_up
    return False
