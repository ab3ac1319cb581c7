"""The census of real threads, tasks and children, in a program without a framework."""

import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

from tests.support.processes import HAS_PROC
from tests.testing.session.unfinished import advised_background, report
from twinstrument.testing import expect

APP = Path(__file__).with_name("census_app.py")
WORK = [
    "sleeps", "waits_with_timeout", "receives", "selects", "pooled", "naps", "reads_a_stream",
    "Client.data_received", "sleep", "cat", "joins_with_timeout", "receives_udp", "head",
]  # fmt: skip


def line_of(text):
    lines = APP.read_text().splitlines()
    return next(f"census_app.py:{n}" for n, line in enumerate(lines, 1) if line.strip() == text)


def test_what_is_parked_is_no_work(terminal):
    app = terminal.launch([APP], background=[] if HAS_PROC else ["cat"], timeout=30_000)
    app.type("parked\n")
    expect(app).to_contain_text("begun")
    expect(app).not_to_contain_text("Error")


def test_the_timer_of_a_signal_is_work(terminal):
    app = terminal.launch([APP], timeout=30_000)
    app.type("alarm\n")
    assert "Error" in app.screen_text()


def test_a_loop_that_has_sent_a_datagram_is_given_time_for_the_reply(terminal, fails):
    app = terminal.launch([APP], timeout=30_000)
    app.type("datagram\n")
    expect(app).to_contain_text("begun")
    with fails("Resolver.datagram_received"):
        app.screen_text(timeout=500)
    app.close(force=True)


def test_each_input_may_have_asked_on_a_unix_socket(terminal, runtime):
    def answer():
        with server.accept()[0] as connection:
            connection.recv(1)
            time.sleep(0.3)
            connection.send(b"Error")
            connection.recv(1)

    with socket.create_server(path := f"{runtime}/server", family=socket.AF_UNIX) as server:
        threading.Thread(target=answer, daemon=True).start()
        app = terminal.launch([APP, path], timeout=30_000)
        app.type("asks_on_a_unix_socket\n")
        assert "Error" not in app.screen_text()
        app.type("asks_on_a_unix_socket\n")
        assert "Error" in app.screen_text()
        app.close(force=True)


@pytest.mark.needs_proc
def test_a_failure_names_all_the_work_and_the_background_that_excuses_it(terminal):
    app = terminal.launch([APP], timeout=30_000)
    app.type("working\n")
    expect(app).to_contain_text("begun")
    expect.poll(lambda: advised_background(app)).to_be(set(WORK), force=True)
    text = report(app)
    assert f"the thread selects is waiting at {line_of('selector.select()')}" in text
    started = line_of("threading.Thread(target=function, daemon=True).start()")
    assert re.search(rf"started by app.type\(.*\), from {started}", text)
    assert "force=True" in text
    expect(app).not_to_contain_text("Error", force=True)
    app.close(force=True)

    excused = terminal.launch([APP], background=WORK, timeout=30_000)
    excused.type("working\n")
    expect(excused).to_contain_text("begun")
    expect(excused).not_to_contain_text("Error")


def test_the_census_outlives_a_fork_and_adds_no_warning(terminal):
    source = """if 1:
        import os, threading, time
        os.waitpid(os.fork() or os._exit(0), 0)
        input("threads: %d" % threading.active_count())
        threading.Thread(target=time.sleep, args=[600], name="late", daemon=True).start()
        input()
    """
    app = terminal.launch([sys.executable, "-W", "error", "app.py"], files={"app.py": source})
    assert app.screen_text(timeout=30_000) == "threads: 1"
    app.press("Enter")
    with pytest.raises(AssertionError, match="the thread late"):
        app.screen_text(timeout=1000)
    app.close(force=True)


@pytest.mark.needs_proc
def test_a_census_that_the_loop_took_earlier_does_not_miss_a_thread_woken_since(terminal):
    source = """if 1:
        import os, threading
        def relay():
            while data := os.read(0, 1):
                os.write(1, data)
        threading.Thread(target=relay).start()
    """
    app = terminal.launch([sys.executable, "app.py"], files={"app.py": source}, timeout=30_000)
    app.screen_text()
    state = app._driver.state
    taker = state.settling.observer._census
    control = taker._control
    with state.session.lock:
        taker.take()
        earlier = control._census_peers[0].census._replace(is_from_loop=True)
    app.press("Enter")
    app.screen_text()
    with state.session.lock:
        control._first_current_census, control._census_peers[0].census_from_loop = 0, earlier
        assert "running" in [each.state.value for each in taker.take().activities]


def test_a_census_that_the_loop_took_earlier_does_not_miss_a_child_that_has_ended_since(form):
    app = form("""
        import subprocess
        child = subprocess.Popen(["sleep", "600"])
        rows = [urwid.Text(f"child {child.pid}.")]
    """)
    expect(app).to_contain_text("child")
    (child,) = psutil.Process(app.pid).children()
    session, taker = app._driver.session, app._driver.state.settling.observer._census
    peer = session.control._census_peers[0]
    with session.lock:
        while any(each.state.value == "running" for each in taker.take().activities):
            pass
        late = peer.census._replace(is_from_loop=True)
        child.kill()
        while child.status() != psutil.STATUS_ZOMBIE:
            os.sched_yield()
        peer.census_from_loop = late
        found = [each for each in taker.take().activities if each.pid == child.pid]
    assert [each.state.value for each in found] == ["running"]
    expect(app).not_to_contain_text("Error")


@pytest.mark.skipif(sys.platform != "linux", reason="only there is an app known to have no child")
def test_a_child_that_begins_during_a_census_is_in_its_reply():
    source = """if 1:
        import subprocess
        from twinstrument.channel import census
        def take(*_, **__):  # stands for another thread, which has the interpreter meanwhile
            global child
            child = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
            return []
        census.threads.take = take
        reply = census._take(1, is_in_loop=False)
        print(reply["is_childless"], reply.get("live_children") == [child.pid])
    """
    assert subprocess.check_output([sys.executable, "-c", source], text=True) == "False True\n"


@pytest.mark.parametrize("outdated_by", ["a rest", "the clock"])
def test_a_late_reply_from_the_loop_says_nothing_of_later_work(form, outdated_by):
    app = form("""
        import signal, threading
        rows = [urwid.Text("idle")]
        def work(): time.sleep(600)
        def begin(*_):
            threading.Thread(target=work, daemon=True).start()
            open("begun", "w").close()
        signal.signal(signal.SIGUSR1, begin)
    """)
    app.screen_text()
    state, session = app._driver.state, app._driver.session
    taker, peer = state.settling.observer._census, session.control._census_peers[0]
    with session.lock:
        taker.take()
        late = peer.census._replace(is_from_loop=True)
        if outdated_by == "a rest":
            app.screen_text()
        else:
            session.control.command_clock("stop")
        os.kill(app.pid, signal.SIGUSR1)  # no input, as when a far timer comes due
        session.wait((app.home / "begun").exists)
        peer.census_from_loop = late
        assert any("work" in each.names for each in taker.take().activities)
    app.close(force=True)


@pytest.mark.needs_proc
def test_a_thread_that_waits_for_the_interpreter_is_running(terminal):
    source = """if True:
    import os, threading
    def compute():
        while True: sum(range(999))
    for target in [compute] * 3 + [input]: threading.Thread(target=target, daemon=True).start()
    print("begun")
    while True: os.stat("/")
    """
    app = terminal.launch(["app.py"], files={"app.py": source}, timeout=30_000)
    expect(app).to_contain_text("begun", force=True)
    taker = app._driver.state.settling.observer._census
    with app._driver.session.lock:
        found = [each for _ in range(20) for each in taker.take().activities if each.is_main]
    app.close(force=True)
    assert found
    assert not {each.state.name for each in found} & {"SLEEPING", "WAITING"}
