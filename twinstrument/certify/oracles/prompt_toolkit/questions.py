"""The published choices of questionary and InquirerPy are the painted ones, and give the answer."""

from __future__ import annotations

import random
from functools import partial
from importlib import import_module
from typing import Any

from twinstrument.certify.oracles.prompt_toolkit.items import compare_paint, names
from twinstrument.certify.oracles.prompt_toolkit.stage import StagedApplication, blaming, perform

_QUESTION = "Which?"
_KINDS = {
    "questionary": ("select", "checkbox"),
    "InquirerPy": ("select", "checkbox", "fuzzy", "fuzzy multiselect"),
}


def check(distribution: str, seeds: range = range(5)) -> None:
    for seed in seeds:
        for kind in _KINDS[distribution]:
            with blaming(f"the {kind} question of seed {seed}"):
                _answer(distribution, kind, random.Random(seed))


def _app(distribution: str, kind: str, labels: list[str]) -> Any:
    choices: list[Any] = list(labels)
    if distribution == "questionary":
        questionary = import_module("questionary")
        choices.insert(1, questionary.Separator())
        return getattr(questionary, kind)(_QUESTION, choices).application
    name, _, multiselect = kind.partition(" ")
    if name != "fuzzy":
        choices.insert(1, import_module("InquirerPy.separator").Separator())
    options = {"multiselect": True} if multiselect else {}
    ask = getattr(import_module("InquirerPy.inquirer"), name)
    return ask(_QUESTION, choices, max_height=8, **options).application


def _answer(distribution: str, kind: str, chance: random.Random) -> None:
    labels = names(chance, chance.choice([3, 20]), () if "fuzzy" in kind else ("\nmore",))
    multiple = kind in ("checkbox", "fuzzy multiselect")
    wanted = sorted(chance.sample(labels, 2 if multiple else 1))

    def script(stage: StagedApplication) -> None:
        assert stage.tree.find("list", _QUESTION), "the list is not named by its question"
        for label in labels:
            items = compare_paint(stage, labels)
            pointed_at = [node for node in items if node.state["selected"]]
            assert [node.name[:3] for node in pointed_at] == [label[:3]], (
                f"{pointed_at} is selected"
            )
            (node,) = pointed_at
            focused = stage.tree.find("textbox", _QUESTION)[0] if "fuzzy" in kind else node
            assert stage.tree.focused is focused, f"{stage.tree.focused} is focused"
            if label in wanted and not multiple:
                return stage.perform(node, "activate")
            if label in wanted:
                stage.perform(node, "toggle")
            checked = stage.tree.by_id[node.id].state.get("checked")
            assert checked is ((label in wanted) if multiple else None), f"{node} is {checked}"
            stage.press("ArrowDown")
        return stage.press("Enter")

    answer = perform(partial(_app, distribution, kind, labels), script)
    assert answer == (wanted if multiple else wanted[0]), f"the answer is {answer}, not {wanted}"
