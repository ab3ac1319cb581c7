"""A task's wait counts alike on asyncio and on uvloop, whose coroutines have no frames."""

from pathlib import Path

import pytest

from tests.testing.session.unfinished import advised_background
from twinstrument.testing import expect

APP = Path(__file__).with_name("awaits_app.py")
WORK = {"connects", "shakes_hands", "connects_a_socket", "receives", "cleans_up"}
LOOPS = {  # asyncio's thread is work too, while it waits to write
    "asyncio": {*WORK, "BaseEventLoop.create_connection", "loop"},
    "uvloop": {*WORK, "Loop.create_connection"},
}

pytestmark = [pytest.mark.needs_proc, pytest.mark.parametrize("loop", LOOPS)]


def begin(terminal, loop, group):
    pytest.importorskip(loop)
    app = terminal.launch([APP, loop], timeout=30_000)
    app.type(f"{group}\n")
    expect(app).to_contain_text("begun")
    return app


def test_a_task_that_waits_for_a_peer_is_work(terminal, loop):
    app = begin(terminal, loop, "working")
    try:
        expect.poll(lambda: advised_background(app)).to_be(LOOPS[loop], force=True)
    finally:
        app.close(force=True)


def test_a_task_that_waits_for_a_client_is_parked(terminal, loop):
    expect(begin(terminal, loop, "parked")).not_to_contain_text("Error", timeout=10_000)
