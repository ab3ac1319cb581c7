"""A scratch environment in which child processes import a candidate and patch it."""

from __future__ import annotations

import os
import shutil
import site
from pathlib import Path

import importlib_metadata
from packaging.requirements import Requirement

from twinstrument.build.compiler import build_bundle
from twinstrument.build.index import pip
from twinstrument.catalog.copies import Copy
from twinstrument.catalog.settings import CACHE_VARIABLE, TARGETS_VARIABLE, target_folders
from twinstrument.catalog.targets import Target
from twinstrument.certify.candidates import Candidate
from twinstrument.loader.patching.cache import CacheEntry
from twinstrument.testing._process import locales


class Stage:
    """Holds the candidate under a version of its own, so that no existing target can stand in."""

    def __init__(self, candidate: Candidate, folder: Path) -> None:
        self._folder = folder
        self._version = f"{candidate.version.partition('+')[0]}+trial"
        distribution = candidate.copy.distribution
        packages = folder / "packages"
        root = packages / distribution.package
        shutil.copytree(
            candidate.copy.root, root, ignore=shutil.ignore_patterns("__pycache__", ".*")
        )
        self._copy = Copy(distribution, root, self._version)
        metadata = packages / f"{distribution.name}-{self._version}.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text(
            f"Metadata-Version: 2.1\nName: {distribution.name}\nVersion: {candidate.version}\n"
        )
        if missing := _unmet_requirements(candidate.copy):
            purpose = f"install what {distribution.name} needs"
            pip("install", "--target", str(folder / "needed"), *missing, purpose=purpose)

    def environment_for(self, target: Target) -> dict[str, str]:
        """Build this target, and return the variables under which it is in effect."""
        trial = target._replace(version=self._version)
        targets, cache = self._folder / "targets", self._folder / "cache"
        trial.write(targets)
        CacheEntry(cache, self._copy.distribution, trial).write(build_bundle(self._copy, trial))
        inherited = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        packages = [self._folder / "packages", self._folder / "needed"]
        packages += [Path(each).absolute() for each in inherited if each]
        return trial_environment() | {
            "PYTHONPATH": os.pathsep.join(map(str, packages)),
            TARGETS_VARIABLE: os.pathsep.join(map(str, [targets, *target_folders()])),
            CACHE_VARIABLE: str(cache),
        }


def trial_environment() -> dict[str, str]:
    """The same conditions on every machine, whatever the user's shell sets."""
    kept = ("PATH", "HOME", "LD_LIBRARY_PATH", "PYTHONOPTIMIZE", CACHE_VARIABLE)
    return {name: os.environ[name] for name in kept if name in os.environ} | {
        "PYTHONUSERBASE": site.getuserbase(),
        "LANG": locales.available(locales.DEFAULT),
        "TERM": "xterm-256color",
        "TWINSTRUMENT_STRICT": "1",
    }


def _unmet_requirements(copy: Copy) -> list[str]:
    beside = importlib_metadata.distributions(
        name=copy.distribution.name, path=[str(copy.root.parent)]
    )
    unmet = []
    for requirement in (Requirement(text) for each in beside for text in each.requires or ()):
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        installed = next(iter(importlib_metadata.distributions(name=requirement.name)), None)
        if not (installed and requirement.specifier.contains(installed.version, prereleases=True)):
            unmet.append(str(requirement))
    return unmet
