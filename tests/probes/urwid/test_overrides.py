"""The focus is urwid's own path, unless an app's `keypress` is sure to send keys elsewhere."""

from tests.support.oracles import in_patched_process

SOURCE = """
import functools, urwid
from twinstrument.certify.oracles.urwid.scenes import observing
from twinstrument.probes.urwid.frames import frame_of
from twinstrument.publishing import snapshot_of

class Form(urwid.Pile):
    shortcuts, mode, searching = {}, "normal", False
    def __init__(self):
        self.first, self.second = urwid.Edit("first"), urwid.Edit("second")
        super().__init__([self.first, urwid.AttrMap(self.second, None)])
        self.stored = super().keypress
    def key_normal(self, size, key):
        return super().keypress(size, key)

def logged(method):
    @functools.wraps(method)
    def wrapper(*arguments):
        return method(*arguments)
    return wrapper

class TryExcept(Form):
    def keypress(self, size, key):
        try:
            return self.shortcuts[key]()
        except KeyError:
            return super().keypress(size, key)
class Modes(Form):
    def keypress(self, size, key):
        return getattr(self, "key_" + self.mode)(size, key)
class Stored(Form):
    def keypress(self, size, key):
        return self.stored(size, key)
class Decorated(Form):
    @logged
    def keypress(self, size, key):
        return super().keypress(size, key)
class ByName(Form):
    def keypress(self, size, key):
        return urwid.Pile.keypress(self, size, key)
class Helper(Form):
    def keypress(self, size, key):
        if self.searching:
            return self.second.keypress(size, key)
        return self.key_normal(size, key)
class Past(Form):
    def keypress(self, size, key):
        if key in ("up", "down"):
            return super().keypress(size, key)
        return self.second.keypress(size, key)
class GuardedPast(Form):
    def keypress(self, size, key):
        if key not in self.shortcuts:
            return self.second.keypress(size, key)
class Inherits(Past):
    def keypress(self, size, key):
        return super().keypress(size, key.lower())
class Shortcuts:
    def keypress(self, size, key):
        return None if key == "f5" else key
class FirstLook(Form):
    def __init__(self):
        super().__init__()
        self.helper = Shortcuts()
    def keypress(self, size, key):
        key = self.helper.keypress(size, key)
        return key and super().keypress(size, key)
class FirstLookThenStored(FirstLook):
    def keypress(self, size, key):
        if self.second.keypress(size, "f5") is not None:
            return self.stored(size, key)
class ActsOnItsFocus(Form):
    def keypress(self, size, key):
        if key == "x":
            self.focus.insert_text("x")

def focused(root):
    nodes = snapshot_of(frame_of(root.render((20, 4), True), (20, 4)))["nodes"]
    fields = [node for node in nodes if node["role"] == "textbox"]
    return [node["name"] for node in fields if node["state"]["focused"]]

with observing():
    for cls in [*Form.__subclasses__(), Inherits, FirstLookThenStored]:
        form = cls()
        root = urwid.Filler(form)
        said = focused(root)
        root.keypress((20, 4), "x")
        edited = [field.caption for field in (form.first, form.second) if field.edit_text]
        assert said == edited, f"{cls.__name__}: {said} is focused, and a key edits {edited}"

    class EnterStays(Form):
        def keypress(self, size, key):
            if key == "enter":
                return super().keypress(size, key)
            return self.second.keypress(size, key)
    assert focused(urwid.Filler(EnterStays())) == ["first"]

    class Keeps(urwid.WidgetWrap):
        def keypress(self, size, key):
            return key
    assert focused(urwid.Filler(Keeps(urwid.Edit("only")))) == []  # it is one control
    assert focused(Keeps(urwid.ListBox([urwid.Edit("row")]))) == ["row"]
"""


def test_the_focus_is_where_a_key_arrives():
    assert in_patched_process("urwid", SOURCE) is None
