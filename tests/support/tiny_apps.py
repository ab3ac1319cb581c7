"""A tiny app for each framework, and ways to run it."""

import shutil
import subprocess
import sys
from typing import NamedTuple

from tests.support import clean_environment
from tests.support.session import Session
from twinstrument.catalog.copies import importable_copy
from twinstrument.catalog.distributions import distribution_named
from twinstrument.channel.diagnostics import UNINSTRUMENTED
from twinstrument.testing._process.environment import launcher

# Each draws one frame with the text "hello" and goes on, so no key has to be timed.
DRAWS = {
    "urwid": """
import urwid
screen = urwid.display.raw.Screen()
with screen.start():
    size = screen.get_cols_rows()
    screen.draw_screen(size, urwid.Filler(urwid.Text("hello")).render(size))
""",
    "prompt_toolkit": """
from prompt_toolkit.application import Application
from prompt_toolkit.layout import Layout
from prompt_toolkit.widgets import Label
app = Application(Layout(Label("hello")), full_screen=True)
app.after_render += lambda _: app.is_done or app.exit()
app.run()
""",
}
FRAMEWORKS = list(DRAWS)
STATUS = 7


class Ended(NamedTuple):
    output: bytes
    log: str
    hello: dict | None
    has_tree: bool

    @property
    def complaint(self):
        """What the test driver would show as the reason that no tree comes."""
        return "\n".join(line for line in self.log.splitlines() if UNINSTRUMENTED in line)


def write_app(folder, framework, before="", after=""):
    path = folder / "app.py"
    path.write_text(f"import os, sys\n{before}\n{DRAWS[framework]}\n{after}\nsys.exit({STATUS})\n")
    return path


def finish(session):
    with session:
        status = session.wait_for_exit(120)
        assert status == STATUS, (session.output.decode(), session.debug_log())
        assert (session.server.errors, session.server.violation) == ([], None)
        has_tree = any(frame.tree.find("text", "hello") for frame in session.frames)
        return Ended(bytes(session.output), session.debug_log(), session.server.hello, has_tree)


def launch(*arguments, cwd=None, **variables):
    return finish(Session(launcher(*arguments), env=_strings(variables), cwd=cwd))


def python_under_driver(*arguments, cwd=None, **variables):
    return finish(Session([sys.executable, *arguments], env=_strings(variables), cwd=cwd))


def _strings(variables):
    return {name: str(value) for name, value in variables.items()}


def command(*arguments, cwd=None, python=sys.executable, **variables):
    """Run `twinstrument` with these arguments."""
    done = subprocess.run(
        [python, "-m", "twinstrument", *arguments],
        cwd=cwd,
        env=clean_environment(**variables),
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def installed(name):
    return importable_copy(distribution_named(name))


def copy_installed(name, folder, version=None):
    """Copy the installed package into `folder`, with metadata if a version is given."""
    source = installed(name).root
    shutil.copytree(source, folder / source.name)
    if version is not None:
        metadata = folder / f"{name}-{version}.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    return folder / source.name


def append_comment(path):
    path.write_text(path.read_text() + "# changed\n")
