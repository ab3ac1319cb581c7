"""Whatever a driver does, the app draws the same bytes and ends with its own status."""

import json
import random
import socket
import time
from dataclasses import replace
from functools import cache

import pytest
from termwright.limits import DEFAULT_LIMITS

from tests.support.counters import STATUS, counter
from tests.support.playing import Play
from twinstrument.channel.diagnostics import UNINSTRUMENTED
from twinstrument.testing._protocol.server import Server

STEPS = [("n", "count 1"), ("n", "count 2")]


@pytest.fixture(scope="session")
def plain_bytes(tmp_path_factory):
    @cache
    def of(framework):
        with Play([counter(tmp_path_factory.mktemp("plain"), framework)], "plain") as run:
            assert run.play("count 0", STEPS, "q") == STATUS
        return bytes(run.raw_output)

    return of


@pytest.fixture
def survives(tmp_path, framework, plain_bytes):
    """Play the counter, with `mischief(server)` after its first frame. Return the ended run."""

    def survives(mischief=lambda server: None, **options):
        with Play([counter(tmp_path, framework)], **options) as run:
            run.rest("count 0")
            with run.locked():
                mischief(run.server)
            assert run.play("count 0", STEPS, "q") == STATUS
        assert bytes(run.output) == plain_bytes(framework)
        assert run.server.token not in run.debug_log()
        assert len(run.server.connections) <= 1
        return run

    return survives


def framed(body):
    return len(body).to_bytes(4) + body


def complaint(run):
    return run.debug_log().partition(UNINSTRUMENTED)[2]


def greeting(answer):
    server = Server()
    server.greet = lambda: answer(server)
    return server


def test_the_endpoint_is_missing(survives, tmp_path):
    assert "cannot connect" in complaint(
        survives(env={"TERMWRIGHT_ENDPOINT": str(tmp_path / "no")})
    )


def test_the_endpoint_refuses(survives):
    server = Server()
    with socket.socket(socket.AF_UNIX) as deaf:
        deaf.bind(endpoint := server.endpoint + "-deaf")
        run = survives(server=server, env={"TERMWRIGHT_ENDPOINT": endpoint})
    assert "refused" in complaint(run)


def test_the_acknowledgement_comes_too_late_or_never(survives):
    moments = []  # of the hello, and of the first frame

    def acknowledge(late):
        moments.append(time.monotonic())
        late.send(late.acknowledgement())

    run = survives(acknowledge, server=greeting(lambda _: moments.append(time.monotonic())))
    # The promise is itself a time, 4.5 s. The margin above it is for the app's own start.
    assert 3.5 < moments[1] - moments[0] < 9
    assert "no acknowledgement" in complaint(run)
    assert not run.markers


def with_limits(**limits):
    return lambda c: c.send(c.acknowledgement() | {"limits": DEFAULT_LIMITS.to_wire() | limits})


BAD_GREETINGS = {
    "not JSON": (lambda c: c.send_bytes(framed(b"{oops")), "malformed"),
    "incomplete": (lambda c: c.send({"type": "hello-ack"}), "malformed"),
    "protocol": (lambda c: c.send(c.acknowledgement() | {"protocol": "termwright/9"}), "protocol"),
    "error": (lambda c: c.send({"type": "error", "code": "bad-token", "message": "no"}), "refused"),
    "tiny frames": (with_limits(maxFrameBytes=64), "limits are too small"),
    "tiny depth": (with_limits(maxDepth=1), "limits are too small"),
    "closed": (Server.hang_up, "closed"),
}


@pytest.mark.parametrize("kind", BAD_GREETINGS)
def test_a_bad_acknowledgement_leaves_the_app_generic(survives, kind):
    answer, reason = BAD_GREETINGS[kind]
    run = survives(server=greeting(answer))
    assert reason in complaint(run)
    assert not run.markers


def test_small_limits_are_obeyed_and_the_session_lives(survives):
    run = survives(server=Server(replace(DEFAULT_LIMITS, maxNodes=2, maxStringBytes=64)))
    assert (run.server.errors, run.server.violation, complaint(run)) == ([], None, "")
    tree = [frame.tree for frame in run.frames if frame.tree.nodes][-1]
    assert (tree.focused.name, tree.roots[0].opaque) == ("Save", True)


def close_mid_frame(server):
    server.send_bytes(framed(b'{"type":"error"}')[:9])
    server.hang_up()


MISCHIEF = {
    "garbage": (lambda c: c.send_bytes(framed(b"\xff\x00garbage")), "malformed"),
    "oversized": (lambda c: c.send_bytes((1 << 30).to_bytes(4) + b"x" * 99), "malformed"),
    "nested": (lambda c: c.send_bytes(framed(b"[" * 5000 + b"]" * 5000)), "malformed"),
    "error": (lambda c: c.send({"type": "error", "code": "internal", "message": "x"}), "internal"),
    "second acknowledgement": (lambda c: c.send(c.acknowledgement()), "unexpected"),
    "closed mid-frame": (close_mid_frame, "closed"),
}


@pytest.mark.parametrize("kind", MISCHIEF)
def test_bad_input_ends_the_session_and_not_the_app(survives, kind):
    mischief, reason = MISCHIEF[kind]
    assert reason in complaint(survives(mischief))


def test_a_flood_of_requests_is_served(survives):
    run = survives(lambda server: [server.request_resync() for _ in range(5000)])
    assert (run.server.errors, run.server.violation) == ([], None)
    assert any(frame.tree.find("text", "count 2") for frame in run.frames)


def random_input(chance, server):
    def value(depth):
        kinds = [None, True, -1, 2**70, 0.5, "", server.session_id, "\ud800", "driver-reset"]
        if depth:
            kinds += [[value(depth - 1)], {"type": value(depth - 1)}]
        return chance.choice(kinds)

    request = {"type": "semantic-resync-request", "sessionId": server.session_id}
    request |= {"expectedBaseRevision": None, "reason": "driver-reset"}
    message = chance.choice([request, request, server.acknowledgement(), {"type": "error"}])
    message |= {key: value(2) for key in message if chance.random() < 0.3}
    data = bytearray(framed(json.dumps(message).encode()))
    if chance.random() < 0.3:
        data[chance.randrange(len(data))] = chance.randrange(256)
    return bytes(data)


@pytest.mark.parametrize("seed", range(6))
def test_random_input_never_reaches_the_app(survives, seed):
    chance = random.Random(seed)
    run = survives(lambda c: c.send_bytes(b"".join(random_input(chance, c) for _ in range(3))))
    assert "while observing" not in run.debug_log(), (
        "the probe took bad input for a fault of its own"
    )


# Each "b" changes more text than a socket's buffer holds after a few frames.
BULK = """
    for _ in range(20): add("")
    @on("b")
    def _():
        global count
        count += 1
        show(f"count {count}")
    from twinstrument import annotate
    annotate(status, state=lambda: {str(n): f"{count}" + "x" * 16000 for n in range(50)})
"""


def draw_in_bulk(run, frames):
    run.rest("count 0")
    with run.locked():
        run.server.reading = False
    for number in range(1, frames + 1):
        run.send("b")
        run.wait_for_text(f"count {number}")


def counts(run):
    texts = (node.name for frame in run.frames for node in frame.tree.find("text"))
    return sorted({int(text.split()[1]) for text in texts if text.startswith("count")})


def test_a_driver_that_pauses_loses_nothing_even_at_exit(tmp_path, framework):
    with Play([counter(tmp_path, framework, BULK)], env={"TWINSTRUMENT_STRICT": "0"}) as run:
        draw_in_bulk(run, 15)
        run.send("q")
        run.wait(lambda: not run.emulator.mode(1049))
        with run.locked():
            run.server.reading = True
        assert run.wait_for_exit() == STATUS
        run.wait(lambda: not run.server.connected)
    assert counts(run) == list(range(16))


@pytest.mark.needs("urwid")
def test_exit_waits_a_while_for_a_driver_that_does_not_read(tmp_path):
    with Play([counter(tmp_path, "urwid", BULK)], env={"TWINSTRUMENT_STRICT": "0"}) as run:
        run.rest("count 0")
        stopped = time.monotonic()
        draw_in_bulk(run, 15)
        run.send("q")
        assert run.wait_for_exit() == STATUS
        assert time.monotonic() - stopped >= 3
        assert "leaving without it" in run.debug_log()


def test_a_driver_that_stops_reading_never_stalls_the_app(tmp_path, framework):
    with Play([counter(tmp_path, framework, BULK)], env={"TWINSTRUMENT_STRICT": "0"}) as run:
        draw_in_bulk(run, 70)
        assert "skipping frames" in run.debug_log()
        assert len(run.markers) < 70, "frames that were skipped got markers"
        run.send("q")
        assert run.wait_for_exit() == STATUS
        assert "leaving without it" in run.debug_log()
