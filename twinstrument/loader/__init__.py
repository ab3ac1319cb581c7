"""Check the pin and serve patched modules, inside the app's process."""


def instrument_for_oracles(name: str, patch_set: "str | None" = None) -> None:
    """Patch the copy of a distribution on `sys.path`, certified or not, with no driver.

    An add-on's framework is patched too. The caller sets `outlet.consumer`. Unlike `install`, this
    raises a UserError when it cannot be done.
    """
    from twinstrument.loader.patching.unpinned import instrument

    instrument(name, patch_set)
