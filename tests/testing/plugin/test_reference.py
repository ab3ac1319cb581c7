"""docs/reference/pytest.md lists exactly what the plugin has."""

import inspect
import re

from tests.support import REPOSITORY
from twinstrument.testing._pytest import plugin, stash

PAGE = (REPOSITORY / "docs" / "reference" / "pytest.md").read_text()


def rows_under(heading):
    """Return the rest of each row, by the name that it begins with."""
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return dict(re.findall(r"(?m)^\| `([\w-]+)(.*)", section))


def test_the_page_lists_each_fixture_option_setting_and_property(request):
    parser, options = request.config._parser, rows_under("Options")
    fixtures = re.findall(r"(?m)^@pytest.fixture.*\ndef (\w+)", inspect.getsource(plugin))
    assert sorted(rows_under("Fixtures")) == sorted(fixtures)
    settings = [name for name in parser._inidict if name.startswith("terminal_")]
    assert sorted(rows_under("Settings")) == sorted(settings)
    properties = [value for name, value in vars(stash).items() if name.endswith("_PROPERTY")]
    assert sorted(rows_under("Properties")) == sorted(properties)

    declared = {each.names()[0]: each.attrs() for each in parser.getgroup("twinstrument").options}
    assert sorted(options) == sorted(declared)
    for name, attributes in declared.items():
        words = filter(None, [attributes.get("default"), *(attributes.get("choices") or ())])
        assert [word for word in words if f"`{word}`" not in options[name]] == []
