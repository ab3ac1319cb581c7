"""What rewritten modules import, as `_tw`."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

from twinstrument.probes.outlet import fail

__all__ = ["LazyProbe", "fail", "observe"]

T = TypeVar("T")


class LazyProbe:
    """Stands in for a probe module until its first use, so a probe may import its framework."""

    __slots__ = ("_tw_alias", "_tw_module", "_tw_namespace")

    def __init__(self, module: str, alias: str, namespace: dict[str, Any]) -> None:
        self._tw_module = module
        self._tw_alias = alias
        self._tw_namespace = namespace

    def __getattr__(self, name: str) -> Any:
        # Tools that scan a module's globals (doctest, inspect, mock) must not set off the import.
        if name.startswith("__"):
            raise AttributeError(name)
        module = self._tw_namespace[self._tw_alias] = import_module(self._tw_module)
        return getattr(module, name)


def observe(value: T, report: Callable[[T], object]) -> T:
    """Show the value of an expression to the probe, and pass it on."""
    try:
        report(value)
    except Exception:
        fail()
    return value
