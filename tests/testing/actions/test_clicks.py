"""A click that would work is sent, and one that went elsewhere fails and says where."""

import re

import pytest

from tests.support.playing import start
from twinstrument.testing import expect

pytestmark = pytest.mark.needs("urwid")

GUARDED = """
        class Guarded(urwid.WidgetWrap):
            def mouse_event(self, size, event, button, col, row, focus):
                if row < 0 or not len(keys) < 99:
                    return False
                return super().mouse_event(size, event, button, col, row, focus)
"""


def sent(app):
    return app._driver.session.last_input.data


def test_a_click_is_tried_where_its_route_is_not_known(form):
    app = form(f"""{GUARDED}
        class Header(urwid.WidgetWrap):
            def mouse_event(self, size, event, button, col, row, focus):
                say("sorted")
                return True
        class Tall(urwid.Text):
            def rows(self, size, focus=False): return 2
        class Renamed(urwid.Pile):
            def handle(self, *event): say("renamed")
            mouse_event = handle
        other = Renamed([urwid.Text("Other")])
        big = urwid.Button("Big\\nand\\nbold", lambda _: say("pressed Big"))
        rows = [
            Guarded(pile(button("Go"), urwid.LineBox(urwid.Text(""), "Box"), other)),
            Header(urwid.Columns([urwid.Text("Qty"), urwid.Text("Price")])),
            urwid.BoxAdapter(urwid.Pile([("pack", Tall("one")), urwid.Filler(big, "top")]), 5),
        ]
    """)
    app.get_by_role("region", name="Box").click(position=(0, 0))
    for name, effect in [
        ("Go", "pressed Go"), ("Price", "sorted"), ("Other", "renamed"), ("Big", "pressed Big"),
    ]:  # fmt: skip
        app.get_by_text(name).click()
        expect(app).to_contain_text(effect)


def test_a_row_that_its_walker_builds_anew_for_the_press_is_the_same_row(form):
    app = form("""
        class Fresh(urwid.ListWalker):
            focus = 0
            def __getitem__(self, at): return urwid.AttrMap(button("ABC"[at]), None)
            def next_position(self, at): return range(3)[at + 1]
            def prev_position(self, at): return range(at)[-1]
            def set_focus(self, at): self.focus = at
            def __len__(self): return 3
        body = urwid.ListBox(Fresh())
    """)
    app.get_by_role("button", name="B").click()
    expect(app).to_contain_text("pressed B")


def test_an_app_that_composes_and_routes_by_itself_on_curses(terminal):
    app = start(terminal, """
        import urwid
        from urwid.display.curses import Screen
        parts = [urwid.Button(name, lambda b: b.set_label(b.label + "!")) for name in ("A", "B")]
        screen = Screen()
        with screen.start():
            screen.set_mouse_tracking()
            while True:
                canvas = urwid.CanvasCombine([(w.render((80,)), None, False) for w in parts])
                canvas.pad_trim_top_bottom(0, 22)
                screen.draw_screen((80, 24), canvas)
                for event, button, col, row in (e for e in screen.get_input() if type(e) is tuple):
                    parts[row].mouse_event((80,), event, button, col, 0, True)
    """)  # fmt: skip
    app.get_by_role("button", name="B").click()
    expect(app.get_by_role("button")).to_have_text(["A", "B!"])


def test_a_diverted_click_fails_and_says_where_it_went(form, fails):
    app = form("""
        class Shifted(urwid.Pile):
            def mouse_event(self, size, event, button, col, row, focus):
                return super().mouse_event(size, event, button, col, row + 1, focus)
        class Deaf(urwid.Pile):
            def mouse_event(self, size, event, button, col, row, focus):
                return True
        rows = [
            Shifted([urwid.Text("Note"), button("Keep"), button("Delete")]),
            Deaf([button("Unreachable")]),
            inner := pile(button("Stay"), button("Gone")),
        ]
        def filtered(events, raw):
            if keys.pop("remove", None):
                del inner.contents[1]
            return [] if keys.pop("drop", None) else events
        def started():
            loop._input_filter = filtered
        keys["d"], keys["r"] = lambda: keys.update(drop=1), lambda: keys.update(remove=1)
    """)
    with fails('row 1, column 39 went to button "Delete" <Button>, not to button "Keep"'):
        app.get_by_role("button", name="Keep").click()
    with fails('went to button "Keep"', 'not to text "Note"'):
        app.get_by_text("Note").click()
    with fails("went to generic <Deaf>", "force=True"):
        app.get_by_role("button", name="Unreachable").click()
    app.press("d")
    with fails("went to no widget"):
        app.get_by_role("button", name="Stay").click()
    app.press("r")  # the hit grid is right for the frame, and the model changes before the press
    with fails('not to button "Gone"'):
        app.get_by_role("button", name="Gone").click()


def test_an_unknown_route_is_no_reason_to_click_through_a_dialog(form, fails):
    app = form(f"""{GUARDED}
        under = urwid.Filler(pile(button("Covered"), button("Beside")), "top")
        body = Guarded(urwid.Overlay(button("Trap"), under, "left", 80, "top", "pack"))
    """)
    with fails("something is drawn over it"):
        app.get_by_role("button", name="Covered").click(timeout=300)
    with fails("dialog", "is open"):
        app.get_by_role("button", name="Beside").click(timeout=300)
    assert sent(app) == b""
    app.get_by_role("button", name="Covered").click(force=True)
    expect(app).to_contain_text("pressed Trap")


def test_a_click_does_not_wait_for_its_handler_or_hide_a_profiler(form, fails):
    app = form(f"""{GUARDED}
        class Profile:
            def __call__(self, *event): pass
        def block(_): open("done").read()
        os.mkfifo("done")
        rows = [urwid.Button("Block", block), button("Go"), Guarded(button("Guarded"))]
        keys["p"] = lambda: sys.setprofile(Profile())
        keys["?"] = lambda: say(f"profiler {{type(sys.getprofile()).__name__}}")
    """)
    app.get_by_role("button", name="Block").click()
    (app.home / "done").write_text("")
    app.press("?")
    expect(app).to_contain_text("profiler NoneType")
    app.press("p")
    app.get_by_role("button", name="Go").click()
    expect(app).to_contain_text("pressed Go")
    with fails("was sent, but where it went could not be seen"):
        app.get_by_role("button", name="Guarded").click()
    app.press("?")
    expect(app).to_contain_text("profiler Profile")


def test_a_shifting_layout_never_gets_a_neighbour_pressed(form):
    app = form("""
        pressed, banner = [], urwid.Text("")
        def note(button):
            pressed.append(button.label)
            say(f"{len(pressed)} of {set(pressed)}")
        def tick(loop, count):
            banner.set_text("note\\n" * (count % 2))
            loop.set_alarm_in(1 / 30, tick, count + 1)
        rows = [banner, *(urwid.Button(name, note) for name in ("Delete", "Keep", "Quit"))]
        def started(): tick(loop, 0)
    """)
    for _ in range(30):
        app.get_by_role("button", name="Keep").click()
    expect(app).to_contain_text("30 of {'Keep'}")


def test_a_node_that_moves_in_a_loop_that_never_sleeps_is_not_clicked(form, fails):
    app = form("""
        banner, fixed = urwid.Text(""), button("Fixed")
        def tick(loop, count):
            loop.draw_screen()
            banner.set_text("note\\n" * (count % 2))
            loop.set_alarm_in(0, tick, count + 1)
        rows = [fixed, banner, button("Delete"), button("Keep"), button("Quit")]
        keys["s"] = lambda: tick(loop, 0)
    """)
    app.press("s")
    with fails():
        app.get_by_role("button", name="Keep").click(timeout=700)
    assert sent(app) == b"s"
    app.get_by_role("button", name="Fixed").click()
    expect(app).to_contain_text("pressed Fixed")


def test_a_loop_that_never_sleeps_is_held_after_a_few_frames(form):
    app = form("""
        import time
        clock, frames = urwid.Text(""), []
        def tick(loop, _):
            loop.set_alarm_in(0, tick)
            time.sleep(0.05)
            frames.append(1)
            clock.set_text(f"frame {len(frames)}")
            loop.draw_screen()
        rows = [clock, urwid.Button("Go", lambda _: say(f"early: {len(frames) < 40}"))]
        keys["s"] = lambda: tick(loop, 0)
    """)
    app.press("s")
    app.get_by_role("button", name="Go").click()
    expect(app).to_contain_text("early: True", timeout=5000)


def test_buttons_modifiers_positions_and_drags(form, fails):
    app = form("""
        seen = []
        class Pad(urwid.Text):
            def mouse_event(self, size, event, button, col, row, focus):
                seen.append(f"{self.text[0]} {event.replace('mouse ', '')} {button} {row},{col}")
                say("; ".join(seen) + ".")
        keys["c"] = lambda: (seen.clear(), say("ready"))
        off = urwid.WidgetDisable(button("Off"))
        rows = [urwid.Padding(Pad("A\\nA"), left=2, width=5), Pad("B"), off]
    """)
    first, second = app.get_by_type("Pad").all()

    def shows(*events):
        expect(app.get_by_text(";")).to_have_text(
            re.compile("; ".join(f"{event}" for event in events))
        )
        app.press("c")

    first.click(button="right", modifiers=["Control"], position=(1, 3))
    shows("^A ctrl press 3 1,3", "A ctrl release")
    first.drag_to(second, source_position=(0, 0), target_position={"x": 2, "y": 0})
    shows("^A press 1 0,0", "A drag 1 1,0", "B drag 1 0,2", r"B release \d 0,2\.")
    app.mouse.click(2, 7, button="middle")
    shows("^B press 2 0,7", "B release")
    app.mouse.move(2, 0)
    app.mouse.down()
    app.mouse.move(2, 1)
    app.mouse.up()
    app.mouse.wheel(1)
    shows("^B press 1 0,0", "B drag 1 0,1", r"B release \d 0,1", r"B press 5 0,1\.")

    with fails("row 2, column 0 is outside", "2 rows of 5 columns"):
        first.click(position=(2, 0), timeout=300)
    with fails("nothing matches"):
        first.drag_to(app.get_by_text("Nowhere"), timeout=300)
    with fails("no button down"):
        first.hover()
    for wrong, complaint in [
        (lambda: first.click(button="wheel"), "a button is"),
        (lambda: first.click(position=(0, -1)), "a position is"),
        (lambda: first.click(modifiers=["Hyperdrive"]), "Hyperdrive"),
        (lambda: app.mouse.click(24, 0), "off the screen"),
    ]:
        with pytest.raises(ValueError, match=complaint):
            wrong()
    assert sent(app) == b"c"
    app.get_by_role("button", name="Off").click(force=True)
    assert sent(app).endswith(b"m")


@pytest.mark.needs("prompt_toolkit")
def test_delivery_and_hover_in_prompt_toolkit(terminal, fails):
    app = start(terminal, """
        from prompt_toolkit import Application
        from prompt_toolkit.key_binding import KeyBindings
        from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, Window
        from prompt_toolkit.widgets import Button, Label, RadioList
        status = Label("ready")
        def say(text): status.text = text
        class Header(HSplit):
            def write_to_screen(self, screen, handlers, at, *rest):
                super().write_to_screen(screen, handlers, at, *rest)
                cells = at.xpos, at.xpos + at.width, at.ypos, at.ypos + at.height
                handlers.set_mouse_handler_for_range(*cells, lambda _: say("sorted"))
        pad = FormattedTextControl([("", "Pad", lambda event: say(event.event_type.name))])
        box = HSplit([Button("Stay")])
        keys = KeyBindings()
        root = HSplit([
            box, Button("Go", lambda: say("pressed Go")), RadioList([(1, "One"), (2, "Two")]),
            Header([Label("Qty"), Button("Unreachable")]), Window(pad, height=1), status,
        ])
        @keys.add("m")
        def _(event):
            def become_modal(_): box.modal = True
            event.app.layout.focus(box)
            event.app.key_processor.before_key_press += become_modal
        Application(Layout(root), key_bindings=keys, full_screen=True, mouse_support=True).run()
    """)  # fmt: skip
    app.get_by_role("radio", name="Two").click()
    expect(app.get_by_role("radio", name="Two")).to_be_checked()
    app.get_by_text("Qty").click()
    expect(app).to_contain_text("sorted")
    with fails("went to generic <Header>"):
        app.get_by_role("button", name="Unreachable").click()
    app.get_by_text("Pad").hover(position=(0, 1))
    expect(app).to_contain_text("MOUSE_MOVE")
    app.press("m")
    with fails("went to no widget"):
        app.get_by_role("button", name="Go").click()
    expect(app).not_to_contain_text("pressed Go")
