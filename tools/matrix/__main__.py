"""Run the real-process tests against certified releases, each in an environment of its own."""

import argparse
import json
import os
import re
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from fnmatch import fnmatch

from tests.support.environments import SetupFailed
from tools.matrix.cells import all_cells, sample_cells, shard
from tools.matrix.environments import Environments
from tools.matrix.runner import Verdict, run_cell


def main():
    parser = argparse.ArgumentParser("python -m tools.matrix", description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="CELL", help="a name, or a glob of names")
    parser.add_argument("--all", action="store_true", help="every target, not one a patch set")
    parser.add_argument("--shard", type=parse_shard, default=(1, 1), metavar="K/N")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), metavar="N")
    parser.add_argument("--python", metavar="X.Y", help="run the chosen cells on this one instead")
    parser.add_argument("--list", action="store_true", help="print the cells as JSON")
    options = parser.parse_args()
    cells = [
        cell._replace(python=options.python or cell.python)
        for cell in shard(all_cells() if options.all else sample_cells(), *options.shard)
        if any(fnmatch(cell.name, pattern) for pattern in options.patterns or ["*"])
    ]
    if not cells:
        return "no cell was selected; --list shows them"
    if options.list:
        print(json.dumps([{"name": cell.name, "python": cell.python} for cell in cells]))
        return 0
    failed = run_cells(cells, options.jobs)
    print(f"{len(cells) - len(failed)} of {len(cells)} cells passed")
    return f"failed: {', '.join(failed)}" if failed else 0


def parse_shard(text):
    parts = re.fullmatch(r"(\d+)/(\d+)", text)
    if not (parts and 1 <= int(parts[1]) <= int(parts[2])):
        raise argparse.ArgumentTypeError("write it as 2/8, for the second of eight")
    return int(parts[1]), int(parts[2])


def run_cells(cells, jobs):
    """Return the names of those that failed."""
    failed = []
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(jobs) as pool:
        environments = Environments(folder)
        try:
            for job in as_completed([pool.submit(timed, cell, environments) for cell in cells]):
                cell, verdict, seconds = job.result()
                if not verdict.passed:
                    failed.append(cell.name)
                    print(verdict.output)
                mark = "ok" if verdict.passed else "FAILED"
                print(f"{mark:6} {cell.name:38} {seconds:4.0f} s  {verdict.summary}", flush=True)
        finally:
            pool.shutdown(cancel_futures=True)
    return failed


def timed(cell, environments):
    started = time.monotonic()
    try:
        verdict = run_cell(cell, environments.create(cell))
    except SetupFailed as failure:
        verdict = Verdict(False, "its environment could not be made", str(failure))
    return cell, verdict, time.monotonic() - started


if __name__ == "__main__":
    sys.exit(main())
