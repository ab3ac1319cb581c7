"""Move one command's bytes: input to its terminal, and output, trees and messages from it.

There is no emulator here, so that certifying does not need the [testing] extra.
"""

from __future__ import annotations

import re
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._process.process import Job, PtyProcess, readable
from twinstrument.testing._protocol.channels import Channels
from twinstrument.testing._protocol.control import ControlServer
from twinstrument.testing._protocol.markers import MarkerScanner
from twinstrument.testing._protocol.pairing import PairedFrame
from twinstrument.testing._protocol.server import Server
from twinstrument.testing._query.errors import Never
from twinstrument.testing._session.pump import Descriptors, Pump
from twinstrument.testing._terminal.known_prompts import Cue
from twinstrument.testing._terminal.screen import Screen

T = TypeVar("T")

EDITING_KEYS = re.compile(rb"[\x03\x04\n\r\x15\x17\x1a\x1c\x7f]")  # they end or shorten a line
_READS_AT_A_TIME = 64  # an app that never stops writing must not keep the lock for ever
_BLANK = Screen("", 0, 0, (0, 0), cursor_visible=False, synchronizing=False)


class Offer(NamedTuple):
    """Which of the driver's sockets a command is told of."""

    trees: bool = True
    control: bool = True  # then any number of its processes may connect


class PromptState(NamedTuple):
    cue: Cue = Cue.NONE
    is_in_editor: bool = False
    is_full_screen: bool = False
    has_started_job: bool = False
    has_earlier_job: bool = False


@dataclass(eq=False)
class LastInput:
    """The last thing sent to the app, how things stood just before, and what has happened since.

    Only the transport replaces it, when it sends the next.
    """

    data: bytes
    time: float
    screen: Screen
    frame: PairedFrame | None = None
    frame_count: int = 0
    output_length: int = 0
    is_answered: bool = (
        False  # a positive assertion has passed on its change, or the app has rested
    )
    has_passed_assertion: bool = False
    rested_at: float = 0.0  # when the app was last found at rest since
    has_reached_named_end: bool = False  # its `until=` has come
    is_given_up: bool = False  # a step has waited for its effect in vain


class Transport:
    """Runs a job in a pseudo-terminal, and takes in what it sends once `start` has been called.

    The attributes may be read at any time. Use `process`, `channels` and `control` only while
    holding `lock`.
    """

    def __init__(self, job: Job, server: Server, offer: Offer) -> None:
        self.lock = threading.Condition()
        self.exit_status: int | None = None  # set once the process's last output has been read
        self.closed = False
        self.frame: PairedFrame | None = None  # the newest
        self.frame_count = 0
        self.output_length = self.output_length_at_marker = 0  # less the authentic markers
        self.is_output_stopped = False
        self.open_line = b""  # what the terminal holds of a line that it edits itself, at least
        self.on_frame: list[Callable[[PairedFrame], object]] = []
        self.before_input: list[Callable[[], object]] = []  # of any kind, a resize too
        self.on_input: list[Callable[[bytes], object]] = []  # called just before it is sent
        self._has_input_to_announce = False
        self._scanner = MarkerScanner()
        self._threads: list[threading.Thread] = []
        with ExitStack() as resources:
            self.server = server
            self.channels = Channels(server, self._publish, admits_many=offer.control)
            resources.callback(self.channels.close)
            self.control = ControlServer(f"{server.endpoint}-control")
            resources.callback(self.control.close)
            self._pump = Pump(self.lock, self._descriptors, self._turn)
            resources.callback(self._pump.close)
            offered = server.environment if offer.trees else {}
            offered |= self.control.environment if offer.control else {}
            self.started = monotonic()
            self.last_input = LastInput(b"", self.started, self.screen())
            self.process = PtyProcess(
                job._replace(env={**offered, **job.env}, temporary=[server.folder, *job.temporary])
            )
            resources.callback(self.process.close)
            self._resources = resources.pop_all()

    def start(self) -> Self:
        """Begin to take things in. Listeners that were added before miss nothing."""
        if not self._threads:
            name = f"twinstrument-{self.process.pid}"
            waiter = threading.Thread(target=self._await_exit, name=name, daemon=True)
            self._threads = [self._pump.thread(name), waiter]
            for thread in self._threads:
                thread.start()
        return self

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def last(self) -> PairedFrame:
        """The newest frame of an app that is known to have drawn one."""
        assert self.frame is not None
        return self.frame

    @property
    def has_tree(self) -> bool:
        """Whether the newest frame has nodes, and its process is still connected."""
        return self.channels.has_tree

    @property
    def has_had_input(self) -> bool:
        return self.last_input.time > self.started

    @property
    def has_drawn_since_input(self) -> bool:
        return self.frame_count > self.last_input.frame_count

    @property
    def has_written_since_input(self) -> bool:
        return self.output_length > self.last_input.output_length

    def screen(self) -> Screen:
        """Return what the terminal shows now. Without an emulator that is nothing."""
        return _BLANK

    def prompt_state(self) -> PromptState:
        """Return what the screen says of a prompt. Without an emulator that is nothing."""
        return PromptState()

    def require_terminal(self) -> None:
        if self.process.is_terminal_closed:
            raise Never("app.hang_up() has closed the terminal; only signals still reach the app")

    def send(self, data: str | bytes) -> None:
        self.require_terminal()
        encoded = data.encode() if isinstance(data, str) else data
        with self.lock:
            self._note_input(encoded)
            if encoded in (b"\x13", b"\x11", b"\x03"):  # Control+s, and two keys that undo it
                self.is_output_stopped = encoded == b"\x13" and self.process.has_flow_control
            line = self.open_line + encoded if self.process.line_buffered else b""
            self.open_line = EDITING_KEYS.split(line)[-1]
            for listener in self.on_input:
                listener(encoded)
            if len(encoded) <= 2 and encoded.startswith(b"\x1b"):  # it could begin a sequence
                self.control.announce_whole_escape()
            self._write(encoded)

    def continue_job(self) -> None:
        """Do what `fg` does. It counts as input, since the app answers it."""
        self.require_terminal()
        with self.lock:
            self._note_input(b"")
            self.process.reset_modes()
            self.process.send_signal(signal.SIGCONT, to_job=True)
            self._write(b"")

    def send_signal(self, number: int) -> None:
        """Signal the launched process. It counts as input, since the app answers it."""
        with self.lock:
            self._note_input(b"")
            self.process.send_signal(number)
            self._write(b"")

    def close_terminal(self) -> None:
        """Close the terminal's window. It counts as input, and no more can follow but signals."""
        with self.lock:
            self.drain()
            self._note_input(b"")
            self.process.close_terminal()
            self._pump.wake()
            self._write(b"")

    def wait(self, condition: Callable[[], T], timeout: float = 30) -> T:
        """Return the condition's first true value. Raises TimeoutError, which shows the screen."""
        deadline = monotonic() + timeout
        with self.lock:
            while not (result := condition()):
                if (left := deadline - monotonic()) <= 0:
                    raise TimeoutError(
                        f"waited {timeout} s; exit status {self.exit_status}; channel failures "
                        f"{self.channels.failures()}\n{self.screen().text}"
                    )
                self.pause(min(left, 0.05))  # a condition may also look at files
            return result

    def pause(self, timeout: float) -> None:
        """Release the lock until something arrives, or for this many seconds."""
        with self.lock:
            if self._pump.error is not None:
                raise RuntimeError("the driver's thread failed") from self._pump.error
            self._pump.wait(timeout)

    def drain(self) -> bool:
        """Take in what has been written so far, and tell whether there was anything."""
        with self.lock:
            if self.closed:
                return False
            for reads in range(_READS_AT_A_TIME):
                if not self._take_in():
                    self._hand_back()
                    return reads > 0
                self._pump.wake()
            return True

    def close(self) -> None:
        """Kill the process and its children. What was taken in can still be read."""
        with self.lock:
            if self.closed:
                return
            self.drain()
            self.closed = True
            self._pump.stop()
        self.process.kill()
        for thread in self._threads:
            thread.join()
        self._resources.close()

    def _note_input(self, data: bytes) -> None:
        if self.closed:
            raise RuntimeError("the session is closed")
        for listener in self.before_input:
            listener()
        self.last_input = LastInput(
            data, monotonic(), self.screen(), self.frame, self.frame_count, self.output_length
        )

    def _write(self, data: bytes) -> None:
        self.control.on_input()
        self._has_input_to_announce = True
        self._flush_input(data)
        if self.process.has_unsent_input:
            self._pump.wake()

    def _flush_input(self, data: bytes = b"") -> None:
        """Write input, and then tell the probe, which counts on all of it being in the terminal."""
        self.process.write(data)
        if self._has_input_to_announce and not self.process.has_unsent_input:
            self._has_input_to_announce = False
            self.control.synchronize()

    def _turn(self) -> None:
        self.drain()
        self._flush_input()

    def _descriptors(self) -> Descriptors:
        sources, sinks = self.channels.descriptors()
        sources += self.control.descriptors()
        if not self.process.is_hung_up:  # or it would always be readable
            sources.append(self.process.fileno())
            if self.process.has_unsent_input:
                sinks.append(self.process.fileno())
        return sources, sinks

    def _take_in(self) -> bool:
        """Read once from each connection that has something, and tell whether any had."""
        sources, sinks = self._descriptors()
        ready = set(readable(sources, 0, sinks))  # one call, where most looks find nothing
        heard = self.control.poll(ready)
        if not ready.isdisjoint(self.channels.descriptors()[0]):
            heard |= self.channels.poll()
        may_have_output = self.process.fileno() in ready or self.process.is_hung_up
        if may_have_output and (data := self.process.read()):
            self._take_output(data)
            return True
        return heard

    def _await_exit(self) -> None:
        status = self.process.wait()
        with self.lock:
            try:
                self.drain()
                self._show(self._scanner.flush())
            except Exception as error:
                self._pump.error = error
            self.exit_status = status
            self._pump.wake()

    def _take_output(self, data: bytes) -> None:
        for piece, payload in self._scanner.split(data):
            if payload is None or self._take_marker(payload) is None:
                self._show(piece)
            else:
                self.output_length_at_marker = self.output_length

    def _take_marker(self, payload: str) -> int | None:
        """Return the revision that a marker commits, or None if it only looks like one."""
        return self.channels.take_marker(payload, self.screen)

    def _show(self, data: bytes) -> None:
        """Take output that a terminal would show."""
        self.output_length += len(data)

    def _hand_back(self) -> None:
        if (revision := self.control.settled_revision) is not None and not self.has_tree:
            self.channels.hand_back(self.control.session_id, revision, self.screen)

    def _publish(self, frame: PairedFrame) -> None:
        self.frame = frame
        self.frame_count += 1
        for listener in self.on_frame:
            listener(frame)
