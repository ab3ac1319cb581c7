"""Where our dependencies are, in an app to which our driver has lent this package."""

VARIABLE = "TWINSTRUMENT_DRIVER"
"""A JSON list: the driver's interpreter, and then its import path."""

python: str | None = None
"""None where twinstrument was imported in the ordinary way."""

path: list[str] = []
