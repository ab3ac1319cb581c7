"""The `sandbox` argument of `launch`."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict

from twinstrument.errors import UserError
from twinstrument.testing._process.environment import StrPath


class SandboxOptions(TypedDict, total=False):
    """What a sandboxed app may reach besides its HOME and its temporary folder."""

    allow_write: StrPath | Sequence[StrPath]
    allow_network: bool


class Access(NamedTuple):
    """Checked SandboxOptions. The folders are absolute, and hold no symlink."""

    folders: tuple[Path, ...] = ()
    network: bool = False


class NoSandbox(UserError):
    """This system cannot make a sandbox, so the app was not started."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"no sandbox can be made here: {reason}. To run the app with all your permissions, "
            "give --no-sandbox, or sandbox=False in Python"
        )


def checked_sandbox(given: bool | SandboxOptions) -> Access | None:
    """Return what the sandbox lets through, or None if no sandbox is wanted."""
    if isinstance(given, bool):
        return Access() if given else None
    if not isinstance(given, Mapping) or set(given) - SandboxOptions.__optional_keys__:
        raise TypeError(
            f"sandbox is True, False, or a dict with allow_write or allow_network, not {given!r}"
        )
    if not isinstance(network := given.get("allow_network", False), bool):
        raise TypeError(f"allow_network is True or False, not {network!r}")
    names = given.get("allow_write", ())
    names = [names] if isinstance(names, str | os.PathLike) else names
    if not isinstance(names, Collection):
        raise TypeError(f"allow_write is a folder or a list of folders, not {names!r}")
    for name in names:
        if not os.path.isdir(os.path.expanduser(name)):
            raise ValueError(f"cannot allow writing in {os.fspath(name)!r}: it is not a folder")
    return Access(tuple(Path(name).expanduser().resolve() for name in names), network)
