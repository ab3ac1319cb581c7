"""All that a user can reach from the public names has a docstring."""

import inspect
import re
import sys

import twinstrument
import twinstrument.testing
from twinstrument.conformance import ConformanceError

OURS = "twinstrument."


def classes_returned_by(function):
    """Annotations are strings here, so look their names up where the function was written."""
    names = re.findall(r"\w+", str(function.__annotations__.get("return", "")))
    found = (getattr(sys.modules[function.__module__], name, None) for name in names)
    return [each for each in found if inspect.isclass(each) and each.__module__.startswith(OURS)]


def public_things():
    """Return the exported names, their methods, and the classes that those return, in turn."""
    packages = (twinstrument, twinstrument.testing)
    exported = [getattr(package, name) for package in packages for name in package.__all__]
    waiting = [
        each if inspect.isroutine(each) or inspect.isclass(each) else type(each)
        for each in exported
    ]
    waiting.append(ConformanceError)
    things = set()
    while waiting:
        thing = waiting.pop()
        if thing in things or not thing.__module__.startswith(OURS[:-1]):
            continue
        things.add(thing)
        if inspect.isfunction(thing):
            waiting += classes_returned_by(thing)
            continue
        for name, member in inspect.getmembers_static(thing):
            function = member.fget if isinstance(member, property) else member
            if inspect.isfunction(function) and (name == "__call__" or not name.startswith("_")):
                waiting.append(function)
    return things


def test_every_public_class_and_method_has_a_docstring():
    documented = {thing.__qualname__: bool(thing.__doc__) for thing in public_things()}
    assert {"install", "Locator.first", "Poll.to_be", "AppAssertions", "Report"} <= {*documented}
    assert sorted(name for name in documented if not documented[name]) == []
