"""The applications that have a drawing on the terminal. There is nearly always one."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING

from twinstrument.model.ir import PASS_THROUGH, Child, Frame, Object, Rect, Status
from twinstrument.probes.prompt_toolkit.notes import shape
from twinstrument.probes.subjects import new_identity

if TYPE_CHECKING:
    from prompt_toolkit.renderer import Renderer

_KIND = shape("Applications")


class Applications:
    """Turns one application's frame into that of the whole terminal."""

    def __init__(self) -> None:
        # Each one's last roots, in the order in which they began to draw.
        self._roots: weakref.WeakKeyDictionary[Renderer, tuple[Child, ...]]
        self._roots = weakref.WeakKeyDictionary()
        self._are_concurrent = False  # one has drawn again after another began
        self._identity = 0

    def __contains__(self, renderer: Renderer) -> bool:
        return renderer in self._roots

    def drew(self, renderer: Renderer, frame: Frame) -> Frame:
        self._roots[renderer] = frame.roots
        if len(self._roots) == 1:
            self._are_concurrent = False
            return frame
        self._are_concurrent |= list(self._roots)[-1] is not renderer
        if self._are_concurrent:
            return self._side_by_side(frame)
        if renderer._in_alternate_screen:  # it has cleared the screen of the others
            return frame
        children = (*frame.roots, *self._unplaced(but=renderer))
        return self._holding(frame._replace(focus=frame.focus and (0, *frame.focus)), children)

    def left(self, renderer: Renderer, empty: Frame) -> Frame:
        """What the others drew may have been erased or moved. Their next frame will tell."""
        self._roots.pop(renderer, None)
        if not self._roots:
            return empty
        return self._holding(empty._replace(focus=None), self._unplaced(but=renderer))

    def _side_by_side(self, frame: Frame) -> Frame:
        """Each moves the cursor from which the other draws, and a key goes to the first to read."""
        screen = Rect(0, 0, frame.columns, frame.rows)
        children = tuple(
            Child(root.object, clip=screen) for roots in self._roots.values() for root in roots
        )
        return self._holding(frame._replace(focus=None, cursor=None, origin_known=False), children)

    def _unplaced(self, but: Renderer) -> tuple[Child, ...]:
        others = (roots for renderer, roots in self._roots.items() if renderer is not but)
        return tuple(Child(root.object, status=Status.UNKNOWN) for each in others for root in each)

    def _holding(self, frame: Frame, children: tuple[Child, ...]) -> Frame:
        self._identity = self._identity or new_identity()
        size = frame.columns, frame.rows
        parent = Object(self._identity, _KIND, *size, children=children, keeps_presses=False)
        return frame._replace(roots=(Child(parent, route=PASS_THROUGH),))
