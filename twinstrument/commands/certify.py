"""`twinstrument certify`: prove a release or a copy, and write its target."""

from __future__ import annotations

import argparse
import os
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from twinstrument.build.requirements import Wanted, parse_requirement
from twinstrument.catalog.distributions import distributions
from twinstrument.catalog.settings import TARGETS_VARIABLE, USUAL_TARGETS_FOLDER, target_folders
from twinstrument.certify.candidates import choose_candidate
from twinstrument.certify.errors import Failed, Inconclusive
from twinstrument.certify.sweep import due_releases, sweep
from twinstrument.certify.trial import certify
from twinstrument.errors import UserError


def main(argv: Sequence[str]) -> int:
    parser = _parser()
    options = parser.parse_intermixed_args(argv)
    if not (options.requirement or options.new or options.all):
        parser.error("name what to certify, such as urwid==5.4.0, or pass --new")
    if options.jobs < 1:
        parser.error("--jobs must be 1 or more")
    if os.name != "posix":
        raise UserError("twinstrument supports Linux and macOS only")
    typed = [" ".join(options.requirement)] if options.requirement else []
    wanted = [parse_requirement(each) for each in typed or [d.name for d in distributions()]]
    folder = _destination(options.targets)
    if options.new or options.all:
        return _certify_many(wanted, folder, options.jobs, again=options.all)
    _certify_one(wanted[0], options.source, folder)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "twinstrument certify",
        description="Run the oracles against a release, and write its target if all of them pass. "
        "The installed copy is taken if it meets the requirement; otherwise pip downloads it, "
        "with pip's index settings and not uv's.",
    )
    parser.add_argument("requirement", nargs="*", metavar="REQUIREMENT", help="as in urwid==5.4.0")
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--source", type=Path, metavar="DIR", help="take the copy in this folder")
    what.add_argument("--new", action="store_true", help="every uncertified release on the index")
    what.add_argument("--all", action="store_true", help="every release on the index, again")
    parser.add_argument("--targets", type=Path, metavar="DIR", help="write into this folder")
    parser.add_argument(
        "--jobs", type=int, default=os.cpu_count() or 1, metavar="N", help="releases at a time"
    )
    return parser


def _destination(chosen: Path | None) -> Path:
    """Checked before the work starts, so that its result is not lost."""
    folders = [chosen.expanduser().resolve()] if chosen else target_folders()
    folder = folders[0] if folders else Path.cwd() / USUAL_TARGETS_FOLDER
    existing = next(each for each in (folder, *folder.parents) if each.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise UserError(f"cannot write targets into {folder}; choose another folder with --targets")
    return folder


def _certify_one(wanted: Wanted, source: Path | None, folder: Path) -> None:
    started = time.monotonic()

    def progress(step: str) -> None:
        print(f"{time.monotonic() - started:5.1f} s  {step}", flush=True)

    progress(f"getting {wanted}")
    with tempfile.TemporaryDirectory() as scratch:
        candidate = choose_candidate(wanted, source, Path(scratch))
        progress(f"examining {candidate.description}")
        try:
            target = certify(candidate, Path(scratch), progress)
        except (Failed, Inconclusive) as failure:
            raise UserError(f"{failure}\nNo target was written.") from None
    print(f"certified {target.label}: {target.write(folder)}")
    if folder.resolve() not in map(Path.resolve, target_folders()):
        print(f"To use it, set {TARGETS_VARIABLE} to {folder}")


def _certify_many(wanted: Sequence[Wanted], folder: Path, jobs: int, again: bool) -> int:
    failed = []
    for each in wanted:
        name = each.distribution.name
        versions = due_releases(each, folder, again)
        print(f"{name}: {len(versions)} to certify", flush=True)
        for version, verdict, detail in sweep(each.distribution, versions, folder, jobs):
            print(f"{name} {version}: {verdict}, {detail}", flush=True)
            if verdict != "certified":
                failed.append(f"{name} {version}")
    if failed:
        raise UserError(f"not certified: {', '.join(failed)}")
    return 0
