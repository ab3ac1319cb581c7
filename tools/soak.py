"""Play many random steps on every event loop with all cores loaded, and count wrong verdicts."""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import count, islice

from tests.support.settling import KEYS, play

STEPS_A_LAUNCH = 25


def main() -> int:
    parser = argparse.ArgumentParser("python -m tools.soak", description=__doc__)
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0, help="the first one")
    options = parser.parse_args()
    endless = ((loop, seed, STEPS_A_LAUNCH) for seed in count(options.seed) for loop in KEYS)
    runs = list(islice(endless, -(-options.steps // STEPS_A_LAUNCH)))
    cores, started = os.cpu_count() or 1, time.monotonic()
    load = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(cores)]
    try:
        with ProcessPoolExecutor(2 * cores) as pool:
            tallies = list(pool.map(play, *zip(*runs, strict=True)))
    finally:
        for process in load:
            process.kill()
            process.wait()
    passes = [each for tally in tallies for each in tally.false_passes]
    failures = [each for tally in tallies for each in tally.false_failures]
    for kind, found in (("False pass", passes), ("False failure", failures)):
        for each in found:
            print(f"{kind}: {each}")
    print(
        f"{len(runs) * STEPS_A_LAUNCH:,} steps in {time.monotonic() - started:.0f} s: "
        f"{len(passes)} false passes, {len(failures)} false failures"
    )
    return bool(passes or failures)


if __name__ == "__main__":
    sys.exit(main())
