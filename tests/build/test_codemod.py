"""The codemod on small modules: what runs when, and what it refuses."""

import sys
import textwrap
import traceback
import types

import pytest

from twinstrument.build.codemod import rewrite
from twinstrument.build.compiler import compile_patched
from twinstrument.build.patchsets import Edit
from twinstrument.errors import UserError
from twinstrument.probes import outlet

SOURCE = '''\
"""A module."""
from __future__ import annotations
from typing import overload

class Box:
    @overload
    def pad(self, left: int) -> int: ...
    def pad(self, left, right=0):
        """Pad."""
        total: int = left + right  # both sides
        for side in (left, right):
            if side < 0: return None
            elif side > 9:
                raise ValueError(
                    "wide"
                )
        self.store(total, 'padded')
        return self.scale(total) + 1

    def store(self, value, label): self.value = value

    def scale(self, value):
        return value * 2

    @property
    def size(self):
        return self.value

    @size.setter
    def size(self, value):
        if value:
            return
        self.value = value

if True:
    def outer(rows):
        def inner(row):
            return row.upper()
        return [inner(row) for row in rows], 0
'''


def edit(function, at, code, anchor=None, **fields):
    return Edit("spy_probe", "box.py", at, code, function, anchor, **fields)


@pytest.fixture
def seen(monkeypatch):
    notes = []
    probe = types.ModuleType("spy_probe")
    probe.note = notes.append
    monkeypatch.setitem(sys.modules, "spy_probe", probe)
    monkeypatch.setattr(outlet, "consumer", types.SimpleNamespace(fail=notes.append))
    return notes


def load(*edits, source=SOURCE):
    module = types.ModuleType("box")
    exec(compile_patched(textwrap.dedent(source).encode(), edits), vars(module))
    return module


def test_each_place_runs_in_order_and_sees_the_variables(seen):
    box = load(
        edit("Box.pad", "exit", "_probe.note('exit')"),
        edit("Box.pad", "return", "_probe.note(('return', _tw_result))"),
        edit("Box.pad", "expression", "_probe.note((total, _tw_result))", "self.scale(...)"),
        edit("Box.pad", "after", "_probe.note(self.value)", 'self.store(..., "padded")'),
        edit("Box.pad", "before", "_probe.note(('loop', total))", "for side in ...: ..."),
        edit("Box.pad", "after", "_probe.note('sum')", "total = (left+right)"),
        edit("Box.pad", "entry", "_probe.note(('entry', left))"),
    ).Box()
    assert box.pad(1, 2) == 7
    assert seen == [("entry", 1), "sum", ("loop", 3), 3, (3, 6), ("return", 7), "exit"]
    assert type(box).pad.__doc__ == "Pad."


def test_a_return_on_the_line_of_its_if_is_edited(seen):
    assert load(edit("Box.pad", "return", "_probe.note(side)", "return None")).Box().pad(-4) is None
    assert seen == [-4]


def test_falling_off_the_end_counts_as_a_return(seen):
    box = load(edit("Box.size@setter", "return", "_probe.note((value, _tw_result))")).Box()
    box.size = 1
    box.size = 0
    assert seen == [(1, None), (0, None)]


def test_exit_runs_when_the_function_raises(seen):
    with pytest.raises(ValueError, match="wide"):
        load(edit("Box.pad", "exit", "_probe.note(side)")).Box().pad(10)
    assert seen == [10]


def test_nested_conditional_and_one_line_functions_are_reached(seen):
    module = load(
        edit("outer", "return", "_probe.note(_tw_result)"),
        edit("outer", "exit", "_probe.note('exit')"),
        edit("outer", "expression", "_probe.note(row)", "inner(row)"),
        edit("outer.inner", "entry", "_probe.note('inner')"),
        edit("Box.store", "entry", "_probe.note(label)"),
    )
    assert module.outer(["a"]) == (["A"], 0)
    module.Box().store(1, "kept")
    assert seen == ["inner", "a", (["A"], 0), "exit", "kept"]


def test_a_class_and_the_module_can_be_edited(seen):
    module = load(edit("Box", "exit", "tag = 'new'"), edit("", "exit", "_probe.note(Box.tag)"))
    assert seen == ["new"]
    assert module.__doc__ == "A module."


def test_nth_picks_one_match_in_source_order(seen):
    pick = edit("Box.pad", "expression", "_probe.note(_tw_result)", "side", count=2, nth=2)
    load(pick).Box().pad(3, -1)
    assert seen == [3]


@pytest.mark.parametrize(
    ("at", "anchor"),
    [("entry", None), ("exit", None), ("return", None), ("expression", "self.scale(total)")],
)
def test_a_failing_probe_never_reaches_the_caller(seen, at, anchor):
    assert load(edit("Box.pad", at, "_probe.missing()", anchor)).Box().pad(1) == 3
    assert [type(error) for error in seen] == [AttributeError]


def test_a_traceback_has_the_original_frames_lines_and_columns(seen):
    def frames(module):
        box = module.Box()
        box.scale = lambda value: box.pad(10)
        with pytest.raises(ValueError, match="wide") as caught:
            box.pad(1)
        stack = traceback.extract_tb(caught.tb)
        return [(f.name, f.lineno, f.end_lineno, f.colno, f.end_colno) for f in stack]

    plain = types.ModuleType("box")
    exec(compile(SOURCE, "box.py", "exec"), vars(plain))
    patched = load(
        edit("Box.pad", "entry", "_probe.note(1)\n_probe.note(2)"),
        edit("Box.pad", "exit", "_probe.note(3)"),
        edit("Box.pad", "return", "_probe.note(4)"),
        edit("Box.pad", "expression", "_probe.note(5)", "self.scale(total)"),
    )
    assert frames(patched) == frames(plain)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (edit("Box.gone", "entry", "pass"), r"box.py, Box.gone: gone is defined 0 times"),
        (edit("Box.pad", "after", "pass", "x = 1"), r"box.py, Box.pad: .*`x = 1`.* 0 times, not 1"),
        (edit("Box.pad", "before", "pass", "return ..."), r"Box.pad: .* 2 times, not 1"),
        (edit("Box.pad", "before", "pass", "if side > 9: ..."), r"Box.pad: .* 0 times"),
        (edit("outer", "before", "pass", "return row.upper()"), r"outer: .* 0 times"),
        (edit("Box.pad", "entry", "_probe.note(top)"), r"box.py, Box.pad: .* name `top`"),
        (edit("Box.pad", "entry", "_probe.note("), r"box.py, Box.pad: "),
    ],
)
def test_an_edit_that_does_not_fit_names_the_file_and_function(bad, message):
    with pytest.raises(UserError, match=message):
        load(bad)


def test_windows_line_ends_and_a_bom_are_kept():
    source = b"\xef\xbb\xbf" + SOURCE.replace("\n", "\r\n").encode()
    edits = (edit("Box.pad", "exit", "pass"),)
    assert b"\n" not in rewrite(source, edits).replace(b"\r\n", b"")
    assert compile_patched(source, edits).co_filename == "box.py"
