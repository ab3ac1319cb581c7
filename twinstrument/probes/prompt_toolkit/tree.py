"""Turn a recording into Probe IR, reusing last frame's objects for whatever did not change."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from twinstrument.model.ir import (
    EVERYWHERE,
    NO_FACTS,
    PASS_THROUGH,
    Child,
    Facts,
    Kind,
    Object,
    Rect,
    Route,
    Scroll,
    Status,
)
from twinstrument.probes import subjects
from twinstrument.probes.prompt_toolkit import floats, foreign
from twinstrument.probes.prompt_toolkit.drawing import window_runs
from twinstrument.probes.prompt_toolkit.notes import (
    Layer,
    Notes,
    existing_notes,
    kind_for,
    notes_of,
    shape,
)
from twinstrument.probes.prompt_toolkit.omissions import omits
from twinstrument.probes.prompt_toolkit.pointer import has_own_control
from twinstrument.probes.prompt_toolkit.windows import WindowReader, combined_kind

if TYPE_CHECKING:
    from prompt_toolkit.application import Application

    from twinstrument.probes.prompt_toolkit.pointer import Pointer
    from twinstrument.probes.prompt_toolkit.recording import Drawn, Recording

_PART = shape("Part")
_ALL_CELLS = (EVERYWHERE,)
_OMITTING = Facts(omits=True)


class TreeBuilder:
    """Builds one frame. Positions are in the layout's coordinates until a `Child` is made."""

    def __init__(
        self, app: Application[Any], recording: Recording, pointer: Pointer | None
    ) -> None:
        self._recording = recording
        self._pointer = pointer
        self._windows = WindowReader(app, recording)
        self._taken: list[Rect] = []  # the cells given out so far
        self._focus: list[int] | None = None  # the way down to it, from the bottom up
        self._in_modal_root = False

    def roots(self, top: int, clip: Rect) -> tuple[tuple[Child, ...], tuple[int, ...]]:
        """Return the frame's roots, for a layout that begins on row `top`, and the focus."""
        floats.mark_covered(self._recording)
        root = self._child(self._recording.top.children[0], 0, 0, 0, 0, None, is_root=True)
        if root is None:
            return (), ()
        route = root.route
        if route is not None and self._pointer is not None:
            shift = self._pointer.shift
            areas = tuple(area.moved(shift, 0) for area in route.areas)
            route = Route(areas, route.row + shift, route.column)
        root = root._replace(row=root.row + top, clip=clip, route=route)
        return (root,), () if self._focus is None else (0, *reversed(self._focus))

    def _child(
        self,
        drawn: Drawn,
        down: int,
        right: int,
        parent_row: int,
        parent_column: int,
        clip: Rect | None,
        is_root: bool = False,
    ) -> Child | None:
        """`down` and `right` lead from the record's own screen to the layout's."""
        if drawn.has_own_handler and drawn.info is None:
            foreign.recover(drawn)
        position, info, container = drawn.position, drawn.info, drawn.container
        if info is None and not (is_root or _was_shown(drawn)):
            return None
        notes = existing_notes(id(container)) or notes_of(container)
        row, column = position.ypos + down, position.xpos + right
        layers = notes.layers
        layer = layers[0] if layers and _takes_place(layers[0], notes) else None
        pointer, first_taken, focus_before = self._pointer, len(self._taken), self._focus

        keeps_presses = info is not None or drawn.has_own_handler
        if keeps_presses and pointer is not None and drawn in pointer.areas:  # noqa: SIM102
            if drawn.has_own_handler or pointer.admits(container, self._in_modal_root):
                self._taken += pointer.areas[drawn]

        if info is None:
            children = self._children(drawn, down, right, row, column)
            kind = combined_kind(layer.cls, type(container)) if layer else notes.kind
            facts = self._container_facts(drawn, notes, layer, kind)
            if omits(drawn, filter(_was_shown, drawn.children)):
                facts = facts._replace(omits=True)
        else:
            routed = len(self._taken) > first_taken and not drawn.has_own_handler
            content = self._windows.read(drawn, info, notes, layer, routed)
            kind, facts, children, focus, outranks = content
            if focus is not None and (outranks or self._focus is None):
                self._focus = list(focus)
            if drawn.children:  # an app's subclass has drawn more on top of it
                children += self._children(drawn, down, right, row, column, len(children))
        if children and (
            drawn.has_own_handler or (info is not None and has_own_control(container))
        ):
            facts = facts._replace(route_unknown=True)
        if notes.is_part and layer is None:
            kind = combined_kind(None, type(container), None, _PART)
            facts = _OMITTING if facts.omits else NO_FACTS

        identity = layer.pin.identity if layer else notes.identity
        if subjects.annotated and identity not in subjects.annotated:
            identity = _annotated_inside(drawn, notes) or identity
        width, height = position.width, position.height
        subject = notes.object(identity, kind, width, height, facts, children, keeps_presses)
        if len(layers) > (layer is not None):
            subject = self._wrapped(subject, layers[layer is not None :], focus_before)

        row, column = row - parent_row, column - parent_column
        taken = self._taken[first_taken:] if keeps_presses else len(self._taken) > first_taken
        place = (subject, row, column, clip, taken, parent_row, parent_column, drawn.covered)
        if notes.placed is None or notes.placed[0] != place:
            areas: tuple[Rect, ...] = _ALL_CELLS
            if isinstance(taken, list):
                areas = tuple([area.moved(-parent_row, -parent_column) for area in taken])
            route = Route(areas, row, column) if taken else None
            notes.placed = place, Child(subject, row, column, clip, route, covered=drawn.covered)
        return notes.placed[1]

    def _children(
        self, drawn: Drawn, down: int, right: int, row: int, column: int, first_index: int = 0
    ) -> tuple[Child, ...]:
        was_in_modal_root = self._in_modal_root
        if self._pointer is not None and drawn.container is self._pointer.modal_root:
            self._in_modal_root = True
        children: list[Child] = []
        focus, viewport = self._focus, drawn.viewport
        for each in drawn.children:
            if each.screen is drawn.screen:
                child = self._child(each, down, right, row, column, None)
            elif viewport is not None and each.screen is viewport.screen:
                top, left = viewport.position.ypos + down, viewport.position.xpos + right
                clip = Rect(top - row, left - column, viewport.width, viewport.position.height)
                child = self._child(each, top - viewport.scroll, left, row, column, clip)
            else:  # drawn off screen by code that does not say where it copies that to
                child = self._child(each, 0, 0, 0, 0, None)
                child = child and Child(child.object, status=Status.UNSUPPORTED)
            if child is not None:
                if self._focus is not focus and self._focus is not None:
                    focus = self._focus
                    focus.append(first_index + len(children))
                children.append(child)
        self._in_modal_root = was_in_modal_root
        return tuple(children)

    def _container_facts(
        self, drawn: Drawn, notes: Notes, layer: Layer | None, kind: Kind
    ) -> Facts:
        facts, container = NO_FACTS, drawn.container
        if (viewport := drawn.viewport) is not None:
            height = viewport.position.height
            facts = Facts(scroll=Scroll("vertical", viewport.scroll, height, viewport.extent))
        if drawn.call is not None:
            facts = facts._replace(handles_presses=drawn.has_own_handler, opaque=not drawn.children)
        elif getattr(container, "modal", False):
            facts = facts._replace(modal=True)
        if layer is None:
            return facts
        if notes.caption is not None:
            title = self._windows.captions.pop(notes.caption, None)
            window = self._windows.caption_windows.pop(notes.caption, None)
            runs = None
            if window is not None and window.screen is drawn.screen:
                down = window.position.ypos - drawn.position.ypos
                right = window.position.xpos - drawn.position.xpos
                runs = tuple(
                    run._replace(row=run.row + down, column=run.column + right)
                    for run in window_runs(window)
                )
            facts = facts._replace(label=title and title.strip(), drawn=runs)
        if "prompt_toolkit.Dialog" in kind.ancestry and layer.built_in:
            facts = facts._replace(modal=bool(container.modal))
        elif "prompt_toolkit.ProgressBar" in kind.ancestry:
            percentage = getattr(layer.pin.widget(), "_percentage", None)
            facts = facts._replace(value=None if percentage is None else str(percentage))
        return facts

    def _wrapped(
        self, subject: Object, layers: list[Layer], focus_before: list[int] | None
    ) -> Object:
        """Put the widgets that stand for one container around it."""
        route = None if self._pointer is None else PASS_THROUGH
        for layer in layers:
            inside = (Child(subject, route=route),)
            kind, size = kind_for(layer.cls), (subject.width, subject.height)
            subject = layer.object(layer.pin.identity, kind, *size, NO_FACTS, inside, False)
            if self._focus is not None and self._focus is not focus_before:
                self._focus.append(0)
        return subject


def _was_shown(drawn: Drawn) -> bool:
    """False if it was hidden or given no room. A foreign container may paint by itself."""
    if drawn.info is not None or drawn.children:
        return True
    if drawn.call is None or drawn.position.width <= 0 or drawn.position.height <= 0:
        return False
    return "prompt_toolkit.ConditionalContainer" not in kind_for(type(drawn.container)).ancestry


def _takes_place(layer: Layer, container: Notes) -> bool:
    """Whether a widget and its container are one node. They are, unless that would lose one."""
    if layer.built_in:
        return True
    return container.kind.stock and container.identity not in subjects.annotated


def _annotated_inside(drawn: Drawn, notes: Notes) -> int | None:
    """One node stands for a window, its control and its buffer. Any may be the annotated one."""
    if notes.identity in subjects.annotated:
        return notes.identity
    if drawn.info is not None:
        control = drawn.container.content
        for inner in (control, getattr(control, "buffer", control)):
            if (identity := subjects.identity_of(inner)) in subjects.annotated:
                return identity
    return None
