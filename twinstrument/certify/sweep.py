"""Certify many releases from the index, several at a time."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path
from typing import Literal, NamedTuple

from packaging.version import Version

from twinstrument.build.index import released_versions
from twinstrument.build.requirements import Wanted, certified_releases
from twinstrument.catalog.distributions import Distribution
from twinstrument.catalog.targets import read_targets
from twinstrument.certify.candidates import release
from twinstrument.certify.errors import Failed
from twinstrument.certify.trial import certify
from twinstrument.errors import UserError


class ReleaseOutcome(NamedTuple):
    version: str
    verdict: Literal["certified", "FAILED", "NOT EXAMINED"]
    detail: str


def due_releases(wanted: Wanted, folder: Path, again: bool) -> list[str]:
    """Those on the index with no oracle-backed target, or all of them `again`; newest first."""
    known = certified_releases(wanted.distribution) + read_targets(wanted.distribution, [folder])[0]
    proven = {Version(target.version) for target in known if target.oracles and target.archive}
    listed = set(released_versions(wanted.distribution))
    due = sorted(listed | proven if again else listed - proven)  # a yanked one is not listed
    return [version for version in map(str, due) if wanted.admits(version)][::-1]


def sweep(
    distribution: Distribution, versions: Sequence[str], folder: Path, jobs: int
) -> Iterator[ReleaseOutcome]:
    pool = ProcessPoolExecutor(jobs)
    try:
        yield from pool.map(_certify_release, repeat(distribution), versions, repeat(folder))
    finally:
        pool.shutdown(cancel_futures=True)


def _certify_release(distribution: Distribution, version: str, folder: Path) -> ReleaseOutcome:
    try:
        with tempfile.TemporaryDirectory() as scratch:
            candidate = release(distribution, version, Path(scratch))
            target = certify(candidate, Path(scratch), lambda step: None)
    except Failed as failure:  # a release that does not pass must not stay listed
        (folder / distribution.name / f"{version}.json").unlink(missing_ok=True)
        return ReleaseOutcome(version, "FAILED", str(failure))
    except UserError as refusal:
        return ReleaseOutcome(version, "NOT EXAMINED", f"so any target of it stays: {refusal}")
    target.write(folder)
    return ReleaseOutcome(version, "certified", f"patch set {target.patch_set}")
