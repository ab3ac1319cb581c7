"""InquirerPy's lists. All their choices are one text, which never has the framework's focus."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from twinstrument.model.ir import Facts, Recipe
from twinstrument.probes.prompt_toolkit.fields import field_of
from twinstrument.probes.prompt_toolkit.keys import FRAMEWORK_NAMES, Keymap
from twinstrument.probes.prompt_toolkit.listings import Item, Listing, WindowState, rows_shown
from twinstrument.probes.prompt_toolkit.notes import kind_for, shape
from twinstrument.probes.prompt_toolkit.recording import this_thread

_LIST, _CHOICE, _CHECKBOX = shape("List"), shape("Choice"), shape("CheckboxChoice")
_SEPARATOR = shape("Separator")
_BUFFERS = ("_buffer", "_whole_buffer", "_integral_buffer")  # of fuzzy and number questions
_SPELLINGS = {"space": " ", "enter": "c-m", "tab": "c-i"}


def asking(prompt: Any) -> None:
    """The question's line is being built."""
    if (recording := this_thread.recording) is None:
        return
    attributes = vars(prompt)
    for name in _BUFFERS:
        if name in attributes:
            field = field_of(attributes[name])
            field.question, field.single_line = f"{prompt._message}", True
    if "_content_control" in attributes:
        recording.collected[id(prompt._content_control)] = {"prompt": prompt}


def listed(control: Any, choices: Sequence[dict[str, Any]], first: int, last: int) -> None:
    """The control has built the fragments of `choices[first:last]`."""
    if (recording := this_thread.recording) is not None:
        built = range(len(choices))[first:last]
        recording.listers[id(control)] = partial(_listing, control, choices, built)


def _listing(
    control: Any, choices: Sequence[dict[str, Any]], built: range, view: WindowState
) -> Listing | None:
    recording = this_thread.recording
    prompt = recording.collected.get(id(control), {}).get("prompt") if recording else None
    line_count = view.line_count if built else 0  # no text at all is still one line
    rows = rows_shown(view.shown, line_count, len(built), lambda i: f"{choices[built[i]]['name']}")
    if rows is None:
        return None
    # A fuzzy question's keys go to its text field, except those that act on the chosen row.
    gets_keys = prompt is not None and view.keymap.app.layout.current_buffer is None
    multiple = bool(control._multiselect)

    items = []
    for offset, line, lines in rows:
        index = built[offset]
        choice, pointed_at = choices[index], index == control.selected_choice_index
        key = choice.get("index", index)  # a fuzzy match is a copy that names its original
        name = f"{choice['name']}"
        if "InquirerPy.Separator" in kind_for(type(choice["value"])).ancestry:
            items.append(Item(key, _SEPARATOR, Facts(text=name), line, lines))
            continue
        recipes: tuple[Recipe, ...] = ()
        if pointed_at and prompt is not None:
            is_last = index == len(choices) - 1
            recipes = _recipes(prompt, view.keymap, focused=gets_keys, is_last=is_last)
        facts = Facts(
            label=name,
            focusable=gets_keys,
            disabled=False,
            checked=bool(control.choices[key]["enabled"]) if multiple else None,
            selected=pointed_at,
            position_in_set=index + 1,
            set_size=len(choices),
            recipes=recipes,
        )
        kind = _CHECKBOX if multiple else _CHOICE
        items.append(Item(key, kind, facts, line, lines, focused=pointed_at and gets_keys))
    facts = Facts(
        label=None if prompt is None else f"{prompt._message}",
        focusable=gets_keys,
        multiselectable=multiple,
        opaque=len(items) < len(choices),
    )
    return Listing(_LIST, facts, items, focused=gets_keys)


def _recipes(prompt: Any, keymap: Keymap, *, focused: bool, is_last: bool) -> tuple[Recipe, ...]:
    does = partial(_does, prompt, keymap)
    if not prompt._multiselect:
        return (Recipe("activate", ("Enter",), focused),) if does("Enter", "answer") else ()
    if does("Space", "toggle"):
        return (Recipe("toggle", ("Space",), focused),)
    if focused or not does("Tab", "toggle-down"):
        return ()
    # Tab also moves down. Come back, or the row could scroll away before it is seen checked.
    comes_back = (prompt._cycle or not is_last) and does("ArrowUp", "up")
    return (Recipe("toggle", ("Tab", "ArrowUp") if comes_back else ("Tab",), focused),)


def _does(prompt: Any, keymap: Keymap, key: str, action: str) -> bool:
    """Whether a key performs one stock action and nothing else.

    The prompt binds its table of keys only after its first frame, and all to one function, so
    the table is the evidence. A binding beyond the table's is the app's own.
    """
    if not keymap.is_idle or len(keymap.on(key)) > prompt._rendered:
        return False
    uses = [
        (name, "filter" in entry)
        for name, entries in prompt.kb_maps.items()
        for entry in (entries if isinstance(entries, list) else [entries])
        if isinstance(spelt := entry["key"], str)
        and _SPELLINGS.get(spelt, spelt) == FRAMEWORK_NAMES[key]
    ]
    functions = (step["func"] for step in prompt.kb_func_lookup.get(action, ()))
    is_stock = all(getattr(each, "__module__", "").startswith("InquirerPy.") for each in functions)
    return uses == [(action, False)] and is_stock
