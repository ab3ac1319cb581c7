"""Generate the shortest locator that finds a node alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

from twinstrument.model import roles
from twinstrument.testing._query import selectors
from twinstrument.testing._query.captions import captions
from twinstrument.testing._query.queries import Found, Match, Query, Selector
from twinstrument.testing._tree.texts import normalized, own_text
from twinstrument.testing._tree.tree import Node, Tree

_LONGEST_PART, _LONGEST_EXACT = 40, 120
_MOST_CACHED = 4096
_GET_BY_TEXT = "get_by_text"


class LocatorGenerator:
    """Locators for the nodes of one tree. `str()` of one is Python source, to follow `app.`.

    The selectors themselves decide what matches. The indexes only spare them hopeless candidates.
    No text for which `avoid` is true goes into a locator.
    """

    def __init__(self, tree: Tree, avoid: Callable[[str], bool] = lambda _: False) -> None:
        self._tree, self._avoid = tree, avoid
        self.whole_names: dict[str, str] = {}  # by each start that may stand for one in a locator
        self._selectors: dict[Node, list[Selector]] = {}
        self._matching: dict[tuple[str, ...], list[Node]] = {}
        self._found: dict[str, Found] = {}
        self._names: dict[str, list[tuple[str, Node]]] = defaultdict(list)
        for node in tree.nodes:
            self._names[node.role].append((_folded(node.name), node))

    def locator(self, node: Node) -> Query | None:
        """Prefer one selector, then one inside an ancestor, then an index.

        None: it has twins, and what is not known of the tree leaves its index among them open.
        """
        for selector in self._selectors_for(node):
            if self._matches(selector) == [node]:
                return Query((selector,))
        own = [each for each in self._selectors_for(node) if node in self._matches(each)]
        own = own or [_by_role(node.role, None, False, not node.displayed)]
        pairs = [(outer, inner) for outer in self._scopes(node) for inner in own]
        queries = (
            [Query(pair) for pair in pairs if self._matches_inside(*pair) == [node]]
            or [query for inner in own for query in self._indexed(node, Query((inner,)))]
            # Doubt elsewhere in the tree does not reach into an ancestor.
            or [query for pair in pairs for query in self._indexed(node, Query(pair))]
        )
        return min(queries, key=lambda query: len(str(query)), default=None)

    def is_alone(self, node: Node) -> bool:
        """Tell whether `get_by_role`, with the node's role and name, finds it and no other."""
        return self._matches(_by_role(node.role, node.name or None, False, False)) == [node]

    def _indexed(self, node: Node, query: Query) -> Iterator[Query]:
        if (found := self._found.get(str(query))) is None:
            found = self._found[str(query)] = query.find(self._tree)
        if node not in (nodes := found.nodes):
            return
        for index in (nodes.index(node), nodes.index(node) - len(nodes)):
            if len(nodes) == len(found.matches) or found.at(index).matches == [Match(node)]:
                source = {0: "first", -1: "last"}.get(index, f"nth({index})")
                yield query.then(selectors.at(source, index))
                return

    def _scopes(self, node: Node) -> Iterator[Selector]:
        for above in node.ancestors():
            if above.role not in roles.PLAIN or above.name or "testId" in above.wire:
                yield from self._selectors_for(above)

    def _selectors_for(self, node: Node) -> list[Selector]:
        """Return each way to ask for the node, the shortest first."""
        if node not in self._selectors:
            self._selectors[node] = sorted(self._ways(node), key=lambda each: len(each.source))
        return self._selectors[node]

    def _ways(self, node: Node) -> Iterator[Selector]:
        is_hidden = not node.displayed
        if self._is_usable(test_id := node.wire.get("testId", "")):
            yield _by_field("get_by_test_id", "testId", test_id)
        if self._is_usable(node.name):
            for text, exact in self._spellings(node.name):
                yield _by_role(node.role, text, exact, is_hidden)
                if node.role == "text" and not is_hidden:
                    yield _by_text(_GET_BY_TEXT, text, exact)
            return
        if self._is_usable(node.framework_type):
            yield _by_field("get_by_type", "frameworkType", node.framework_type)
        if node.role != "generic" or not self._is_usable(node.framework_type):
            yield _by_role(node.role, None, False, is_hidden)
        caption = self._captions.get(node) if node.role in roles.LABELLED else None
        if caption is not None and self._is_usable(caption.name):
            for text, exact in self._spellings(caption.name):
                yield _by_text("get_by_label", text, exact)

    def _spellings(self, name: str) -> Iterator[tuple[str, bool]]:
        """Yield texts that find a name, each with whether it has to be exact."""
        whole = normalized(name)
        start = whole
        if len(whole) > _LONGEST_PART:
            start = whole[: _LONGEST_PART + 1].rpartition(" ")[0] or whole[:_LONGEST_PART]
            self.whole_names[start] = whole
        yield start, False
        if len(whole) <= _LONGEST_EXACT:
            yield whole, True

    def _matches(self, selector: Selector) -> list[Node]:
        """Return what a selector matches for certain in the whole tree."""
        if (key := (selector.source,)) not in self._matching:
            nodes = self._tree.nodes
            if selector.role or selector.source.startswith(f"{_GET_BY_TEXT}("):
                part = _folded(str(selector.text or ""))
                index = self._names[selector.role] if selector.role else self._texts
                nodes = [node for text, node in index if part in text]
            self._matching[key] = selector.choose(self._tree, Found([*map(Match, nodes)])).nodes
        return self._matching[key]

    def _matches_inside(self, outer: Selector, inner: Selector) -> list[Node]:
        if (key := (outer.source, inner.source)) not in self._matching:
            inside = {
                node
                for scope in self._matches(outer)
                for child in scope.children
                for node in child.walk()
            }
            self._matching[key] = [node for node in self._matches(inner) if node in inside]
        return self._matching[key]

    def _is_usable(self, text: str) -> bool:
        return bool(text.strip()) and not self._avoid(text)

    @cached_property
    def _texts(self) -> list[tuple[str, Node]]:
        return [(_folded(text), node) for node in self._tree.nodes if (text := own_text(node))]

    @cached_property
    def _captions(self) -> dict[Node, Node]:
        return captions(self._tree)


# The frames of one app mostly ask for the same selectors.
@lru_cache(_MOST_CACHED)
def _by_role(role: str, name: str | None, exact: bool, hidden: bool) -> Selector:
    return selectors.by_role(role, name, exact, hidden, {})


@lru_cache(_MOST_CACHED)
def _by_text(method: str, text: str, exact: bool) -> Selector:
    make = selectors.by_text if method == _GET_BY_TEXT else selectors.by_label
    return make(text, exact)


@lru_cache(_MOST_CACHED)
def _by_field(method: str, field: str, text: str) -> Selector:
    return selectors.by_field(method, field, text)


def _folded(text: str) -> str:
    return normalized(text).casefold()
