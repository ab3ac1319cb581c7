"""The CPU time of an app's process for each key, with and without its probe."""

import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from tests.apps.conftest import interpreter_of
from tests.support.releases import release_path
from twinstrument.testing._process import injection
from twinstrument.testing._process.environment import clean_environment, launcher
from twinstrument.testing._process.process import Job
from twinstrument.testing._protocol.server import Server
from twinstrument.testing._session.session import Session
from twinstrument.testing._session.settling.settling import Settling
from twinstrument.testing._session.transport import Offer

SCENES = Path(__file__).with_name("scenes")
WARM_UP = 10
PATIENCE_SECONDS = 120
DOWN, UP = "\x1b[B", "\x1b[A"


class Workload(NamedTuple):
    """One of `scenes/`."""

    framework: str
    arguments: str
    size: tuple[int, int] = (80, 24)
    release: str | None = None  # by default the installed one
    ours: bool = True  # False: the driver speaks only the protocol, as Termwright's does
    opening: tuple[tuple[str, str], ...] = ()  # texts to wait for, each with the key to send then
    keys: tuple[str, ...] = ("n",)  # sent in a cycle

    def command(self, instrumented):
        app = [str(SCENES / f"{self.framework}_scene.py"), *self.arguments.split()]
        if self.ours or not instrumented:
            return [sys.executable, *app]
        if self.framework == "textual":
            return [sys.executable, "-m", "termwright_probe", "--", sys.executable, *app]
        return launcher(*app)

    def python_path(self):
        return [str(release_path(self.framework, self.release))] if self.release else []


class RealApp(Workload):
    """`framework` names one of the apps that `make apps` installs."""

    def command(self, instrumented):
        python = interpreter_of(self.framework)
        return [python, python.with_name(self.framework), *self.arguments.split()]


class Cost(NamedTuple):
    """For one key: totals over the count, so that garbage collection is in them."""

    plain_ms: float
    instrumented_ms: float
    size: float  # bytes on the channel

    @property
    def ratio(self):
        return self.instrumented_ms / self.plain_ms


class CountingServer(Server):
    size = 0

    def _take(self, data):
        self.size += len(data)
        super()._take(data)


class ForeignServer(CountingServer):
    """It offers nothing of ours, and past the handshake it only counts."""

    def acknowledgement(self):
        self._takes_splices = False
        return super().acknowledgement()

    def _handle(self, message):
        super()._handle(message)
        self._framing.bodies = lambda data: ()


class Player(Session):
    def __init__(self, workload, instrumented):
        is_injected, path = instrumented and workload.ours, workload.python_path()
        env = {"PYTHONPATH": os.pathsep.join(path) or None}
        if is_injected:
            env = injection.variables(path, is_python=True, children=False, prepares=False)
        home = tempfile.mkdtemp(prefix="twinstrument-")
        job = Job(workload.command(instrumented), clean_environment(home) | env, workload.size)
        server = (CountingServer if workload.ours else ForeignServer)(thorough=False)
        super().__init__(job._replace(echo=False), server, Offer(instrumented, is_injected))
        self._resources.callback(shutil.rmtree, home)
        self.start()
        self._settling, self._instrumented = Settling(self), instrumented
        self._keys, self._steps = workload.keys, 0
        for text, key in workload.opening:
            self._until(lambda text=text: text in self.screen().text)
            self.send(key)
        self._until(
            lambda: self.screen().text.strip() and (not instrumented or self.server.size > 2000)
        )
        self._family = self.process.family()

    def step(self):
        """Send one key, and wait for its frame."""
        size, written = self.server.size, self.output_length
        self.send(self._keys[self._steps % len(self._keys)])
        self._steps += 1
        self._until(
            lambda: (
                self.output_length > written and (self.server.size > size or not self._instrumented)
            )
        )

    def resident_megabytes(self):
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * 4096 / 1e6

    def pin(self, core):
        for thread in self._tasks():
            os.sched_setaffinity(int(thread.name), {core})

    def cpu_ms(self):
        """Of every thread."""
        return sum(int((each / "schedstat").read_text().split()[0]) for each in self._tasks()) / 1e6

    def _tasks(self):
        return (task for pid in self._family for task in Path(f"/proc/{pid}/task").iterdir())

    def _take_output(self, data):
        if isinstance(self.server, ForeignServer):  # its markers would wait for trees for ever
            self._show(data)
        else:
            super()._take_output(data)

    def _until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        with self.lock:
            while not (condition() and self._settling.judge().holds):
                if self.exit_status is not None or time.monotonic() > deadline:
                    raise SystemExit(
                        f"the workload is stuck:\n{self.screen().text}\n{self.debug_log()}"
                    )
                self.pause(0.001)


def measure(workload, keys):
    """The processes take turns on one core, key by key, so that noise falls on both alike."""
    with ExitStack() as stack:
        plain, instrumented = players = [
            stack.enter_context(Player(workload, each)) for each in (False, True)
        ]
        for player in players:
            player.pin(max(os.sched_getaffinity(0)))

        def totals_after(count):
            for _ in range(count):
                for player in players:
                    player.step()
            return plain.cpu_ms(), instrumented.cpu_ms(), instrumented.server.size

        before, after = totals_after(WARM_UP), totals_after(keys)
    return Cost(*((end - start) / keys for start, end in zip(before, after, strict=True)))


def memory_growth(workload, first=1000, last=50_000):
    """Return the megabytes that the probe adds. A framework's own caches grow with new text too."""

    def growth(instrumented):
        with Player(workload, instrumented) as player:
            for _ in range(first):
                player.step()
            before = player.resident_megabytes()
            for _ in range(last - first):
                player.step()
            return player.resident_megabytes() - before

    with ThreadPoolExecutor() as pool:
        plain, instrumented = pool.map(growth, (False, True))
    return instrumented - plain, instrumented
