"""Hooks on the way of a mouse event: the renderer's table, and then the Window that admits it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from twinstrument.channel import control
from twinstrument.probes import delivery, outlet
from twinstrument.probes.prompt_toolkit.notes import existing_notes
from twinstrument.probes.prompt_toolkit.pointer import has_own_control

if TYPE_CHECKING:
    from prompt_toolkit.layout.containers import Window
    from prompt_toolkit.layout.screen import WritePosition
    from prompt_toolkit.mouse_events import MouseEvent
    from prompt_toolkit.renderer import Renderer


def dispatching(renderer: Renderer, handler: object, row: int, column: int) -> None:
    """The handler at this cell of the layout is about to be called."""
    if control.channel is None or outlet.frame is None:
        return
    delivery.watching(True)
    if not str(getattr(handler, "__module__", "")).startswith("prompt_toolkit.layout.containers"):
        path = delivery.routed(outlet.frame.roots, (row + renderer.rows_above_layout, column))
        # A ScrollablePane's wrapper may lead to a stock Window, which speaks for itself.
        if path and path[-1].facts.handles_presses:
            delivery.reached(path, is_own=True)


def admitted(window: Window, position: WritePosition, event: MouseEvent) -> None:
    """A Window has found itself in the modal area, and hands the event to its control."""
    notes = existing_notes(id(window))
    if control.channel is None or notes is None or notes.last is None:
        return
    # An item has no handler of its own: the control finds it as its route says.
    cell = event.position.y - position.ypos, event.position.x - position.xpos
    path = delivery.path_to(notes.last.identity)
    item = delivery.routed(notes.last.children, cell)
    delivery.reached(path and path + item, is_own=has_own_control(window))
