"""Draw the adversary's apps and their steps from independent choices.

To add a choice, name it here and build it under `app/`.
"""

import random
from typing import NamedTuple

from tests.support.adversary.absences import ABSENCES
from tests.support.adversary.app.handoffs import BESIDE, HANDOFFS, WAITS

MEANWHILE = ["nothing", "a notice", "a frame from the handler", "progress", "a spinner"]
_SLOW = 0.1, 1.2  # seconds. A timer that is due past 1.5 s is no work


class Host(NamedTuple):
    """What a framework and loop of `app/hosts.py` can do."""

    needs: tuple[str, ...]  # modules
    keys: tuple[str, ...]  # each sets a step off. Without any, a line is submitted
    shows: tuple[str, ...]
    has_tree: bool = True
    handoffs: tuple[str, ...] = tuple(HANDOFFS)
    meanwhile: tuple[str, ...] = tuple(MEANWHILE)


_ON_SCREEN = ("label", "dialog", "crash", "next tick")
_URWID = Host(("urwid",), ("n", "n", "Escape"), _ON_SCREEN)
_PROMPT_TOOLKIT = Host(
    ("prompt_toolkit",), ("n", "Escape", "Control+x", "Tab"), (*_ON_SCREEN, "from its thread")
)
# These leave the error on no screen, or in no output.
OUT_OF_SIGHT = ("erased", "overwritten", "alternate screen", "over the echo", "top row")
_PRINTS = ("print", "stderr", "descriptor", "log", *OUT_OF_SIGHT)
_LINES = Host(
    (),
    (),
    (*_PRINTS, "crash"),
    has_tree=False,
    # Here a thread would read the connection, and one that does is work for as long as it lives.
    handoffs=tuple(each for each in HANDOFFS if each != "open connection"),
)
# No other thread can wake these loops.
_UNWAKEABLE = _URWID._replace(handoffs=(), meanwhile=tuple(MEANWHILE[:3]))


def _with(host, module):
    return host._replace(needs=(*host.needs, module))


HOSTS = {
    "Select": _URWID,
    "Asyncio": _URWID,
    "Tornado": _with(_URWID, "tornado"),
    "Twisted": _with(_URWID, "twisted"),
    "Trio": _with(_URWID, "trio"),
    "ZMQ": _with(_URWID, "zmq"),
    "urwid-uvloop": _with(_URWID, "uvloop"),
    "curses": _UNWAKEABLE._replace(handoffs=("timer",)),
    "own": _UNWAKEABLE,
    "own-polling": _UNWAKEABLE,
    "prompt_toolkit": _PROMPT_TOOLKIT,
    "min-redraw": _PROMPT_TOOLKIT,
    "in-thread": _PROMPT_TOOLKIT,
    "prompt_toolkit-uvloop": _with(_PROMPT_TOOLKIT, "uvloop"),
    "repl": _with(_LINES, "prompt_toolkit"),
    "input": _LINES,
    "select": _LINES,
    "sh": _LINES,
    "asyncio": _LINES,
    "cancel key": _LINES,
    "relay": _LINES._replace(shows=_PRINTS),
    # Its test names the prompt as the end, so no work goes on once that is back.
    "remote relay": _LINES._replace(
        shows=(*_PRINTS, "no line break"), handoffs=(), meanwhile=tuple(MEANWHILE[:3])
    ),
    "textual": Host(("textual",), ("n",), _ON_SCREEN, has_tree=False),
}


class Scene(NamedTuple):
    """One launch."""

    host: str
    handoffs: list[str]  # those that it is ready for; some keep a parked thread, task or child
    beside: list[str]


class Step(NamedTuple):
    """One input, and one absence that is claimed after it."""

    key: str | None
    blocks: list[tuple[str, float]]  # how the handler itself waits, and for how many seconds
    chain: list[tuple[str, str, float]]  # each hand-off, how it waits if it is a thread, how long
    meanwhile: str
    shows: str
    fails: bool
    after_positive: bool  # the test first asserts what is drawn meanwhile
    absence: str

    @property
    def seconds(self):
        return sum(each[-1] for each in (*self.blocks, *self.chain))


def generate(name, seed, count, *, longest=0.03, slow=0, **only):
    """Return a scene on a host, and its steps. `only` replaces fields of `Host`, or `beside`.

    A wait takes up to `longest` seconds. A share of them, `slow`, outlasts any quiet period.
    """
    chance = random.Random(f"{name} {seed}")
    beside = only.pop("beside", [each for each in BESIDE if chance.random() < 0.3])
    host = HOSTS[name]._replace(**only)

    def seconds():
        is_slow = slow and chance.random() < slow
        return round(chance.uniform(*_SLOW) if is_slow else chance.uniform(0, longest), 3)

    def step():
        has_chain = bool(host.handoffs) and chance.random() < 0.85
        blocks = chance.choices(list(WAITS), k=chance.randint(0, 1) if has_chain else 2)
        chain = chance.choices(host.handoffs, k=chance.randint(1, 3)) if has_chain else []
        shows = [each for each in host.shows if each != "next tick" or "clock" in beside]
        meanwhile, way = chance.choice(host.meanwhile), chance.choice(shows or ["label"])
        after_positive = meanwhile != "nothing" and chance.random() < 0.5
        absences = [each for each in ABSENCES if ABSENCES[each].fits(host, way, after_positive)]
        if way in OUT_OF_SIGHT:
            absences = [each for each in absences if ABSENCES[each].needs == "output"]
        return Step(
            chance.choice(host.keys) if host.keys else None,
            [(wait, seconds()) for wait in blocks],
            [(handoff, chance.choice(list(WAITS)), seconds()) for handoff in chain],
            meanwhile,
            way,
            chance.random() < 0.5,
            after_positive,
            chance.choice(absences),
        )

    steps = [step() for _ in range(count)]
    return Scene(name, sorted({link[0] for each in steps for link in each.chain}), beside), steps
