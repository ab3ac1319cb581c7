"""A crash is never green."""

import os
import re
import signal
import sys
from textwrap import dedent

import pytest

from tests.support.counters import counter_source
from tests.support.playing import script, start
from tests.support.suites import run_suite
from tests.testing.plugin.test_plugin import project  # noqa: F401
from twinstrument.testing import expect, launch

FAILS = """
    import asyncio, threading
    def fail():
        try:
            {}["cause"]
        except KeyError as error:
            raise ValueError("effect") from error
    async def fail_later():
        await asyncio.sleep(0)
        fail()
    def in_thread():
        (thread := threading.Thread(target=fail)).start()
        thread.join()
    on("h")(fail)
    on("t")(in_thread)
    on("b")(lambda: app.create_background_task(fail_later()) and None)
    on("a")(lambda: asyncio.ensure_future(fail_later()) and None)
"""


@pytest.mark.parametrize(("prints", "keys"), [(True, "hba"), (False, "hbat")])
def test_an_exception_that_the_app_survives_fails_the_next_step(terminal, fails, prints, keys):
    source = counter_source("prompt_toolkit", FAILS)
    app = start(terminal, source.replace("handler=False", f"handler={prints}"))
    for key in keys:
        app.press(key)
        with fails("the app has crashed: ValueError: effect", "KeyError: 'cause'", "direct cause"):
            expect(app.get_by_text("nowhere")).to_be_hidden()
        if prints:
            expect(app).to_contain_text("Press ENTER")
            app.press("Enter")
    app.press("h")
    with fails("in another way"):
        expect(app).to_crash("ZeroDivisionError")
    if prints:
        app.press("Enter")
    with fails("has not crashed"):
        expect(app).to_crash(timeout=50)
    expect(app).not_to_crash()
    app.press("h")
    expect(app).to_crash("ValueError: effect")


def test_an_exit_does_not_claim_a_crash_that_the_app_survived(terminal, fails):
    app = start(terminal, "import threading\nthreading.Thread(target=lambda: 1 / 0).start()")
    with fails("ZeroDivisionError"):
        expect(app).to_exit(0)


def test_closing_fails_only_for_a_crash_that_nobody_was_told_of(tmp_path, fails):
    def run(source, then=lambda app: None):
        with launch([script(tmp_path, f"input('> ')\n{source}")], timeout=30_000) as app:
            app.press("Enter")
            app.screen_text() if "exit" in source else None
            then(app)

    with fails("ZeroDivisionError"):
        run("1 / 0")
    with fails("Segmentation fault"):
        run("import os; os.kill(os.getpid(), 11)")
    run("1 / 0", lambda app: expect(app).to_exit(1))
    run("import sys, traceback\ntry: 1 / 0\nexcept Exception: traceback.print_exc(); sys.exit(1)")
    run("input('> ')", lambda app: os.kill(app.pid, signal.SIGTERM))


def test_a_test_whose_app_crashes_after_its_last_step_fails(project, tmp_path):  # noqa: F811
    extra = "import time\non('x')(lambda: (open('out', 'w').close(), time.sleep(1.2), 1 / 0))"
    script(tmp_path, counter_source("urwid", extra))
    done = project(["app.press('x')"])
    assert "1 failed in" in done.stdout
    assert "ZeroDivisionError" in done.stdout


def test_poll_has_the_apps_timeout_and_shows_its_screen(terminal, fails):
    app = start(terminal, "input('Name? '); 1 / 0", timeout=70)
    with fails("timed out after 70 ms", "Screen of app.py", "Name?"):
        expect.poll(lambda: 1).to_be(2)
    with fails("timed out after 20 ms"):
        expect.poll(lambda: 1, timeout=30).to_be(2, timeout=20)
    app.press("Enter", timeout=30_000)
    with fails("ZeroDivisionError"):
        expect.poll(lambda: 1).to_be(1, timeout=30_000)


def in_a_shell(terminal, source, **options):
    """Launch a descendant, whose exit status only the shell learns."""
    command = ["sh", "-c", '"$0" app.py; printf "done> "; read line', sys.executable]
    files = {"app.py": f"import prompt_toolkit\n{dedent(source)}"}
    return terminal.launch(command, files=files, prompt="done> ", timeout=30_000, **options)


@pytest.mark.parametrize(
    ("source", "crash"),
    [
        ("import asyncio; raise asyncio.CancelledError", "CancelledError"),
        ("raise BaseExceptionGroup('', [KeyboardInterrupt(), GeneratorExit()])", "GeneratorExit"),
        ("raise BaseExceptionGroup('', [KeyboardInterrupt()])", None),
        ("import atexit; atexit.register(lambda: 1 / 0)", "ZeroDivisionError"),
        ("import atexit, sys; atexit.register(sys.exit, 3)", None),
        ("class Noisy:\n  def __del__(self): 1 / 0\nNoisy()", None),
        ("import _thread; _thread.start_new_thread(lambda: 1 / 0, ()); input()", "ZeroDivision"),
    ],
)
def test_pythons_last_resorts(terminal, source, crash):
    app = start(terminal, source)
    expect(app).to_crash(crash) if crash else expect(app).not_to_crash()


@pytest.mark.parametrize(
    ("hook", "is_crash"),
    [
        ("lambda *_: sys.exit(0)", False),
        ("lambda *_: (lambda: sys.exit())()", False),
        ("lambda *_: os._exit(0)", False),
        ("lambda *_: sys.exit(2)", True),
        ("lambda *_: os._exit(2)", True),
        ("lambda *_: print('Sorry')", True),
        ("lambda *_: input('Sorry; press Enter')", True),
        ("lambda *_: os.execlp('true', 'true')", True),
        ("print", True),
    ],
)
def test_a_hook_handles_an_exception_only_by_exiting_with_0(terminal, hook, is_crash):
    app = in_a_shell(terminal, f"import os, sys; sys.excepthook = {hook}; 1 / 0")
    expect(app).to_crash("ZeroDivisionError") if is_crash else expect(app).not_to_crash()


def test_a_debugger_or_coverage_still_sees_the_lines_of_a_hook(terminal):
    source = """
        import sys
        def trace(frame, event, _):
            if frame.f_code is hook.__code__:
                print(event, end=" ")
                return trace
        def hook(*_):
            sys.exit(0)
        sys.excepthook = hook
        sys.settrace(trace)
        1 / 0
    """
    app = start(terminal, source)
    expect(app).to_exit(0)
    expect(app).not_to_crash()
    assert app.screen_text() == "call line exception return"


KEPT = """
    import asyncio, sys, uvloop
    kept = []
    async def fail(text):
        raise ValueError(text)
    async def main():
        loop, lines = asyncio.get_running_loop(), asyncio.Queue()
        loop.add_reader(0, lambda: lines.put_nowait(input()))
        while (line := await lines.get()) != "quit":
            if line == "task":
                kept.append(asyncio.create_task(fail(line)))
            elif line == "job":
                kept.append(loop.run_in_executor(None, int, line))
            elif line == "fetch":
                await asyncio.gather(*kept, return_exceptions=True)
            elif line == "together":
                both = [asyncio.create_task(each) for each in (fail(line), asyncio.Event().wait())]
                kept.append(asyncio.create_task(asyncio.wait(both)))
            elif line == "free":
                kept.clear()
            elif line == "callback":
                loop.call_soon(int, line)
            elif line == "handler":
                loop.set_exception_handler(lambda *_: None)
    {"asyncio": asyncio, "uvloop": uvloop}[sys.argv[1]].run(main())
"""


@pytest.mark.parametrize("loop", ["asyncio", pytest.param("uvloop", marks=pytest.mark.needs_proc)])
def test_a_failed_task_is_a_crash_once_if_nothing_asks_for_its_result(terminal, fails, loop):
    app = start(terminal, KEPT, loop)
    app.type("task\n")
    app.screen_text()  # it may yet be asked for
    app.type("fetch\n")
    expect(app).not_to_crash()
    app.type("task\n")
    with fails("nothing has asked for its result", "ValueError: task"):
        expect(app).not_to_crash()
    for line in ("job", "callback"):
        app.type(f"{line}\n")
        expect(app).to_crash(f"'{line}'")
    for lines in ("free\n", "together\n", "handler\ntask\n"):
        app.type(lines)
        expect(app).not_to_crash()


@pytest.mark.parametrize("then", ["", "quit\n"])
def test_a_failed_task_is_found_as_the_test_or_the_app_ends(terminal, fails, then):
    app = start(terminal, KEPT, "asyncio")
    with fails("ValueError: task"):
        app.type("task\n")
        app.screen_text()
        app.type(then)
        app.close()


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_worker_process(terminal, method):
    source = f"""
        import multiprocessing, sys
        if __name__ == "__main__":
            while True:
                target = {{"exit": sys.exit, "int": int}}[input("> ")]
                context = multiprocessing.get_context({method!r})
                (worker := context.Process(target=target, args=["seven"])).start()
                worker.join()
    """
    app = start(terminal, source, children=True)
    app.type("exit\n")
    expect(app).not_to_crash()
    app.type("int\n")
    expect(app).to_crash("'seven'")


CALLBACKS = {
    "Twisted": """
        from twisted.internet import defer, reactor, task, threads
        from twisted.python import log
        kept = []
        on("a")(lambda: reactor.callLater(0, int, "a") and None)
        on("b")(lambda: reactor.callInThread(int, "b"))
        on("c")(lambda: kept.append(task.deferLater(reactor, 0, int, "c")))
        on("d")(lambda: threads.deferToThread(int, "d") and None)
        on("h")(lambda: task.deferLater(reactor, 0, int, "h").addErrback(log.err) and None)
    """,
    "Tornado": """
        import asyncio, logging
        from tornado.ioloop import IOLoop, PeriodicCallback
        logging.disable()
        async def fail(text): int(text)
        timer = PeriodicCallback(lambda: (timer.stop(), int("d")), 1)
        on("a")(lambda: IOLoop.current().add_callback(int, "a"))
        on("b")(lambda: IOLoop.current().call_later(0, int, "b") and None)
        on("c")(lambda: IOLoop.current().spawn_callback(fail, "c"))
        on("d")(timer.start)
        on("h")(lambda: logging.getLogger("tornado.application").error("Mine", exc_info=OSError()))
    """,
}


@pytest.mark.needs("urwid")
@pytest.mark.parametrize("name", CALLBACKS)
def test_a_loops_own_callbacks(terminal, name):
    pytest.importorskip(name.lower())
    source = counter_source("urwid", CALLBACKS[name])
    app = start(terminal, source.replace("=take", f"=take, event_loop=urwid.{name}EventLoop()"))
    for key in "abcd":
        app.press(key)
        expect(app).to_crash(f"'{key}'")
    app.press("h")
    expect(app).not_to_crash()


def test_textual_ends_with_status_0_after_a_crash(terminal, fails):
    pytest.importorskip("textual")
    source = "from textual.app import App\nclass A(App):\n  def key_x(self): 1 / 0\nA().run()"
    app = start(terminal, source)
    app.press("x")
    with fails("ZeroDivisionError"):
        expect(app).to_exit(0)


def test_a_known_crash_passes_for_as_long_as_the_app_goes_on(terminal, fails):
    source = """
        import threading
        while (line := input("> ")) != "end":
            threading.Thread(target=int, args=[line]).start()
        int("known")
    """
    app = start(terminal, source, known_crashes=["'known'", re.compile("'al+so'")])
    app.type("known\nalso\nknown\n")
    expect(app).not_to_crash()
    with fails("'other'", "known_crashes="):
        app.type("other\n")
        expect(app).not_to_crash()
    app.type("also\n")
    expect(app).to_crash("'also'")
    with fails("exited with status 1", "'known'"):
        app.type("end\n")
        app.close()


@pytest.mark.parametrize("known", [[""], " ", [re.compile(".*")], [ValueError], True])
def test_known_crashes_must_name_some(known):
    with pytest.raises((TypeError, ValueError), match="known_crashes"):
        launch(["true"], known_crashes=known)


def test_poll_does_not_retry_past_a_crash_that_its_function_met(terminal, fails):
    app = start(terminal, "import threading\nwhile input(): threading.Timer(0.05, abs).start()")
    app.type("x\n")
    with fails("abs() takes exactly one argument"):
        expect.poll(app.screen_text).to_contain("x")


@pytest.mark.needs("urwid")
def test_an_alarm_that_urwid_only_logs(terminal):
    extra = "import logging; logging.disable(); loop.set_alarm_in(0.01, lambda *_: 1 / 0)"
    expect(start(terminal, counter_source("urwid", extra))).to_crash("ZeroDivisionError")


def test_a_crash_during_teardown_counts_only_after_an_input(tmp_path):
    script(tmp_path, """
        import os, threading
        os.mkfifo("server")
        threading.Thread(target=lambda: int(open("server").read()), name="client").start()
        while True: input()
    """)  # fmt: skip
    script(tmp_path, """
        import pytest

        @pytest.fixture(scope="class")
        def shared(terminal_factory):
            return terminal_factory.launch(["app.py"], background=["client"])

        @pytest.fixture
        def own(terminal):
            return terminal.launch(["app.py"], background=["client"])

        @pytest.fixture(params=["own", "shared", "typed"])
        def app(request):
            app = request.getfixturevalue(request.param.replace("typed", "own"))
            yield app
            if request.param == "typed":
                app.press("Enter")
            (app.home / "server").write_text("gone")
            app._driver.session.wait(app._driver.state.crashes.all)

        def test_it(app):
            app.press("Enter")
    """, "test_it.py")  # fmt: skip
    run = run_suite(tmp_path, "--terminal-timeout=30000")
    assert list(run.outcomes.values()) == ["passed", "passed", "error"], run.output
    assert "'gone'" in run.output
