"""What other systems refuse, by their manuals and sources. Only Linux has run these tests."""

import errno
import os
import socket
import sys
from types import SimpleNamespace

import pytest

from tests.support.playing import start
from twinstrument.publishing.connection import Connection
from twinstrument.testing import expect
from twinstrument.testing._process import locales, process, readers

MACOS = SimpleNamespace(platform="darwin", executable=sys.executable)


def test_select_survives_a_descriptor_that_another_thread_has_closed(monkeypatch):
    monkeypatch.setattr(process, "sys", MACOS)
    with socket.socket() as closed:
        number = closed.fileno()
    assert process.readable([number], None) == []


def test_a_line_on_macos_is_shorter(terminal, monkeypatch, fails):
    app = terminal.launch(["-c", "print(len(input('> ')))"], timeout=30_000)
    monkeypatch.setattr(process, "sys", MACOS)
    with fails("takes 1023 bytes"):
        app.submit("é" * 512)
    expect(app.submit("a" * 1023)).to_contain_text("1023")


@pytest.mark.parametrize(("has_it", "name"), [(True, "C.UTF-8"), (False, "en_US.UTF-8")])
def test_an_older_macos_gets_another_utf8_locale(terminal, monkeypatch, has_it, name):
    monkeypatch.setattr(locales, "sys", MACOS)
    monkeypatch.setattr(locales, "_has_default", lambda: has_it)
    expect(terminal.launch(["sh", "-c", "echo $LANG"])).to_contain_text(name)


def test_a_refused_send_buffer_does_not_end_the_connection(monkeypatch, tmp_path):
    granted = []

    class Strict(socket.socket):
        def setsockopt(self, level, option, value):
            if option == socket.SO_SNDBUF and value > 1 << 20:
                raise OSError(errno.ENOBUFS, os.strerror(errno.ENOBUFS))
            granted.append(value)

    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    with socket.create_server("driver", family=socket.AF_UNIX):
        monkeypatch.setattr(socket, "socket", Strict)
        Connection("driver", timeout=5).close()
    assert granted[0] == 1 << 20


def test_without_proc_a_key_waits_for_a_python_that_is_still_starting(terminal, monkeypatch):
    monkeypatch.setattr(readers, "PROC", "/no-proc")
    source = """
        import os, time, tty
        print("Loading", end="", flush=True)  # this looks like a question
        deadline = time.monotonic() + 1
        while time.monotonic() < deadline:
            pass
        tty.setcbreak(0)  # this drops what has been typed
        print(os.read(0, 1))
    """
    app = start(terminal, source)
    app.press("n")
    expect(app).to_contain_text("b'n'")
