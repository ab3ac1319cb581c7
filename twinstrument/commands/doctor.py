"""`twinstrument doctor`: what will be instrumented in this environment, and if not, why."""

from __future__ import annotations

import argparse
import os
import platform
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import importlib_metadata

from twinstrument import __version__
from twinstrument.catalog.copies import Copy, importable_copy, matching_target
from twinstrument.catalog.distributions import distribution_named, distributions
from twinstrument.catalog.settings import cache_folder, target_folders
from twinstrument.catalog.targets import Target, read_targets
from twinstrument.errors import UserError
from twinstrument.loader.patching.cache import CacheEntry, prepare_folder


def main(argv: Sequence[str]) -> int:
    argparse.ArgumentParser(
        "twinstrument doctor",
        description="Say which installed frameworks will be instrumented, and if not, why.",
        epilog="The exit status is 1 if an installed one will not be, or if none is installed.",
    ).parse_args(argv)
    print(f"twinstrument {__version__}, Python {platform.python_version()} ({sys.executable})")
    print(f"cache: {_cache_health()}")
    for line in _own_targets():
        print(line)
    verdicts = []
    for distribution in distributions():
        copy = importable_copy(distribution)
        if copy is None:
            print(f"{distribution.name}: not installed")
        else:
            verdicts.append(_report(copy))
    return 0 if verdicts and all(verdicts) else 1


def _cache_health() -> str:
    folder = cache_folder()
    try:
        prepare_folder(folder)
    except OSError as error:
        return f"not usable, so every launch builds in memory: {error}"
    if not os.access(folder, os.W_OK):
        return f"{folder} (read-only: what it lacks is built in memory at every launch)"
    return str(folder)


def _own_targets() -> Iterator[str]:
    try:
        folders = target_folders()
    except UserError as refusal:
        yield f"your targets: {refusal}"
        return
    for folder in folders:
        yield f"your targets: {folder}{'' if folder.is_dir() else ' (does not exist)'}"
        for distribution in distributions():
            yield from (f"  ignored: {each}" for each in read_targets(distribution, [folder])[1])


def _report(copy: Copy) -> bool:
    try:
        target = _target_in_effect(copy)
    except UserError as refusal:
        outcome = "its items will not be published"
        print(f"{copy.label}: {outcome if copy.distribution.is_addon else 'not instrumented'}")
        print(f"  {refusal}")
        instrumented = False
    else:
        instrumented = True
        print(f"{target.label}: will be instrumented ({_build_state(copy, target)})")
    print(f"  at {copy.root}")
    for other in importlib_metadata.distributions(name=copy.distribution.name):
        root = Path(str(other.locate_file(copy.distribution.package)))
        if root.is_dir() and not root.samefile(copy.root):
            print(f"  it shadows {copy.distribution.name} {other.version} at {root}")
    return instrumented


def _target_in_effect(copy: Copy) -> Target:
    if os.name != "posix":
        raise UserError("twinstrument supports Linux and macOS only")
    if copy.distribution.is_addon:
        host = importable_copy(distribution_named(copy.distribution.framework))
        if host is None:
            raise UserError(f"{copy.distribution.framework} is not installed")
        matching_target(host)
    return matching_target(copy)


def _build_state(copy: Copy, target: Target) -> str:
    try:
        CacheEntry(cache_folder(), copy.distribution, target).read()
    except OSError:
        return f"patch set {target.patch_set}; the first launch builds it"
    return f"patch set {target.patch_set}; built"
