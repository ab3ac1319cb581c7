"""`setup=` and `now=`: what a test arranges before the app's first line."""

import json
import sys
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

from tests.support.playing import Play, script, start
from twinstrument.channel.setup import VARIABLE
from twinstrument.testing import expect

WEATHER = """
    from forecast import fetch
    import os, sys, urwid, uuid
    shown = f"{fetch()} {uuid.OWN} {[name for name in os.environ if 'SETUP' in name]}"
    rows = [urwid.Text(shown), urwid.Button(f"pytest {'pytest' in sys.modules}")]
    urwid.MainLoop(urwid.Filler(urwid.Pile(rows))).run()
"""
FILES = {"forecast.py": "def fetch(): raise OSError('offline')", "uuid.py": "OWN = 'own'"}
DATES = """
    import datetime, time
    from time import time as seconds
    first = seconds()
    print(datetime.datetime.now().strftime("%F %H:%M"), datetime.date.today(), time.strftime("%H"))
    print(time.strftime("UTC %H:%M", time.gmtime(first)), "ticks", time.time() > first)
"""


def test_setup_mocks_the_apps_modules_and_may_import_the_framework(terminal):
    setup = """
        import urwid
        from unittest import mock
        mock.patch("forecast.fetch", return_value="sunny").start()
    """
    app = start(terminal, WEATHER, files=FILES, setup=setup, now=date(2031, 1, 1))
    # time-machine imports `uuid`, and would import pytest.
    expect(app.get_by_text("sunny own []")).to_be_visible()
    expect(app.get_by_role("button")).to_have_text("pytest False")


def test_a_setup_file_is_found_as_a_script_is(terminal):
    files = {"mocks.py": "import sys; sys.argv.append(__file__.rpartition('/')[2])"}
    app = start(terminal, "import sys; print(sys.argv)", "-v", files=files, setup=Path("mocks.py"))
    expect(app).to_contain_text("['app.py', '-v', 'mocks.py']")


@pytest.mark.parametrize(
    ("setup", "told"),
    [
        ("def mock(): 1 / 0\nmock()", r'(?s)"<setup>", line 2.*def mock\(\): 1 / 0.*ZeroDivision'),
        ("def (", "SyntaxError"),
        ("raise SystemExit(0)", "SystemExit: 0"),
    ],
)
def test_an_error_in_setup_fails_the_launch(terminal, tmp_path, setup, told):
    with pytest.raises(RuntimeError, match=told) as failure:
        start(terminal, "open('ran', 'w')", setup=setup, home=tmp_path)
    assert "setup.py" not in str(failure.value)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("now", ["2031-03-04 09:30", datetime(2031, 3, 4, 0, 30, tzinfo=UTC)])
def test_now_is_local_unless_it_has_a_zone_and_ticks(terminal, now):
    app = start(terminal, DATES, now=now, env={"TZ": "JST-9"})
    expect(app).to_contain_text("2031-03-04 09:30 2031-03-04 09")
    expect(app).to_contain_text("UTC 00:30 ticks True")


def test_now_says_so_when_time_machine_does_not_load(terminal, tmp_path):
    script(tmp_path, "raise ImportError('wrong ELF class')", "_time_machine.py")
    with pytest.raises(RuntimeError, match=r"wrong ELF class.*-m pip install time-machine") as told:
        start(terminal, DATES, now="2031-03-04", env={"PYTHONPATH": tmp_path})
    assert sys.executable in str(told.value)


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"now": "tomorrow"}, "ISO text"),
        ({"now": 1e9}, "ISO text"),
        ({"now": "9999-01-01"}, "years 1970 to 2261"),
        ({"setup": "mocks.py"}, r"Path\('mocks.py'\)"),
        ({"setup": Path("absent.py")}, "there is no 'absent.py'"),
        ({"setup": print}, "source or a Path"),
        ({"setup": "#" * 200_000}, "put it in a file"),
    ],
)
def test_bad_arguments_are_refused(terminal, options, told):
    with pytest.raises((ValueError, TypeError, FileNotFoundError), match=told):
        start(terminal, "", **options)


@pytest.mark.parametrize("way", ["dormant", "instrumented"])
def test_nothing_happens_when_dormant_or_under_another_driver(tmp_path, way):
    env = {VARIABLE: json.dumps({"source": "print('setup ran')", "now": "1999-03-04"})}
    with Play([script(tmp_path, DATES)], way, env=env) as run:
        assert run.wait_for_exit() == 0
    assert b"ticks True" in run.output
    assert b"setup ran" not in run.output
    assert b"1999" not in run.output
