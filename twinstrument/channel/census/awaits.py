"""Follow a coroutine's chain of `await`s to its end."""

from __future__ import annotations

import gc
from types import AsyncGeneratorType, CoroutineType, FrameType, GeneratorType, MemberDescriptorType
from typing import Any, NamedTuple

_PREFIXES: dict[type, str] = {CoroutineType: "cr", GeneratorType: "gi", AsyncGeneratorType: "ag"}
_WRAPPERS = (
    "coroutine_wrapper", "async_generator_asend", "async_generator_athrow", "anext_awaitable",
)  # fmt: skip


class Chain(NamedTuple):
    frames: list[FrameType]  # the innermost first
    opaque: str = ""  # the name of the chain's end, if that has no frame, as compiled code has none


def chain_of(awaitable: Any) -> Chain:
    frames: list[FrameType] = []
    opaque = ""
    while awaitable is not None and (kind := type(awaitable)).__name__ != "FutureIter":
        if prefix := _PREFIXES.get(kind):
            if (frame := getattr(awaitable, f"{prefix}_frame")) is None:  # it has just ended
                break
            frames.append(frame)
            opaque = ""
            awaitable = getattr(awaitable, "gi_yieldfrom" if prefix == "gi" else f"{prefix}_await")
        elif kind.__name__ in _WRAPPERS:
            awaitable = next(each for each in gc.get_referents(awaitable) if each is not kind)
        elif type(vars(kind).get("cr_await")) is MemberDescriptorType:  # one of Cython's
            opaque, awaitable = awaitable.__qualname__, awaitable.cr_await
        else:
            opaque, awaitable = kind.__qualname__, None
    return Chain(frames[::-1], opaque)
