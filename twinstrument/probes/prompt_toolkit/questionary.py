"""questionary's lists. All their choices are one text, and the focus is on an empty prompt."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from twinstrument.model.ir import Facts, Recipe
from twinstrument.probes.prompt_toolkit.listings import Item, Listing, WindowState, rows_shown
from twinstrument.probes.prompt_toolkit.notes import existing_notes, kind_for, notes_of, shape
from twinstrument.probes.prompt_toolkit.recording import this_thread
from twinstrument.probes.prompt_toolkit.text import Fragments, plain

_LIST, _CHOICE, _CHECKBOX = shape("List"), shape("Choice"), shape("CheckboxChoice")
_SEPARATOR, _FOOTER = shape("Separator"), shape("Footer")
_TOGGLE = "questionary.prompts.checkbox:checkbox.<locals>.toggle"
_ANSWER = "questionary.prompts.select:select.<locals>.set_answer"


class _Question(NamedTuple):
    message: str | None = None
    multiple: bool | None = None


_questions: weakref.WeakKeyDictionary[Any, _Question] = weakref.WeakKeyDictionary()


def laid_out(*sessions: Any) -> None:
    """These prompts are there to show the question and an error, not to be typed in."""
    for session in sessions:
        notes_of(session.default_buffer).is_stand_in = True


def asked(control: Any, message: object, *, multiple: bool) -> None:
    _questions[control] = _Question(f"{message}", multiple)


def listed(control: Any, tokens: Fragments) -> None:
    """The tokens of every choice are built. Any that are added from now on are the footer."""
    if (recording := this_thread.recording) is not None:
        choices = getattr(control, "filtered_choices", control.choices)  # no filter before 2.1
        recording.listers[id(control)] = partial(_listing, control, choices, tokens, len(tokens))


def _title(choice: Any) -> str:
    return plain(choice.title) if isinstance(choice.title, list) else f"{choice.title}"


def _reason(choice: Any) -> str:
    """Return why a choice is disabled, which is drawn after its title."""
    if not choice.disabled or choice.disabled is True or _is_separator(choice):
        return ""
    return f"{choice.disabled}"


def _is_separator(choice: object) -> bool:
    return "questionary.Separator" in kind_for(type(choice)).ancestry


def _listing(
    control: Any, choices: Sequence[Any], tokens: Fragments, footer_start: int, view: WindowState
) -> Listing | None:
    footer = plain(tokens[footer_start:])
    footer_lines = footer.count("\n") + 1 if footer else 0
    choice_lines = view.line_count - footer_lines
    rows = rows_shown(
        view.shown, choice_lines, len(choices), lambda i: _title(choices[i]) + _reason(choices[i])
    )
    if rows is None:
        return None
    question = _questions.get(control, _Question())
    stand_in = existing_notes(id(view.keymap.app.layout.current_buffer))
    gets_keys = view.focused or (stand_in is not None and stand_in.is_stand_in)

    items, seen = [], set()
    for index, line, lines in rows:
        choice, pointed_at = choices[index], index == control.pointed_at
        # The object, not the index, so that a choice stays itself while the list is filtered.
        key = (id(choice), index) if id(choice) in seen else id(choice)
        seen.add(key)
        if _is_separator(choice):
            items.append(Item(key, _SEPARATOR, Facts(text=_title(choice)), line, lines))
            continue
        facts = Facts(
            label=_title(choice),
            description=_reason(choice) or getattr(choice, "description", None) or None,
            focusable=not choice.disabled,
            disabled=bool(choice.disabled),
            checked=choice.value in control.selected_options if question.multiple else None,
            selected=pointed_at,
            position_in_set=index + 1,
            set_size=len(choices),
            recipes=_recipes(view) if pointed_at and gets_keys else (),
        )
        if facts.description is not None:
            facts = facts._replace(description=f"{facts.description}")
        kind = _CHECKBOX if question.multiple else _CHOICE
        items.append(Item(key, kind, facts, line, lines, focused=pointed_at and gets_keys))
    facts = Facts(
        label=question.message,
        focusable=True,
        multiselectable=question.multiple,
        opaque=len(items) < len(choices),
    )
    if footer:
        items.append(Item("footer", _FOOTER, Facts(text=footer), choice_lines, footer_lines))
    return Listing(_LIST, facts, items, focused=gets_keys)


def _recipes(view: WindowState) -> tuple[Recipe, ...]:
    if view.keymap.reaches("Space", _TOGGLE):
        return (Recipe("toggle", ("Space",)),)
    if view.keymap.reaches("Enter", _ANSWER):
        return (Recipe("activate", ("Enter",)),)
    return ()
