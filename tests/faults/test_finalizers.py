"""The app's objects are freed when they would be without us, while its `__del__` still works."""

import pytest

from tests.support.counters import STATUS, counter_source
from tests.support.playing import Play, script
from twinstrument.testing import expect

# `logging` and `threading` outlive the other modules, and so would any hook of ours in them.
SAVING = """
    import io, logging, threading
    folder = sys.argv[1]
    class Draft:
        def __init__(self, name): self.name = name
        def __del__(self):
            with io.open(os.path.join(folder, "saved"), "a") as file:
                print(self.name, file=file)
    class Own(type(status)):
        def method(self): pass
    own = Own("own")
    own.draft, draft = Draft("a widget's"), Draft("a module's")
    is_urwid = hasattr(rows, "contents")
    if is_urwid:  # older releases keep each widget class, and so this module, for ever
        urwid.signals._signals._supported.pop(Own, None)
    children = rows.contents if is_urwid else rows.children
    children.append((own, rows.options()) if is_urwid else to_container(own))
    logging.getLogger().addHandler(logging.NullHandler())
    @on("w")
    def _():
        logging.error("it has logged")
        children.pop()  # urwid itself never frees what is on the screen at the end
        show("worked")
"""
OPENINGS = {
    "urwid": """
        import urwid
        def ask():
            def leave(key):
                if key == "enter":
                    raise urwid.ExitMainLoop
            field = urwid.Edit("Name? ")
            field.draft = Draft()
            urwid.MainLoop(urwid.Filler(field), unhandled_input=leave).run()
    """,
    "prompt_toolkit": """
        from prompt_toolkit import PromptSession
        from prompt_toolkit.completion import WordCompleter
        def ask():
            session = PromptSession("Name? ", completer=WordCompleter(["Ada"]), mouse_support=True)
            session.layout.draft = Draft()
            session.prompt()
    """,
}


@pytest.mark.parametrize("way", ["cold", "warm", "with a stopped clock"])
def test_finalizers_run_at_exit_as_they_do_without_us(terminal, tmp_path, framework, way):
    path, saved = script(tmp_path, counter_source(framework, SAVING)), tmp_path / "saved"
    with Play([path, tmp_path], "plain") as plain:
        plain.play("count 0", [("w", "worked")], "q")
    expected = sorted(saved.read_text().splitlines())
    assert expected == ["a module's", "a widget's"]
    saved.unlink()

    app = terminal.launch([path, tmp_path], warm=way == "warm", timeout=30_000)
    if way == "with a stopped clock":
        app.clock.pause()
    app.press("w")
    expect(app.get_by_text("worked")).to_be_visible()
    app.press("q")
    expect(app).to_exit(STATUS)
    assert sorted(saved.read_text().splitlines()) == expected


def test_a_loop_that_has_ended_leaves_nothing_alive(terminal, tmp_path, framework):
    ending = """
        import gc
        class Draft:
            def __del__(self): print("freed")
        ask()
        gc.collect()
        input("Again? ")
    """
    app = terminal.launch([script(tmp_path, OPENINGS[framework] + ending)], timeout=30_000)
    app.get_by_role("textbox").type("A")
    app.press("Enter")
    expect(app).to_contain_text("Again?")
    expect(app).to_contain_text("freed", timeout=0)
