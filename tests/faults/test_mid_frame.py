"""What goes wrong while a frame is observed is told to the driver, and not to the app."""

import re

import pytest

from tests.support.counters import STATUS, counter, counter_source
from tests.support.playing import Play, assert_labels_in_place, assert_parity, start
from tests.support.traces import unpacked
from twinstrument.testing import expect

STEPS = [("n", "count 1"), ("x", "count 1"), ("n", "count 2")]
BREAKAGES = {
    "probe": {
        "urwid": ("twinstrument.probes.urwid.records", "note"),
        "prompt_toolkit": ("twinstrument.probes.prompt_toolkit.recording", "painted"),
    },
    "recognizer": dict.fromkeys(
        ("urwid", "prompt_toolkit"), ("twinstrument.recognizers.walk", "meaning_of")
    ),
}
RAISING_PROPERTIES = {
    "urwid": """
        class Odd(urwid.Divider):
            broken = False
            def selectable(self):
                if self.broken and "twinstrument" in sys._getframe(1).f_code.co_filename:
                    raise RuntimeError("hunter2")
                return False
        odd = Odd()
        rows.contents.append((odd, rows.options()))
    """,
    "prompt_toolkit": """
        class Odd(Button):
            broken = False
            def __getattribute__(self, name):
                if name == "text" and self.broken:
                    if "twinstrument" in sys._getframe(1).f_code.co_filename:
                        raise RuntimeError("hunter2")
                return super().__getattribute__(name)
        odd = Odd("Odd")
        rows.children.append(to_container(odd))
    """,
}


def assert_only_the_driver_hears(app, exception):
    runs = []
    for way in ("plain", "instrumented"):
        with Play([app], way) as run:
            assert run.play("count 0", STEPS, "q") == STATUS
        runs.append(run)
    assert run.output == runs[0].output
    (error,) = run.server.errors
    assert error["code"] == "adapter-guarantee-violation"
    assert exception in error["message"]
    assert exception in run.debug_log()
    assert "hunter2" not in error["message"] + run.debug_log()


@pytest.mark.parametrize("part", BREAKAGES)
def test_a_fault_of_ours_becomes_a_typed_error(tmp_path, framework, part):
    module, function = BREAKAGES[part][framework]
    extra = f"""
        @on("x")
        def _():
            if {module!r} in sys.modules:
                setattr(sys.modules[{module!r}], {function!r}, lambda *_: {{}}["hunter2"])
    """
    assert_only_the_driver_hears(counter(tmp_path, framework, extra), "KeyError")


def test_an_apps_property_that_raises_for_us_becomes_a_typed_error(tmp_path, framework):
    extra = (
        RAISING_PROPERTIES[framework] + '\n        on("x")(lambda: setattr(odd, "broken", True))'
    )
    assert_only_the_driver_hears(counter(tmp_path, framework, extra), "RuntimeError")


def test_an_apps_own_exception_in_a_render_keeps_its_traceback(tmp_path, framework):
    breaks = {
        "urwid": "status.get_text = lambda: 1 / 0; status._invalidate()",
        "prompt_toolkit": "status.text = lambda: 1 / 0",
    }
    extra = f"""
        @on("x")
        def _():
            {breaks[framework]}
            if "app" in globals():
                app._redraw = lambda redraw=app._redraw, **k: k or guard(redraw)
        def guard(redraw):
            try:
                redraw()
            except Exception as error:
                app.exit(exception=error)
    """
    run = assert_parity([counter(tmp_path, framework, extra)], "count 0", [], "x")
    assert run.exit_status == 1
    assert b"ZeroDivisionError" in run.output


AWKWARD = ["a\x07b\x08c", "\x1b[31mred", "日本語 e\u0301 👩‍👩‍👧", "\u202eabc", "tab\there"]


def test_awkward_labels_stay_text(tmp_path, framework):
    extra = f"for text in {AWKWARD!r}: add(text)"
    run = assert_parity([counter(tmp_path, framework, extra)], "count 0", [("n", "count 1")], "q")
    names = [node.name for node in run.frames[0].tree.find("text")]
    assert names[1:] == [" ".join(text.split()) for text in AWKWARD]


@pytest.mark.parametrize(("text", "name"), [("a\udc80b", "a\ufffdb"), (b"caf\xe9", "caf\ufffd")])
def test_a_label_that_is_no_valid_unicode_ends_as_it_does_without_us(
    tmp_path, framework, text, name
):
    if framework == "prompt_toolkit" and isinstance(text, bytes):  # it takes no bytes at all
        extra = f"""
            @on("x")
            def _():
                try:
                    to_container(Label({text!r})).preferred_height(80, 24)
                except ValueError as error:
                    app.exit(exception=error)
        """
        run = assert_parity([counter(tmp_path, framework, extra)], "count 0", [], "x")
        assert (run.exit_status, b"No formatted text" in run.output) == (1, True)
        return
    extra = f"on('x')(lambda: add({text!a}))"
    run = assert_parity([counter(tmp_path, framework, extra)], "count 0", STEPS, "q")
    last = [frame.tree for frame in run.frames if frame.tree.nodes][-1]
    assert [node.name for node in last.find("text")] == ["count 2", name]


@pytest.mark.needs("urwid")
def test_bytes_are_read_in_the_encoding_that_urwid_was_told(terminal):
    extra = r'urwid.set_encoding("latin-1"); add(b"caf\xe9")'
    app = start(terminal, counter_source("urwid", extra))
    expect(app.get_by_text("café", exact=True)).to_be_visible()


def test_text_that_imitates_a_marker_commits_nothing(tmp_path, framework):
    forged = "\x1b]8487;twm;99;AAAAAAAAAAAAAAAAAAAAAA\x07"
    extra = f"on('x')(lambda: os.write(1, {forged.encode()!r}) and add({forged!r}))"
    with Play([counter(tmp_path, framework, extra)], cells=True) as run:
        assert run.play("count 0", STEPS, "q") == STATUS
    assert None in [marker.revision for marker in run.markers]
    assert 99 not in [frame.revision for frame in run.frames]
    assert assert_labels_in_place(run.frames[0])
    assert any(frame.tree.find("text", "count 2") for frame in run.frames)


def test_a_password_is_in_no_message_log_trace_or_report(terminal, framework, tmp_path):
    password = "Zebra-7731"
    # The app even repeats it on the screen.
    extra = 'on("!")(lambda: show("got " + (getattr(secret, "edit_text", 0) or secret.text)))'
    with Play([counter(tmp_path, framework)]) as run:
        run.play("count 0", [("\x1b[B", ""), (password, "*" * len(password))], "q")
    assert password.encode() not in run.server.received
    assert password not in run.debug_log()
    assert any(node.masked for frame in run.frames for node in frame.tree.nodes)

    app = start(terminal, counter_source(framework, extra), trace=tmp_path / "trace.html")
    field = app.get_by_label("PIN")
    field.press_until_focused("ArrowDown").type(password[:4])
    app.press(" ".join(password[4:]))
    app.press("!")
    expect(app).to_contain_text("got ")
    for check in (expect(field).to_have_value, expect(field).not_to_have_value):
        with pytest.raises(AssertionError, match="masked") as failure:
            check(password)
        assert password not in str(failure.value)
    app.close()
    packed = unpacked(tmp_path / "trace.html")
    assert "got •••" in packed
    assert not re.search("Zebr|7731|7 7 3 1", packed)
