"""Get releases from the user's package index. pip does it, so their index settings apply."""

from __future__ import annotations

import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from packaging.version import Version

from twinstrument.catalog.copies import Copy, copy_at
from twinstrument.catalog.distributions import Distribution
from twinstrument.catalog.settings import cache_folder
from twinstrument.catalog.targets import Archive
from twinstrument.errors import Refusal
from twinstrument.loader.cache import prepare_folder

_TIMEOUT_SECONDS = 300


def pip(*arguments: str, purpose: str) -> str:
    """Run pip and return its output. `purpose` completes "could not ..."."""
    command = [*_pip_command(), "--disable-pip-version-check", "--no-input", *arguments]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        raise Refusal(f"could not {purpose}: the package index did not answer") from None
    if done.returncode != 0:
        errors = re.findall(r"^(?:ERROR|error): (.*?)(?:\. |$)", done.stderr, re.MULTILINE)
        complaint = errors[-1] if errors else done.stderr.strip().rpartition("\n")[2]
        raise Refusal(f"could not {purpose}; pip says: {complaint}")
    return done.stdout


def _pip_command() -> list[str]:
    if find_spec("pip") is not None:
        return [sys.executable, "-P", "-m", "pip"]
    # Environments made by uv or pipx have no pip of their own.
    if uv := shutil.which("uv"):
        return [uv, "tool", "run", "--python", sys.executable, "pip"]
    if other := shutil.which("pip3") or shutil.which("pip"):
        return [other]
    raise Refusal("a download needs pip or uv; install one, as with `python -m ensurepip`")


def released_versions(distribution: Distribution) -> list[Version]:
    """The final releases on the index from the floor up, oldest first."""
    name = distribution.name
    listing = pip("index", "versions", name, purpose=f"list the releases of {name}")
    found = re.search(r"^Available versions: (.*)$", listing, re.MULTILINE)
    versions = map(Version, found[1].split(",")) if found else ()
    return sorted(version for version in versions if version >= Version(distribution.floor))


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
        shutil.unpack_archive(archive, scratch, filter="data")
        (top,) = Path(scratch).iterdir()
        shutil.copytree((top / "src" if (top / "src").is_dir() else top) / root.name, root)
        metadata = folder / f"{top.name}.dist-info"
        metadata.mkdir()
        shutil.copy(top / "PKG-INFO", metadata / "METADATA")
    return copy_at(distribution, root)
