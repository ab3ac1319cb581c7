"""Hooks that note who drew what, and where, while the framework lays out a frame.

They run for every container of every frame, so they only store references.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from prompt_toolkit.formatted_text.utils import split_lines

from twinstrument.probes.subjects import by_class

if TYPE_CHECKING:
    from types import FrameType

    from prompt_toolkit.document import Document
    from prompt_toolkit.formatted_text import StyleAndTextTuples
    from prompt_toolkit.layout import BufferControl
    from prompt_toolkit.layout.containers import WindowRenderInfo
    from prompt_toolkit.layout.screen import Screen, WritePosition
    from prompt_toolkit.shortcuts import PromptSession

    from twinstrument.model.ir import Rect
    from twinstrument.probes.prompt_toolkit.listings import Lister
    from twinstrument.probes.prompt_toolkit.text import Fragments


class Viewport(NamedTuple):
    """The part of an off-screen drawing that a ScrollablePane copied to its own screen."""

    screen: Screen
    position: WritePosition
    width: int
    scroll: int
    extent: int


class Drawn:
    """One call of a container's `write_to_screen`."""

    # Most records never set these, and class-level defaults cost nothing.
    call: FrameType | None = None  # set for a foreign container, whose code has no hooks
    callee: Drawn | None = None  # the foreign container that it is calling
    viewport: Viewport | None = None
    has_own_handler = False  # a mouse handler that is not a stock Window's
    order = 0  # when it was painted, from 1
    floats = False  # it may have been painted over something else
    sticks_out = False  # a float in it was painted outside it
    covered: tuple[Rect, ...] = ()  # as in `ir.Child`
    # Of a Window:
    is_deferred = False
    fills = False  # it painted every one of its cells
    info: WindowRenderInfo | None = None
    lines: list[StyleAndTextTuples] | None = None  # the lines of content that it drew
    prefix: StyleAndTextTuples | None = None  # what it drew before the content's first line

    def __init__(self, container: Any, screen: Screen | None, position: Any) -> None:
        self.container = container
        self.screen = screen
        self.position: WritePosition = position
        self.children: list[Drawn] = []


class Field:
    """What the hooks saw of a buffer, or of one control that shows it, in this frame."""

    masked = False
    session: PromptSession[Any] | None = None
    message: Fragments = ()
    question: str | None = None  # a name that a library of questions has given it
    single_line = False  # Enter never reaches it
    document: Document | None = None  # what the control gave to its processors
    previews: BufferControl | None = None  # of a search field that draws the match after its text

    def __init__(self) -> None:
        # By processor, because a control runs each of them several times in a frame.
        self.before: dict[int, Fragments] = {}
        self.after: dict[int, Fragments] = {}


class Recording:
    """All that the hooks saw of one frame."""

    def __init__(self) -> None:
        self.top = self.current = Drawn(None, None, None)  # the renderer itself
        self.stack: list[Drawn] = []
        self.deferred: dict[int, list[Drawn]] = {}  # by the draw function's address
        # Holding a handler keeps its address from being used again.
        self.handlers: dict[int, tuple[object, int]] = {}  # with an index into `recipients`
        self.recipients: list[Drawn] = []
        self.ranges: list[tuple[int, ...]] = []  # all that stock code did to the handler table
        self.has_foreign = False
        self.has_floats = False
        self.paint_count = 0
        self.fields: dict[int, Field] = {}  # by the address of a buffer or its control
        self.last_processed: BufferControl | None = None
        self.listers: dict[int, Lister] = {}  # by the control's address
        self.collected: dict[int, dict[Any, Any]] = {}  # what a lister collects bit by bit


class _ThreadState(threading.local):
    recording: Recording | None = None


this_thread = _ThreadState()


def laying_out(container: object, screen: Screen, position: WritePosition) -> None:
    """The renderer is about to call the layout, perhaps for the second time in one redraw."""
    if (recording := this_thread.recording) is not None:
        recording.top = recording.current = Drawn(None, None, None)
        offer(container, screen, position)


def enter(container: object, screen: Screen, position: WritePosition) -> None:
    """A stock `write_to_screen` begins."""
    recording = this_thread.recording
    if recording is None:
        return
    parent = recording.current
    recording.stack.append(parent)
    if parent.callee is not None or parent.call is not None:
        parent = _foreign_caller(parent.callee or parent, sys._getframe(2))
        if parent.container is container and parent.info is None:  # a call through `super()`
            recording.current = parent
            parent.screen, parent.position = screen, position
            return
    recording.current = drawn = Drawn(container, screen, position)
    parent.children.append(drawn)


def hold() -> None:
    """Remember the current record, for `leave` to restore."""
    if (recording := this_thread.recording) is not None:
        recording.stack.append(recording.current)


def leave() -> None:
    recording = this_thread.recording
    if recording is not None and recording.stack:
        recording.current = recording.stack.pop()


def offer(child: object, screen: Screen, position: WritePosition) -> None:
    """A stock container is about to call a child, which may have no hooks of its own."""
    recording = this_thread.recording
    if recording is None:
        return
    parent = recording.current
    if not _is_foreign(type(child)):
        parent.callee = None
        return
    recording.has_foreign = True
    parent.callee = _foreign_record(child, screen, position, sys._getframe(1))
    parent.children.append(parent.callee)


@by_class
def _is_foreign(cls: Any) -> bool:
    return not _is_stock(getattr(cls.write_to_screen, "__globals__", {}))


def _is_stock(namespace: dict[str, Any]) -> bool:
    return str(namespace.get("__name__")).startswith("prompt_toolkit.")


def _foreign_record(container: object, screen: Any, position: Any, call: FrameType) -> Drawn:
    drawn = Drawn(container, screen, position)
    drawn.call = call
    return drawn


def _foreign_caller(outermost: Drawn, frame: FrameType | None) -> Drawn:
    """Return the record of the innermost foreign container that is drawing.

    One foreign container may call another with no hook in between. Their arguments are then read
    from the call stack, which spares us wrapping the methods of an app's classes.
    """
    calls = []
    while frame is not None and not _is_stock(frame.f_globals):
        if frame.f_code.co_name == "write_to_screen" and frame.f_code.co_argcount > 3:
            calls.append(frame)
        frame = frame.f_back
    parent = outermost
    for call in reversed(calls):
        container, screen, _, position = map(call.f_locals.get, call.f_code.co_varnames[:4])
        if container is parent.container or not hasattr(position, "ypos"):
            continue
        if not (parent.children and parent.children[-1].call is call):
            parent.children.append(_foreign_record(container, screen, position, call))
        parent = parent.children[-1]
    return parent


def _foreign_origin(drawn: Drawn) -> Drawn | None:
    """Return the foreign container that called the hooked function, if one did."""
    if drawn.callee is None and drawn.call is None:
        return None
    caller = sys._getframe(3)
    return None if _is_stock(caller.f_globals) else _foreign_caller(drawn.callee or drawn, caller)


def defer(draw: Callable[[], None]) -> None:
    if (recording := this_thread.recording) is not None:
        drawn = _foreign_origin(recording.current) or recording.current
        recording.deferred.setdefault(id(draw), []).append(drawn)


def resume(draw: Callable[[], None]) -> None:
    """A deferred drawing begins: it belongs to whoever queued it."""
    recording = this_thread.recording
    if recording is not None and (queued := recording.deferred.get(id(draw))):
        recording.current = drawn = queued.pop(0)
        drawn.callee, drawn.is_deferred = None, True


def scrolled(screen: Screen, position: WritePosition, width: int, scroll: int, extent: int) -> None:
    if (recording := this_thread.recording) is not None:
        recording.current.viewport = Viewport(screen, position, width, scroll, extent)
        recording.ranges.append((position.xpos, position.ypos, position.height, width, scroll))
        recording.paint_count += 1
        recording.current.order = recording.paint_count
        recording.current.floats = True


def offscreen() -> None:
    """A ScrollablePane begins to draw on a screen, and into a handler table, of its own."""
    if (recording := this_thread.recording) is not None:
        recording.ranges.append(())


def painting() -> None:
    if (recording := this_thread.recording) is not None:
        recording.current.lines = []
        recording.current.info = None


def line(fragments: StyleAndTextTuples) -> None:
    if (recording := this_thread.recording) is not None:
        drawn = recording.current
        if drawn.info is None and drawn.lines is not None:  # margins are drawn afterwards
            drawn.lines.append(fragments)


def prefixed(line_number: int, fragments: StyleAndTextTuples) -> None:
    if line_number == 0 and (recording := this_thread.recording) is not None:
        recording.current.prefix = fragments


def margin_drawn(margin: object, fragments: StyleAndTextTuples) -> None:
    recording = this_thread.recording
    if recording is not None and hasattr(margin, "get_prompt"):
        drawn = recording.current
        drawn.prefix = drawn.prefix or next(iter(split_lines(fragments)))


def painted(window: Any, position: WritePosition, info: WindowRenderInfo, erased: bool) -> None:
    """A Window has drawn its body, at the size to which `dont_extend_*` shrank it."""
    recording = this_thread.recording
    if recording is not None and (drawn := recording.current).container is window:
        drawn.position, drawn.info = position, info
        drawn.order = recording.paint_count = recording.paint_count + 1
        if erased or drawn.is_deferred:
            drawn.fills = erased or (type(window.char) is str and window.char != "")
            drawn.floats = recording.has_floats = True


def handled(handler: object, *cells: int) -> None:
    """A mouse handler is given a range of cells."""
    if (recording := this_thread.recording) is not None:
        drawn = recording.current
        if recording.has_foreign and (foreign := _foreign_origin(drawn)) is not None:
            foreign.has_own_handler, drawn = True, foreign
        recording.handlers[id(handler)] = handler, len(recording.recipients)
        recording.recipients.append(drawn)
        recording.ranges.append(cells)


def forwarded(wrapper: object, handler: object) -> None:
    """A ScrollablePane has wrapped a handler of its content."""
    recording = this_thread.recording
    if recording is not None and (known := recording.handlers.get(id(handler))) is not None:
        recording.handlers[id(wrapper)] = wrapper, known[1]
