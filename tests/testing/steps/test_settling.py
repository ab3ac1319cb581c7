"""How the driver knows that an app is ready, where that is hard to tell."""

import os

import pytest

from tests.support.counters import FRAMEWORKS, counter_source
from tests.support.playing import Play, script, start
from tests.support.processes import HAS_PROC
from tests.support.session import Session
from tests.support.traces import unpacked
from twinstrument.testing import expect
from twinstrument.testing._process import readers

PROMPT = """
    import os, time
    from prompt_toolkit import prompt
    from prompt_toolkit.key_binding import KeyBindings
    keys = KeyBindings()
    keys.add("c-x", "c-s")(lambda event: event.current_buffer.insert_text("<saved>"))
    keys.add("c-x")(lambda event: event.current_buffer.insert_text("<alone>"))
    keys.add("escape")(lambda event: event.current_buffer.insert_text("<escape>"))
    def never_time_out():
        from prompt_toolkit.application import get_app
        get_app().timeoutlen = get_app().ttimeoutlen = 3600
    prompt("Name: ", key_bindings=keys, pre_run=never_time_out)
"""


@pytest.fixture
def no_proc(monkeypatch, tmp_path):
    monkeypatch.setattr(readers, "PROC", str(tmp_path / "no-proc"))


def test_the_frameworks_timeouts_are_skipped_and_a_chord_spans_calls(terminal):
    app = start(terminal, PROMPT)
    field = app.get_by_role("textbox")
    app.press("Control+x")
    field.press("Control+s")
    app.press("Escape")
    app.type("b")
    app.press("Control+x")
    assert field.input_value() == "<saved><escape>b<alone>"


@pytest.mark.parametrize("screen", ["raw", "curses"])
def test_urwids_wait_after_escape_is_skipped_and_left_as_it_was(terminal, screen):
    source = f"""
        import urwid, urwid.display.{screen}
        screen, text = urwid.display.{screen}.Screen(), urwid.Text("keys")
        set_timeouts = screen.set_input_timeouts
        screen.set_input_timeouts = lambda wait=None: set_timeouts(wait, complete_wait=3600)
        screen.set_input_timeouts()
        def handle(key):
            wait = getattr(screen, "complete_wait", None) or screen.complete_tenths / 10
            text.set_text(f"{{text.text}} {{key}} {{wait:g}}")
        note = lambda key: handle(key) if key == "x" else text.set_text(f"{{text.text}} {{key}}")
        urwid.MainLoop(urwid.Filler(text), screen=screen, unhandled_input=note).run()
    """
    app = start(terminal, source)
    app.press("Escape x")
    assert app.screen_text().strip() == "keys esc x 3600"


BLOCKED = """
    @on("x")
    def _():
        show("working")
        %s
        open("gate").read()
        show("failed")
    os.mkfifo("gate")
"""
DRAW = {"urwid": "loop.draw_screen()", "prompt_toolkit": "app._redraw()"}


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_busy_app_passes_only_a_change_and_gets_no_input(terminal, fails, framework):
    app = start(terminal, counter_source(framework, BLOCKED % DRAW[framework]))
    with fails("has not finished with the last input, so no more was sent"):
        expect(app.get_by_text("count 0")).to_be_visible()
        app.press("x", timeout=30_000)
        app.press("n n", timeout=50)
    with fails("has not finished"):
        expect(app.get_by_text("failed")).to_be_hidden(timeout=50)
    with fails("has not finished"):
        expect.poll(lambda: 0).to_be(0, timeout=50)
    expect(app.get_by_text("working")).to_be_visible()
    expect(app.get_by_text("failed")).to_be_hidden(force=True)
    assert app.get_by_text("working").text_content(timeout=50) == "working"
    app.press("n", force=True)
    with fails("has not read the last input"):
        app.get_by_text("working").text_content(timeout=50)
    (app.home / "gate").write_text("")
    assert app.get_by_text("count").text_content() == "count 1"


def test_each_key_has_the_timeout_to_itself(terminal):
    slow = "import time\non('s')(lambda: time.sleep(0.1))"
    app = start(terminal, counter_source("urwid", slow))
    app.screen_text()
    app.press("s " * 15 + "n", timeout=1400)
    expect(app).to_contain_text("count 1")


def test_an_app_that_is_slow_to_start_or_to_exit_passes_no_negation(terminal, fails):
    source = "import os\nos.mkfifo('gate')\nprint('loading')\nopen('gate').read()\n"
    source += counter_source("urwid", "import atexit; atexit.register(lambda: open('gate').read())")
    app = start(terminal, source)
    with fails("not waiting for input"):
        expect(app).not_to_contain_text("count", timeout=50)
    (app.home / "gate").write_text("")
    app.press("q")
    for check in (expect(app).not_to_exit, expect(app.get_by_text("Error")).to_be_hidden):
        with fails("timed out"):
            check(timeout=200)
    (app.home / "gate").write_text("")
    expect(app).to_exit(7)


def test_a_handler_may_ask_with_input_or_through_a_child(terminal):
    extra = """
        @on("x")
        def _():
            loop.screen.stop()
            name = input("Name? ")
            os.system("printf 'Town? '; read town")
            loop.screen.start()
            show(name)
    """
    app = start(terminal, counter_source("urwid", extra))
    app.press("x")
    app.type("Ada\n")
    expect(app).to_contain_text("Town?")
    assert app.screen_text(force=not HAS_PROC).endswith("Town?")
    app.type("Rome\n")
    assert app.get_by_role("text").first.text_content() == "Ada"


def test_loops_that_never_sleep_settle(terminal):
    extra = """
        import asyncio
        async def spin():
            while True:
                await asyncio.sleep(0)
                app.invalidate() if count else None
        app.pre_run_callables.append(lambda: app.create_background_task(spin()))
        app.max_render_postpone_time = 0.1  # so that thousands of turns lie between two frames
    """
    app = start(terminal, counter_source("prompt_toolkit", extra))
    for count in range(1, 4):
        app.press("n")
        assert f"count {count}" in app.screen_text()


def test_a_quiet_period_is_named_where_it_stands_in(terminal, fails, no_proc, tmp_path):
    command = ["sh", "-c", "printf 'Name? '; read name; printf 'Again? '; read name"]
    app = terminal.launch(command, trace=tmp_path / "t.html", timeout=30_000)
    app.type("Ada\n")
    with fails("A quiet period stood in", "does not tell whether the app has finished"):
        expect(app).not_to_contain_text("Error", timeout=1200)
    app.close()
    assert "(settled by a quiet period)" in unpacked(tmp_path / "t.html")


def test_the_end_of_the_output_is_not_read_again_and_again():
    with Session(["true"]) as session:
        session.wait_for_exit()
        reads, read = [], session.process.read
        with session.locked():
            # With our own descriptor of the app's end gone, Linux ends the output as macOS does.
            with open(os.devnull) as nothing:
                os.dup2(nothing.fileno(), session.process._slave)
            session.process.read = lambda: reads.append(1) or read()
        session.wait(lambda: session.process.is_hung_up)
        with pytest.raises(TimeoutError):
            session.wait(lambda: len(reads) > 20, 0.1)


@pytest.mark.parametrize("framework", FRAMEWORKS)
@pytest.mark.needs_proc
def test_the_control_channel_changes_no_byte_not_even_of_ctrl_c(tmp_path, framework):
    app, endings = script(tmp_path, counter_source(framework)), []
    for way in ("plain", "instrumented"):
        with Play([app], way, control=way != "plain") as run:
            run.rest("count 0")
            run.send("n")
            run.rest("count 1")
            run.wait(lambda: run.process.foreground().readers)  # both are interrupted in `select`
            run.send("\x03")
            endings.append((run.wait_for_exit(), bytes(run.output)))
    assert run.control.has_connected
    assert endings[1] == endings[0]


@pytest.mark.parametrize(
    ("seconds", "how"),
    [
        (0.5, "in_thread=True"),
        (3600, "in_thread=True"),
        (3600, "pre_run=lambda: signal.signal(signal.SIGWINCH, signal.SIG_IGN)"),
    ],
)
def test_an_app_that_polls_for_its_size_follows_each_resize(terminal, seconds, how):
    source = f"""
        import signal
        from prompt_toolkit import PromptSession
        session = PromptSession(rprompt="right")
        session.app.terminal_size_polling_interval = {seconds}
        while True: session.prompt("> ", {how})
    """
    app = start(terminal, source)
    for columns in (50, 70, 50, 90):
        app.resize(columns, 20)
        assert len(app.screen_text().rstrip().splitlines()[-1]) >= columns - 1
        if columns == 70:
            app.press("Enter")


def test_ending_a_wait_whose_timer_is_due_raises_nothing_in_the_app(terminal):
    source = """
        import time
        from prompt_toolkit import PromptSession
        session = PromptSession(rprompt="right")
        session.app.terminal_size_polling_interval = 0.01
        session.app.after_render += lambda app: (time.sleep(0.02), app.invalidate())
        session.prompt("> ", in_thread=True)
    """
    app = start(terminal, source)
    for columns in range(50, 56):
        app.resize(columns, 20)
    expect(app).not_to_crash()


@pytest.mark.parametrize("run", ["app.run()", "uvloop.run(app.run_async())"])
def test_chords_and_held_keys_in_a_loop_that_never_sleeps(terminal, run):
    source = f"""
        import time, uvloop
        from prompt_toolkit import Application
        from prompt_toolkit.key_binding import KeyBindings
        from prompt_toolkit.layout import Layout
        from prompt_toolkit.widgets import Label
        keys, said = KeyBindings(), []
        keys.add("c-x", "c-s")(lambda event: said.append("saved"))
        keys.add("c-x")(lambda event: (time.sleep(0.05), said.append("alone")))
        label = Label(lambda: f"{{said}} {{time.time()}}")
        app = Application(Layout(label), key_bindings=keys, full_screen=True)
        app.timeoutlen = 3600
        app.after_render += lambda _: (time.sleep(0.01), app.invalidate())
        {run}
    """
    app = start(terminal, source)
    for count in range(1, 4):
        app.press("Control+x")
        app.press("Control+s")
        app.press("Control+x")
        assert str(["saved", "alone"] * count) in app.screen_text()
