"""Inline prompts are where the emulator's cursor says, or say that they do not know."""

import pytest

from tests.support.playing import Play, assert_labels_in_place, assert_parity, script, start
from tests.support.session import Session, wait_for_frame
from twinstrument.testing import expect
from twinstrument.testing._process.environment import launcher

PROMPTS = """
import sys
from prompt_toolkit import PromptSession
from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.patch_stdout import patch_stdout
print("before\\n" * int(sys.argv[1]), end="")
keys = KeyBindings()
keys.add("f2")(lambda event: run_in_terminal(lambda: print("in terminal\\n" * 2)))
keys.add("f3")(lambda event: print("patched\\n" * 3))
keys.add("f4")(lambda event: event.current_buffer.insert_text("\\nmore" * 4))
keys.add("f5")(lambda event: event.current_buffer.reset())
session = PromptSession(
    key_bindings=keys, completer=WordCompleter(["alpha", "also"]), reserve_space_for_menu=3,
    bottom_toolbar="Help", mouse_support=True,
)
for number in range(2):
    with patch_stdout():
        session.prompt(f"Line {number}> ")
"""
F2, F3, F4, F5 = "\x1bOQ", "\x1bOR", "\x1bOS", "\x1b[15~"


def assert_in_place(frames):
    """Return how many frames knew their place."""
    placed = [frame for frame in frames if frame.tree.nodes and frame.tree.on_viewport]
    for frame in placed:
        cursor, field = frame.snapshot["cursor"], frame.tree.find("textbox")[0]
        assert (cursor["row"], cursor["column"]) == frame.screen.cursor
        assert frame.screen.text_in(field.visible_rect).startswith(field.name), frame.screen.text
        assert_labels_in_place(frame)
    assert not any(list(f.tree.hit_runs()) for f in frames if not f.tree.on_viewport)
    return len(placed)


@pytest.mark.parametrize("lines_before", ["0", "5", "30"])
def test_rows_agree_with_the_emulator(tmp_path, lines_before):
    with Play([script(tmp_path, PROMPTS), lines_before], size=(40, 12), cells=True) as run:
        run.rest("Line 0>")
        steps = [("al", "also"), (F4, "more"), (F5, ""), (F2, "in terminal"), (F3, "patched")]
        for keys, text in [*steps, ("\x0c", ""), ("\r", "Line 1>")]:
            run.send(keys)
            run.rest(text)
            assert run.last.tree.on_viewport, (keys, bytes(run.output[-900:]))
        run.resize(30, 9)
        run.wait_for_frame(lambda frame: frame.snapshot["columns"] == 30)
        run.rest()
        assert run.last.tree.on_viewport
    assert assert_in_place(run.frames) >= 8


def test_the_bytes_are_the_same(tmp_path):
    steps = [("x", "0> x"), (F2, "in terminal"), ("\r", "Line 1>")]
    run = assert_parity([script(tmp_path, PROMPTS), "3"], "Line 0>", steps, "\r")
    assert run.last.tree.nodes == []


def test_without_a_cursor_report_the_rows_are_the_layouts_own(tmp_path):
    with Session(launcher(script(tmp_path, PROMPTS), "3"), answers=False) as run:
        tree = run.wait_for_frame().tree
    assert tree.snapshot["coordinateSpace"]["value"] == "framework-local-cells"
    assert (tree.find("textbox", "Line 0>")[0].visible_rect.row, list(tree.hit_runs())) == (0, [])


def test_a_completion_is_clicked_below_earlier_output(terminal):
    app = start(terminal, PROMPTS, "7")
    app.type("al")
    app.get_by_role("menuitem", name="also").click()
    expect(app.get_by_label("Line 0")).to_have_value("also")
    app.press("Enter")
    expect(app.get_by_label("Line 0")).to_be_hidden()


def test_one_connection_spans_prompts_threads_nesting_and_urwid(terminal):
    pytest.importorskip("urwid")
    app = start(terminal, """
        import urwid
        from prompt_toolkit import PromptSession, prompt
        from prompt_toolkit.application import in_terminal
        from prompt_toolkit.key_binding import KeyBindings
        keys = KeyBindings()
        @keys.add("f2")
        async def _(event):
            async with in_terminal():
                await PromptSession().prompt_async("Nested: ")
        prompt("Outer: ", key_bindings=keys)
        PromptSession().prompt("Threaded: ", in_thread=True)
        def leave(button): raise urwid.ExitMainLoop
        urwid.MainLoop(urwid.Filler(urwid.Button("Leave", leave))).run()
        prompt("Last: ")
    """)  # fmt: skip
    app.press("F2")
    for name in ("Nested", "Outer", "Threaded", "Leave", "Last"):
        expect(
            app.get_by_role("button" if name == "Leave" else "textbox", name=name)
        ).to_be_focused()
        wait_for_frame(app._driver.session, lambda frame: frame.tree.on_viewport)
        app.press("Enter")
    expect(app).to_exit(0)
    assert len(app._driver.session.server.connections) == 1


def test_output_that_is_not_our_terminal_publishes_nothing(tmp_path):
    app = script(tmp_path, """
        import os
        from prompt_toolkit import PromptSession
        from prompt_toolkit.input import create_pipe_input
        from prompt_toolkit.output import DummyOutput
        from prompt_toolkit.output.vt100 import Vt100_Output
        ours, theirs = os.openpty()
        for output in (DummyOutput(), Vt100_Output.from_pty(open(theirs, "w"))):
            with create_pipe_input() as keys:
                keys.send_text("typed\\r")
                assert PromptSession(input=keys, output=output).prompt("Far: ") == "typed"
        assert b"8487" not in os.read(ours, 1 << 16)
    """)  # fmt: skip
    with Session(launcher(app), env={"PROMPT_TOOLKIT_NO_CPR": "1"}) as run:
        assert run.wait_for_exit() == 0, run.screen().text
    assert (run.server.hello is not None, run.frames) == (True, [])
