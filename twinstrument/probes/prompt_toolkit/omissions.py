"""Tell whether a container left a child out of the layout. What that child holds is not known."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from prompt_toolkit.layout.containers import (
    ConditionalContainer,
    FloatContainer,
    HSplit,
    VSplit,
    Window,
)
from prompt_toolkit.layout.controls import DummyControl

from twinstrument.probes.prompt_toolkit.notes import existing_notes
from twinstrument.probes.subjects import by_class

if TYPE_CHECKING:
    from twinstrument.probes.prompt_toolkit.recording import Drawn


def omits(drawn: Drawn, shown: Iterable[Drawn]) -> bool:
    """`shown` are those of its calls that drew something."""
    if drawn.call is not None:  # only the app's code knows what it passed over
        return True
    addresses = {id(each.container) for each in shown}
    held = _lister(type(drawn.container))(drawn.container)
    return any(id(each) not in addresses and not _is_decoration(each) for each in held)


@by_class
def _lister(cls: type) -> Callable[[Any], list[Any]]:
    """Return the stock `get_children`, where that only reads attributes."""
    for stock in (HSplit, VSplit, FloatContainer, ConditionalContainer):
        if issubclass(cls, stock):
            return stock.get_children
    return lambda container: []


def _is_decoration(container: object) -> bool:
    if (notes := existing_notes(id(container))) is not None and notes.is_part:
        return True
    return type(container) is Window and type(container.content) is DummyControl
