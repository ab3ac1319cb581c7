"""The shapes that prove where an event goes, and near misses that must prove nothing."""

from textwrap import dedent, indent

import pytest

from twinstrument.probes.urwid.bytecode import Receiver, hands_over_key, outcome, receivers

SUPER, WRAPPED = Receiver("super"), Receiver("self", ("_w",))
ON = "return super().keypress(size, key)"


def code_of(body, signature="self, size, key"):
    namespace = {}
    exec(f"class Own:\n def keypress({signature}):\n{indent(dedent(body), '  ')}", namespace)
    return namespace["Own"].keypress.__code__


@pytest.mark.parametrize(
    ("body", "receiver", "is_immediate"),
    [
        (ON, SUPER, True),
        ("return super(Own, self).keypress(size, key)", SUPER, True),
        ("key = self._w.keypress(size, key)\nif key: self.beep()", WRAPPED, True),
        ("urwid.Pile.keypress(self, size, key)", Receiver("global", ("urwid", "Pile")), True),
        (f"if key == 'q' or key in ('x', 'y'): self.quit()\n{ON}", SUPER, True),
        (f"if key not in {{'x', 'y'}}: {ON}", SUPER, True),
        ("return None if key == 'q' else super().keypress(size, key)", SUPER, True),
        (f"try: {ON}\nfinally: self.done()", SUPER, True),
        (f"self.count += 1\n{ON}", SUPER, False),
        (f"self.reset()\nif key != 'q': {ON}", SUPER, False),
        (f"if key == 'a': return self.go()\n{ON}", None, False),
        ("return key", None, False),
    ],
)
def test_what_is_proven(body, receiver, is_immediate):
    assert outcome(code_of(body), "keypress", "a")[:2] == (receiver, is_immediate)


def test_whether_the_result_is_handed_back():
    assert outcome(code_of(ON), "keypress", "a").is_returned
    assert not outcome(code_of("super().keypress(size, key)"), "keypress", "a").is_returned


@pytest.mark.parametrize(
    "body",
    [
        f"if self.locked: return key\n{ON}",
        f"if key in SHORTCUTS: return None\n{ON}",
        f"if key in 'abc': return None\n{ON}",
        f"if key is None: return None\n{ON}",
        f"key = 'down'\n{ON}",
        f"size, other = size[:1], key\n{ON}",
        f"self.first(key)\n{ON}",
        f"for row in self.rows: row.clear()\n{ON}",
        f"raise Stop\n{ON}",
        f"yield\n{ON}",
        f"try: return self.shortcuts[key]()\nexcept KeyError: {ON}",
        f"def change():\n nonlocal key\n key = 'b'\nchange()\n{ON}",
        "while True: pass",
        "return super().keypress(size, 'down')",
        "return super().keypress(size, key.lower())",
        "return super().keypress(key, size)",
        "return super(Base, self).keypress(size, key)",
        "return (self.a if self.flag else self.b).keypress(size, key)",
        "return self.current().keypress(size, key)",
        "return getattr(self, self.mode)(size, key)",
    ],
)
def test_what_is_not(body):
    assert outcome(code_of(body), "keypress", "a") is None


def test_starred_arguments_are_passed_on_as_they_are():
    code = code_of("return super().keypress(*args, **more)", "self, *args, **more")
    assert outcome(code, "keypress", "a") == (SUPER, True, True)
    code = code_of("return super().keypress(*args[1:])", "self, *args")
    assert outcome(code, "keypress", "a") is None


def test_every_receiver_is_found_whatever_guards_it():
    code = code_of(f"""
        if self.a: {ON}
        if self.b: return self._w.keypress(size[:1], "up")
        return (lambda: other.keypress(size, "up"))()
    """)
    assert receivers(code, "keypress") == {SUPER, WRAPPED, None}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if self.commands[key] == GO or key in self.keys.all: self.go()\nreturn key", False),
        (f"if self.a.keypress(size, key): urwid.Pile.keypress(self, size, key)\n{ON}", False),
        ("self.a.keypress(size, self.translated(key))", True),
        ("self.handle(size, key)", True),
        ("self.handle(key, size == 1)", True),
        ("self.last = key", True),
        ("self.later(lambda: key)", True),
    ],
)
def test_a_key_that_is_only_looked_at_goes_nowhere(body, expected):
    assert hands_over_key(code_of(body)) is expected
