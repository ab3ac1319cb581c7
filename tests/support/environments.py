"""Virtual environments, made with uv."""

import os
import subprocess
from pathlib import Path

from uv import find_uv_bin

from tests.support import REPOSITORY, clean_environment


class SetupFailed(Exception):
    pass


def new_environment(folder, python):
    uv("venv", "--no-project", "--relocatable", "--python", python, folder)
    return folder / "bin" / "python"


def uv(*arguments):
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
