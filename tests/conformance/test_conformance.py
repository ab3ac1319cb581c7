"""Real probes pass the suite, and each check catches a probe that is broken for it."""

import json
import sys
from pathlib import Path

import pytest
from termwright.validate import validate_snapshot

from tests.support import REPOSITORY
from tests.support.tiny_apps import command
from twinstrument.conformance import deviations
from twinstrument.conformance.checks import CHECKS
from twinstrument.model.ir import Rect
from twinstrument.testing import run_adapter_conformance
from twinstrument.testing._process.environment import launcher
from twinstrument.testing._tree.geometry import in_viewport
from twinstrument.testing._tree.tree import Tree

HERE = Path(__file__).parent
VECTORS = REPOSITORY.parent / "shared" / "vectors" / "observations.json"
FLAWS = {
    "marker when dormant": ["dormant", "parity"],
    "extra byte when dormant": ["parity"],
    "no tree capability": ["handshake"],
    "never connects": ["handshake", "first tree", "valid trees", "order", "logs", "conventions"],
    "nameless tree": ["first tree", "conventions"],
    "rectangle outside the viewport": ["valid trees"],
    "orphan": ["valid trees"],
    "marker before its frame": ["order"],
    "no commit": ["order"],
    "forged marker": ["order"],
    "undeclared log": ["logs"],
    "title repeated": ["conventions"],
    "value on a button": ["conventions"],
    "dies with its driver": ["disconnect"],
    "reconnects": ["disconnect"],
    "changes the status": ["teardown"],
    "leaves a helper": ["teardown"],
}


def judge(flaw):
    spawn, baseline = ([sys.executable, HERE / "broken_probe.py", each] for each in (flaw, "none"))
    env = {"PYTHONPATH": str(HERE.parent / "testing")}
    return run_adapter_conformance(
        flaw, spawn, baseline, "ready", ("x", "pressed"), "q", env=env, timeout=2000
    )


def test_the_scripted_probe_conforms_when_it_is_not_broken():
    assert list(judge("none").faults) == list(CHECKS)
    assert {check for checks in FLAWS.values() for check in checks} == set(CHECKS)


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_broken_probe_fails_the_check_that_it_breaks(flaw):
    with pytest.raises(AssertionError) as failure:
        judge(flaw)
    assert failure.value.report.failed == FLAWS[flaw], failure.value


@pytest.mark.parametrize(
    ("section", "lost"),
    [
        ("There are none.", 0),
        ("- **No ids** (rule 3). It has\n  none.\n\n**Rule 2 — Names.** Some are\n**cut**.", 0),
        ("| Rule | Deviation |\n|---|---|\n| Focus | It is not known |", 0),
        ("- **No ids** (rule 3)\n- Names are cut.\n* **Roles**\n  (rule 1)", 2),
        ("**Names** are cut.\n\n## Licence\n\n- MIT", 1),
    ],
)
def test_a_deviation_must_have_a_form_that_termwright_reads(section, lost):
    assert len(list(deviations.faults_in(f"# Probe\n\n## Deviations\n\n{section}\n"))) == lost
    assert list(deviations.faults_in(section)) == ['it has no "## Deviations" section']


@pytest.mark.parametrize("deltas", ["1", "0"])
@pytest.mark.parametrize("framework", ["urwid", "prompt_toolkit"])
def test_our_probes_conform(framework, deltas):
    app = REPOSITORY / "examples" / framework / "order.py"
    report = run_adapter_conformance(
        name=framework,
        readme=REPOSITORY / "docs" / "frameworks" / f"{framework}.md",
        spawn=lambda: launcher(app),
        baseline=[sys.executable, app],
        ready="Choose an item",
        interaction=("Z", "Customer: Z"),
        quit=("F10", 3),
        columns=70,
        rows=20,
        env={"TWINSTRUMENT_DELTAS": deltas},
        empty_textbox="Customer:",
        timeout=30_000,
    )
    assert str(report).endswith("11 of 11 passed")


def test_termwrights_own_textual_probe_conforms():
    app = f"{sys.executable} {HERE / 'textual_app.py'}"
    script = ["--ready", "Pending", "--press", "x", "--expect", "Marked", "--quit", "q"]
    probe = [sys.executable, "-m", "termwright_probe", "--", *app.split()]
    done = command("conform", *script, "--baseline", app, "--test-id", "status", "--", *probe)
    *lines, _ = done.stdout.splitlines()
    assert [line[7:] for line in lines if line[0] != " "] == list(CHECKS), done.stdout
    # It connects once Textual has loaded, and whether that is in time depends on the machine.
    faults = [line.strip() for line in lines if line[0] == " "]
    assert all(fault.startswith("it connected after") for fault in faults), done.stdout
    assert done.returncode == len(faults)


def test_a_command_that_does_not_exist_is_named():
    script = ["--ready", "a", "--press", "x", "--expect", "b", "--quit", "q"]
    done = command("conform", *script, "--", "no-such-program")
    assert done.returncode == 1
    assert "no-such-program: No such file" in done.stdout


@pytest.mark.skipif(not VECTORS.exists(), reason="Termwright's test vectors are not at hand")
def test_geometry_agrees_with_termwrights_vectors():
    vectors = json.loads(VECTORS.read_text())
    for case in vectors["geometryCases"]:
        inside = in_viewport(Rect(**case["rect"]), case["columns"], case["rows"])
        found = {"rect": inside.rect._asdict(), "ratio": inside.ratio}
        assert found | {"fullyInside": inside.fully_inside} == case["expect"]
    assert Rect(1, 1, 3, 2).cut(Rect(1, 4, 2, 2))._asdict() == vectors["halfOpenTouch"]
    assert validate_snapshot(vectors["qualifiedSnapshot"]).ok
    tree = Tree(vectors["qualifiedSnapshot"])
    covered, cover = tree.by_id["approve"], tree.by_id["cover"]
    assert covered.visible
    assert tree.cells(covered)
    assert not set(tree.cells(covered)) & set(tree.cells(cover))
