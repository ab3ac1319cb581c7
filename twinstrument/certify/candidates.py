"""What is put up for certification: a release from the index, or a copy on this machine."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import NamedTuple

import importlib_metadata
from packaging.version import InvalidVersion, Version

from twinstrument.build.index import (
    describe_archive,
    fetch_archive,
    released_versions,
    unpack_archive,
)
from twinstrument.build.requirements import Wanted
from twinstrument.catalog.copies import Copy, copy_at, importable_copy
from twinstrument.catalog.distributions import Distribution
from twinstrument.catalog.targets import Archive
from twinstrument.errors import UserError


class Candidate(NamedTuple):
    copy: Copy
    version: str
    archive: Archive | None  # None: it is not known to be a release

    @property
    def description(self) -> str:
        origin = self.archive.filename if self.archive else f"the copy at {self.copy.root}"
        return f"{self.copy.distribution.name} {self.version}, from {origin}"


def choose_candidate(wanted: Wanted, source: Path | None, scratch: Path) -> Candidate:
    """The installed copy if it meets the requirement, as that is what the app will import."""
    if source is not None:
        copy = _copy_in(wanted.distribution, source)
        if copy.version is not None and not wanted.admits(copy.version):
            raise UserError(f"{source} holds {copy.label}, not {wanted}")
        return _local(copy, copy.version or wanted.exact_version, scratch)
    if installed := importable_copy(wanted.distribution):
        version = installed.version or _editable_version(wanted.distribution)
        if wanted.admits(version) or not wanted.versions:
            return _local(installed, version, scratch)
    return release(wanted.distribution, wanted.exact_version or _newest(wanted), scratch)


def release(distribution: Distribution, version: str, scratch: Path) -> Candidate:
    if too_old := distribution.too_old(version):
        raise UserError(too_old)
    archive = fetch_archive(distribution, version)
    copy = unpack_archive(distribution, archive, scratch / "release")
    return Candidate(copy, copy.version or version, describe_archive(archive))


def _local(copy: Copy, version: str | None, scratch: Path) -> Candidate:
    name = copy.distribution.name
    try:
        is_on_an_index = Version(version or "").local is None
    except InvalidVersion:
        command = f"twinstrument certify {name}==VERSION --source {copy.root.parent}"
        raise UserError(
            f"the version of {name} at {copy.root} is unknown; run `{command}`"
        ) from None
    assert version is not None
    if too_old := copy.distribution.too_old(version):
        raise UserError(too_old)
    # An untouched release gets that release's target, which then holds on every machine. With no
    # index at hand, the copy's own hashes still serve.
    if copy.version is not None and is_on_an_index:
        with contextlib.suppress(UserError):
            official = release(copy.distribution, version, scratch)
            if _digests(official.copy) == _digests(copy):
                return official
    return Candidate(copy, version, None)


def _digests(copy: Copy) -> dict[str, str | None]:
    return {file: copy.digest(file) for file in copy.source_files()}


def _copy_in(distribution: Distribution, folder: Path) -> Copy:
    folder = folder.expanduser().resolve()
    for root in (folder / distribution.package, folder / "src" / distribution.package, folder):
        if root.name == distribution.package and (root / "__init__.py").is_file():
            return copy_at(distribution, root)
    raise UserError(f"{folder} holds no package {distribution.package}")


def _editable_version(distribution: Distribution) -> str | None:
    """An editable install leaves its metadata in site-packages, with no package next to it."""
    for metadata in importlib_metadata.distributions(name=distribution.name):
        if not Path(str(metadata.locate_file(distribution.package))).exists():
            return metadata.version
    return None


def _newest(wanted: Wanted) -> str:
    fitting = [
        each for each in map(str, released_versions(wanted.distribution)) if wanted.admits(each)
    ]
    if not fitting:
        floor = wanted.distribution.floor
        raise UserError(f"no release on the index, from {floor} on, matches {wanted}")
    return fitting[-1]
