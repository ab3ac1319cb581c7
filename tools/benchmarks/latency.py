"""Wall-clock times: starting, building, and a key press as a test sees it."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from tools.benchmarks.frames import SCENES
from twinstrument.testing import expect, launch
from twinstrument.testing._engine.session import Session
from twinstrument.testing._terminal.environment import launcher


def start_up(framework, runs=21):
    """Return the milliseconds over plain Python to the first frame: dormant, then instrumented."""
    app = [SCENES / f"{framework}_scene.py", "form"]
    ways = [([sys.executable, *app], False), (launcher(*app), False), (launcher(*app), True)]

    def once(command, driver):
        with Session(command, driver=driver, env={"TWINSTRUMENT_STRICT": None}) as run:
            run.wait(lambda: run.frames if driver else b"Action 4" in run.output)
            return (time.monotonic() - run.started) * 1000

    samples = [[once(*way) for way in ways] for _ in range(runs)]
    plain, dormant, instrumented = map(statistics.median, zip(*samples, strict=True))
    return dormant - plain, instrumented - plain


def cold_build(framework, runs=3):
    def once():
        with tempfile.TemporaryDirectory() as cache:
            started = time.monotonic()
            subprocess.run(
                [sys.executable, "-m", "twinstrument", "build", "--framework", framework],
                env=os.environ | {"TWINSTRUMENT_CACHE_DIR": cache},
                check=True,
                stdout=subprocess.DEVNULL,
            )
            return time.monotonic() - started

    return statistics.median(once() for _ in range(runs))


SMALL_FORMS = {
    "urwid": """
import urwid
rows = [urwid.Edit("Name: "), urwid.CheckBox("Wanted"), urwid.Button("Save")]
urwid.MainLoop(urwid.Filler(urwid.Pile(rows), "top")).run()
""",
    "prompt_toolkit": """
from prompt_toolkit import Application
from prompt_toolkit.layout import HSplit, Layout
from prompt_toolkit.widgets import Button, Checkbox, TextArea
rows = [TextArea(prompt="Name: ", multiline=False), Checkbox("Wanted"), Button("Save")]
Application(Layout(HSplit(rows))).run()
""",
}


def key_to_assertion(framework, runs=200):
    files = {"form.py": SMALL_FORMS[framework]}
    with launch(["form.py"], files=files, env={"TWINSTRUMENT_STRICT": None}) as app:
        field, samples = app.get_by_role("textbox", name="Name"), []
        for key, value in [("a", "a"), ("Backspace", "")] * (runs // 2):
            started = time.perf_counter()
            app.press(key)
            expect(field).to_have_value(value)
            samples.append((time.perf_counter() - started) * 1000)
    return statistics.median(samples)
