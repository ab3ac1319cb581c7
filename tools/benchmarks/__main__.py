"""Measure the probe's cost, and print it as the tables of docs/performance.md. Linux only."""

import argparse
import subprocess
import sys

from tools.benchmarks import latency
from tools.benchmarks.frames import Workload, measure, memory_growth

FRAMEWORKS = ("urwid", "prompt_toolkit")
WIDE = (200, 50)
# Each with its goals: the ratio, and the bytes.
FRAMES = {
    "urwid, 20-widget form, one field changes": (Workload("urwid", "form"), 1.8, 2000),
    "urwid, table of 1,000 cells, one changes": (Workload("urwid", "table", WIDE), 1.5, 2000),
    "the same table, scrolled by one row": (Workload("urwid", "scroll", WIDE), 3.5, None),
    "prompt_toolkit, 20-widget form": (Workload("prompt_toolkit", "form"), 1.3, 2000),
    "prompt_toolkit, 300 windows, one changes": (
        Workload("prompt_toolkit", "windows", WIDE),
        1.3,
        2000,
    ),
}
PEER = {
    "Termwright's Textual probe, 20-widget form": Workload("textual", "form"),
    "Termwright's Textual probe, 1,000 widgets": Workload("textual", "table", WIDE),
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


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def head(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def against(figure, goal, unit=""):
    return f"{goal:,g}{unit}{'' if figure <= goal else ', missed'}" if goal else ""


def frames(count):
    head("Scene", "Plain ms", "Instrumented ms", "Ratio", "Goal", "Bytes", "Goal")
    scenes = FRAMES | {name: (scene, None, None) for name, scene in PEER.items()}
    for name, (scene, most_ratio, most_bytes) in scenes.items():
        cost = measure(scene, count // 10 if name in PEER else count)
        ratio, size = cost.ratio, cost.bytes_a_frame
        times = (f"{cost.plain_ms:.2f}", f"{cost.instrumented_ms:.2f}", f"{ratio:.2f}")
        row(name, *times, against(ratio, most_ratio), f"{size:,.0f}", against(size, most_bytes))


def scale(count):
    head("Scene", "Plain ms", "Added ms", "Bytes")
    for name, scene in SCALE.items():
        plain, instrumented, size = measure(scene, count // 3)
        row(name, f"{plain:.2f}", f"{instrumented - plain:.2f}", f"{size:,.0f}")


def compare(name, figures, goal, unit):
    row(name, *(f"{figure:.1f}{unit}" for figure in figures), against(max(figures), goal, unit))


def times(count):
    head("", *FRAMEWORKS, "Goal")
    dormant, warm = zip(*map(latency.start_up, FRAMEWORKS), strict=True)
    compare("Start-up over plain Python, dormant", dormant, 15, " ms")
    compare("Start-up over plain Python, instrumented and warm", warm, 120, " ms")
    compare("Cold build", [*map(latency.cold_build, FRAMEWORKS)], 3, " s")
    compare(
        "Key press to a passed assertion", [*map(latency.key_to_assertion, FRAMEWORKS)], 5, " ms"
    )


def memory(count):
    head("", *FRAMEWORKS, "Goal")
    growth = [memory_growth(Workload(framework, "churn", (40, 10))) for framework in FRAMEWORKS]
    added, whole = zip(*growth, strict=True)
    compare("Memory growth from frame 1,000 to 50,000, over plain", added, 5, " MB")
    row("The same, with the framework's own growth", *(f"{each:.1f} MB" for each in whole), "")


def main():
    parts = {part.__name__: part for part in (frames, scale, times, memory)}
    parser = argparse.ArgumentParser("python -m tools.benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}")
    parser.add_argument("--frames", type=int, default=300, metavar="N", help="for each scene")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no part {min(unknown)!r}; choose from {', '.join(parts)}")
    if options.frames < 10:
        parser.error("--frames must be 10 or more")
    subprocess.run([sys.executable, "-m", "twinstrument", "build"], check=True, stdout=sys.stderr)
    for name in options.parts or parts:
        parts[name](options.frames)


if __name__ == "__main__":
    main()
