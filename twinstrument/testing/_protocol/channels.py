"""The channels of all the processes of one launch, and whose frame is on the screen."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from functools import partial

from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._protocol.channel import Channel
from twinstrument.testing._protocol.logs import Logs
from twinstrument.testing._protocol.pairing import PairedFrame, Pairing
from twinstrument.testing._protocol.server import Server
from twinstrument.testing._terminal.screen import Screen
from twinstrument.testing._tree.snapshot import Json


class _Source:
    def __init__(self, channel: Channel) -> None:
        self.channel, self.pairing = channel, Pairing()
        self.last: PairedFrame | None = None
        self.marked_at: dict[int, int] = {}  # revision -> its marker's place among all markers

    @property
    def has_tree(self) -> bool:
        return self.channel.connected and bool(self.last and self.last.snapshot["nodes"])


class Channels:
    """The last process to draw owns the screen. Markers give the order: they share one stream."""

    def __init__(
        self, server: Server, on_frame: Callable[[PairedFrame], object], *, admits_many: bool
    ) -> None:
        self._server, self._on_frame = server, on_frame
        self.logs = Logs()
        self._sources: list[_Source] = []
        self._markers = self._published_at = 0
        self._owner = self._add(server)
        if admits_many:
            server.on_another = self._add

    @property
    def owner(self) -> Channel:
        """Whose frame was published last."""
        return self._owner.channel

    @property
    def has_tree(self) -> bool:
        return self._owner.has_tree

    @property
    def has_stale_tree(self) -> bool:
        """Whether the owner has left over another's frame, which may or may not still show."""
        return not self.has_tree and any(source.has_tree for source in self._sources)

    @property
    def connected(self) -> bool:
        return any(source.channel.connected for source in self._sources)

    @property
    def half_paired(self) -> bool:
        return any(source.pairing.waiting for source in self._sources)

    @property
    def awaits_a_half(self) -> bool:
        return any(each.pairing.waiting and each.channel.connected for each in self._sources)

    def failures(self) -> list[str]:
        channels = [source.channel for source in self._sources]
        violations = [channel.violation for channel in channels if channel.violation]
        return violations + [error["message"] for each in channels for error in each.errors]

    def descriptors(self) -> tuple[list[int], list[int]]:
        both = [source.channel.descriptors() for source in self._sources]
        return [fd for each, _ in both for fd in each], [fd for _, each in both for fd in each]

    def poll(self) -> bool:
        heard = False
        for source in self._sources:  # the server's poll may add to them
            heard |= source.channel.poll()
        if heard:  # a helper that never drew leaves nothing to remember
            self._sources = [each for each in self._sources if self._matters(each.channel)]
        return heard

    def take_marker(self, payload: str, screen: Callable[[], Screen]) -> int | None:
        """Return the revision that a marker commits, or None if it is not one of this launch's."""
        for source in (self._owner, *reversed(self._sources)):
            if (revision := source.channel.revision_of(payload)) is not None:
                self._markers += 1
                source.marked_at[revision] = self._markers
                self._take(source, source.pairing.add_marker(revision, screen()))
                return revision
        return None

    def has_arrived(self, session_id: str | None, revision: int) -> bool:
        """Tell whether a frame is paired, or will never be."""
        source = self._source(session_id)
        return source is None or (source.last.revision if source.last else 0) >= revision

    def hand_back(
        self, session_id: str | None, revision: int, screen: Callable[[], Screen]
    ) -> None:
        """The owner has left, and another process has settled: its last frame is current again.

        It need not draw again after a child, if it does not know that the child has drawn.
        """
        source = self._source(session_id)
        if source and source.last and source.has_tree and source.last.revision >= revision:
            self._owner = source
            self._on_frame(dataclasses.replace(source.last, screen=screen(), time=monotonic()))

    def close(self) -> None:
        for source in self._sources:
            source.channel.hang_up()
        self._server.close()

    def _matters(self, channel: Channel) -> bool:
        has_spoken = bool(channel.tree or channel.errors or channel.violation)
        return channel is self._server or channel.connected or has_spoken

    def _source(self, session_id: str | None) -> _Source | None:
        live = (source for source in self._sources if source.channel.connected)
        return next((source for source in live if source.channel.session_id == session_id), None)

    def _add(self, channel: Channel) -> _Source:
        self._sources.append(source := _Source(channel))
        channel.on_commit = partial(self._take_tree, source)
        channel.on_log = self.logs.add
        return source

    def _take_tree(self, source: _Source, snapshot: Json) -> None:
        self._take(source, source.pairing.add_tree(snapshot))

    def _take(self, source: _Source, frame: PairedFrame | None) -> None:
        if frame is None:
            return
        source.last, place = frame, source.marked_at[frame.revision]
        source.marked_at = {r: at for r, at in source.marked_at.items() if r > frame.revision}
        is_bystander = source is not self._owner and self.has_tree and not frame.snapshot["nodes"]
        if place > self._published_at and not is_bystander:
            self._owner, self._published_at = source, place
            self._on_frame(frame)
