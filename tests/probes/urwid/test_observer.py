"""The probe touches none of an app's values: each counts its uses, with and without us."""

import json

import pytest

from tests.support.playing import start
from tests.support.releases import release_path
from twinstrument.testing import expect

APP = """
import collections, json, pathlib, warnings, urwid
counts = collections.Counter()

def counted(name, result):
    def method(self, *arguments):
        counts[f"{type(self).__name__}.{name}"] += 1
        return result(self, *arguments)
    return method

class Proxy:  # as Django's and werkzeug's lazy objects are
    __class__ = property(counted("__class__", lambda self: dict))
    __dict__ = property(counted("__dict__", lambda self: {}))
    __getattr__ = counted("__getattr__", lambda self, name: lambda *arguments: False)
    __contains__ = counted("__contains__", lambda self, item: False)
    __eq__ = counted("__eq__", lambda self, other: False)
    __hash__ = counted("__hash__", id)
    __bool__ = counted("__bool__", lambda self: False)
    __repr__ = counted("__repr__", lambda self: "")

class Watched:
    __eq__ = counted("__eq__", lambda self, other: self is other)
    __hash__ = counted("__hash__", id)
    __bool__ = counted("__bool__", lambda self: True)
    __repr__ = counted("__repr__", lambda self: "")
    locked = property(counted("locked", lambda self: False))
    shared = Proxy()
    def __getattr__(self, name):
        counts[f"{type(self).__name__}.{name}"] += 1
        raise AttributeError(name)

database = Proxy()

class Field(Watched, urwid.Edit):
    def keypress(self, size, key):
        if key == "f2" or key == database or key in self.shared:
            database.clear()
        return super().keypress(size, key)

class Go(Watched, urwid.Button): pass
class Tick(Watched, urwid.CheckBox): pass
class Label(Watched, urwid.Text): pass
class Rows(Watched, urwid.ListBox): pass

class Form(Watched, urwid.Pile):
    def keypress(self, size, key):
        if self.locked or self.session:
            return self.session.keypress(size, key)
        return super().keypress(size, key)
    def mouse_event(self, size, event, button, col, row, focus):
        if self.locked or row == self.session:
            return database.mouse_event(size, event, button, col, row, focus)
        return super().mouse_event(size, event, button, col, row, focus)

class Page(Watched, urwid.WidgetWrap):
    inner = property(counted("inner", lambda self: self._w))
    def keypress(self, size, key):
        return self.inner.keypress(size, key)
    def mouse_event(self, size, event, button, col, row, focus):
        return self.inner.mouse_event(size, event, button, col, row, focus)

rows = Rows(urwid.SimpleFocusListWalker([Tick("Tick"), urwid.Columns([Label("Label")])]))
form = Form([Field("Name "), Go("Go", lambda go: go.set_label("Done")), urwid.BoxAdapter(rows, 2)])
form.session = Proxy()
root, screen, size = urwid.Filler(Page(form), "top"), urwid.display.raw.Screen(), (80, 24)
warnings.simplefilter("error")
with screen.start():  # a loop of its own draws once for each event, however they are batched
    screen.set_mouse_tracking()
    screen.draw_screen(size, root.render(size, True))
    while "q" not in (events := screen.get_input()):
        for event in events:
            if type(event) is tuple and event[0].startswith("mouse"):
                root.mouse_event(size, *event, True)
            elif event in ("a", "b"):
                root.keypress(size, event)
            else:
                continue
            screen.draw_screen(size, root.render(size, True))
pathlib.Path("counts").write_text(json.dumps(counts))
"""


@pytest.mark.parametrize("release", [None, "2.6.16"])
def test_the_counts_are_the_same_with_and_without_the_probe(terminal, release):
    env = {"PYTHONPATH": str(release_path("urwid", release))} if release else {}
    observed, plain = (
        start(terminal, APP, env=env | more) for more in ({}, {"TERMWRIGHT_TOKEN": None})
    )
    observed.press("a b")
    expect(observed.get_by_label("Name")).to_be_focused()
    observed.get_by_role("button").click(position=(0, 3))
    expect(observed.get_by_role("button")).to_have_text("Done")
    expect(plain).to_contain_text("Go")
    plain.press("a b")
    plain.mouse.click(1, 3)
    expect(plain).to_contain_text("Done")
    for app in (observed, plain):
        app.press("q")
        expect(app).to_exit(0)
    counts = [json.loads((app.home / "counts").read_text()) for app in (observed, plain)]
    assert counts[0] == counts[1]
    assert counts[0]["Form.locked"] == 4
