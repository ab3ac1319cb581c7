"""A trace as JSON in which whatever repeats, even on another row, is stored once.

Format 2. `moments` refer by index into the tables:
  rows:     runs of [style, text or a list of cells]. A wide character's second cell is "".
  nodes:    [facts, width, height, visible rectangle relative to the intended one, children].
            A child or a root is [node, row, column], relative to its parent. A null size: no place.
  hits:     one row of the hit grid, as [column, width, recipient's id].
  locators: source text, or null where none is certain. A moment lists them in document order.
"""

from __future__ import annotations

import json
from collections.abc import Hashable
from dataclasses import replace
from itertools import groupby
from typing import Any

from twinstrument.model.ir import Rect
from twinstrument.testing._terminal.screen import Row, Screen, Style
from twinstrument.testing._terminal.themes import THEMES, DefaultColours
from twinstrument.testing._trace import Helpers, Moment, Trace
from twinstrument.testing._trace.comparison import Comparison, differences
from twinstrument.testing._trace.steps import StepPacker
from twinstrument.testing._tree.geometry import known_rect
from twinstrument.testing._tree.snapshot import Json

FORMAT = 2
# Generating locators is the one cost that does not shrink when frames are alike.
MOST_LOCATED_NODES = 30_000

_TABLES = ("styles", "rows", "facts", "nodes", "hits", "locators")
# The protocol's own vocabulary. To mask a word of it would give the secret away.
_OUR_WORDS = frozenset(
    {"id", "role", "state", "status", "reason", "sensitivity", "actions", "inputRecipes", "p", "px"}
    | {"frameworkType", "labelledBy", "describedBy"}
)
_Placement = tuple[int, int, int]
_Own = tuple[tuple[object, ...], Rect | None]


class _Table(dict[Hashable, int]):
    def __missing__(self, key: Hashable) -> int:
        self[key] = len(self)
        return self[key]


def _coloured(style: Style, colours: DefaultColours) -> Style:
    """Spell a style's default colours out, as the page knows only those of the dark theme."""
    ink, paper = (
        usual if own is None else own for own, usual in zip(style[:2], colours, strict=True)
    )
    return Style(ink, paper, style.flags)


class Packer:
    def __init__(self, helpers: Helpers) -> None:
        self._helpers = helpers
        self._tables = {name: _Table() for name in _TABLES}
        # By address: frames share what did not change, and all of it is kept alive.
        self._rows: dict[tuple[int, DefaultColours], tuple[int, Row]] = {}
        self._nodes: dict[int, _Own] = {}
        self._grids: dict[tuple[int, int], list[int]] = {}
        self._locators: dict[int, list[int]] = {}

    def pack(self, trace: Trace) -> Json:
        self._locate(trace)
        moments = [self._moment(moment, trace.started) for moment in trace.moments]
        steps = StepPacker(trace, self._helpers).pack()
        for packed, step in zip(steps["steps"], trace.steps, strict=True):
            packed["comparison"] = step.comparison and self._comparison(step.comparison)
        tables: Json = {name: list(table) for name, table in self._tables.items()}
        tables["facts"] = [json.loads(text) for text in tables["facts"]]
        return {"format": FORMAT} | steps | tables | {"moments": moments}

    def _locate(self, trace: Trace) -> None:
        """The frames of failures come first, then those of other steps, each newest first."""
        steps = sorted(trace.steps, key=lambda step: step.error is not None)[::-1]
        of_steps = [trace.moment(n) for step in steps for n in (step.after, step.before)]
        left = MOST_LOCATED_NODES
        for moment in filter(None, [*of_steps, *reversed(trace.moments)]):
            if left > 0 and moment.frame and id(moment.frame.snapshot) not in self._locators:
                tree = replace(moment.frame).tree  # a copy, or each frame would keep its tree
                locator = self._helpers.locators(tree)
                found = [locator(node) for root in tree.roots for node in root.walk()]
                self._locators[id(moment.frame.snapshot)] = [
                    self._tables["locators"][each and f"app.{each}"] for each in found
                ]
                left -= len(found)

    def _comparison(self, comparison: Comparison) -> Json:
        expected, actual = comparison.screens()
        return {
            "expected": self._picture(expected),
            "actual": self._picture(actual),
            "differences": differences(expected.cells, actual.cells),
        }

    def _picture(self, screen: Screen) -> Json:
        cells = self._helpers.without_secrets(screen).cells
        return {"columns": screen.columns, "rows": self._screen(cells, screen.colours)}

    def _moment(self, moment: Moment, started: float) -> Json:
        screen, frame = moment.screen, moment.frame
        packed = self._picture(screen) | {
            "ms": round((moment.time - started) * 1000),
            "cursor": screen.cursor if screen.cursor_visible else None,
            "hasMouse": moment.has_mouse,
        }
        if frame is None:
            return packed
        snapshot = frame.snapshot
        # Later output may have scrolled the layout away from where the frame had it.
        on_viewport = snapshot["coordinateSpace"].get("value") == "viewport-cells"
        on_viewport &= not replace(frame, screen=moment.screen).is_displaced
        return packed | {
            "revision": snapshot["revision"],
            "isFrame": moment.is_frame,
            "onViewport": on_viewport,
            "roots": self._tree(snapshot["nodes"]),
            "hits": self._grid(snapshot["hitGrid"], screen.rows),
            "locators": self._locators.get(id(snapshot)),
        }

    def _screen(self, rows: tuple[Row, ...], colours: DefaultColours) -> list[int]:
        for row in rows:
            if (id(row), colours) not in self._rows:
                self._rows[id(row), colours] = self._row(row, colours), row
        return [self._rows[id(row), colours][0] for row in rows]

    def _row(self, row: Row, colours: DefaultColours) -> int:
        runs = []
        for style, cells in groupby(row, lambda cell: cell.style):
            texts = tuple(cell.text for cell in cells)
            joined = "".join(texts)
            is_plain = joined.isascii() and len(joined) == len(texts)
            shown = style if colours == THEMES["dark"] else _coloured(style, colours)
            runs.append((self._tables["styles"][shown], joined if is_plain else texts))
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
            return {
                key: item if key in _OUR_WORDS else self._cleaned(item)
                for key, item in value.items()
                if key != "evidence"
            }
        if isinstance(value, list):
            return [self._cleaned(item) for item in value]
        return self._helpers.hidden_in(value) if isinstance(value, str) else value

    def _grid(self, grid: Json, height: int) -> list[int]:
        if (key := (id(grid), height)) not in self._grids:
            rows: list[list[tuple[int, int, str]]] = [[] for _ in range(height)]
            for run in grid.get("value", {}).get("regions", ()):
                rect = Rect(**run["rect"])
                for row in rows[rect.row : rect.row + rect.height]:
                    row.append((rect.column, rect.width, run["recipientId"]))
            self._grids[key] = [self._tables["hits"][tuple(row)] for row in rows]
        return self._grids[key]
