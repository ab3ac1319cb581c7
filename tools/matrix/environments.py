"""A virtual environment for each cell, in which its release is the only framework."""

import threading
from pathlib import Path

from tests.support.environments import new_environment, uv


class Environments:
    """The tools are installed once for each Python and shared, which saves 5 s a cell."""

    def __init__(self, folder):
        self._folder = Path(folder)
        self._tools = {}
        self._lock = threading.Lock()

    def create(self, cell):
        """Return the cell's interpreter."""
        tools = self._tools_for(cell.python)
        python = new_environment(self._folder / cell.name, tools)
        uv(
            "pip",
            "install",
            "--python",
            python,
            f"{cell.distribution}=={cell.version}",
            *cell.beside,
        )
        link = f"import site; site.addsitedir({str(_site_packages(tools))!r})\n"
        (_site_packages(python) / "tools.pth").write_text(link)
        return python

    def _tools_for(self, version):
        with self._lock:
            if version not in self._tools:
                python = new_environment(self._folder / f"tools-{version}", version)
                packages = ["--group", "test", "--editable", ".[testing]"]
                options = ["--compile-bytecode", "--constraints", "constraints.txt"]
                uv("pip", "install", "--python", python, *options, *packages)
                self._tools[version] = python
            return self._tools[version]


def _site_packages(python):
    return next(python.parents[1].glob("lib/python*/site-packages"))
