"""Check that no other user can write to a cache, since code is loaded from it."""

from __future__ import annotations

import os
import stat


def require_private(path: str | os.PathLike[str], status: os.stat_result) -> None:
    """Raise PermissionError unless only this user, or root, can write to `path`."""
    if os.name != "posix":
        return
    if status.st_uid not in (0, os.geteuid()):
        raise PermissionError(f"{path} belongs to another user")
    if status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise PermissionError(f"other users can write to {path} (`chmod go-w` mends that)")
