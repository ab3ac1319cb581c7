"""Hooks on the renderer: when a frame is complete, and where on the terminal it stands."""

from __future__ import annotations

import weakref
from functools import partial
from threading import RLock
from typing import TYPE_CHECKING, Any, Literal

from twinstrument.model.ir import CursorPlace, Frame, Rect
from twinstrument.probes import outlet, widths
from twinstrument.probes.prompt_toolkit.applications import Applications
from twinstrument.probes.prompt_toolkit.pointer import Pointer
from twinstrument.probes.prompt_toolkit.recording import Recording, this_thread
from twinstrument.probes.prompt_toolkit.tree import TreeBuilder

if TYPE_CHECKING:
    from prompt_toolkit.application import Application
    from prompt_toolkit.data_structures import Size
    from prompt_toolkit.layout import Window
    from prompt_toolkit.output import Output
    from prompt_toolkit.renderer import Renderer

FRAMEWORK = "prompt_toolkit"

_CURSOR_SHAPES: dict[str, Literal["block", "underline", "bar"]] = {
    "BLOCK": "block",
    "UNDERLINE": "underline",
    "BEAM": "bar",
}


class _Placement:
    """What is known of the row on which a renderer began to draw, since its last reset."""

    def __init__(self) -> None:
        self.request: object = None  # the framework's future for the cursor report that counts
        self.first_row: int | None = None
        self.tallest = 0
        self.size: Size | None = None

    def origin(self, size: Size, height: int) -> int | None:
        """Return the terminal row of the layout's first row, once it has been drawn this high."""
        if self.size is not None and self.size != size:  # resized, and not yet reset
            self.request, self.first_row, self.tallest = None, None, 0
        self.size = size
        self.tallest = max(self.tallest, min(height, size.rows))
        # `rows_above_layout` forgets that a layout which has shrunk once scrolled the terminal.
        lowest = size.rows - self.tallest
        if lowest == 0:
            return 0
        return None if self.first_row is None else min(self.first_row, lowest)


class _Draw:
    """A redraw in progress on some thread."""

    def __init__(self, renderer: Renderer, observed: bool) -> None:
        self.renderer = renderer
        self.observed = observed
        self.outer = this_thread.recording
        self.recording = Recording() if observed else None
        self.depth = 1


_placements: weakref.WeakKeyDictionary[Renderer, _Placement] = weakref.WeakKeyDictionary()
_draws: dict[int, _Draw] = {}  # by the renderer's address
_on_screen: weakref.ref[Renderer] | None = None  # whose tree was published last
_applications = Applications()
_publishing = RLock()  # each application may have a thread of its own


def draws_on_our_terminal(output: Output) -> bool:
    try:
        return outlet.is_our_terminal(output.fileno())
    except (NotImplementedError, OSError, ValueError, AttributeError):  # a dummy or a closed file
        return False


def begin(renderer: Renderer) -> None:
    """`Application._redraw` begins, or `Renderer.render`, which an app may also call itself."""
    if (draw := _draws.get(id(renderer))) is not None:
        draw.depth += 1
        return
    observed = outlet.consumer is not None and draws_on_our_terminal(renderer.output)
    draw = _draws[id(renderer)] = _Draw(renderer, observed)
    this_thread.recording = draw.recording
    if observed:
        outlet.begin_draw()
        widths.announce("prompt_toolkit")


def end(renderer: Renderer) -> None:
    if (draw := _draws.get(id(renderer))) is None:
        return
    draw.depth -= 1
    if draw.depth == 0:
        del _draws[id(renderer)]
        this_thread.recording = draw.outer
        if draw.observed:
            outlet.end_draw()


def flushed(renderer: Renderer, app: Application[Any], is_done: bool) -> None:
    """`render` has written the frame. Within a redraw it waits for the layout's parent links."""
    draw = _draws.get(id(renderer))
    if draw is not None and draw.depth == 1 and not is_done:
        publish(renderer, app)


def publish(renderer: Renderer, app: Application[Any]) -> None:
    global _on_screen
    draw, screen, size = _draws.get(id(renderer)), renderer._last_screen, renderer._last_size
    if draw is None or draw.recording is None or screen is None or size is None:
        return  # the last frame of a prompt resets the renderer
    if outlet.consumer is None or not draw.recording.top.children:
        return
    previous = _on_screen() if _on_screen else None
    if previous is not renderer:
        if previous is not None:
            _placements.pop(previous, None)  # we have moved its cursor
        _on_screen = weakref.ref(renderer)

    placement = _placements.setdefault(renderer, _Placement())
    origin = placement.origin(size, size.rows if renderer._in_alternate_screen else screen.height)
    top = origin or 0
    pointer = None if origin is None else Pointer.of(renderer, app.layout, draw.recording)
    builder = TreeBuilder(app, draw.recording, pointer)
    roots, focus = builder.roots(top, Rect(top, 0, size.columns, size.rows - top))
    cursor = _cursor(renderer, top, size) if screen.show_cursor else None
    frame = Frame(FRAMEWORK, size.columns, size.rows, roots, focus, cursor, origin is not None)
    with _publishing:
        outlet.publish(_applications.drew(renderer, frame), _writer(renderer.output))


def visible_windows() -> list[Window]:
    """Return the windows of the frame that was published last."""
    renderer = _on_screen() if _on_screen else None
    screen = renderer._last_screen if renderer else None
    return screen.visible_windows if screen else []


def _cursor(renderer: Renderer, top: int, size: Size) -> CursorPlace | None:
    row, column = top + renderer._cursor_pos.y, renderer._cursor_pos.x
    if not (0 <= row < size.rows and 0 <= column < size.columns):
        return None
    name = getattr(renderer._last_cursor_shape, "name", "")
    return CursorPlace(row, column, _CURSOR_SHAPES.get(name.removeprefix("BLINKING_")))


def _writer(output: Output) -> outlet.Writer:
    return outlet.Writer(partial(_send, output), output.fileno())


def _send(output: Output, text: str) -> None:
    output.write_raw(text)  # never `sys.stdout`, which `patch_stdout` replaces
    output.flush()


def was_reset(renderer: Renderer, leaves_screen: bool) -> None:
    """The renderer has forgotten what it drew, which is now erased or mere text."""
    global _on_screen
    _placements.pop(renderer, None)
    # Only a resize keeps the screen, and it draws again at once.
    if not leaves_screen or renderer not in _applications:
        return
    if _on_screen is not None and _on_screen() is renderer:
        _on_screen = None
    if outlet.consumer is not None and draws_on_our_terminal(renderer.output):
        rows, columns = renderer.output.get_size()
        with _publishing:
            frame = _applications.left(renderer, Frame(FRAMEWORK, columns, rows, focus=()))
            outlet.publish(frame, _writer(renderer.output))


def asked_for_cursor(renderer: Renderer) -> None:
    placement = _placements.setdefault(renderer, _Placement())
    placement.request = renderer._waiting_for_cpr_futures[-1]


def cursor_reported(renderer: Renderer, row: int, column: int) -> None:
    """Take the row only from the answer to the request made since the last reset."""
    placement, waiting = _placements.get(renderer), renderer._waiting_for_cpr_futures
    if placement is None:
        return
    if not waiting:
        # One answer too many. If it is no function key, the one that we took was an older one.
        if row > 1 or column == 1:
            placement.first_row = None
    elif waiting[0] is placement.request:
        # From any other column the first line is drawn shifted, and the framework does not know.
        placement.first_row = row - 1 if column == 1 else None
