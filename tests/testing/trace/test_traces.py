"""What a trace says of a test. The page itself is tested in tests/browser."""

import re

import pytest

from tests.support import traced_project
from tests.support.playing import start
from tests.support.traces import loaded, names_of, screen_of, unpacked
from twinstrument.testing import expect
from twinstrument.testing._cells import screen_file
from twinstrument.testing._trace.comparison import Comparison, differences


def failure_of(trace):
    (step,) = [step for step in trace["steps"] if step["failsTestIn"]]
    return step


def test_each_way_to_fail_under_pytest(tmp_path):
    printed, pages = traced_project.run(tmp_path)
    traces = {name: loaded(page) for name, page in pages.items()}
    lines = (tmp_path / "test_shop.py").read_text().splitlines()

    for name, source, error in [
        ("late", "to_be_checked(timeout=0)", "`checked` is False"),
        ("plain", 'assert "Item 4 chosen"', "AssertionError: assert 'Item 4 chosen' in"),
        ("teardown", "raise OSError", "OSError: the database is still locked"),
        ("poll", "expect.poll(", "it returned 9"),
        ("read", "text_content()", "9 nodes match"),
        ("outline", "to_match_tree", "buton"),
        ("two", "Itme 1", "nothing matches"),
        ("two-2", "Itme 1", "nothing matches"),
    ]:
        trace, step = traces[name], failure_of(traces[name])
        at = step["stack"][0]
        assert trace["outcome"] == "failed"
        assert trace["test"].startswith(f"test_shop.py::test_{name.removesuffix('-2')}")
        assert step["failsTestIn"] == ("teardown" if name == "teardown" else "call")
        assert error in step["error"]
        assert "Screen" not in step["error"]
        assert at["file"] == "test_shop.py"
        assert source in at["source"]
        assert source in lines[at["line"] - 1]
        assert f"Trace: {pages[name]}" in printed

    late = traces["late"]
    assert late["steps"][1]["error"]
    assert names_of(late, failure_of(late)["target"]["ids"]) == ["Gift wrap"]
    shown = [
        [screen_of(late, step[side]).partition("\n")[0] for side in ("before", "after")]
        for step in late["steps"][2:5]
    ]
    assert shown == [
        ["Choose an item", "Item 3 chosen"],
        ["Item 3 chosen", "Item 5 chosen"],
        ["Item 5 chosen", "Item 7 chosen"],
    ]
    assert [at["function"] for at in late["steps"][2]["stack"]] == ["choose", "test_late"]
    assert "Item 2 chosen" in screen_of(traces["plain"], failure_of(traces["plain"])["after"])

    (traceback,) = failure_of(traces["crash"])["tracebacks"]
    assert "KeyError: 'price'" in traceback
    assert traceback.endswith("RuntimeError: no price list")

    first, second = traces["two"], traces["two-2"]
    assert [app["link"] for app in first["apps"]] == [None, f"./{pages['two-2'].name}"]
    assert (failure_of(first)["failedIn"], failure_of(second)["failedIn"]) == (None, 0)
    assert "Item 1" in names_of(first, failure_of(first)["target"]["near_misses"])

    poll = traces["poll"]
    assert [step["kind"] for step in poll["steps"]][-3:] == ["action", "read", "assertion"]
    assert poll["test"].endswith("test_poll[•••]")
    assert poll["steps"][2]["stack"][0]["source"] == 'app.get_by_label("PIN").fill("•••")'

    assert traces["caught"]["outcome"] == "passed"
    assert not any(step["failsTestIn"] for step in traces["caught"]["steps"])


def test_a_step_has_what_it_judged(terminal, tmp_path):
    source = """
        import logging, os, urwid
        text = urwid.Text("idle")
        def flash(loop, _):
            for word in ("saving", "saved"):
                text.set_text(word)
                loop.draw_screen()
        def on_key(key):
            if key == "p":
                logging.getLogger("shop").addHandler(logging.NullHandler())
                logging.getLogger("shop").warning("low on paper")
                os.write(1, b"\\x1b[10;1Hprinted by a library")
            if key == "s":
                flash(loop, None)
        loop = urwid.MainLoop(urwid.Filler(text, "top"), unhandled_input=on_key, handle_mouse=False)
        loop.run()
    """
    with start(terminal, source, trace=tmp_path / "trace.html") as app:
        app.tree()
        with app._driver.session.lock:  # so that both frames arrive during the assertion
            app.press("s")
            expect(app.get_by_text("saving")).to_be_visible()
        app.press("p")
        expect(app.get_by_screen_text("library")).to_be_visible()
    trace = loaded(tmp_path / "trace.html")
    press, brief, _, printed = trace["steps"][-4:]
    assert screen_of(trace, brief["after"]) == "saving"
    assert [screen_of(trace, press[side]) for side in ("before", "after")] == ["idle", "saved"]
    assert screen_of(trace, printed["after"]).endswith("printed by a library")
    assert printed["target"]["runs"] == [[9, 13, 7, 1]]
    assert trace["moments"][printed["after"]]["roots"]
    assert [log["text"] for log in trace["logs"]] == ["WARNING shop: low on paper"]
    assert not any(moment["hasMouse"] for moment in trace["moments"])


def test_a_poll_lists_its_failing_read_once_and_a_crash_as_its_own(terminal, tmp_path):
    source = """
        import urwid
        rows = urwid.Pile([urwid.Button("One"), urwid.Button("Two")])
        urwid.MainLoop(urwid.Filler(rows), unhandled_input=lambda key: 1 / 0).run()
    """
    with start(terminal, source, trace=tmp_path / "trace.html") as app:
        with pytest.raises(AssertionError):
            expect.poll(app.get_by_role("button").text_content, timeout=200).to_be("One")
        app.press("x")
        with pytest.raises(AssertionError, match="ZeroDivisionError"):
            expect.poll(list, timeout=30_000).to_be_truthy()
    steps = loaded(tmp_path / "trace.html")["steps"]
    kinds = [step["kind"] for step in steps]
    assert kinds == ["launch", "read", "assertion", "action", "assertion"]
    assert "ZeroDivisionError" in steps[-1]["tracebacks"][0]


def test_a_statement_does_not_give_away_what_was_typed(terminal, tmp_path):
    def log_in(app, password):
        app.answer("Password:", password)

    source = "import getpass; getpass.getpass(); input('> ')"
    with start(terminal, source, trace=tmp_path / "trace.html") as app:
        log_in(
            app,
            'é"q' "\x37z",
        )  # fmt: skip
        with pytest.raises(AssertionError):
            app.answer("Again:", f"never-{app.pid}-typed", timeout=0)
    packed = unpacked(tmp_path / "trace.html")
    assert "log_in(" in packed
    assert not [text for text in ("é", "x37z", "never-") if text in packed]


def test_a_diff_shows_a_values_unicode_form_and_ignores_a_names(terminal):
    source = """
        import urwid
        rows = [urwid.Text("Caf\\xe9"), urwid.Text("Cafe\\u0301"), urwid.Edit("Name", "e\\u0301")]
        urwid.MainLoop(urwid.Filler(urwid.Pile(rows))).run()
    """
    app = start(terminal, source)
    outline = '- text "Caf\xe9"\n- text "Caf\xe9"\n- textbox "Name" [focused]: "\xe9"'
    with pytest.raises(AssertionError) as failure:
        expect(app).to_match_tree(outline, timeout=0, force=True)
    assert re.findall(r"(?m)^[-+]- .*", str(failure.value)) == [
        '-- textbox "Name" [focused]: "\xe9"',
        '+- textbox "Name" [focused]: "e\\u0301"',
    ]
    with pytest.raises(AssertionError, match=r'"e.u0301", which is another Unicode form of "\xe9"'):
        expect(app.get_by_role("textbox")).to_have_value("\xe9", timeout=0, force=True)


@pytest.mark.parametrize(
    ("expected", "actual", "cells"),
    [
        ("size: 6x1\n|a日b|", "size: 6x1\n|a本b|", [(0, 1, 2)]),
        ("size: 6x1\n|日b|", "size: 6x1\n|aab|", [(0, 0, 2)]),
        ("size: 2x1\n|too long|", "size: 3x2\n|too|\n|x|", [(0, 4, 4), (1, 0, 1)]),
        ("size: 99999x0\n|\x1b[2J|", "size: 1x1\n|a|", [(0, 0, 9)]),
        (
            'size: 4x1\n|abcd|\nstyles:\n0:0-1 "ab" foreground=red bold\n7:0-1 "" foreground=x',
            'size: 4x1\n|abcd|\nstyles:\n0:0-2 "abc" foreground=red bold',
            [(0, 2, 1)],
        ),
    ],
)
def test_the_cells_in_which_two_screen_files_differ(expected, actual, cells):
    files = (screen_file.parse(text, "a file") for text in (expected, actual))
    screens = Comparison(*files, grapheme_clusters=False).screens()
    assert [rect[:3] for rect in differences(*(each.cells for each in screens))] == cells
