"""Control+s stops the output of an app that leaves flow control on, as urwid does."""

import pytest

from tests.support.playing import script
from twinstrument.testing import expect

APP = "import urwid; urwid.MainLoop(urwid.Filler(urwid.Edit())).run()"


def test_a_failure_names_the_key_that_stopped_the_output(terminal, tmp_path):
    app = terminal.launch([script(tmp_path, APP)], timeout=30_000)
    app.press("Control+s a")
    with pytest.raises(AssertionError, match=r"Control\+s has stopped the terminal's output"):
        expect(app.get_by_role("textbox")).to_have_value("a", timeout=200)
    app.press("Control+q", force=True)
    expect(app.get_by_role("textbox")).to_have_value("a")
