"""Tell which of the connections that a loop watches may be about to bring a reply."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from time import monotonic

from twinstrument.channel.census import descriptors, tcp
from twinstrument.channel.census.activity import SLEEPING, WAITING, Activity


def clients_among(watched: Iterable[int]) -> list[int]:
    """Return the connections that the app has made, and not those that it has accepted."""
    kinds = {number: descriptors.kind_of(number) for number in watched}
    if descriptors.EXTERNAL not in kinds.values():
        return []
    served = {descriptors.addresses(n)[0] for n in kinds if kinds[n] == descriptors.LISTENER}

    def is_client(number: int) -> bool:
        own, peer = descriptors.addresses(number)
        return bool(peer and (not own or own not in served)) or descriptors.is_datagram_client(
            number
        )

    return [n for n in kinds if kinds[n] == descriptors.EXTERNAL and is_client(n)]


def awaited(descriptor: int, reader: Activity, *, margin_ms: int = 0) -> Iterator[Activity]:
    """Yield a connection if a reply may be on its way. `reader` says which code would take it.

    What the app sent within `margin_ms` of receiving something may be a mere answer.
    """
    awaits = tcp.awaits_reply(descriptor, margin_ms)
    if descriptors.has_data([descriptor]):  # asked last, as a reply may come at any moment
        awaits = True
    if awaits is False:
        return
    peer = descriptors.addresses(descriptor)[1]
    sent = None if awaits else tcp.bytes_sent(descriptor)
    site = f"{reader['site']} {descriptor} {peer} {sent}"  # each request is work of its own
    fields = reader | {"kind": "connection", "site": site, "library": None}
    if awaits:
        yield fields | {"state": WAITING}
    else:  # it is given the time of a timer that keeps setting itself
        fields |= {"state": SLEEPING, "due": 0, "instance": str(monotonic()), "loop": "for"}
        yield fields | {"is_unmetered": sent is None}
