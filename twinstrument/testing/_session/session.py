"""One command under observation: a process, an emulator and a channel, kept moving by a thread."""

from __future__ import annotations

import os
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from termwright.debug import ENV_DEBUG_FILE

from twinstrument.testing._process.environment import StrPath, clean_environment
from twinstrument.testing._process.process import Fork, PtyProcess, readable
from twinstrument.testing._protocol.channels import Channels
from twinstrument.testing._protocol.control import ControlServer
from twinstrument.testing._protocol.markers import MarkerScanner
from twinstrument.testing._protocol.pairing import PairedFrame
from twinstrument.testing._protocol.server import Server
from twinstrument.testing._terminal.emulator import Emulator
from twinstrument.testing._terminal.screen import Screen

T = TypeVar("T")

_READS_AT_A_TIME = 64  # an app that never stops writing must not keep the lock for ever


class Marker(NamedTuple):
    revision: int | None  # None: it only looks like a marker
    offset: int  # into `Session.output`


class Input(NamedTuple):
    """The last thing sent to the app, and how things stood just before."""

    data: bytes
    time: float  # monotonic
    screen: Screen
    frame: PairedFrame | None = None
    frame_count: int = 0
    output_length: int = 0


class Session:
    """Runs any command in a pseudo-terminal, and plays the terminal and the driver for it.

    The attributes may be read at any time. Use `process`, `emulator` and `server` directly only
    inside `locked()`, or in a condition given to `wait`.
    """

    def __init__(
        self,
        command: Sequence[StrPath],
        *,
        size: tuple[int, int] = (80, 24),
        env: Mapping[str, str | None] | None = None,
        cwd: StrPath | None = None,
        home: StrPath | None = None,
        server: Server | None = None,
        driver: bool = True,
        control: bool = False,
        answers: bool = True,
        echo: bool = False,
        cells: bool = False,
        record: bool = True,
        stdin: int | None = None,
        stdout: int | None = None,
        temporary: Sequence[StrPath] = (),
        grapheme_clusters: bool | None = None,
        fork: Fork = lambda start: None,
        on_frame: Callable[[PairedFrame], object] = lambda frame: None,
    ) -> None:
        """Start the command.

        `env` is laid over a clean environment, and None removes a variable. Without `driver`, the
        command is not told of the channel. With `control`, it is offered the control channel too,
        and any number of its processes may connect.
        Without `answers`, replies to queries wait for `answer`.
        `cells` adds them to each screen. Without `record`, no output and one frame are kept.
        `temporary` are folders to remove with our own, if we are killed before `close`.
        Unless `grapheme_clusters` says how the terminal measures text, the probes do.
        """
        self.answers = answers
        self.raw_output = bytearray()
        self.output = bytearray()  # less the authentic markers
        self.output_length = 0
        self.markers: list[Marker] = []
        self.frames: list[PairedFrame] = []
        self.frame_count = 0
        self._last_log = ""
        self.exit_status: int | None = None  # set once the process's last output has been read
        self.output_length_at_marker = 0
        self._has_input_to_announce = False
        self.closed = False
        self.on_frame = on_frame
        self.on_input: Callable[[bytes], object] = lambda data: None  # just before it is sent
        self.reads_cells, self._record = cells, record
        self.lock = threading.Condition()
        self._scanner = MarkerScanner()
        self.held_replies = bytearray()
        self.is_output_stopped = False
        self._crash: Exception | None = None

        with ExitStack() as resources:
            scratch = tempfile.TemporaryDirectory(
                prefix="twinstrument-", ignore_cleanup_errors=True
            )
            folder = Path(resources.enter_context(scratch))
            self.home = Path(home) if home else folder / "home"
            self.home.mkdir(parents=True, exist_ok=True)
            self.server = server or Server(thorough=record)
            self.channels = Channels(self.server, self._publish, admits_many=control)
            resources.callback(self.channels.close)
            self.control = ControlServer(f"{self.server.endpoint}-control")
            resources.callback(self.control.close)
            self.emulator = Emulator(size, self._reply)
            self._grapheme_clusters = grapheme_clusters
            self.emulator.set_grapheme_clusters(bool(grapheme_clusters))
            self._wakeup_reader, self._wakeup_fd = os.pipe()
            resources.callback(os.close, self._wakeup_reader)
            resources.callback(os.close, self._wakeup_fd)
            os.set_blocking(self._wakeup_fd, False)
            variables = {
                **clean_environment(self.home),
                ENV_DEBUG_FILE: str(folder / "debug.log"),
                **(self.server.environment if driver else {}),
                **(self.control.environment if control else {}),
                **(env or {}),
            }
            self._debug_file = Path(cwd or "", variables[ENV_DEBUG_FILE] or os.devnull)
            self.started = time.monotonic()
            self.last_input = Input(b"", self.started, self.screen())
            self.process = PtyProcess(
                command,
                size=size,
                env={name: value for name, value in variables.items() if value is not None},
                cwd=cwd,
                echo=echo,
                stdin=stdin,
                stdout=stdout,
                temporary=[folder, self.server.folder, *temporary],
                fork=fork,
            )
            resources.callback(self.process.close)
            self._resources = resources.pop_all()
        self._threads = [
            threading.Thread(target=job, name=f"twinstrument-{self.process.pid}", daemon=True)
            for job in (self._pump, self._await_exit)
        ]
        for thread in self._threads:
            thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def last(self) -> PairedFrame:
        return self.frames[-1]

    @property
    def half_paired(self) -> bool:
        return self.channels.half_paired

    def screen(self, *, cells: bool = False) -> Screen:
        """Return what the terminal shows now."""
        with self.lock:
            return self.emulator.screen(cells=cells or self.reads_cells)

    def debug_log(self) -> str:
        try:
            return self._debug_file.read_text(encoding="utf-8", errors="replace")
        except FileNotFoundError:
            return self._last_log

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the pump still. Afterwards it takes note of whatever was changed."""
        with self.lock:
            yield
            if not self.closed:
                self._wake_pump()

    def send(self, data: str | bytes) -> None:
        encoded = data.encode() if isinstance(data, str) else data
        with self.lock:
            self._note_input(encoded)
            if encoded in (b"\x13", b"\x11", b"\x03"):  # Control+s, and two keys that undo it
                self.is_output_stopped = encoded == b"\x13" and self.process.has_flow_control
            self.on_input(encoded)
            if len(encoded) <= 2 and encoded.startswith(b"\x1b"):  # it could begin a sequence
                self.control.send("escape")
            self._write(encoded)

    def echo(self, data: bytes) -> None:
        """Show something as if the terminal had echoed it."""
        with self.lock:
            self._show(data)

    def resize(self, columns: int, rows: int) -> None:
        with self.locked():
            self.drain()
            self._note_input(b"")
            self.process.resize(columns, rows)
            self.emulator.resize(columns, rows)
            self._write(b"")

    def continue_job(self) -> None:
        """What `fg` does. It counts as input, since the app answers it."""
        with self.locked():
            self._note_input(b"")
            self.process.reset_modes()
            self.process.send_signal(signal.SIGCONT, to_job=True)
            self._write(b"")

    def answer(self) -> None:
        """Send the terminal's replies that were held back."""
        with self.lock:
            self._write(bytes(self.held_replies))
            self.held_replies.clear()

    def wait(self, condition: Callable[[], T], timeout: float = 30) -> T:
        """Return the condition's first true value. Raises TimeoutError, which shows the screen."""
        deadline = time.monotonic() + timeout
        with self.lock:
            while not (result := condition()):
                if (left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError(
                        f"waited {timeout} s; exit status {self.exit_status}; channel violation "
                        f"{self.server.violation}\n{self.screen().text}\n{self.debug_log()}"
                    )
                self.pause(min(left, 0.05))  # a condition may also look at files
            return result

    def wait_for_frame(
        self,
        wanted: Callable[[PairedFrame], object] = lambda frame: frame.snapshot["nodes"],
        timeout: float = 30,
    ) -> PairedFrame:
        """Return the newest frame as soon as it is as wanted: by default, not empty."""
        with self.lock:
            self.wait(lambda: self.frames and wanted(self.last), timeout)
            return self.last

    def wait_for_text(self, text: str, timeout: float = 30) -> None:
        self.wait(lambda: text in self.screen().text, timeout)

    def wait_for_exit(self, timeout: float = 30) -> int:
        self.wait(lambda: self.exit_status is not None, timeout)
        return self.process.wait()

    def pause(self, timeout: float) -> None:
        """Release the lock until something arrives, or for this many seconds."""
        with self.lock:
            if self._crash is not None:
                raise RuntimeError("the driver's thread failed") from self._crash
            self.lock.wait(timeout)

    def drain(self) -> bool:
        """Take in what has been written so far, and tell whether there was anything."""
        with self.lock:
            if self.closed:
                return False
            for reads in range(_READS_AT_A_TIME):
                heard = self.control.poll() | self.channels.poll()
                if data := self.process.read():
                    self._take_output(data)
                elif not heard:
                    self._hand_back()
                    return reads > 0
                self.lock.notify_all()
            return True

    def close(self) -> None:
        """Kill the process and its children. What was recorded can still be read."""
        with self.lock:
            if self.closed:
                return
            self.drain()
            self.closed = True
            self._wake_pump()
        self.process.kill()
        for thread in self._threads:
            thread.join()
        self._last_log = self.debug_log()
        self._resources.close()

    def _note_input(self, data: bytes) -> None:
        if self.closed:
            raise RuntimeError("the session is closed")
        frame = self.last if self.frames else None
        self.last_input = Input(
            data, time.monotonic(), self.screen(), frame, self.frame_count, self.output_length
        )

    def _write(self, data: bytes) -> None:
        self.control.was_busy, self._has_input_to_announce = False, True
        self._flush_input(data)
        if self.process.has_unsent_input:
            self._wake_pump()

    def _flush_input(self, data: bytes = b"") -> None:
        """The probe may count on all input being in the terminal when it hears of it."""
        self.process.write(data)
        if self._has_input_to_announce and not self.process.has_unsent_input:
            self._has_input_to_announce = False
            self.control.synchronize()

    def _wake_pump(self) -> None:
        with suppress(BlockingIOError):  # a wake-up is already pending
            os.write(self._wakeup_fd, b".")

    def _pump(self) -> None:
        try:
            while not self.closed:
                with self.lock:
                    self.drain()
                    self._flush_input()
                    sources, sinks = self.channels.descriptors()
                    sources += [self._wakeup_reader, *self.control.descriptors()]
                    if not self.process.is_hung_up:  # or it would always be readable
                        sources.append(self.process.fileno())
                        if self.process.has_unsent_input:
                            sinks = [*sinks, self.process.fileno()]
                if self._wakeup_reader in readable(sources, None, sinks):
                    os.read(self._wakeup_reader, 4096)
        except Exception as error:
            self._crash = error

    def _await_exit(self) -> None:
        status = self.process.wait()
        with self.lock:
            try:
                self.drain()
                self._show(self._scanner.flush())
            except Exception as error:
                self._crash = error
            self.exit_status = status
            self.lock.notify_all()

    def _reply(self, data: bytes) -> None:
        if self.answers:
            self._write(data)
        else:
            self.held_replies += data

    def _follow_widths(self) -> None:
        """A probe speaks before it draws, so its word is here by the time that its frame is."""
        self.control.poll()
        if (said := self.control.take("widths")) and self._grapheme_clusters is None:
            self.emulator.set_grapheme_clusters(said[-1]["grapheme_clusters"])

    def _take_output(self, data: bytes) -> None:
        self._follow_widths()
        if self._record:
            self.raw_output += data
        for piece, payload in self._scanner.split(data):
            revision = None if payload is None else self.channels.take_marker(payload, self.screen)
            if payload is not None and self._record:
                self.markers.append(Marker(revision, self.output_length))
            if revision is None:
                self._show(piece)
            else:
                self.output_length_at_marker = self.output_length

    def _show(self, data: bytes) -> None:
        if data:
            self.output_length += len(data)
            if self._record:
                self.output += data
            self.emulator.feed(data)

    def _hand_back(self) -> None:
        control, loop = self.control, self.control.loop
        if loop.state == "settled" and control.is_fresh and not self.channels.has_tree:
            self.channels.hand_back(control.session_id, loop.revision, self.screen)

    def _publish(self, frame: PairedFrame) -> None:
        self.frames.append(frame)
        if not self._record:
            del self.frames[:-1]
        self.frame_count += 1
        self.on_frame(frame)
