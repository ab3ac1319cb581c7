"""The hit grid agrees with the framework's own mouse dispatch, at every cell."""

from __future__ import annotations

from functools import partial

from twinstrument.certify.oracles.prompt_toolkit.layouts import Scene
from twinstrument.certify.oracles.prompt_toolkit.stage import Stage, blaming, perform
from twinstrument.ir import Rect
from twinstrument.testing._protocol.geometry import cells_of


def check(seeds: range = range(100, 116)) -> None:
    for seed in seeds:
        scene = Scene(seed)
        with blaming(f"seed {seed}: {scene.describe()}"):
            perform(partial(scene.app, full_screen=seed % 3 > 0), partial(_script, scene))


def _script(scene: Scene, stage: Stage) -> None:
    if not stage.app.full_screen:
        assert not stage.recipients(), "cells have recipients before the cursor report"
        stage.send(f"\x1b[{scene.random.randint(1, stage.size.rows)};1R")
    scene.stir(stage.app)
    stage.redraw()
    stage.redraw()  # this one reuses what the last has worked out
    compare(scene, stage)


def compare(scene: Scene, stage: Stage) -> None:
    published, dispatch = stage.recipients(), stage.mouse()
    leaves = {stage.node_of(leaf.container): leaf for leaf in scene.leaves}
    for row, column in cells_of(Rect(0, 0, stage.size.columns, stage.size.rows)):
        scene.presses.clear()
        dispatch(row, column, "M")
        node = published.get((row, column))
        expected = [leaves[node].number] if node is not None and node in leaves else []
        reached = [leaf.number for leaf in scene.presses]
        assert reached == expected, f"a press at {row, column} reached {reached}, not {expected}"
