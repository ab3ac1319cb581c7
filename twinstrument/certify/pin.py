"""Write a shipped target without running the oracles, for work on a probe or its patches."""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from twinstrument.build.fitting import fitting_targets
from twinstrument.build.index import describe_archive, fetch_archive, unpack_archive
from twinstrument.build.requirements import parse_requirement
from twinstrument.catalog.copies import copy_at
from twinstrument.catalog.files import TARGETS
from twinstrument.errors import UserError


def pin(requirement: str, source: Path | None, patch_set: str | None) -> str:
    distribution, _ = wanted = parse_requirement(requirement)
    if wanted.exact_version is None:
        raise UserError(f"name one release, as in {distribution.name}=={distribution.floor}")
    archive = fetch_archive(distribution, wanted.exact_version)
    with tempfile.TemporaryDirectory() as scratch:
        copy = unpack_archive(distribution, archive, Path(scratch))
        version = copy.version or wanted.exact_version
        if source is not None:
            copy = copy_at(distribution, source / distribution.package)
        target = next(fitting_targets(copy, version, describe_archive(archive), patch_set))
    return f"{target.write(TARGETS)}: patch set {target.patch_set}, {len(target.files)} files"


def main() -> int:
    parser = argparse.ArgumentParser("python -m twinstrument.certify.pin", description=__doc__)
    parser.add_argument("requirements", nargs="+", metavar="DIST==VERSION")
    parser.add_argument("--source", type=Path, metavar="DIR", help="a folder with the package")
    parser.add_argument("--set", metavar="NAME", help="the patch set, instead of the best fit")
    options = parser.parse_args()
    status = 0
    for requirement in options.requirements:
        try:
            print(pin(requirement, options.source, options.set))
        except UserError as refusal:
            print(refusal, file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
