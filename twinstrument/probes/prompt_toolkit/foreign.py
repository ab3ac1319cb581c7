"""Windows whose drawing an app has replaced, so that no hook saw it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from prompt_toolkit.layout.screen import WritePosition

from twinstrument.model.ir import Rect
from twinstrument.probes.prompt_toolkit.notes import kind_for

if TYPE_CHECKING:
    from twinstrument.probes.prompt_toolkit.recording import Drawn

# Asking these for a line again is a look-up. Another control would run the app's code.
_CACHING_CONTROLS = "prompt_toolkit.layout.controls"


def recover(drawn: Drawn) -> None:
    """Fill the record from the `render_info` that such a window still has to leave behind.

    Call it only for one that has set a mouse handler, which proves that it drew in this frame.
    """
    window, given = drawn.container, drawn.position
    if "prompt_toolkit.Window" not in kind_for(type(window)).ancestry:
        return
    if getattr(window.content.create_content, "__module__", None) != _CACHING_CONTROLS:
        return
    info = window.render_info  # the app's own code made it, so it may be anything
    if getattr(info, "window", None) is not window:
        return
    body = Rect(info._y_offset, info._x_offset, info.window_width, info.window_height)
    if body.cut(Rect(given.ypos, given.xpos, given.width, given.height)) != body:
        return  # it describes another drawing of the same window
    shown = {line for line, _ in info.visible_line_to_row_col.values()}
    if shown and min(shown) != info.vertical_scroll:
        return
    numbers = range(
        info.vertical_scroll, min(max(shown, default=-1) + 1, info.ui_content.line_count)
    )
    drawn.lines = [info.ui_content.get_line(number) for number in numbers]
    drawn.info, drawn.position = info, WritePosition(body.column, body.row, body.width, body.height)
