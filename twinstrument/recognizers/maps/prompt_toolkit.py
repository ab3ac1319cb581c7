"""Roles of prompt_toolkit's widgets, and of questionary's and InquirerPy's choices.

One object may stand for a widget, its window and that window's control, and has the ancestry of
all three in that order. `shape.*` is what the framework draws without having a class for it.
"""

from __future__ import annotations

from twinstrument.model.ir import Object
from twinstrument.recognizers.rules import GENERIC, SCAFFOLDING, RoleMap, Rule

_TEXT = Rule("text")


def _text(subject: Object) -> Rule:
    """A `text` would take the cells of the pieces in it."""
    return GENERIC if subject.children else _TEXT


def _formatted_text(subject: Object) -> Rule:
    """An app builds its own controls from formatted text, and we cannot tell what they are."""
    return _text(subject) if subject.kind.stock and not subject.facts.focusable else GENERIC


def _check_box(subject: Object) -> Rule | None:
    return None if subject.facts.checked is None else Rule("checkbox")


ROLES: RoleMap = {
    "prompt_toolkit.Button": Rule("button"),
    "prompt_toolkit.Checkbox": _check_box,
    "prompt_toolkit.Label": _text,
    "prompt_toolkit.Frame": Rule("region"),
    "prompt_toolkit.Dialog": Rule("dialog"),
    "prompt_toolkit.ProgressBar": Rule("progressbar"),
    "prompt_toolkit.HorizontalLine": Rule("separator"),
    "prompt_toolkit.VerticalLine": Rule("separator"),
    "prompt_toolkit.FormattedTextToolbar": Rule("status"),
    "prompt_toolkit.ArgToolbar": Rule("status"),
    "prompt_toolkit.ValidationToolbar": Rule("alert"),
    "prompt_toolkit.Shadow": SCAFFOLDING,
    "prompt_toolkit.ConditionalContainer": SCAFFOLDING,
    "prompt_toolkit.DynamicContainer": SCAFFOLDING,
    "prompt_toolkit.BufferControl": Rule("textbox"),
    "prompt_toolkit.FormattedTextControl": _formatted_text,
    "prompt_toolkit.DummyControl": SCAFFOLDING,
    "prompt_toolkit._ProgressControl": _text,
    "prompt_toolkit._SelectedCompletionMetaControl": _TEXT,
    "shape.Part": SCAFFOLDING,
    "shape.Toolbar": Rule("status"),
    "shape.ValidationError": Rule("alert"),
    "shape.SearchPreview": Rule("textbox"),
    "shape.Question": _TEXT,
    "shape.Fragment": _TEXT,
    "shape.Footer": _TEXT,
    "shape.Separator": Rule("separator"),
    "shape.List": Rule("list"),
    "shape.RadioRow": Rule("radio"),
    "shape.CheckboxRow": Rule("checkbox"),
    "shape.Choice": Rule("listitem"),
    "shape.CheckboxChoice": Rule("checkbox"),
    "shape.MenuBar": Rule("menu"),
    "shape.Submenu": Rule("menu"),
    "shape.MenuItem": Rule("menuitem"),
    "shape.Completions": Rule("menu"),
    "shape.Completion": Rule("menuitem"),
    "shape.ProgressBarCounter": Rule("progressbar"),
}
