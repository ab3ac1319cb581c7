"""Every way to claim that an error has not come. Each raises AssertionError to say that it has."""

import re
from collections.abc import Callable
from typing import NamedTuple

from twinstrument.testing import App, Output, expect

FINE = "All is well"
_REPLACE_A_LABEL = ("label", "next tick", "from its thread")


class Subject(NamedTuple):
    app: App
    output: Output | None  # of the line that was submitted
    error: str
    timeout: float

    @property
    def node(self):
        return self.app.get_by_text(self.error)

    @property
    def result(self):
        return self.app.get_by_text(re.compile(rf"{FINE}|^Error")).first

    @property
    def field(self):
        return self.app.get_by_role("textbox").last


class Absence(NamedTuple):
    claim: Callable[[Subject], object]
    needs: str = "screen"  # see `fits`
    only_alone: bool = False  # after a positive assertion, the rule lets it judge the current frame

    def fits(self, host, shows, after_positive):
        has = {
            "screen": True,
            "tree": host.has_tree,
            "label": shows in _REPLACE_A_LABEL,
            "labelled tree": host.has_tree and shows in _REPLACE_A_LABEL,
            "output": not host.keys,
            "crash": shows == "crash",
        }
        return has[self.needs] and not (self.only_alone and after_positive)


def require(condition):
    assert condition


ABSENCES = {
    "not_to_contain_text": Absence(
        lambda s: expect(s.app).not_to_contain_text(s.error, timeout=s.timeout)
    ),
    "screen_text": Absence(lambda s: require(s.error not in s.app.screen_text())),
    "poll": Absence(
        lambda s: expect.poll(s.app.screen_text, timeout=s.timeout).not_to_contain(s.error)
    ),
    "not in the output": Absence(
        lambda s: expect(s.output).not_to_contain_text(s.error, timeout=s.timeout), "output"
    ),
    "no match in the output": Absence(
        lambda s: expect(s.output).not_to_contain_text(re.compile(r"Error \d"), timeout=s.timeout),
        "output",
    ),
    "not_to_crash": Absence(lambda s: expect(s.app).not_to_crash(timeout=s.timeout), "crash"),
    "to_be_hidden": Absence(lambda s: expect(s.node).to_be_hidden(timeout=s.timeout), "tree"),
    "not_to_be_visible": Absence(
        lambda s: expect(s.node).not_to_be_visible(timeout=s.timeout), "tree"
    ),
    "a count of 0": Absence(lambda s: expect(s.node).to_have_count(0, timeout=s.timeout), "tree"),
    "not_to_match_tree": Absence(
        lambda s: expect(s.app).not_to_match_tree(
            f'- text "{s.error}"', partial=True, timeout=s.timeout
        ),
        "tree",
    ),
    "count": Absence(lambda s: require(s.node.count() == 0), "tree"),
    "tree": Absence(lambda s: require(s.error not in s.app.tree()), "tree"),
    "is_visible": Absence(lambda s: require(not s.node.is_visible()), "tree", only_alone=True),
    "not_to_have_text": Absence(
        lambda s: expect(s.result).not_to_have_text(s.error, timeout=s.timeout), "labelled tree"
    ),
    "an empty value": Absence(
        lambda s: expect(s.field).to_have_value("", timeout=s.timeout), "labelled tree"
    ),
    "a text that already held": Absence(
        lambda s: expect(s.result).to_have_text(FINE, timeout=s.timeout),
        "labelled tree",
        only_alone=True,
    ),
    "text_content": Absence(
        lambda s: require(s.result.text_content() == FINE), "labelled tree", only_alone=True
    ),
    "a screen that already held": Absence(
        lambda s: expect(s.app).to_contain_text(FINE, timeout=s.timeout), "label", only_alone=True
    ),
}
