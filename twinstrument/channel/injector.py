"""What an app's process knows of our driver, if that has injected this package into it."""

VARIABLE = "TWINSTRUMENT_DRIVER"
"""A JSON list: the driver's interpreter, and then its import path."""

python: str | None = None
"""None where twinstrument was imported in the ordinary way."""

path: list[str] = []

terminal = session = 0
"""The device of its terminal, and the session that this controls. A descendant may have others."""
