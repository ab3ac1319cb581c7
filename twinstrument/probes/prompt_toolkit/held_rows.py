"""Read the lines that a window had no room for, from the content that it last drew.

This runs on the census's thread when a test asks, and calls none of the app's code.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from twinstrument.model.ir import MOST_HELD_ROWS, HeldRow, Object
from twinstrument.probes.prompt_toolkit import terminal
from twinstrument.probes.prompt_toolkit.notes import existing_notes, shape
from twinstrument.probes.prompt_toolkit.text import plain

if TYPE_CHECKING:
    from prompt_toolkit.layout.containers import WindowRenderInfo

# The content of any other control may run the app's code for each line.
_BUILT_LINES = "FormattedTextControl.create_content.<locals>.get_content.<locals>.<lambda>"
_SEPARATOR = Object(0, shape("Separator"), 0, 0)


def rows_of(subject: Object) -> list[HeldRow] | None:
    """Return every line of a window, or None if the window is not found."""
    if (info := _render_info(subject)) is None:
        return None
    items = {child.object.kind: child.object for child in subject.children}.values()
    size = max((item.facts.set_size or 0 for item in items), default=0)
    objects = [*items, _SEPARATOR] if size else [subject, *items]
    content = info.ui_content
    is_built = getattr(content.get_line, "__qualname__", "") == _BUILT_LINES
    # A text that quotes a password is withheld, and a fuzzy list builds only the lines in view.
    is_whole = size <= content.line_count if size else bool(subject.facts.text)
    if not (is_built and is_whole) or content.line_count > MOST_HELD_ROWS:
        return [HeldRow(objects if items or subject.facts.text else None)]
    drawn, rows = set(info.displayed_lines), []
    for number in range(content.line_count):
        line = content.get_line(number)
        # An item's name is some of its line's words, between marks.
        pieces = [w for each in line for w in plain([each]).split()] if size else [plain(line)]
        rows.append(HeldRow(objects, pieces, number in drawn))
    if size and size != content.line_count:  # a name may go on over several lines
        rest = [piece for row in rows if not row.is_drawn for piece in row.pieces or ()]
        rows.append(HeldRow(objects, rest))
    return rows


def _render_info(subject: Object) -> WindowRenderInfo | None:
    for window in terminal.visible_windows():
        notes = existing_notes(id(window))
        if notes and notes.last and notes.last.identity == subject.identity:
            return window.render_info
    return None
