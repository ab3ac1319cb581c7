"""The CPU time of an app's process for each frame, with and without its probe."""

import os
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from twinstrument.testing._engine.session import Session
from twinstrument.testing._engine.settling import Settling
from twinstrument.testing._protocol.server import Server
from twinstrument.testing._terminal.environment import launcher

SCENES = Path(__file__).with_name("scenes")
WARM_UP = 10
PATIENCE_SECONDS = 120


class Workload(NamedTuple):
    framework: str
    arguments: str
    size: tuple[int, int] = (80, 24)

    def command(self, instrumented):
        app = [str(SCENES / f"{self.framework}_scene.py"), *self.arguments.split()]
        if not instrumented:
            return [sys.executable, *app]
        if self.framework == "textual":
            return [sys.executable, "-m", "termwright_probe", "--", sys.executable, *app]
        return launcher(*app)


class Cost(NamedTuple):
    plain_ms: float
    instrumented_ms: float
    bytes_a_frame: float

    @property
    def ratio(self):
        return self.instrumented_ms / self.plain_ms


class CountingServer(Server):
    """Past the handshake it only counts, so that the driver takes no core from the app."""

    size = 0

    def _take(self, data):
        self.size += len(data)
        if self.hello is None:
            super()._take(data)


class Player(Session):
    def __init__(self, workload, instrumented):
        super().__init__(
            workload.command(instrumented),
            size=workload.size,
            env={"TWINSTRUMENT_STRICT": None},
            server=CountingServer(thorough=False),
            driver=instrumented,
            record=False,
        )
        self._settling, self._instrumented = Settling(self), instrumented
        self._until(
            lambda: self.screen().text.strip() and (not instrumented or self.server.size > 2000)
        )
        self._family = self.process.family()

    @property
    def half_paired(self):
        return False

    def step(self):
        """Draw one frame. Return its CPU milliseconds, on every thread, and its bytes."""
        cpu, size, written = self._cpu(), self.server.size, self.output_length
        self.send("n")
        self._until(
            lambda: (
                self.output_length > written and (self.server.size > size or not self._instrumented)
            )
        )
        return (self._cpu() - cpu) / 1e6, self.server.size - size

    def resident_megabytes(self):
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * 4096 / 1e6

    def pin(self, core):
        for thread in self._tasks():
            os.sched_setaffinity(int(thread.name), {core})

    def _tasks(self):
        return (task for pid in self._family for task in Path(f"/proc/{pid}/task").iterdir())

    def _cpu(self):
        return sum(int((each / "schedstat").read_text().split()[0]) for each in self._tasks())

    def _until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        with self.lock:
            while not (condition() and self._settling.is_settled()):
                if self.exit_status is not None or time.monotonic() > deadline:
                    raise SystemExit(
                        f"the workload is stuck:\n{self.screen().text}\n{self.debug_log()}"
                    )
                self.pause(0.001)


def measure(workload, frames):
    """The processes take turns on one core, frame by frame, so that noise falls on both alike."""
    with ExitStack() as stack:
        players = [stack.enter_context(Player(workload, each)) for each in (False, True)]
        for player in players:
            player.pin(max(os.sched_getaffinity(0)))
        turns = [[player.step() for player in players] for _ in range(WARM_UP + frames)][WARM_UP:]
    plain, instrumented = zip(*turns, strict=True)
    return Cost(
        statistics.median(cpu for cpu, _ in plain),
        statistics.median(cpu for cpu, _ in instrumented),
        statistics.median(size for _, size in instrumented),
    )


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
