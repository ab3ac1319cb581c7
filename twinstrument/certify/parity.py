"""The byte-parity oracle: instrumented, a terminal gets the same bytes plus markers."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from termwright.debug import ENV_DEBUG_FILE

from twinstrument.certify.runs import OracleRun
from twinstrument.certify.scene import ParityScene
from twinstrument.errors import UserError
from twinstrument.testing._protocol.markers import first_difference
from twinstrument.testing._session.transport import Offer


def check_parity(name: str, scene: ParityScene, environment: Mapping[str, str]) -> None:
    """Raise a UserError unless the bytes agree and the distribution really was instrumented."""
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "debug.log")
        log.touch()
        environment = {**environment, "HOME": scratch, ENV_DEBUG_FILE: str(log)}
        environment |= scene.environment
        app = [str(scene.script), *scene.arguments]
        with OracleRun(app, environment, Offer(trees=False, control=False)) as plain:
            _play(plain, scene)
        roles: set[str] = set()
        run = OracleRun(["-m", "twinstrument.run", *app], environment, Offer(control=False))
        run.on_frame.append(lambda frame: roles.update(node.role for node in frame.tree.nodes))
        with run:
            _play(run, scene)
        diary = log.read_text(errors="replace")
    if fault := "; ".join(run.channels.failures()):
        raise UserError(f"the session failed: {fault}")
    if not (roles and scene.role in (None, *roles)):
        raise UserError(f"{name} published no tree with its marker; the debug log says:\n{diary}")
    if run.output != plain.output:
        raise UserError(first_difference(bytes(run.output), bytes(plain.output)))


def _play(run: OracleRun, scene: ParityScene) -> None:
    start = 0

    def has_written(text: str) -> bool:
        return text.encode() in run.output[start:]

    for step in scene.steps:
        run.expect(partial(has_written, step.wait_for), f"write {step.wait_for!r}")
        with run.lock:
            start = len(run.output)
            run.send(step.send)
    run.expect(lambda: run.exit_status is not None, "finish")
    if run.exit_status != 0:
        raise run.failure(f"exited with status {run.exit_status}")
