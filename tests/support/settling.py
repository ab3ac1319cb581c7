"""Play random steps on `waiting_app.py`, and count the assertions that end as they should not."""

import json
import random
from pathlib import Path
from typing import NamedTuple

from twinstrument.testing import expect, launch

APP = Path(__file__).with_name("waiting_app.py")
WAYS = ["sleep", "socket", "lock", "loop", "child", "select", "compute", "terminal", "draw"]

_URWID = ["Select", "Asyncio", "Tornado", "Twisted", "Trio", "ZMQ", "urwid-uvloop", "curses"]
_PROMPT_TOOLKIT = ["prompt_toolkit", "min-redraw", "in-thread", "prompt_toolkit-uvloop"]
PROMPTS = ["repl", "input", "select", "child"]
# By loop, the keys that make it count.
KEYS = (
    dict.fromkeys([*_URWID, "own", "own-polling"], ("n", "n", "Escape"))
    | dict.fromkeys(_PROMPT_TOOLKIT, ("n", "Escape", "Control+x", "Tab"))
    | dict.fromkeys(PROMPTS, ("Enter",))
)


class Tally(NamedTuple):
    false_passes: list[str]
    false_failures: list[str]


def play(loop, seed, steps, *, keys=None, longest_wait=0.02, **options):
    chance = random.Random(f"{loop} {seed}")
    ways = chance.sample(WAYS, len(WAYS)) * steps  # so that a few steps have every way
    plans = [
        [
            (ways.pop(), round(chance.uniform(0, longest_wait), 3))
            for _ in range(chance.randint(1, 3))
        ]
        for _ in range(steps)
    ]
    keys, tally = keys or KEYS[loop], Tally([], [])
    with launch([APP, loop, str(seed % 2), json.dumps(plans)], timeout=30_000, **options) as app:
        for count, plan in enumerate(plans):
            old, new, key = f"state {count}.", f"state {count + 1}.", keys[count % len(keys)]
            # Long enough to see the handler's every stage.
            timeout = 1000 * sum(seconds for _, seconds in plan) + 10
            of_old, of_new = map(chance.choice, _assertions(app, old, new, loop not in PROMPTS))
            where = f"{loop}, seed {seed}, step {count}, {key}, {plan}"
            app.press(key)
            try:
                of_old(timeout)
                tally.false_passes.append(where)
            except AssertionError:
                pass
            try:
                of_new()
            except AssertionError as failure:
                tally.false_failures.append(f"{where}: {failure}")
                break
    return tally


def _assertions(app, old, new, has_tree):
    def read(function):
        assert new in function()

    of_old = [
        lambda timeout: expect(app).not_to_contain_text(new, timeout=timeout),
        lambda timeout: expect(app).to_contain_text(old, timeout=timeout),
    ]
    of_new = [
        lambda: expect(app).to_contain_text(new),
        lambda: expect(app).not_to_contain_text(old),
        lambda: read(app.screen_text),
    ]
    if has_tree:
        status = app.get_by_text("state")
        of_old += [
            lambda timeout: expect(app.get_by_text(new)).to_be_hidden(timeout=timeout),
            lambda timeout: expect(status).to_have_text(old, timeout=timeout),
            lambda timeout: expect(app.get_by_text(old)).to_have_count(1, timeout=timeout),
        ]
        of_new += [
            lambda: expect(status).to_have_text(new),
            lambda: expect(app.get_by_text(old)).to_be_hidden(),
            lambda: read(status.text_content),
        ]
    return of_old, of_new
