"""The matrix covers what it promises, and a cell cannot pass by running nothing."""

import sys

import pytest

from tools.matrix.cells import PYTHONS, SHIP_THEIR_TESTS, Cell, all_cells, sample_cells, shard
from tools.matrix.runner import run_cell
from twinstrument.catalog.files import TARGETS
from twinstrument.catalog.targets import read_target

SHIPPED = {(t.distribution, t.version): t for t in map(read_target, TARGETS.glob("*/*.json"))}


def test_the_sample_has_every_patch_set_and_every_python():
    cells = [cell for cell in sample_cells() if not cell.name.endswith("-suite")]
    sampled = [(c.distribution, SHIPPED[c.distribution, c.version].patch_set) for c in cells]
    assert sorted(sampled) == sorted({(t.distribution, t.patch_set) for t in SHIPPED.values()})
    assert {cell.python for cell in cells} == set(PYTHONS)
    assert all((name, v) in SHIPPED for name, both in SHIP_THEIR_TESTS.items() for v in both)


def test_a_release_gets_every_python_that_it_runs_on_and_no_other():
    old = [c for c in all_cells() if c.distribution == "urwid" and c.version.startswith("2.")]
    assert {cell.python for cell in old} == {"3.11", "3.12", "3.13"}
    assert {cell.python for cell in all_cells()} == set(PYTHONS)


def test_the_shards_hold_every_target_once():
    cells = [cell for number in range(1, 8) for cell in shard(all_cells(), number, 7)]
    assert sorted((cell.distribution, cell.version) for cell in cells) == sorted(SHIPPED)


@pytest.mark.parametrize(
    ("versions", "check", "passed", "summary"),
    [
        (">=2", True, True, "1 passed"),
        (">=2", False, False, "1 failure"),
        ("<2", True, False, "none of the cell's own tests ran (1 skipped)"),
    ],
)
def test_a_cell_passes_only_if_a_test_ran_and_none_failed(
    tmp_path, versions, check, passed, summary
):
    (tmp_path / "conftest.py").write_text("from tests.conftest import pytest_runtest_setup\n")
    gated = tmp_path / "test_gated.py"
    gated.write_text(
        f"import pytest\n@pytest.mark.needs('urwid{versions}')\ndef test(): assert {check}\n"
    )
    verdict = run_cell(Cell("urwid", "5.4.0", "3.11", (str(gated),)), sys.executable)
    assert (verdict.passed, verdict.summary) == (passed, summary)
