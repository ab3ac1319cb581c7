"""Every published rectangle agrees with the painted cells."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from prompt_toolkit.application import Application
from prompt_toolkit.layout import Float, FloatContainer, HSplit, Layout, VSplit
from prompt_toolkit.widgets import Button, Frame, Label

from twinstrument.certify.oracles.prompt_toolkit.layouts import Leaf, RandomLayout, read_mark
from twinstrument.certify.oracles.prompt_toolkit.stage import (
    StagedApplication,
    blaming,
    perform,
    require_judged,
)
from twinstrument.model.ir import Rect
from twinstrument.testing._tree.geometry import cells_of
from twinstrument.testing._tree.tree import Node


def check(seeds: range = range(30)) -> None:
    judged = 0
    for seed in seeds:
        layout = RandomLayout(seed)
        with blaming(f"seed {seed}: {layout.describe()}"):
            perform(layout.app, partial(_two_frames, layout))
        judged += layout.judged
    require_judged(judged, 100 * len(seeds), "painted cells")
    with blaming("a layout of fixed sizes"):
        perform(_landmarks, _compare_landmarks)


def _two_frames(layout: RandomLayout, stage: StagedApplication) -> None:
    compare(layout, stage)
    layout.stir(stage.app)  # the second frame reuses what it can of the first
    stage.redraw()
    compare(layout, stage)


def compare(layout: RandomLayout, stage: StagedApplication) -> None:
    screen = stage.app.renderer.last_rendered_screen
    assert screen is not None
    everywhere = cells_of(Rect(0, 0, stage.size.columns, stage.size.rows))
    marks = {cell: read_mark(screen.data_buffer[cell[0]][cell[1]]) for cell in everywhere}
    nodes = {leaf.number: stage.node_of(leaf.container) for leaf in layout.leaves}
    for (row, column), mark in marks.items():
        if mark is None:
            continue
        layout.judged += 1
        leaf, node = layout.leaves[mark[0]], nodes[mark[0]]
        assert node is not None, f"the painter of cell {row, column} has no node"
        width, height = leaf.size[0] + leaf.left + leaf.right, leaf.size[1]
        painted = Rect(row - mark[1], column - mark[2] - leaf.left, width, height)
        assert node.intended_rect == painted, f"{painted} is published as {node.intended_rect}"
        visible = node.visible_rect
        assert visible and visible.cut(Rect(row, column, 1, 1))[2:] == (1, 1), (
            f"cell {row, column} is painted outside the visible {visible}"
        )
    for leaf in layout.leaves:
        if (node := nodes[leaf.number]) is not None:
            _compare_visible(leaf, node, stage, marks)
    for child, parent in layout.parents.items():
        if (node := stage.node_of(child)) is not None:
            assert node.parent is stage.node_of(parent), f"{node.id} has the wrong parent"


def _compare_visible(
    leaf: Leaf,
    node: Node,
    stage: StagedApplication,
    marks: Mapping[tuple[int, int], tuple[int, ...] | None],
) -> None:
    """A cell that is published as visible shows its own mark, unless something lies over it."""
    intended, visible = node.intended_rect, node.visible_rect
    assert intended is not None and visible is not None
    body = Rect(intended.row, intended.column + leaf.left, *leaf.size).cut(visible)
    ancestors = {node, *node.ancestors()}
    others = [other.visible_rect for other in stage.tree.nodes if other not in ancestors]
    for row, column in cells_of(body):
        if (mark := marks[row, column]) is None or mark[0] != leaf.number:
            cell = Rect(row, column, 1, 1)
            covered = any(other and other.cut(cell) == cell for other in others)
            assert covered, f"cell {row, column} of the visible {visible} was not painted"


def _landmarks() -> Application[None]:
    row = VSplit([Button("a", width=5), Button("b", width=7)], padding=2, height=1)
    body = HSplit([Label("c"), Frame(row, title="d", width=40, height=3), Label("e")], padding=1)
    over = Float(Button("f", width=6), right=3, bottom=2, width=6, height=1)
    return Application(Layout(FloatContainer(body, [over])), full_screen=True)


def _compare_landmarks(stage: StagedApplication) -> None:
    """The probe follows a changed layout faithfully, so only known answers can reveal one."""
    expected = {
        "c": Rect(0, 0, 40, 1),
        "d": Rect(2, 0, 40, 3),
        "a": Rect(3, 1, 5, 1),
        "b": Rect(3, 8, 7, 1),
        "e": Rect(6, 0, 40, 1),
        "f": Rect(11, 31, 6, 1),
    }
    found = {node.name: node.intended_rect for node in stage.tree.nodes if node.name}
    assert found == expected, f"the widgets are at {found}"
