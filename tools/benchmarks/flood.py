"""What a command's output costs the test's process: `python -m tools.benchmarks.flood MB`."""

from __future__ import annotations

import resource
import sys
import time

from twinstrument.testing import expect, launch

_APP = """
for _ in range(int(input("Megabytes: "))):
    print(("x" * 99 + "\\n") * 10_000, end="")
input("end\\nAgain? ")
"""


def main(megabytes: int) -> None:
    with launch(["app.py"], files={"app.py": _APP}, timeout=600_000) as app:
        started = time.process_time()
        output = app.submit(str(megabytes))
        expect(output).to_contain_text("end")
        length = len(output.text())
        seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"{length:,} characters: {seconds:.1f} s of CPU, at most {peak} MiB resident")


if __name__ == "__main__":
    main(int(sys.argv[1]))
