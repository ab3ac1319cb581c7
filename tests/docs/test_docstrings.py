"""All that a user can reach from the public names has a docstring, and is in the reference."""

import ast
from collections import Counter

from tests.support import REPOSITORY
from tools.reference import PAGE, page, public_things


def test_every_public_class_and_method_has_a_docstring():
    documented = {thing.__qualname__: bool(thing.__doc__) for thing in public_things()}
    assert {"install", "Locator.first", "Poll.to_be", "AppAssertions", "Report"} <= {*documented}
    assert sorted(name for name in documented if not documented[name]) == []


def test_the_reference_is_complete_and_current():
    text = PAGE.read_text(encoding="utf-8")
    assert text == page(), "run `make reference`"
    functions = {thing.__name__ for thing in public_things() if not isinstance(thing, type)}
    assert {name for name in functions - {"__call__"} if f"`{name}" not in text} == set()


def test_no_two_classes_share_a_name():
    modules = (ast.parse(path.read_text()) for path in REPOSITORY.glob("twinstrument/**/*.py"))
    nodes = (node for module in modules for node in module.body if isinstance(node, ast.ClassDef))
    names = Counter(node.name for node in nodes if not node.name.startswith("_"))
    assert [name for name, count in names.items() if count > 1] == []
