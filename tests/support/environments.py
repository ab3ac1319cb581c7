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
    # uv finds a Python on PATH or downloads one. Those of pyenv and of .ci/run are not on PATH.
    pyenv = Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser()
    others = [*pyenv.glob("versions/3.*/bin"), *REPOSITORY.glob(".cache/pythons/*/bin")]
    path = os.pathsep.join([os.environ["PATH"], *map(str, sorted(others))])
    done = subprocess.run(
        [find_uv_bin(), "--quiet", *arguments],
        cwd=REPOSITORY,
        env=clean_environment(PATH=path),
        capture_output=True,
        text=True,
    )
    if done.returncode != 0:
        raise SetupFailed(done.stderr)
