"""Each action of Termwright's driver does what it says, by the app's own state, or is refused."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest

from tests.support.session import Session
from tests.termwright_driver.planner import Planner, Refused
from twinstrument.testing._process.environment import launcher

FORMS = 4
F8, F9 = b"\x1b[19~", b"\x1b[20~"
TARGETS = [
    ("fill", "textbox"),
    ("check", "checkbox"),
    ("focus", "textbox button checkbox"),
    ("fill", "textbox"),
    ("activate", "button"),
    ("click", "textbox button checkbox"),
]


class Forms(Session):
    def __init__(self, framework, mouse, folder):
        self._file, self._reports = folder / "reports", 0
        script = Path(__file__).with_name(f"{framework}_forms.py")
        super().__init__(launcher(script, self._file, "0", mouse), size=(100, 30))
        self.wait_for_frame()

    def after(self, data):
        """Send input, and return the app's state once a tree from after it has paired."""
        self._reports += 1
        self.send(data + F9)
        self.wait_for_frame(lambda frame: frame.tree.find("text", f"report {self._reports}"))
        return json.loads(self._file.read_text().splitlines()[-1])


def play(forms, before, node, action, text):
    """Return the app's state after the action, and how the driver went about it."""
    name, planner = node.wire["testId"], Planner(forms.last.tree, forms.emulator)
    old = before["values"][name]
    arguments = {"fill": [text], "check": [not old]}.get(action, [])
    try:
        with forms.locked():
            data = getattr(planner, action)(node, *arguments)
    except Refused:
        return before, "refused"
    after = forms.after(data)
    if action == "fill":
        new = text
    elif node.role == "textbox" or (action == "focus" and not planner.by_click):
        new = old
    else:  # without a focus recipe, `focus` is a click as well
        new = old + 1 if node.role == "button" else not old
    what = f"{action} on {node.wire}, as {data!r}\n{forms.screen().text}"
    assert after["values"] == {**before["values"], name: new}, what
    if not planner.by_click:
        assert (after["focus"], after["spare"]) == (name, before["spare"]), what
    focused = forms.last.tree.focused
    assert focused.wire["testId"] == after["focus"], what
    return after, "clicked" if planner.by_click else "keys" if node.recipe("focus") else "in place"


@pytest.mark.parametrize("mouse", ["mouse", "no mouse"])
@pytest.mark.parametrize("framework", ["urwid", "prompt_toolkit"])
def test_each_action_does_what_it_says_or_is_refused(tmp_path, framework, mouse):
    chance, outcomes = random.Random(0), Counter()
    with Forms(framework, mouse, tmp_path) as forms:
        for seed in range(FORMS):
            state = forms.after(F8 if seed else b"")
            for step, (action, roles) in enumerate(TARGETS * 2):
                if nodes := [node for node in forms.last.tree.nodes if node.role in roles.split()]:
                    state, how = play(forms, state, chance.choice(nodes), action, f"new {step}")
                    outcomes[action, how] += 1
        assert forms.server.violation is None
    assert all(outcomes[action, "keys"] for action in ("fill", "focus", "check", "activate"))
    assert outcomes["fill", "refused"]
    assert bool(outcomes["click", "clicked"]) == (mouse == "mouse")
