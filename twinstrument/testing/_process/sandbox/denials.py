"""What a sandbox has refused."""

from __future__ import annotations

import errno
from pathlib import Path

from twinstrument.testing._monotonic import monotonic


class Denied(Exception):
    """A system call that the sandbox refuses. `str()` of one says what the app tried to do."""

    def __init__(
        self,
        action: str,
        *,
        folder: Path | None = None,
        needs_network: bool = False,
        error: int = errno.EACCES,
    ) -> None:
        """`folder` is the one that would have to be writable. The app's call gets `error`."""
        super().__init__(action)
        self.folder, self.needs_network, self.error = folder, needs_network, error
        self.time = monotonic()
