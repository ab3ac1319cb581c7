"""A tree as the protocol carries it."""

from typing import Any

Json = dict[str, Any]

NO_NODES: Json = {"nodes": [], "hitGrid": {}, "coordinateSpace": {}}
"""The snapshot of an app that shows no tree."""
