"""Every published rectangle agrees with the cells that urwid painted."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from twinstrument.certify.oracles.urwid import widgets
from twinstrument.certify.oracles.urwid.scenes import DrawnLayout, check_each, expect, rounds
from twinstrument.probes.subjects import identity_of
from twinstrument.publishing import snapshot_of


def check(seeds: range | None = None) -> None:
    check_each(seeds or rounds(6), _check, again=True)


def identity_in(node_id: str) -> int:
    return int(node_id[1:].partition(".")[0])


def cells_of(rect: dict[str, int]) -> Iterator[tuple[int, int]]:
    for row in range(rect["row"], rect["row"] + rect["height"]):
        for column in range(rect["column"], rect["column"] + rect["width"]):
            yield row, column


def _check(seed: int, drawn: DrawnLayout) -> None:
    predicted = _paint(drawn)
    for row, line in enumerate(drawn.cells):
        for column, painted in enumerate(line):
            expected = predicted.get((row, column))
            if painted != expected:
                raise AssertionError(
                    f"row {row}, column {column} shows {painted}, and the tree says {expected}"
                )
    cursor = drawn.frame.cursor
    published = cursor and (cursor.column, cursor.row)
    expect(published == drawn.canvas.cursor, lambda: f"the cursor is not at {published}")


def _paint(drawn: DrawnLayout) -> dict[tuple[int, int], Any]:
    """Work out each cell's attribute from the snapshot alone."""
    made = {identity_of(widget): widget for widget in drawn.layout.made.values()}
    tints: dict[str | None, Any] = {}
    predicted = {}
    for node in snapshot_of(drawn.frame)["nodes"]:
        identity = identity_in(node["id"])
        widget = made.get(identity)
        tint = (identity,) if isinstance(widget, widgets.Tint) else tints.get(node.get("parentId"))
        tints[node["id"]] = tint
        intended, visible = (node["geometry"][name] for name in ("intendedRect", "visibleRect"))
        if visible["status"] != "known":
            continue
        for row, column in cells_of(visible["value"]):
            predicted[row, column] = tint
            if isinstance(widget, widgets.Painter):
                left, top = column - intended["value"]["column"], row - intended["value"]["row"]
                predicted[row, column] = (identity, left - left % 2 if widget.wide else left, top)
    return predicted
