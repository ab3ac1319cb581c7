"""Our threads take none of the app's signals, which would then not interrupt its blocked calls."""

import signal
from queue import SimpleQueue

from twinstrument.channel.socket_thread import SocketThread


def blocked_signals():
    return signal.pthread_sigmask(signal.SIG_BLOCK, ())


def test_a_socket_thread_blocks_signals_before_its_first_line():
    masks, before = SimpleQueue(), blocked_signals()

    class Reporting(SocketThread):
        def _run(self):
            masks.put(blocked_signals())

    thread = Reporting(0, print)
    mask = masks.get(timeout=30)
    thread.close()
    assert {signal.SIGWINCH, signal.SIGINT, signal.SIGTERM} <= mask
    assert blocked_signals() == before
