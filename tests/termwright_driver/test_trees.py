"""What Termwright's driver needs of the trees, with no control channel."""

import pytest

from tests.support.playing import Play, script
from tests.support.session import Session
from tests.termwright_driver.planner import Planner, Refused
from twinstrument.testing._process.environment import launcher

PROMPTS = """
    import signal, threading
    seen = lambda: (signal.getsignal(signal.SIGWINCH), threading.active_count())
    first = input("Plain: "), seen()
    from prompt_toolkit import prompt
    prompt("Rich: ")
    print("got", first, input("Again: "))
"""


def test_an_app_outside_a_loop_has_an_empty_tree_of_each_size(tmp_path):
    def empty_tree_of(*size):
        def is_it(frame):
            tree = frame.snapshot
            return (tree["columns"], tree["rows"], tree["nodes"]) == (*size, [])

        session.wait_for_frame(is_it)

    with Session(launcher(script(tmp_path, PROMPTS)), echo=True) as session:
        empty_tree_of(80, 24)
        session.send("o")
        session.resize(90, 20)
        empty_tree_of(90, 20)
        session.send("ne\r")
        session.wait_for_frame()
        session.send("\r")
        session.wait_for_text("Again:")
        session.resize(100, 25)
        empty_tree_of(100, 25)
        session.send("two\r")
        assert session.wait_for_exit() == 0
        assert "got ('one', (<Handlers.SIG_DFL: 0>, 1)) two" in session.screen().text
        assert session.server.violation is None and not session.channels.half_paired


LONG_FORM = """
    import sys, urwid
    fields = [urwid.Edit(f"Field {number}") for number in range(300)]
    options = {"input_filter": lambda keys, raw: keys} if "filter" in sys.argv else {}
    urwid.MainLoop(urwid.Filler(urwid.Pile(fields), "top"), **options).run()
"""


@pytest.mark.parametrize(
    ("control", "argument", "has_recipes"),
    [(False, "", True), (True, "", False), (False, "filter", False)],
)
def test_focus_recipes_are_few_and_only_where_they_are_wanted_and_proven(
    tmp_path, control, argument, has_recipes
):
    with Session(launcher(script(tmp_path, LONG_FORM), argument), control=control) as session:
        fields = session.wait_for_frame().tree.find("textbox")
    reached = [field for field in fields if field.recipe("focus")]
    assert reached == (fields[1:65] if has_recipes else [])
    assert fields[0].recipe("setValue")
    assert bool(fields[1].recipe("setValue")) == (argument != "filter")


ROWS = """
    import urwid
    rows = [urwid.Columns([urwid.SelectableIcon(n), urwid.Text("1 kB")]) for n in ("Ada", "Bob")]
    urwid.MainLoop(urwid.ListBox(urwid.SimpleFocusListWalker(rows))).run()
"""


def test_a_row_of_several_texts_is_clicked_by_its_role_as_declared(tmp_path):
    with Session(launcher(script(tmp_path, ROWS))) as session:
        tree = session.wait_for_frame().tree
        row, text = [node for node in tree.nodes if "Bob" in node.name]
        assert row.role == "listitem"
        with session.locked():
            planner = Planner(tree, session.emulator)
            with pytest.raises(Refused, match="covered"):
                planner.click(text)
            session.send(planner.click(row))
        session.wait_for_frame(lambda frame: frame.tree.by_id[row.id].state["selected"])


REPEATS = """
    import sys, urwid
    from urwid.display import curses, raw

    screen = {"raw": raw, "curses": curses}[sys.argv[1]].Screen()
    text = urwid.Text("0")

    def on_key(key):
        if key == "n":
            text.set_text(str(int(text.text) + 1))
        if key == "b" and sys.argv[1] == "raw":
            screen.write("\\a")
            screen.flush()

    urwid.MainLoop(urwid.Filler(text), screen=screen, unhandled_input=on_key).run()
"""


@pytest.mark.parametrize(("display", "deltas"), [("raw", "1"), ("raw", "0"), ("curses", "1")])
def test_urwid_has_no_revision_that_repeats_a_tree_without_output(tmp_path, display, deltas):
    arguments = [script(tmp_path, REPEATS), display]
    with Play(arguments, env={"TWINSTRUMENT_DELTAS": deltas}) as run:

        def revisions_after(act, *arguments, shown):
            before = len(run.markers)
            act(*arguments)
            run.rest(shown)
            return len(run.markers) - before

        run.rest("0")
        assert revisions_after(run.send, "x", shown="0") == 0
        assert revisions_after(run.send, "n", shown="1") == 1
        assert revisions_after(run.send, "b", shown="1") == (display == "raw")
        assert revisions_after(run.resize, 60, 20, shown="1") > 0
        assert run.last.snapshot["columns"] == 60
