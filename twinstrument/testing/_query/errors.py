"""How a check says that it does not hold."""


class NotYet(Exception):
    """It is false on this frame. The message says what was seen instead."""


class NotKnown(NotYet):
    """This frame does not tell whether it holds. The message says which fact is missing."""


class Never(Exception):
    """Waiting cannot help. The message names the cause and the next step."""
