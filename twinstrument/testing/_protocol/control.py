"""The driver's end of the control channel, on which our own probe says what the app is doing."""

from __future__ import annotations

import json
import socket
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from twinstrument.channel.control import ENDPOINT_VARIABLE
from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._process.process import readable
from twinstrument.testing._protocol.messages import (
    Building,
    CensusHello,
    CensusReply,
    Delivery,
    Hello,
    LoopState,
    Phase,
    Reply,
    SessionOpened,
    StatusMessage,
    Widths,
    parse_message,
)

T = TypeVar("T")


class CensusRequest(NamedTuple):
    number: int
    pids: Sequence[int]
    replies: dict[int, CensusReply]  # those that are here already


class _Peer:
    """One process."""

    def __init__(self, connection: socket.socket | None) -> None:
        self.connection = connection
        self.loop = LoopState()
        self.pid = 0
        self.reports = False  # of its loop and its crashes, which an old Python cannot
        self.session_id: str | None = None
        self.is_building = False
        self.widths: Widths | None = None
        self.census: CensusReply | None = None
        self.census_from_loop: CensusReply | None = None
        self.unparsed, self.unsent = b"", bytearray()

    def send(self, kind: str, **fields: object) -> None:
        if self.connection is not None:
            self.unsent += json.dumps({"type": kind, **fields}).encode() + b"\n"
            self.flush()

    def flush(self) -> None:
        with suppress(BlockingIOError, ConnectionError):
            while self.unsent and self.connection:
                del self.unsent[: self.connection.send(self.unsent)]


class ControlServer:
    """Nothing happens except inside `poll`, which never blocks.

    Many processes may be connected. `loop`, `pid` and the commands are about the current one:
    of those that are inside a framework's loop, the last to have entered it.
    """

    def __init__(self, endpoint: str) -> None:
        self.environment = {ENDPOINT_VARIABLE: endpoint}
        self.sync = self.question_count = 0
        self.reporters: set[int] = set()  # every process that has offered to report its crashes
        self._peers: list[_Peer] = []  # in the order in which they entered a loop
        self._census_peers: list[_Peer] = []  # a process answers those on a second connection
        self._census_number = self._first_current_census = 0
        self._current = _Peer(None)
        self._busy: _Peer | None = None
        self._inbox: dict[type, list[Any]] = defaultdict(list)
        self._statuses: dict[str, dict[str, set[_Peer]]] = defaultdict(lambda: defaultdict(set))
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(endpoint)
        self._listener.listen()
        self._listener.setblocking(False)

    @property
    def loop(self) -> LoopState:
        return self._current.loop

    @property
    def pid(self) -> int:
        return self._current.pid

    @property
    def session_id(self) -> str | None:
        """Names the channel that carries its trees."""
        return self._current.session_id

    @property
    def pids(self) -> list[int]:
        return [peer.pid for peer in self._peers if peer.pid]

    @property
    def connected(self) -> bool:
        return any(peer.reports for peer in self._peers)

    @property
    def has_connected(self) -> bool:
        return bool(self.reporters)

    @property
    def is_building(self) -> bool:
        return any(peer.is_building for peer in self._peers)

    @property
    def was_busy(self) -> bool:
        """Since the last input."""
        return self._busy is self._current

    @was_busy.setter
    def was_busy(self, was_busy: bool) -> None:
        self._busy = self._current if was_busy else None

    @property
    def is_fresh(self) -> bool:
        """Whether the probe's last word knows of the last input."""
        return self.loop.sync == self.sync or (self.was_busy and not self.loop.wakes)

    @property
    def settled_revision(self) -> int | None:
        """The frame on which the loop sleeps, if it has finished with the last input."""
        is_settled = self.loop.phase is Phase.SETTLED and self.is_fresh
        return self.loop.revision if is_settled else None

    @property
    def is_held(self) -> bool:
        """Whether the loop stands still, as the last `synchronize` asked it to."""
        return self.loop.held and self.loop.sync == self.sync

    @property
    def census_pids(self) -> list[int]:
        """The processes that take their own census."""
        return [peer.pid for peer in self._census_peers]

    @property
    def _all_peers(self) -> list[_Peer]:
        return [*self._peers, *self._census_peers]

    def pid_of(self, session_id: str) -> int | None:
        return next((peer.pid for peer in self._peers if peer.session_id == session_id), None)

    def descriptors(self) -> list[int]:
        connections = [self._listener, *(peer.connection for peer in self._all_peers)]
        return [connection.fileno() for connection in connections if connection]

    def statuses(self, topic: str, *, alive: bool = False) -> list[str]:
        """Return what was said on a topic, each text once; with `alive`, by those still here."""
        said = self._statuses[topic].items()
        return [text for text, peers in said if not alive or peers.intersection(self._peers)]

    def take(self, kind: type[T]) -> list[T]:
        """Return the messages of a type that nobody has taken yet."""
        return self._inbox.pop(kind, [])

    def announce_whole_escape(self) -> None:
        """Say that the escape which is sent next begins no sequence."""
        self._current.send("escape")

    def watch_next_key(self, name: str) -> None:
        """Ask to be told which controls the key that is sent next reaches."""
        self.take(Delivery)
        self._current.send("watch-key", key=name)

    def end_chord(self) -> None:
        """Say that no more of the chord is coming, so that the held keys fire."""
        self._current.send("expire")
        self.synchronize()

    def command_clock(self, command: str, number: int | None = None, **fields: object) -> None:
        """Send "pause", "resume", "run" or "stop". The reply repeats `number`."""
        self.outdate_censuses()
        self._current.send("clock", command=command, number=number, **fields)

    def request_census(self, pids: Sequence[int], *, for_rest: bool) -> CensusRequest:
        """Ask these processes for a census. `await_census` then fetches their replies."""
        self._census_number = number = self._census_number + 1
        replies = {}
        for peer in [each for each in self._census_peers if each.pid in pids]:
            late, peer.census_from_loop = peer.census_from_loop, None
            if for_rest and late and late.number >= self._first_current_census:
                replies[peer.pid] = late
            else:
                peer.send("census", number=number, for_rest=for_rest)
        return CensusRequest(number, pids, replies)

    def await_census(self, request: CensusRequest, seconds: float) -> dict[int, CensusReply]:
        """Return the replies that come in time. This blocks, on the census's sockets."""
        (number, pids, replies), deadline = request, monotonic() + seconds
        for peer in [p for p in self._census_peers if p.pid in pids and p.pid not in replies]:
            while peer.connection and not (peer.census and peer.census.number == number):
                if not readable([peer.connection.fileno()], max(deadline - monotonic(), 0)):
                    break
                self._receive(peer)
            if peer.census and peer.census.number == number:
                replies[peer.pid] = peer.census
        return replies

    def ask(self, pid: int | None, topic: str, subject: object, seconds: float) -> Any:
        """Put a question to a process, and wait for its answer. None if none comes in time."""
        self.question_count = number = self.question_count + 1
        deadline = monotonic() + seconds
        for peer in [each for each in self._census_peers if each.pid == pid]:
            peer.send("question", number=number, topic=topic, subject=subject)
            while peer.connection and readable(
                [peer.connection.fileno()], max(deadline - monotonic(), 0)
            ):
                self._receive(peer)
                for reply in self.take(Reply):
                    if reply.number == number:
                        return reply.value
        return None

    def ask_for_crashes(self, pids: Sequence[int], seconds: float) -> None:
        """Have these report the exceptions that are still unhandled, and wait until they have."""
        for peer in self._census_peers:
            if peer.pid in pids:
                peer.send("crashes")
        self.await_census(self.request_census(pids, for_rest=False), seconds)  # it comes after

    def on_input(self) -> None:
        """Forget what was said before the input that is now being written."""
        self.was_busy = False
        self.outdate_censuses()

    def outdate_censuses(self) -> None:
        """Refuse a loop's late reply to any request so far, as what it says is about the past."""
        self._first_current_census = self._census_number + 1

    def synchronize(self, *, hold: bool = False) -> None:
        """Ask for a fresh word. With `hold`, the settled loop stays still until the next call."""
        self.sync += 1
        for peer in self._peers:
            if peer.loop.phase is not Phase.OUTSIDE:
                peer.send("sync", number=self.sync, hold=hold and peer is self._current)

    def poll(self, ready: Collection[int] | None = None) -> bool:
        """Handle what has arrived, and tell whether anything had. `ready` is for who has looked."""
        ready = readable(self.descriptors(), 0) if ready is None else ready
        if heard := self._listener.fileno() in ready:
            with suppress(BlockingIOError):
                connection, _ = self._listener.accept()
                connection.setblocking(False)
                self._peers.insert(0, _Peer(connection))
        for peer in self._all_peers:
            if peer.unsent or (peer.connection and peer.connection.fileno() in ready):
                heard |= self._receive(peer)
        if heard:
            inside = [peer for peer in self._peers if peer.loop.phase is not Phase.OUTSIDE]
            last, self._current = self._current, (inside or self._peers or [_Peer(None)])[-1]
            if inside and self._current is not last and self._current.widths is not None:
                self._inbox[Widths].append(self._current.widths)  # it does not say so again
        return heard

    def close(self) -> None:
        for peer in self._all_peers:
            self._hang_up(peer)
        self._current = _Peer(None)
        self._listener.close()

    def _receive(self, peer: _Peer) -> bool:
        assert peer.connection is not None
        peer.flush()
        try:
            data = peer.connection.recv(1 << 16)
        except BlockingIOError:
            return False
        except ConnectionError:
            data = b""
        if not data:
            self._hang_up(peer)
        *lines, peer.unparsed = (peer.unparsed + data).split(b"\n")
        for line in lines:
            self._handle(peer, parse_message(json.loads(line), peer.pid))
        return True

    def _handle(self, peer: _Peer, message: object) -> None:
        match message:
            case LoopState(phase):
                was_outside, peer.loop = peer.loop.phase is Phase.OUTSIDE, message
                if phase is Phase.BUSY:
                    self._busy = peer
                if was_outside:  # it reads nothing from us out there
                    peer.send("sync", number=self.sync, hold=False)
                    self._peers.sort(key=lambda each: each is peer)
            case Hello(pid, reports):
                peer.pid, peer.reports = pid, reports
                if reports:
                    self.reporters.add(pid)
            case CensusHello(pid):
                peer.pid = pid
                self._peers.remove(peer)
                self._census_peers.append(peer)
            case CensusReply(is_from_loop=True):
                peer.census_from_loop = message
            case CensusReply():
                peer.census = message
            case SessionOpened(session_id):
                peer.session_id = session_id
            case Widths():
                peer.widths = message
                self._inbox[Widths].append(message)
            case Building(active):
                peer.is_building = active
            case StatusMessage(topic, text):
                self._statuses[topic][text].add(peer)
            case _:
                self._inbox[type(message)].append(message)

    def _hang_up(self, peer: _Peer) -> None:
        assert peer.connection is not None
        with suppress(OSError):  # a thread that polls it would keep it open past `close`
            peer.connection.shutdown(socket.SHUT_RDWR)
        peer.connection.close()
        peer.connection = None
        (self._peers if peer in self._peers else self._census_peers).remove(peer)
