"""The entries of the three completion menus. The text field keeps the focus all along."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from prompt_toolkit.formatted_text import to_formatted_text

from twinstrument.model.ir import Facts
from twinstrument.probes.prompt_toolkit.fields import focused_secret
from twinstrument.probes.prompt_toolkit.listings import Item, Lister, Listing, WindowState
from twinstrument.probes.prompt_toolkit.notes import shape
from twinstrument.probes.prompt_toolkit.recording import this_thread
from twinstrument.probes.prompt_toolkit.text import Fragments, plain

if TYPE_CHECKING:
    from prompt_toolkit.buffer import CompletionState
    from prompt_toolkit.layout.menus import MultiColumnCompletionMenuControl

_MENU, _COMPLETION = shape("Completions"), shape("Completion")
_TOOLBAR_INDENT = 3  # a space, an arrow and a space


def _register(control: object, lister: Lister) -> None:
    if (recording := this_thread.recording) is not None:
        recording.listers[id(control)] = partial(_unless_secret, lister)


def _unless_secret(lister: Lister, view: WindowState) -> Listing | None:
    """What completes a password gives the password away."""
    recording = this_thread.recording
    if recording is None or focused_secret(recording, view.keymap.app) is not None:
        return Listing(_MENU, Facts(opaque=True), ())
    return lister(view)


def _collected(control: object) -> dict[Any, Any]:
    recording = this_thread.recording
    return {} if recording is None else recording.collected.setdefault(id(control), {})


def _item(state: CompletionState, index: int, line: int, meta: str | None = None) -> Item:
    # A callable is the app's code, which only the framework may run.
    if not callable(given := state.completions[index]._display_meta):
        meta = plain(to_formatted_text(given))
    facts = Facts(
        label=state.completions[index].display_text,
        description=meta,
        disabled=False,
        selected=index == state.complete_index,
        position_in_set=index + 1,
        set_size=len(state.completions),
    )
    return Item(index, _COMPLETION, facts, line)


def _menu_facts(state: CompletionState, items: list[Item]) -> Facts:
    return Facts(opaque=len(items) < len(state.completions))


def column_listed(control: object, state: CompletionState | None) -> None:
    if state:
        _register(control, partial(_column, state))


def _column(state: CompletionState, view: WindowState) -> Listing | None:
    if view.line_count != len(state.completions):
        return None
    items = [
        _item(state, line, line, _drawn_meta(fragments))
        for line, fragments in zip(view.shown, view.lines, strict=True)
    ]
    return Listing(_MENU, _menu_facts(state, items), items, lambda line, _: line)


def _drawn_meta(line: Fragments) -> str:
    return plain(each for each in line if "class:completion-menu.meta" in each[0]).strip()


def cell_built(
    control: object, row: int, column: int, before: Fragments, fragments: Fragments
) -> None:
    start = len(plain(before))
    _collected(control)[row, column] = start, start + len(plain(fragments))


def grid_listed(control: MultiColumnCompletionMenuControl, state: CompletionState) -> None:
    cells = _collected(control)
    _register(control, partial(_grid, control, state, cells.copy()))
    cells.clear()


def _grid(
    control: MultiColumnCompletionMenuControl,
    state: CompletionState,
    cells: dict[tuple[int, int], tuple[int, int]],
    view: WindowState,
) -> Listing:
    items = [
        _item(state, (control.scroll + column) * control._rendered_rows + row, row)._replace(
            start=start, stop=stop
        )
        for (row, column), (start, stop) in sorted(cells.items(), key=lambda cell: cell[0][::-1])
    ]
    keys = {id(state.completions[item.key]): item.key for item in items}  # type: ignore[call-overload]

    def target(line: int, column: int) -> object:
        # The control's own table takes no account of the arrows that shift its entries.
        if column in (0, control._render_width - 1):
            return None
        return keys.get(id(control._render_pos_to_completion.get((column, line))))

    return Listing(_MENU, _menu_facts(state, items), items, target)


def toolbar_entry(control: object, state: CompletionState, index: int, before: Fragments) -> None:
    """An entry is added to the CompletionsToolbar, which starts over whenever it is full."""
    starts = _collected(control)
    if not before:
        starts.clear()
        _register(control, partial(_toolbar, state, starts))
    starts[index] = _TOOLBAR_INDENT + len(plain(before))


def _toolbar(state: CompletionState, starts: dict[int, int], view: WindowState) -> Listing:
    items = [
        _item(state, index, 0)._replace(
            start=start, stop=start + len(state.completions[index].display_text)
        )
        for index, start in starts.items()
    ]
    return Listing(_MENU, _menu_facts(state, items)._replace(orientation="horizontal"), items)
