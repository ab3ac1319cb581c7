"""A trace as JSON in which whatever repeats, even on another row, is stored once.

Format 1. `moments` refer by index into the tables:
  rows:  runs of [style, text or a list of cells]. A wide character's second cell is "".
  nodes: [facts, width, height, visible rectangle relative to the intended one, children].
         A child or a root is [node, row, column], relative to its parent. A size of null: no place.
  hits:  one row of the hit grid, as [column, width, recipient's id].
"""

from __future__ import annotations

import json
import re
from collections.abc import Hashable
from itertools import groupby
from typing import Any

from twinstrument.ir import Rect
from twinstrument.testing._protocol.deltas import Json
from twinstrument.testing._protocol.geometry import known_rect
from twinstrument.testing._terminal.emulator import Row
from twinstrument.testing.trace import Moment, Trace

FORMAT = 1

_Placement = tuple[int, int, int]
_Own = tuple[tuple[object, ...], Rect | None]


class _Table(dict[Hashable, int]):
    def __missing__(self, key: Hashable) -> int:
        self[key] = len(self)
        return self[key]


class Packer:
    def __init__(self, secret: re.Pattern[str] | None) -> None:
        self._secret = secret
        self._tables = {name: _Table() for name in ("styles", "rows", "facts", "nodes", "hits")}
        # By address: frames share what did not change, and the trace keeps all of it alive.
        self._rows: dict[int, int] = {}
        self._nodes: dict[int, _Own] = {}
        self._grids: dict[int, list[int]] = {}

    def pack(self, trace: Trace) -> Json:
        first = trace.moments[0].number if trace.moments else 0
        moments = [self._moment(moment, trace.started) for moment in trace.moments]
        steps = [
            {
                "kind": step.kind,
                "label": self._cleaned(step.label),
                "error": self._cleaned(step.error),
                "output": self._cleaned(step.output),
                "ms": round((step.time - trace.started) * 1000),
                "after": step.after - first,
                "seen": max(step.seen, step.after, first) - first,
            }
            for step in trace.steps
            if max(step.seen, step.after) >= first - 1
        ]
        tables: Json = {name: list(table) for name, table in self._tables.items()}
        tables["facts"] = [json.loads(text) for text in tables["facts"]]
        head = {"format": FORMAT, "title": trace.title, "dropped": first}
        return head | tables | {"moments": moments, "steps": steps}

    def _moment(self, moment: Moment, started: float) -> Json:
        screen, snapshot = moment.screen, moment.snapshot
        packed = {
            "ms": round((moment.time - started) * 1000),
            "columns": screen.columns,
            "rows": self._screen(screen.cells),
            "cursor": screen.cursor if screen.cursor_visible else None,
        }
        if snapshot is None:
            return packed
        return packed | {
            "revision": snapshot["revision"],
            "onViewport": snapshot["coordinateSpace"].get("value") == "viewport-cells",
            "roots": self._tree(snapshot["nodes"]),
            "hits": self._grid(snapshot["hitGrid"], screen.rows),
        }

    def _screen(self, rows: tuple[Row, ...]) -> list[int]:
        if (masked := self._without_secrets(rows)) is not None:
            return [self._row(row) for row in masked]
        for row in rows:
            if id(row) not in self._rows:
                self._rows[id(row)] = self._row(row)
        return [self._rows[id(row)] for row in rows]

    def _without_secrets(self, rows: tuple[Row, ...]) -> list[Row] | None:
        """The rows are searched as one line, since a password may wrap. None: there is none."""
        if self._secret is None:
            return None
        cells = [cell for row in rows for cell in row]
        if not (found := list(self._secret.finditer("".join([cell.text for cell in cells])))):
            return None
        owners = [index for index, cell in enumerate(cells) for _ in cell.text]
        for match in found:
            for index in owners[match.start() : match.end()]:
                cells[index] = cells[index]._replace(text="•")
        width = len(rows[0])
        return [tuple(cells[start : start + width]) for start in range(0, len(cells), width)]

    def _row(self, row: Row) -> int:
        runs = []
        for style, cells in groupby(row, lambda cell: cell.style):
            texts = tuple(cell.text for cell in cells)
            joined = "".join(texts)
            is_plain = joined.isascii() and len(joined) == len(texts)
            runs.append((self._tables["styles"][style], joined if is_plain else texts))
        return self._tables["rows"][tuple(runs)]

    def _tree(self, wires: list[Json]) -> list[_Placement]:
        """Children come after their parent, so going backwards finishes them first."""
        below: dict[str | None, list[tuple[int, Rect | None]]] = {}

        def relative(parent: str | None, origin: Rect | None) -> list[_Placement]:
            top, left = origin[:2] if origin else (0, 0)
            return [
                (node, rect.row - top, rect.column - left) if rect else (node, -top, -left)
                for node, rect in reversed(below.pop(parent, []))
            ]

        for wire in reversed(wires):
            own, rect = self._nodes.get(id(wire)) or self._own(wire)
            node = self._tables["nodes"][(*own, tuple(relative(wire["id"], rect)))]
            below.setdefault(wire.get("parentId"), []).append((node, rect))
        return relative(None, None)

    def _own(self, wire: Json) -> _Own:
        geometry = wire["geometry"]
        rect, visible = known_rect(geometry["intendedRect"]), known_rect(geometry["visibleRect"])
        facts = {key: wire[key] for key in wire if key not in ("geometry", "parentId")}
        facts["displayed"] = geometry["displayed"].get("value") is not False
        index = self._tables["facts"][json.dumps(self._cleaned(facts))]
        if rect is None:
            self._nodes[id(wire)] = (index, None, None, None), None
        else:
            inside = visible and visible.moved(-rect.row, -rect.column)
            self._nodes[id(wire)] = (index, rect.width, rect.height, inside), rect
        return self._nodes[id(wire)]

    def _cleaned(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._cleaned(value[key]) for key in value if key != "evidence"}
        if isinstance(value, list):
            return [self._cleaned(item) for item in value]
        return self._secret.sub("•••", value) if self._secret and isinstance(value, str) else value

    def _grid(self, grid: Json, height: int) -> list[int]:
        if id(grid) not in self._grids:
            rows: list[list[tuple[int, int, str]]] = [[] for _ in range(height)]
            for run in grid.get("value", {}).get("regions", ()):
                rect = Rect(**run["rect"])
                for row in rows[rect.row : rect.row + rect.height]:
                    row.append((rect.column, rect.width, run["recipientId"]))
            self._grids[id(grid)] = [self._tables["hits"][tuple(row)] for row in rows]
        return self._grids[id(grid)]
