import os
import random
import signal
from pathlib import Path

import pytest

from tests.support.session import Session
from tests.testing.scripts import program
from twinstrument.model.ir import Rect
from twinstrument.testing._process.process import readable
from twinstrument.testing._protocol.markers import MarkerScanner
from twinstrument.testing._protocol.server import Server
from twinstrument.testing._terminal.emulator import Emulator
from twinstrument.testing._terminal.screen import Cell, Style


def test_the_process_has_a_controlling_terminal_and_a_clean_environment(monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    script = "stty size </dev/tty; echo $HOME ${PYTHONUNBUFFERED-unset} $EXTRA ${TERM-none}; exit 3"
    with Session(["sh", "-c", script], size=(120, 7), env={"EXTRA": "x", "TERM": None}) as run:
        assert run.wait_for_exit() == 3
        assert run.screen().text == f"7 120\n{run.home} unset x none"


def test_a_missing_program_is_named():
    with Session(["no-such-program"]) as run:
        assert run.wait_for_exit() == 127
        assert run.screen().text == "no-such-program: No such file or directory"


def test_without_a_driver_the_command_is_not_told_of_the_channel():
    with Session(["env"], driver=False) as run:
        run.wait_for_exit()
        assert b"HOME=" in run.output
        assert b"TERMWRIGHT_ENDPOINT" not in run.output
        assert b"TERMWRIGHT_TOKEN" not in run.output


def test_each_frame_has_the_screen_as_it_stood_at_its_marker():
    source = """
        probe = Probe()
        probe.tree(node("text", "one")); first = probe.marker()
        probe.tree(node("text", "two")); second = probe.marker()
        write("one" + first + " two" + second + " three")
    """
    with Session(program(source)) as run:
        run.wait_for_exit()
        seen = [(frame.tree.nodes[0].name, frame.screen.text) for frame in run.frames]
        assert seen == [("one", "one"), ("two", "one two")]
        assert run.output == b"one two three"
        assert run.raw_output.count(b"\x1b]8487;") == 2
        assert run.markers == [(1, 3), (2, 7)]


def test_a_marker_may_come_before_its_tree():
    source = """
        probe = Probe()
        probe.revision = 1; write("early" + probe.marker() + " late"); probe.revision = 0
        key(); probe.tree(node("text", "early")); key()
    """
    with Session(program(source)) as run:
        run.wait_for_text("late")
        assert run.channels.half_paired
        run.send("x")
        assert run.wait_for_frame().screen.text == "early"
        assert not run.channels.half_paired


def test_text_that_imitates_a_marker_commits_nothing():
    source = """
        probe = Probe(); probe.tree(node("text", "one"))
        probe.token = "another"; write(probe.marker())
    """
    with Session(program(source)) as run:
        run.wait_for_exit()
        assert run.frames == []
        assert run.markers == [(None, 0)]
        assert run.output == run.raw_output


@pytest.mark.parametrize("seed", range(20))
def test_markers_are_found_wherever_reads_end(seed):
    stream = b"a\x1b[1m\x1b]8487;one\x07\x1b]0;title\x07\x1b]8487;two\x1b\\b\x1b]84"
    cuts = [0, *sorted(random.Random(seed).sample(range(len(stream)), 15)), len(stream)]
    scanner = MarkerScanner()
    pieces = [p for i in range(16) for p in scanner.split(stream[cuts[i] : cuts[i + 1]])]
    assert [payload for _, payload in pieces if payload] == ["one", "two"]
    assert b"".join(piece for piece, _ in pieces) + scanner.flush() == stream


def test_deltas_are_applied_and_a_wrong_base_asks_for_a_full_tree():
    source = """
        probe = Probe(); probe.show(node("text", "a"), node("text", "b"))
        probe.delta(
            removeNodeIds=["text:a"], addNodes=[node("text", "c")],
            updateNodes=[{"id": "text:b", "set": {"name": "B"}, "clear": ["state"]}],
            snapshot={"rootIds": ["text:b", "text:c"]},
        )
        probe.delta(base=1)
        probe.show(node("text", probe.receive()["reason"]))
    """
    with Session(program(source)) as run:
        run.wait_for_exit()
        names = [[node.name for node in frame.tree.nodes] for frame in run.frames]
        assert names == [["a", "b"], ["B", "c"], ["base-mismatch"]]
        assert "state" not in run.frames[1].snapshot["nodes"][0]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("probe.delta(removeNodeIds=['nobody'])", "a node that is missing"),
        ("probe.delta(updateNodes=[{'id': 'text:a'}])", "empty or illegal"),
        ("probe.delta(updateNodes=[{'id': 'text:a', 'clear': ['name']}])", "empty or illegal"),
        ("probe.delta(updateNodes=[{'id': 'text:a', 'set': {'role': 'x'}}])", "is invalid"),
        ("probe.delta(snapshot={'nodes': []})", "that it may not"),
        ("probe.delta(addNodes=7)", "malformed"),
        ("probe.revision = 0; probe.tree()", "does not follow"),
        ("probe.session = 'other'; probe.tree()", "another session"),
        ("probe.send(type='revision-commit', revision=9)", "without a tree"),
    ],
)
def test_a_violation_closes_the_channel(fault, reason):
    with Session(program(f"probe = Probe(); probe.show(node('text', 'a')); {fault}")) as run:
        run.wait_for_exit()
        assert reason in run.server.violation
        assert not run.server.connected


def test_a_channel_can_answer_hello_in_its_own_way():
    class Odd(Server):
        def greet(self):
            self.send({"sessionId": "odd"})

    with Session(program("write(Probe().session)"), server=Odd()) as run:
        run.wait_for_exit()
        assert run.output == b"odd"


def test_the_terminals_replies_can_be_held_back():
    source = r"tty.setraw(0); write('asked\x1b[6n'); write(repr(key()))"
    with Session(program(source), answers=False) as run:
        run.wait(lambda: run.held_replies)
        assert not run.process.has_unread_input
        run.answer()
        run.wait_for_text("[1;6R")


def test_the_app_keeps_running_while_the_test_is_elsewhere(tmp_path):
    os.mkfifo(done := tmp_path / "done")
    listener = os.open(done, os.O_RDONLY | os.O_NONBLOCK)
    source = f"print('x' * 2_000_000, flush=True); open({str(done)!r}, 'w').write('.')"
    with Session(program(source)):
        assert readable([listener], timeout=30)
    os.close(listener)


def test_input_larger_than_the_terminal_holds_arrives_whole():
    source = """
        tty.setraw(0); write("ready "); total = 0
        while total < 300_000: total += len(key())
        write(str(total))
    """
    with Session(program(source)) as run:
        run.wait_for_text("ready")
        run.send("x" * 300_000)
        run.wait_for_text("ready 300000")


@pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs Linux")
def test_closing_kills_a_daemon_that_the_app_left_behind():
    source = """
        import subprocess
        write(str(subprocess.Popen(["sleep", "600"], start_new_session=True).pid))
    """
    with Session(program(source)) as run:
        run.wait_for_exit()
        daemon = os.pidfd_open(int(run.output))
        assert not readable([daemon], timeout=0)
    assert readable([daemon], timeout=30)
    os.close(daemon)


def test_closing_kills_an_app_that_ignores_signals():
    with Session(["sh", "-c", "trap '' TERM HUP INT; echo ready; sleep 600"]) as run:
        run.wait_for_text("ready")
    assert run.exit_status == -signal.SIGKILL


def test_cells_carry_wide_characters_clusters_and_colours():
    emulator = Emulator((8, 2), reply=print)
    emulator.feed("\x1b[44m\x1b[2J\x1b[0;1;38;2;1;2;3m日e\u0301\x1b[0m".encode())
    before = emulator.screen(cells=True)
    bold = Style((1, 2, 3), None, ("bold",))
    assert before.cells[0][:3] == (Cell("日", bold), Cell("", bold), Cell("e\u0301", bold))
    assert before.cells[1][7] == Cell(" ", Style(background=4))
    emulator.feed(b"\x1b[2;2Hab\x1b[48;2;9;8;7m\x1b[K")
    after = emulator.screen(cells=True)
    assert after.text_in(Rect(0, 2, 2, 5)) == "e\u0301 \nb "
    assert after.cells[1][7].style.background == (9, 8, 7)
    assert before.text_in(Rect(1, 0, 3, 1)) == "   "
