"""A loop is held while a click is aimed."""

from tests.support.playing import script
from twinstrument.testing import expect

APP = "import urwid; urwid.MainLoop(urwid.Filler(urwid.Button('Go'))).run()"


def test_a_loop_that_is_released_with_nothing_to_read_settles_again(terminal, tmp_path):
    """On a busy machine, the app may have dealt with a click before the release is sent."""
    app = terminal.launch([script(tmp_path, APP)], timeout=20_000)
    with app._driver.step("", "hold", None) as step:
        step.until(step.require_ready)
        step._hold()
        step.session.control.synchronize()
    expect(app).not_to_exit()
