"""Releases other than the installed one, fetched once into the checkout's `.cache`."""

import fcntl
import tempfile
from pathlib import Path

from tests.support.processes import REPOSITORY
from twinstrument.build.index import fetch_archive, pip, unpack_archive, unpack_source
from twinstrument.catalog.distributions import distribution_named


def release_path(name, version):
    """A folder that holds this release and its metadata: put it first on PYTHONPATH."""

    def fill(scratch):
        distribution = distribution_named(name)
        unpack_archive(distribution, fetch_archive(distribution, version), scratch / "release")
        return scratch / "release"

    return made_once(REPOSITORY / ".cache" / "releases" / f"{name}-{version}", fill)


def sdist_path(name, version):
    """The top folder of this release's unpacked source distribution."""

    def fill(scratch):
        options = ["--no-deps", "--no-binary", name, "--dest", str(scratch / "archive")]
        pip("download", *options, f"{name}=={version}", purpose=f"download {name} {version}")
        (archive,) = (scratch / "archive").iterdir()
        return unpack_source(archive, scratch / "unpacked")

    return made_once(REPOSITORY / ".cache" / "sdists" / f"{name}-{version}", fill)


def made_once(folder, fill):
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                fill(Path(scratch)).rename(folder)
    return folder
