"""Tell our driver how the framework measures text, so that its terminal can do the same."""

from twinstrument.channel import control
from twinstrument.probes import outlet


def announce(distribution: str) -> None:
    """Call this before each frame's first byte: another framework may have drawn in between."""
    is_by_cluster = "measures-grapheme-clusters" in outlet.quirks.get(distribution, ())
    control.send("widths", grapheme_clusters=is_by_cluster)
