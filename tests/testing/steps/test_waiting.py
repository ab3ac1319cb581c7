"""No assertion passes on a stale frame, and none hangs."""

import re

import pytest

from tests.support.counters import counter_source
from tests.support.playing import start
from tests.support.tiny_apps import append_comment, copy_installed, installed
from twinstrument.testing import expect

SLOW_WAYS = {
    "sleep": "import time; time.sleep(0.7)",
    "compute": "import time; any(map((time.monotonic() + 0.7).__lt__, iter(time.monotonic, 0)))",
    "socket": "import select; select.select([], [], [], 0.7)",
    "child": "os.system('sleep 0.7')",
}


@pytest.mark.parametrize("framework", ["urwid", "prompt_toolkit"])
@pytest.mark.parametrize("way", SLOW_WAYS)
def test_the_frame_from_before_a_slow_key_passes_nothing(terminal, fails, framework, way):
    extra = f"""
        @on("x")
        def _():
            {SLOW_WAYS[way]}
            show("failed")
    """
    app = start(terminal, counter_source(framework, extra))
    app.press("x")
    with fails("timed out"):
        expect(app.get_by_text("failed")).to_be_hidden(timeout=1500)


def test_a_frame_that_was_under_way_is_no_answer_to_a_key(form, fails):
    app = form("""
        rows = [button("Go")]
        def work(*_):
            say("working")
            loop.draw_screen()
            while not select.select([0], [], [], 0)[0]: pass
            loop.draw_screen()  # after the key was sent, and before it is read
        import select
        keys["w"] = lambda: loop.set_alarm_in(0, work)
        keys["x"] = lambda: (time.sleep(0.7), say("failed"))
    """)
    app.press("w")
    expect(app.get_by_text("working")).to_be_visible()
    app.press("x", force=True)
    with fails("timed out"):
        expect(app.get_by_text("failed")).to_be_hidden(timeout=1500)


def test_a_key_that_draws_nothing_holds_nothing_up(terminal):
    app = start(terminal, counter_source("prompt_toolkit"))
    app.press("z F7")
    expect(app.get_by_text("count 0")).to_be_visible()
    expect(app).not_to_exit()


def test_a_frame_that_is_shown_briefly_counts(form):
    app = form("""
        rows = [button("Go")]
        def flash(*_):
            for text in ("saving", "saved"):
                say(text)
                loop.draw_screen()
        keys["x"] = lambda: loop.set_alarm_in(0.5, flash)
    """)
    app.press("x")
    expect(app.get_by_text("saving")).to_be_visible()


def test_a_frame_from_before_the_rest_does_not_prove_what_already_held(form, fails):
    app = form("""
        rows = [button("Go")]
        def save(*_):
            for text in ("saving", "failed"):
                say(text)
                loop.draw_screen()
                rows[0].set_label("Gone")
        keys["x"] = lambda: loop.set_alarm_in(0.2, save)
    """)
    app.screen_text()
    observer = app._driver.state.settling.observer
    work = observer.work

    def slow_census(exemptions):
        """Both frames come while the census is taken."""
        while work(exemptions):
            observer.facts()
        return []

    app.press("x")
    observer.work = slow_census
    with fails("Gone"):
        expect(app.get_by_role("button")).to_have_text(re.compile(r"Go\b"), timeout=1000)


def test_an_app_that_never_rests_can_be_tested(form, fails):
    app = form("""
        import threading
        rows = [clock := urwid.Text(""), urwid.Edit("Name"), button("Go")]
        def spin():
            while True: pass
        def tick(*_):
            clock.set_text(str(time.time()))
            loop.set_alarm_in(0.001, tick)
        def started():
            threading.Thread(target=spin, daemon=True).start()
            tick()
    """)
    app.get_by_label("Name").fill("Ada")
    app.get_by_role("button").press_until_focused("ArrowDown").click()
    expect(app.get_by_text("pressed Go")).to_be_visible()
    expect(app).not_to_contain_text("ready", force=True)
    with fails("the thread spin is running", 'background=["spin"'):
        expect(app).not_to_contain_text("Error", timeout=100)


def test_a_crash_fails_at_once_with_the_traceback_whatever_is_asserted(form, fails):
    app = form('rows = [urwid.Button("Go", lambda _: 1 / 0)]', size=(40, 5), timeout=600_000)
    app.press("Enter")
    go = app.get_by_role("button")
    for check in (expect(go).to_be_hidden, expect(go).to_be_visible, go.click, expect(app).to_exit):
        with fails("exited with status 1", "The app's traceback", "ZeroDivisionError"):
            check()
    with fails("exited with status 1"):
        expect(app).not_to_contain_text("Go!")
    expect(app).to_exit(1)


def test_an_app_that_gives_up_hides_nothing(form, fails):
    app = form('rows = [urwid.Button("Go", lambda _: sys.exit("no database"))]')
    app.press("Enter")
    with fails("exited with status 1", "no database"):
        expect(app.get_by_role("button")).to_be_hidden()


def test_an_app_that_cannot_start_fails_with_its_own_words(terminal, fails):
    with fails("status 1", "No module named 'nowhere'"):
        expect(start(terminal, "import nowhere").get_by_role("button")).to_be_hidden()
    with pytest.raises(FileNotFoundError, match="neither a file nor a console script"):
        terminal.launch(["no-such-script"])
    with pytest.raises(FileNotFoundError, match="No module named nowhere"):
        terminal.launch(["-m", "nowhere"])
    with pytest.raises(FileNotFoundError, match=r"there is no 'gone\.py' in"):
        terminal.launch(["gone.py"])


def test_on_an_uncertified_release_keys_work_and_roles_name_the_remedy(terminal, tmp_path, fails):
    append_comment(copy_installed("urwid", tmp_path, installed("urwid").version) / "widget/pile.py")
    app = start(terminal, counter_source("urwid"), env={"PYTHONPATH": tmp_path}, timeout=600_000)
    app.press("n n")
    expect(app).to_contain_text("count 2")
    expect(app).not_to_contain_text("count 1")
    for check in ("to_be_visible", "to_be_hidden"):
        with fails("widget/pile.py", "twinstrument certify urwid==", "still work"):
            getattr(expect(app.get_by_role("button")), check)()


def test_where_no_frame_comes_the_timeout_holds(terminal, fails):
    app = start(terminal, "import time; print('no UI'); time.sleep(600)")
    with fails("timed out after 50 ms", "drawn no frame"):
        expect(app.get_by_role("button")).to_be_hidden(timeout=50)
    app.press("Control+c")
    expect(app).to_exit(-2)


def test_input_waits_until_the_app_can_take_it(terminal):
    source = "import time\nname = input('Name? ')\ntime.sleep(0.3)\n" + counter_source(
        "urwid", "add(name)"
    )
    app = start(terminal, source)
    app.type("Ada\nn")
    expect(app.get_by_role("text")).to_have_text(["count 1", "Ada"])


def test_poll(form, fails):
    app = form('rows = [urwid.Button("Go", lambda _: open("out", "w").write("done"))]')
    output = app.home / "out"
    with fails("raised FileNotFoundError"):
        expect.poll(output.read_text, timeout=0).not_to_be("done")
    app.press("Enter")
    expect.poll(output.read_text).to_be("done")
    with fails("it returned 'done'"):
        expect.poll(output.read_text, timeout=0).not_to_contain("one")
