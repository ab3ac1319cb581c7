import pytest

from tests.support.counters import FRAMEWORKS


@pytest.fixture(params=[pytest.param(name, marks=pytest.mark.needs(name)) for name in FRAMEWORKS])
def framework(request):
    return request.param
