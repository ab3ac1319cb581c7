"""What the kernel tells about the processes on our terminal."""

import errno
import os
import platform
import sys
from pathlib import Path

import pytest

from twinstrument.testing import expect
from twinstrument.testing._process import syscalls

ASKS = [sys.executable, "-c", "print('Hello', ascii(input('Name? ')))"]


@pytest.mark.needs_proc
def test_system_calls_are_named_whatever_the_machine_is_called(monkeypatch):
    names = syscalls.names()
    other = "aarch64" if platform.machine() == "x86_64" else "x86_64"
    monkeypatch.setattr(platform, "machine", lambda: other)
    assert syscalls.names.__wrapped__() == names
    assert names[int(Path("/proc/thread-self/syscall").read_text().split()[0])] == "read"


def test_a_launch_works_where_the_master_does_not_tell_the_foreground(terminal, monkeypatch):
    def refuse(descriptor):
        raise OSError(errno.ENOTTY, os.strerror(errno.ENOTTY))

    monkeypatch.setattr(os, "tcgetpgrp", refuse)
    app = terminal.launch(ASKS)
    app.type("Ada\n")
    expect(app).to_contain_text("Hello 'Ada'")


def test_backspace_at_a_line_prompt_erases_a_whole_character(terminal):
    app = terminal.launch(ASKS)
    app.type("Zoé")
    app.press("Backspace")
    app.type("e\n")
    expect(app).to_contain_text("Hello 'Zoe'")
