"""Children, signals and odd terminals."""

import signal
import subprocess
import sys

import pytest

from tests.support import clean_environment
from tests.support.counters import STATUS, counter, counter_source
from tests.support.playing import Play, assert_parity, frame_of, script, start
from tests.support.session import Session, wait_for_frame
from twinstrument.testing import expect
from twinstrument.testing._process.environment import launcher
from twinstrument.testing._protocol.server import Server

LOOK = """
import os, socket
def is_ours(descriptor):
    try:
        return "driver" in socket.socket(fileno=os.dup(descriptor)).getpeername()
    except OSError:
        return False
leaks = os.environ.keys() & {"TERMWRIGHT_TOKEN", "TERMWRIGHT_ENDPOINT"}
os._exit(1 if leaks or any(map(is_ours, range(3, 64))) else 0)
"""
CHILDREN = f"""
    import multiprocessing, subprocess
    look = {LOOK!r}
    @on("x")
    def _():
        statuses = [subprocess.run([sys.executable, "-c", look], close_fds=False).returncode]
        if (pid := os.fork()) == 0:
            exec(look, dict())
        statuses.append(os.waitpid(pid, 0)[1])
        child = multiprocessing.get_context("fork").Process(target=exec, args=(look, dict()))
        child.start()
        child.join()
        show("children " + str([*statuses, child.exitcode]))
"""


def test_no_child_has_the_token_or_the_socket(tmp_path, framework):
    steps = [("x", "children [0, 0, 0]"), ("n", "count 1")]
    run = assert_parity([counter(tmp_path, framework, CHILDREN)], "count 0", steps, "q")
    assert any(frame.tree.find("text", "count 1") for frame in run.frames)
    assert len(run.server.connections) == 1


def test_a_forked_child_that_draws_publishes_nothing(tmp_path, framework):
    redraw = {"urwid": "loop.draw_screen()", "prompt_toolkit": "app._redraw()"}[framework]
    extra = f"""
        @on("x")
        def _():
            if (pid := os.fork()) == 0:
                show("from a child")
                {redraw}
                os._exit(0)
            os.waitpid(pid, 0)
    """
    steps = [("x", "from a child")]
    run = assert_parity([counter(tmp_path, framework, extra)], "count 0", steps, "q")
    assert b"from a child" not in run.server.received


def test_exec_closes_the_session(terminal, framework):
    extra = (
        """on("x")(lambda: os.execvp("sh", ["sh", "-c", 'echo "[$TERMWRIGHT_TOKEN]"; read x']))"""
    )
    app = start(terminal, counter_source(framework, extra))
    app.press("x")
    expect(app).to_contain_text("[]")
    with pytest.raises(AssertionError, match="the probe has left"):
        expect(app.get_by_role("button")).to_be_hidden()


def test_ctrl_c_ends_it_as_it_does_without_us(tmp_path, framework):
    endings = []
    for way in ("plain", "instrumented"):
        with Play([counter(tmp_path, framework)], way) as run:
            endings.append((run.play("count 0", [("n", "count 1")], "\x03"), bytes(run.output)))
    assert endings[0] == endings[1]
    assert endings[0][0] == -signal.SIGINT
    assert run.last.tree.nodes == []


def test_sigterm_ends_it_as_it_does_without_us(tmp_path, framework):
    with Play([counter(tmp_path, framework)]) as run:
        run.rest("count 0")
        run.process.send_signal(signal.SIGTERM)
        assert run.wait_for_exit() == -signal.SIGTERM
    assert run.last.tree.find("text", "count 0")


def test_suspend_and_resume_under_a_shell(tmp_path, framework):
    app = counter(tmp_path, framework)
    jobs = ["bash", "--norc", "-mc", '"$@"; echo suspended; read line; fg', "bash", *launcher(app)]
    with Session(jobs) as run:
        run.wait_for_frame()
        run.send("\x1a")
        run.wait_for_text("suspended")
        assert run.wait_for_frame(lambda frame: not frame.tree.nodes)
        run.send("\n")
        run.wait_for_frame()
        run.send("n")
        run.wait_for_frame(lambda frame: frame.tree.find("text", "count 1"))
        run.send("q")
        assert run.wait_for_exit() == STATUS
    assert (run.server.errors, run.server.violation) == ([], None)


@pytest.mark.needs("urwid")
def test_a_suspension_while_a_frame_is_published_still_withdraws_the_tree(tmp_path):
    extra = """
        import os, signal
        flush, write, written = loop.screen.flush, loop.screen.write, []
        def stop_after_a_marker():
            flush()
            if "twm;" in written[-1]:
                loop.screen.flush = flush
                signal.signal(signal.SIGTSTP, suspend)
                os.kill(os.getpid(), signal.SIGTSTP)
        def suspend(*_):  # inside the handler, as older urwid does
            loop.screen.stop()
            os.kill(os.getpid(), signal.SIGSTOP)
        loop.screen.write = lambda text: (written.append(text), write(text))
        loop.screen.flush = stop_after_a_marker
    """
    with Session(launcher(script(tmp_path, counter_source("urwid", extra)))) as run:
        assert not run.wait_for_frame(lambda frame: frame.revision == 2).tree.nodes
        assert run.frames[0].tree.find("button", "Save")
        assert run.exit_status is None


def test_a_stopped_and_restarted_screen(terminal, framework):
    pauses = {
        "urwid": "loop.screen.stop(); input('paused'); loop.screen.start()",
        "prompt_toolkit": "run_in_terminal(lambda: input('paused'))",
    }
    extra = f"""
        if "app" in globals(): from prompt_toolkit.application import run_in_terminal
        @on("x")
        def _(): {pauses[framework]}
    """
    app = start(terminal, counter_source(framework, extra))
    app.press("x")
    expect(app).to_contain_text("paused")
    assert app.get_by_role("button").count() == 0  # tasks that it holds up are no work
    app.press("Enter n")
    expect(app.get_by_text("count 1")).to_be_visible()


def test_a_resize_storm_and_a_terminal_of_one_cell(terminal, framework):
    app = start(terminal, counter_source(framework))
    session = app._driver.session
    for step in range(150):
        session.resize(20 + step % 50, 5 + step % 13)
    for columns, rows in [(1, 1), (33, 9)]:
        app.resize(columns, rows)
        wait_for_frame(
            session, lambda f, at=(columns, rows): (f.snapshot["columns"], f.snapshot["rows"]) == at
        )
    app.press("n")
    expect(app.get_by_text("count 1")).to_be_visible()
    assert frame_of(app).tree.roots[0].visible_rect == (0, 0, 33, 9)
    assert (session.server.errors, session.server.violation) == ([], None)


def test_output_that_is_no_terminal_gets_no_marker(tmp_path, framework):
    app, outputs = counter(tmp_path, framework), []
    for command in ([sys.executable, app], launcher(app)):
        with Session(["sh", "-c", 'exec "$@" >output 2>&1', "sh", *command], cwd=tmp_path) as run:
            output = tmp_path / "output"
            run.wait(lambda output=output: output.exists() and b"count 0" in output.read_bytes())
            run.send("q")
            assert run.wait_for_exit() == STATUS
        outputs.append(output.read_bytes())
        output.unlink()
    assert outputs[0] == outputs[1]
    assert (run.server.hello is not None, run.frames, run.markers) == (True, [], [])


def test_a_dormant_launch_has_no_hook_no_thread_and_no_socket(tmp_path, framework):
    source = f"""
        import os, sys, {framework}
        ours = sorted(m for m in sys.modules if m.startswith(("twinstrument.", "termwright")))
        print(ours, len(os.listdir("/proc/self/task")), "socket" in sys.modules)
        print([type(finder).__name__ for finder in sys.meta_path])
    """
    app, server = script(tmp_path, source), Server()
    env = clean_environment(TERMWRIGHT_ENDPOINT=server.endpoint)
    plain, dormant = (
        subprocess.check_output(command, env=env, text=True)
        for command in ([sys.executable, app], launcher(app))
    )
    assert not server.poll()
    server.close()
    assert dormant.replace("['twinstrument.errors']", "[]") == plain
