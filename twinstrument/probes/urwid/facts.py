"""What a widget's own attributes say: one reader for each kind of stock widget."""

from __future__ import annotations

import re
from collections.abc import Callable
from operator import attrgetter
from typing import Any

from twinstrument.model.ir import NO_FACTS, Facts, Scroll, Slot
from twinstrument.probes import passwords
from twinstrument.probes.urwid import recipes
from twinstrument.probes.urwid.drawing import decoded, runs_of
from twinstrument.probes.urwid.members import row_count
from twinstrument.probes.urwid.methods import fields, kind_of, resolve
from twinstrument.probes.urwid.views import View

_MARK = re.compile(r"\W*|\W\w\W")  # a border, a bracket, or "[X]"
_SAMPLE = 8  # characters
_LIST_RENDERERS = ("ListBox", "_ListBoxScroll")


def text_of(widget: Any) -> str | None:
    """Return the string of a Text that is a part of another widget."""
    text = fields(widget).get("_text")
    return decoded(text) if isinstance(text, str | bytes) else None


def drawn_text(view: View) -> str | None:
    """Return the text that the widget put on its own canvas."""
    if not view.lines or not all(isinstance(line, bytes) for line in view.lines):
        return None
    return "\n".join(decoded(line).rstrip() for line in view.lines).strip() or None


def unknown(view: View) -> Facts:
    text = drawn_text(view)
    return NO_FACTS if text is None else Facts(text, opaque=_copies_others(view))


def _copies_others(view: View) -> bool:
    """Tell a `render` that calls another and has widgets, but none's canvas in its own."""
    render = resolve(view.widget, "render")
    if view.members or view.core or render.stock or render.function is None:
        return False
    if "render" not in render.function.__code__.co_names:
        return False
    held = [
        each[0] if type(each) in (list, tuple) and each else each
        for each in fields(view.widget).values()
    ]
    return any("urwid.Widget" in kind_of(type(each)).ancestry for each in held)


def _text(view: View) -> Facts:
    """Read a Text. One that paints more beside its string is named by all that it paints."""
    if isinstance(view.note, str | bytes) and not _paints_beside_core(view):
        return Facts(decoded(view.note))
    return Facts(drawn_text(view) if view.width else text_of(view.widget))


def _paints_beside_core(view: View) -> bool:
    if view.core is None or not view.lines or not view.core.lines:
        return False
    whole, core = (b"".join(b"".join(lines).split()) for lines in (view.lines, view.core.lines))
    return whole != core


_edit_state = attrgetter("_edit_text", "_mask", "_caption", "multiline", "_edit_pos", "highlight")


def _hides(view: View, text: str | bytes, caption: str | bytes) -> bool:
    """Catch a subclass's own mask. A field may be wrapped or scrolled, so any piece will do."""
    is_stock = all(resolve(view.widget, name).stock for name in ("get_text", "render"))
    if is_stock or not text or not view.width:
        return False
    drawn = [decoded(line) for line in view.face or () if isinstance(line, bytes)]
    own, label, shown = (
        "".join(each.split()).casefold()
        for each in (decoded(text), decoded(caption), "".join(drawn))
    )
    shown = shown.removeprefix(label)
    return own[:_SAMPLE] not in shown and not (shown and shown[-_SAMPLE:] in own)


def _edit(view: View) -> Facts:
    text, mask, caption, multiline, position, _ = view.watch(_edit_state, view.widget)
    placeholder = fields(view.widget).get("_placeholder_ta")
    masked = mask is not None or _hides(view, text, caption)
    passwords.watch(view.widget, lambda widget: fields(widget).get("_edit_text", ""), masked=masked)
    return Facts(
        label=decoded(caption) or None,
        placeholder=decoded(placeholder[0]) if placeholder else None,
        value=None if masked else decoded(text),
        masked=masked,
        caret=None if masked else len(decoded(text[:position])),
        multiline=bool(multiline),
        disabled=False,
        handles_presses=True,
        recipes=recipes.emptying(view),
    )


def _label(view: View) -> str | None:
    """Return a control's label, unless it has a face of its own. What that draws then names it."""
    widget = fields(view.widget).get("_label")
    label = text_of(widget)
    if not view.members:
        return (drawn_text(view) or "") if view.lines else label
    is_drawn = False

    def is_label(other: Any) -> bool:
        nonlocal is_drawn
        is_drawn |= other is widget
        return other is widget

    boxes = [member.box for member in view.members if not is_label(member.box.widget)]
    others = [run.text for box in boxes for run in runs_of(box, is_label) or ()]
    return (label or None) if is_drawn and all(map(_MARK.fullmatch, others)) else None


def _button(view: View) -> Facts:
    return Facts(
        label=_label(view),
        disabled=False,
        handles_presses=True,
        recipes=recipes.activation(view, "activate", ("Button",)),
    )


def _check_state(widget: Any) -> tuple[object, object]:
    return fields(widget).get("_state"), fields(widget).get("has_mixed")


def _check_box(view: View) -> Facts:
    state, _ = view.watch(_check_state, view.widget)
    return Facts(
        label=_label(view),
        checked="mixed" if state == "mixed" else bool(state) if state in (True, False) else None,
        disabled=False,
        handles_presses=True,
        recipes=recipes.activation(view, "toggle", ("CheckBox",)),
    )


def _progress_bar(view: View) -> Facts:
    current, done = view.watch(attrgetter("_current", "_done"), view.widget)
    try:
        percent = str(min(100, max(0, int(current * 100 / done))))
    except (ArithmeticError, TypeError, ValueError):  # a subclass may draw what these cannot say
        percent = None
    shows_percent = resolve(view.widget, "get_text").stock is not None
    return Facts(None if shows_percent else _text(view).text, value=percent)


def _tree_row(view: View) -> Facts:
    expanded, is_leaf = view.watch(attrgetter("expanded", "is_leaf"), view.widget)
    depth = fields(view.widget._node).get("_depth")
    return Facts(
        expanded=None if is_leaf else bool(expanded),
        level=depth + 1 if isinstance(depth, int) else None,
        handles_presses=not is_leaf,
    )


def _line_box(view: View) -> Facts:
    title = text_of(fields(view.widget).get("title_widget"))
    return Facts(label=title.strip() or None) if title else NO_FACTS


def _list_box(view: View) -> Facts:
    """Say whether a ListBox may have rows that it did not draw. Its walker is never walked."""
    heights = [member.box.height for member in view.members if member.slot is Slot.ROW]
    # urwid leaves room only once the walker has run out in both directions.
    has_room = view.renderer in _LIST_RENDERERS and sum(heights) < (view.core or view).height
    return Facts(opaque=not has_room and row_count(view.widget) != len(heights))


def _scrollable(view: View) -> Facts:
    member = view.member(view.widget._original_widget)
    if member is None or view.core is not None:
        return NO_FACTS
    content = member.box
    if content.width > view.width and content.height <= view.height:
        return Facts(scroll=Scroll("horizontal", -member.column, view.width, content.width))
    extent = max(content.height, view.height)
    return Facts(scroll=Scroll("vertical", -member.row, view.height, extent))


READERS: dict[str, Callable[[View], Facts]] = {
    "urwid.BigText": lambda view: Facts(decoded(view.widget.text)),
    "urwid.Button": _button,
    "urwid.CheckBox": _check_box,
    "urwid.Divider": lambda view: Facts(orientation="horizontal"),
    "urwid.Edit": _edit,
    "urwid.LineBox": _line_box,
    "urwid.ListBox": _list_box,
    "urwid.ProgressBar": _progress_bar,
    "urwid.Scrollable": _scrollable,
    "urwid.Terminal": lambda view: Facts(opaque=True),  # its canvas is another program's screen
    "urwid.TerminalOutput": lambda view: Facts(opaque=True),
    "urwid.Text": _text,
    "urwid.TreeWidget": _tree_row,
    "urwid.WidgetDisable": lambda view: Facts(
        disabled=True if fields(view.widget).get("_disabled", True) else None
    ),
}
"""By the nearest ancestor that is listed. Any other widget is read by `unknown`."""
