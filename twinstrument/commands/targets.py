"""`twinstrument targets`: the certified releases."""

from __future__ import annotations

import argparse
import sys
import textwrap
from collections.abc import Sequence

from twinstrument.catalog.distributions import distributions
from twinstrument.catalog.files import TARGETS
from twinstrument.catalog.settings import target_folders
from twinstrument.catalog.targets import read_targets
from twinstrument.certify.registry import registry_text, table_rows


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        "twinstrument targets", description="List the certified releases, and your own targets."
    )
    parser.add_argument("--json", action="store_true", help="print the compatibility registry")
    if parser.parse_args(argv).json:
        sys.stdout.write(registry_text())
        return 0
    for name, patch_set, releases in table_rows():
        print(f"{name}, patch set {patch_set}")
        print(textwrap.fill(releases, 80, initial_indent="  ", subsequent_indent="  "))
    for folder in target_folders():
        if folder.resolve() == TARGETS:
            continue
        print(f"your targets in {folder}")
        for distribution in distributions():
            targets, problems = read_targets(distribution, [folder])
            for target in targets:
                kind = "release" if target.archive else "a local copy"
                print(f"  {target.label} ({kind}, patch set {target.patch_set})")
            for problem in problems:
                print(f"  ignored: {problem}")
    print("For any other release, run `twinstrument certify NAME==VERSION`.")
    return 0
