"""Get releases from the user's package index. pip does it, so their index settings apply."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from importlib.util import find_spec
from pathlib import Path, PurePosixPath

from packaging.version import Version

from twinstrument.catalog.copies import Copy, copy_at
from twinstrument.catalog.distributions import Distribution
from twinstrument.catalog.settings import cache_folder
from twinstrument.catalog.targets import Archive
from twinstrument.errors import UserError
from twinstrument.loader.patching.cache import prepare_folder

_TIMEOUT_SECONDS = 300


def pip(*arguments: str, purpose: str) -> str:
    """Run pip and return its output. `purpose` completes "could not ..."."""
    command = [*_pip_command(), "--disable-pip-version-check", "--no-input", *arguments]
    # pip prints its results through its log, which these settings silence or flood.
    environment = os.environ | {"PIP_QUIET": "0", "PIP_VERBOSE": "0"}
    try:
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=_TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise UserError(f"could not {purpose}: the package index did not answer") from None
    if done.returncode != 0:
        errors = re.findall(r"^(?:ERROR|error): (.*?)(?:\. |$)", done.stderr, re.MULTILINE)
        complaint = errors[-1] if errors else done.stderr.strip().rpartition("\n")[2]
        raise UserError(f"could not {purpose}; pip says: {complaint}")
    return done.stdout


def _pip_command() -> list[str]:
    if find_spec("pip") is not None:
        return [sys.executable, "-P", "-m", "pip"]
    # Environments made by uv or pipx have no pip of their own.
    if uv := shutil.which("uv"):
        return [uv, "tool", "run", "--python", sys.executable, "pip"]
    if other := shutil.which("pip3") or shutil.which("pip"):
        return [other]
    raise UserError("a download needs pip or uv; install one, as with `python -m ensurepip`")


def released_versions(distribution: Distribution) -> list[Version]:
    """The final releases on the index from the floor up, oldest first. pip omits yanked ones."""
    versions = _listed_versions(distribution.name)
    return sorted(version for version in versions if version >= Version(distribution.floor))


def _listed_versions(name: str) -> list[Version]:
    purpose = f"list the releases of {name}"
    has_json = "--json" in pip("index", "--help", purpose=purpose)  # from pip 25.1
    listing = pip("index", "versions", name, *["--json"] * has_json, purpose=purpose)
    try:
        if has_json:
            listed = json.loads(listing)["versions"]
        else:
            listed = re.findall(r"^Available versions: (.*)$", listing, re.MULTILINE)[0].split(",")
        return [Version(version) for version in listed]
    except (ValueError, LookupError, TypeError):
        raise UserError(
            f"could not {purpose}, as pip's answer cannot be read: {listing[:200]!r}; "
            f"check `pip index versions {name}`, or name one release"
        ) from None


def fetch_archive(distribution: Distribution, version: str, pinned: Archive | None = None) -> Path:
    """The archive of a release, downloaded once into the cache and checked against `pinned`."""
    folder = cache_folder() / "downloads" / f"{distribution.name}-{version}"
    for each in (cache_folder(), folder):
        prepare_folder(each)
    for path in folder.iterdir():
        if path.is_file() and pinned in (None, describe_archive(path)):
            return path
    requirement = f"{distribution.name}=={version}"
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        # pip checks the hash itself, because it runs a source distribution's build backend.
        listing = Path(scratch, "requirements.txt")
        listing.write_text(requirement + (f" --hash=sha256:{pinned.sha256}" if pinned else ""))
        downloads = Path(scratch, "downloads")
        options = ["--no-deps", "--dest", str(downloads), "--requirement", str(listing)]
        pip("download", *options, purpose=f"download {pinned.filename if pinned else requirement}")
        (path,) = downloads.iterdir()
        return path.replace(folder / path.name)


def describe_archive(path: Path) -> Archive:
    return Archive(path.name, hashlib.sha256(path.read_bytes()).hexdigest())


def unpack_archive(distribution: Distribution, archive: Path, folder: Path) -> Copy:
    """Lay out the package and its metadata in `folder`, as an installer would."""
    root = folder / distribution.package
    if archive.suffix == ".whl":
        shutil.unpack_archive(archive, folder, "zip")
        return copy_at(distribution, root)
    with tempfile.TemporaryDirectory() as scratch:
        top = unpack_source(archive, Path(scratch))
        shutil.copytree((top / "src" if (top / "src").is_dir() else top) / root.name, root)
        metadata = folder / f"{top.name}.dist-info"
        metadata.mkdir()
        shutil.copy(top / "PKG-INFO", metadata / "METADATA")
    return copy_at(distribution, root)


def unpack_source(archive: Path, folder: Path) -> Path:
    """Write a source distribution's regular files under `folder`, and return its top folder.

    tarfile's own safe extraction came with Python 3.11.4, and Debian 12 has 3.11.2. No link is
    made here, so a relative name without `..` cannot lead outside.
    """
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                name = PurePosixPath(member.name)
                if name.is_absolute() or ".." in name.parts:
                    raise tarfile.TarError(f"{member.name!r} leads outside its folder")
                if member.isfile() and (content := tar.extractfile(member)):
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).write_bytes(content.read())
    except (tarfile.TarError, EOFError) as error:
        raise UserError(
            f"cannot unpack {archive}: {error}; delete it, and check the index"
        ) from None
    (top,) = folder.iterdir()
    return top
