"""Random layouts against the real paint and dispatch, on seeds that `certify` does not use."""

import re

import pytest

from tests.support.oracles import in_patched_process

ORACLES = (
    "from twinstrument.certify.oracles.prompt_toolkit import focus, geometry, items, pointer\n"
)


@pytest.mark.parametrize(
    "check",
    [
        "geometry.check(range(1000, 1060))",
        "pointer.check(range(1000, 1030))",
        "focus.check(range(1000, 1012))",
        "focus.check(range(26, 28))",  # Tab leads into a modal dialog, and not out of it
        "items.check(range(1000, 1006))",
    ],
)
def test_the_probe_agrees_with_prompt_toolkit(check):
    assert in_patched_process("prompt_toolkit", ORACLES + check) is None


SABOTAGE = {
    "a rival binding is ignored": (
        "from twinstrument.probes.prompt_toolkit.keys import Keymap\n"
        "Keymap.will_reach = lambda *_: True",
        "focus.check(range(1, 16, 2))",
    ),
    "a pane's scroll is lost": (
        "recording.scrolled = lambda s, p, w, _, e, was=recording.scrolled: was(s, p, w, 0, e)",
        "geometry.check()",
    ),
    "a deferred drawing loses its parent": (
        "recording.resume = lambda draw: None",
        "geometry.check()",
    ),
    "a pane's handlers are lost": ("recording.forwarded = lambda *_: None", "pointer.check()"),
    "the modal rule is ignored": ("routes.Pointer.admits = lambda *_: True", "pointer.check()"),
}


@pytest.mark.parametrize("flaw", SABOTAGE)
def test_a_probe_that_is_broken_on_purpose_is_caught(flaw):
    probe = "from twinstrument.probes.prompt_toolkit import pointer as routes, recording\n"
    failure = in_patched_process("prompt_toolkit", ORACLES + probe + "\n".join(SABOTAGE[flaw]))
    assert failure.startswith("AssertionError")
    assert re.search("(in|of) seed", failure)


def test_an_oracle_that_judges_nothing_fails():
    blind = "geometry.read_mark = lambda _: None\ngeometry._compare_visible = lambda *_: None\n"
    failure = in_patched_process("prompt_toolkit", ORACLES + blind + "geometry.check(range(2))")
    assert "only 0 painted cells were judged" in failure


def test_what_is_reused_equals_what_is_made_from_scratch():
    source = """
        import json
        from prompt_toolkit.data_structures import Size
        from termwright.limits import ABSOLUTE_LIMITS
        from twinstrument.certify.oracles.prompt_toolkit.layouts import RandomLayout
        from twinstrument.certify.oracles.prompt_toolkit.stage import perform
        from twinstrument.probes.prompt_toolkit import notes, pointer
        from twinstrument.publishing import snapshot_of
        from twinstrument.publishing.composer import Composer

        def script(stage):
            composer = Composer(ABSOLUTE_LIMITS, "-")
            for _ in range(5):
                composer.compose(stage.frame)
                if layout.random.random() < 0.3:
                    stage.size = Size(layout.random.randint(10, 14), layout.random.randint(30, 40))
                layout.stir(stage.app)
                for _ in range(3):  # a pane takes more than one frame to come to rest
                    stage.redraw()
                    reused = json.loads(composer.compose(stage.frame).text("-", 1))
                pointer._last_tables.clear()
                for each in notes._by_address.values():
                    each.last = each.placed = None
                stage.redraw()
                fresh = snapshot_of(stage.frame)
                assert without_ids(reused) == without_ids(fresh), f"seed {seed}"

        def without_ids(snapshot):  # padding is made anew for each frame
            text = json.dumps(snapshot)
            for index, node in enumerate(snapshot["nodes"]):
                text = text.replace(json.dumps(node["id"]), str(index))
            return text

        for seed in range(2000, 2020):
            layout = RandomLayout(seed)
            perform(layout.app, script)
    """
    assert in_patched_process("prompt_toolkit", source) is None
