"""The counters of `shortcuts.ProgressBar`, which draws one window for each column."""

from __future__ import annotations

from functools import partial
from typing import Any

from prompt_toolkit.formatted_text import to_formatted_text

from twinstrument.model.ir import Facts
from twinstrument.probes.prompt_toolkit.listings import Item, Listing, WindowState
from twinstrument.probes.prompt_toolkit.notes import kind_for, shape
from twinstrument.probes.prompt_toolkit.recording import this_thread
from twinstrument.probes.prompt_toolkit.text import plain
from twinstrument.probes.subjects import identity_of

_COUNTER = shape("ProgressBarCounter")


def counted(control: Any, line: int, counter: Any) -> None:
    """Read the counter as its line is built: another thread goes on counting."""
    recording = this_thread.recording
    if recording is None or not _draws_bar(control.formatter):
        return
    counters = recording.collected.setdefault(id(control), {})
    value = str(int(counter.percentage)) if counter.total else None
    counters[line] = identity_of(counter), counter.label, value, not counter.done
    recording.listers[id(control)] = partial(_listing, counters)


def _draws_bar(formatter: Any) -> bool:
    ancestry = kind_for(type(formatter)).ancestry
    if "prompt_toolkit.Rainbow" in ancestry:
        return _draws_bar(formatter.formatter)
    return "prompt_toolkit.Bar" in ancestry


def _listing(counters: dict[int, tuple[int, Any, str | None, bool]], view: WindowState) -> Listing:
    items = []
    for line in view.shown:
        if line in counters:
            key, label, value, busy = counters[line]
            name = None if callable(label) else plain(to_formatted_text(label))
            facts = Facts(label=name, value=value, busy=busy)
            items.append(Item(key, _COUNTER, facts, line, draws_label=False))
    return Listing(None, Facts(opaque=len(items) < view.line_count), items)
