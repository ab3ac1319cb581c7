"""Write the API reference, from all that a user can reach from the public names."""

import inspect
import re
import sys
import textwrap
from pathlib import Path

import twinstrument
import twinstrument.testing
from twinstrument.conformance import ConformanceError

OURS = "twinstrument."
PAGE = Path(__file__).parents[1] / "docs" / "reference" / "api.md"
FIRST = ("Terminal", "App", "Locator", "Output", "_Expect")
OPENING = """# API reference

`make reference` writes this page from the docstrings. Import `annotate`, `semantic` and `install`
from `twinstrument`, and the rest from `twinstrument.testing`. A class that it does not export is
only ever returned. Timeouts are in milliseconds.
"""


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


def page():
    things = public_things()
    classes = [thing for thing in things if inspect.isclass(thing)]
    classes.sort(key=lambda cls: ((*FIRST, cls.__name__).index(cls.__name__), cls.__name__))
    functions = [
        each for each in things if inspect.isfunction(each) and "." not in each.__qualname__
    ]
    functions.sort(key=lambda function: function.__name__)
    parts = [OPENING, "## Functions\n", *(entry(each.__name__, each) for each in functions)]
    for cls in classes:
        title = "expect" if cls.__name__ == "_Expect" else cls.__name__
        parts += [f"## {title}\n", f"{inspect.getdoc(cls)}\n"]
        for name, member in inspect.getmembers_static(cls):
            if is_method(member) and getattr(member, "fget", member) in things:
                parts.append(entry(title if name == "__call__" else name, member))
    return "\n".join(parts)


def is_method(member):
    return inspect.isfunction(member) or isinstance(member, property)


def entry(name, member):
    """A list item with the signature, without types, and the docstring."""
    if not isinstance(member, property):
        parameters = [
            each.replace(annotation=each.empty)
            for each in inspect.signature(member).parameters.values()
            if each.name != "self"
        ]
        name += str(inspect.Signature(parameters)).replace("Ellipsis", "...")
    summary, _, rest = inspect.getdoc(member).partition("\n\n")
    # Arguments are described one on a line, as `name: meaning`.
    rest = re.sub(r"(?m)^(\w+(?:, \w+)*): ", r"- `\1`: ", rest)
    return f"- `{name}`\n\n" + textwrap.indent(f"{summary}\n\n{rest}".strip(), "  ") + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
