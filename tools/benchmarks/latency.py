"""Starting, building, and a key press as a test sees it."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from tests.support import REPOSITORY
from tools.benchmarks.environments import python_with
from tools.benchmarks.frames import SCENES
from twinstrument.testing import expect, launch
from twinstrument.testing._process import injection
from twinstrument.testing._process.environment import clean_environment, launcher
from twinstrument.testing._process.process import Job
from twinstrument.testing._session.session import Session
from twinstrument.testing._session.transport import Offer


def start_up(framework, way, runs):
    """Return the milliseconds to the first frame, over plain Python."""
    plain = [python_with(framework), SCENES / f"{framework}_scene.py", "form"]

    def once(command, env, *, driver=False):
        job = Job(command, clean_environment(copy) | env, echo=False)
        with Session(job, offer=Offer(driver, driver)) as run:
            run.wait(lambda: run.frame if driver else "Action 4" in run.screen().text)
            return (time.monotonic() - run.started) * 1000

    with tempfile.TemporaryDirectory() as copy:
        env = injection.variables([], is_python=True, children=False, prepares=False)
        if way == "source only":
            for folder in ("twinstrument", "patches", "targets"):
                ignore = shutil.ignore_patterns("__pycache__")
                shutil.copytree(REPOSITORY / folder, f"{copy}/{folder}", ignore=ignore)
            env["PYTHONPATH"] = f"{copy}/twinstrument/loader/entry/injected"
            env["PYTHONDONTWRITEBYTECODE"] = "1"
        ours = partial(once, plain, env, driver=True)
        if way == "dormant":
            ours = partial(
                once, launcher(*plain[1:], python=plain[0]), {"PYTHONPATH": str(REPOSITORY)}
            )
        ours()
        return statistics.mean(ours() - once(plain, {}) for _ in range(runs))


def driver_cpu(scene, keys):
    """Return the test's own milliseconds of CPU for a key, and an assertion on a cell."""
    with launch([SCENES / "urwid_scene.py", scene], size=(200, 50), timeout=60_000) as app:
        started = time.process_time()
        for tick in range(1, keys + 1):
            app.press("n")
            text = f"r{tick % 500 + 49}c19" if scene == "scroll" else f"{tick:05}"
            expect(app.get_by_text(text, exact=True)).to_be_visible()
        return (time.process_time() - started) * 1000 / keys


def census(framework, runs):
    """Return the milliseconds for one census of an idle app: waited, and of the app's CPU.

    An input costs one: that of the assertion before it, or else a quicker one of its own.
    """
    command = [SCENES / f"{framework}_scene.py", "form"]
    with launch(command, python=python_with(framework), timeout=60_000) as app:
        state, tasks = app._driver.state, Path(f"/proc/{app.pid}/task")

        def totals():
            used = sum(int((t / "schedstat").read_text().split()[0]) for t in tasks.iterdir())
            return time.perf_counter() * 1000, used / 1e6

        expect(app.get_by_text("Nothing")).to_be_hidden()
        with state.session.lock:
            before = totals()
            for _ in range(runs):
                state.settling.observer.work(state.rest(60_000).rest)
            return [(end - start) / runs for start, end in zip(before, totals(), strict=True)]


def cold_build(framework, runs=2):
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

    return statistics.mean(once() for _ in range(runs))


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
    with launch(["form.py"], files=files) as app:
        field, samples = app.get_by_role("textbox", name="Name"), []
        for key, value in [("a", "a"), ("Backspace", "")] * (runs // 2):
            started = time.perf_counter()
            app.press(key)
            expect(field).to_have_value(value)
            samples.append((time.perf_counter() - started) * 1000)
    return statistics.mean(samples)
