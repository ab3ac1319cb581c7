"""Tell our driver how the framework measures text, so that its terminal can do the same."""

from twinstrument.channel import control
from twinstrument.probes import outlet

_said: tuple[object, ...] = ()


def announce(distribution: str) -> None:
    """Say how this framework measures, if that is news. Call it before each frame's first byte."""
    global _said
    is_by_cluster = "measures-grapheme-clusters" in outlet.quirks.get(distribution, ())
    if _said != (control.channel, is_by_cluster):  # a fork has a channel of its own
        _said = control.channel, is_by_cluster
        control.send("widths", grapheme_clusters=is_by_cluster)
