"""Hooks in urwid's two terminal screens, raw and curses, which mark where a frame ends."""

from __future__ import annotations

import os
import weakref
from functools import partial
from typing import Any

from twinstrument.channel import control, diagnostics
from twinstrument.model.ir import Frame
from twinstrument.probes import outlet, widths
from twinstrument.probes.outlet import Writer
from twinstrument.probes.urwid import methods
from twinstrument.probes.urwid.frames import FRAMEWORK, frame_of

_STDOUT = 1


class _Screen:
    """What we know of one screen. It keeps no canvas alive."""

    def __init__(self) -> None:
        self.drawn: weakref.ref[Any] | None = None  # the canvas that was last written in full
        self.root: Any = None  # the main loop's top widget, for the length of one draw
        self.is_direct = False  # likewise: that loop hands all input to it, unchanged
        self.published: tuple[int, int] | None = None  # the size of the frame that is on it
        self.has_written = True  # as far as we know, since its last frame was published
        self.refused = False


def _state(screen: Any) -> _Screen:
    state: _Screen | None = screen.__dict__.get("_tw_state")
    if state is None:
        state = screen.__dict__["_tw_state"] = _Screen()
    return state


def rendered_by(main_loop: Any) -> None:
    """Name the widget behind the next canvas, in case it is one that leaves no label."""
    screen = main_loop.screen
    if hasattr(screen, "_mouse_tracking_enabled"):  # one of the two screens that we hook
        state = _state(screen)
        state.root = main_loop._topmost_widget
        state.is_direct = getattr(main_loop, "_input_filter", None) is None and all(
            methods.resolve(main_loop, name).stock for name in ("input_filter", "process_input")
        )


def begin_draw() -> None:
    outlet.begin_draw()
    widths.announce("urwid")


def begin_curses_draw(screen: Any, canvas: Any) -> None:
    """Begin a frame. curses sends only what differs, so nothing for the canvas that it has."""
    begin_draw()
    if getattr(screen, "keep_cache_alive_link", None) is not canvas:
        may_write(screen)


def may_write(screen: Any) -> None:
    _state(screen).has_written = True


def raw_written(screen: Any, canvas: Any) -> None:
    may_write(screen)  # a subclass may have a `write` of its own
    written(screen, canvas)


def written(screen: Any, canvas: Any) -> None:
    """Mark the one path through `draw_screen` on which the whole canvas reaches the terminal."""
    _state(screen).drawn = weakref.ref(canvas)


def end_raw_draw(screen: Any, size: tuple[int, int], canvas: Any) -> None:
    try:
        # Also true when urwid skipped a canvas that is on the terminal already. State that is not
        # painted may have changed all the same.
        if screen.screen_buf and screen._screen_buf_canvas is canvas:
            top = 0
            if screen._rows_used is not None:  # partial-screen mode
                top = getattr(screen, "_frame_origin", None)  # type: ignore[assignment]
                if top is not None:
                    size = (size[0], screen._frame_terminal_rows)
            _publish(screen, size, canvas, top, _raw_writer(screen))
    finally:
        _state(screen).root = None
        outlet.end_draw()


def end_curses_draw(screen: Any, size: tuple[int, int], canvas: Any) -> None:
    try:
        if getattr(screen, "keep_cache_alive_link", None) is canvas:
            _publish(screen, size, canvas, 0, _curses_writer())
    finally:
        state = _state(screen)
        state.root = state.drawn = None
        outlet.end_draw()


def raw_stopped(screen: Any) -> None:
    _withdraw(screen, _raw_writer(screen))


def curses_stopped(screen: Any) -> None:
    _withdraw(screen, _curses_writer())


def _publish(
    screen: Any, size: tuple[int, int], canvas: Any, top: int | None, writer: Writer | None
) -> None:
    state = _state(screen)
    if outlet.consumer is None or state.drawn is None or state.drawn() is not canvas:
        return
    if writer is None:
        if not state.refused:
            state.refused = True
            diagnostics.log("urwid draws to something other than this process's terminal: no tree")
        return
    is_direct = state.root is not None and state.is_direct
    frame = frame_of(canvas, size, top, state.root, intercepted=not is_direct)
    state.published = size
    # Our own driver pairs each frame with the screen anew, in case the app itself has printed.
    outlet.publish(frame, writer._replace(is_silent=not state.has_written and not control.channel))
    state.has_written = False  # after the marker, which goes the same way


def _withdraw(screen: Any, writer: Writer | None) -> None:
    state = _state(screen)
    size, state.published, state.drawn = state.published, None, None
    if size is not None and writer is not None:
        outlet.publish(Frame(FRAMEWORK, *size, focus=()), writer)


def _raw_writer(screen: Any) -> Writer | None:
    try:
        fileno = screen._term_output_file.fileno()
    except (AttributeError, OSError, ValueError):
        return None
    return Writer(partial(_send, screen), fileno) if outlet.is_our_terminal(fileno) else None


def _send(screen: Any, text: str) -> None:
    screen.write(text)
    screen.flush()


def _curses_writer() -> Writer | None:
    # curses writes to the descriptor itself, so a marker in `sys.stdout` would come out late.
    if not outlet.is_our_terminal(_STDOUT):
        return None
    return Writer(lambda text: os.write(_STDOUT, text.encode()), _STDOUT)
