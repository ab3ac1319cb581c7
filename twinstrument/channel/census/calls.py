"""Read from a frame's bytecode which C function it is in, as that has no frame of its own.

Only names, constants and plain attributes are followed, so none of the app's code runs. Anything
else is `UNSEEN`: a new Python can cost an answer, but cannot forge one.
"""

from __future__ import annotations

import dis
import sys
from bisect import bisect_right
from functools import lru_cache
from types import (
    BuiltinFunctionType,
    CodeType,
    FrameType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodDescriptorType,
)
from typing import Any, NamedTuple

UNSEEN = object()
_EMPTY = object()  # the slot beside a callable on the interpreter's stack

_CALLS = ("CALL", "CALL_KW", "PRECALL")
_MAY_BLOCK = (*_CALLS, "CALL_FUNCTION_EX", "FOR_ITER", "BEFORE_WITH")
_IN_C = (GetSetDescriptorType, MemberDescriptorType, MethodDescriptorType)


class Call(NamedTuple):
    """A call of a C function that a frame is making."""

    owner: object  # the object of a method, or the module of a function
    name: str
    arguments: tuple[Any, ...]  # those given by keyword come last

    def number(self, index: int) -> float | None:
        """Return an argument if it is there, and is seen to be a number."""
        value = self.arguments[index] if index < len(self.arguments) else None
        return value if type(value) in (int, float) else None


def may_be_blocked(frame: FrameType) -> bool:
    """Tell whether a frame is at an instruction that can wait. At any other it is running."""
    instructions, index = _at(frame)
    return instructions[index].opname in _MAY_BLOCK


def current_call(frame: FrameType) -> Call | None:
    """Return the call of a C function that a thread's innermost frame is in, if that shows."""
    instructions, index = _at(frame)
    last = instructions[index]
    if last.opname not in _CALLS:
        return None
    index -= instructions[index - 1].opname == "PRECALL"
    count = int(last.arg or 0)
    needed = count + 2 + (last.opname == "CALL_KW")
    start, depth = index, 0
    while depth < needed:
        if start == 0 or (start < index and instructions[start].is_jump_target):
            return _input_with_branches(frame, instructions[: index + 1], needed)
        start -= 1
        depth += _effect(instructions[start])
    stack: list[object] = []
    for instruction in instructions[start:index]:
        _evaluate(instruction, frame, stack)
    first, second, *arguments = ([UNSEEN] * needed + stack)[-needed:]
    call = as_call(second if first is _EMPTY else first, tuple(arguments[:count]))
    if call is None and instructions[index].is_jump_target:
        return _input_with_branches(frame, instructions[: index + 1], needed)
    return call


def _input_with_branches(
    frame: FrameType, instructions: list[dis.Instruction], needed: int
) -> Call | None:
    """Find `input(a if b else c)`. Of any other function, the arguments would have to be known."""
    start = len(instructions) - 1
    depths = {instructions[start].offset: needed}  # the call's slots before each instruction
    while (depth := depths[instructions[start].offset]) > 0 and start > 0:
        start -= 1
        each = instructions[start]
        if "BACKWARD" in each.opname or each.opname.startswith(("RETURN", "RAISE", "RERAISE")):
            return None
        if each.opname == "JUMP_FORWARD":
            depths[each.offset] = depths.get(each.argval, -1)
        else:
            depths[each.offset] = depth - dis.stack_effect(each.opcode, each.arg, jump=False)
    stack: list[object] = []
    has_branched = False
    for position, each in enumerate(instructions[start:]):
        has_branched |= position > 0 and each.is_jump_target
        if has_branched and depths[each.offset] < 2:  # the function itself is chosen
            return None
        has_branched |= each.opcode in dis.hasjrel
        if not has_branched:
            _evaluate(each, frame, stack)
    is_input = depth == 0 and any(each is input for each in stack[:2])
    return as_call(input, ()) if is_input else None


def as_call(function: Any, arguments: tuple[Any, ...]) -> Call | None:
    if not issubclass(type(function), BuiltinFunctionType):
        return None
    return Call(function.__self__, function.__name__, arguments)


def column_of(frame: FrameType) -> int | None:
    """Return where on its line a frame is. An offset will not do, as a call may be copied."""
    instructions, index = _at(frame)
    positions = instructions[index].positions
    return positions.col_offset if positions else None


def enclosing_loop(frame: FrameType) -> str | None:
    """Return "for" or "while" if a frame is inside such a loop: the innermost one."""
    instructions, index = _at(frame)
    here = instructions[index].offset
    starts = [
        each.argval
        for each in instructions[index:]
        if "BACKWARD" in each.opname and "NO_INTERRUPT" not in each.opname and each.argval <= here
    ]
    if not starts:
        return None
    opening = (each.opname for each in instructions if each.offset >= max(starts))
    first = next(name for name in opening if name != "EXTENDED_ARG")
    return "for" if first in ("FOR_ITER", "GET_ANEXT") else "while"


def attribute(owner: object, name: str) -> Any:
    """Return an attribute without running Python code, or `UNSEEN`."""
    if owner is UNSEEN:
        return UNSEEN
    try:
        variables = object.__getattribute__(owner, "__dict__")
    except AttributeError:
        variables = {}
    if name in variables:
        return variables[name]
    for kind in type(owner).__mro__:
        if (found := vars(kind).get(name, UNSEEN)) is not UNSEEN:
            if type(found) not in _IN_C:
                return UNSEEN if hasattr(type(found), "__get__") else found
            try:
                return found.__get__(owner, type(owner))  # Python 3.11 crashes without the type
            except (AttributeError, ValueError):  # an empty slot, or a closed file
                break
    return UNSEEN


@lru_cache(512)
def _instructions(code: CodeType) -> tuple[list[dis.Instruction], list[int]]:
    instructions = list(dis.get_instructions(code))
    return instructions, [each.offset for each in instructions]


def _at(frame: FrameType) -> tuple[list[dis.Instruction], int]:
    instructions, offsets = _instructions(frame.f_code)
    return instructions, max(bisect_right(offsets, frame.f_lasti) - 1, 0)


def _effect(instruction: dis.Instruction) -> int:
    return dis.stack_effect(instruction.opcode, instruction.arg)


def _evaluate(instruction: dis.Instruction, frame: FrameType, stack: list[object]) -> None:
    name, value, effect = instruction.opname, instruction.argval, _effect(instruction)

    def take(count: int) -> list[object]:
        taken = [stack.pop() if stack else UNSEEN for _ in range(count)]
        return taken[::-1]

    if name in ("KW_NAMES", "EXTENDED_ARG", "NOP"):
        return
    if name == "PUSH_NULL":
        stack.append(_EMPTY)
    elif name in ("LOAD_CONST", "LOAD_SMALL_INT"):
        stack.append(value)
    elif name in ("LOAD_ATTR", "LOAD_METHOD"):
        stack += [attribute(take(1)[0], value), *[_EMPTY] * effect]
    elif name in ("LOAD_GLOBAL", "LOAD_NAME"):
        scopes = [frame.f_locals] * (name == "LOAD_NAME") + [frame.f_globals, frame.f_builtins]
        found = next((scope[value] for scope in scopes if value in scope), UNSEEN)
        empty = [_EMPTY] * (effect - 1)
        stack += [found, *empty] if sys.version_info >= (3, 13) else [*empty, found]
    elif "LOAD_FAST" in name or name == "LOAD_DEREF":  # newer ones do two things at once
        names = value if type(value) is tuple else (value,)
        stores = name.startswith("STORE")
        take(stores)
        stack += [frame.f_locals.get(each, UNSEEN) for each in names[stores:]]
    elif name in ("BUILD_LIST", "BUILD_TUPLE"):
        stack.append(take(value))
    else:
        take(max(1 - effect, 0))
        stack += [UNSEEN] * max(effect, 1)
