"""urwid's own examples, from the source distribution of 2.6.16, on that release."""

import pytest

from tests.support import release_path, sdist_path
from twinstrument.conformance.rules import convention_faults, tree_faults
from twinstrument.testing import expect


@pytest.fixture
def example(terminal):
    apps = []

    def example(name):
        script = sdist_path("urwid", "2.6.16") / "examples" / f"{name}.py"
        env = {"PYTHONPATH": release_path("urwid", "2.6.16")}
        apps.append(terminal.launch([script], env=env, size=(100, 40), timeout=30_000))
        return apps[-1]

    yield example
    for app in apps:
        server, tree = app._driver.session.server, app._driver.session.last.tree
        assert (server.errors, server.violation) == ([], None)
        assert "2.6.16" in server.hello["probe"]["frameworkVersion"]
        assert not list(tree_faults(tree, server.hello["capabilities"]))
        assert not list(convention_faults(tree, None, None))


def test_tour(example):
    app = example("tour")
    expect(app.get_by_text("Welcome to the urwid tour")).to_be_visible()
    wax = app.get_by_role("checkbox", name="Wax", exact=True)
    app.get_by_role("button", name="Yes").press_until_focused("ArrowDown").press("Enter")
    expect(app.get_by_text("Pressed: Yes")).to_be_visible()
    wax.press_until_focused("ArrowDown").check()
    expect(app).to_contain_text("[X] Wax")


def test_calc(example):
    app = example("calc")
    app.type("12+30")
    expect(app.get_by_role("textbox").last).to_have_value("30")
    expect(app.get_by_text("42")).to_be_visible()


def test_pop_up(example):
    app = example("pop_up")
    app.get_by_role("button", name="click-me").click()
    app.get_by_role("dialog").get_by_role("button", name="pretty cool").click()
    expect(app.get_by_role("dialog")).to_be_hidden()


def test_treesample(example):
    app = example("treesample")
    child = app.get_by_role("listitem", name="Child 0", level=2)
    child.press_until_selected("ArrowDown")
    expect(child).to_be_expanded()
    app.press("-")
    expect(child).not_to_be_expanded()
    folded = app.get_by_role("listitem", name="Grandchild 0.")
    expect(folded.filter(visible=True)).to_have_count(0)
    with pytest.raises(AssertionError, match="rows that it has not drawn"):
        expect(folded).to_have_count(0, timeout=0)


def test_graph(example):
    app = example("graph")
    app.get_by_role("radio", name="Square").check()
    expect(app).to_contain_text("(X) Square")
    expect(app.get_by_role("progressbar")).to_be_visible()
    expect(app.get_by_type("BarGraph")).to_be_visible()
