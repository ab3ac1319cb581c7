"""Who reads an app's connections: the thread that waits for them, or else the pump's own."""

import queue
import socket
import threading
from contextlib import ExitStack

import pytest

from twinstrument.testing._process.process import readable
from twinstrument.testing._session.pump import Pump

PATIENCE = 30


class Reader:
    """Takes in what its sockets get, and notes on which thread."""

    def __init__(self, stack):
        self._stack, self._sockets = stack, {}
        self.lock, self.taken = threading.Condition(), queue.SimpleQueue()
        self.pump = Pump(self.lock, lambda: (list(self._sockets), []), self._turn)
        self.has_turned = threading.Event()

    def connect(self):
        ours, theirs = map(self._stack.enter_context, socket.socketpair())
        self._sockets[ours.fileno()] = ours
        return theirs

    def _turn(self):
        self.has_turned.set()
        for descriptor in readable(list(self._sockets), 0):
            self.taken.put((self._sockets[descriptor].recv(9), threading.current_thread().name))
            self.pump.wake()


@pytest.fixture
def reader():
    with ExitStack() as stack:
        reader = Reader(stack)
        (thread := reader.pump.thread("pump")).start()
        assert reader.has_turned.wait(PATIENCE)
        yield reader
        with reader.lock:
            reader.pump.stop()
        thread.join()
        reader.pump.close()
        assert reader.pump.error is None


def test_a_waiting_thread_reads_and_the_pump_then_takes_over_its_new_connections(reader):
    with reader.lock, reader.lock:
        (app := reader.connect()).send(b"one")
        reader.pump.wait(PATIENCE)
    assert reader.taken.get_nowait() == (b"one", threading.current_thread().name)
    app.send(b"two")
    assert reader.taken.get(timeout=PATIENCE) == (b"two", "pump")


def test_a_wait_frees_the_lock_and_every_waiting_thread_hears_the_news(reader):
    has_lock = threading.Semaphore(0)

    def wait():
        with reader.lock, reader.lock:
            has_lock.release()
            reader.pump.wait(2 * PATIENCE)

    waiters = [threading.Thread(target=wait, daemon=True) for _ in range(2)]
    for waiter in waiters:
        waiter.start()
        assert has_lock.acquire(timeout=PATIENCE)
    with reader.lock:
        reader.pump.wake()
    for waiter in waiters:
        waiter.join(PATIENCE)
        assert not waiter.is_alive()
