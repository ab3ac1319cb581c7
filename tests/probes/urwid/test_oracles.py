"""Random layouts against urwid's own paint and dispatch, on seeds that `certify` does not use."""

import pytest

from tests.support.oracles import in_patched_process

ORACLES = "from twinstrument.certify.oracles.urwid import controls, geometry, modern, routing\n"
ORACLES += "from twinstrument.certify.oracles.urwid import focus_recipes\n"


@pytest.mark.parametrize(
    "check",
    [
        "geometry.check(range(1000, 1200))",
        "routing.check_pointer(range(1000, 1040))",
        "routing.check_focus(range(1000, 1200))",
        "focus_recipes.check(range(1000, 1016))",
        "controls.check()",
        "modern.check()",
    ],
)
def test_the_probe_agrees_with_urwid(check):
    assert in_patched_process("urwid", ORACLES + check) is None


SABOTAGE = {
    "the preferred column is ignored": (
        "from twinstrument.probes.urwid import arrows\n"
        "arrows._clamped = lambda column, left, width: (left, left)",
        "focus_recipes.check()",
        "of control",
    ),
    "a trim is not recorded": (
        "records.moved = lambda c, r, k, t, moved=records.moved: moved(c, max(r, 0), k, t)",
        "geometry.check()",
        "shows",
    ),
    "a clip is not recorded": (
        "records.moved = lambda c, r, k, t, moved=records.moved: moved(c, r, k, False)",
        "geometry.check()",
        "shows",
    ),
    "presses follow the paint": (
        "pointer.RULES['Columns'] = lambda v: [(m, parts.as_painted(m)) for m in v.members]",
        "routing.check_pointer()",
        "reaches",
    ),
    "presses go through WidgetDisable": (
        "pointer.RULES['WidgetDisable'] = lambda v: [(m, pointer.PASS_THROUGH) for m in v.members]",
        "routing.check_pointer()",
        "reaches",
    ),
    "a press is said to reach the first child": (
        "presses._is_seen = lambda identity: False\n"
        "presses._below = lambda parent, cell: [each.object for each in parent.children[:1]]",
        "routing.check_pointer()",
        "a press at",
    ),
    "keys go to a Frame's body": (
        "keys.RULES['Frame'] = lambda view: keys.to(view, view.widget.body)",
        "routing.check_focus()",
        "a key reaches",
    ),
}


@pytest.mark.parametrize("flaw", SABOTAGE)
def test_a_probe_that_is_broken_on_purpose_is_caught(flaw):
    sabotage, check, complaint = SABOTAGE[flaw]
    probe = "from twinstrument.probes.urwid import keys, pointer, presses, records\n"
    probe += "from twinstrument.probes.urwid.modern import parts\n"
    failure = in_patched_process("urwid", f"{ORACLES}{probe}{sabotage}\n{check}")
    assert failure.startswith("AssertionError: seed")
    assert complaint in failure


def test_what_is_reused_equals_what_is_made_from_scratch():
    source = """
        import json, urwid
        from termwright.limits import ABSOLUTE_LIMITS
        from twinstrument.certify.oracles.urwid.layouts import Layout
        from twinstrument.certify.oracles.urwid.scenes import draw, observing
        from twinstrument.publishing import snapshot_of
        from twinstrument.publishing.composer import Composer

        compared = 0
        with observing():
            for seed in range(2000, 2060):
                layout, composer = Layout(seed), Composer(ABSOLUTE_LIMITS, "-")
                edits = [w for w in layout.made.values() if isinstance(w, urwid.Edit)]
                boxes = [w for w in layout.made.values() if isinstance(w, urwid.CheckBox)]
                for _ in range(8):
                    if edits and layout.number(0, 1):
                        layout.pick(*edits).set_edit_text("x" * layout.number(0, 9))
                    if boxes and layout.number(0, 1):
                        layout.pick(*boxes).toggle_state()
                    if not layout.number(0, 4):
                        layout.size = (layout.number(14, 22), layout.number(5, 8))
                    key = layout.pick("down", "down", "up", "right", "left", "page down")
                    if (cached := draw(layout, (key,))) is None:
                        break
                    reused = json.loads(composer.compose(cached.frame).text("-", 1))
                    urwid.CanvasCache.clear()
                    fresh = draw(layout)
                    if fresh and fresh.cells == cached.cells:
                        assert reused == snapshot_of(fresh.frame), f"seed {seed}: {layout}"
                        composer.compose(fresh.frame)  # the next step builds on these canvases
                        compared += 1
        assert compared > 300, compared
    """
    assert in_patched_process("urwid", source) is None


def test_an_oracle_that_can_judge_no_case_fails():
    skip_all = "routing.trace = lambda *arguments: None\nrouting.check_focus(range(20))"
    failure = in_patched_process("urwid", ORACLES + skip_all)
    assert failure.startswith("AssertionError: only 0 of")
    assert failure.endswith("keys could be judged")
