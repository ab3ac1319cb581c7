"""What both suites of pudb share. `tools.benchmarks.suites` runs them, and sets the variable."""

import os

import pytest

PROGRAM = "".join(f"v{n} = {n} * {n}\n" for n in range(1, 13))
SETTINGS = "[pudb]\nseen_welcome = z\nprompt_on_quit = False\n"


@pytest.fixture
def python():
    return os.environ["PUDB_PYTHON"]


@pytest.fixture
def files():
    return {"demo.py": PROGRAM, ".config/pudb/pudb.cfg": SETTINGS}


@pytest.fixture(params=range(1, 11))
def steps(request):
    return request.param
