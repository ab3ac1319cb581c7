"""What Termwright's driver asks of a hello and a tree, beyond what its Python validator checks."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from twinstrument.model import roles
from twinstrument.testing._tree.geometry import area, in_viewport
from twinstrument.testing._tree.snapshot import Json
from twinstrument.testing._tree.tree import Node, Tree

_PROBE_KEYS = {"framework", "probeVersion", "identityKind", "capabilities"}
_OPTIONAL_PROBE_KEYS = {"frameworkVersion", "instrumentation"}
_PROBE_CAPABILITIES = {
    "annotations", "frame-begin", "intended-rect", "operations", "paint-order", "stable-identity",
    "visible-rect",
}  # fmt: skip
_INSTRUMENTATION_KEYS = {"highestTier", "semanticClass", "degradedCapabilities"}
_GEOMETRY = {"intendedRect": "intended-geometry", "visibleRect": "clipped-geometry"}
_FIELDS = {
    "actions": "actions", "extended": "states", "inputRecipes": "action-recipes", "state": "states",
    "textRanges": "text-ranges",
}  # fmt: skip


def hello_faults(hello: Json) -> Iterator[str]:
    if "tree" not in hello["capabilities"]:
        yield "hello does not declare `tree`"
    if not (hello["adapter"]["name"] and hello["adapter"]["version"]):
        yield "the adapter's name or version is empty"
    if (probe := hello.get("probe")) is None:
        return
    if wrong := (probe.keys() - _OPTIONAL_PROBE_KEYS) ^ _PROBE_KEYS:
        yield f"hello.probe lacks, or should not have, {sorted(wrong)}"
        return
    if unknown := set(probe["capabilities"]) - _PROBE_CAPABILITIES:
        yield f"hello.probe has the unknown capabilities {sorted(unknown)}"
    identity = probe["identityKind"]
    if identity != "stable" and (
        identity != "frame-local" or "stable-identity" in probe["capabilities"]
    ):
        yield f"hello.probe's identityKind {identity!r} is unknown, or contradicts its capabilities"
    if (how := probe.get("instrumentation")) is not None:
        degraded = set(how.get("degradedCapabilities", ()))
        if how.keys() != _INSTRUMENTATION_KEYS or how["highestTier"] not in (
            "T0",
            "T1",
            "T2",
            "T3",
        ):
            yield "hello.probe.instrumentation has wrong keys or an unknown tier"
        elif how["semanticClass"] != "A" and not degraded >= set(_GEOMETRY.values()):
            yield "a probe that is not of class A must list both geometries as degraded"


def tree_faults(tree: Tree, declared: Collection[str]) -> Iterator[str]:
    snapshot = tree.snapshot
    for member in ("coordinateSpace", "hitGrid"):
        if snapshot[member]["status"] == "unknown":
            yield f"{member} is committed as unknown"
    grid = snapshot["hitGrid"]["status"]
    if grid == ("unsupported" if "pointer-hit-grid" in declared else "known"):
        yield f"the hit grid is {grid}, against what hello declared"
    if any(min(run.row, run.column) < 0 for run, _ in tree.hit_runs()):
        yield "a hit run starts outside the terminal"
    for node in tree.nodes:
        yield from (f"{node}: {fault}" for fault in _node_faults(tree, node, declared))


def _node_faults(tree: Tree, node: Node, declared: Collection[str]) -> Iterator[str]:
    needs = {field: need for field, need in _FIELDS.items() if field in node.wire}
    needs |= {"state.focused": "focus-state"} if "focused" in node.state else {}
    yield from (f"{field} needs `{need}`" for field, need in needs.items() if need not in declared)
    for fact, observation in node.wire["geometry"].items():
        status = observation["status"]
        if status == "unknown" or (status == "unsupported" and _GEOMETRY.get(fact) in declared):
            yield f"{fact} is committed as {status}"
    visible, intended = node.visible_rect, node.intended_rect
    if visible is not None and area(visible):
        if intended is not None and visible.cut(intended) != visible:
            yield "visibleRect is not inside intendedRect"
        inside = in_viewport(visible, tree.snapshot["columns"], tree.snapshot["rows"])
        if tree.on_viewport and not inside.ratio:
            yield "visibleRect is outside the viewport"


def convention_faults(tree: Tree, test_id: str | None, empty_textbox: str | None) -> Iterator[str]:
    """The numbers are those of the rules in Termwright's protocol README."""
    if test_id is not None and all(node.wire.get("testId") != test_id for node in tree.nodes):
        yield f"rule 3: no node has the testId {test_id!r}"
    if empty_textbox is not None and [n.value for n in tree.find("textbox", empty_textbox)] != [""]:
        yield f'rule 5: no textbox {empty_textbox!r} has the known value ""'
    for node in tree.nodes:
        if node.role == "generic" and not node.framework_type:
            yield f"rule 1: {node} has no frameworkType"
        if node.name != " ".join(node.name.split()):
            yield f"rule 2: the name of {node} is not collapsed and trimmed"
        if node.role in roles.CONTAINERS and node.name:
            names = [each.name for each in node.walk() if each is not node and each.name]
            if node.name in (*names, " ".join(names)):
                yield f"rule 2: {node} shares its name with its content"
        if "value" in node.wire and node.source_of("value") != "annotation":
            if node.role not in roles.WITH_VALUE:
                yield f"rule 5: {node} has a value"
            elif node.role == "progressbar" and node.value in ("true", "false"):
                yield f"rule 5: the value of {node} is a boolean"
