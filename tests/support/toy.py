"""A made-up framework: IR built by hand, for the parts that must work without a real one."""

import sys
import types
from dataclasses import replace

from termwright.limits import DEFAULT_LIMITS
from termwright.validate import validate_snapshot

from twinstrument.model import roles
from twinstrument.model.ir import PASS_THROUGH, Child, Facts, Frame, Kind, Object, Rect, Route
from twinstrument.probes.subjects import new_identity
from twinstrument.publishing import snapshot_of
from twinstrument.recognizers.rules import SCAFFOLDING, Rule

role_map = sys.modules["twinstrument.recognizers.maps.toy"] = types.ModuleType("toy")
role_map.ROLES = {f"toy.{role}": Rule(role) for role in roles.ALL} | {"toy.wrapper": SCAFFOLDING}


def widget(cls, *children, size=(10, 1), base=None, keeps=True, identity=None, **facts):
    """`cls` is a role, "wrapper" or any unmapped name. With `base`, it is an app's subclass."""
    ancestry = (f"app.{cls}", f"toy.{base}") if base else (f"toy.{cls}",)
    placed = tuple(child if isinstance(child, Child) else at(child) for child in children)
    kind = Kind(cls, ancestry, stock=base is None)
    return Object(identity or new_identity(), kind, *size, Facts(**facts), placed, keeps)


def at(subject, row=0, column=0, **more):
    """Place a child, and route to it the presses on its own cells."""
    route = Route((Rect(row, column, subject.width, subject.height),), row, column)
    return Child(subject, row, column, **{"route": route, **more})


def text(string, **more):
    return widget("text", text=string, **more)


def stack(*subjects, cls="box", **more):
    children = [at(subject, row) for row, subject in enumerate(subjects)]
    return widget(cls, *children, **{"size": (10, len(subjects)), **more})


def frame(*roots, size=(20, 10), **more):
    placed = tuple(r if isinstance(r, Child) else Child(r, route=PASS_THROUGH) for r in roots)
    return Frame("toy", *size, placed, **more)


def limits(**changes):
    return replace(DEFAULT_LIMITS, **changes)


def published(*roots, within=DEFAULT_LIMITS, **more):
    snapshot = snapshot_of(frame(*roots, **more), within)
    result = validate_snapshot(snapshot, within)
    assert result.ok, result.detail
    return snapshot


def outline(snapshot):
    depths, lines = {None: -1}, []
    for node in snapshot["nodes"]:
        depths[node["id"]] = depth = depths[node.get("parentId")] + 1
        lines.append(f"{'  ' * depth}{node['role']} {node['name']}".rstrip())
    return lines


def only(snapshot, role, name=None):
    (node,) = (n for n in snapshot["nodes"] if n["role"] == role and name in (None, n["name"]))
    return node


def rectangle(node, which="visibleRect"):
    return Rect(**node["geometry"][which]["value"])


def recipients(snapshot):
    cells = {}
    for run in snapshot["hitGrid"]["value"]["regions"]:
        row, column, width, _ = Rect(**run["rect"])
        cells |= {(row, x): run["recipientId"] for x in range(column, column + width)}
    return cells
