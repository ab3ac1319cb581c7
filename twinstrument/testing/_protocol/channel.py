"""The driver's end of `termwright/3`: one probe's handshake, trees and commits."""

from __future__ import annotations

import secrets
import socket
from collections.abc import Callable
from contextlib import suppress

from termwright.errors import ProtocolViolation
from termwright.framing import decode_body, encode_frame
from termwright.limits import ABSOLUTE_LIMITS, DEFAULT_LIMITS, ProtocolLimits
from termwright.marker import verify_marker_payload
from termwright.messages import PROTOCOL_ID, parse_adapter_message, protocol_error
from termwright.validate import validate_snapshot

from twinstrument.catalog.settings import is_strict
from twinstrument.testing._protocol import decoding
from twinstrument.testing._protocol.deltas import apply_delta
from twinstrument.testing._protocol.logs import BUDGET
from twinstrument.testing._protocol.splices import OFFER, SPLICE, apply_splice
from twinstrument.testing._tree.snapshot import Json

_DELTA = "semantic-delta"


class Channel:
    """Nothing happens except inside `poll`, which never blocks."""

    def __init__(self, token: str, limits: ProtocolLimits, *, thorough: bool) -> None:
        """With `thorough`, keep all traffic and validate the whole tree after each delta.

        Without it our own probe may send splices, and only strict mode validates its trees again.
        """
        self.limits = limits
        self.token, self.session_id = token, secrets.token_hex(8)
        self.reading = True
        self.hello: Json | None = None
        self.messages: list[Json] = []
        self.trees: list[Json] = []
        self.received = bytearray()
        self.errors: list[Json] = []  # the probe's own `error` messages
        self.violation: str | None = None  # why we closed the channel
        self.on_commit: Callable[[Json], object] = lambda snapshot: None
        self.on_log: Callable[[str, Json], object] = lambda session_id, record: None
        self._thorough = thorough
        self._tree: Json | None = None
        self._revision = 0
        self._framing = decoding.Framing(limits.maxFrameBytes)
        self._takes_splices = self._is_trusted = False
        self._unsent = bytearray()
        self._peer: socket.socket | None = None

    @property
    def connected(self) -> bool:
        return self._peer is not None

    @property
    def tree(self) -> Json | None:
        """The last tree received, whether or not it has its commit and marker."""
        return self._tree

    def descriptors(self) -> tuple[list[int], list[int]]:
        """Return what to wait on before the next `poll`: for reading, and also for writing."""
        peer = [self._peer.fileno()] if self._peer and self.reading else []
        return peer, peer if self._unsent else []

    def poll(self) -> bool:
        """Handle what has arrived, and tell whether anything had."""
        self.send_bytes(b"")
        if self._peer is None or not self.reading:
            return False
        try:
            data = self._peer.recv(1 << 16)
        except BlockingIOError:
            return False
        except ConnectionError:
            data = b""
        if data:
            self._take(data)
        else:
            self.hang_up()
        return True

    def revision_of(self, marker_payload: str) -> int | None:
        """Return the revision that a marker commits, or None if it is not this session's."""
        marker = verify_marker_payload(marker_payload, self.token, self.session_id)
        return marker.revision if marker else None

    def greet(self) -> None:
        """Answer a valid hello."""
        self.send(self.acknowledgement())

    def acknowledgement(self) -> Json:
        return {
            "type": "hello-ack",
            "protocol": PROTOCOL_ID,
            "sessionId": self.session_id,
            "limits": self.limits.to_wire(),
            "subscribe": "semantic",
            "marker": {"enabled": True},
            **({"logs": BUDGET} if self.hello and "logs" in self.hello["capabilities"] else {}),
            **(OFFER if self._takes_splices else {}),
        }

    def request_resync(self, reason: str = "driver-reset") -> None:
        self.send(
            {
                "type": "semantic-resync-request",
                "sessionId": self.session_id,
                "expectedBaseRevision": self._tree["revision"] if self._tree else None,
                "reason": reason,
            }
        )

    def send(self, message: Json) -> None:
        self.send_bytes(encode_frame(message, ABSOLUTE_LIMITS.maxFrameBytes))

    def send_bytes(self, data: bytes) -> None:
        self._unsent += data
        try:
            while self._unsent and self._peer:
                del self._unsent[: self._peer.send(self._unsent)]
        except BlockingIOError:
            pass
        except ConnectionError:  # what the probe sent before it left can still be read
            self._unsent.clear()

    def hang_up(self) -> None:
        if self._peer is not None:
            with suppress(OSError):  # a thread that polls it would keep it open past `close`
                self._peer.shutdown(socket.SHUT_RDWR)
            self._peer.close()
            self._peer = None

    def adopt(self, peer: socket.socket) -> None:
        self._peer = peer

    def _take(self, data: bytes) -> None:
        if self._thorough:
            self.received += data
        try:
            for body in self._framing.bodies(data):
                if self._is_trusted:
                    message = decoding.parse(body)
                else:
                    message = decode_body(body, DEFAULT_LIMITS.maxDepth)
                if self._thorough:
                    self.messages.append(message)
                self._handle(message)
        except (ProtocolViolation, ValueError) as error:
            self.violation = str(error)
            self.send(protocol_error("malformed", self.violation[:500]))
            self.hang_up()

    def _handle(self, message: Json) -> None:
        kind = message.get("type") if isinstance(message, dict) else None
        is_change = kind == _DELTA or (kind == SPLICE and self._takes_splices)
        if kind == "semantic-full" and self._is_trusted:
            decoding.check_tree(message.get("snapshot", ""))
        elif not is_change and not (parsed := parse_adapter_message(message, self.limits)).ok:
            raise ValueError(parsed.detail)
        if (message["type"] == "hello") != (self.hello is None):
            raise ValueError("hello must come first, and once")
        match message["type"]:
            case "hello":
                if message["token"] != self.token:
                    raise ValueError("hello has the wrong token")
                self.hello = message
                is_ours = message["adapter"]["name"] == "twinstrument"
                self._takes_splices = is_ours and not self._thorough
                self._is_trusted = self._takes_splices and not is_strict()
                self.greet()
            case "semantic-full":
                self._replace_tree(message["snapshot"])
            case "semantic-delta" | "twinstrument-splice":
                try:
                    (self._take_delta if kind == _DELTA else self._take_splice)(message)
                except (KeyError, TypeError, AttributeError) as error:
                    raise ValueError(f"the delta is malformed: {error!r}") from error
            case "revision-commit":
                if message["revision"] != self._revision:
                    raise ValueError(f"revision {message['revision']} is committed without a tree")
                if self._tree is not None and self._tree["revision"] == self._revision:
                    self.on_commit(self._tree)
            case "log":
                self.on_log(self.session_id, message["record"])
            case "error":
                self.errors.append(message)

    def _take_delta(self, message: Json) -> None:
        if not self.hello or "incremental-tree" not in self.hello["capabilities"]:
            raise ValueError("a delta needs the capability incremental-tree")
        if set(message) != {"type", "delta"}:
            raise ValueError("a delta's envelope has wrong keys")
        delta = message["delta"]
        if (base := self._base_of(delta)) is None:
            return
        tree = apply_delta(base, delta)
        if self._thorough and not (checked := validate_snapshot(tree, self.limits)).ok:
            raise ValueError(f"the tree after a delta is invalid: {checked.detail}")
        self._replace_tree(tree)

    def _take_splice(self, splice: Json) -> None:
        if (base := self._base_of(splice)) is not None:
            self._replace_tree(apply_splice(base, splice))

    def _base_of(self, change: Json) -> Json | None:
        """Return the tree that a change applies to, or ask for a whole one."""
        if self._tree is not None and change["baseRevision"] == self._tree["revision"]:
            return self._tree
        self._advance_to(change["revision"])
        self.request_resync("base-mismatch" if self._tree else "missing-base")
        return None

    def _replace_tree(self, tree: Json) -> None:
        if tree["sessionId"] != self.session_id:
            raise ValueError("the tree has another session's id")
        self._advance_to(tree["revision"])
        self._tree = tree
        if self._thorough:
            self.trees.append(tree)

    def _advance_to(self, revision: int) -> None:
        if revision <= self._revision:
            raise ValueError(f"revision {revision} does not follow {self._revision}")
        self._revision = revision
