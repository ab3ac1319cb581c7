"""Names for where the mouse is and what it does. Unlike the encoder, they need no pyghostty."""

from typing import Literal

Position = tuple[int, int]
"""A cell's row and column, from zero."""

Button = Literal["left", "right", "middle"]
Direction = Literal["up", "down", "left", "right"]
