"""`fill` and `check` do what they say, or fail."""

from tests.support.playing import start
from twinstrument.testing import expect


def test_fill_never_spills_into_the_next_prompt(terminal, fails):
    source = """
        from prompt_toolkit import PromptSession
        from prompt_toolkit.key_binding import KeyBindings
        keys = KeyBindings()
        keys.add("y")(lambda event: event.app.exit(result="y"))
        session = PromptSession(key_bindings=keys)
        for question in ("Docker? ", "Token? ", "Token? ", "Token? "):
            session.prompt(question)
    """
    app = start(terminal, source)
    for name in ("Docker", "Token"):  # a new question, and then the same one again
        with fails("after 1 of the characters", "were not sent"):
            app.get_by_role("textbox", name=name).fill("yes")
        expect(app.get_by_role("textbox", name="Token")).to_have_value("")


def test_fill_fails_if_a_masked_field_takes_nothing_or_the_focus_moves_on(form, fails):
    app = form("""
        class Digits(urwid.Edit):
            def valid_char(self, key): return key.isdigit()
        code = urwid.Edit("Code ")
        rows = [Digits("PIN ", mask="*"), code, urwid.Edit("Name ")]
        def advance(_, text):
            if len(text) == 2: root.body.original_widget.focus_position = 2
        urwid.connect_signal(code, "change", advance)
    """)
    pin = app.get_by_label("PIN")
    with fails("no sign of having taken character 1"):
        pin.fill("abcd")
    with fails("no sign of having taken character 3"):
        pin.fill("12cd")
    pin.fill("1234" * 30)
    with fails("after 2 of the characters"):
        app.get_by_label("Code").fill("abcd")
    expect(app.get_by_label("Name")).to_have_value("")


def test_check_fails_if_its_control_gives_way_to_an_error(form, fails):
    app = form("""
        def refuse(*_): root.body = urwid.Filler(urwid.Text("Not allowed"))
        rows = [urwid.CheckBox("Admin", on_state_change=refuse)]
    """)
    expect(app.get_by_role("checkbox")).to_be_visible()
    with fails("went away", "Not allowed"):
        app.get_by_role("checkbox").check(timeout=1000)
