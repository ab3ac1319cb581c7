"""Measure what a test costs, as the tables of docs/explanation/performance.md. Linux only."""

import argparse
import os
import subprocess
import sys
from functools import partial

from tools.benchmarks import latency, whole
from tools.benchmarks.frames import DOWN, SCENES, UP, RealApp, Workload, measure, memory_growth

FRAMEWORKS = ("urwid", "prompt_toolkit")
WIDE = (200, 50)
URWID = {
    "20-widget form": (Workload("urwid", "form"), 1.5),
    "table of 1,000 cells, one changes": (Workload("urwid", "table", WIDE), 1.3),
    "table of 1,000 cells scrolls": (Workload("urwid", "scroll", WIDE), 2.0),
}
_THROUGH_A_LIST = (DOWN,) * 60 + (UP,) * 60
_PUDB = RealApp("pudb", str(SCENES / "urwid_scene.py"), (100, 30), keys=_THROUGH_A_LIST)
_MITMPROXY = RealApp("mitmproxy", "--no-server", (100, 30), keys=_THROUGH_A_LIST)
# Each with its goal for the ratio.
FRAMES = {
    **{f"urwid, {name}": pair for name, pair in URWID.items()},
    **{
        f"urwid 2.6.16, {name}": (scene._replace(release="2.6.16"), goal)
        for name, (scene, goal) in URWID.items()
    },
    "prompt_toolkit, 20-widget form": (Workload("prompt_toolkit", "form"), 1.2),
    "prompt_toolkit, 300 windows, one changes": (Workload("prompt_toolkit", "windows", WIDE), 1.15),
    "pudb, an arrow key in the source": (
        _PUDB._replace(opening=(("Welcome", "\x1b"), ("Edit Preferences", "\x1b"))),
        1.5,
    ),
    "mitmproxy, an arrow key in the options": (_MITMPROXY._replace(opening=(("Flows", "O"),)), 1.5),
    "urwid, 20-widget form, protocol only": (Workload("urwid", "form", ours=False), None),
    "urwid, table scrolls, protocol only": (
        Workload("urwid", "scroll", WIDE, ours=False),
        None,
    ),
    "Termwright's Textual probe, 20-widget form": (Workload("textual", "form", ours=False), None),
    "Termwright's Textual probe, 1,000 widgets": (
        Workload("textual", "table", WIDE, ours=False),
        None,
    ),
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


def against(figure, goal, unit=""):
    if goal is None:
        return ""
    return f"{goal:,g}{unit}{'' if round(figure, 2) <= goal else ', missed'}"


# Each part yields its table's head, and then for each row a name and what measures its cells.


def tests(count):
    def cells(framework, keys, runs, goal, **options):
        ours = partial(whole.with_twinstrument, **options)
        tools = [ours, whole.with_pexpect, *([] if options else [whole.with_tui_test])]
        times = whole.measure(tools, framework, keys, max(runs * count // 120, 1))
        ratio = times[0].wall / times[1].wall
        walls = [f"{each.wall:,.0f}" for each in times] + [""] * (3 - len(times))
        return *walls, f"{ratio:.2f}", against(ratio, goal), *(f"{t.cpu:,.0f}" for t in times[:2])

    tools = "twinstrument ms", "pexpect + pyte ms", "tui-test ms"
    yield "Whole test", *tools, "Over pexpect", "Goal", "Test's CPU ms", "pexpect's"
    for name in FRAMEWORKS:
        yield f"{name}, 100 keys", partial(cells, name, 100, 2, 1.0)
        yield f"{name}, 5 keys", partial(cells, name, 5, 6, 1.15)
        yield f"{name}, 5 keys, `warm=True`", partial(cells, name, 5, 6, 0.5, warm=True)


def frames(count):
    def cells(scene, goal):
        cost = measure(scene, count // 10 if scene.framework == "textual" else count)
        figures = [f"{each:.2f}" for each in (cost.plain_ms, cost.instrumented_ms, cost.ratio)]
        return *figures, against(cost.ratio, goal), f"{cost.size:,.0f}"

    yield "A key in the app", "Plain ms", "Instrumented ms", "Ratio", "Goal", "Bytes"
    for name, (scene, goal) in FRAMES.items():
        yield name, partial(cells, scene, goal)


def driver(count):
    def cells(scene, goal):
        milliseconds = latency.driver_cpu(scene, count)
        return f"{milliseconds:.1f}", against(milliseconds, goal)

    yield "A key and an assertion in the test", "CPU ms", "Goal"
    yield "1,000 cells scroll", partial(cells, "scroll", 15)
    yield "One of 1,000 cells changes", partial(cells, "table", None)


def scale(count):
    def cells(scene):
        plain, instrumented, size = measure(scene, count // 4)
        return f"{plain:.2f}", f"{instrumented - plain:.2f}", f"{size:,.0f}"

    yield "Scene", "Plain ms", "Added ms", "Bytes"
    for name, scene in SCALE.items():
        yield name, partial(cells, scene)


def on_both(measure, goal, unit):
    figures = [*map(measure, FRAMEWORKS)]
    return *(f"{figure:.1f}{unit}" for figure in figures), against(max(figures), goal, unit)


def times(count):
    def start_up(way, goal):
        runs = max(count // 20, 1)
        return partial(on_both, partial(latency.start_up, way=way, runs=runs), goal, " ms")

    yield "", *FRAMEWORKS, "Goal"
    yield "Start-up over plain Python, dormant", start_up("dormant", 15)
    yield "Start-up over plain Python, instrumented", start_up("instrumented", 120)
    yield "The same, with no bytecode beside our source", start_up("source only", 120)
    yield "Cold build", partial(on_both, latency.cold_build, 3, " s")
    yield "Key to assertion, on a small form", partial(on_both, latency.key_to_assertion, 5, " ms")


def memory(count):
    def growth(framework):
        return memory_growth(Workload(framework, "churn", (40, 10)))[0]

    yield "", *FRAMEWORKS, "Goal"
    yield "Memory growth from frame 1,000 to 50,000, over plain", partial(on_both, growth, 5, " MB")


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parts = {part.__name__: part for part in (tests, frames, driver, scale, times, memory)}
    parser = argparse.ArgumentParser("python -m tools.benchmarks", description=__doc__)
    choices = f"any of {', '.join(parts)}; by default all but memory, which takes ten minutes"
    parser.add_argument("parts", nargs="*", metavar="PART", help=choices)
    parser.add_argument("--row", default="", metavar="TEXT", help="only rows with this in the name")
    parser.add_argument(
        "--frames", type=int, default=120, metavar="N", help="for each scene; other counts follow"
    )
    options = parser.parse_args()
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
    os.environ.pop("TWINSTRUMENT_STRICT", None)
    subprocess.run([sys.executable, "-m", "twinstrument", "build"], check=True, stdout=sys.stderr)
    for head, rows in tables:
        print()
        print_row(*head)
        print_row(*["---"] * len(head))
        for name, cells in rows:
            print_row(name, *cells())


if __name__ == "__main__":
    main()
