"""The ways in which an examination ends without a target."""

from twinstrument.errors import UserError


class Failed(UserError):
    """The candidate was examined and did not pass."""


class Inconclusive(UserError):
    """The examination was cut short, as on a busy machine. That says nothing of the candidate."""
