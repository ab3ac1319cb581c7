"""What a locator asks of a tree."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from difflib import SequenceMatcher, get_close_matches
from typing import NamedTuple

from twinstrument.ir import ROLE_NAMES
from twinstrument.testing._engine.errors import Never, NotYet
from twinstrument.testing._outline.lines import candidates
from twinstrument.testing._protocol.texts import TextMatch, checked_text, matches, own_text, quoted
from twinstrument.testing._protocol.tree import Node, Tree

_LABELLED_ROLES = frozenset({"textbox", "checkbox", "radio", "progressbar", "list"})
_SCROLLING_ROLES = frozenset({"list", "menu", "table"})  # opaque only in what is out of sight
_NEAR_MISSES, _LEAST_LIKENESS = 5, 0.5


class Found(NamedTuple):
    nodes: list[Node]
    doubt: str | None = None  # why there may be more of them on the screen


class Selector(NamedTuple):
    source: str  # as the test wrote it
    choose: Callable[[Tree, list[Node]], Found]
    descends: bool = True  # it chooses among the descendants of the last selector's nodes
    role: str | None = None  # these two only find near misses
    text: TextMatch | None = None


class Query(NamedTuple):
    selectors: tuple[Selector, ...] = ()

    def __str__(self) -> str:
        return ".".join(selector.source for selector in self.selectors)

    def then(self, selector: Selector) -> Query:
        return Query((*self.selectors, selector))

    def find(self, tree: Tree, within: Node | None = None) -> Found:
        nodes, doubt = None if within is None else [within], None
        for selector in self.selectors:
            candidates = nodes or []
            if selector.descends:
                candidates = tree.nodes if nodes is None else _descendants(tree, nodes)
                doubt = doubt or blind_spot([*(nodes or ()), *candidates])
            nodes, own_doubt = selector.choose(tree, candidates)
            doubt = doubt or own_doubt
        return Found(nodes or [], doubt)

    def near_misses(self, tree: Tree) -> list[Node]:
        """Return the nodes most like what the first selector without a match asks for."""
        prefixes = (Query(self.selectors[: count + 1]) for count in range(len(self.selectors)))
        selector = next(
            (each.selectors[-1] for each in prefixes if not each.find(tree).nodes), None
        )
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


def at_most_one(query: Query, tree: Tree) -> tuple[Node | None, str | None]:
    nodes, doubt = query.find(tree)
    if len(nodes) > 1:
        raise Never(
            f"{len(nodes)} nodes match; narrow it with exact=True, a parent, .filter() or .nth()\n"
            + candidates(nodes)
        )
    return nodes[0] if nodes else None, doubt


def only(query: Query, tree: Tree) -> Node:
    node, doubt = at_most_one(query, tree)
    if node is None:
        raise NotYet(f"nothing matches, but {doubt}" if doubt else "nothing matches")
    return node


def call(method: str, *arguments: object, **keywords: object) -> str:
    """Write a call as the test did, without the keywords that it left alone."""

    def literal(value: object) -> str:
        return quoted(value) if isinstance(value, str) else repr(value)

    named = [f"{key}={literal(value)}" for key, value in keywords.items() if value is not None]
    return f"{method}({', '.join([*map(literal, arguments), *named])})"


def by_role(
    role: str,
    name: TextMatch | None,
    exact: bool,
    include_hidden: bool,
    states: Mapping[str, object],
) -> Selector:
    if role not in ROLE_NAMES:
        close = get_close_matches(str(role).lower(), ROLE_NAMES, 1)
        advice = f"did you mean {close[0]!r}? " if close else ""
        raise ValueError(f"unknown role {role!r}; {advice}Roles: {', '.join(sorted(ROLE_NAMES))}")
    name = None if name is None else checked_text(name)

    def choose(tree: Tree, candidates: list[Node]) -> Found:
        nodes = [
            node
            for node in candidates
            if node.role == role
            and (include_hidden or node.displayed)
            and (name is None or matches(name, node.name, exact=exact))
        ]
        for state, wanted in states.items():
            if wanted is not None:
                if nodes and not any(state in node.state for node in nodes):
                    return Found([], f"`{state}` is not known of any such {role}")
                nodes = [node for node in nodes if node.state.get(state) == wanted]
        return Found(nodes)

    options = {"exact": exact or None, "include_hidden": include_hidden or None}
    return Selector(
        call("get_by_role", role, name=name, **options, **states), choose, True, role, name
    )


def by_text(text: TextMatch, exact: bool) -> Selector:
    checked_text(text)

    def choose(tree: Tree, candidates: list[Node]) -> Found:
        nodes = [
            node
            for node in candidates
            if (own := own_text(node)) and matches(text, own, exact=exact)
        ]
        # A row is named by the texts in it. Only the innermost of them is meant.
        outer = {above for node in nodes for above in node.ancestors()}
        innermost = [node for node in nodes if node not in outer]
        if any(node.is_cut("name") for node in candidates):
            return Found(innermost, "a text on the screen is too long to be published whole")
        if not nodes and candidates is tree.nodes and _is_merely_printed(text, tree):
            return Found(
                [], "the screen shows it outside any one node; use expect(app).to_contain_text()"
            )
        return Found(innermost)

    return Selector(call("get_by_text", text, exact=exact or None), choose, text=text)


def _is_merely_printed(text: TextMatch, tree: Tree) -> bool:
    texts = (each for node in tree.nodes for each in (node.name, node.value) if each)
    return matches(text, tree.screen_text) and not any(matches(text, each) for each in texts)


def by_label(text: TextMatch, exact: bool) -> Selector:
    checked_text(text)

    def labels(tree: Tree, node: Node) -> list[str]:
        related = [tree.by_id[id_].name for id_ in node.wire.get("labelledBy", ())]
        is_label = node.role in _LABELLED_ROLES or node.source_of("name") == "annotation"
        if is_label and not (related or node.name):
            return [caption.name] if (caption := _caption_of(node)) else []
        return [*related, node.name] if is_label else related

    def wanted(tree: Tree, node: Node) -> bool:
        return any(matches(text, label, exact=exact) for label in labels(tree, node))

    return Selector(call("get_by_label", text, exact=exact or None), _each(wanted), text=text)


def _caption_of(field: Node) -> Node | None:
    """Return the text just before an unnamed field, if it is on its row or right above it."""
    node = field
    while node.parent is not None and node is node.parent.children[0]:
        node = node.parent
    if node.parent is None:
        return None
    earlier = node.parent.children[: node.parent.children.index(node)]
    shown = (each for sibling in earlier[::-1] for each in [*sibling.walk()][::-1])
    text = next((each for each in shown if each.name or each.role not in ("generic", "text")), None)
    box, label = field.intended_rect, text.intended_rect if text else None
    if text is None or text.role != "text" or box is None or label is None:
        return None
    is_beside = label.row == box.row and label.column < box.column
    is_above = label.row + label.height == box.row and label.column <= box.column
    return text if is_beside or (is_above and box.column < label.column + label.width) else None


def by_field(method: str, field: str, text: TextMatch) -> Selector:
    checked_text(text)

    def wanted(tree: Tree, node: Node) -> bool:
        return field in node.wire and matches(text, node.wire[field], exact=True)

    return Selector(call(method, text), _each(wanted))


def keeping(source: str, wanted: Callable[[Tree, Node], bool]) -> Selector:
    return Selector(source, _each(wanted), descends=False)


def at(source: str, index: int) -> Selector:
    return Selector(
        source, lambda _, nodes: Found(nodes[index : index + 1 or None]), descends=False
    )


def _each(wanted: Callable[[Tree, Node], bool]) -> Callable[[Tree, list[Node]], Found]:
    return lambda tree, candidates: Found([node for node in candidates if wanted(tree, node)])


def _descendants(tree: Tree, nodes: list[Node]) -> list[Node]:
    under = {each for node in nodes for child in node.children for each in child.walk()}
    return [node for node in tree.nodes if node in under]


def blind_spot(nodes: Iterable[Node]) -> str | None:
    for node in nodes:
        if not node.opaque or node.visible is False:
            continue
        name = f"{node.role} {node.framework_type}".strip()
        if node.is_cut("children"):
            return f"some of what is in the {name} could not be published; look inside a parent"
        if node.role not in _SCROLLING_ROLES and "scroll" not in node.wire:
            return f"the {name} draws content that has no nodes; look inside another parent"
    return None
