"""Turn overlapping claims into the hit grid's runs, redoing only the rows that changed."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple

from twinstrument.publishing.placement import Claim, Span

RUN_SIZE = len('{"rect":{"row":00,"column":000,"width":00,"height":1},"recipientId":"n00000"},')


class _Row(NamedTuple):
    recipients: list[str]
    tails: list[str]  # each run's text after its row number, so that a scrolled row is reused


class HitGrid:
    """One frame's grid."""

    def __init__(self, claims: list[Claim], shifts: list[int], last: HitGrid | None) -> None:
        self.claims, self.shifts = claims, shifts
        spans: dict[int, list[Span]] = defaultdict(list)
        for (top, bottom, span), shift in zip(claims, shifts, strict=True):
            if bottom - top == 1:  # as most are
                spans[top + shift].append(span)
            else:
                for number in range(top + shift, bottom + shift):
                    spans[number].append(span)
        known = last._by_spans if last else {}
        self._by_spans: dict[tuple[Span, ...], _Row] = {}
        self._rows: list[_Row] = []
        texts = []
        for number in sorted(spans):
            key = tuple(spans[number])
            row = self._by_spans[key] = known.get(key) or self._by_spans.get(key) or _paint(key)
            if row.tails:
                head = f'{{"rect":{{"row":{number}'
                texts.append(head + f",{head}".join(row.tails))
                self._rows.append(row)
        self._regions = ",".join(texts)
        self._proof_and_text = "", ""
        self.count = sum(len(row.tails) for row in self._rows)

    def text(self, proof: str) -> str:
        """Return the `hitGrid` member: the same string each time, which compares at no cost."""
        if self._proof_and_text[0] != proof:
            text = f'{{"status":"known","value":{{"regions":[{self._regions}]}},{proof}}}'
            self._proof_and_text = proof, text
        return self._proof_and_text[1]

    def runs_by_recipient(self) -> Counter[str]:
        return Counter(recipient for row in self._rows for recipient in row.recipients)


def grid_of(claims: list[Claim], shifts: list[int], last: HitGrid) -> HitGrid:
    is_same = last.shifts == shifts and last.claims == claims
    return last if is_same else HitGrid(claims, shifts, last)


def _paint(spans: tuple[Span, ...]) -> _Row:
    edges = sorted({edge for left, right, _ in spans for edge in (left, right)})
    place = {edge: index for index, edge in enumerate(edges)}
    owners: list[str | None] = [None] * len(edges)  # of the cells from each edge to the next
    for left, right, recipient in spans:
        first, last = place[left], place[right]
        owners[first:last] = [recipient] * (last - first)
    row = _Row([], [])
    start, current = 0, None
    for edge, owner in zip(edges, owners, strict=True):
        if owner != current:
            if current is not None:
                row.recipients.append(current)
                row.tails.append(
                    f',"column":{start},"width":{edge - start},"height":1}},'
                    f'"recipientId":{current}}}'
                )
            start, current = edge, owner
    return row
