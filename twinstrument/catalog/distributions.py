"""The distributions that have patches: one `patches/<name>/framework.toml` each."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from twinstrument.catalog.files import PATCHES, read_toml
from twinstrument.errors import UserError


class Quirk(NamedTuple):
    versions: str
    description: str


class Distribution(NamedTuple):
    name: str
    package: str
    framework: str
    floor: str
    quirks: Mapping[str, Quirk]
    patches: Path

    @property
    def is_addon(self) -> bool:
        """Whether it draws through another framework, and only adds items to that one's tree."""
        return canonical(self.framework) != canonical(self.name)

    def claims(self) -> dict[str, Any]:
        """Read what its probe declares, and the tests that hold it to that."""
        return _claims(self.patches)

    def too_old(self, version: str | None) -> str | None:
        """For a version below the floor, the cause and the remedy."""
        found, floor = _release(version or ""), _release(self.floor)
        if not found or found + (0,) * len(floor) >= floor:
            return None
        return (
            f"{self.name} {version} is older than {self.floor}, the oldest that twinstrument "
            f"supports; run `pip install '{self.name}>={self.floor}'` in a virtual environment"
        )


@cache
def _claims(patches: Path) -> dict[str, Any]:
    return read_toml(patches / "claims.toml")


def _release(version: str) -> tuple[int, ...]:
    # This runs in the app's process, which must not come to import `packaging` for our sake.
    numbers = re.match(r"\d+(?:\.\d+)*", version)
    return tuple(map(int, numbers[0].split("."))) if numbers else ()


def canonical(name: str) -> str:
    """One spelling for all that an index treats as the same name."""
    return re.sub(r"[-_.\s]+", "_", name.strip()).lower()


def read_distribution(folder: Path) -> Distribution:
    data = read_toml(folder / "framework.toml")
    if data.get("format") != 1:
        raise UserError(f"{folder / 'framework.toml'} must have `format = 1`")
    return Distribution(
        name=data["distribution"],
        package=data["package"],
        framework=data["framework"],
        floor=data["floor"],
        quirks={name: Quirk(**quirk) for name, quirk in data.get("quirks", {}).items()},
        patches=folder,
    )


@cache
def distributions() -> tuple[Distribution, ...]:
    """All of them, frameworks before add-ons."""
    found = [
        read_distribution(each) for each in PATCHES.iterdir() if (each / "framework.toml").exists()
    ]
    return tuple(sorted(found, key=lambda each: (each.is_addon, canonical(each.name))))


def distribution_named(name: str) -> Distribution:
    for distribution in distributions():
        if canonical(distribution.name) == canonical(name):
            return distribution
    known = ", ".join(each.name for each in distributions())
    raise UserError(f"unknown framework {name!r}; choose from {known}")
