"""`--terminal-update-snapshots` writes only what is true for every test that uses the file."""

import subprocess
import sys
from textwrap import dedent

import pytest

from tests.support import clean_environment
from tests.support.counters import counter_source

HEAD = """
import time
from pathlib import Path
import pytest
from twinstrument.testing import expect

def asking(terminal, word):
    return terminal.launch(["-c", f"input({word!r})"], timeout=30_000)
"""


@pytest.fixture
def update(tmp_path):
    def update(tests, *options):
        (tmp_path / "test_it.py").write_text(HEAD + dedent(tests))
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *options]
        command.append("--terminal-update-snapshots")
        env = clean_environment(PYTHONDONTWRITEBYTECODE=1)
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stdout

    return update


def test_a_file_that_was_written_or_matched_is_not_overwritten(update, tmp_path):
    tests = """
        def test_first(terminal):
            expect(asking(terminal, "one")).to_match_screen("screen.txt", timeout=500)
        def test_same(terminal):
            expect(asking(terminal, "one")).to_match_screen("screen.txt")
        def test_other(terminal):
            expect(asking(terminal, "two")).to_match_screen("link.txt", timeout=500)
    """
    (tmp_path / "link.txt").symlink_to("screen.txt")
    for _ in ("written", "matched"):
        output = update(tests)
        assert "1 failed, 2 passed" in output
        assert "test_it.py::test_first needs" in output
        assert "one" in (tmp_path / "screen.txt").read_text()


def test_two_workers_that_write_at_once(update, tmp_path):
    pytest.importorskip("xdist")
    tests = """
        @pytest.mark.parametrize(("word", "other"), [("one", "two"), ("two", "one")])
        def test_it(terminal, word, other):
            app, same = asking(terminal, word), asking(terminal, "same")
            Path(word).touch()
            deadline = time.monotonic() + 60
            while not Path(other).exists() and time.monotonic() < deadline:
                time.sleep(0.001)
            expect(same).to_match_screen("same.txt")
            expect(app).to_match_screen("screen.txt", timeout=500)
    """
    output = update(tests, "-n", "2")
    assert "1 failed, 1 passed" in output
    assert "screen.txt as it is" in output
    winner = "two" if "FAILED test_it.py::test_it[one-two]" in output else "one"
    assert winner in (tmp_path / "screen.txt").read_text()


@pytest.mark.needs("urwid")
def test_only_an_app_at_rest_is_written(update, tmp_path):
    extra = """
        import threading, time
        def work(seconds):
            show("saving")
            threading.Thread(target=lambda: (time.sleep(seconds), os.write(pipe, b"."))).start()
        pipe = loop.watch_pipe(lambda _: show("saved"))
        on("w")(lambda: work(0.2))
        on("e")(lambda: work(1000))
        on("h")(lambda: (show("saving"), loop.draw_screen(), time.sleep(1000)))
    """
    (tmp_path / "app.py").write_text(counter_source("urwid", extra))
    (tmp_path / "expected.txt").write_text("# twinstrument screen 1\nsize: 3x1\n|old|\n")
    output = update("""
        @pytest.mark.parametrize("key", "wehq")
        def test_tree(terminal, key):
            timeout = 300 if key in "eh" else None
            app = terminal.launch(["app.py"], timeout=30_000)
            app.press(key)
            if key != "q":
                expect(app).to_contain_text("sav")
            expect(app).to_match_tree(Path(f"{key}.tree"), timeout=timeout)
        def test_an_exit_that_is_not_expected(terminal):
            app = asking(terminal, "bye")
            app.press("Enter")
            expect(app).to_match_screen("unexpected.tree")
        def test_an_exit_that_is_expected(terminal):
            app = asking(terminal, "bye")
            app.press("Enter")
            expect(app).to_exit()
            expect(app).to_match_screen("expected.txt")
        def test_a_program_that_only_prints(terminal):
            expect(terminal.launch(["echo", "usage"], timeout=30_000)).to_match_screen("usage.txt")
    """)
    assert "4 failed, 3 passed" in output
    assert "q.tree was not written" in output
    assert [path.name for path in tmp_path.glob("*.tree")] == ["w.tree"]
    assert "saved" in (tmp_path / "w.tree").read_text()
    assert "bye" in (tmp_path / "expected.txt").read_text()
    assert "usage" in (tmp_path / "usage.txt").read_text()
