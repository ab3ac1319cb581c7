"""What the driver takes on trust from our own probe, and what it refuses all the same."""

import json
import socket

import pytest
from termwright.limits import DEFAULT_LIMITS

from tests.testing.scripted_probe import CAPABILITIES, node, snapshot
from twinstrument.testing._protocol.channel import Channel


class Wire:
    def __init__(self, adapter="twinstrument", thorough=False):
        self.channel = Channel("token", DEFAULT_LIMITS, thorough=thorough)
        self.socket, theirs = socket.socketpair()
        theirs.setblocking(False)
        self.channel.adopt(theirs)
        hello = {"protocol": "termwright/3", "token": "token", "capabilities": CAPABILITIES}
        self.send({"type": "hello", "adapter": {"name": adapter, "version": "1"}} | hello)
        self.ack = json.loads(self.socket.recv(1 << 16)[4:])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()
        self.channel.hang_up()

    def send(self, message):
        body = message if isinstance(message, bytes) else json.dumps(message).encode()
        for part in (len(body).to_bytes(4)[:3], len(body).to_bytes(4)[3:] + body):
            self.socket.sendall(part)
            self.channel.poll()
        return self.channel.violation

    def show(self, *nodes):
        tree = snapshot(nodes, session=self.channel.session_id)
        return self.send({"type": "semantic-full", "snapshot": tree})


def splice(*nodes, **more):
    head = {"type": "twinstrument-splice", "revision": 2, "baseRevision": 1}
    return head | {"snapshot": {}, "nodes": nodes} | more


@pytest.fixture(autouse=True)
def lenient(monkeypatch):
    monkeypatch.delenv("TWINSTRUMENT_STRICT", raising=False)


@pytest.mark.parametrize(
    ("adapter", "thorough", "strict", "is_validated", "takes_splices"),
    [
        ("twinstrument", False, "0", False, True),
        ("twinstrument", False, "1", True, True),
        ("twinstrument", True, "0", True, False),
        ("another", False, "0", True, False),
    ],
)
def test_only_our_own_probe_is_trusted(
    monkeypatch, adapter, thorough, strict, is_validated, takes_splices
):
    monkeypatch.setenv("TWINSTRUMENT_STRICT", strict)
    with Wire(adapter, thorough) as wire:
        assert bool(wire.show(node("no such role"))) == is_validated
    with Wire(adapter, thorough) as wire:
        assert ("twinstrument" in wire.ack) == takes_splices
        wire.show(node("button"))
        assert (wire.send(splice([0, 1, 3])) is None) == takes_splices
        assert wire.channel.tree["nodes"] == [node("button", at=(3 * takes_splices, 0, 10, 1))]


@pytest.mark.parametrize(
    ("message", "complaint"),
    [
        (b"{", "not valid JSON"),
        (b"\xff", "not valid JSON"),
        (b"", "declares 0 bytes"),
        ([], "message type"),
        ({"type": "semantic-full"}, "the tree is not an object"),
        ({"type": "semantic-full", "snapshot": snapshot([{"id": "a"}])}, "`role` of a node"),
        ({"type": "revision-commit"}, "revision"),
        (splice([0, 2, 0]), "keeps nodes 0 to 2 of 1"),
        (splice([0, 1, "down"]), "malformed"),
        (splice(node("text", wire={"state": 1})), "`state` of a node"),
        (splice(node("text", wire={"geometry": {}})), "`displayed` of a node's geometry"),
        (splice(snapshot={"hitGrid": None}), "`hitGrid` of the tree"),
        (splice([0, 1, 0], checksum=1), "gives another tree"),
    ],
)
def test_a_malformed_message_ends_the_session(message, complaint):
    with Wire() as wire:
        assert wire.show(node("button")) is None
        assert complaint in wire.send(message)
        assert not wire.channel.connected


def test_a_length_over_the_limit_is_refused_before_its_body():
    with Wire() as wire:
        wire.socket.sendall((DEFAULT_LIMITS.maxFrameBytes + 1).to_bytes(4))
        wire.channel.poll()
        assert "ceiling" in wire.channel.violation
