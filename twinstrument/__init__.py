"""Test unmodified urwid and prompt_toolkit apps by role and name."""

# Every launch imports this module, dormant ones too, so it imports nothing: not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from twinstrument.annotations import annotate, semantic

__all__ = ["annotate", "install", "semantic"]
__version__ = "0.2.0"


def install(*frameworks: str) -> bool:
    """Instrument this process, as `python -m twinstrument.run` does.

    Call it before the app imports its framework. Naming frameworks restricts it to those. It
    returns whether a driver is connected, and does nothing unless one started the process.
    """
    import os

    if not (os.environ.get("TERMWRIGHT_ENDPOINT") and os.environ.get("TERMWRIGHT_TOKEN")):
        import sys

        # The first call takes both variables away, so a second one comes here.
        startup = sys.modules.get("twinstrument.loader.entry.startup")
        return startup is not None and bool(startup.is_connected())
    from twinstrument.loader.entry.startup import start

    return start(frameworks)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("annotate", "semantic"):
            import twinstrument.annotations

            return getattr(twinstrument.annotations, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
