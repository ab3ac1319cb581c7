"""The compatibility registry, generated from the shipped targets and each `claims.toml`."""

from __future__ import annotations

import json
from itertools import groupby
from typing import Any

from packaging.version import Version

from twinstrument import __version__
from twinstrument.catalog.distributions import Distribution, distributions
from twinstrument.catalog.files import TARGETS
from twinstrument.catalog.targets import Target, read_targets
from twinstrument.publishing import hello

SCHEMA_VERSION = 1
REGISTRY_FILE = TARGETS / "registry.json"
SCHEMA_FILE = TARGETS / "registry.schema.json"


def verified_targets(distribution: Distribution) -> list[Target]:
    """The shipped releases that passed the oracles, oldest first."""
    targets, _ = read_targets(distribution, [TARGETS])
    verified = (target for target in targets if target.oracles and target.archive)
    return sorted(verified, key=lambda target: Version(target.version))


def registry() -> dict[str, Any]:
    return {
        "$schema": SCHEMA_FILE.name,
        "schemaVersion": SCHEMA_VERSION,
        "frameworks": [_row(distribution) for distribution in distributions()],
    }


def registry_text() -> str:
    return json.dumps(registry(), indent=2, ensure_ascii=False) + "\n"


def _row(distribution: Distribution) -> dict[str, Any]:
    targets = verified_targets(distribution)
    claims = distribution.claims()
    claimed = hello.capabilities_of(distribution.framework)
    return {
        "id": distribution.name,
        "framework": distribution.framework,
        "frameworkPackage": distribution.package,
        "versions": {
            "policy": "exact",
            "declared": f">={distribution.floor}",
            "verified": [target.version for target in targets],
        },
        "probe": {
            "package": "twinstrument",
            "packageVersion": __version__,
            "launch": "python -m twinstrument.run",
            "identityKind": "stable",
            "capabilities": claimed.probe,
            "adapterCapabilities": claimed.adapter,
        },
        "instrumentation": {
            "strategy": "checksummed-instrumentation",
            "highestTier": hello.TIER,
            "semanticClass": hello.SEMANTIC_CLASS,
            "degradedCapabilities": claimed.degraded,
            "patchSets": [
                {"name": name, "versions": [t.version for t in targets if t.patch_set == name]}
                for name in dict.fromkeys(target.patch_set for target in targets)
            ],
        },
        "quirks": [{"name": name, **each._asdict()} for name, each in distribution.quirks.items()],
        "certification": {"oracles": sorted({name for t in targets for name in t.oracles})},
        "claims": [{"id": name, "tests": tests} for name, tests in claims["tests"].items()],
        "limitations": claims["limitations"],
        "documentation": claims["documentation"],
    }


def table_rows() -> list[tuple[str, str, str]]:
    """Distribution, patch set and releases, for each run of releases that share a set."""
    return [
        (distribution.name, patch_set, ", ".join(target.version for target in run))
        for distribution in distributions()
        for patch_set, run in groupby(verified_targets(distribution), lambda t: t.patch_set)
    ]
