"""The cells of the matrix, taken from `targets/`."""

from itertools import cycle
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from twinstrument.catalog.distributions import distribution_named, distributions
from twinstrument.certify.registry import verified_targets

PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
# In the sample, the newest Pythons go to the releases that people will run on them.
PYTHON_OF_NEWEST_RELEASE = {"prompt_toolkit": "3.14", "urwid": "3.15"}
RELEASE_CHECKS = "tools/matrix/release_checks.py"
UPSTREAM_SUITE = "tools/matrix/upstream_suite.py"

# The oldest and the newest release whose source distribution holds the framework's own tests.
SHIP_THEIR_TESTS = {"urwid": ("2.6.0", "4.1.5"), "prompt_toolkit": ("3.0.29", "3.0.53")}


class Cell(NamedTuple):
    distribution: str
    version: str
    python: str
    tests: tuple[str, ...]

    @property
    def beside(self):
        """What has to be installed with it, where its own requirements allow too much."""
        matrix = distribution_named(self.distribution).claims()["matrix"]
        return matrix.get("beside", {}).get(self.version, [])

    @property
    def name(self):
        suffix = "-suite" if UPSTREAM_SUITE in self.tests else ""
        return f"{self.distribution}-{self.version}-py{self.python}{suffix}"


def sample_cells():
    """The newest release of each patch set with all its tests, then the frameworks' own suites."""
    pythons = cycle(
        each for each in reversed(PYTHONS) if each not in PYTHON_OF_NEWEST_RELEASE.values()
    )
    cells = []
    for distribution in distributions():
        newest = {target.patch_set: target for target in verified_targets(distribution)}
        tests = (RELEASE_CHECKS, *distribution.claims()["matrix"]["full"])
        cells += [_cell(target, pythons, tests) for target in newest.values()]
        if python := PYTHON_OF_NEWEST_RELEASE.get(distribution.name):
            cells[-1] = cells[-1]._replace(python=python)
    for name, versions in SHIP_THEIR_TESTS.items():
        cells += [Cell(name, version, PYTHONS[0], (UPSTREAM_SUITE,)) for version in versions]
    return cells


def all_cells():
    """Every target, with the oracles and a few real-process tests."""
    pythons = cycle(PYTHONS)
    cells = []
    for distribution in distributions():
        tests = (RELEASE_CHECKS, *distribution.claims()["matrix"]["quick"])
        targets = reversed(verified_targets(distribution))
        cells += [_cell(target, pythons, tests) for target in targets]
    return cells


def _cell(target, pythons, tests):
    """Take the next of `pythons` on which the release itself can run."""
    limits = distribution_named(target.distribution).claims()["matrix"].get("newest_python", {})
    newest = [each for releases, each in limits.items() if target.version in SpecifierSet(releases)]
    usable = PYTHONS[: min(map(PYTHONS.index, newest), default=len(PYTHONS)) + 1]
    python = next(each for each in pythons if each in usable)
    return Cell(target.distribution, target.version, python, tests)


def shard(cells, number, count):
    """Shard `number` of `count`, from 1. Dealt like cards, so that each gets a like load."""
    return cells[number - 1 :: count]
