"""The rows of RadioList, CheckboxList and `choice()`."""

from __future__ import annotations

from functools import partial
from typing import Any

from twinstrument.model.ir import Facts, Recipe, focus_recipe
from twinstrument.probes.prompt_toolkit.keys import handler_name
from twinstrument.probes.prompt_toolkit.listings import Item, Listing, WindowState, rows_shown
from twinstrument.probes.prompt_toolkit.notes import kind_for, shape
from twinstrument.probes.prompt_toolkit.recording import this_thread
from twinstrument.probes.prompt_toolkit.text import Fragments, plain
from twinstrument.probes.prompt_toolkit.traversal import MOST_STEPS

_RADIO_ROW, _CHECKBOX_ROW = shape("RadioRow"), shape("CheckboxRow")
_CLICK, _UP, _DOWN = (
    f"prompt_toolkit.widgets.base:_DialogList.__init__.<locals>.{name}"
    for name in ("_click", "_up", "_down")
)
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
    view: WindowState,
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
            recipes=_recipes(view, 0),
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
                recipes=_recipes(view, index - pointed_at),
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


def _recipes(view: WindowState, distance: int) -> tuple[Recipe, ...]:
    """`distance` counts the rows from the one that is pointed at."""
    reaches, recipes = view.keymap.reaches, []
    if distance or not view.focused:
        if view.way is None or abs(distance) > MOST_STEPS:
            return ()
        reaches = partial(view.keymap.will_reach, view.window)
        key, handler = ("ArrowDown", _DOWN) if distance > 0 else ("ArrowUp", _UP)
        if distance and not (reaches(key, handler) and _only_moves(view, handler)):
            return ()
        recipes.append(focus_recipe([*view.way, *[key] * abs(distance)]))
    if toggle := next((key for key in ("Space", "Enter") if reaches(key, _CLICK)), None):
        recipes.append(Recipe("toggle", (toggle,)))
    if toggle == "Space" and reaches("Enter", _ACCEPT):
        recipes.append(Recipe("activate", ("Space", "Enter")))  # Enter gives the checked row
    return tuple(recipes)


def _only_moves(view: WindowState, handler: str) -> bool:
    """With `select_on_focus`, which only the handler's closure keeps, an arrow also checks."""
    bindings = view.keymap.around(view.window)
    function: Any = next(each.handler for each in bindings[::-1] if handler_name(each) == handler)
    cells = dict(zip(function.__code__.co_freevars, function.__closure__, strict=True))
    return "select_on_focus" not in cells or not cells["select_on_focus"].cell_contents
