"""Each item is painted inside its rectangle, and a click on its cells acts on that item."""

from __future__ import annotations

import random
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest import mock

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import CompletionState
from prompt_toolkit.completion import Completion
from prompt_toolkit.formatted_text import HTML
from prompt_toolkit.layout import (
    CompletionsMenu,
    HSplit,
    Layout,
    MultiColumnCompletionsMenu,
    ScrollablePane,
    VSplit,
    Window,
)
from prompt_toolkit.widgets import (
    CheckboxList,
    CompletionsToolbar,
    Label,
    MenuContainer,
    MenuItem,
    RadioList,
    TextArea,
)

from twinstrument.certify.oracles.prompt_toolkit.stage import StagedApplication, blaming, perform
from twinstrument.model.ir import Rect
from twinstrument.testing._tree.geometry import cells_of
from twinstrument.testing._tree.tree import Node

_SIZE = (30, 9)
_ITEM_ROLES = ("checkbox", "listitem", "menuitem", "radio")


def check(seeds: range = range(6)) -> None:
    for seed in seeds:
        for case in (_list, _menus, _completions):
            with blaming(f"the {case.__name__[1:]} of seed {seed}"):
                case(random.Random(seed), seed)


def names(chance: random.Random, count: int, endings: tuple[str, ...] = ()) -> list[str]:
    """Return labels of which none contains another."""
    endings = ("", "", "漢字", "e\u0301", " x", *endings)
    return [f"n{number:02}{chance.choice(endings)}" for number in range(count)]


def compare_paint(stage: StagedApplication, labels: list[str]) -> list[Node]:
    """Compare the items with the screen, in both directions, and return them."""
    items = [node for node in stage.tree.nodes if node.role in _ITEM_ROLES]
    everything = stage.painted_in(Rect(0, 0, stage.size.columns, stage.size.rows))
    for node in items:
        rect = node.visible_rect
        assert rect is not None
        painted = "".join(stage.painted_in(rect).split())
        inside = [label[:3] for label in labels if label[:3] in painted]
        assert inside in ([], [node.name[:3]]), f"the rectangle of {node} holds {painted!r}"
        if rect == node.intended_rect:
            assert "".join(node.name.split()) in painted, f"{node} is painted as {painted!r}"
    published = {node.name[:3] for node in items if node.visible}
    missing = [label for label in labels if label[:3] in everything and label[:3] not in published]
    assert not missing, f"{missing} are painted and have no node"
    return items


def _compare_clicks(stage: StagedApplication, click: Callable[[int, int], str | None]) -> None:
    """`click` returns the label of the item that it acted on, and undoes the action."""
    published = stage.recipients()
    shown = {node.name[:3] for node in stage.tree.nodes if node.role in _ITEM_ROLES}
    for row, column in cells_of(Rect(0, 0, stage.size.columns, stage.size.rows)):
        node, label = published.get((row, column)), click(row, column)
        expected = node.name[:3] if node is not None and node.role in _ITEM_ROLES else None
        reached = label[:3] if label is not None and label[:3] in shown else None
        assert reached == expected, f"a click at {row, column} acted on {reached}, not {expected}"


def _full_screen(root: Any, focused: Any) -> Application[None]:
    return Application(Layout(root, focused), full_screen=True, mouse_support=True)


def _list(chance: random.Random, seed: int) -> None:
    labels = names(chance, chance.choice([3, 20]), ("\nmore", "-" * 40) if seed % 3 else ())
    forms: list[Callable[[str], Any]] = [str, str, HTML, lambda text: lambda: text]
    values = [(index, chance.choice(forms)(label)) for index, label in enumerate(labels)]
    widget = RadioList(values) if seed % 2 else CheckboxList(values)
    body = HSplit([Label("title"), VSplit([Window(width=2), widget])])

    def script(stage: StagedApplication) -> None:
        pointed_at = chance.randrange(len(labels))
        stage.press("ArrowDown " * pointed_at + "Space")
        for node in compare_paint(stage, labels):
            expected = node.name[:3] == labels[pointed_at][:3]
            states = [node.state[state] for state in ("checked", "selected", "focused")]
            assert states == [expected] * 3, f"{node} has the states {node.state}"
        dispatch = stage.mouse()

        def click(row: int, column: int) -> str | None:
            widget._selected_index = -1
            dispatch(row, column, "m")
            return (
                labels[widget._selected_index]
                if widget._selected_index in range(len(labels))
                else None
            )

        with mock.patch.object(widget, "_handle_enter"):
            _compare_clicks(stage, click)

    root = ScrollablePane(body) if seed % 4 > 1 else body
    perform(partial(_full_screen, root, widget), script, _SIZE)


def _menus(chance: random.Random, seed: int) -> None:
    labels, run = names(chance, 9), list[str]()
    entries = [MenuItem(label, partial(run.append, label)) for label in labels]
    opened = seed % 3
    entries[opened].children = [entries[3], MenuItem("-"), entries[4], entries[5]]
    entries[3].children = entries[6:]
    menus = MenuContainer(Window(), entries[:3])

    def script(stage: StagedApplication) -> None:
        stage.press("ArrowRight " * opened + "ArrowDown" + " ArrowRight" * (seed % 2))
        focused, path = stage.tree.focused, list(menus.selected_menu)
        assert focused and focused.name[:3] == labels[6 if seed % 2 else 3][:3], (
            f"{focused} is focused"
        )
        compare_paint(stage, labels)
        dispatch = stage.mouse()

        def click(row: int, column: int) -> str | None:
            run.clear()
            menus.selected_menu = [-1]
            dispatch(row, column, "M")
            dispatch(row, column, "m")
            if row == 0 and menus.selected_menu[0] >= 0:
                return labels[menus.selected_menu[0]]
            return run[0] if run else None

        _compare_clicks(stage, click)
        menus.selected_menu = path
        run.clear()
        stage.perform(focused, "activate")
        assert [label[:3] for label in run] == [focused.name[:3]], f"activating ran {run}"

    perform(partial(_full_screen, menus, menus.window), script, (48, 9))  # room for two submenus


def _completions(chance: random.Random, seed: int) -> None:
    labels = names(chance, chance.choice([4, 60]))
    menu = [CompletionsMenu, MultiColumnCompletionsMenu, CompletionsToolbar][seed % 3]()
    field = TextArea(multiline=False)

    def script(stage: StagedApplication) -> None:
        buffer, current = field.buffer, chance.randrange(len(labels))
        completions = [Completion(label) for label in labels]
        state = buffer.complete_state = CompletionState(buffer.document, completions, current)
        stage.redraw()
        items = compare_paint(stage, labels)
        selected = [node.name[:3] for node in items if node.state["selected"]]
        assert selected == [labels[current][:3]], f"{selected} is selected"
        assert stage.tree.focused is stage.node_of(field), "the text field has lost the focus"
        dispatch, chosen = stage.mouse(), list[str]()

        def click(row: int, column: int) -> str | None:
            chosen.clear()
            dispatch(row, column, "m")
            buffer.complete_state = state
            return chosen[0] if chosen else None

        with mock.patch.multiple(
            buffer,
            go_to_completion=lambda index: chosen.append(labels[index]),
            apply_completion=lambda completion: chosen.append(completion.text),
            complete_next=mock.DEFAULT,
            complete_previous=mock.DEFAULT,
        ):
            _compare_clicks(stage, click)

    perform(partial(_full_screen, HSplit([field, menu]), field), script, _SIZE)
