"""A whole test, as each tool would write it: launch, keys with an assertion after each, exit."""

import asyncio
import logging
import tempfile
import time
from typing import NamedTuple

import pexpect
import pyte
from tui_test import TuiTest

from tools.benchmarks.environments import python_with
from tools.benchmarks.frames import SCENES
from twinstrument.testing import expect, launch
from twinstrument.testing._process.environment import clean_environment

PATIENCE_SECONDS = 60


def status(position):
    return f"At {position:03} of 300"


def with_twinstrument(command, keys, **options):
    with launch(command[1:], python=command[0], timeout=PATIENCE_SECONDS * 1000, **options) as app:
        expect(app.get_by_text(status(0))).to_be_visible()
        for position in range(1, keys + 1):
            app.press("ArrowDown")
            expect(app.get_by_text(status(position))).to_be_visible()
        app.press("q")
        expect(app).to_exit(0)


def with_pexpect(command, keys, *, sleeps=False):
    """The emulator takes in whatever has come before each look. By default pexpect `sleeps`."""
    screen = pyte.Screen(80, 24)
    stream = pyte.ByteStream(screen)

    def until(text):
        while not any(text in line for line in screen.display):
            stream.feed(child.read_nonblocking(1 << 16, PATIENCE_SECONDS))

    with tempfile.TemporaryDirectory() as home:
        env = clean_environment(home)
        child = pexpect.spawn(command[0], command[1:], env=env, dimensions=(24, 80))
        if not sleeps:
            child.delaybeforesend = None
            child.delayafterclose = child.ptyproc.delayafterclose = 0
        until(status(0))
        for position in range(1, keys + 1):
            child.send("\x1b[B")
            until(status(position))
        child.send("q")
        child.expect(pexpect.EOF)
        assert child.wait() == 0
        child.close()


def with_tui_test(command, keys):
    async def test(home):
        patience = PATIENCE_SECONDS * 1000
        async with TuiTest.ephemeral(recording={"directory": home}) as terminal:
            # It lays `env` over its own, where the others start from nothing.
            variables = [f"{name}={value}" for name, value in clean_environment(home).items()]
            clean = ["/usr/bin/env", "-i", *variables]
            await terminal.run(*clean, *command, cols=80, rows=24, wait_ready=False)
            await terminal.get_by_text(status(0)).expect(timeout=patience)
            for position in range(1, keys + 1):
                await terminal.press("Down")
                await terminal.get_by_text(status(position)).expect(timeout=patience)
            await terminal.press("q")
            await terminal.wait_exit(timeout=patience)

    with tempfile.TemporaryDirectory() as home:
        asyncio.run(test(home))


class Total(NamedTuple):
    """Milliseconds for one test: the total over the runs, so that every stall counts."""

    wall: float
    cpu: float  # of the test's own process


class _NoColdStart(logging.Handler):
    def emit(self, record):
        raise SystemExit(record.getMessage())


def measure(tests, framework, keys, runs):
    """The tools take turns, so that noise falls on all alike, after one short turn to warm up."""
    command = [python_with(framework), str(SCENES / f"{framework}_list.py")]
    logger = logging.getLogger("twinstrument")  # it speaks when a warm launch starts cold
    logger.handlers = [_NoColdStart()]
    logger.setLevel(logging.INFO)
    for test in tests:
        test(command, 1)
    totals = [Total(0, 0)] * len(tests)
    for _ in range(runs):
        for index, test in enumerate(tests):
            wall, cpu = time.perf_counter(), time.process_time()
            test(command, keys)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            totals[index] = Total(totals[index].wall + wall, totals[index].cpu + cpu)
    return [Total(wall * 1000 / runs, cpu * 1000 / runs) for wall, cpu in totals]
