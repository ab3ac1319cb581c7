"""The adversary's app: main.py SCENE(JSON). It imports nothing of ours.

Each input carries out the step in `step.json`. The app appends to `record` when the step's work is
over, and whether an error comes, before it shows anything of that.
"""

import json
import sys
import time
from pathlib import Path

from handoffs import BESIDE, HANDOFFS, WAITS
from hosts import HOSTS

scene = json.loads(sys.argv[1])
host = HOSTS[scene["host"]](scene)
handoffs = {}


def start():
    handoffs.update({name: HANDOFFS[name](host) for name in scene["handoffs"]})
    for name in scene["beside"]:
        BESIDE[name](host)


def handle_input():
    step = json.loads(Path("step.json").read_text())
    host.clear()
    if step is None:
        return
    number, meanwhile, is_over = step["number"], step["meanwhile"], []

    def spin(turn=0):
        if not is_over:
            host.notice(f"Saving {number}. {turn}")
            host.call_later(0.02, lambda: spin(turn + 1))

    def go_on(chain):
        if not chain:
            return finish()
        (name, wait, seconds), *rest = chain
        if meanwhile == "progress":
            host.call_soon(lambda: host.notice(f"Saving {number}. {len(rest)} left"))
        return handoffs[name](WAITS[wait], seconds, lambda: go_on(rest))

    def finish():
        is_over.append(True)
        with open("record", "a") as record:
            print(json.dumps([number, step["fails"], time.monotonic()]), file=record)
        if step["fails"]:
            host.shows[step["shows"]](f"Error {number}.")

    if meanwhile != "nothing":
        host.notice(f"Saving {number}.")
    if meanwhile == "a frame from the handler":
        host.draw()
    elif meanwhile == "a spinner":
        host.call_soon(spin)
    for wait, seconds in step["blocks"]:
        WAITS[wait](seconds)
    go_on(step["chain"])


host.run(start, handle_input)
