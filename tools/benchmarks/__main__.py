"""Measure what a test costs, as the tables of docs/explanation/performance.md. Linux only."""

import argparse
import os
import subprocess
import sys
from functools import cache, partial
from typing import NamedTuple

from tools.benchmarks import latency, page, suites, whole
from tools.benchmarks.frames import DOWN, SCENES, UP, RealApp, Workload, measure, memory_growth

FRAMEWORKS = ("urwid", "prompt_toolkit")
WIDE = (200, 50)
_URWID = {
    "20-widget form": Workload("urwid", "form"),
    "1,000 cells, one changes": Workload("urwid", "table", WIDE),
    "1,000 cells scroll": Workload("urwid", "scroll", WIDE),
}
_PROMPT_TOOLKIT = {
    "20-widget form": Workload("prompt_toolkit", "form"),
    "300 windows, one changes": Workload("prompt_toolkit", "windows", WIDE),
}
_THROUGH_A_LIST = (DOWN,) * 60 + (UP,) * 60
_PUDB = RealApp("pudb", str(SCENES / "urwid_scene.py"), (100, 30), keys=_THROUGH_A_LIST)
_MITMPROXY = RealApp("mitmproxy", "--no-server", (100, 30), keys=_THROUGH_A_LIST)
FRAMES = {
    **{f"urwid, {name}": scene for name, scene in _URWID.items()},
    **{f"prompt_toolkit, {name}": scene for name, scene in _PROMPT_TOOLKIT.items()},
    "pudb, an arrow key in the source": _PUDB._replace(
        opening=(("Welcome", "\x1b"), ("Edit Preferences", "\x1b"))
    ),
    "mitmproxy, an arrow key in the options": _MITMPROXY._replace(opening=(("Flows", "O"),)),
}
# Each with its goal for the ratio.
PROTOCOL_ONLY = {
    **{
        f"urwid 2.6.16, {name}": (scene._replace(release="2.6.16"), goal)
        for (name, scene), goal in zip(_URWID.items(), (1.8, 1.5, 2.3), strict=True)
    },
    **{
        f"prompt_toolkit, {name}": (scene, goal)
        for (name, scene), goal in zip(_PROMPT_TOOLKIT.items(), (1.3, 1.25), strict=True)
    },
    "Termwright's Textual probe, 20-widget form": (Workload("textual", "form"), None),
    "Termwright's Textual probe, 1,000 widgets": (Workload("textual", "table", WIDE), None),
}
SCALE = {
    "urwid, table of 100 cells": Workload("urwid", "table 5", WIDE),
    "urwid, table of 1,000 cells": Workload("urwid", "table 50", WIDE),
    "urwid, table of 3,000 cells, over the limits": Workload("urwid", "table 150", (200, 150)),
    "prompt_toolkit, 30 windows": Workload("prompt_toolkit", "windows 3", WIDE),
    "prompt_toolkit, 300 windows": Workload("prompt_toolkit", "windows 30", WIDE),
    "urwid, list of 1,000 rows": Workload("urwid", "long_list 1000"),
    "urwid, list of 1,000,000 rows": Workload("urwid", "long_list 1000000"),
    "prompt_toolkit, typing in a 50 kB buffer": Workload("prompt_toolkit", "buffer 50"),
    "prompt_toolkit, typing in a 5 MB buffer": Workload("prompt_toolkit", "buffer 5000"),
}


class Aimed(NamedTuple):
    """A cell with a goal. The manual shows the figure, and the summary says whether it is met."""

    figure: float
    goal: float | None
    digits: int = 2

    def __str__(self):
        return f"{self.figure:z,.{self.digits}f}"

    @property
    def is_met(self):
        return round(self.figure, self.digits) <= self.goal


# Each part yields its table's head, and then for each row a name and what measures its cells.


def tests(count):
    def cells(framework, keys, runs, goal, ours=whole.with_twinstrument, other=whole.with_pexpect):
        times = whole.measure([ours, other], framework, keys, max(runs * count // 120, 1))
        walls, cpus = ([f"{ms:,.0f}" for ms in each] for each in zip(*times, strict=True))
        return *walls, Aimed(times[0].wall / times[1].wall, goal), *cpus

    warm = partial(whole.with_twinstrument, warm=True)
    others = {
        "pexpect with its sleeps": partial(whole.with_pexpect, sleeps=True),
        "tui-test": whole.with_tui_test,
    }
    yield "Whole test", "twinstrument ms", "The other ms", "Ratio", "Our CPU ms", "The other's"
    for name in FRAMEWORKS:
        yield f"{name}, 5 keys; pexpect", partial(cells, name, 5, 20, 1.25)
        yield f"{name}, 100 keys; pexpect", partial(cells, name, 100, 10, 1.1)
        yield f"{name}, 5 keys, `warm=True`; pexpect", partial(cells, name, 5, 20, 0.5, warm)
        for tool, other in others.items():
            yield f"{name}, 5 keys; {tool}", partial(cells, name, 5, 3, None, other=other)
            yield f"{name}, 100 keys; {tool}", partial(cells, name, 100, 1, None, other=other)


def suite(count):
    measured = cache(lambda: suites.measure(max(count // 30, 1)))

    def cells(name):
        seconds, first = measured()[name], next(iter(measured().values()))
        return f"{seconds:.1f}", f"{seconds / first:.2f}"

    yield "Ten tests of pudb", "Seconds", "Ratio"
    for name in suites.WAYS:
        yield name, partial(cells, name)


def _key_cells(count, scene, goal=None):
    is_slow = scene.framework == "textual" or scene.arguments == "windows"
    cost = measure(scene, count // 4 if is_slow else count)
    times = (f"{each:.2f}" for each in (cost.plain_ms, cost.instrumented_ms))
    return *times, Aimed(cost.ratio, goal), f"{cost.size:,.0f}"


def frames(count):
    yield "A key in the app", "Plain ms", "Instrumented ms", "Ratio", "Bytes"
    for name, scene in FRAMES.items():
        yield name, partial(_key_cells, count, scene)


def protocol(count):
    yield "A key, protocol only", "Plain ms", "Instrumented ms", "Ratio", "Bytes"
    for name, (scene, goal) in PROTOCOL_ONLY.items():
        yield name, partial(_key_cells, count, scene._replace(ours=False), goal)


def driver(count):
    def cells(scene, goal):
        return (Aimed(latency.driver_cpu(scene, count), goal, 1),)

    yield "A key and an assertion in the test", "CPU ms"
    yield "1,000 cells scroll", partial(cells, "scroll", 15)
    yield "One of 1,000 cells changes", partial(cells, "table", None)


def census(count):
    def cells(framework):
        waited, in_app = latency.census(framework, 100 * count)
        return Aimed(waited, 0.5), f"{in_app:.2f}"

    yield "The census of an idle app", "ms for each input", "Of which the app's CPU"
    for name in FRAMEWORKS:
        yield name, partial(cells, name)


def scale(count):
    def cells(scene):
        plain, instrumented, size = measure(scene, count // 4)
        return f"{plain:.2f}", f"{instrumented - plain:.2f}", f"{size:,.0f}"

    yield "Scene", "Plain ms", "Added ms", "Bytes"
    for name, scene in SCALE.items():
        yield name, partial(cells, scene)


def _on_both(measure, goal, digits=1):
    return [Aimed(measure(name), goal, digits) for name in FRAMEWORKS]


def times(count):
    def start_up(way, goal):
        runs = max(count // 3, 1)
        return partial(_on_both, partial(latency.start_up, way=way, runs=runs), goal, 0)

    yield "Start-up", *FRAMEWORKS
    yield "Added before the first frame, ms", start_up("instrumented", 120)
    yield "The same with no bytecode beside our source, ms", start_up("source only", 120)
    yield "The same through the launcher with no driver, ms", start_up("dormant", 15)
    yield "The first build of the patches, s", partial(_on_both, latency.cold_build, 3)
    yield "A key and its assertion, small form, ms", partial(_on_both, latency.key_to_assertion, 5)


def memory(count):
    def growth(framework):
        return memory_growth(Workload(framework, "churn", (40, 10)))[0]

    yield "Memory", *FRAMEWORKS
    yield "Growth over the plain app from frame 1,000 to 50,000, MB", partial(_on_both, growth, 5)


PARTS = (tests, suite, frames, protocol, driver, census, scale, times, memory)


def chosen_tables(parser, options):
    parts = {part.__name__: part for part in PARTS}
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no part {min(unknown)!r}; choose from {', '.join(parts)}")
    if options.frames < 10:
        parser.error("--frames must be 10 or more")
    tables = []
    for part in options.parts or [name for name in parts if name != "memory"]:
        head, *rows = parts[part](options.frames)
        if rows := [row for row in rows if options.row.casefold() in row[0].casefold()]:
            tables.append((head, rows))
    if not tables:
        parser.error(f"no row has {options.row!r} in its name; see the page on performance")
    return tables


def run_table(head, rows, *, writes):
    """Print a table as it is measured, and return a line for each goal and each failure."""
    print(f"\n{page.row(*head)}\n{page.row(*['---'] * len(head))}")
    goals = []
    for name, measure_cells in rows:
        try:
            cells = measure_cells()
        except (Exception, SystemExit) as error:  # the other rows have taken minutes
            print(f"{name}: {error}", file=sys.stderr)
            goals.append(f"FAILED {head[0]}: {name}")
            continue
        print(page.row(name, *map(str, cells)), flush=True)
        if writes:
            page.write(head, [(name, *map(str, cells))])
        for column, cell in zip(head[1:], cells, strict=True):
            if isinstance(cell, Aimed) and cell.goal is not None:
                verdict = "met   " if cell.is_met else "MISSED"
                goals.append(f"{verdict} {head[0]}: {name}: {column} {cell}, at most {cell.goal:g}")
    return goals


def main():
    parser = argparse.ArgumentParser("python -m tools.benchmarks", description=__doc__)
    names = ", ".join(part.__name__ for part in PARTS)
    choices = f"any of {names}; by default all but memory, which takes ten minutes"
    parser.add_argument("parts", nargs="*", metavar="PART", help=choices)
    parser.add_argument("--row", default="", metavar="TEXT", help="only rows with this in the name")
    parser.add_argument(
        "--frames", type=int, default=120, metavar="N", help="for each scene; other counts follow"
    )
    parser.add_argument("--write", action="store_true", help="also put the figures into the page")
    options = parser.parse_args()
    tables = chosen_tables(parser, options)
    if options.write:
        page.write_load()
    os.environ.pop("TWINSTRUMENT_STRICT", None)
    subprocess.run([sys.executable, "-m", "twinstrument", "build"], check=True, stdout=sys.stderr)
    goals = [line for table in tables for line in run_table(*table, writes=options.write)]
    print("", *goals, sep="\n")
    sys.exit(any(line.startswith("FAILED") for line in goals))


if __name__ == "__main__":
    main()
