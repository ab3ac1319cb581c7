"""What a locator asks of a tree. Each match is certain or in doubt, and doubt is never dropped."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from functools import partial
from typing import NamedTuple

from twinstrument.testing._query.errors import Never, NotKnown, NotYet
from twinstrument.testing._tree import content, facts, reading, undrawn
from twinstrument.testing._tree.answers import Answer, Unknown, all_of, any_of
from twinstrument.testing._tree.outline import candidates
from twinstrument.testing._tree.texts import TextMatch, matches
from twinstrument.testing._tree.tree import Node, Tree

_NEAR_MISSES, _LEAST_LIKENESS = 5, 0.5
_WHICH_SIDE = "it is not known which of the two locators has found it"


class Match(NamedTuple):
    """A node that matches or may match. Without a node: a place where any number may be."""

    node: Node | None
    answer: Answer = True  # never False
    is_undrawn: bool = False  # whatever is at this place is off the screen
    is_painted: bool = False  # it is what a widget paints by itself, such as an embedded terminal


class Found(NamedTuple):
    matches: list[Match]  # in document order

    @property
    def nodes(self) -> list[Node]:
        """The nodes that match for certain."""
        return [match.node for match in self.matches if match.node and match.answer is True]

    @property
    def doubt(self) -> str | None:
        """Why there may be more."""
        answers = (match.answer for match in self.matches)
        return next((each.reason for each in answers if isinstance(each, Unknown)), None)

    @property
    def exists(self) -> Answer:
        return any_of(match.answer for match in self.matches)

    def numbers(self, count: int) -> Answer:
        """Tell whether exactly so many match."""
        is_bounded = all(match.node for match in self.matches)
        if count < len(self.nodes) or (is_bounded and count > len(self.matches)):
            return False
        return True if self.doubt is None else Unknown(self.doubt)

    def where(self, test: Callable[[Node], Answer]) -> Found:
        kept = []
        for match in self.matches:
            answer = True if (node := match.node) is None else test(node)
            if answer is True:
                kept.append(match)
            elif answer is not False:
                kept.append(Match(match.node, all_of([match.answer, answer])))
        return Found(kept)

    def drawn(self) -> Found:
        return Found([match for match in self.matches if not match.is_undrawn])

    def at(self, index: int) -> Found:
        """Keep what is, or may be, at an index. Doubt before a match leaves its index open."""
        if index < 0:
            return Found(Found(self.matches[::-1]).at(-index - 1).matches[::-1])
        kept = []
        least, most = 0, 0.0  # how many matches come before
        before: Answer = True
        for match in self.matches:
            if least > index:
                break
            if match.node is None:
                kept.append(match)
            elif index <= most:
                kept.append(Match(match.node, all_of([match.answer, before])))
            before = all_of([before, match.answer])
            least += match.answer is True
            most += 1 if match.node else float("inf")
        return Found(kept)


class Selector(NamedTuple):
    source: str  # as the test wrote it
    choose: Callable[[Tree, Found], Found]
    descends: bool = True  # it chooses among the descendants of the last selector's nodes
    include_hidden: bool = False  # it also asks for what was not drawn
    role: str | None = None  # it chooses no node of another role
    text: TextMatch | None = None  # the name or text that it asks for
    finds_text: bool = False  # what it finds is `text` itself, and not the whole node
    # Says why a scope, or the whole screen, may show a match that has no node.
    overlooks: Callable[[Tree, Node | None], Unknown | None] | None = None
    # What it chooses among, given the last selector's matches, if that is not their descendants.
    candidates: Callable[[Tree, Found | None], Iterator[Match]] | None = None
    reads_cells: bool = False
    is_negated: bool = False  # it chooses a node for what that lacks
    # Tells whether it could choose something in a row that is not drawn.
    may_choose_in: undrawn.RowTest = lambda row: True
    picks_one: bool = False
    may_choose: Callable[[Node], bool] | None = None  # a quick test that rules most nodes out
    other: Other | None = None


class Other(NamedTuple):
    """The second locator of `or_` or `and_`, and how its matches join those of the first."""

    query: Query
    join: Callable[[Tree, Found, Found], Found]
    join_answers: Callable[[list[Answer]], Answer]  # about a node that both have found


_Place = tuple[Node, list[undrawn.RowTest]]


class Query(NamedTuple):
    selectors: tuple[Selector, ...] = ()

    def __str__(self) -> str:
        return ".".join(selector.source for selector in self.selectors)

    def then(self, selector: Selector) -> Query:
        if self.finds_runs and selector.descends and not selector.candidates:
            raise TypeError(f"{self} finds cells, which hold no nodes; call it last")
        return Query((*self.selectors, selector))

    @property
    def _others(self) -> list[Query]:
        return [selector.other.query for selector in self.selectors if selector.other]

    @property
    def finds_runs(self) -> bool:
        """Whether a match may be a run of cells, and no node."""
        is_own = any(selector.candidates for selector in self.selectors)
        return is_own or any(other.finds_runs for other in self._others)

    @property
    def reads_cells(self) -> bool:
        return any(selector.reads_cells for selector in self.selectors)

    @property
    def is_negated(self) -> bool:
        """Whether to find a match is to find that something is absent."""
        return any(selector.is_negated for selector in self.selectors)

    @property
    def needs_tree(self) -> bool:
        is_own = bool(self.selectors) and not self.selectors[0].candidates
        return is_own or any(other.needs_tree for other in self._others)

    def visibility(self, tree: Tree) -> Callable[[Node], Answer]:
        """Return a test of whether a match is on the screen. Found by a text, that has to be."""
        return self.test_with_text(tree, partial(_is_visible, tree))

    def test_with_text(
        self, tree: Tree, test: Callable[[TextMatch | None, Node], Answer]
    ) -> Callable[[Node], Answer]:
        """Return a test of a match, which gives `test` the text by which `get_by_text` found it."""
        finders = [
            (at, each) for at, each in enumerate(self.selectors) if each.descends or each.other
        ]
        at, last = finders[-1] if finders else (0, None)
        if last is None or (other := last.other) is None:
            return partial(test, last.text if last and last.finds_text else None)
        sides = [
            (
                {match.node.id for match in side.find(tree).matches if match.node},
                side.test_with_text(tree, test),
            )
            for side in (Query(self.selectors[:at]), other.query)
        ]

        def joined(node: Node) -> Answer:
            answers = [side_test(node) for ids, side_test in sides if node.id in ids]
            return other.join_answers(answers) if answers else Unknown(_WHICH_SIDE)

        return joined

    def find(self, tree: Tree, within: Node | None = None) -> Found:
        found = None if within is None else Found([Match(within)])
        for selector in self.selectors:
            if selector.candidates:
                found = Found(list(selector.candidates(tree, found)))
            elif selector.descends or found is None:
                found = Found(list(_inside(tree, found, selector)))
            if other := selector.other:
                found = other.join(tree, found, other.query.find(tree, within))
            found = selector.choose(tree, found)
        return Found([]) if found is None else found

    def find_all(self, tree: Tree, within: Node | None = None) -> Found:
        """Find as an absence has to: a row that is not drawn has no node, and may match too."""
        found = self.find(tree, within)
        why = None if found.doubt else self._undrawn_match(tree, within, found.nodes)
        return found if why is None else Found([*found.matches, Match(None, why, is_undrawn=True)])

    def find_for_count(self, tree: Tree, expected: int | None = None) -> Found:
        """Find what is drawn, if that gives a count above 0, and the `expected` one if any.

        Any other outcome may pass as an absence or a negation, so it has to cover undrawn rows.
        """
        found = self.find(tree)
        is_positive = found.nodes and expected in (None, len(found.nodes))
        return found if is_positive else self.find_all(tree)

    def may_match_in(self, row: undrawn.Row) -> bool:
        """Tell whether a row that is not drawn could hold a whole match."""
        return bool(self._others) or all(each.may_choose_in(row) for each in self.selectors)

    def _undrawn_match(self, tree: Tree, within: Node | None, found: list[Node]) -> Unknown | None:
        for node, tests in self._undrawn_places(tree, within):
            is_counted = node in found and undrawn.is_window_on_text(node)
            why = None if is_counted else undrawn.match_in(tree, node, partial(_passes, tests))
            if why is not None:
                return why
        if found or not (last := self.selectors[-1]).finds_text or last.text is None:
            return None
        scopes = self._scopes(len(self.selectors) - 1, tree, within)
        doubts = (content.scrolled_value(scope, last.text) for scope in scopes)
        return next((why for why in doubts if why is not None), None)

    def _undrawn_places(self, tree: Tree, within: Node | None) -> list[_Place]:
        """Return each list that may hold a match undrawn, with what such a row has to pass."""
        places: list[_Place] = []
        if not undrawn.lists_in(tree.roots if within is None else [within]):
            return places
        for at, selector in enumerate(self.selectors):
            if selector.candidates:  # cells are on the screen
                places = []
            elif selector.descends:
                scopes = self._scopes(at, tree, within)
                if len(scopes) == 1:  # a parent that is found once is the one meant
                    places = [place for place in places if place[0] in scopes[0].ancestors()]
                places += [(node, []) for node in undrawn.lists_in(scopes)]
            elif selector.picks_one and self._scopes(at + 1, tree, within):
                places = []
            elif other := selector.other:
                theirs = other.query._undrawn_places(tree, within)
                both = [(n, a + b) for n, a in places for m, b in theirs if n is m]
                places = places + theirs if other.join_answers is any_of else both
            places = [(node, [*tests, selector.may_choose_in]) for node, tests in places]
        return places

    def _scopes(self, length: int, tree: Tree, within: Node | None) -> list[Node]:
        """Return the nodes in which the selector after so many others looks."""
        if not length and within is None:
            return tree.roots
        return Query(self.selectors[:length]).find(tree, within).nodes

    def near_misses(self, tree: Tree) -> list[Node]:
        """Return the nodes most like what the first selector without a match asks for."""
        selector = None
        for count, each in enumerate(self.selectors, 1):
            is_found = Query(self.selectors[:count]).find(tree).nodes
            selector = None if is_found else selector or each  # `or_` may mend a miss
        if selector is None or not (selector.role or selector.text):
            return []
        wanted = str(getattr(selector.text, "pattern", selector.text or "")).casefold()

        def likeness(node: Node) -> float:
            name = node.name.casefold()[: 4 * len(wanted)]
            alike = SequenceMatcher(None, wanted, name).ratio() if wanted else 0
            is_within = selector.text is not None and matches(selector.text, node.name)
            return max(alike, is_within) + _LEAST_LIKENESS * (node.role == selector.role)

        scored = sorted(((likeness(node), node) for node in tree.nodes), key=lambda x: -x[0])
        return [node for score, node in scored[:_NEAR_MISSES] if score >= _LEAST_LIKENESS]


def _is_visible(tree: Tree, text: TextMatch | None, node: Node) -> Answer:
    answer = facts.is_visible(node) if text is None else content.shows_text(node, text)
    if answer is True and tree.is_disturbed and reading.is_printed_over(tree, node, text):
        return Unknown(reading.PRINTED_OVER)
    return answer


def _passes(tests: list[undrawn.RowTest], row: undrawn.Row) -> bool:
    return all(test(row) for test in tests)


def _inside(tree: Tree, scopes: Found | None, selector: Selector) -> Iterator[Match]:
    """Yield what is in the scopes, and each place there where more may be."""

    def overlooked(scope: Node | None) -> list[Match]:
        why = selector.overlooks(tree, scope) if selector.overlooks else None
        return [] if why is None else [Match(None, why)]

    if scopes is None:
        yield from overlooked(None)
        yield from _walk([Match(root) for root in tree.roots], {}, selector)
        return
    nested = {match.node: match.answer for match in scopes.matches if match.node}
    # A parent that is found once is the one meant. Paint elsewhere is not taken for its twin.
    is_one = len(scopes.nodes) == 1
    for scope in scopes.matches:
        if scope.node is None:
            yield from () if is_one and scope.is_painted else (scope,)
            continue
        yield from overlooked(scope.node)
        if not any(above in nested for above in scope.node.ancestors()):
            tops = [scope]  # a row or a button may draw its text itself
            if not selector.finds_text:
                tops = _children(scope.node, scope.answer, selector.include_hidden)
            yield from _walk(tops, nested, selector)


def _walk(tops: list[Match], scopes: dict[Node, Answer], selector: Selector) -> list[Match]:
    """Return these and all under them. This runs for every node, so it makes few objects."""
    role, may_choose, hidden = selector.role, selector.may_choose, selector.include_hidden
    found = []
    waiting: list[tuple[Iterator[Node | Match], Answer]] = [(iter(tops), True)]
    while waiting:
        siblings, answer = waiting[-1]
        for each in siblings:
            if isinstance(each, Node):
                node = each
            elif each.node is None:
                found.append(each)
                continue
            else:
                node, answer = each.node, each.answer
            if (role is None or node.role == role) and (may_choose is None or may_choose(node)):
                found.append(Match(node, answer))
            has_gaps = ("opaqueChildren" in node.wire and node.opaque) or (hidden and node.omits)
            if node.children or has_gaps:
                inner = True if scopes.get(node) is True else answer
                below = _children(node, inner, hidden) if has_gaps else None
                waiting.append((iter(node.children if below is None else below), inner))
                break
        else:
            waiting.pop()
    return found


def _children(node: Node, answer: Answer, include_hidden: bool) -> list[Match]:
    children = [Match(child, answer) for child in node.children]
    if (why := facts.unlisted_content(node)) is not None:
        gap = Match(
            None,
            Unknown(f"{why.reason}; look inside another parent"),
            is_painted=not node.is_cut("children"),
        )
        return [gap, *(each for child in children for each in (child, gap))]
    if not include_hidden or (why := facts.undrawn_content(node)) is None:
        return children
    gap = Match(None, Unknown(f"{why.reason}; leave out include_hidden"), is_undrawn=True)
    if node.omits:
        return [gap, *(each for child in children for each in (child, gap))]
    first, last = (node.children[end].state if node.children else {} for end in (0, -1))
    from_start = first.get("positionInSet") == 1
    to_end = "setSize" in last and last.get("positionInSet") == last["setSize"]
    if from_start and to_end:  # then what is missing is between them
        return [children[0], *(each for child in children[1:] for each in (gap, child))]
    return [gap] * (not from_start) + children + [gap] * (not to_end)


def at_most_one(query: Query, tree: Tree) -> tuple[Node | None, str | None]:
    """Return the one certain match, and why there may be others."""
    found = unambiguous(query, tree)
    return next(iter(found.nodes), None), found.doubt


def unambiguous(query: Query, tree: Tree) -> Found:
    """Only certain matches make a locator ambiguous.

    Otherwise one embedded terminal would put every control beside it out of reach.
    """
    found = query.find(tree)
    if len(nodes := found.nodes) > 1:
        raise Never(
            f"{len(nodes)} nodes match; narrow it with exact=True, a parent, .filter() or .nth()\n"
            + candidates(nodes)
        )
    return found


def only(query: Query, tree: Tree) -> Node:
    node, doubt = at_most_one(query, tree)
    if node is None:
        raise NotKnown(f"nothing matches, but {doubt}") if doubt else NotYet("nothing matches")
    return node
