"""A wait for a reply is work, through whichever library the app waits."""

import socket
import ssl
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

APP = Path(__file__).with_name("libraries_app.py")
DELAY = 0.3  # seconds, which the server takes to answer


@contextmanager
def tcp_server(context=None):
    def answer():
        connection, _ = server.accept()
        with context.wrap_socket(connection, server_side=True) if context else connection as peer:
            peer.recv(1)
            time.sleep(DELAY)
            peer.send(b"!")

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=answer, daemon=True).start()
        yield server.getsockname()[1]


def tls_server():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.maximum_version = ssl.TLSVersion.TLSv1_2  # the last that does without a certificate
    context.set_ciphers("aNULL:@SECLEVEL=0")
    return tcp_server(context)


@contextmanager
def zmq_server():
    def answer():
        if server.poll(30_000):
            server.recv()
            time.sleep(DELAY)
            server.send(b"!")

    zmq = pytest.importorskip("zmq")
    with zmq.Context() as context, context.socket(zmq.REP) as server:
        port = server.bind_to_random_port("tcp://127.0.0.1")
        (thread := threading.Thread(target=answer)).start()
        yield port
        thread.join()


@pytest.mark.needs_proc
@pytest.mark.parametrize(
    ("way", "module", "server"),
    [
        ("anyio_stream", "anyio", tcp_server),
        ("uvloop_bare_socket", "uvloop", tcp_server),
        ("protocol_over_tls", "ssl", tls_server),
        ("uvloop_protocol_over_tls", "uvloop", tls_server),
        ("zmq_in_a_task", "zmq", zmq_server),
        ("zmq_in_a_thread", "zmq", zmq_server),
        ("timeout_of_a_socket", "socket", tcp_server),
    ],
)
def test_a_read_waits_for_the_reply(terminal, way, module, server):
    pytest.importorskip(module)
    with server() as port:
        app = terminal.launch([APP, way, str(port)], timeout=30_000)
        app.press("Enter")
        assert "Error" in app.screen_text()
