"""What a framework's oracle package supplies for the checks that run in a terminal."""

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
    role: str | None = None  # some frame has it, which only the distribution's patches can give


class SettlingScene(NamedTuple):
    """A script whose handlers add a word and a space to the file `log`, after they have waited."""

    script: Path
    arguments: Sequence[str]
    keys: Sequence[tuple[str, str | None]]  # each with its word; None if releases differ on it
    crashing_key: str = ""
