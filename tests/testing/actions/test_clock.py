"""`app.clock`, on each event loop that it supports."""

import re
from textwrap import dedent

import pytest

from tests.support.playing import start
from twinstrument.testing import expect

URWID = """
import urwid
status, keys = urwid.Text("ready"), {}
show = status.set_text
def handle(key): keys.get(key, lambda: show(f"key {key!a}"))()
body = urwid.Filler(urwid.Pile([status, urwid.Button("Go")]), "top")
loop = urwid.MainLoop(body, unhandled_input=handle, event_loop=%s)
def later(seconds, job): loop.set_alarm_in(seconds, lambda *_: job())
def leave(): raise urwid.ExitMainLoop
def run(started): started(); loop.run()
"""
PROMPT_TOOLKIT = """
from prompt_toolkit import Application
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import HSplit, Layout, Window
from prompt_toolkit.widgets import Button, Label
status, keys, bindings = Label("ready"), {}, KeyBindings()
def show(text): status.text = text; app.invalidate()
bindings.add("escape")(lambda event: show("key 'esc'"))
bindings.add("g")(lambda event: show("key 'g'"))
bindings.add("g", "g")(lambda event: show("chord"))
layout = Layout(HSplit([status, Button("Go"), Window()]))
app = Application(layout, key_bindings=bindings, full_screen=True, min_redraw_interval=0.05)
def later(seconds, job): app.loop.call_later(seconds, job)
leave = app.exit
def run(started):
    for key, job in keys.items(): bindings.add(key)(lambda event, job=job: job())
    app.run(pre_run=started)
"""
LOOPS = {
    "urwid-select": URWID % "None",
    "urwid-asyncio": URWID % "urwid.AsyncioEventLoop(loop=__import__('asyncio').new_event_loop())",
    "prompt_toolkit": PROMPT_TOOLKIT,
}
TIMERS = """
import datetime, queue, time
from time import monotonic
fired, zero = [], 0
def every(seconds, name):
    def tick():
        fired.append(name)
        show(f"{len(fired)} {''.join(fired[:5])} at {monotonic() - zero:.1f}")
        later(seconds, tick)
    later(seconds, tick)
def begin(*periods):
    global zero
    zero = monotonic()
    for period in periods: every(*period)
def toast(seconds): show("Saved"); later(seconds, lambda: show("gone"))
def wait():
    try: queue.Queue().get(timeout=0.01)
    except queue.Empty: show("waited")
keys.update(
    m=lambda: begin((60, "m"), (140, "x")),
    f=lambda: begin((0.1, "f")),
    t=lambda: toast(0.001),
    d=lambda: show(f"{datetime.datetime.now():%F %H:%M} {time.strftime('%H:%M')} {time.time()}"),
    w=wait,
    q=lambda: later(30, leave),
    c=lambda: later(30, lambda: 1 / 0),
)
"""


def launch(terminal, loop, extra="", **options):
    source = LOOPS[loop] + TIMERS + "started = lambda: None\n" + dedent(extra) + "\nrun(started)"
    app = start(terminal, source, **options)
    return app, app.get_by_role("text").first


@pytest.mark.parametrize("loop", LOOPS)
def test_run_for_fires_each_timer_in_order_and_no_other(terminal, loop):
    app, status = launch(terminal, loop, now="2031-12-31 23:00:00")
    app.clock.pause()
    app.press("m")
    app.clock.run_for(59_999)
    assert status.text_content() == "ready"
    app.clock.run_for(1)
    assert status.text_content() == "1 m at 60.0"
    app.clock.run_for(3_540_000)
    assert status.text_content() == "85 mmxmm at 3600.0"
    app.press("d")
    assert status.text_content().startswith("2032-01-01 00:00 00:00 19565280")
    app.press("f")
    app.clock.run_for(10_000)  # a hundred sums of 0.1 do not miss the last
    assert status.text_content() == "185 mmxmm at 10.0"
    app.press("q")
    app.clock.run_for(30_000)
    expect(app).to_exit(0)


@pytest.mark.parametrize("loop", LOOPS)
def test_a_paused_app_takes_input_and_keeps_its_toast(terminal, fails, loop):
    app, status = launch(terminal, loop)
    app.clock.pause()
    app.press("d")
    stopped_at = status.text_content()
    for key, shown in (("Escape", "key 'esc'"), ("g", "key 'g'"), ("w", "waited")):
        app.press(key)
        assert status.text_content() == shown
    app.press("t")
    app.resize(60, 20)
    with fails("The clock is paused"):
        expect(status).to_have_text("gone", timeout=100)
    assert status.text_content() == "Saved"
    app.press("d")
    assert status.text_content() == stopped_at
    app.clock.resume()
    expect(status).to_have_text("gone")
    app.press("d")
    assert status.text_content() != stopped_at

    app.press("c")
    with fails("ZeroDivisionError"):
        app.clock.run_for(30_000)


@pytest.mark.parametrize("loop", ["urwid-select", "urwid-asyncio"])
def test_half_a_character_times_out_in_real_time(terminal, loop):
    app, status = launch(terminal, loop)
    app.clock.pause()
    app._driver.session.send(b"\xe2\x82")
    expect(status).to_contain_text("key")


def test_time_flows_again_after_a_run(terminal):
    app, status = launch(terminal, "urwid-select", "keys['p'] = lambda: toast(3600.2)")
    app.press("p")
    app.clock.run_for(3_599_900)
    expect(status).to_have_text("gone")


@pytest.mark.parametrize(("timeout", "reason"), [(0, "timed out"), (200, "timers were still at")])
def test_a_run_that_is_too_long_stops(terminal, fails, timeout, reason):
    app, status = launch(terminal, "urwid-select")
    app.clock.pause()
    app.press("f")
    assert status.text_content() == "ready"
    with fails(reason):
        app.clock.run_for(86_400_000, timeout=timeout)
    app.press("d")
    stopped_at = status.text_content()
    app.press("w")
    app.press("d")
    assert status.text_content() == stopped_at


WORKERS = """
    import concurrent.futures, os, subprocess, threading
    pool, (done, say_done) = concurrent.futures.ThreadPoolExecutor(), os.pipe()
    def job(): time.sleep(0.02); os.write(say_done, b".")
    def child(): subprocess.Popen(["sh", "-c", "sleep 0.02; printf ."], stdout=say_done)
    starts = [lambda: pool.submit(job), threading.Thread(target=job).start, child] * 2
    starts[4] = threading.Thread(target=job).start
    def on_done():
        fired.append(os.read(done, 1))
        show(f"{len(fired)} done")
        later(60, starts.pop(0))
    def started():
        (loop.event_loop.watch_file if "loop" in globals() else app.loop.add_reader)(done, on_done)
        later(60, starts.pop(0))
    def request(): time.sleep(600)
    def ask():
        threading.Thread(target=request, daemon=True).start()
        later(5, lambda: show("timed out"))
    keys["a"] = ask
"""


@pytest.mark.parametrize("loop", LOOPS)
def test_run_for_waits_for_the_work_of_its_timers_and_for_no_earlier_work(terminal, loop):
    app, status = launch(terminal, loop, WORKERS)
    app.clock.run_for(270_000)  # each job's end sets the next timer
    assert status.text_content(force=True) == "4 done"
    app.press("a")
    app.clock.run_for(5000)
    assert status.text_content(force=True) == "timed out"
    app.close(force=True)


def test_a_loop_that_never_sleeps_is_moved_too(terminal):
    spin = """
        def spin(): app.loop.call_soon(spin)
        started = spin
    """
    app, status = launch(terminal, "prompt_toolkit", spin)
    app.clock.pause()
    app.press("m")
    app.clock.run_for(60_000)
    expect(status).to_have_text("1 m at 60.0")
    app.press("t")  # so soon after a frame, the redraw waits for a timer of the framework's own
    expect(status).to_have_text("Saved", timeout=5000)


def test_the_clock_spans_prompts_and_a_debounced_completer_waits_for_it(terminal, fails):
    app = start(
        terminal,
        """
        import asyncio, time
        from prompt_toolkit import PromptSession
        from prompt_toolkit.completion import Completion, WordCompleter

        class Debounced(WordCompleter):
            async def get_completions_async(self, document, event):
                await asyncio.sleep(0.001)
                yield Completion("apple", -1)

        session = PromptSession(completer=Debounced([]))
        def expire(): session.app.loop.call_later(60, session.app.exit)
        session.prompt("fruit> ")
        zero = time.time()
        asyncio.run(asyncio.sleep(0.01))
        for name in ("first> ", "second> "):
            session.prompt(name, pre_run=expire)
        input(f"after {time.time() - zero:.1f} s> ")
        """,
    )
    app.clock.pause()
    app.type("a")
    assert "apple" not in app.screen_text()
    app.clock.run_for(1)
    assert "apple" in app.screen_text()
    app.press("Enter")
    app.clock.run_for(600_000)
    assert re.search(r"first>\s+second>\s+after 120.0 s>", app.screen_text())
    assert "CPR" not in app.screen_text()
    with fails("not in a framework's event loop"):
        app.clock.resume()


@pytest.mark.needs("prompt_toolkit>=3.0.42")
@pytest.mark.needs_proc  # only the system can tell what the hook's `select` waits for
def test_a_run_ends_with_what_its_timers_printed_also_under_an_input_hook(terminal):
    app = start(
        terminal,
        """
        import select
        from prompt_toolkit import PromptSession
        from prompt_toolkit.patch_stdout import patch_stdout

        def plan():
            for minute in range(1, 6): session.app.loop.call_later(60 * minute, print, minute)
        session = PromptSession()
        with patch_stdout():
            hook = lambda context: select.select([context.fileno()], [], [])
            session.prompt("> ", pre_run=plan, inputhook=hook)
        """,
    )
    app.clock.pause()
    app.clock.run_for(250_000)
    assert app.screen_text().split() == ["1", "2", "3", "4", ">"]


def test_a_paused_app_off_the_main_thread_follows_a_resize(terminal):
    source = """
        import threading
        from prompt_toolkit.shortcuts import ProgressBar
        with ProgressBar() as bar:
            for _ in bar(range(5)): threading.Event().wait()
    """
    app = start(terminal, source)
    app.clock.pause()
    app.resize(50, 20)
    assert "eta" in app.screen_text().splitlines()[0]


@pytest.mark.parametrize(
    ("source", "told"),
    [
        (
            """
            import urwid
            screen = urwid.display.raw.Screen()
            with screen.start():
                while True:
                    screen.draw_screen((80, 24), urwid.SolidFill("x").render((80, 24)))
                    screen.get_input()
            """,
            "timers are out of reach",
        ),
        (
            """
            import asyncio, urwid
            class Slow(asyncio.SelectorEventLoop):
                def time(self): return super().time() / 2
            loop = urwid.AsyncioEventLoop(loop=Slow())
            urwid.MainLoop(urwid.SolidFill("x"), event_loop=loop).run()
            """,
            "its asyncio loop is a __main__.Slow",
        ),
    ],
)
def test_another_loop_is_refused(terminal, fails, source, told):
    app = start(terminal, source)
    for step in (app.clock.pause, lambda: app.clock.run_for(1)):
        with fails(told, "select and asyncio loops"):
            step()
    for bad in (-1, "1s", float("nan"), float("inf"), None):
        with pytest.raises(ValueError, match="milliseconds"):
            app.clock.run_for(bad)


def test_timers_move_where_datetime_cannot_and_the_report_says_so(terminal, fails):
    setup = "import time; real = time.localtime; time.localtime = lambda *given: real(*given)"
    app, status = launch(terminal, "urwid-select", setup=setup)
    app.press("m")
    app.clock.run_for(61_000)
    assert status.text_content().startswith("1 m at 60.")
    with fails("`datetime` does not follow it"):
        expect(status).to_have_text("never", timeout=0)
