"""Run an app so that its bytes are the same every time, to compare one run with another."""

import sys
from textwrap import dedent

from tests.support.session import Session
from twinstrument.testing._process.environment import launcher
from twinstrument.testing._session.settling.settling import Settling

WAYS = ("plain", "dormant", "instrumented")
# Seen from outside, prompt_toolkit's own timers are like an app's, and cost each rest 1.5 s.
WITHOUT_TIMERS = """
from prompt_toolkit import Application
def without_timers(self, *arguments, init=Application.__init__, **options):
    init(self, *arguments, **options)
    self.ttimeoutlen, self.timeoutlen, self.terminal_size_polling_interval = 0.01, None, None
Application.__init__ = without_timers
"""


def script(folder, source, name="app.py"):
    (path := folder / name).write_text(dedent(source), encoding="utf-8")
    return path


def start(terminal, source, *arguments, **options):
    """Launch a few lines of a test as an app."""
    files = {"app.py": dedent(source), **options.pop("files", {})}
    options.setdefault("timeout", 30_000)
    return terminal.launch(["app.py", *arguments], files=files, **options)


def frame_of(app):
    """The frame that an assertion would now be judged on."""
    app.tree()
    return app._driver.session.last


class Play(Session):
    """Keys and the terminal's replies are sent only while the app is asleep."""

    def __init__(self, arguments, way="instrumented", env=(), **options):
        command = [sys.executable, *arguments] if way == "plain" else launcher(*arguments)
        env = {"PYTHONHASHSEED": "0", "PYTHONWARNINGS": "ignore", **dict(env)}
        super().__init__(command, env=env, driver=way == "instrumented", answers=False, **options)
        self._settling = Settling(self)

    def rest(self, text=""):
        """Wait until the text is shown and the app has nothing more to do."""

        def is_at_rest():
            assert self.exit_status is None, (self.screen().text, self.debug_log())
            if not self._settling.judge().holds:
                return False
            if self.held_replies:
                self.answer()
                return False
            return text in self.screen().text

        self.wait(is_at_rest, 60)

    def play(self, ready, steps, last):
        """Each step is keys and the text that they bring. Return the exit status."""
        self.rest(ready)
        for keys, text in steps:
            self.send(keys)
            self.rest(text)
        self.send(last)
        return self.wait_for_exit()


def assert_parity(arguments, ready, steps, last, **options):
    """Dormant bytes, and instrumented bytes less markers, equal plain bytes. Return that run."""
    endings = []
    for way in WAYS:
        with Play(arguments, way, **options) as run:
            status = run.play(ready, steps, last)
        endings.append((status, bytes(run.output if way == "instrumented" else run.raw_output)))
    assert endings[1] == endings[0]
    assert endings[2] == endings[0]
    assert (run.server.errors, run.server.violation) == ([], None)
    assert [marker.revision for marker in run.markers] == [frame.revision for frame in run.frames]
    return run


def assert_labels_in_place(frame):
    """The emulator shows each unclipped label inside its rectangle. Needs `cells=True`."""
    assert not frame.screen.synchronizing
    checked = 0
    for node in frame.tree.nodes:
        is_label = node.role in ("text", "button", "checkbox", "radio", "menuitem", "tab")
        if is_label and node.name and node.visible and node.visible_rect == node.intended_rect:
            shown = "".join(frame.screen.text_in(node.visible_rect).split())
            assert "".join(node.name.split()) in shown, (node, frame.screen.text)
            checked += 1
    return checked
