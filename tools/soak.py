"""Play the adversary's steps on every loop with all cores loaded, and count wrong verdicts."""

import argparse
import os
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed
from itertools import count, islice

from tests.support.adversary.play import FALSE_FAILURE, FALSE_PASS, NEEDLESS_WAIT, play
from tests.support.adversary.scenes import HOSTS, generate


def main() -> int:
    cores = os.cpu_count() or 1
    parser = argparse.ArgumentParser("python -m tools.soak", description=__doc__)
    parser.add_argument("--steps", type=int, default=5000)
    parser.add_argument("--steps-a-launch", type=int, default=50)
    parser.add_argument("--slow", type=float, default=0.02, help="the share of long waits")
    parser.add_argument("--seed", type=int, default=0, help="the first one")
    parser.add_argument("--host", action="append", choices=HOSTS, help="by default all")
    parser.add_argument("--apps", type=int, default=2 * cores, help="how many run at once")
    parser.add_argument("--load", type=int, default=cores, help="how many processes spin")
    options = parser.parse_args()
    each = options.steps_a_launch
    hosts = options.host or HOSTS
    endless = (
        generate(host, seed, each, slow=options.slow)
        for seed in count(options.seed)
        for host in hosts
    )
    runs = list(islice(endless, -(-options.steps // each)))
    started, kinds = time.monotonic(), Counter[str]()
    spin = [sys.executable, "-c", "while True: pass"]
    load = [subprocess.Popen(spin) for _ in range(options.load)]
    try:
        with ProcessPoolExecutor(options.apps) as pool:
            for played in as_completed([pool.submit(play, *run) for run in runs]):
                for finding in played.result():
                    kinds[finding.kind] += 1
                    print(finding, flush=True)
    finally:
        for process in load:
            process.kill()
            process.wait()
    print(
        f"{len(runs) * each:,} steps in {time.monotonic() - started:.0f} s: "
        f"{kinds[FALSE_PASS]} false passes, {kinds[FALSE_FAILURE]} false failures, "
        f"{kinds[NEEDLESS_WAIT]} needless waits"
    )
    return bool(kinds)


if __name__ == "__main__":
    sys.exit(main())
