"""A crash is never green."""

import os
import signal

import pytest

from tests.support.counters import counter_source
from tests.support.playing import script, start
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
