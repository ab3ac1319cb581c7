import copy
import gc
import pickle
import subprocess
import sys
import weakref

import pytest

from tests.support.toy import frame, only, stack, widget
from twinstrument.annotations import annotate, semantic
from twinstrument.probes import declared
from twinstrument.probes.subjects import Pin, identity_of
from twinstrument.publishing import snapshot_of

PROBLEMS = "twinstrument:problems"


class Widget:
    title = "native"


def drawn(subject, role="button", identity=None):
    return widget(role, label="native", identity=identity or identity_of(subject))


def shown(*objects):
    return snapshot_of(declared.annotated(frame(stack(*objects))))


def test_every_field_reaches_the_node():
    label, hint = Widget(), Widget()
    subject = annotate(
        Widget(),
        key="save",
        role="tab",
        name="Save",
        description="Writes it",
        test_id="save-tab",
        labelled_by=label,
        described_by=[hint],
        actions=["select"],
        state={"dirty": True, "files": ["a"]},
    )
    node = only(shown(drawn(subject), drawn(label, "wrapper"), drawn(hint, "text")), "tab")
    expected = {
        "id": "k:save",
        "role": "tab",
        "name": "Save",
        "description": "Writes it",
        "testId": "save-tab",
        "labelledBy": [f"n{identity_of(label)}"],
        "describedBy": [f"n{identity_of(hint)}"],
        "actions": ["select"],
        "extended": {"dirty": True, "files": ["a"]},
    }
    assert {field: node[field] for field in expected} == expected
    assert node["px"] == dict.fromkeys(expected, "annotation")


@pytest.mark.parametrize("fact", ["text", "focused", "rect", "value"])
def test_there_is_no_way_to_state_a_physical_fact(fact):
    with pytest.raises(TypeError):
        annotate(Widget(), **{fact: 1})


def test_an_instance_overrides_its_class_and_a_class_its_base():
    @semantic(role="tab", name="base", test_id="base")
    class Base(Widget):
        pass

    @semantic(name="derived", description="derived")
    class Derived(Base):
        pass

    subject = annotate(annotate(Derived(), description="first"), key="own")
    node = only(shown(drawn(subject)), "tab")
    found = [node[field] for field in ("name", "testId", "description", "id")]
    assert found == ["derived", "base", "first", "k:own"]


def test_a_callable_is_read_again_though_the_object_is_the_same():
    counts = {"n": 1}
    subject = annotate(Widget(), name=lambda self: self.title, state=lambda: counts)
    same = drawn(subject)
    assert only(shown(same), "button", "native")["extended"] == {"n": 1}
    subject.title, counts["n"] = "changed", 2
    assert only(shown(same), "button", "changed")["extended"] == {"n": 2}


def test_a_callable_is_not_run_for_a_widget_that_is_not_shown():
    calls = []
    elsewhere = annotate(Widget(), name=lambda: calls.append(1))
    shown(widget("text"))
    assert calls == []
    shown(drawn(elsewhere))
    assert calls == [1]


def test_no_widget_is_kept_alive():
    def make():
        subject, label = Widget(), Widget()
        annotate(subject, name=lambda: subject.title, labelled_by=label)
        shown(drawn(subject), drawn(label))
        return subject, weakref.ref(label)

    subject, label = make()
    assert label() is None
    subject = weakref.ref(subject)
    gc.collect()
    assert subject() is None


def test_a_pinned_widget_that_dies_keeps_its_annotations():
    subject = Widget()
    subject.title, pin = "mine", Pin(subject)
    annotate(subject, name=lambda self: self.title)
    del subject
    assert pin.widget() is None
    assert only(shown(drawn(None, identity=pin.identity)), "button")["name"] == "mine"


def test_an_annotated_widget_can_still_be_pickled_and_copied():
    subject = annotate(Widget(), name=lambda: "x")
    assert isinstance(pickle.loads(pickle.dumps(subject)), Widget)
    assert isinstance(copy.deepcopy(subject), Widget)


@pytest.mark.parametrize(
    ("declaration", "words"),
    [
        ({"role": "slider"}, "`role` of Widget is 'slider'; use one of alert"),
        ({"name": 3}, "`name` of Widget is int, not str"),
        ({"name": lambda: int("hunter2")}, "`name` of Widget raised ValueError"),
        ({"name": sys.exit, "key": lambda: sys.exit()}, "`key` of Widget raised SystemExit"),
        ({"state": {"a": object()}}, "`state` of Widget is not JSON"),
        ({"state": {"a": float("nan")}}, "`state` of Widget is not JSON"),
        ({"state": [1]}, "`state` of Widget is list, not a JSON object"),
        ({"actions": ["fly"]}, "`actions` of Widget is 'fly'"),
        ({"labelled_by": "Name"}, "`labelled_by` of Widget is neither a widget"),
    ],
)
def test_a_bad_value_is_left_out_and_named(declaration, words):
    subject = annotate(Widget(), test_id="kept", **declaration)
    node = only(shown(drawn(subject)), "button", "native")
    assert node["testId"] == "kept"
    problem = node["extended"][PROBLEMS][0]
    assert words in problem
    assert problem.startswith("test_annotations.py:")
    assert "hunter2" not in str(node)


def test_a_duplicate_key_names_neither_widget():
    twins = [annotate(Widget(), key="same") for _ in range(2)]
    nodes = shown(*map(drawn, twins))["nodes"][1:]
    assert [node["id"] for node in nodes] == [f"n{identity_of(twin)}" for twin in twins]
    assert all("duplicate `key` 'same'" in node["extended"][PROBLEMS][0] for node in nodes)


def test_dormant_annotations_import_nothing_and_touch_nothing():
    program = """
import sys
before = set(sys.modules)
from twinstrument import annotate, semantic
class Widget: pass
assert vars(annotate(Widget(), name=lambda: 1 / 0)) == {}
print(sorted(name for name in set(sys.modules) - before if name.split(".")[0] not in sys.stdlib_module_names))
"""  # noqa: E501
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env={})
    assert result.stdout == "['twinstrument', 'twinstrument.annotations']\n", result.stderr
