"""The error whose message is meant for the user."""


class UserError(Exception):
    """Something cannot be done. The message names the cause and the next step."""
