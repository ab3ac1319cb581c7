"""Each row of the table of steps, on real apps whose work the test ends through a named pipe."""

import re
import signal
import subprocess
import sys

import pytest

from tests.support import clean_environment
from tests.support.counters import FRAMEWORKS, counter_source
from tests.support.playing import script, start
from twinstrument.testing import expect

UPLOAD = """
    import signal, threading
    os.mkfifo("gate")
    gate, (done, say_done) = os.open("gate", os.O_RDWR), os.pipe()
    def upload(): os.write(say_done, os.read(gate, 99))
    def on_done():
        show(os.read(done, 99).decode())
        "app" in globals() and app.invalidate()
    def watch():
        (app.loop.add_reader if "app" in globals() else loop.watch_file)(done, on_done)
    @on("u")
    def _():
        watch()
        show("Saving")
        threading.Thread(target=upload, daemon=True).start()
    on("w")(watch)
    on("h")(lambda: os.read(gate, 1))
    def on_signal(*_): threading.Thread(target=upload, daemon=True).start()
    signal.signal(signal.SIGUSR1, on_signal)
"""


@pytest.fixture(params=FRAMEWORKS)
def launch(request, terminal):
    return lambda **options: start(terminal, counter_source(request.param, UPLOAD), **options)


def finish_upload(app, text):
    (app.home / "gate").write_text(text)


def test_what_counts_while_work_goes_on(launch, fails):
    app = launch()
    error, status = app.get_by_text("Error"), app.get_by_role("text").first
    expect(error).to_be_hidden()
    app.press("u")
    with fails("the thread upload is waiting", 'started by app.press("u"), from app.py:'):
        expect(app.get_by_role("button")).to_be_visible(timeout=100)  # it held before the input
    expect(status).to_have_text("Saving")
    expect(app.get_by_role("button")).to_be_visible()
    assert status.text_content() == "Saving"
    for step in (
        expect(error).to_be_hidden,
        expect(error).not_to_be_visible,
        lambda timeout: expect(error).to_have_count(0, timeout=timeout),
        lambda timeout: expect(app).not_to_contain_text("Error", timeout=timeout),
        lambda timeout: expect.poll(lambda: 0).to_be(0, timeout=timeout),
        expect(app).not_to_crash,
        error.count,
        error.is_visible,
        app.screen_text,
    ):
        with fails('background=["upload"]', "force=True"):
            step(timeout=50)
    expect(error).to_be_hidden(force=True)
    expect(app.get_by_text("count 0")).to_be_hidden(timeout=300)  # the input made it true
    app.press("n")  # input never waits for work, and does not end it
    expect(status).to_have_text("count 1")
    with fails('started by app.press("u")'):
        expect(error).to_be_hidden(timeout=50)
    finish_upload(app, "Error")
    assert error.count() == 1


def test_background_and_a_signal(launch, fails):
    app = launch()
    app.press("w")
    app.send_signal(signal.SIGUSR1)
    with fails("timed out"):
        expect(app.get_by_text("Error")).to_be_hidden(timeout=300)
    finish_upload(app, "Error")
    assert app.get_by_text("Error").count() == 1

    excused = launch(background=["upload"])
    excused.press("u")
    expect(excused.get_by_text("Error")).to_be_hidden()


def test_an_app_that_has_quit_hides_nothing(launch, fails):
    app = launch()
    app.press("n q")
    with fails("exited with status 7"):
        expect(app.get_by_role("button")).to_be_hidden()


def test_the_end_of_a_test_minds_a_hung_handler_and_no_other_work(launch, fails):
    app = launch()
    app.press("u")
    app._driver.timeout = 200
    app.close()
    hung = launch()
    hung.press("h")
    hung._driver.timeout = 200
    with fails("has not returned", "app.close(force=True)"):
        hung.close()


def test_the_summary_names_costly_work_and_what_a_bound_let_go_and_nothing_else(tmp_path):
    extra = """
        import threading, time
        def upload(): time.sleep(0.5)
        def remind(*_): pass
        on("u")(lambda: threading.Thread(target=upload).start())
        on("r")(lambda: loop.set_alarm_in(60, remind) and None)
    """
    script(tmp_path, counter_source("urwid", extra))
    script(tmp_path, """
        from twinstrument.testing._pytest import waiting
        waiting._COSTLY_SECONDS = 0.1
        def test(terminal):
            app = terminal.launch(["app.py"], timeout=30_000)
            app.screen_text()
            app.press("r u")
    """, "test_app.py")  # fmt: skip
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=tmp_path, env=clean_environment(), capture_output=True)
    lines = [each for each in done.stdout.decode().splitlines() if each.startswith("twinstrument:")]
    assert len(lines) == 2, done.stdout
    assert re.search(r"waited \d+ s for the thread upload in app.py; .* background=", lines[0])
    assert re.search(r"no test waited for the timer remind in app.py, as it is due in", lines[1])


def test_a_census_that_was_begun_for_a_failed_check_proves_nothing_later(launch, fails):
    app = launch()
    app.screen_text()
    with app._driver.step("", "a check that fails", None) as step, step.observer.census_ahead():
        step.session.control.ask(app.pid, "rows", "n0", 30)  # it is answered after the census
    app.press("u")
    with fails("upload"):
        app.screen_text(timeout=300)
