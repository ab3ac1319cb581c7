"""Generate the shortest locator that finds a node alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from twinstrument import roles
from twinstrument.testing._engine import selectors
from twinstrument.testing._engine.captions import captions
from twinstrument.testing._engine.queries import Found, Match, Query, Selector
from twinstrument.testing._protocol.texts import normalized, own_text
from twinstrument.testing._protocol.tree import Node, Tree

_LONGEST_PART, _LONGEST_EXACT = 40, 120
_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}

_Way = tuple[Selector, list[Node]]  # a selector, and what it matches for certain in the whole tree


class LocatorGenerator:
    """Locators for the nodes of one tree. `str()` of one is Python source, to follow `app.`.

    The selectors themselves decide what matches. The indexes only spare them hopeless candidates.
    No text for which `avoid` is true goes into a locator.
    """

    def __init__(self, tree: Tree, avoid: Callable[[str], bool] = lambda _: False) -> None:
        self._tree, self._avoid = tree, avoid
        self._ways: dict[Node, list[_Way]] = {}
        self._matches: dict[str, list[Node]] = {}
        self._inside: dict[tuple[str, str], list[Node]] = {}
        self._found: dict[str, Found] = {}
        self._names: dict[str, list[tuple[str, Node]]] = defaultdict(list)
        for node in tree.nodes:
            self._names[node.role].append((_folded(node.name), node))

    def locator(self, node: Node) -> Query | None:
        """Prefer one selector, then one inside an ancestor, then an index.

        None: it has twins, and what is not known of the tree leaves its index among them open.
        """
        for attempt in (self._alone, self._nested, self._indexed):
            if queries := list(attempt(node)):
                return min(queries, key=lambda query: len(str(query)))
        return None

    def _alone(self, node: Node) -> Iterator[Query]:
        return (Query((selector,)) for selector, found in self._ways_to(node) if len(found) == 1)

    def _nested(self, node: Node) -> Iterator[Query]:
        for outer in self._scopes(node):
            for inner in self._ways_to(node):
                if len(self._within(outer, inner)) == 1:
                    yield Query((outer[0], inner[0]))

    def _indexed(self, node: Node) -> Iterator[Query]:
        ways = [selector for selector, _ in self._ways_to(node)]
        plain = [query for inner in ways for query in self._at(node, Query((inner,)))]
        yield from plain
        # Doubt elsewhere in the tree does not reach into an ancestor.
        for outer, _ in () if plain else self._scopes(node):
            for inner in ways:
                yield from self._at(node, Query((outer, inner)))

    def _at(self, node: Node, query: Query) -> Iterator[Query]:
        if (found := self._found.get(str(query))) is None:
            found = self._found[str(query)] = query.find(self._tree)
        if node not in (nodes := found.nodes):
            return
        for index in (nodes.index(node), nodes.index(node) - len(nodes)):
            if len(nodes) == len(found.matches) or found.at(index).matches == [Match(node)]:
                source = {0: "first", -1: "last"}.get(index, f"nth({index})")
                yield query.then(selectors.at(source, index))
                return

    def _scopes(self, node: Node) -> Iterator[_Way]:
        for above in node.ancestors():
            if above.role not in roles.PLAIN or above.name or "testId" in above.wire:
                yield from self._ways_to(above)

    def _within(self, outer: _Way, inner: _Way) -> list[Node]:
        key = (outer[0].source, inner[0].source)
        if key not in self._inside:
            scopes = set(outer[1])
            self._inside[key] = [n for n in inner[1] if not scopes.isdisjoint(n.ancestors())]
        return self._inside[key]

    def _ways_to(self, node: Node) -> list[_Way]:
        if node not in self._ways:
            ways = [way for way in self._by_meaning(node) if node in way[1]]
            if not self._usable(node.name) and self._usable(kind := node.framework_type):
                ways.append(self._by_field("get_by_type", "frameworkType", kind))
            self._ways[node] = [way for way in ways if node in way[1]] or [self._by_role(node)]
        return self._ways[node]

    def _by_meaning(self, node: Node) -> Iterator[_Way]:
        if self._usable(test_id := node.wire.get("testId", "")):
            yield self._by_field("get_by_test_id", "testId", test_id)
        if self._usable(node.name):
            for text, exact in _spellings(node.name):
                yield self._by_role(node, text, exact=exact)
                if node.role == "text" and node.displayed:
                    yield self._by_text(text, exact=exact)
        elif node.role != "generic":
            yield self._by_role(node)
            caption = self._captions.get(node) if node.role in roles.LABELLED else None
            if caption is not None and self._usable(caption.name):
                for text, exact in _spellings(caption.name):
                    source = _call("get_by_label", text, exact=exact)
                    yield self._way(selectors.by_label(text, exact), source, lambda: self._all)

    def _by_role(self, node: Node, name: str | None = None, *, exact: bool = False) -> _Way:
        hidden, part = not node.displayed, _folded(name or "")
        return self._way(
            selectors.by_role(node.role, name, exact, hidden, {}),
            _call("get_by_role", node.role, name=name, exact=exact, include_hidden=hidden),
            lambda: [other for folded, other in self._names[node.role] if part in folded],
        )

    def _by_text(self, text: str, *, exact: bool) -> _Way:
        part = _folded(text)
        return self._way(
            selectors.by_text(text, exact),
            _call("get_by_text", text, exact=exact),
            lambda: [other for folded, other in self._texts if part in folded],
        )

    def _by_field(self, method: str, field: str, text: str) -> _Way:
        selector = selectors.by_field(method, field, text)
        return self._way(selector, _call(method, text), lambda: self._all)

    def _way(self, selector: Selector, source: str, candidates: Callable[[], list[Node]]) -> _Way:
        if source not in self._matches:
            found = Found([Match(node) for node in candidates()])
            self._matches[source] = selector.choose(self._tree, found).nodes
        return selector._replace(source=source), self._matches[source]

    def _usable(self, text: str) -> bool:
        return bool(text.strip()) and not self._avoid(text)

    @property
    def _all(self) -> list[Node]:
        return self._tree.nodes

    @cached_property
    def _texts(self) -> list[tuple[str, Node]]:
        return [(_folded(text), node) for node in self._all if (text := own_text(node))]

    @cached_property
    def _captions(self) -> dict[Node, Node]:
        return captions(self._tree)


def python_string(text: str) -> str:
    """Return a literal as ruff formats it, with nothing that a terminal or an editor acts on."""
    quote = "'" if text.count('"') > text.count("'") else '"'
    escapes = _ESCAPES | {quote: "\\" + quote}
    spelled = (escapes.get(c) or (c if c.isprintable() else ascii(c)[1:-1]) for c in text)
    return f"{quote}{''.join(spelled)}{quote}"


def _call(method: str, argument: str, **keywords: str | bool | None) -> str:
    named = [
        f"{key}={python_string(value) if isinstance(value, str) else value}"
        for key, value in keywords.items()
        if value
    ]
    return f"{method}({', '.join([python_string(argument), *named])})"


def _spellings(name: str) -> Iterator[tuple[str, bool]]:
    """Yield texts that find a name, each with whether it has to be exact."""
    whole = normalized(name)
    start = whole
    if len(whole) > _LONGEST_PART:
        start = whole[: _LONGEST_PART + 1].rpartition(" ")[0] or whole[:_LONGEST_PART]
    yield start, False
    if len(whole) <= _LONGEST_EXACT:
        yield whole, True


def _folded(text: str) -> str:
    return normalized(text).casefold()
