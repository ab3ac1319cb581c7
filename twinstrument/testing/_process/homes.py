"""Temporary home folders, which a test may read until its process ends, however that ends."""

from __future__ import annotations

import atexit
import os
import shutil
import subprocess
import tempfile
from functools import cache

# It waits in the background for the end of its input, which comes when we have gone.
_REMOVER = 'exec 3<&0; (read -r _ <&3; exec rm -rf -- "$1") &'


def new_home() -> str:
    return tempfile.mkdtemp(prefix="home-", dir=_root(tempfile.gettempdir(), os.getpid()))


@cache
def _root(parent: str, pid: int) -> str:
    root = tempfile.mkdtemp(prefix="twinstrument-", dir=parent)
    atexit.register(_remove, root, pid)
    reader, _held_until_exit = os.pipe()
    subprocess.run(
        ["/bin/sh", "-c", _REMOVER, "sh", root],
        stdin=reader,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={"PATH": os.defpath},
        start_new_session=True,
        check=True,
    )
    os.close(reader)
    return root


def _remove(root: str, owner: int) -> None:
    if os.getpid() == owner:  # and no fork of it
        shutil.rmtree(root, ignore_errors=True)
