"""The registry and the manual's table say what the targets and hello say."""

import copy
import json

import jsonschema
import pytest

from tests.support import REPOSITORY
from tests.support.references import missing_tests
from tests.support.tiny_apps import command, launch, write_app
from tools.registry import MANUAL_PAGE, with_current_table
from twinstrument.catalog.distributions import Distribution
from twinstrument.certify import registry
from twinstrument.publishing.hello import hello_message

ROWS = {row["id"]: row for row in json.loads(registry.REGISTRY_FILE.read_text())["frameworks"]}


def test_nothing_generated_is_stale():
    assert registry.REGISTRY_FILE.read_text() == registry.registry_text(), "run `make registry`"
    page = MANUAL_PAGE.read_text()
    assert with_current_table(page) == page, "run `make registry`"
    assert "5.4.0" in page


def test_it_fits_its_schema_and_the_command_prints_it():
    printed = json.loads(command("targets", "--json").stdout)
    jsonschema.validate(printed, json.loads(registry.SCHEMA_FILE.read_text()))
    assert printed["frameworks"] == list(ROWS.values())
    assert "2.6.16" in command("targets").stdout


@pytest.mark.parametrize("framework", ["urwid", "prompt_toolkit"])
def test_a_row_says_what_hello_declares(tmp_path, framework):
    hello, row = launch(write_app(tmp_path, framework)).hello, ROWS[framework]
    assert row["probe"]["adapterCapabilities"] == hello["capabilities"]
    assert row["probe"]["capabilities"] == hello["probe"]["capabilities"]
    for field, declared in hello["probe"]["instrumentation"].items():
        assert row["instrumentation"][field] == declared
    assert {claim["id"] for claim in row["claims"]} >= set(hello["capabilities"])


def test_hello_follows_each_frameworks_own_claims(monkeypatch):
    read = Distribution.claims

    def claims(distribution):
        found = copy.deepcopy(read(distribution))
        if distribution.name == "urwid":
            del found["tests"]["action-recipes"]
            found["probe"].remove("annotations")
        return found

    monkeypatch.setattr(Distribution, "claims", claims)
    for names, may_send, promises in (
        (["urwid"], False, False),
        (["prompt_toolkit"], True, True),
        (["prompt_toolkit", "urwid"], True, False),
    ):
        hello = hello_message("token", dict.fromkeys(names, "1"), deltas=True)
        assert ("action-recipes" in hello["capabilities"]) is may_send
        assert ("annotations" in hello["probe"]["capabilities"]) is promises


@pytest.mark.parametrize("name", ROWS)
def test_each_claim_names_tests_and_each_limitation_is_on_its_page(name):
    row = ROWS[name]
    assert not missing_tests(test for claim in row["claims"] for test in claim["tests"])
    deviations = (REPOSITORY / row["documentation"]).read_text().partition("## Deviations")[2]
    for limitation in row["limitations"]:
        assert limitation in " ".join(deviations.split())
