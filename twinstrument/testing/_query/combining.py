"""`or_` and `and_`: the steps of a locator that join its matches with another's."""

from __future__ import annotations

from collections.abc import Callable

from twinstrument.testing._query.cells import TextRun
from twinstrument.testing._query.queries import Found, Match, Other, Query, Selector
from twinstrument.testing._tree.answers import Answer, all_of, any_of
from twinstrument.testing._tree.tree import Node, Tree

__tracebackhide__ = True

_Rank = tuple[object, ...]  # a match's place in the order. The same match has the same in both


def either(other: Query) -> Selector:
    """Match what the locator or the other matches."""
    return _selector("or_", Other(other, _union, any_of))


def both(query: Query, other: Query) -> Selector:
    """Match what the locator and the other match."""
    if query.finds_runs != other.finds_runs:
        raise TypeError(
            "get_by_screen_text finds cells and not nodes, so and_() could never match; "
            "call get_by_screen_text on the other locator"
        )
    return _selector("and_", Other(other, _intersection, all_of))


def _selector(method: str, other: Other) -> Selector:
    return Selector(
        f"{method}({other.query})",
        lambda _, found: found,
        descends=False,
        reads_cells=other.query.reads_cells,
        is_negated=other.query.is_negated,
        other=other,
    )


def _union(tree: Tree, first: Found, second: Found) -> Found:
    return _merged(tree, [first, second], any_of)


def _intersection(tree: Tree, first: Found, second: Found) -> Found:
    if not (first.matches and second.matches):
        return Found([])
    return _merged(tree, [first, second], lambda answers: len(answers) == 2 and all_of(answers))


def _merged(tree: Tree, sides: list[Found], join: Callable[[list[Answer]], Answer]) -> Found:
    """Put the matches in document order, with runs of cells last. `join` decides on each node.

    A place where one side may have more lies somewhere between that side's matches. So it is
    repeated around each node of the other side that is between them too.
    """
    order = {node: index for index, node in enumerate(tree.nodes)}

    def rank(node: Node) -> _Rank:
        return (1, *node.places) if isinstance(node, TextRun) else (0, order[node])

    nodes: dict[_Rank, Node] = {}
    answers: dict[_Rank, list[Answer]] = {}
    gaps: list[dict[_Rank, list[Match]]] = []  # of each side, by the match that they follow
    for side in sides:
        gaps.append({(): (following := [])})
        for match in side.matches:
            if match.node is None:
                following.append(match)
            else:
                nodes[at := rank(match.node)] = match.node
                answers.setdefault(at, []).append(match.answer)
                following = gaps[-1][at] = []

    open_gaps = [each[()] for each in gaps]
    merged = [gap for some in open_gaps for gap in some]
    for at in sorted(nodes):
        if (answer := join(answers[at])) is not False:
            merged.append(Match(nodes[at], answer))
        open_gaps = [each.get(at, still) for each, still in zip(gaps, open_gaps, strict=True)]
        merged += [gap for some in open_gaps for gap in some]
    return Found(merged)
