"""Render the random layouts, and leave out the few that urwid itself cannot draw."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import urwid

from twinstrument.certify.oracles.urwid import layouts
from twinstrument.certify.oracles.urwid.layouts import Layout
from twinstrument.model.ir import Frame
from twinstrument.probes import outlet
from twinstrument.probes.outlet import Writer
from twinstrument.probes.urwid.frames import frame_of


class DrawnLayout(NamedTuple):
    layout: Layout
    canvas: Any
    cells: list[list[Any]]  # each cell's attribute
    frame: Frame


class _Failures:
    """Takes the place of the session, to hear of an exception in a hook."""

    def __init__(self) -> None:
        self.errors: list[BaseException] = []

    def begin_draw(self) -> None: ...
    def end_draw(self) -> None: ...
    def publish(self, frame: Frame, writer: Writer) -> None: ...
    def fail(self, error: BaseException) -> None:
        self.errors.append(error)


@contextmanager
def observing() -> Iterator[None]:
    previous, failures = outlet.consumer, _Failures()
    outlet.consumer = failures
    urwid.set_encoding("utf-8")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        outlet.consumer = previous
    if failures.errors:
        raise AssertionError(f"a hook raised {failures.errors[0]!r}") from failures.errors[0]


def rounds(count: int) -> range:
    """Return the seeds that put every container at the top `count` times."""
    return range(count * (len(layouts.BOX) + len(layouts.FLOW)))


def draw(layout: Layout, keys: tuple[str, ...] = ()) -> DrawnLayout | None:
    try:
        for key in keys:
            layout.root.keypress(layout.size, key)
        canvas = layout.root.render(layout.size, focus=True)
        cells = [_attributes(row) for row in canvas.content()]
    except Exception:  # urwid raises errors of many types for a layout with too little room
        return None
    if [len(row) for row in cells] != [layout.size[0]] * layout.size[1]:
        return None
    return DrawnLayout(layout, canvas, cells, frame_of(canvas, layout.size))


def _attributes(row: list[tuple[Any, Any, bytes]]) -> list[Any]:
    cells = []
    for attribute, _, text in row:
        innermost = getattr(attribute, "layers", [attribute])[0]  # urwid 5 keeps the outer ones too
        cells += [innermost] * urwid.calc_width(text, 0, len(text))
    return cells


def check_each(seeds: range, check: Callable[[int, DrawnLayout], None], *, again: bool) -> None:
    """Check each layout. With `again`, also check it after some keys, on mostly cached canvases."""
    first = later = 0
    with observing():
        for seed in seeds:
            layout = Layout(seed)
            if (drawn := draw(layout)) is None:
                continue
            first += 1
            try:
                check(seed, drawn)
                if again and (redrawn := draw(layout, ("down", "right", "page down"))):
                    later += 1
                    check(seed, redrawn)
            except AssertionError as error:
                raise AssertionError(f"seed {seed}, layout {layout}: {error}") from None
    expect_most(first, len(seeds), "layouts could be drawn")
    if again:
        expect_most(later, first, "layouts could be drawn again after some keys")


def expect_most(judged: int, cases: int, what: str) -> None:
    """An oracle that skips the cases on which urwid raises must not pass by skipping them all."""
    expect(judged and judged >= 0.75 * cases, lambda: f"only {judged} of {cases} {what}")


def expect(condition: object, complaint: Callable[[], str]) -> None:
    """Like `assert`, but not switched off by `python -O`."""
    if not condition:
        raise AssertionError(complaint())
