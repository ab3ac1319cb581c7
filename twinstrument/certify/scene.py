"""What a framework's oracle package supplies for the byte-parity check."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Exchange(NamedTuple):
    wait_for: str  # text that the app writes in one piece, after the previous step's keys
    send: str  # the raw keys to send once it has


class ParityScene(NamedTuple):
    """A script that is run in an 80x24 pty, plain and instrumented, and must write the same bytes.

    Nothing answers its terminal queries. Each step's keys must cause exactly one redraw, and the
    last step's must make it exit with status 0.
    """

    script: Path
    steps: Sequence[Exchange]
    arguments: Sequence[str] = ()
    environment: Mapping[str, str] = {}
