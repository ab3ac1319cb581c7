"""Run pytest on a patched framework with a listening probe: DISTRIBUTION REPORT [ARGS...]."""

import json
import os
import sys
import traceback
from pathlib import Path

import pytest

from twinstrument.loader import instrument_for_oracles
from twinstrument.loader.patching.finder import PatchedLoader
from twinstrument.probes import outlet


class Listener:
    def __init__(self):
        self.faults = []

    def begin_draw(self):
        pass

    def end_draw(self):
        pass

    def publish(self, frame, writer):
        pass

    def fail(self, error):
        self.faults.append("".join(traceback.format_exception(error)))


if __name__ == "__main__":
    distribution, report, *arguments = sys.argv[1:]
    sys.path[0] = os.getcwd()  # as under `python -m pytest`
    instrument_for_oracles(distribution)
    outlet.consumer = listener = Listener()
    pytest.main(arguments)
    patched = [
        name
        for name, module in list(sys.modules.items())
        if isinstance(vars(module).get("__loader__"), PatchedLoader)
    ]
    Path(report).write_text(json.dumps({"patched": patched, "faults": listener.faults[:5]}))
