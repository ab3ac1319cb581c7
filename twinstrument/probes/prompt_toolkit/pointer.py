"""Which cells the framework's own handler table and modal rule give to which container."""

from __future__ import annotations

import weakref
from itertools import groupby
from typing import TYPE_CHECKING, Any

from twinstrument.model.ir import Rect

if TYPE_CHECKING:
    from prompt_toolkit.data_structures import Size
    from prompt_toolkit.layout import Container, Layout
    from prompt_toolkit.renderer import Renderer

    from twinstrument.probes.prompt_toolkit.recording import Drawn, Recording

_Table = dict[int, list[Rect]]  # by index into a recording's recipients
_last_tables: weakref.WeakKeyDictionary[Renderer, tuple[object, _Table]]
_last_tables = weakref.WeakKeyDictionary()


def has_own_control(window: Any) -> bool:
    """Whether an app's own code gets the window's presses. It may do anything with them."""
    handler = getattr(window.content.mouse_handler, "__module__", "")
    return not handler.startswith("prompt_toolkit.")


def add_run(areas: list[Rect], row: int, column: int, width: int) -> None:
    """Add a run of cells, given in reading order, growing the rectangle above it if it fits."""
    if areas:
        above = areas[-1]
        if above[1] == column and above[2] == width and above[0] + above[3] == row:
            areas[-1] = Rect(above[0], column, width, above[3] + 1)
            return
    areas.append(Rect(row, column, width, 1))


def _read_table(renderer: Renderer, recording: Recording, shift: int, size: Size) -> _Table:
    areas: _Table = {}
    table, columns = renderer.mouse_handlers.mouse_handlers, range(size.columns)
    for row in range(-shift, size.rows - shift):
        if not (handlers := table.get(row)):  # indexing would insert
            continue
        column = 0
        for address, cells in groupby(map(id, map(handlers.get, columns))):
            width = len(list(cells))
            if (known := recording.handlers.get(address)) is not None:
                add_run(areas.setdefault(known[1], []), row, column, width)
            column += width
    return areas


class Pointer:
    """The routing of one frame, in the layout's coordinates."""

    def __init__(self, shift: int, areas: dict[Drawn, list[Rect]], layout: Layout) -> None:
        self.shift = shift  # the rows that the router takes to lie above the layout
        self.areas = areas
        # `walk_through_modal_area` would call each DynamicContainer's callback once more.
        self._parents = layout._child_to_parent
        root: Container = layout.current_window
        while not root.is_modal() and root in self._parents:
            root = self._parents[root]
        self.modal_root = root
        self._is_whole_layout = root is layout.container

    @classmethod
    def of(cls, renderer: Renderer, layout: Layout, recording: Recording) -> Pointer | None:
        """Return None if no press reaches anything."""
        screen, size = renderer._last_screen, renderer._last_size
        if not renderer._mouse_support_enabled or screen is None or size is None:
            return None
        if renderer._in_alternate_screen:
            shift = 0
        elif renderer._min_available_height > 0:
            shift = size.rows - max(renderer._min_available_height, screen.height)
        else:
            return None

        # Reading the table costs a step for each cell. The same ranges fill it in the same way.
        inputs, last = (shift, size, recording.ranges), _last_tables.get(renderer)
        if last is None or last[0] != inputs or recording.has_foreign:
            last = _last_tables[renderer] = inputs, _read_table(renderer, recording, shift, size)
        if recording.has_foreign:  # it may have written into the table itself
            del _last_tables[renderer]
        areas: dict[Drawn, list[Rect]] = {}
        for index, cells in last[1].items():
            drawn = recording.recipients[index]
            areas[drawn] = areas[drawn] + cells if drawn in areas else cells
        return cls(shift, areas, layout)

    def admits(self, window: Container, drawn_in_modal_root: bool) -> bool:
        """Whether a stock Window takes its presses. Outside the modal area it drops them."""
        if window is self.modal_root:
            return True
        if window not in self._parents:  # padding, or built afresh by a DynamicContainer
            return False
        if self._is_whole_layout or drawn_in_modal_root:
            return True
        ancestor: Container | None = window
        while ancestor is not None and ancestor is not self.modal_root:
            ancestor = self._parents.get(ancestor)
        return ancestor is not None
