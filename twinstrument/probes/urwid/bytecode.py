"""Recognize the few plain shapes in which a `keypress` or `mouse_event` passes its event on.

This reads the code object, which is what really runs, and sees no value of the app's. The work is
linear in the length of the code. An instruction that is not listed here matches no shape, so a
new Python can cost a proof but cannot forge one.
"""

from __future__ import annotations

import dis
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any, Literal, NamedTuple

_NO_EFFECT = (
    "RESUME", "NOP", "NOT_TAKEN", "PRECALL", "PUSH_NULL", "COPY_FREE_VARS", "EXTENDED_ARG",
    "TO_BOOL", "DICT_MERGE",
)  # fmt: skip
_KINDS = {
    "LOAD_GLOBAL": "global", "LOAD_DEREF": "local", "STORE_DEREF": "store", "MAKE_CELL": "store",
    "LOAD_CONST": "constant", "LOAD_SMALL_INT": "constant", "LOAD_ATTR": "attribute",
    "LOAD_METHOD": "attribute", "CALL": "call", "CALL_FUNCTION_EX": "call", "COMPARE_OP": "test",
    "BINARY_SUBSCR": "index", "RETURN_VALUE": "return", "RETURN_CONST": "return",
}  # fmt: skip
_STARRED = 0x04, 0x08  # the flags of code that has `*args`, and `**kwargs`


class _Token(NamedTuple):
    kind: str
    value: Any
    offset: int
    is_jumped_to: bool


class Receiver(NamedTuple):
    """Whose method is called: `super()`'s, that of `self.a.b`, or a class's, as `urwid.Pile`."""

    root: Literal["super", "self", "global"]
    names: tuple[str, ...] = ()


class Outcome(NamedTuple):
    """What is sure to become of one event."""

    receiver: Receiver | None  # it gets the same arguments. None: the event goes no further
    is_immediate: bool  # nothing ran before that but tests of the event
    is_returned: bool = False  # the call's result is returned as it is


@lru_cache(1024)
def _tokens(code: CodeType) -> list[_Token]:
    tokens, is_jumped_to = [], False
    for instruction in dis.get_instructions(code):
        is_jumped_to |= instruction.is_jump_target
        for kind, value in _normalized(instruction):
            tokens.append(_Token(kind, value, instruction.offset, is_jumped_to))
            is_jumped_to = False
    return tokens


def _normalized(instruction: dis.Instruction) -> Iterator[tuple[str, Any]]:
    """Spell an instruction the same way in every Python."""
    name, value = instruction.opname, instruction.argval
    if name in _NO_EFFECT or (name, value) == ("BUILD_MAP", 0):
        return
    if "_FAST" in name:  # newer ones do two at once, as in STORE_FAST_LOAD_FAST
        verbs = [word for word in name.split("_") if word in ("LOAD", "STORE", "DELETE")]
        for verb, local in zip(verbs, value if type(value) is tuple else (value,), strict=False):
            yield "local" if verb == "LOAD" else "store", local
    elif name == "LOAD_SUPER_ATTR":
        yield from (("call", 2), ("attribute", value))
    elif name == "CONTAINS_OP":
        yield "test", "not in" if value else "in"
    elif name.startswith("POP_JUMP") and name.endswith(("_TRUE", "_FALSE")):
        yield "branch", (name.endswith("_TRUE"), value)
    elif instruction.opcode in dis.hasjrel or "RAISE" in name or "GENERATOR" in name:
        yield "jump", value if name == "JUMP_FORWARD" else None
    else:
        yield "index" if instruction.argrepr == "[]" else _KINDS.get(name, "other"), value


def _parameters(code: CodeType) -> tuple[str, ...]:
    starred = sum(bool(code.co_flags & flag) for flag in _STARRED)
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + starred]


def _receiver(code: CodeType, end: int) -> tuple[Receiver | None, int]:
    """Read the expression that ends before token `end`. Also return where it starts."""
    tokens, start = _tokens(code), end - 1
    while tokens[start].kind == "attribute":
        start -= 1
    names = tuple(token.value for token in tokens[start + 1 : end])
    own = ("local", code.co_varnames[0] if code.co_argcount else None)
    found = None
    if tokens[start][:2] == own:
        found = Receiver("self", names)
    elif tokens[start].kind == "global":
        found = Receiver("global", (tokens[start].value, *names))
    elif tokens[start].kind == "call" and not names:
        defining = ("global", code.co_qualname.rpartition(".")[0].rpartition(".")[2])
        for arguments in ([], [("local", "__class__"), own], [defining, own]):
            shape = [("global", "super"), *arguments]
            if [token[:2] for token in tokens[max(start - len(shape), 0) : start]] == shape:
                found, start = Receiver("super"), start - len(shape)
                break
    is_conditional = any(token.is_jumped_to for token in tokens[start + 1 : end + 1])
    return None if is_conditional else found, start


@lru_cache(1024)
def receivers(code: CodeType, method: str) -> frozenset[Receiver | None]:
    """Return all whose `method` the code names. None stands for one that is not plain."""
    found: set[Receiver | None] = set()
    for index, token in enumerate(_tokens(code)):
        if token[:2] == ("attribute", method):
            found.add(_receiver(code, index)[0])
        elif type(token.value) is CodeType and receivers(token.value, method):
            found.add(None)
    return frozenset(found)


@lru_cache(1024)
def hands_over_key(code: CodeType) -> bool:
    """Tell whether a `keypress` may give its key to anything but another `keypress`."""
    tokens = _tokens(code)
    in_calls = {
        index + offset
        for index, token in enumerate(tokens)
        if token[:2] == ("attribute", "keypress")
        for offset in (2, 3)  # after the size, and perhaps `self`
        if [each.kind for each in tokens[index + 1 : index + offset + 2]]
        == ["local"] * offset + ["call"]
    }
    return any(_hands_over_key(code, i) for i in range(len(tokens)) if i not in in_calls)


def _hands_over_key(code: CodeType, index: int) -> bool:
    """Tell whether a token does more with the key than test it, look it up or return it."""
    tokens = _tokens(code)
    holders = _parameters(code)[min(code.co_argcount, 2) :]  # the key, or `*args` with it
    if tokens[index].kind not in ("local", "store") or tokens[index].value not in holders:
        return False
    if tokens[index].value in code.co_cellvars:
        return True
    if tokens[index].kind == "store" or tokens[index + 1].kind in ("test", "index", "return"):
        return False
    if tokens[index + 1].kind not in ("constant", "global", "local"):
        return True
    return next(each for each in tokens[index + 2 :] if each.kind != "attribute").kind != "test"


@lru_cache(4096)
def outcome(code: CodeType, method: str, *event: str | int) -> Outcome | None:
    """Follow an event, given as the arguments after `size`. Return None if nothing is proven."""
    tokens, parameters = _tokens(code), _parameters(code)
    known = dict(zip(parameters[2 : code.co_argcount], event, strict=False))
    index = statement = 0  # `statement` is the first token since the last test of the event
    is_immediate, is_handed_over = True, False
    while index < len(tokens):
        kind, value, _, _ = tokens[index]
        if (offset := _past_test(tokens[index : index + 5], known)) is not None:
            if offset <= tokens[index].offset:
                return None
            is_immediate &= statement == index
            index = statement = next(n for n, each in enumerate(tokens) if each.offset >= offset)
            continue
        if (kind, value) == ("attribute", method):
            receiver, start = _receiver(code, index)
            passed = parameters if receiver and receiver.root == "global" else parameters[1:]
            *arguments, call = tokens[index + 1 : index + 2 + len(passed)]
            is_same = [each[:2] for each in arguments] == [("local", name) for name in passed]
            if receiver is None or not is_same or call.kind != "call" or is_handed_over:
                return None
            is_returned = tokens[index + 2 + len(passed)][:2] == ("return", None)
            return Outcome(receiver, is_immediate and statement == start, is_returned)
        if kind == "return":  # with a `try`, an exception might have led elsewhere
            return None if is_handed_over or code.co_exceptiontable else Outcome(None, False)
        if kind in ("branch", "jump") or (kind == "store" and value in parameters):
            return None
        is_handed_over |= _hands_over_key(code, index)
        index += 1
    return None


def _past_test(tokens: list[_Token], known: dict[str, str | int]) -> int | None:
    """Return the offset to which a jump leads, or a test such as `if key in ("a", "b")`."""
    if tokens[0].kind == "jump":
        return tokens[0].value  # type: ignore[no-any-return]
    if [token.kind for token in tokens[:4]] != ["local", "constant", "test", "branch"]:
        return None
    name, constant, test, (jumps_if, target) = (token.value for token in tokens[:4])
    if test in ("==", "!="):
        constant = (constant,)
    elif test not in ("in", "not in") or type(constant) not in (tuple, frozenset):
        return None
    if name not in known or any(type(each) is bytes for each in constant):  # `-b` would warn
        return None
    holds = (known[name] in constant) == (test in ("==", "in"))
    return target if holds == jumps_if else tokens[4].offset
