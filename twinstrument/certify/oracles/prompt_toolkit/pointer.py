"""The hit grid agrees with the framework's own mouse dispatch, at every cell."""

from __future__ import annotations

from functools import partial

from twinstrument.certify.oracles.deliveries import deliveries
from twinstrument.certify.oracles.prompt_toolkit.layouts import RandomLayout
from twinstrument.certify.oracles.prompt_toolkit.stage import (
    StagedApplication,
    blaming,
    perform,
    require_judged,
)
from twinstrument.model.ir import Rect
from twinstrument.testing._tree.geometry import cells_of


def check(seeds: range = range(100, 116)) -> None:
    judged = 0
    for seed in seeds:
        layout = RandomLayout(seed)
        with blaming(f"seed {seed}: {layout.describe()}"):
            perform(partial(layout.app, full_screen=seed % 3 > 0), partial(_script, layout))
        judged += layout.judged
    require_judged(judged, 30 * len(seeds), "presses that reach a window")


def _script(layout: RandomLayout, stage: StagedApplication) -> None:
    if not stage.app.full_screen:
        assert not stage.recipients(), "cells have recipients before the cursor report"
        stage.send(f"\x1b[{layout.random.randint(1, stage.size.rows)};1R")
    layout.stir(stage.app)
    stage.redraw()
    stage.redraw()  # this one reuses what the last has worked out
    compare(layout, stage)


def compare(layout: RandomLayout, stage: StagedApplication) -> None:
    published, dispatch = stage.recipients(), stage.mouse()
    leaves = {stage.node_of(leaf.container): leaf for leaf in layout.leaves}
    for row, column in cells_of(Rect(0, 0, stage.size.columns, stage.size.rows)):
        layout.presses.clear()
        with deliveries(stage.frame) as paths:
            dispatch(row, column, "M")
        node = published.get((row, column))
        expected = [leaves[node].number] if node is not None and node in leaves else []
        reached = [leaf.number for leaf in layout.presses]
        layout.judged += bool(reached)
        assert reached == expected, f"a press at {row, column} reached {reached}, not {expected}"
        said = {stage.tree.by_id.get(f"n{identity}") for path in paths for identity in path}
        delivered = [leaf.number for each, leaf in leaves.items() if each and each in said]
        assert delivered == reached, f"a press at {row, column} is said to reach {delivered}"
