"""The publisher against a bare socket, with a pty as the terminal."""

import os
import socket
import tempfile
import threading
import tty
from concurrent.futures import ThreadPoolExecutor

import pytest
from termwright.framing import FrameDecoder, encode_frame
from termwright.marker import encode_marker
from termwright.messages import parse_adapter_message

from tests.support.toy import frame, limits, stack, text
from twinstrument import publishing
from twinstrument.probes.outlet import Writer
from twinstrument.publishing import publisher

TOKEN = "the-token"


class Driver:
    def __init__(self, folder, **ack):
        self._decoder, self._inbox = FrameDecoder(1 << 20, 64), []
        self.terminal, self.tty = os.openpty()
        tty.setraw(self.tty)
        self.markers = []
        self.writer = Writer(self.markers.append, self.tty)
        endpoint = os.path.join(folder, "s")
        with socket.create_server(endpoint, family=socket.AF_UNIX) as server:
            with ThreadPoolExecutor() as pool:
                starting = pool.submit(publishing.start, endpoint, TOKEN, {"urwid": "1"})
                self.peer = server.accept()[0]
                self.peer.settimeout(20)
                self.hello = self.next()
                usual = {"protocol": "termwright/3", "sessionId": "s", "subscribe": "semantic"}
                usual |= {"limits": limits().to_wire(), "marker": {"enabled": True}}
                self.tell(type="hello-ack", **usual | ack)
            self.publisher = starting.result()

    def tell(self, **message):
        self.peer.sendall(encode_frame(message, 1 << 20))

    def ask_for_resync(self):
        more = {"expectedBaseRevision": None, "reason": "driver-reset"}
        self.tell(type="semantic-resync-request", sessionId="s", **more)

    def next(self):
        while not self._inbox:
            if not (data := self.peer.recv(1 << 20)):
                return None
            self._inbox += self._decoder.push(data)
        return self._inbox.pop(0)

    def next_tree(self):
        tree, commit = self.next(), self.next()
        body = tree.get("snapshot") or tree["delta"]
        assert commit == {"type": "revision-commit", "revision": body["revision"]}
        return tree["type"].removeprefix("semantic-"), body

    def exchange(self, shown, writer=None):
        self.publisher.publish(shown, writer or self.writer)
        return self.next_tree()[0]

    def close(self):
        self.peer.close()
        if self.publisher:
            self.publisher.at_exit()
            self.publisher.after_fork_in_child()
        os.close(self.terminal)
        os.close(self.tty)


@pytest.fixture
def connect(monkeypatch):
    monkeypatch.delenv("TWINSTRUMENT_DELTAS", raising=False)
    drivers = []
    with tempfile.TemporaryDirectory() as folder:
        yield lambda **ack: drivers.append(Driver(folder, **ack)) or drivers[-1]
    for driver in drivers:
        driver.close()


A, B = text("a"), text("b")
ROOT = stack(A, B)


def root_with(*children):
    return frame(stack(*children, identity=ROOT.identity))


def test_hello_is_valid_and_names_the_framework(connect):
    hello = connect().hello
    assert parse_adapter_message(hello).ok
    assert (hello["token"], hello["probe"]["framework"]) == (TOKEN, "urwid")


def test_first_a_full_then_deltas_unless_the_order_changes(connect):
    driver = connect()
    frames = [root_with(A), root_with(A, B), root_with(A, B), root_with(B, A)]
    assert [driver.exchange(shown) for shown in frames] == ["full", "delta", "delta", "full"]
    assert driver.markers == [encode_marker(TOKEN, "s", revision) for revision in (1, 2, 3, 4)]


def test_a_full_is_sent_when_it_is_smaller(connect):
    driver = connect()
    driver.exchange(frame(stack(*(text("x") for _ in range(100)))))
    assert driver.exchange(frame()) == "full"


def test_the_tree_and_commit_have_left_before_the_marker(connect):
    driver, seen = connect(), []
    driver.publisher.publish(frame(A), Writer(lambda _: seen.append(driver.next_tree()[0]), -1))
    assert seen == ["full"]


@pytest.mark.parametrize("setting", ["0", " False "])
def test_deltas_can_be_switched_off(connect, monkeypatch, setting):
    monkeypatch.setenv("TWINSTRUMENT_DELTAS", setting)
    driver = connect()
    assert "incremental-tree" not in driver.hello["capabilities"]
    assert [driver.exchange(frame(A)) for _ in range(2)] == ["full", "full"]


def test_a_full_follows_a_revision_without_its_marker(connect):
    def broken(_):
        raise BlockingIOError

    driver = connect()
    kinds = [driver.exchange(frame(A), w) for w in (None, Writer(broken, -1), None, None)]
    assert kinds == ["full", "delta", "full", "delta"]


def test_no_marker_is_written_if_the_driver_wants_none(connect):
    driver = connect(marker={"enabled": False})
    assert [driver.exchange(frame(A)) for _ in range(2)] == ["full", "full"]
    assert driver.markers == []


def test_an_idle_app_answers_a_resync_with_a_full_and_its_marker(connect):
    driver, threads = connect(), threading.enumerate()
    driver.exchange(frame(A))
    driver.ask_for_resync()
    kind, tree = driver.next_tree()
    assert (kind, tree["revision"], tree["nodes"][0]["name"]) == ("full", 2, "a")
    assert os.read(driver.terminal, 100).decode() == encode_marker(TOKEN, "s", 2)
    assert threading.enumerate() == threads


def test_a_resync_waits_for_the_draw_in_progress(connect):
    driver = connect()
    driver.exchange(frame(A))
    driver.publisher.begin_draw()
    resync = {"type": "semantic-resync-request", "sessionId": "s"}
    driver.publisher.handle([resync])
    driver.publisher.publish(frame(B), driver.writer)
    driver.publisher.end_draw()
    kind, tree = driver.next_tree()
    assert (kind, tree["revision"], tree["nodes"][0]["name"]) == ("full", 2, "b")


def test_a_draw_from_a_signal_handler_keeps_revisions_in_order(connect):
    def interrupted(marker):
        driver.markers.append(marker)
        driver.publisher.publish(frame(B), driver.writer)

    driver = connect()
    driver.publisher.publish(frame(A), Writer(interrupted, -1))
    assert [driver.next_tree()[1]["revision"] for _ in range(2)] == [1, 2]
    assert driver.markers == [encode_marker(TOKEN, "s", revision) for revision in (1, 2)]


def test_a_driver_that_falls_behind_ends_up_with_the_last_frame(connect, monkeypatch):
    monkeypatch.setattr(publisher, "MOST_BACKLOG", 1 << 18)
    driver, count = connect(), 0
    while len(driver.markers) == count:  # until frames are skipped
        count += 1
        driver.publisher.publish(frame(stack(*(text("x" * 9000) for _ in range(9)))), driver.writer)
    driver.publisher.publish(frame(text("last")), driver.writer)
    trees = [driver.next_tree() for _ in range(count)]
    assert (trees[-1][0], trees[-1][1]["nodes"][0]["name"]) == ("full", "last")


def test_a_fault_becomes_a_typed_error_that_quotes_nothing(connect):
    driver = connect()
    driver.publisher.publish(frame(text("a", size=("hunter2", 1))), driver.writer)
    error = driver.next()
    assert (error["type"], error["code"]) == ("error", "adapter-guarantee-violation")
    assert error["message"].startswith("TypeError while observing a frame, in ")
    assert (driver.next(), driver.markers) == (None, [])


def test_limits_too_small_for_a_tree_are_declined(connect):
    driver = connect(limits=limits(maxDepth=2).to_wire())
    assert (driver.publisher, driver.next()["code"]) == (None, "limit-exceeded")
