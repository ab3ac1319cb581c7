"""The steps of a locator: `get_by_…`, `filter` and `nth`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from functools import partial

from twinstrument.model import roles
from twinstrument.testing._query import arguments
from twinstrument.testing._query.captions import captions
from twinstrument.testing._query.queries import Found, Query, Selector
from twinstrument.testing._query.source import call
from twinstrument.testing._tree import content
from twinstrument.testing._tree.answers import Answer, Unknown, all_of, any_of, equals
from twinstrument.testing._tree.facts import has_state, named
from twinstrument.testing._tree.texts import TextMatch, checked_text, matches
from twinstrument.testing._tree.tree import Node, Tree
from twinstrument.testing._tree.undrawn import Row

__tracebackhide__ = True


def where(test: Callable[[Tree, Node], Answer]) -> Callable[[Tree, Found], Found]:
    """Make a selector's `choose` from a test of one node."""
    return lambda tree, found: found.where(partial(test, tree))


def by_role(
    role: str,
    name: TextMatch | None,
    exact: bool,
    include_hidden: bool,
    states: Mapping[str, object],
) -> Selector:
    if role not in roles.ALL:
        close = get_close_matches(str(role).lower(), roles.ALL, 1)
        advice = f"did you mean {close[0]!r}? " if close else ""
        raise ValueError(f"unknown role {role!r}; {advice}Roles: {', '.join(sorted(roles.ALL))}")
    name = None if name is None else checked_text(name)
    asked = {key: arguments.state(key, value) for key, value in states.items() if value is not None}

    def test(tree: Tree, node: Node) -> Answer:
        if node.role != role or not (include_hidden or node.displayed):
            return False
        is_named = name is None or content.name_of(node).matches(name, exact=exact)
        if is_named is False:
            return False
        return all_of([is_named, *(_in_state(tree, node, *pair) for pair in asked.items())])

    def may_choose_in(row: Row) -> bool:
        if asked.get("focused") or asked.get("selected"):  # a list draws its current row
            return False
        if "checked" in asked and row.checked is not None and asked["checked"] not in row.checked:
            return False
        return row.may_have_role(role) and (name is None or row.may_show(name, exact=exact))

    source = call(
        "get_by_role", role, name=name, exact=arguments.flag("exact", exact),
        include_hidden=arguments.flag("include_hidden", include_hidden), **asked,
    )  # fmt: skip
    return Selector(
        source,
        where(test),
        include_hidden=include_hidden,
        role=role,
        text=name,
        may_choose_in=may_choose_in,
    )


def _in_state(tree: Tree, node: Node, state: str, wanted: object) -> Answer:
    answer = has_state(node, state, wanted)
    if not isinstance(answer, Unknown):
        return answer
    if state == "focused" and tree.knows_focus:
        return False  # it cannot take the focus
    if state == "expanded" and "level" in node.state:
        return False  # a tree's leaf is neither expanded nor collapsed
    if any(each.role == node.role and state in each.state for each in tree.nodes):
        return answer
    return Unknown(f"`{state}` is not known of any such {node.role}")


def by_text(text: TextMatch, exact: bool) -> Selector:
    checked_text(text)

    def shows(node: Node) -> Answer:
        own = content.own_text_of(node)
        return bool(own.pieces[0] or own.gaps) and own.matches(text, exact=exact)

    def choose(tree: Tree, found: Found) -> Found:
        found = found.where(shows)
        # A row is named by the texts in it. Only the innermost of them is meant.
        outer = {above for node in found.nodes for above in node.ancestors()}
        return found.where(lambda node: node not in outer)

    source = call("get_by_text", text, exact=arguments.flag("exact", exact))
    return Selector(
        source,
        choose,
        text=text,
        may_choose=content.may_show(text),
        may_choose_in=lambda row: row.may_show(text, exact=exact),
        finds_text=True,
        overlooks=partial(content.shown_without_node, wanted=text, exact=exact),
    )


def by_label(text: TextMatch, exact: bool) -> Selector:
    checked_text(text)

    def choose(tree: Tree, found: Found) -> Found:
        caption_of = captions(tree)

        def labels(node: Node) -> Iterator[Node]:
            yield from (tree.by_id[id_] for id_ in node.wire.get("labelledBy", ()))
            is_label = node.role in roles.LABELLED or node.source_of("name") == "annotation"
            if node.name and is_label:
                yield node
            if node in caption_of:
                yield caption_of[node]

        def test(node: Node) -> Answer:
            answers = [content.name_of(each).matches(text, exact=exact) for each in labels(node)]
            return any_of([*answers, _cut(node, "labelledBy")])

        return found.where(test)

    source = call("get_by_label", text, exact=arguments.flag("exact", exact))
    return Selector(
        source, choose, text=text, may_choose_in=lambda row: row.may_show(text, exact=exact)
    )


def by_field(method: str, field: str, text: TextMatch) -> Selector:
    checked_text(text)

    def test(tree: Tree, node: Node) -> Answer:
        if node.is_cut(field):
            return _cut(node, field)
        return field in node.wire and matches(text, node.wire[field], exact=True)

    def may_choose_in(row: Row) -> bool:
        # A row that has an annotation is not read.
        return row.may_have_type(text) if field == "frameworkType" else row.roles is None

    return Selector(call(method, text), where(test), may_choose_in=may_choose_in)


def _cut(node: Node, field: str) -> Answer:
    return node.is_cut(field) and Unknown(f"`{field}` of {named(node)} is too long to publish")


def filtering(
    source: str,
    query: Query,
    texts: list[tuple[TextMatch, bool]],
    inner: list[tuple[Query, bool]],
    visible: bool | None,
) -> Selector:
    """Each text and inner query comes with whether a node must have it, or lack it."""

    def answers(tree: Tree, node: Node) -> Iterator[Answer]:
        for text, wanted in texts:
            yield equals(content.has_text(tree, node, text, matches), wanted)
        for other, wanted in inner:
            yield equals(other.find_all(tree, node).exists, wanted)

    def choose(tree: Tree, found: Found) -> Found:
        if visible is not None:
            is_visible = query.visibility(tree)
            found = found.drawn() if visible else found
            found = found.where(lambda node: equals(is_visible(node), visible))
        return found.where(lambda node: all_of(answers(tree, node)))

    def may_choose_in(row: Row) -> bool:
        return (
            not visible
            and all(row.may_show(text) for text, wanted in texts if wanted)
            and all(other.may_match_in(row) for other, wanted in inner if wanted)
        )

    reads_cells = any(query.reads_cells for query, _ in inner)
    is_negated = visible is False or not all(wanted for _, wanted in (*texts, *inner))
    is_negated |= any(other.is_negated for other, _ in inner)
    return Selector(
        source,
        choose,
        descends=False,
        reads_cells=reads_cells,
        is_negated=is_negated,
        may_choose_in=may_choose_in,
    )


def at(source: str, index: int) -> Selector:
    return Selector(source, lambda _, found: found.at(index), descends=False, picks_one=True)
