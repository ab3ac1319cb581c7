"""Under the manual's recipes for unittest and behave, a crash after the last step fails the run."""

import re
import subprocess
import sys

import pytest

from tests.support import REPOSITORY, clean_environment

PAGE = (REPOSITORY / "docs" / "how-to" / "other-runners.md").read_text()
LATE_CRASH = """
import threading, time, urwid
def upload():
    time.sleep(0.3)
    raise OSError("the disk is full")
def choose(_):
    status.set_text("Ada pressed Item 2")
    threading.Thread(target=upload).start()
status = urwid.Text("")
rows = [urwid.Edit("Customer"), urwid.Button("Item 2", choose), status]
urwid.MainLoop(urwid.Filler(urwid.Pile(rows))).run()
"""


@pytest.mark.parametrize("runner", ["unittest order_test", "behave"])
def test_a_late_crash_fails_the_run(runner, tmp_path):
    files = dict(re.findall(r"(?s)# file: (\S+)\n(.*?)```", PAGE))
    for name, text in (files | {"examples/urwid/order.py": LATE_CRASH}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-m", *runner.split()]
    done = subprocess.run(
        command, cwd=tmp_path, env=clean_environment(), capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "the disk is full" in done.stdout + done.stderr
