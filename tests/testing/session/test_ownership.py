"""The tree is not known while a child process has the screen."""

import pytest

from tests.support.playing import start
from tests.support.processes import HAS_PROC
from twinstrument.testing import expect

URWID = """
    import subprocess
    EDITOR = ["sh", "-c", "clear; echo editing; read line"]
    def stopped():
        loop.screen.stop()
        subprocess.call(EDITOR)
        loop.screen.start()
    def unstopped():
        subprocess.call(EDITOR)
        loop.screen.clear()
    def unwaited():
        fifo = os.path.expanduser("~/fifo")
        os.mkfifo(fifo)
        child = subprocess.Popen(["sh", "-c", "cat ~/fifo; clear; echo editing; exec sleep 99"])
        keys["enter"] = lambda: (child.kill(), child.wait(), loop.screen.clear())
    worker = subprocess.Popen(["sleep", "99"])  # a child that leaves the screen alone is no cause
    keys = {"s": stopped, "u": unstopped, "w": unwaited}
    rows = [urwid.CheckBox("Gift")]
"""
PROMPT_TOOLKIT = """
    import os
    from prompt_toolkit import prompt
    os.environ["VISUAL"] = "sh -c 'echo editing; read line'"
    prompt("Gift", enable_open_in_editor=True)
"""


def assert_not_known(app, fails, role):
    expect(app).to_contain_text("editing")
    app.screen_text(force=not HAS_PROC)  # it has settled
    control = expect(app.get_by_role(role))
    for check in (control.to_be_visible, control.to_be_hidden):
        with fails("not known while a child process"):
            check(timeout=200)
    app.press("Enter")
    control.to_be_visible()


def test_an_editor_whether_or_not_the_screen_was_stopped(form, fails):
    app = form(URWID, background=["cat", "sleep"])
    for key in "su":
        expect(app.get_by_role("checkbox")).to_be_visible()
        app.press(key)
        assert_not_known(app, fails, "checkbox")
    app.press("w")
    expect(app.get_by_role("checkbox")).to_be_visible()
    (app.home / "fifo").write_text("go\n")
    assert_not_known(app, fails, "checkbox")


@pytest.mark.needs("prompt_toolkit")
def test_a_prompt_opened_in_an_editor(terminal, fails):
    app = start(terminal, PROMPT_TOOLKIT)
    app.press("Control+x Control+e")
    expect(app).to_contain_text("editing")
    with fails("not known while a child process", "(sh) has" if HAS_PROC else "may have"):
        expect(app.get_by_role("textbox")).to_have_count(0, timeout=500)
