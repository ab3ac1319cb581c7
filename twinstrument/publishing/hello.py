"""What we declare to the driver. It holds us to this for the whole session."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from twinstrument import __version__
from twinstrument.catalog.distributions import distribution_named
from twinstrument.channel.wire import CAPABILITY_SET, hello

TIER = "T3"  # changed source, tied to exact releases by hash
SEMANTIC_CLASS = "A"  # geometry comes from the framework

_LONGEST_PROBE_FIELD = 128


class Capabilities(NamedTuple):
    adapter: list[str]
    probe: list[str]
    degraded: list[str]


def capabilities_of(*frameworks: str) -> Capabilities:
    """Read each framework's claims. An adapter capability is claimed by naming its tests.

    Frameworks that share a hello declare what any of them may send, and promise what all keep.
    """
    claims = [distribution_named(name).claims() for name in frameworks]
    return Capabilities(
        list(
            dict.fromkeys(
                name for each in claims for name in each["tests"] if name in CAPABILITY_SET
            )
        ),
        [name for name in claims[0]["probe"] if all(name in each["probe"] for each in claims)],
        list(dict.fromkeys(name for each in claims for name in each["degraded"])),
    )


def hello_message(token: str, frameworks: Mapping[str, str], *, deltas: bool) -> dict[str, Any]:
    """One hello serves the process, so several frameworks share its fields, joined by `+`."""
    claimed = capabilities_of(*frameworks)
    probe = {
        "framework": "+".join(frameworks)[:_LONGEST_PROBE_FIELD],
        "frameworkVersion": "+".join(frameworks.values())[:_LONGEST_PROBE_FIELD],
        "probeVersion": __version__,
        "identityKind": "stable",
        "capabilities": claimed.probe,
        "instrumentation": {
            "highestTier": TIER,
            "semanticClass": SEMANTIC_CLASS,
            "degradedCapabilities": claimed.degraded,
        },
    }
    capabilities = [name for name in claimed.adapter if deltas or name != "incremental-tree"]
    message: dict[str, Any] = hello(token, "twinstrument", __version__, capabilities, probe)
    return message
