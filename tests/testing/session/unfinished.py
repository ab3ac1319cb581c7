"""Read what the report of an absence says about the work that kept it from passing."""

import re

import pytest

from twinstrument.testing import expect


def report(app):
    with pytest.raises(AssertionError) as failure:
        expect(app).not_to_contain_text("Error", timeout=100)
    return str(failure.value)


def advised_background(app):
    return set(re.findall(r'"(.*?)"', report(app).partition("background=")[2].partition("]")[0]))
