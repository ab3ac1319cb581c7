"""An answer that a tree gives with facts hidden is the answer whatever those facts are.

Each seed makes a whole tree, hides some of its facts as a probe would, and asks both the same
random questions. The exceptions that the manual states are left out: a locator that the hidden fact
makes ambiguous, and a state other than `checked` that an exact outline does not mention.
"""

import copy
import random
import re
from collections import Counter
from functools import partial

import pytest

from twinstrument.testing._query import checks
from twinstrument.testing._query.errors import Never, NotKnown, NotYet
from twinstrument.testing._query.queries import Query
from twinstrument.testing._tree import outline_patterns as patterns
from twinstrument.testing._tree.answers import Unknown
from twinstrument.testing._tree.outline import lines_of, outline
from twinstrument.testing._tree.tree import Tree
from twinstrument.testing.locator import Scope

WORDS = ["red", "green", "blue"]
TITLES = ["top", "mid", "low"]  # by depth, so that no parent repeats a text that is in it
LEAVES, PARENTS = ["text", "checkbox", "textbox"], ["region", "list", "generic"]
STATES = {"checkbox": ["checked", "disabled"], "listitem": ["selected"]}


def placed(height):
    return {"status": "known", "value": {"row": 0, "column": 0, "width": 9, "height": height}}


def grow(chance, depth=0, role=None):
    role = role or chance.choice(LEAVES * (depth > 0) + PARENTS * (depth < 3))
    phrase = " ".join(chance.sample(WORDS, chance.randint(1, 2)))
    name = phrase if role in LEAVES else TITLES[depth] if role == "region" else ""
    rect = placed(int(role not in LEAVES or chance.random() > 0.15))
    node = {
        "role": role,
        "name": name,
        "state": {state: chance.random() < 0.5 for state in STATES.get(role, ())},
        "geometry": {"displayed": {"value": True}, "intendedRect": rect, "visibleRect": rect},
        "extended": {"twinstrument:cut": []},
        "children": [],
    }
    if role != "text":
        node["state"]["focused"] = False
    if role == "textbox":
        node["state"]["readonly"] = chance.random() < 0.5
        node["value"] = {"status": "known", "value": chance.choice(["", *WORDS])}
    if role not in LEAVES:
        inner = "listitem" if role == "list" else None
        node["children"] = [grow(chance, depth + 1, inner) for _ in range(chance.randint(1, 3))]
    return node


def every(node):
    yield node
    for child in node["children"]:
        yield from every(child)


def has_focus(node):
    return any(each["state"].get("focused") for each in every(node))


def scroll(chance, root):
    """Give each list some rows that are not drawn."""
    for rows in [node["children"] for node in every(root) if node["role"] == "list"]:
        for end in chance.sample([0, 9], chance.randint(0, 2)):
            rows.insert(end, row := grow(chance, 3, "listitem"))
            for node in every(row):
                node["geometry"]["displayed"] = {"value": False}
        for position, row in enumerate(rows, 1):
            row["state"] |= {"positionInSet": position, "setSize": len(rows)}


def hide(chance, root, node):
    """Hide one fact, and return its kind."""
    kind = chance.choice(["state", "name", "value", "children", "content", "place", "focus"])
    cut, states = node["extended"]["twinstrument:cut"], STATES.get(node["role"])
    if kind == "state" and states:
        node["state"].pop(kind := chance.choice(states), None)
    elif kind == "name" and node["name"] and not cut:
        node["name"] = node["name"][: chance.randrange(len(node["name"]))].strip() + "…"
        cut.append("name")
    elif kind == "value" and "value" in node:
        node["value"] = {"status": "withheld", "sensitivity": "public"}
        cut.append("value")
    elif kind == "children" and node["children"]:  # a probe never prunes the focus
        node["children"] = [c for c in node["children"] if has_focus(c) or chance.random() < 0.5]
        node["opaqueChildren"] = True
        cut.append("children")
    elif kind == "content" and node["role"] == "generic" and not has_focus(node):
        # What a widget paints by itself may be texts and controls, but is no parent to look in.
        node["children"] = [child for child in node["children"] if child["role"] not in LEAVES]
        node["opaqueChildren"] = True
    elif kind == "place" and node["role"] in LEAVES:
        node["geometry"]["visibleRect"] = {"status": "unknown"}
    elif kind == "focus" and chance.random() < 0.2:
        for each in every(root):
            each["state"].pop("focused", None)
    else:
        return None
    return kind


def leave_out_undrawn_rows(root):
    for node in [node for node in every(root) if node["role"] == "list"]:
        drawn = [row for row in node["children"] if row["geometry"]["displayed"]["value"]]
        node |= {"children": drawn, "opaqueChildren": len(drawn) < len(node["children"])}


def tree_of(root):
    nodes = list(every(root))
    for number, node in enumerate(nodes):
        node["id"] = f"n{number}"
        for child in node["children"]:
            child["parentId"] = node["id"]
    return Tree({"nodes": nodes, "coordinateSpace": {"value": "viewport-cells"}})


def some_text(chance):
    word = chance.choice(WORDS + TITLES[:1])
    texts = [word, word, " ".join(chance.sample(WORDS, 2))]
    return chance.choice([*texts, re.compile(chance.choice([word, f"^{word}", f"{word}$"]))])


def some_locator(chance, by_role_only, depth=0):
    locator = Scope(None, Query())
    for _ in range(chance.choice([1, 1, 2])):
        role = chance.choice([*LEAVES, *PARENTS, *["listitem"] * (6 if by_role_only else 1)])
        text, exact = some_text(chance), chance.random() < 0.3
        state = {chance.choice([*STATES.get(role, ()), "focused"]): chance.random() < 0.5}
        options = chance.choice([{}, {}, state, {"name": text, "exact": exact}])
        way = "role" if by_role_only else chance.choice(["role", "role", "role", "text", "label"])
        if way == "role":
            locator = locator.get_by_role(role, include_hidden=chance.random() < 0.4, **options)
        else:
            locator = getattr(locator, f"get_by_{way}")(text, exact=exact)
        if not depth and chance.random() < 0.3:
            join = chance.choice([locator.or_, locator.or_, locator.and_])
            locator = join(some_locator(chance, by_role_only, 1))
        narrowing = chance.choice(["has_text", "has_not_text", "has", "has_not", "visible", "", ""])
        if narrowing.endswith("text"):
            locator = locator.filter(**{narrowing: some_text(chance)})
        elif narrowing == "visible":
            locator = locator.filter(visible=chance.random() < 0.7)
        elif narrowing and not depth:
            locator = locator.filter(**{narrowing: some_locator(chance, by_role_only, 1)})
        if chance.random() < 0.4:
            locator = locator.nth(chance.randint(-2, 2))
    return locator


def some_outline(chance, whole, is_partial):
    lines = outline(lines_of(whole.roots)).splitlines() or ["- text"]
    if is_partial:
        lines = [line.strip() for line in lines if chance.random() < 0.3] or lines
    if chance.random() < 0.5:
        at = chance.randrange(len(lines))
        changes = [("red", "blue"), (" [checked]", ""), (" [focused]", ""), (lines[at], "")]
        lines[at] = lines[at].replace(*chance.choice(changes))
    return patterns.parse("\n".join(lines), "the outline")


def some_question(chance, whole, kinds):
    query = some_locator(chance, "undrawn" in kinds)._query
    state = chance.choice(["checked", "selected", "focused", "disabled"])
    if chance.random() < 0.15:
        is_partial = bool(kinds & {"disabled", "selected", "focus"}) or chance.random() < 0.5
        lines = some_outline(chance, whole, is_partial)
        return lambda tree: checks.Judgement(
            patterns.compare(lines, tree, tree.roots, is_partial), ""
        )
    return chance.choice([
        partial(checks.visible, query),
        partial(checks.count, query, chance.randint(0, 2)),
        partial(checks.state, query, state, True),
        partial(checks.value, query, some_text(chance)),
        partial(checks.whole_text, query, some_text(chance)),
        partial(checks.part_of_text, query, some_text(chance)),
        partial(checks.texts, query, [some_text(chance) for _ in range(chance.randint(0, 2))]),
    ])  # fmt: skip


def outcome(question, tree):
    try:
        answer = question(tree).answer
    except NotKnown:
        return "not known"
    except NotYet:
        return "no match"
    except Never:
        return "ambiguous"
    return "not known" if isinstance(answer, Unknown) else answer


def judge(seed):
    """Yield the outcome of each question on the whole tree and on the partial one."""
    chance = random.Random(seed)
    is_scrolled = seed % 4 == 0
    root = grow(chance, role="list" if is_scrolled else None)
    chance.choice([n for n in every(root) if "focused" in n["state"]])["state"]["focused"] = True
    if is_scrolled:
        scroll(chance, root)
    partly, kinds = copy.deepcopy(root), set()
    if is_scrolled:
        leave_out_undrawn_rows(partly)
        kinds.add("undrawn")
    for _ in range(chance.randint(0, 3) if is_scrolled else chance.randint(3, 12)):
        kinds.add(hide(chance, partly, chance.choice(list(every(partly)))))
    whole, hidden = tree_of(root), tree_of(partly)
    for _ in range(40):
        question = some_question(chance, whole, kinds)
        yield outcome(question, whole), outcome(question, hidden), question


def test_hiding_a_fact_changes_no_answer_but_to_not_known():
    tally = Counter()
    for seed in range(150):
        for real, seen, question in judge(seed):
            assert real in (seen, "ambiguous") or seen == "not known", (seed, question)
            tally[real, seen] += 1
    # Neither a driver that knows nothing nor questions that miss the hidden facts would do.
    assert min(tally[True, True], tally[False, False]) > 300, tally
    assert min(tally[True, "not known"], tally[False, "not known"]) > 100, tally


def test_doubt_cannot_be_taken_for_a_yes_by_mistake():
    with pytest.raises(TypeError, match="is True"):
        bool(Unknown("a reason"))
