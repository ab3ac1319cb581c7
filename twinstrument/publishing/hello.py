"""What we declare to the driver. It holds us to this for the whole session."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from twinstrument import __version__
from twinstrument.wire import hello

ADAPTER_CAPABILITIES = (
    "tree",
    "intended-geometry",
    "clipped-geometry",
    "states",
    "focus-state",
    "actions",
    "action-recipes",
    "render-revisions",
    "pointer-hit-grid",
    "incremental-tree",
)
PROBE_CAPABILITIES = ("stable-identity", "intended-rect", "visible-rect", "annotations")
# Nodes do carry `scroll`, but the driver answers scroll queries only from an app's own provider.
DEGRADED_CAPABILITIES = ("painted-region", "scroll", "render-order", "inactive-screen-tree")
TIER = "T3"  # changed source, tied to exact releases by hash
SEMANTIC_CLASS = "A"  # geometry comes from the framework

_LONGEST_PROBE_FIELD = 128


def hello_message(token: str, frameworks: Mapping[str, str], *, deltas: bool) -> dict[str, Any]:
    """One hello serves the process, so several frameworks share its fields, joined by `+`."""
    probe = {
        "framework": "+".join(frameworks)[:_LONGEST_PROBE_FIELD],
        "frameworkVersion": "+".join(frameworks.values())[:_LONGEST_PROBE_FIELD],
        "probeVersion": __version__,
        "identityKind": "stable",
        "capabilities": list(PROBE_CAPABILITIES),
        "instrumentation": {
            "highestTier": TIER,
            "semanticClass": SEMANTIC_CLASS,
            "degradedCapabilities": list(DEGRADED_CAPABILITIES),
        },
    }
    capabilities = [name for name in ADAPTER_CAPABILITIES if deltas or name != "incremental-tree"]
    message: dict[str, Any] = hello(token, "twinstrument", __version__, capabilities, probe)
    return message
