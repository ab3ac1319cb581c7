"""All that a user can reach from the public names has a docstring, and is in the reference."""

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
