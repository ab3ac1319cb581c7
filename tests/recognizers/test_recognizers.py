import pytest
from termwright.roles import ACTION_SET, ROLE_SET

from tests.support.toy import (
    at,
    frame,
    only,
    outline,
    published,
    recipients,
    rectangle,
    stack,
    text,
    widget,
)
from twinstrument.model import roles
from twinstrument.model.ir import ACTION_NAMES, Annotation, Facts, Recipe, Slot, Status
from twinstrument.recognizers import Context, recognize
from twinstrument.recognizers.rules import Rule


def test_the_closed_sets_are_the_protocols():
    assert (roles.ALL, ACTION_NAMES) == (ROLE_SET, ACTION_SET)


@pytest.mark.parametrize(
    ("declared", "role", "source"),
    [
        ("tab", "tab", "annotation"),
        ("slider", "button", "recognizer"),
        (None, "button", "recognizer"),
    ],
)
def test_role_is_the_annotation_then_the_map_along_the_ancestry(declared, role, source):
    subject = widget("Fancy", base="button", label="Go")
    tree = published(subject, annotations={subject.identity: Annotation(role=declared)})
    node = only(tree, role)
    assert (node["frameworkType"], node["p"], node["px"]) == (
        "Fancy",
        "framework",
        {"role": source},
    )


def test_the_context_can_bring_another_map():
    tree = recognize(frame(widget("knob")), Context(roles={"toy.knob": Rule("button")}))
    assert tree.node.meaning.role == "button"


def test_an_unrecognised_widget_keeps_its_type_bounds_text_and_children():
    tree = published(widget("Dial", text("inner"), base="unmapped", text="40 %", size=(7, 3)))
    assert outline(tree) == ["generic 40 %", "  text inner"]
    node = only(tree, "generic")
    assert (node["frameworkType"], rectangle(node)) == ("Dial", (0, 0, 7, 3))


def test_an_orphan_attaches_to_the_root_and_stays_where_it_is():
    tree = published(at(stack(text("a")), 1, 2), at(widget("button", label="stray"), 5, 6))
    assert outline(tree) == ["generic", "  text a", "  button stray"]
    assert rectangle(only(tree, "button")) == (5, 6, 10, 1)


@pytest.mark.parametrize(
    ("declared", "facts", "name"),
    [
        ("", {"label": "L"}, ""),
        ("A", {"label": "L"}, "A"),
        (None, {"label": " L \n M ", "placeholder": "P"}, "L M"),
        (None, {"label": " ", "placeholder": "P"}, "P"),
        (None, {"native_id": "id"}, "one two"),
    ],
)
def test_name_order(declared, facts, name):
    subject = stack(text("one"), text(" two "), cls="button", **facts)
    tree = published(subject, annotations={subject.identity: Annotation(name=declared)})
    assert only(tree, "button")["name"] == name


@pytest.mark.parametrize("role", ["region", "dialog", "list", "table", "menu", "generic"])
def test_a_container_is_never_named_from_its_content(role):
    assert outline(published(stack(text("a"), cls=role))) == [role, "  text a"]
    assert only(published(stack(text("a"), cls=role, native_id="id")), role)["name"] == "id"


def test_name_and_value_stay_apart():
    tree = published(
        stack(
            widget("textbox", label="Empty", value=""),
            widget("textbox", label="Missing"),
            widget("textbox", label="Secret", masked=True, value="hunter2"),
            widget("textbox", text="drawn", value="drawn"),
            widget("button", label="Odd", value="x"),
        )
    )
    assert only(tree, "textbox", "Empty")["value"]["value"] == ""
    assert "value" not in only(tree, "textbox", "Missing")
    assert only(tree, "textbox", "Secret")["value"]["status"] == "withheld"
    assert only(tree, "textbox", "")["value"]["value"] == "drawn"
    assert "value" not in only(tree, "button")
    assert "hunter2" not in str(tree)


def test_only_stock_unannotated_scaffolding_is_folded():
    annotated = widget("wrapper", text("c"))
    tree = published(
        stack(widget("wrapper", text("a")), widget("Mine", text("b"), base="wrapper"), annotated),
        annotations={annotated.identity: Annotation(test_id="c")},
    )
    assert outline(tree) == [
        "generic", "  text a", "  generic", "    text b", "  generic", "    text c"
    ]  # fmt: skip


def test_a_title_is_not_repeated_and_the_border_belongs_to_the_region():
    title = at(text("Stock"), slot=Slot.PART)
    tree = published(widget("region", title, at(text("a"), 1), label="Stock", size=(10, 2)))
    assert outline(tree) == ["region Stock", "  text a"]
    assert recipients(tree)[0, 3] == only(tree, "region")["id"]


@pytest.mark.parametrize("base", [None, "text"])
def test_a_control_owns_its_cells_and_its_focus(base):
    label = widget("Icon" if base else "text", base=base, text="Go", focusable=True)
    tree = published(stack(widget("button", label)), focus=(0, 0, 0))
    button = only(tree, "button", "Go")
    assert {recipients(tree)[0, column] for column in range(10)} == {button["id"]}
    assert [n["id"] for n in tree["nodes"] if n.get("state", {}).get("focused")] == [button["id"]]


def test_a_selectable_row_that_is_no_control_is_a_list_item():
    def row(subject, number, selected=False):
        return at(subject, number, slot=Slot.ROW, given=Facts(selected=selected))

    two_texts = widget("box", text("b"), at(text("c"), 0, 5), focusable=True)
    with_button = widget("box", widget("button", label="d"), focusable=True)
    rows = [
        row(widget("wrapper", text("a", focusable=True)), 0, selected=True),
        row(two_texts, 1),
        row(with_button, 2),
        row(widget("checkbox", label="e", focusable=True), 3),
        at(text("f"), 4, slot=Slot.ROW),
    ]
    tree = published(widget("list", *rows, size=(10, 5)), focus=(0, 0, 0))
    assert outline(tree) == [
        "list", "  listitem a", "  listitem b c", "    text b", "    text c", "  listitem d",
        "    button d", "  checkbox e", "  text f",
    ]  # fmt: skip
    assert only(tree, "listitem", "a")["state"] == {"selected": True, "focused": True}
    assert only(tree, "checkbox")["state"] == {"focused": False}
    assert recipients(tree)[1, 0] == only(tree, "listitem", "b c")["id"]
    assert recipients(tree)[2, 0] == only(tree, "button")["id"]


def test_an_item_is_not_named_by_a_value():
    item = widget("listitem", widget("textbox", label="Name", value="Ada", text="Name Ada"))
    assert only(published(item), "listitem")["name"] == "Name"


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        (lambda: stack(text("a")), ["dialog", "  text a"]),
        (lambda: widget("region", text("a"), label="T"), ["dialog T", "  text a"]),
        (
            lambda: stack(widget("region", text("a"), label="T"), widget("shadow", text=" ")),
            ["generic", "  dialog T", "    text a", "  generic"],
        ),
        (lambda: widget("wrapper", widget("button", label="B")), ["dialog", "  button B"]),
        (lambda: widget("menu"), ["menu"]),
    ],
)
def test_what_is_on_top_is_a_dialog(top, expected):
    tree = published(widget("box", at(top(), slot=Slot.TOP, given=Facts(modal=True))))
    assert [line[2:] for line in outline(tree)[1:]] == expected
    modal = [node["role"] for node in tree["nodes"] if node.get("state", {}).get("modal")]
    assert modal in (["dialog"], ["menu"])


def test_disabled_reaches_the_controls_below_and_takes_their_recipes():
    recipes = (Recipe("setValue", ("Control+U",)),)
    field = widget("textbox", disabled=False, recipes=recipes)
    tree = published(stack(widget("wrapper", stack(field, text("a")), disabled=True)))
    assert only(tree, "textbox")["state"] == {"disabled": True}
    assert "inputRecipes" not in only(tree, "textbox")
    assert "state" not in only(tree, "text")


def test_an_omitted_fact_is_not_false():
    assert "state" not in only(published(widget("checkbox", focusable=True)), "checkbox")
    known = published(widget("checkbox", focusable=True, checked="mixed"), focus=())
    assert only(known, "checkbox")["state"] == {"checked": "mixed", "focused": False}


def test_a_recipe_that_needs_the_focus_is_published_only_with_it():
    press = (Recipe("activate", ("Enter",)),)
    buttons = [widget("button", label=label, recipes=press) for label in "ab"]
    free = widget("checkbox", recipes=(Recipe("toggle", ("Tab",), requires_focus=False),))
    tree = published(stack(*buttons, free), focus=(0, 0))
    assert only(tree, "button", "a")["inputRecipes"] == [
        {"action": "activate", "requiresFocus": True, "steps": [{"kind": "press", "key": "Enter"}]}
    ]
    assert only(tree, "button", "b")["actions"] == ["activate"]
    assert "inputRecipes" not in only(tree, "button", "b")
    assert only(tree, "checkbox")["inputRecipes"][0]["requiresFocus"] is False


def test_all_four_statuses_survive_recognition():
    parent = widget("box", *(at(text("a"), status=status) for status in Status))
    root = recognize(frame(parent), Context())
    assert [edge.status for edge in root.node.edges] == list(Status)


def test_what_did_not_change_is_not_recognised_again():
    steady = stack(text("a"))
    first, second = (recognize(frame(stack(steady, text(s))), Context()).node for s in "xy")
    assert first.edges[0].node is second.edges[0].node
