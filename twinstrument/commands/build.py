"""`twinstrument build`: fill the cache, so that no test pays for the first start."""

from __future__ import annotations

import argparse
import contextlib
import gc
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from twinstrument.build.index import fetch_archive, unpack_archive
from twinstrument.build.requirements import Wanted, nearest_releases, parse_requirement, resolve
from twinstrument.catalog.copies import Copy, importable_copy, matching_target
from twinstrument.catalog.distributions import distributions
from twinstrument.catalog.settings import CACHE_VARIABLE, cache_folder
from twinstrument.catalog.targets import Target
from twinstrument.errors import UserError
from twinstrument.loader.patching.cache import CacheEntry


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        "twinstrument build", description="Patch a framework into the cache ahead of time."
    )
    parser.add_argument(
        "--framework",
        action="append",
        nargs="+",  # so that `urwid == 2.6` needs no quotes
        metavar="REQUIREMENT",
        help="such as urwid==2.6; may be repeated (default: all that are installed)",
    )
    parser.add_argument("--diff", action="store_true", help="print the rewrite as a unified diff")
    options = parser.parse_args(argv)
    builder = _Builder(options.diff)
    if options.framework is None:
        return builder.build_installed()
    for wanted in [parse_requirement(" ".join(words)) for words in options.framework]:
        builder.build_requirement(wanted)
    return 0


class _Builder:
    def __init__(self, show_diff: bool) -> None:
        self._show_diff = show_diff
        self._notes: TextIO = sys.stderr if show_diff else sys.stdout

    def build_installed(self) -> int:
        copies = [copy for each in distributions() if (copy := importable_copy(each))]
        if not copies:
            names = ", ".join(each.name for each in distributions())
            raise UserError(
                f"none of {names} is installed; install one, or name it with --framework"
            )
        status = 0
        for copy in copies:
            try:
                target = matching_target(copy)
            except UserError as refusal:
                nearest = nearest_releases(copy.distribution, copy.version or "")
                print(f"twinstrument build: {refusal}; {nearest}", file=sys.stderr)
                status = 1
            else:
                self._build(copy, target)
        return status

    def build_requirement(self, wanted: Wanted) -> None:
        installed = importable_copy(wanted.distribution)
        if installed is not None:
            target = None
            with contextlib.suppress(UserError):
                target = matching_target(installed)
            if target is not None and wanted.admits(target.version):
                self._build(installed, target)
                return
        target = resolve(wanted)
        archive = fetch_archive(wanted.distribution, target.version, target.archive)
        with tempfile.TemporaryDirectory() as scratch:
            self._build(unpack_archive(wanted.distribution, archive, Path(scratch)), target)
        if installed is not None:
            print(f"note: {_about_installed(installed)}", file=self._notes)

    def _build(self, copy: Copy, target: Target) -> None:
        entry = CacheEntry(cache_folder(), copy.distribution, target)
        try:
            bundle, verb = entry.read(), "up to date:"
        except OSError:
            gc.disable()  # syntax trees are large and live to the end
            from twinstrument.build.compiler import build_bundle

            bundle, verb = build_bundle(copy, target), "built"
            try:
                entry.write(bundle)
            except OSError as error:
                advice = f"set {CACHE_VARIABLE} to a folder of your own"
                raise UserError(f"cannot write the cache: {error}; {advice}") from None
        summary = f"patch set {target.patch_set}, {len(bundle.modules)} modules"
        print(f"{verb} {target.label} ({summary}) in {entry.path.parent}", file=self._notes)
        if self._show_diff:
            from twinstrument.build.compiler import unified_diff

            sys.stdout.writelines(unified_diff(copy, target))


def _about_installed(copy: Copy) -> str:
    try:
        target = matching_target(copy)
    except UserError as refusal:
        return f"the installed copy will not use this build: {refusal}"
    command = f"twinstrument build --framework {target.distribution}=={target.version}"
    return f"{target.label} is installed; build it with `{command}`"
