"""Get releases from the user's package index. pip does it, so their index settings apply."""

from __future__ import annotations

import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib.util import find_spec
from pathlib import Path

from packaging.utils import parse_wheel_filename
from packaging.version import Version

from twinstrument.catalog.copies import Copy, copy_at
from twinstrument.catalog.distributions import Distribution, canonical
from twinstrument.catalog.settings import cache_folder
from twinstrument.catalog.targets import Wheel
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
        complaint = done.stderr.strip().rpartition("\n")[2].removeprefix("ERROR: ")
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


def fetch_wheel(distribution: Distribution, version: str, pinned: Wheel | None = None) -> Path:
    """The wheel of a release, downloaded once into the cache and checked against `pinned`."""
    folder = cache_folder() / "wheels"
    prepare_folder(folder.parent)
    prepare_folder(folder)
    for path in folder.glob("*.whl"):
        name, found, *_ = parse_wheel_filename(path.name)
        same_release = (canonical(name), found) == (canonical(distribution.name), Version(version))
        if same_release and zipfile.is_zipfile(path) and pinned in (None, describe_wheel(path)):
            return path
    requirement = f"{distribution.name}=={version}"
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        options = ["--no-deps", "--only-binary=:all:", "--dest", scratch]
        pip("download", *options, requirement, purpose=f"download {requirement}")
        (path,) = Path(scratch).glob("*.whl")
        if pinned and describe_wheel(path).sha256 != pinned.sha256:
            raise Refusal(
                f"the index served a {path.name} whose SHA-256 is not the certified one; check "
                f"your index, or run `twinstrument certify {requirement}` to certify that file"
            )
        return path.replace(folder / path.name)


def describe_wheel(path: Path) -> Wheel:
    return Wheel(path.name, hashlib.sha256(path.read_bytes()).hexdigest())


def unpack_wheel(distribution: Distribution, wheel: Path, folder: Path) -> Copy:
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return copy_at(distribution, folder / distribution.package)
