"""Subcommands of `twinstrument`, each with a `main(argv) -> int`."""
