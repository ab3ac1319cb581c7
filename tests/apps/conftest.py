"""Each real app is installed once, in an environment of its own that has nothing of ours."""

import hashlib

import pytest

from tests.support import REPOSITORY
from tests.support.environments import new_environment, uv
from tests.support.releases import made_once

# The framework is pinned too, to what a fresh install of the app resolves to.
APPS = {
    "todoman": ("3.11", "todoman==4.7.0", "urwid==5.4.0"),
    "pudb": ("3.11", "pudb==2026.1", "urwid==5.4.0"),
    "mitmproxy": ("3.13", "mitmproxy==12.3.2", "urwid==4.2.5"),
    "ipython": ("3.12", "ipython==9.19.1", "prompt_toolkit==3.0.53"),
    "litecli": ("3.11", "litecli==1.17.1", "prompt_toolkit==3.0.53"),
    "gpt-command-line": ("3.11", "gpt-command-line==0.4.3", "prompt_toolkit==3.0.53"),
    "questionary": ("3.11", "questionary==2.1.1", "prompt_toolkit==3.0.53"),
    "InquirerPy": ("3.11", "InquirerPy==0.3.4", "prompt_toolkit==3.0.53"),
}


def interpreter_of(name):
    version, *requirements = APPS[name]
    recipe = repr(APPS[name])
    folder = (
        REPOSITORY / ".cache" / "apps" / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"
    )

    def fill(scratch):
        python = new_environment(scratch / "environment", version)
        uv("pip", "install", "--python", python, "--compile-bytecode", *requirements)
        return scratch / "environment"

    return made_once(folder, fill) / "bin" / "python"


@pytest.fixture
def launch(terminal, request):
    def launch(name, command, **options):
        options = {"size": (100, 30), "timeout": 20_000, "env": {"LC_TIME": "C"}} | options
        app = terminal.launch(command, python=interpreter_of(name), **options)
        # Under --terminal-warm, only a command that is not Python's has cause to start cold.
        assert all("Python interpreter" in told for _, told in request.node.user_properties)
        return app

    return launch
