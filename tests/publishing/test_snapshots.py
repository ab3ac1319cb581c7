import json

import pytest

from tests.support.toy import (
    at,
    limits,
    only,
    outline,
    published,
    recipients,
    rectangle,
    stack,
    text,
    widget,
)
from twinstrument.model.ir import Annotation, CursorPlace, Recipe, Rect, Route, Scroll, Status
from twinstrument.publishing.composer import LimitError

CUT = "twinstrument:cut"


def size_on_the_wire(tree):
    return len(json.dumps({"type": "semantic-full", "snapshot": tree}, separators=(",", ":")))


def test_intended_and_visible_rectangles_are_separate_facts():
    content = stack(*(text(str(row)) for row in range(4)))
    pane = widget("box", at(content, -1, clip=Rect(0, 0, 6, 2)), size=(6, 2))
    tree = published(at(pane, 3, 16))
    gone, cut = only(tree, "text", "0"), only(tree, "text", "1")
    assert (rectangle(cut, "intendedRect"), rectangle(cut)) == ((3, 16, 10, 1), (3, 16, 4, 1))
    assert (rectangle(gone, "intendedRect"), rectangle(gone).height) == ((2, 16, 10, 1), 0)
    assert gone["state"] == {"hidden": True, "offscreen": True}


def test_unknown_is_never_committed():
    lost, absent = at(text("a"), status=Status.UNKNOWN), at(stack(text("b")), status=Status.ABSENT)
    tree = published(widget("box", lost, absent))
    assert outline(tree) == ["generic", "  generic", "    text b"]
    assert tree["nodes"][0]["opaqueChildren"]
    geometry = only(tree, "text")["geometry"]
    assert (geometry["displayed"]["value"], geometry["visibleRect"]["status"]) == (False, "absent")

    (root,) = published(at(stack(text("a")), status=Status.UNKNOWN))["nodes"]
    assert (root["opaqueChildren"], root["geometry"]["intendedRect"]["status"]) == (True, "absent")


def test_without_an_origin_no_cell_has_a_recipient():
    tree = published(widget("button"), origin_known=False)
    assert (tree["coordinateSpace"]["value"], recipients(tree)) == ("framework-local-cells", {})


def test_presses_follow_the_route_and_not_the_paint():
    shifted = Route((Rect(0, 2, 4, 1),), 0, 2)
    button = widget("button", size=(4, 1))
    tree = published(widget("box", at(button, route=shifted), keeps=False))
    assert recipients(tree) == {(0, column): only(tree, "button")["id"] for column in range(2, 6)}


def test_a_widget_shown_twice_has_two_ids_even_if_a_key_imitates_one():
    twice, imitator = text("a"), text("b")
    annotations = {twice.identity: Annotation(key="x"), imitator.identity: Annotation(key="x.2")}
    tree = published(stack(twice, twice, imitator), annotations=annotations)
    assert [node["id"] for node in tree["nodes"][1:]] == ["k:x", "k:x.2'", "k:x.2"]


def test_a_relation_names_only_published_nodes():
    label, field, elsewhere = text("Name"), widget("textbox"), text("gone")
    annotation = Annotation(labelled_by=(label.identity, elsewhere.identity))
    tree = published(stack(label, field), annotations={field.identity: annotation})
    assert only(tree, "textbox")["labelledBy"] == [only(tree, "text")["id"]]


def test_impossible_facts_are_left_out():
    odd = widget("checkbox", checked=2, level=0, scroll=Scroll("vertical", 5, 5, 6), size=(-1, 1))
    tree = published(odd, cursor=CursorPlace(10, 0))
    assert only(tree, "checkbox")["state"] == {"hidden": True}
    assert "scroll" not in only(tree, "checkbox")
    assert "cursor" not in tree


def test_awkward_text_stays_text():
    name = 'a\x1b]8487;twm;1;x\x07"\\ \udc80 👩‍👧 e\u0301'
    assert only(published(text(name)), "text")["name"] == name.replace("\udc80", "\ufffd")


def test_a_cut_string_is_never_passed_off_as_whole():
    long = "é" * 40
    field = widget("textbox", label=long, value=long, native_id=long)
    node = only(published(field, within=limits(maxStringBytes=32)), "textbox")
    assert node["name"] == "é" * 14 + "…"
    assert (node["value"]["status"], node["value"]["reason"]) == ("withheld", "provider-policy")
    assert "testId" not in node
    assert node["extended"][CUT] == ["name", "testId", "value"]


def test_a_recipe_is_published_whole_or_not_at_all():
    field = widget("textbox", recipes=(Recipe("setValue", ("Backspace",) * 64),))
    assert "inputRecipes" not in only(published(field), "textbox")


@pytest.mark.parametrize(
    "state",
    [{"constructor": 1}, {"a": list(range(65))}, {"a": 2**60}, {"a": "\udc80"}, {"a": "x" * 20000}],
)
def test_domain_state_that_the_driver_would_refuse_is_reported_instead(state):
    subject = widget("button")
    tree = published(subject, annotations={subject.identity: Annotation(state=json.dumps(state))})
    assert list(only(tree, "button")["extended"]) == ["twinstrument:problems"]


def form(rows):
    def row(number):
        button = widget("button", label=f"b{number}", size=(5, 1), focusable=True)
        return widget("box", button, at(text(f"t{number}", size=(5, 1)), 0, 5))

    return stack(*map(row, range(rows)))


@pytest.mark.parametrize(
    ("most", "roles"),
    [
        (22, {"generic": 2, "button": 10, "text": 10}),
        (15, {"generic": 2, "button": 10, "text": 3}),
        (5, {"generic": 2, "button": 3}),
    ],
)
def test_layout_goes_first_and_the_focused_path_last(most, roles):
    tree = published(form(10), focus=(0, 9, 0), within=limits(maxNodes=most))
    found = [node["role"] for node in tree["nodes"]]
    assert {role: found.count(role) for role in found} == roles
    assert only(tree, "button", "b9")["id"] == recipients(tree)[9, 0]
    assert tree["nodes"][0]["opaqueChildren"]
    assert "children" in tree["nodes"][0]["extended"][CUT]


def test_the_cells_of_a_dropped_control_go_to_nobody():
    tree = published(form(10), within=limits(maxNodes=3))
    assert (5, 0) not in recipients(tree)


@pytest.mark.parametrize("most", [1500, 3000, 8000, 15000])
def test_a_snapshot_fits_the_frame_limit(most):
    tree = published(form(10), focus=(0, 9, 0), within=limits(maxFrameBytes=most))
    assert most // 2 < size_on_the_wire(tree) <= most


def test_over_the_run_limit_controls_keep_their_cells():
    tree = published(stack(widget("button"), widget("button")), within=limits(maxNodes=4))
    assert set(recipients(tree).values()) == {node["id"] for node in tree["nodes"][1:]}
    assert tree["nodes"][0]["extended"][CUT] == ["cells"]


@pytest.mark.parametrize("link", ["box", "region"])
def test_a_control_at_the_end_of_a_long_chain_stays(link):
    subject = widget("button", label="deep")
    for _ in range(80):
        subject = widget(link, subject)
    tree = published(subject)
    assert recipients(tree)[0, 0] == only(tree, "button")["id"]
    assert any(node.get("opaqueChildren") for node in tree["nodes"])


@pytest.mark.parametrize("tiny", [{"maxFrameBytes": 300}, {"maxDepth": 2}, {"maxStringBytes": 4}])
def test_limits_that_hold_no_true_tree_are_refused(tiny):
    with pytest.raises(LimitError):
        published(text("a"), within=limits(**tiny))
