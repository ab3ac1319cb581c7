"""Interpreters that have a framework and nothing else.

urwid imports every event loop that it finds, so in the checkout's own environment an app starts
several times slower than a user's does, which would hide our share.
"""

from importlib.metadata import version

from tests.support import REPOSITORY
from tests.support.environments import new_environment, uv
from tests.support.releases import made_once


def python_with(framework):
    pin = f"{framework}=={version(framework)}"

    def fill(scratch):
        python = new_environment(scratch / "environment", "3.11")
        options = ["--compile-bytecode", "--constraints", "constraints.txt"]
        uv("pip", "install", "--python", python, *options, pin)
        return scratch / "environment"

    folder = REPOSITORY / ".cache" / "benchmarks" / pin.replace("==", "-")
    return str(made_once(folder, fill) / "bin" / "python")
