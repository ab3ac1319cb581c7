"""The ways in which an examination ends without a target."""

from twinstrument.errors import Refusal


class Failed(Refusal):
    """The candidate was examined and did not pass."""


class Inconclusive(Refusal):
    """The examination was cut short, as on a busy machine. That says nothing of the candidate."""
