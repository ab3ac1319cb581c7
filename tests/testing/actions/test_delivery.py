"""Keys, the wheel and drags fail if they reach another widget, and pass if they reach their own."""

import pytest

from tests.support.playing import start
from twinstrument.testing import expect

pytestmark = pytest.mark.needs("urwid")


def test_keys_that_reach_another_field_fail(form, fails):
    app = form("""
        name, notes = urwid.Edit("Name: "), urwid.Edit("Notes: ")
        class Diverts(urwid.Pile):
            def keypress(self, size, key):
                if len(key) == 1 and len(keys) < 9:
                    return notes.insert_text(key)
                return super().keypress(size, key)
        rows = [Diverts([name, notes])]
    """)
    name, notes = app.get_by_label("Name"), app.get_by_label("Notes")
    for send in (name.type, name.fill, name.paste, lambda text: name.press(" ".join(text))):
        with fails('went to textbox "Notes:", not to textbox "Name:"'):
            send("ab")
    expect(notes).to_have_value("aaaba")  # only the paste went whole
    name.press("ArrowDown x")  # a key that moves the focus is meant to
    expect(notes).to_have_value("xaaaba")


def test_enter_and_space_that_operate_another_control_fail(form, fails):
    app = form("""
        def save(*_): say("saved")
        ok, other, box = urwid.Button("OK", save), button("Other"), urwid.CheckBox("Box")
        notes, helper = urwid.Edit("Notes", multiline=True), urwid.SelectableIcon("Helper")
        detours = {
            "Forwarded": lambda key: other.keypress((20,), key),
            "Emitted": lambda key: other._emit("click"),
            "Called": lambda key: save(),
            "Toggled": lambda key: box.toggle_state(),
            "Name": lambda key: notes.keypress((20,), key),
            "Query": lambda key: ok.keypress((20,), key),
            "Kept": lambda key: say("kept"),
            "Later": lambda key: (save(), helper.keypress((20,), key), key)[-1],
        }
        class Form(urwid.Pile):
            def keypress(self, size, key):
                name = getattr(self.focus, "label", None) or self.focus.caption
                if key in ("enter", " ", "esc", "home") and not detours[name](key): return None
                return super().keypress(size, key)
        kinds = dict(Toggled=urwid.CheckBox, Name=urwid.Edit, Query=urwid.Edit)
        rows = [Form([kinds.get(name, button)(name) for name in detours] + [ok, other, box, notes])]
        rows.append(helper)
    """)

    def reached(role, name):
        return app.get_by_role(role, name=name).press_until_focused("ArrowDown")

    for role, name, key, other in [
        ("button", "Forwarded", "Enter", 'button "Other"'),
        ("button", "Emitted", "Space", 'button "Other"'),
        ("button", "Called", "Enter", 'button "OK"'),
        ("checkbox", "Toggled", "Space", 'checkbox "Box"'),
        ("textbox", "Name", "Enter", 'textbox "Notes"'),
        ("textbox", "Name", "Home", 'textbox "Notes"'),
    ]:
        with fails(f'went to {other}, not to {role} "{name}"'):
            reached(role, name).press(key)
        reached(role, name).press("Escape")  # a shortcut may do anything
    reached("textbox", "Query").press("Enter")  # a form's default button
    for name, result in [("Kept", "kept"), ("Later", "pressed Later")]:
        reached("button", name).press("Enter")
        expect(app).to_contain_text(result)


def test_text_of_which_only_a_part_reaches_another_field_fails(form, fails):
    app = form("""
        name, digits = urwid.Edit("Name: "), urwid.Edit("Digits: ")
        class Diverts(urwid.Pile):
            def keypress(self, size, key):
                if key == "/":
                    self.focus_position = 1
                elif key.isdigit():
                    digits.insert_text(key)
                elif key != "!":
                    return super().keypress(size, key)
        rows = [Diverts([name, digits])]
    """)
    name = app.get_by_label("Name")
    name.paste("a!b")  # the app may drop what it does not want
    with fails('went to textbox "Digits:", not to textbox "Name:"'):
        name.paste("c7!d")
    with fails('the focus has moved on to textbox "Digits:"'):
        name.type("e/fg")
    expect(app.get_by_label("Digits")).to_have_value("7")


def test_a_field_is_filled_through_hints_that_pass_letters_on(form, fails):
    app = form("""
        field = urwid.Edit("City: ", "O")
        page = urwid.Filler(field, "top")
        body = urwid.WidgetPlaceholder(page)
        class Hints(urwid.WidgetWrap):
            def keypress(self, size, key):
                if key == "down":
                    return super().keypress(size, key)
                return None if key == "!" else field.keypress((40,), key)
        def show(*_):
            hints = Hints(urwid.ListBox([button("Oslo"), button("Porto")]))
            body.original_widget = urwid.Overlay(hints, page, "left", 20, "top", 2, top=1)
        urwid.connect_signal(field, "postchange", show)
    """)
    city = app.get_by_label("City")
    city.fill("Port")
    city.type("o")
    city.fill("Oslo")
    expect(city).to_have_value("Oslo")
    with fails("a pop-up has the focus and kept character 3"):
        city.fill("Li!ma")


def test_each_typed_key_is_routed_by_the_state_that_the_last_one_left(terminal):
    app = start(terminal, """
        import urwid
        status, line = urwid.Text("nothing deleted"), urwid.Edit(":")
        frame = urwid.Frame(urwid.Filler(status))
        def route(keys, raw):
            if len(keys) > 1:
                status.set_text("taken for a paste")
            if frame.footer is not None:
                return keys
            if ":" in keys:
                frame.footer, frame.focus_position = line, "footer"
            return []
        urwid.MainLoop(frame, input_filter=route).run()
    """)  # fmt: skip
    app.type(":find é")
    app.get_by_role("textbox").type("日本")
    expect(app.get_by_role("textbox")).to_have_value("find é日本")
    expect(app).to_contain_text("nothing deleted")
    app.paste("at once")
    expect(app).to_contain_text("taken for a paste")


def test_a_program_without_a_probe_gets_one_key_for_each_read(terminal):
    app = start(terminal, """
        import os, tty
        tty.setcbreak(0)
        print("Keys:", end=" ", flush=True)
        print([os.read(0, 99).decode() for _ in range(3)])
    """)  # fmt: skip
    app.type("abc")
    expect(app).to_contain_text("['a', 'b', 'c']")


def test_a_notch_a_move_and_a_drag_that_are_diverted_fail(form, fails):
    app = form(r"""
        class Dial(urwid.Text):
            def mouse_event(self, size, event, button, col, row, focus):
                say(f"{self.text.lower()} got {event}")
                return True
        speed = Dial("Speed")
        class Diverts(urwid.WidgetWrap):
            def mouse_event(self, size, event, button, col, row, focus):
                target = self._w if (event, button) == ("mouse press", 1) else speed
                return target.mouse_event(size, event, button, col, row, focus)
        rows = [Diverts(pile(Dial("Volume"), speed)), Dial("Bass"), Dial("Treble")]
        keys["m"] = lambda: os.write(1, b"\x1b[?1003h")
    """)
    app.press("m")  # asks for moves
    names = "Volume", "Speed", "Bass", "Treble"
    volume, speed, bass, treble = (app.get_by_text(name, exact=True) for name in names)
    for send in (lambda: volume.wheel(1), volume.hover, lambda: bass.drag_to(volume)):
        with fails('went to text "Speed" <Dial>, not to text "Volume"'):
            send()
    volume.wheel(1, force=True)
    speed.wheel(-1)
    speed.hover()
    bass.drag_to(treble)
    expect(app).to_contain_text("treble got mouse release")


def test_a_notch_that_a_filter_takes_is_judged_by_what_it_moves(form, fails):
    app = form("""
        lists = [urwid.ListBox([button(f"{side}{n}") for n in range(99)]) for side in "LR"]
        body = urwid.Columns(lists)
        def started(): loop._input_filter = lambda events, raw: ["page down"] * len(events)
    """)
    left, right = app.get_by_role("list").all()
    left.wheel(1)
    with fails("the wheel notch", "went to no widget, not to list"):
        right.wheel(1)


def test_a_list_that_acts_for_a_row_has_taken_its_click(form, fails):
    app = form("""
        class Row(urwid.Text):
            def selectable(self): return True
        class Rows(urwid.ListBox):
            def mouse_event(self, size, event, button, col, row, focus):
                if event == "mouse release" and row != 4:
                    self.focus_position = row + (row == 2)
                    if self.focus.text.startswith("+"):
                        self.focus.set_text(self.focus.text.replace("+", "-"))
                    say(f"opened {self.focus_position}")
        body = Rows([Row(name) for name in ("apple", "+ pear", "plum", "+ fig", "lime")])
    """)
    for name, position in [("pear", 1), ("apple", 0), ("apple", 0)]:
        app.get_by_role("listitem", name=name).click()
        expect(app).to_contain_text(f"opened {position}")
    for name in ("plum", "lime"):  # one goes to the next row, and the other nowhere
        with fails(f'went to list <Rows>, not to listitem "{name}"'):
            app.get_by_role("listitem", name=name).click()


@pytest.mark.needs("prompt_toolkit")
def test_in_prompt_toolkit(terminal, fails):
    app = start(terminal, """
        from prompt_toolkit import Application
        from prompt_toolkit.key_binding import KeyBindings
        from prompt_toolkit.layout import HSplit, Layout
        from prompt_toolkit.widgets import Button, TextArea
        name, notes, keys = TextArea(prompt="Name: "), TextArea(prompt="Notes: "), KeyBindings()
        keys.add("#")(lambda event: notes.buffer.insert_text("#"))
        save, drop = (Button(t, lambda t=t: notes.buffer.insert_text(t)) for t in "SD")
        keys.add("enter", eager=True)(lambda event: save.handler())
        layout = Layout(HSplit([name, notes, save, drop]))
        keys.add("tab")(lambda event: layout.focus_next())
        Application(layout, key_bindings=keys, full_screen=True).run()
    """)  # fmt: skip
    with fails('went to textbox "Notes:"'):
        app.get_by_label("Name").type("a#b")
    expect(app.get_by_label("Name")).to_have_value("a")
    with fails("click() failed: the app has the mouse off"):  # and not "timed out"
        app.get_by_role("button").first.click()
    save, drop = (app.get_by_role("button", name=name) for name in "SD")
    save.press_until_focused("Tab").press("Enter")
    drop.press_until_focused("Tab").press("Space")
    with fails('went to button "S", not to button "D"'):
        drop.press("Enter")
    expect(app.get_by_label("Notes")).to_have_value("#SDS")
