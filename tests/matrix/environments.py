"""A virtual environment for each cell, in which its release is the only framework."""

import os
import subprocess
import threading
from pathlib import Path

from uv import find_uv_bin

from tests.support import REPOSITORY, clean_environment


class SetupFailed(Exception):
    pass


class Environments:
    """The tools are installed once for each Python and shared, which saves 5 s a cell."""

    def __init__(self, folder):
        self._folder = Path(folder)
        self._tools = {}
        self._lock = threading.Lock()

    def create(self, cell):
        """Return the cell's interpreter."""
        tools = self._tools_for(cell.python)
        python = _new_environment(self._folder / cell.name, tools)
        _uv("pip", "install", "--python", python, f"{cell.distribution}=={cell.version}")
        link = f"import site; site.addsitedir({str(_site_packages(tools))!r})\n"
        (_site_packages(python) / "tools.pth").write_text(link)
        return python

    def _tools_for(self, version):
        with self._lock:
            if version not in self._tools:
                python = _new_environment(self._folder / f"tools-{version}", version)
                packages = ["--group", "test", "--editable", ".[testing]"]
                options = ["--compile-bytecode", "--constraints", "constraints.txt"]
                _uv("pip", "install", "--python", python, *options, *packages)
                self._tools[version] = python
            return self._tools[version]


def _new_environment(folder, python):
    _uv("venv", "--no-project", "--python", python, folder)
    return folder / "bin" / "python"


def _site_packages(python):
    return next(python.parents[1].glob("lib/python*/site-packages"))


def _uv(*arguments):
    # uv finds a Python on PATH or downloads one. pyenv keeps those that are not selected off PATH.
    pyenv = Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser()
    path = os.pathsep.join([os.environ["PATH"], *map(str, sorted(pyenv.glob("versions/3.*/bin")))])
    done = subprocess.run(
        [find_uv_bin(), "--quiet", *arguments],
        cwd=REPOSITORY,
        env=clean_environment(PATH=path),
        capture_output=True,
        text=True,
    )
    if done.returncode != 0:
        raise SetupFailed(done.stderr)
