"""Decide which objects become nodes, with what role, and who owns their cells and focus."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

from twinstrument.model import roles
from twinstrument.model.ir import (
    EVERYWHERE,
    NO_FACTS,
    Annotation,
    Child,
    Facts,
    Kind,
    Object,
    Recipe,
    Rect,
    Slot,
    Status,
    id_for_key,
)
from twinstrument.recognizers.content import UNKNOWN_ENDS, Piece
from twinstrument.recognizers.meaning import (
    Setting,
    annotated_role,
    meaning_of,
    native_name,
)
from twinstrument.recognizers.rules import RoleMap, rule_for
from twinstrument.recognizers.tree import Edge, SemanticNode, adjoining, reached

_ALL_CELLS = (EVERYWHERE,)
_SHADING = " \n\t\xa0░▒▓█▀▄▌▐"


class Owner(Enum):
    """The nearest ancestor that takes the cells of the passive objects in it."""

    NONE = "none"
    CONTROL = "control"  # and folds the stock ones
    ITEM = "item"


class Inherited(NamedTuple):
    """What an object takes from its ancestors."""

    role_map: RoleMap
    text_limit: int
    focus_known: bool
    owner: Owner = Owner.NONE
    disabled: bool = False
    in_unselected_row: bool = False
    intercepted: bool = False


class ChildHints(NamedTuple):
    """What a parent says of one child. Scaffolding passes it on."""

    slot: Slot = Slot.CONTENT
    given: Facts | None = None
    is_root: bool = False


_PLAIN_POSITION = ChildHints()


class Delegate(NamedTuple):
    """The child to which an object passes its own position."""

    child_index: int
    position: ChildHints


class Contribution(NamedTuple):
    """What an object hands to the nearest node above it, in the object's own coordinates."""

    edges: tuple[Edge, ...] = ()
    claims: tuple[Rect, ...] = ()
    texts: tuple[Piece, ...] = ()  # gathered only under an owner
    focused: bool = False  # the focus is on something that has no node to say so
    opaque: bool = False
    plain: bool = True  # all its nodes are stock, passive and unannotated
    route_unknown: bool = False  # a press on `claims` may go further
    has_selected_row: bool = False
    omits: bool = False


def visit(
    subject: Object,
    inherited: Inherited,
    position: ChildHints,
    focus: tuple[int, ...] | None,
    annotations: Mapping[int, Annotation],
) -> Contribution:
    """`focus` is the path from `subject` to the focused object, or None if that is elsewhere."""
    if annotations:
        under = annotations.keys() & subject.identities()
        annotations = {identity: annotations[identity] for identity in under}
    inputs = (inherited, position, focus, annotations)
    memo: tuple[object, Contribution] | None = subject.memo
    if memo is not None and memo[0] == inputs:
        return memo[1]

    if subject.facts.intercepts:
        inherited = inherited._replace(intercepted=True)
    annotation = annotations.get(subject.identity)
    rule = rule_for(subject, inherited.role_map)
    role = annotated_role(annotation) or rule.role
    foldable = subject.kind.stock and annotation is None
    scaffolding = foldable and rule.folds and focus != ()
    inside_control = foldable and inherited.owner is Owner.CONTROL and role in roles.PASSIVE
    if foldable and position.slot is Slot.PART:
        result = _fold(subject, inherited, None, focus, annotations, with_text=False)
    elif inside_control or (scaffolding and position == _PLAIN_POSITION):
        result = _fold(subject, inherited, None, focus, annotations, with_text=True)
    elif scaffolding and (child_index := _sole_child(subject)) is not None:
        result = _fold(
            subject, inherited, Delegate(child_index, position), focus, annotations, with_text=True
        )
    else:
        result = _keep(subject, role, inherited, position, focus, annotations)
    subject.memo = inputs, result
    return result


def _fold(
    subject: Object,
    inherited: Inherited,
    delegate: Delegate | None,
    focus: tuple[int, ...] | None,
    annotations: Mapping[int, Annotation],
    *,
    with_text: bool,
) -> Contribution:
    facts = subject.facts
    if facts.disabled:
        inherited = inherited._replace(disabled=True)
    below = _gather(subject, inherited, delegate, focus, annotations)
    texts = below.texts
    if with_text and inherited.owner is not Owner.NONE and facts.text and not facts.text.isspace():
        texts = (Piece(facts.text[: inherited.text_limit + 1], facts.drawn), *texts)
    return Contribution(
        below.edges,
        below.claims,
        texts,
        below.focused or focus == (),
        below.opaque or facts.opaque,
        below.plain,
        below.route_unknown or facts.route_unknown,
        below.has_selected_row,
        below.omits or facts.omits,
    )


def _keep(
    subject: Object,
    role: str,
    inherited: Inherited,
    position: ChildHints,
    focus: tuple[int, ...] | None,
    annotations: Mapping[int, Annotation],
) -> Contribution:
    annotation = annotations.get(subject.identity)
    facts, delegate = _merged(subject.facts, position.given), None
    if not annotated_role(annotation):
        if position.slot is Slot.ROW and facts.focusable and role in roles.PLAIN:
            role = "listitem"
        elif position.slot is Slot.TOP and _is_shadow(subject, inherited.role_map):
            facts = facts._replace(modal=None)
        elif position.slot is Slot.TOP and role not in roles.POP_UPS:
            if role not in ("generic", "region"):
                return _in_dialog(subject, role, inherited, position, focus, annotations)
            child_index = None
            if role == "generic":
                child_index = _way_to_frame(subject, inherited.role_map, annotations)
            if child_index is None:
                role = "dialog"
            else:
                facts = subject.facts
                delegate = Delegate(child_index, position._replace(is_root=False))

    is_row = position.slot is Slot.ROW
    is_selected_row = is_row and bool(facts.selected)
    if is_row and role in roles.NEVER_SELECTED:
        facts = facts._replace(selected=subject.facts.selected)
    elif is_selected_row and inherited.in_unselected_row:
        facts = facts._replace(selected=False)

    passive = role in roles.PASSIVE and annotation is None
    inside = _inherited_in(inherited, role, facts)
    below = _gather(subject, inside, delegate, focus, annotations)
    if is_row and below.has_selected_row and not (is_selected_row or inside.in_unselected_row):
        # Only now, so that a move of the selection leaves the content of other rows as it is.
        inside = inside._replace(in_unselected_row=True)
        below = _gather(subject, inside, delegate, focus, annotations)
    edges, focused = below.edges, below.focused or focus == ()
    name = native_name(role, facts, below.texts)
    named_by_one_text = (
        name.gathered and len(below.texts) == 1 and not (annotation and annotation.name)
    )
    if role in roles.ITEMS and below.plain and named_by_one_text:
        facts = facts._replace(recipes=facts.recipes or _focus_recipe_in(edges))
        edges, focused = (), focus is not None  # a child that repeated the name would match twice
    gives_cells = passive and inherited.owner is not Owner.NONE and not facts.handles_presses
    gives_focus = passive and inherited.owner is Owner.CONTROL and focused

    focus_state = (focused and not gives_focus) if inherited.focus_known else None
    own = Piece(name.text[: inherited.text_limit + 1], name.runs) if name.text else None
    if role == "textbox" or (annotation and annotation.name is not None):
        ends, joined = adjoining(UNKNOWN_ENDS, edges)
    else:
        ends, joined = adjoining(None if name.gathered and edges else own and own.ends(), edges)
    setting = Setting(
        name,
        focus_state,
        inherited.disabled,
        below.opaque,
        below.route_unknown,
        joined,
        inherited.intercepted,
        below.omits,
    )
    key = id_for_key(annotation.key) if annotation and annotation.key else f"n{subject.identity}"
    node = SemanticNode(
        key,
        subject.identity,
        meaning_of(role, subject.kind, facts, annotation, setting, inherited.text_limit),
        (subject.width, subject.height),
        edges,
        () if gives_cells else below.claims,
        ends,
    )
    texts: tuple[Piece, ...] = ()
    if inherited.owner is not Owner.NONE:
        texts = (own,) if own else ()
        if role not in roles.NAMED_FROM_CONTENT or (role == "text" and not name.gathered):
            texts += below.texts
    plain = gives_cells and subject.kind.stock and below.plain and not facts.opaque
    claims = below.claims if gives_cells else ()
    route_unknown = gives_cells and node.meaning.route_unknown
    has_selected_row = is_selected_row or below.has_selected_row
    return Contribution(
        (Edge(node),), claims, texts, gives_focus, False, plain, route_unknown, has_selected_row
    )


def _focus_recipe_in(edges: tuple[Edge, ...]) -> tuple[Recipe, ...]:
    for edge in edges:
        own = tuple(recipe for recipe in edge.node.meaning.recipes if recipe.action == "focus")
        if found := own or _focus_recipe_in(edge.node.edges):
            return found
    return ()


def _in_dialog(
    subject: Object,
    role: str,
    inherited: Inherited,
    position: ChildHints,
    focus: tuple[int, ...] | None,
    annotations: Mapping[int, Annotation],
) -> Contribution:
    """A bare control or list on top keeps its role, inside a dialog of the same size."""
    inner = _keep(subject, role, inherited, _PLAIN_POSITION, focus, annotations)
    setting = Setting(focused=False if inherited.focus_known else None)
    no_class = Kind("", (), stock=True)
    facts = position.given or NO_FACTS
    meaning = meaning_of("dialog", no_class, facts, None, setting, inherited.text_limit)
    size = subject.width, subject.height
    dialog = SemanticNode(
        f"n{subject.identity}.top", 0, meaning, size, inner.edges, ends=UNKNOWN_ENDS
    )
    return inner._replace(edges=(Edge(dialog),), plain=False)


def _gather(
    subject: Object,
    inherited: Inherited,
    delegate: Delegate | None,
    focus: tuple[int, ...] | None,
    annotations: Mapping[int, Annotation],
) -> Contribution:
    """Visit the children. `delegate` names one that takes the subject's own position."""
    if not subject.children:
        return _KEEPING_LEAF if subject.keeps_presses else _PASSING_LEAF
    edges: list[Edge] = []
    claims: list[Rect] = []
    texts: list[Piece] = []
    focused = opaque = route_unknown = has_selected_row = omits = False
    plain = True
    toward_focus = focus[0] if focus else -1
    for index, child in enumerate(subject.children):
        if delegate is not None and index == delegate.child_index:
            position = _passed_down(delegate.position, child)
        elif child.slot is Slot.CONTENT and child.given is None:
            position = _PLAIN_POSITION
        else:
            position = ChildHints(child.slot, child.given)
        rest = focus[1:] if focus and index == toward_focus else None
        result = visit(child.object, inherited, position, rest, annotations)
        for edge in result.edges:
            edges.append(edge.through(child))
        if result.claims and child.route is not None and not subject.keeps_presses:
            claims += reached(result.claims, child.route)
        if result.texts and child.status is not Status.ABSENT:
            texts += [piece.through(child) for piece in result.texts]
        focused |= result.focused
        opaque |= result.opaque
        route_unknown |= result.route_unknown
        plain &= result.plain
        has_selected_row |= result.has_selected_row
        omits |= result.omits
    all_claims = _ALL_CELLS if subject.keeps_presses else tuple(claims)
    return Contribution(
        tuple(edges),
        all_claims,
        tuple(texts),
        focused,
        opaque,
        plain,
        route_unknown,
        has_selected_row,
        omits,
    )


_KEEPING_LEAF = Contribution(claims=_ALL_CELLS)
_PASSING_LEAF = Contribution()


def _inherited_in(inherited: Inherited, role: str, facts: Facts) -> Inherited:
    # An object's own text or value lacks what is joined to it, so that keeps its nodes.
    is_field = role == "textbox" and (facts.value is not None or facts.masked)
    if role in roles.ATOMIC and not (facts.text or is_field):
        owner = Owner.CONTROL
    elif role in roles.ITEMS or role in roles.ATOMIC:
        owner = Owner.ITEM
    elif role in roles.PASSIVE or role == "region":
        owner = inherited.owner
    else:
        owner = Owner.NONE
    disabled = inherited.disabled or bool(facts.disabled)
    if owner is inherited.owner and disabled == inherited.disabled:
        return inherited
    return inherited._replace(owner=owner, disabled=disabled)


def _passed_down(position: ChildHints, child: Child) -> ChildHints:
    slot = child.slot if position.slot is Slot.CONTENT else position.slot
    given = _merged(child.given, position.given) if child.given else position.given
    return ChildHints(slot, given, position.is_root)


def _merged(facts: Facts, given: Facts | None) -> Facts:
    if given is None:
        return facts
    fields = zip(facts, given, NO_FACTS, strict=True)
    return Facts._make([own if told == unset else told for own, told, unset in fields])


def _sole_child(subject: Object) -> int | None:
    """Return the index of the child that can take the subject's place, if there is one."""
    content = [i for i, child in enumerate(subject.children) if child.slot is not Slot.PART]
    if len(content) != 1 or subject.facts.opaque or subject.facts.omits:
        return None
    return content[0] if subject.children[content[0]].status is Status.KNOWN else None


def _way_to_frame(
    subject: Object, role_map: RoleMap, annotations: Mapping[int, Annotation]
) -> int | None:
    """Return the child toward a titled frame that has only padding and shadow around it.

    That frame is what a user sees as the dialog, and its title is the dialog's name.
    """
    shown = [i for i, child in enumerate(subject.children) if not _is_blank(child.object)]
    if len(shown) != 1 or subject.identity in annotations:
        return None
    inner = subject.children[shown[0]].object
    role = annotated_role(annotations.get(inner.identity)) or rule_for(inner, role_map).role
    is_on_top = subject.children[shown[0]].slot is Slot.TOP  # of its own shadow
    if is_on_top or role == "dialog" or (role == "region" and inner.facts.label):
        return shown[0]
    if role == "generic" and _way_to_frame(inner, role_map, annotations) is not None:
        return shown[0]
    return None


def _is_shadow(subject: Object, role_map: RoleMap) -> bool:
    """Tell whether an object only shades cells: it has no text, control or frame in it."""
    return (
        _is_blank(subject)
        and rule_for(subject, role_map).role in roles.PASSIVE
        and all(_is_shadow(child.object, role_map) for child in subject.children)
    )


def _is_blank(subject: Object) -> bool:
    facts = subject.facts
    if facts.focusable or facts.label or facts.opaque or (facts.text or "").strip(_SHADING):
        return False
    return all(_is_blank(child.object) for child in subject.children)
