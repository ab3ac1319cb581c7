"""Speed must not buy a stale fact: what is reused equals what is made from scratch."""

import json
import random
from dataclasses import replace

import pytest
from termwright.validate import validate_snapshot

from tests.support.toy import at, frame, limits, stack, text, widget
from twinstrument.model.ir import Annotation, CursorPlace, Facts, Rect, Slot, Status
from twinstrument.publishing import snapshot_of
from twinstrument.publishing.composer import Composer
from twinstrument.publishing.delta import delta_members
from twinstrument.publishing.fields import FieldEncoder
from twinstrument.publishing.splice import splice_message
from twinstrument.testing._protocol.splices import apply_splice

LEAVES = ["text", "button", "checkbox", "textbox", "Dial"]
BRANCHES = ["box", "wrapper", "wrapper", "region", "list", "button", "row"]


def random_facts(rng):
    word = rng.choice(["a", "b", "c d", " ", "é" * 30])
    return {
        rng.choice(["text", "label", "value"]): word,
        "focusable": rng.random() < 0.5,
        "checked": rng.choice([None, True, False]),
        "disabled": rng.choice([None] * 6 + [True]),
    }


def random_child(rng, subject):
    return at(
        subject,
        rng.randint(-1, 4),
        rng.randint(-2, 8),
        clip=rng.choice([None, Rect(0, 0, 9, 4)]),
        slot=rng.choice([Slot.CONTENT] * 3 + list(Slot)),
        given=rng.choice([None, None, Facts(selected=True)]),
        status=rng.choice([Status.KNOWN] * 12 + list(Status)),
    )


def random_object(rng, depth):
    size = rng.randint(1, 12), rng.randint(1, 5)
    if not depth:
        return widget(rng.choice(LEAVES), size=size, **random_facts(rng))
    below = [random_object(rng, rng.randrange(depth)) for _ in range(rng.randint(1, 4))]
    children = [random_child(rng, subject) for subject in below]
    return widget(rng.choice(BRANCHES), *children, size=size, keeps=rng.random() < 0.7)


def edited(rng, subject):
    """Return a new version of one path through the tree, sharing all the rest."""
    children = list(subject.children)
    if not children:
        return replace(subject, facts=Facts(**random_facts(rng)))
    index, dice = rng.randrange(len(children)), rng.random()
    if dice < 0.6:
        children[index] = children[index]._replace(object=edited(rng, children[index].object))
    elif dice < 0.7:
        children = [child._replace(row=child.row + rng.choice([-1, 1])) for child in children]
    elif dice < 0.8:
        children.insert(index + 1, random_child(rng, random_object(rng, 1)))
    elif dice < 0.85:
        children.append(random_child(rng, children[index].object))
    elif dice < 0.9:
        rng.shuffle(children)
    elif len(children) > 1:
        del children[index]
    return replace(subject, children=tuple(children))


def random_focus(rng, subject):
    path = [0]
    while subject.children and rng.random() < 0.9:
        path.append(rng.randrange(len(subject.children)))
        subject = subject.children[path[-1]].object
    return rng.choice([tuple(path)] * 6 + [(), None])


def random_annotations(rng, root):
    identities = root.identities()
    return {
        identity: Annotation(
            key=rng.choice([None, f"key{identity}"]),
            name=rng.choice([None, "x", "y"]),
            role=rng.choice([None, "tab"]),
            labelled_by=(rng.choice(identities),),
        )
        for identity in rng.choices(identities, k=rng.randrange(3))
    }


def random_frames(seed, count=40):
    rng = random.Random(seed)
    root = widget("box", *(random_child(rng, random_object(rng, 3)) for _ in range(4)))
    more = {}
    for _ in range(count):
        dice = rng.random()
        if dice < 0.6:
            root = edited(rng, root)
        elif dice < 0.7:
            more["focus"] = random_focus(rng, root)
        elif dice < 0.8:
            more["annotations"] = random_annotations(rng, root)
        elif dice < 0.87:
            more["size"] = rng.randint(1, 30), rng.randint(1, 12)
        elif dice < 0.92:
            more["origin_known"] = rng.random() < 0.7
        else:
            more["cursor"] = rng.choice([None, CursorPlace(rng.randrange(4), 0)])
        yield frame() if rng.random() < 0.03 else frame(root, **more)


def forgetful(subject):
    children = tuple(child._replace(object=forgetful(child.object)) for child in subject.children)
    return replace(subject, children=children)


def from_scratch(shown, within):
    roots = tuple(root._replace(object=forgetful(root.object)) for root in shown.roots)
    return snapshot_of(shown._replace(roots=roots), within)


def applied(tree, delta):
    """Apply a delta by the driver's rules."""
    nodes = {node["id"]: node for node in tree["nodes"]}
    for identifier in delta.get("removeNodeIds", []):
        del nodes[identifier]
    for update in delta.get("updateNodes", []):
        node = nodes[update["id"]] | update.get("set", {})
        node = {name: value for name, value in node.items() if name not in update.get("clear", [])}
        assert node != nodes[update["id"]]
        nodes[update["id"]] = node
    top = delta.get("snapshot", {})
    tree = tree | top | {"nodes": [*nodes.values(), *delta.get("addNodes", [])]}
    return {
        name: value for name, value in tree.items() if name not in ["clear", *top.get("clear", [])]
    }


def spliced(tree, base, snapshot):
    before = json.dumps(tree)
    result = apply_splice(tree, json.loads(splice_message(base, snapshot, 1, None)))
    assert json.dumps(tree) == before  # earlier frames are kept, for traces and brief states
    return result


@pytest.mark.parametrize("seed", range(12))
def test_reuse_and_deltas_give_the_tree_that_is_made_from_scratch(seed):
    within = limits(maxStringBytes=40)
    composer, base, rebuilt, deltas = Composer(within, "-"), None, None, 0
    for shown in random_frames(seed):
        snapshot = composer.compose(shown)
        whole = json.loads(snapshot.text("-", 1))
        assert whole == from_scratch(shown, within)
        if base and (members := delta_members(base, snapshot)) is not None:
            assert applied(rebuilt, json.loads(f'{{"v":3{"".join(members)}}}')) == whole
            deltas += 1
        assert not base or spliced(rebuilt, base, snapshot) == whole
        base, rebuilt = snapshot, whole
    assert deltas > 15


@pytest.mark.parametrize("seed", range(4))
def test_a_scrolled_row_is_what_it_would_be_from_scratch(seed):
    rng = random.Random(seed)
    rows = [stack(random_object(rng, 2), size=(14, 4)) for _ in range(8)]
    composer, base, rebuilt = Composer(limits(), "-"), None, None
    for _ in range(25):
        offset, index = rng.randint(-6, 6), rng.randrange(len(rows))
        rows[index] = edited(rng, rows[index])
        clip = Rect(rng.choice([0, 0, 3]), 0, rng.choice([30, 30, 8]), 28)
        children = [at(row, 4 * number + offset, clip=clip) for number, row in enumerate(rows)]
        shown = frame(widget("list", *children, size=(30, 30), identity=-1), size=(30, 30))
        snapshot = composer.compose(shown)
        whole = json.loads(snapshot.text("-", 1))
        assert whole == from_scratch(shown, limits())
        if base and (members := delta_members(base, snapshot)) is not None:
            assert applied(rebuilt, json.loads(f'{{"v":3{"".join(members)}}}')) == whole
        assert not base or spliced(rebuilt, base, snapshot) == whole
        base, rebuilt = snapshot, whole


def test_a_splice_sends_only_the_row_that_scrolls_in():
    rows = [stack(*(text(f"{row} {cell}") for cell in range(2)), size=(9, 2)) for row in range(11)]
    composer = Composer(limits(), "-")

    def showing(shown):
        children = [at(row, 2 * number) for number, row in enumerate(shown)]
        root = widget("list", *children, size=(9, 20), identity=-1)
        return composer.compose(frame(root, size=(9, 20)))

    down, up = showing(rows[1:]), showing(rows[:-1])
    *new, kept = json.loads(splice_message(down, up, 2, None))["nodes"][1:]
    assert [node["name"] for node in new if node["role"] == "text"] == ["0 0", "0 1"]
    assert kept == [1, 1 + 9 * len(new), 2]


@pytest.mark.parametrize("seed", range(12))
def test_any_limits_are_obeyed(seed):
    rng = random.Random(seed)
    within = limits(
        maxNodes=rng.choice([1, 6, 15, 5000]),
        maxFrameBytes=rng.choice([2000, 6000, 1 << 20]),
        maxDepth=rng.choice([6, 64]),
        maxStringBytes=rng.choice([16, 1000]),
        maxRelationTargets=rng.choice([1, 64]),
    )
    composer = Composer(within, "-")
    for shown in random_frames(seed, 25):
        whole = composer.compose(shown).text("-", 1)
        assert len(f'{{"type":"semantic-full","snapshot":{whole}}}') <= within.maxFrameBytes
        result = validate_snapshot(json.loads(whole), within)
        assert result.ok, result.detail


def test_one_change_is_encoded_and_sent_alone(monkeypatch):
    rows = [stack(*(text(f"{row} {cell}") for cell in range(5))) for row in range(40)]
    root = stack(*rows)
    composer = Composer(limits(), "-")
    base = composer.compose(frame(root, size=(20, 50)))

    row = rows[7]
    cell = replace(row.children[0].object, facts=Facts(text="new"))
    row = replace(row, children=(at(cell), *row.children[1:]))
    root = replace(root, children=(*root.children[:7], at(row, 7), *root.children[8:]))
    encoded, encode = [], FieldEncoder.encode
    monkeypatch.setattr(FieldEncoder, "encode", lambda *a: encoded.append(a) or encode(*a))
    members = "".join(delta_members(base, composer.compose(frame(root, size=(20, 50)))))
    assert json.loads(f"{{{members[1:]}}}") == {
        "updateNodes": [{"id": f"n{cell.identity}", "set": {"name": "new"}}]
    }
    assert len(encoded) == 3  # the cell and its two ancestors
