"""Bring widgets back: the framework keeps only the container that each of them gives."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from twinstrument.probes.prompt_toolkit.notes import Layer, existing_notes, kind_for, notes_of

if TYPE_CHECKING:
    from prompt_toolkit.layout import Container, FloatContainer, HSplit
    from prompt_toolkit.widgets import Box, Dialog, Frame, Label, ProgressBar, Shadow


def resolved(widget: object, container: Container) -> None:
    """`to_container` has unwrapped a widget, as it does again on every `has_focus`."""
    known = existing_notes(id(widget))
    if known is not None and known.is_placed:
        return
    layers, cls = notes_of(container).layers, type(widget)
    for index, layer in enumerate(layers):
        if layer.cls is cls:  # an app may wrap the same container afresh for each frame
            if layer.pin.widget() is not widget and hasattr(widget, "__weakref__"):
                layers[index] = Layer(widget, built_in=False)
            return
    layers.append(Layer(widget, built_in=False))


def place(widget: object, container: Container) -> None:
    """A stock constructor says which container is the widget, however the app then uses it."""
    notes_of(widget).is_placed = True
    notes_of(container).layers[:] = [Layer(widget, built_in=True)]


def captioned(container: Container, caption: Container) -> None:
    """The text of one window names another."""
    notes_of(container).caption = notes_of(caption)
    notes_of(caption).is_caption = True


def _mark_parts(*containers: Container) -> None:
    for container in containers:
        notes = notes_of(container)
        notes.is_part = True
        notes.layers.clear()


def _own_containers(container: Container) -> list[Container]:
    """Return all under a container, short of what the app has put in a DynamicContainer."""
    found: list[Container] = []
    if "prompt_toolkit.DynamicContainer" not in kind_for(type(container)).ancestry:
        for child in container.get_children():
            found += child, *_own_containers(child)
    return found


def frame_built(frame: Frame, title_row: Any) -> None:
    place(frame, frame.container)
    parts = _own_containers(frame.container)
    for part in title_row.children:
        if notes_of(part).layers:  # the one Label
            captioned(frame.container, part)
    _mark_parts(*parts)


def box_built(box: Box) -> None:
    place(box, box.container)
    top, middle, bottom = box.container.children
    left, _, right = middle.get_children()
    _mark_parts(top, middle, bottom, left, right)


def dialog_built(dialog: Dialog, shadow: Shadow, layout: HSplit | None) -> None:
    """The dialog is its frame, without the shadow and the backdrop around that."""
    outer: FloatContainer = shadow.container
    place(dialog, outer.content)
    _mark_parts(outer, dialog.container.container)
    if layout is not None:
        buttons = layout.children[1].get_children()[1].get_children()[1]
        _mark_parts(layout, *layout.children, buttons)


def progress_bar_built(bar: ProgressBar) -> None:
    place(bar, bar.container)
    _mark_parts(*_own_containers(bar.container))


def question_built(dialog: Any) -> None:
    """One of the ready-made dialogs, whose body is a text and the control that it asks for."""
    label, control = dialog.body.children[:2]
    captioned(control, label)


def choice_built(options: Any, message: Label) -> None:
    captioned(options.window, message.window)
