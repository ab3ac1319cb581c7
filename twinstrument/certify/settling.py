"""The settling oracle: when the probe says that an app has settled, its handlers have run.

The truth is a log that the app's own handlers write, after they have drawn and waited.
"""

from __future__ import annotations

import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from twinstrument.certify.runs import OracleRun
from twinstrument.certify.scene import SettlingScene
from twinstrument.errors import UserError
from twinstrument.testing._protocol.messages import UnhandledError
from twinstrument.testing._session.settling.settling import Settling
from twinstrument.testing._session.transport import Offer

_LATE_KEY_SECONDS = 0.3  # longer than urwid waits for the rest of a sequence


def check_settling(scene: SettlingScene, environment: Mapping[str, str]) -> None:
    """Raise a UserError that names the key after which the probe spoke too early, or never."""
    with tempfile.TemporaryDirectory() as folder:
        variables = {**environment, "HOME": folder, "PROMPT_TOOLKIT_NO_CPR": "1"}
        log, expected = Path(folder, "log"), ""
        log.touch()
        arguments = ["-m", "twinstrument.run", str(scene.script), *scene.arguments]
        with OracleRun(arguments, variables, Offer()) as run:
            settling = Settling(run)

            def is_settled() -> bool:
                """Only the probe is on trial, so the word of the system does not count."""
                is_ready = settling.judge().holds and not settling.facts.has_exited
                return is_ready and settling.facts.processes is None

            run.expect(is_settled, "settle at its start")
            for key, entry in scene.keys:
                run.send(key)
                run.expect(is_settled, f"settle after {key!r}")
                found = log.read_text()
                if entry is None:  # it may or may not fire, but not after the probe has spoken
                    time.sleep(_LATE_KEY_SECONDS)
                expected = log.read_text() if entry is None else f"{expected}{entry} "
                if found != expected:
                    raise UserError(
                        f"{scene.arguments} was called settled before it handled {key!r}"
                    )
            if scene.crashing_key:
                run.send(scene.crashing_key)
                errors: list[UnhandledError] = []

                def has_reported() -> bool:
                    errors.extend(run.control.take(UnhandledError))
                    return bool(errors)

                run.expect(has_reported, "report its crash")
