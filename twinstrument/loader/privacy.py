"""Code is loaded only from where no other user can write."""

from __future__ import annotations

import os
import stat
from pathlib import Path


def require_private(path: Path, status: os.stat_result) -> None:
    if os.name != "posix":
        return
    if status.st_uid not in (0, os.geteuid()):
        raise PermissionError(f"{path} belongs to another user")
    if status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise PermissionError(f"other users can write to {path} (`chmod go-w` mends that)")
