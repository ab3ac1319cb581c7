"""`twinstrument skill`: print the page that teaches a coding agent to drive an app."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path


def main(argv: Sequence[str]) -> int:
    description = "Print SKILL.md, to be saved where your coding agent looks for its skills."
    argparse.ArgumentParser("twinstrument skill", description=description).parse_args(argv)
    print(Path(__file__).with_name("SKILL.md").read_text(encoding="utf-8"), end="")
    return 0
