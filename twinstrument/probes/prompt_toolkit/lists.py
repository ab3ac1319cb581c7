"""The rows of RadioList, CheckboxList and `choice()`."""

from __future__ import annotations

from functools import partial
from typing import Any

from twinstrument.ir import Facts, Recipe
from twinstrument.probes.prompt_toolkit.listings import Item, Listing, View, rows_shown
from twinstrument.probes.prompt_toolkit.notes import kind_for, shape
from twinstrument.probes.prompt_toolkit.recording import this_thread
from twinstrument.probes.prompt_toolkit.text import Fragments, plain

_RADIO_ROW, _CHECKBOX_ROW = shape("RadioRow"), shape("CheckboxRow")
_CLICK = "prompt_toolkit.widgets.base:_DialogList.__init__.<locals>._click"
_ACCEPT = (
    "prompt_toolkit.shortcuts.choice_input:ChoiceInput._create_application.<locals>._accept_input"
)


def formatted(widget: object, index: int, label: Fragments) -> None:
    """Keep a label that is no plain string, so as not to run an app's code for it again."""
    if (recording := this_thread.recording) is not None:
        recording.collected.setdefault(id(widget), {})[index] = label


def listed(widget: Any) -> None:
    if (recording := this_thread.recording) is not None:
        labels = recording.collected.pop(id(widget), {})
        checked = widget.current_values if widget.multiple_selection else [widget.current_value]
        lister = partial(_listing, widget, widget.values, labels, checked, widget._selected_index)
        recording.listers[id(getattr(widget, "control", None))] = lister


def _listing(
    widget: Any,
    values: Any,
    labels: dict[int, Fragments],
    checked: list[object],
    pointed_at: int,
    view: View,
) -> Listing | None:
    def label_of(index: int) -> str:
        return plain(labels[index]) if index in labels else str(values[index][1])

    count, multiple = len(values), bool(widget.multiple_selection)
    if (rows := rows_shown(view.shown, view.line_count, count, label_of)) is None:
        return None
    if count == 1 and "prompt_toolkit.Checkbox" in kind_for(type(widget)).ancestry:
        facts = Facts(
            label=label_of(0),
            focusable=True,
            disabled=False,
            checked=values[0][0] in checked,
            recipes=_recipes(view, view.focused),
        )
        return Listing(None, facts, ())
    items = [
        Item(
            index,
            _CHECKBOX_ROW if multiple else _RADIO_ROW,
            Facts(
                label=label_of(index),
                focusable=True,
                disabled=False,
                checked=values[index][0] in checked,
                selected=index == pointed_at,
                position_in_set=index + 1,
                set_size=count,
                recipes=_recipes(view, view.focused and index == pointed_at),
            ),
            line,
            lines,
            focused=view.focused and index == pointed_at,
        )
        for index, line, lines in rows
    ]
    facts = Facts(focusable=True, multiselectable=multiple, opaque=len(items) < count)
    # The framework takes the number of the line for the index, even below a label of two lines.
    return Listing(shape("List"), facts, items, lambda line, _: line)


def _recipes(view: View, focused: bool) -> tuple[Recipe, ...]:
    if not focused:
        return ()
    keymap = view.keymap
    toggle = next((key for key in ("Space", "Enter") if keymap.reaches(key, _CLICK)), None)
    recipes = [Recipe("toggle", (toggle,))] if toggle else []
    if toggle == "Space" and keymap.reaches("Enter", _ACCEPT):
        recipes.append(Recipe("activate", ("Space", "Enter")))  # Enter gives the checked row
    return tuple(recipes)
