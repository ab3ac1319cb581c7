"""A snapshot, read as a tree. Wherever a fact is not known, it is None."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from twinstrument.model.ir import Rect
from twinstrument.testing._terminal.mouse import Position
from twinstrument.testing._tree.geometry import area, cells_of, known_rect
from twinstrument.testing._tree.snapshot import Json


class Node:
    __slots__ = ("children", "id", "name", "parent", "role", "wire")

    def __init__(self, wire: Json) -> None:
        self.wire = wire
        self.id: str = wire["id"]
        self.role: str = wire["role"]
        self.name: str = wire["name"]
        self.parent: Node | None = None
        self.children: Sequence[Node] = ()  # a list for each leaf would slow the collector

    def __repr__(self) -> str:
        return f"<{self.role} {self.name!r}>"

    @property
    def state(self) -> Json:
        state: Json = self.wire.get("state", {})
        return state

    @property
    def value(self) -> str | None:
        seen = self.wire.get("value", {})
        return seen["value"] if seen.get("status") == "known" and not self.is_cut("value") else None

    @property
    def masked(self) -> bool:
        return bool(self.wire.get("value", {}).get("sensitivity") == "sensitive")

    @property
    def framework_type(self) -> str:
        return str(self.wire.get("frameworkType", ""))

    @property
    def displayed(self) -> bool:
        """False for what the framework left out, true for what has merely scrolled away."""
        return self.wire["geometry"]["displayed"].get("value") is not False

    @property
    def opaque(self) -> bool:
        return bool(self.wire.get("opaqueChildren"))

    @property
    def omits(self) -> bool:
        """Whether it holds something that the framework left out, and that has no node."""
        return "twinstrument:hidden" in self.wire.get("extended", {}) or self.is_cut("hidden")

    @property
    def route_unknown(self) -> bool:
        """Whether a press that the hit grid leaves with this node may go further."""
        return "twinstrument:route" in self.wire.get("extended", {})

    @property
    def intended_rect(self) -> Rect | None:
        return known_rect(self.wire["geometry"]["intendedRect"])

    @property
    def visible_rect(self) -> Rect | None:
        return known_rect(self.wire["geometry"]["visibleRect"])

    @property
    def visible(self) -> bool | None:
        if not self.displayed or self.state.get("hidden"):
            return False
        rect = self.visible_rect
        return None if rect is None else area(rect) > 0

    @property
    def domain_state(self) -> Json:
        """What an annotation's `state` gave."""
        extended = self.wire.get("extended", {})
        return {key: extended[key] for key in extended if not key.startswith("twinstrument:")}

    def source_of(self, field: str) -> str | None:
        """Return who stated a field: the framework, a recognizer or an annotation."""
        source: str | None = self.wire.get("px", {}).get(field, self.wire.get("p"))
        return source

    def is_cut(self, field: str) -> bool:
        """Tell whether some of a field did not fit the protocol's limits."""
        return field in self.wire.get("extended", {}).get("twinstrument:cut", ())

    def recipe(self, action: str) -> list[Json] | None:
        """Return the steps that perform an action on this node while it has the focus."""
        recipes = self.wire.get("inputRecipes", ())
        return next((recipe["steps"] for recipe in recipes if recipe["action"] == action), None)

    def walk(self) -> Iterator[Node]:
        """Yield this node and everything under it, in document order."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting.extend(reversed(node.children))

    def ancestors(self) -> Iterator[Node]:
        node = self
        while node.parent is not None:
            node = node.parent
            yield node


class Tree:
    def __init__(self, snapshot: Json, screen_text: str = "") -> None:
        self.snapshot, self.screen_text = snapshot, screen_text
        self.text_at_frame = screen_text  # `screen_text` may have been printed over since
        self.is_displaced = False
        # Asks the app for the rows of a list, drawn or not, by the list's id. None: not known.
        self.ask_for_rows: Callable[[str], list[Any] | None] = lambda node_id: None
        self.nodes = [Node(wire) for wire in snapshot["nodes"]]
        self.by_id = {node.id: node for node in self.nodes}
        families: dict[Node | None, list[Node]] = defaultdict(list)
        for node in self.nodes:
            node.parent = self.by_id.get(node.wire.get("parentId", ""))
            families[node.parent].append(node)
        self.roots = families[None]
        for parent, children in families.items():
            if parent is not None:
                parent.children = children

    @property
    def focused(self) -> Node | None:
        return next((node for node in self.nodes if node.state.get("focused")), None)

    @cached_property
    def knows_focus(self) -> bool:
        """A probe that knows the focus says so of every node that could have it."""
        return any("focused" in node.state for node in self.nodes)

    @property
    def on_viewport(self) -> bool:
        """Whether rectangles count from the terminal's corner, and not from the layout's."""
        return bool(self.snapshot["coordinateSpace"].get("value") == "viewport-cells")

    @property
    def is_disturbed(self) -> bool:
        """Whether output that is not the framework's is known to have changed the screen."""
        return self.is_displaced or self.screen_text is not self.text_at_frame

    def find(self, role: str, name: str | None = None) -> list[Node]:
        """Return the nodes with this role and, if it is given, exactly this name."""
        return [node for node in self.nodes if node.role == role and name in (None, node.name)]

    def hit_runs(self) -> Iterator[tuple[Rect, str]]:
        """Yield each stretch of cells, with the id of the node that gets a press on it."""
        for run in self.snapshot["hitGrid"].get("value", {}).get("regions", ()):
            yield Rect(**run["rect"]), run["recipientId"]

    def cells(self, node: Node) -> list[Position]:
        """Return the cells on which a press goes to this node."""
        return [
            cell for rect, owner in self.hit_runs() if owner == node.id for cell in cells_of(rect)
        ]
