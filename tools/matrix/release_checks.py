"""What every cell runs: the installed release is the certified one, and passes its oracles."""

import os

from tools.matrix.runner import CELL_VARIABLE
from twinstrument.build.requirements import parse_requirement
from twinstrument.catalog.copies import importable_copy, matching_target
from twinstrument.certify.stage import trial_environment
from twinstrument.certify.trial import run_oracles


def test_the_release_passes_the_oracles_that_its_target_records():
    wanted = parse_requirement(os.environ[CELL_VARIABLE])
    target = matching_target(importable_copy(wanted.distribution))
    assert target.version == wanted.exact_version
    assert set(run_oracles(target.distribution, trial_environment(), print)) >= set(target.oracles)
