"""The census of urwid's GLib loop. PyGObject has no wheels, so Debian's build is borrowed."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.adversary.play import play
from tests.support.adversary.scenes import generate
from twinstrument.testing import expect

CLOCKS = """
import urwid
loop = urwid.MainLoop(urwid.Filler(urwid.Text("ticking")), event_loop=urwid.GLibEventLoop())
def tick(*_): loop.set_alarm_in(0.002, tick)
for _ in range(5): tick()
loop.run()
"""

pytestmark = pytest.mark.needs_proc


@pytest.fixture
def env(tmp_path):
    (tmp_path / "gi").symlink_to(Path("/usr/lib/python3/dist-packages/gi"))
    env = {"PYTHONPATH": str(tmp_path)}
    command = [sys.executable, "-c", "from gi.repository import GLib"]
    if subprocess.run(command, env=env, capture_output=True, check=False).returncode:
        pytest.skip("needs Debian's python3-gi, for this version of Python")
    return env


def test_the_adversary_finds_no_wrong_verdict(env):
    choices = {"handoffs": ["timer", "open connection", "pool"], "beside": ["clock", "far timer"]}
    scene, steps = generate("Select", 0, 12, **choices)
    assert not play(scene._replace(host="GLib"), steps, env=env)


def test_a_census_does_not_touch_an_alarm_that_is_being_freed(terminal, env):
    app = terminal.launch(["app.py"], files={"app.py": CLOCKS}, env=env, timeout=30_000)
    state = app._driver.state
    for _ in range(3000):
        with state.session.lock:
            state.settling.observer.facts()
            state.settling.observer._census.glance()
    expect(app).not_to_crash(force=True)
    app.close(force=True)
