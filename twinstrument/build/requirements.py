"""Resolve a requirement, as a person typed it, against the certified releases."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from twinstrument.catalog.distributions import Distribution, distribution_named, distributions
from twinstrument.catalog.files import TARGETS
from twinstrument.catalog.settings import target_folders
from twinstrument.catalog.targets import Target, read_targets
from twinstrument.errors import UserError


class Wanted(NamedTuple):
    distribution: Distribution
    versions: SpecifierSet

    def __str__(self) -> str:
        return f"{self.distribution.name}{self.versions}"

    def admits(self, version: str | None) -> bool:
        return version is not None and self.versions.contains(version, prereleases=True)

    @property
    def exact_version(self) -> str | None:
        exact = [each.version for each in self.versions if each.operator in ("==", "===")]
        return next((version for version in exact if not version.endswith("*")), None)


def parse_requirement(text: str) -> Wanted:
    # Quotes survive cmd.exe and CI settings, and a pasted requirement brings no-break spaces.
    tidy = " ".join(text.split()).strip("'\"")
    try:
        requirement = Requirement(tidy)
        if requirement.url or requirement.marker:
            raise InvalidRequirement
    except InvalidRequirement:
        raise UserError(
            f"{text!r} is not a requirement like urwid==2.6.16; {_hint(tidy)}"
        ) from None
    try:
        return Wanted(distribution_named(requirement.name), requirement.specifier)
    except UserError:
        raise UserError(f"unknown framework {requirement.name!r}; {_hint(tidy)}") from None


def _hint(text: str) -> str:
    """The certified releases nearest to whatever can be made out in a bad requirement."""
    name, version = re.fullmatch(r"\W*([^\W\d]*(?:[-_ ][^\W\d]+)*)\D*([\d.]*).*", text).groups()  # type: ignore[union-attr]
    try:
        return nearest_releases(distribution_named(name), version)
    except UserError:
        newest = [certified_releases(each)[-1:] for each in distributions()]
        listed = ", ".join(f"{t.distribution}=={t.version}" for each in newest for t in each)
        return f"the newest certified releases are {listed}"


def certified_releases(distribution: Distribution) -> list[Target]:
    """The shipped and the user's targets that stand for a release, oldest first."""
    targets, _ = read_targets(distribution, [*target_folders(), TARGETS])
    releases = {
        version: target
        for target in targets
        if target.archive and (version := _parsed(target.version))
    }
    return [releases[version] for version in sorted(releases)]


def resolve(wanted: Wanted) -> Target:
    """The newest certified release that meets the requirement."""
    fitting = [t for t in certified_releases(wanted.distribution) if wanted.admits(t.version)]
    if fitting:
        return fitting[-1]
    asked = next((each.version.removesuffix(".*") for each in wanted.versions), "")
    command = (
        f"twinstrument certify {wanted.distribution.name}=={wanted.exact_version or 'VERSION'}"
    )
    _, problems = read_targets(wanted.distribution, target_folders())
    advice = wanted.distribution.too_old(asked) or f"run `{command}`"
    reason = f"no certified release matches {wanted}; {advice}"
    raise UserError("; ".join([reason, nearest_releases(wanted.distribution, asked), *problems]))


def nearest_releases(distribution: Distribution, version: str) -> str:
    versions: Sequence[Version] = [Version(t.version) for t in certified_releases(distribution)]
    asked = _parsed(version)
    place = len(versions) if asked is None else sum(each < asked for each in versions)
    nearest = ", ".join(map(str, versions[max(place - 2, 0) : place + 2]))
    return f"nearest certified releases of {distribution.name}: {nearest or 'none'}"


def _parsed(version: str) -> Version | None:
    try:
        return Version(version)
    except InvalidVersion:
        return None
